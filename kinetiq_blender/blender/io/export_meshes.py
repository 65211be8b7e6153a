"""A rig's meshes as glTF, with their materials and morph targets.

Blender's own exporter writes the surfaces, from plain copies that no armature moves. The bones and the weights are
added here, so that a control rig leaves none of its controls in the file, and the user's objects are never touched.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...body.character import Character
from ...formats.gltf.building import built_rig
from ...formats.gltf.document import VERTEX_BUFFER, Document, parse
from ...formats.gltf.reader import GltfCharacter, read_character
from ...jobs.steps import Steps
from ...motion.arrays import Array
from ..rig.skinned_mesh import Binding, skin_weights
from ..scene import temp_data
from ..scene.temp_scene import TempScene, temporary_scene
from ..scene.transforms import TO_Y_UP, compose, read_array
from .export_glb import surfaces_glb

_VERTEX = "_KINETIQ_VERTEX"  # the exporter splits and reorders vertices, and this attribute says which each was
_SET_SIZE = 4
_LEAST_WEIGHT = 1e-4
_POSING_MODIFIERS = {
    "ARMATURE",
    "CLOTH",
    "CORRECTIVE_SMOOTH",
    "DYNAMIC_PAINT",
    "HOOK",
    "MESH_DEFORM",
    "PARTICLE_SYSTEM",
    "SOFT_BODY",
    "SURFACE_DEFORM",
}


class Skins(NamedTuple):
    """A document of meshes at rest. `weights` has, by node, the bones (vertices, n) of its mesh and their shares."""

    document: Document
    weights: dict[int, tuple[Array, Array]]
    notes: tuple[str, ...]

    def bones_used(self) -> set[int]:
        return {int(bone) for bones, shares in self.weights.values() for bone in np.unique(bones[shares > 0])}


def read_skins(
    context: bpy.types.Context, owners: Sequence[bpy.types.Object], bindings: Sequence[Binding], rest: Array
) -> Steps[Skins]:
    """`rest` (4, 4) takes the armature's space to the file's."""
    notes, sources = list[str](), {}
    with temporary_scene(context.scene) as temp:
        for owner, binding in zip(owners, bindings, strict=True):
            mesh = yield from _shaped_copy(context, temp, owner, notes)
            placement = compose(TO_Y_UP.T, np.zeros(3)) @ rest @ binding.placement
            if not mesh.polygons or not np.linalg.det(placement):
                notes.append(f"Left out '{owner.name}', which has no faces or no size.")
                continue
            weights = yield from skin_weights(mesh, binding)
            if loose := int((weights[1][:, 0] == 0).sum()):
                notes.append(f"{loose:,} vertices of '{owner.name}' have no weights, and follow the first bone.")
            _make_plain(mesh, owner, placement)
            copy = temp.own(bpy.data.objects.new(owner.name, mesh))
            temp.scene.collection.objects.link(copy)
            sources[copy.name] = owner.name, owner.data.name, weights
            yield None
        copies = list(temp.scene.collection.objects)
        document = parse((yield from surfaces_glb(context, copies))) if copies else Document()
    yield None
    found = {}
    for index, node in enumerate(document.json.get("nodes", [])):
        if "mesh" in node:
            node["name"], document.json["meshes"][node["mesh"]]["name"], found[index] = sources[node["name"]]
    return Skins(document, found, tuple(notes))


def with_meshes(character: Character, skins: Skins, joint_of_bone: Array) -> Steps[GltfCharacter]:
    """The bare character with these meshes on it."""
    document, bare = skins.document, built_rig(character).document
    meshes = [document.json["nodes"][index] for index in skins.weights]
    for node, (bones, shares) in zip(meshes, skins.weights.values(), strict=True):
        for primitive in document.json["meshes"][node["mesh"]]["primitives"]:
            vertices = np.rint(document.accessor(primitive["attributes"].pop(_VERTEX))[:, 0]).astype(int)
            primitive["attributes"] |= _skin_attributes(document, joint_of_bone[bones[vertices]], shares[vertices])
            yield None
    (skin,) = bare.json["skins"]
    skin["inverseBindMatrices"] = document.add_accessor(bare.accessor(skin["inverseBindMatrices"]))
    nodes = bare.json["nodes"]
    scene = [*bare.json["scenes"][0]["nodes"], *range(len(nodes), len(nodes) + len(meshes))]
    nodes += [{"name": node["name"], "mesh": node["mesh"], "skin": 0} for node in meshes]
    document.json |= {"asset": bare.json["asset"], "nodes": nodes, "skins": [skin]}
    document.json |= {"scenes": [{"nodes": scene}], "scene": 0}
    data = document.to_glb()
    yield None
    result = read_character(data)
    result.rig.document.views[:] = map(bytes, result.rig.document.views)  # so that it can be sent to a worker
    return result


def _skin_attributes(document: Document, joints: Array, shares: Array) -> Iterator[tuple[str, int]]:
    """`shares` are strongest first."""
    shares = np.where(shares > _LEAST_WEIGHT * shares[:, :1], shares, 0.0)
    joints = np.where(shares > 0, joints, 0)
    shares[:, 0] += ~shares.any(axis=1)
    shares /= shares.sum(axis=1, keepdims=True)
    for number, start in enumerate(range(0, shares.shape[1], _SET_SIZE)):
        columns = slice(start, start + _SET_SIZE)
        if shares[:, columns].any():
            yield f"JOINTS_{number}", document.add_accessor(joints[:, columns].astype("<u2"), VERTEX_BUFFER)
            yield f"WEIGHTS_{number}", document.add_accessor(shares[:, columns], VERTEX_BUFFER)


def _shaped_copy(
    context: bpy.types.Context, keeper: TempScene, owner: bpy.types.Object, notes: list[str]
) -> Steps[bpy.types.Mesh]:
    """The mesh with the modifiers that do not depend on the pose applied to it, and to each of its shape keys."""
    if all(each.type in _POSING_MODIFIERS or not each.show_viewport for each in owner.modifiers):
        return keeper.own(owner.data.copy())
    with temporary_scene(context.scene) as temp:
        copy = temp.add(owner)
        copy.animation_data_clear()
        for modifier in copy.modifiers:
            modifier.show_viewport &= modifier.type not in _POSING_MODIFIERS
        if copy.parent_type == "ARMATURE":
            copy.parent_type = "OBJECT"

        def showing(key: int) -> tuple[bpy.types.Object, bpy.types.Depsgraph]:
            copy.show_only_shape_key, copy.active_shape_key_index = True, key
            graph = temp.evaluate(context.scene.frame_current)
            return copy.evaluated_get(graph), graph

        basis, graph = showing(0)
        mesh = keeper.own(bpy.data.meshes.new_from_object(basis, preserve_all_data_layers=True, depsgraph=graph))
        holder = temp.own(bpy.data.objects.new(owner.name, mesh))
        keys = owner.data.shape_keys.key_blocks if owner.data.shape_keys else ()
        for index, (name, *slider) in enumerate([(k.name, k.slider_min, k.slider_max, k.value) for k in keys]):
            yield None
            points = read_array(showing(index)[0].data.vertices, "co", 3)
            if len(points) != len(mesh.vertices):
                notes.append(f"Left out shape key '{name}' of '{owner.name}': its modifiers give other vertices.")
                continue
            shape = holder.shape_key_add(name=name, from_mix=False)
            temp_data.hold(mesh)  # with the keys that it now has
            shape.data.foreach_set("co", points.ravel())
            shape.slider_min, shape.slider_max, shape.value = slider
    return mesh


def _make_plain(mesh: bpy.types.Mesh, owner: bpy.types.Object, placement: Array) -> None:
    mesh.transform(Matrix(placement.tolist()), shape_keys=True)
    if np.linalg.det(placement) < 0:
        mesh.flip_normals()
    if mesh.shape_keys:
        mesh.shape_keys.animation_data_clear()
    for index, slot in enumerate(owner.material_slots[: len(mesh.materials)]):
        if slot.link == "OBJECT":
            mesh.materials[index] = slot.material
    numbers = mesh.attributes.new(_VERTEX, "FLOAT", "POINT")
    numbers.data.foreach_set("value", np.arange(len(mesh.vertices), dtype=np.float32))
