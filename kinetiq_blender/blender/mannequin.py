"""The mannequin as an armature and a mesh."""

import bpy
import numpy as np

from ..body.character import Character, Look, bone_tails
from ..body.mannequin import mannequin
from ..body.surface import Body
from ..motion.arrays import FORWARD, UP, unit
from .space import TO_Y_UP

_ALONG_FORWARD = 0.7
"""A bone more nearly parallel to the facing than this cosine takes its roll from the vertical instead."""


def add_mannequin(context: bpy.types.Context) -> bpy.types.Object:
    """Add it at the 3D cursor, as the only selected object, and return its armature."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    collection = context.collection
    active_layer = context.view_layer.active_layer_collection
    if collection.library or collection.override_library or not active_layer.is_visible:
        collection = context.scene.collection
    character = mannequin()
    armature = bpy.data.objects.new(character.name, bpy.data.armatures.new(character.name))
    armature.location = context.scene.cursor.location
    collection.objects.link(armature)
    for selected in context.selected_objects:
        selected.select_set(False)
    armature.select_set(True)
    context.view_layer.objects.active = armature
    _add_bones(armature, character)
    if character.body and character.look:
        collection.objects.link(skin_object(armature, character, character.body, character.look))
    return armature


def _add_bones(armature: bpy.types.Object, character: Character) -> None:
    skeleton, tails = character.skeleton, bone_tails(character)
    armature.data.display_type = "STICK"
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for name, parent, head, tail in zip(skeleton.names, skeleton.parents, skeleton.rest, tails, strict=True):
        bone = bones.new(name)
        bone.head, bone.tail = head @ TO_Y_UP, tail @ TO_Y_UP
        bone.align_roll((UP if abs(unit(tail - head) @ FORWARD) > _ALONG_FORWARD else FORWARD) @ TO_Y_UP)
        bone.parent = bones[skeleton.names[parent]] if parent >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")


def skin_object(armature: bpy.types.Object, character: Character, body: Body, look: Look) -> bpy.types.Object:
    name = f"{character.name} Body"
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata((body.vertices @ TO_Y_UP).tolist(), [], body.triangles.tolist(), shade_flat=False)
    for surface in look.materials:
        material = bpy.data.materials.new(surface.name)
        material.diffuse_color, material.roughness = (*surface.colour, 1.0), surface.roughness
        if not material.node_tree:  # from Blender 5.0 every material has one
            material.use_nodes = True
        shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
        shader.inputs["Base Color"].default_value = material.diffuse_color
        shader.inputs["Roughness"].default_value = surface.roughness
        mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", look.triangle_materials.astype(np.int32))

    skin = bpy.data.objects.new(name, mesh)
    groups = [skin.vertex_groups.new(name=bone) for bone in character.skeleton.names]
    for vertex, slot in np.argwhere(body.weights > 0).tolist():
        groups[body.joints[vertex, slot]].add([vertex], body.weights[vertex, slot], "ADD")
    skin.parent = armature
    skin.modifiers.new("Armature", "ARMATURE").object = armature
    return skin
