"""The meshes that follow an armature, as one Body."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np

from ...errors import KinetiqError
from ...jobs.steps import Progress, Steps, sliced
from ...motion.arrays import Array
from ...motion.surface import Body, joined
from ..scene.temp_scene import TempScene, temporary_scene
from ..scene.transforms import apply, invert, read_array
from .bones import Bones
from .bound_meshes import carrying_bone, deforming_armature, shown_meshes
from .clothes import Clothes, as_clothes
from .envelopes import Envelopes, envelopes_of, influence_names

MAX_INFLUENCES = 8
SHAPING_MODIFIERS = {"ARRAY", "MASK", "MIRROR", "SOLIDIFY", "SUBSURF"}
"""They change the surface whatever the pose. The others deform it, or simulate, and are left out."""
DENSE_VERTICES = 5_000
"""Subdivision moves the surface of a mesh this dense too little to be worth its cost."""
_VERTICES_A_STEP = 2_000


class Binding(NamedTuple):
    """How a mesh object follows an armature. `placement` (4, 4) is from its own space to the armature's, at rest.

    `groups` gives the deforming bone of each vertex group and then of each of `envelopes`, and `carrier` the bone that
    the object hangs from, or -1.
    """

    placement: Array
    groups: Array
    carrier: int
    envelopes: Envelopes | None = None


def binding_of(owner: bpy.types.Object, armature: bpy.types.Object, bones: Bones) -> Binding:
    placement, own = invert(np.array(armature.matrix_world)) @ np.array(owner.matrix_world), deforming_armature(owner)
    if own and own.type == "ARMATURE" and (clothes := as_clothes(own, armature)):
        return _worn_binding(owner, own, clothes, armature, bones, placement)
    if carrier := carrying_bone(owner, armature):
        placement = bones.rest[bones.index[carrier]] @ invert(np.array(armature.pose.bones[carrier].matrix)) @ placement
    envelopes = envelopes_of(owner)
    names = influence_names(owner, envelopes)
    groups = np.array([bones.index.get(name, -1) if own == armature else -1 for name in names], int)
    return Binding(placement, np.where(bones.deforms[groups], groups, -1), bones.index.get(carrier, -1), envelopes)


def _worn_binding(
    owner: bpy.types.Object,
    own: bpy.types.Object,
    clothes: Clothes,
    armature: bpy.types.Object,
    bones: Bones,
    placement: Array,
) -> Binding:
    """For a mesh on its `own` armature. A bone that follows none of the body's goes with its parent."""
    top = next(bone for bone in own.pose.bones if bone.name in clothes.bones)
    leader = armature.pose.bones[clothes.bones[top.name]]

    def followed(name: str) -> int:
        if not (bone := own.data.bones.get(name)) or not bone.use_deform:
            return -1
        names = (each.name for each in (bone, *bone.parent_recursive) if each.name in clothes.bones)
        return bones.index[clothes.bones[next(names, top.name)]]

    if clothes.is_constrained:  # which may have brought it from somewhere else
        ours, theirs = (np.array(each.matrix) @ invert(np.array(each.bone.matrix_local)) for each in (leader, top))
        to_body = invert(np.array(armature.matrix_world)) @ np.array(own.matrix_world)
        placement = invert(ours) @ to_body @ theirs @ invert(to_body) @ placement
    envelopes = envelopes_of(owner)
    return Binding(placement, np.array([*map(followed, influence_names(owner, envelopes))], int), -1, envelopes)


@sliced
def read_body(context: bpy.types.Context, armature: bpy.types.Object, bones: Bones) -> Steps[Body | None]:
    """The visible meshes, in the armature's space and rest pose, with the shape keys' present values.

    Its `joints` count all the bones. Vertices that no bone moves are left out. None if nothing remains.
    """
    if not (shown := shown_meshes(context, armature)):
        return None
    names, bindings = [o.name for o in shown], [binding_of(o, armature, bones) for o in shown]
    excluded = frozenset(o.name for o in shown if getattr(o, "kinetiq_exclude", False))
    read, notes = [], []
    with temporary_scene(context.scene) as temp:
        meshes = _at_rest(temp, shown, context.scene.frame_current)
        for name, mesh, binding in zip(names, meshes, bindings, strict=True):
            part, unmoved = yield from _read_part(mesh, binding)
            read += [(name, part)] if part else []
            if unmoved and name not in excluded:
                notes.append(
                    f"{unmoved:,} vertices of '{name}' follow no bone, so limbs may pass through them. "
                    "Check its weights."
                )
    if not read:
        return None
    yield None
    return replace(joined(read), excluded=excluded, notes=tuple(notes))


def needed_body(armature: bpy.types.Object, body: Body | None) -> Body:
    if body is None:
        raise KinetiqError(f"No mesh is weighted to '{armature.name}'. Skin one to it with an Armature modifier.")
    return body


def unweighted_notes(context: bpy.types.Context, armature: bpy.types.Object, body: Body | None) -> tuple[str, ...]:
    """Why a character that shows meshes has no body."""
    if body or not shown_meshes(context, armature):
        return ()
    return (f"No vertex is weighted to the bones of '{armature.name}', so only its skeleton was used.",)


def skin_weights(mesh: bpy.types.Mesh, binding: Binding) -> Steps[tuple[Array, Array]]:
    """Each vertex's bones and their shares, strongest first. They add up to one, or to zero where no bone moves it.

    The mesh must be a copy, which the user cannot edit between steps.
    """
    count = len(mesh.vertices)
    joints, weights = np.zeros((count, MAX_INFLUENCES), int), np.zeros((count, MAX_INFLUENCES))
    for start in range(0, count if (binding.groups >= 0).any() else 0, _VERTICES_A_STEP):
        part = slice(start, start + _VERTICES_A_STEP)
        _fill_weights(mesh.vertices[part], binding, joints[part], weights[part])
        yield Progress("Reading the meshes", start / count)
    if binding.carrier >= 0:
        rigid = weights[:, 0] == 0
        joints[rigid, 0], weights[rigid, 0] = binding.carrier, 1.0
    totals = weights.sum(axis=1, keepdims=True)
    return joints, np.divide(weights, totals, out=weights, where=totals > 0)


def _at_rest(temp: TempScene, owners: Sequence[bpy.types.Object], frame: int) -> list[bpy.types.Mesh]:
    """Copies, which cost little, as Blender shares their arrays."""
    shaped = [o for o in owners if o.data.shape_keys or any(_shapes(o, modifier) for modifier in o.modifiers)]
    copies = {o: _without_deformers(temp.add(o)) for o in shaped}
    graph = temp.evaluate(frame) if copies else None

    def copied(owner: bpy.types.Object) -> bpy.types.Mesh:
        if owner not in copies:
            return owner.data.copy()
        # `copy` of an evaluated mesh leaves shape keys with no owner, on which Blender later crashes.
        evaluated = copies[owner].evaluated_get(graph)
        return bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=graph)

    return [temp.own(copied(owner)) for owner in owners]


def _shapes(mesh_object: bpy.types.Object, modifier: bpy.types.Modifier) -> bool:
    is_wasted = modifier.type == "SUBSURF" and len(mesh_object.data.vertices) > DENSE_VERTICES
    return modifier.show_viewport and modifier.type in SHAPING_MODIFIERS and not is_wasted


def _without_deformers(copy: bpy.types.Object) -> bpy.types.Object:
    for modifier in copy.modifiers:
        modifier.show_viewport = _shapes(copy, modifier)
        if modifier.type == "SUBSURF":
            # At the usual quality, a few thousand triangles take seconds.
            modifier.levels, modifier.quality = min(modifier.levels, 1), 1
    if copy.parent_type == "ARMATURE":
        copy.parent_type = "OBJECT"
    return copy


def _read_part(mesh: bpy.types.Mesh, binding: Binding) -> Steps[tuple[Body | None, int]]:
    """What the bones move of a mesh, and how many of its vertices they do not."""
    joints, weights = yield from skin_weights(mesh, binding)
    vertices, is_moved = apply(binding.placement, read_array(mesh.vertices, "co", 3)), weights[:, 0] > 0
    kept, unmoved = is_moved & np.isfinite(vertices).all(axis=1), int((~is_moved).sum())
    # A prop is often put away by scaling its bone to nothing.
    if not kept.any() or not np.linalg.det(binding.placement):
        return None, unmoved
    yield None
    triangles = read_array(mesh.loop_triangles, "vertices", 3, dtype=np.int32)
    yield None
    triangles = (np.cumsum(kept) - 1)[triangles[kept[triangles].all(axis=1)]]
    if np.linalg.det(binding.placement) < 0:
        triangles = triangles[:, ::-1]
    used = int(weights[kept].any(axis=0).sum())
    return Body(vertices[kept], triangles, joints[kept, :used], weights[kept, :used]), unmoved


def _fill_weights(vertices: Sequence[bpy.types.MeshVertex], binding: Binding, joints: Array, weights: Array) -> None:
    # Blender has no bulk access to vertex groups, so this loop is most of the time that reading a character takes.
    entries = ((v, entry.group, entry.weight) for v, vertex in enumerate(vertices) for entry in vertex.groups)
    table = np.fromiter(entries, [("vertex", int), ("group", int), ("weight", float)])
    envelopes = binding.envelopes
    count = len(envelopes.multiplying if envelopes else binding.groups)
    table = table[np.append(binding.groups[:count], -1)[np.minimum(table["group"], count)] >= 0]
    vertex, group, weight = table["vertex"], table["group"], table["weight"]
    if envelopes:
        factors, multiplying = envelopes.factors(np.array([v.co for v in vertices])), envelopes.multiplying[group]
        weight = weight * np.where(multiplying >= 0, factors[vertex, multiplying], 1.0)
        factors *= envelopes.weights
        factors[vertex] = 0.0  # a vertex in any bone's group follows its groups alone
        rows, columns = np.nonzero(factors)
        vertex, group = np.r_[vertex, rows], np.r_[group, count + columns]
        weight = np.r_[weight, factors[rows, columns]]
    bone = binding.groups[group]
    order = np.lexsort((-weight, vertex))
    order = order[((bone >= 0) & (weight > 0))[order]]
    rank = np.arange(len(order)) - np.searchsorted(vertex[order], vertex[order])
    order, rank = order[rank < MAX_INFLUENCES], rank[rank < MAX_INFLUENCES]
    joints[vertex[order], rank], weights[vertex[order], rank] = bone[order], weight[order]
