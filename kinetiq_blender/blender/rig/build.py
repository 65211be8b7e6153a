"""Characters as armatures and meshes: the mannequin, a platform's skeleton, or that of a file."""

from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np

from ...body.character import Character, Look, bone_tails
from ...body.mannequin.build import mannequin
from ...errors import KinetiqError
from ...jobs.steps import Progress, Steps, sliced
from ...motion.arrays import FORWARD, UP, length, unit
from ...motion.surface import Body
from ...rigs.bone_map import BoneMap
from ..scene.temp_data import draft
from ..scene.transforms import TO_Y_UP
from ..scene.units import metres_per_unit
from .bone_map import PROPERTY, save_map, saved_map

_ALONG_FORWARD = 0.7
"""A bone more nearly parallel to the facing than this cosine takes its roll from the vertical instead."""
_SHORTEST_BONE_M = 0.002
"""Blender deletes a bone of no length."""


def add_mannequin(context: bpy.types.Context) -> bpy.types.Object:
    """Add it at the 3D cursor, as the only selected object, and return its armature."""
    character = mannequin()
    armature, _ = add_character(context, replace(character, skeleton=replace(character.skeleton, roles={})))
    armature.location = context.scene.cursor.location
    return armature


@sliced
def add_character(context: bpy.types.Context, character: Character) -> Steps[tuple[bpy.types.Object, tuple[str, ...]]]:
    """Add it at the origin, as the only selected object. Its roles, if it has any, become its bone map.

    Returns the armature, and each joint's bone, as Blender shortens a long name.
    """
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    collection = context.collection
    active_layer = context.view_layer.active_layer_collection
    if collection.library or collection.override_library or not active_layer.is_visible:
        collection = context.scene.collection
    armature = bpy.data.objects.new(character.name, bpy.data.armatures.new(character.name))
    collection.objects.link(armature)
    for selected in context.view_layer.objects.selected[:]:
        selected.select_set(False)
    armature.select_set(True)
    context.view_layer.objects.active = armature
    scale = 1 / metres_per_unit(context.scene)
    names = _add_bones(armature, character, scale)
    character = replace(character, skeleton=replace(character.skeleton, names=names))
    if character.skeleton.roles and hasattr(armature, PROPERTY) and not saved_map(armature):
        with suppress(KinetiqError):  # a file may name too few, and the rest are then looked for
            bone_map = BoneMap.of(character.skeleton)
            bone_map.apply(character.skeleton)
            save_map(armature, bone_map)
    if body := character.body:
        body = replace(body, vertices=body.vertices * scale)
        with draft(*blocks_of(armature)):
            yield None
            collection.objects.link((yield from skin_object.sliced(armature, character, body, character.look)))
    return armature, names


def blocks_of(armature: bpy.types.Object) -> list[bpy.types.ID]:
    """All that `add_character` made."""
    objects = [armature, *armature.children]
    materials = (material for skin in armature.children for material in skin.data.materials)
    return [*objects, *(each.data for each in objects), *materials]


def _add_bones(armature: bpy.types.Object, character: Character, scale: float) -> tuple[str, ...]:
    skeleton, spans = character.skeleton, bone_tails(character) - character.skeleton.rest
    spans = np.where(length(spans)[:, None] < _SHORTEST_BONE_M, _SHORTEST_BONE_M * UP, spans)
    armature.data.display_type = "STICK" if character.body else "OCTAHEDRAL"
    bpy.ops.object.mode_set(mode="EDIT")
    bones: list[bpy.types.EditBone] = []
    for name, parent, head, span in zip(skeleton.names, skeleton.parents, skeleton.rest, spans, strict=True):
        bones.append(bone := armature.data.edit_bones.new(name))
        bone.head, bone.tail = scale * head @ TO_Y_UP, scale * (head + span) @ TO_Y_UP
        bone.align_roll((UP if abs(unit(span) @ FORWARD) > _ALONG_FORWARD else FORWARD) @ TO_Y_UP)
        bone.parent = bones[parent] if parent >= 0 else None
    names = tuple(bone.name for bone in bones)
    bpy.ops.object.mode_set(mode="OBJECT")
    return names


@sliced
def skin_object(
    armature: bpy.types.Object, character: Character, body: Body, look: Look | None
) -> Steps[bpy.types.Object]:
    name = f"{character.name} Body"
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(body.vertices))
    mesh.loops.add(body.triangles.size)
    mesh.polygons.add(len(body.triangles))
    mesh.vertices.foreach_set("co", (body.vertices @ TO_Y_UP).astype(np.float32).ravel())
    mesh.loops.foreach_set("vertex_index", body.triangles.astype(np.int32).ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, body.triangles.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    for surface in look.materials if look else ():
        material = bpy.data.materials.new(surface.name)
        material.diffuse_color, material.roughness = (*surface.colour, 1.0), surface.roughness
        if not material.node_tree:  # from Blender 5.0 every material has one
            material.use_nodes = True
        shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
        shader.inputs["Base Color"].default_value = material.diffuse_color
        shader.inputs["Roughness"].default_value = surface.roughness
        mesh.materials.append(material)
    if look:
        mesh.polygons.foreach_set("material_index", look.triangle_materials.astype(np.int32))

    skin = bpy.data.objects.new(name, mesh)
    with draft(skin, mesh, *mesh.materials):
        groups = [skin.vertex_groups.new(name=bone) for bone in character.skeleton.names]
        for vertex, (joints, weights) in enumerate(zip(body.joints, body.weights, strict=True)):
            for joint, weight in zip(joints.tolist(), weights.tolist(), strict=True):
                if weight > 0:
                    groups[joint].add([vertex], weight, "ADD")
            yield Progress("Building the mesh", vertex / len(body.vertices))
        skin.parent = armature
        skin.modifiers.new("Armature", "ARMATURE").object = armature
    return skin
