"""Which of the scene's objects a character can meet, and their names. It needs no numpy, so panels may ask."""

from collections.abc import Collection

import bpy
from mathutils import Vector

from ..rig.bound_meshes import deforming_armature

SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


def set_pieces(context: bpy.types.Context, armatures: Collection[bpy.types.Object]) -> list[bpy.types.Object]:
    """Visible surfaces and empties, but for what a character wears or carries, and shapes that only guide the eye."""
    rigs = [each for each in context.scene.objects if each.type == "ARMATURE"]
    widgets = {bone.custom_shape for rig in rigs if rig.pose for bone in rig.pose.bones}

    def is_piece(owner: bpy.types.Object) -> bool:
        if owner.type not in (*SURFACES, "EMPTY") or owner in widgets or not owner.visible_get():
            return False
        is_guide = owner.type != "EMPTY" and owner.display_type == "WIRE"  # such as a boolean's cutter
        is_worn = any(above.type == "ARMATURE" for above in _ancestors(owner)) or deforming_armature(owner)
        return not (is_guide or is_worn or any(owner in _ancestors(each) for each in armatures))

    return list(filter(is_piece, context.scene.objects))


def other_characters(context: bpy.types.Context, armatures: Collection[bpy.types.Object]) -> list[bpy.types.Object]:
    """The armatures that deform a visible mesh."""
    shown = (deforming_armature(each) for each in context.scene.objects if each.type == "MESH" and each.visible_get())
    others = (each for each in dict.fromkeys(shown) if each and each.type == "ARMATURE" and each not in armatures)
    return [each for each in others if not any(above in armatures for above in _ancestors(each))]


def parents_of(context: bpy.types.Context, owner: bpy.types.Object) -> tuple[str, ...]:
    """The names of the objects above it, of the collection that it instances, and of those that hold it."""
    instanced = [owner.instance_collection] if owner.instance_type == "COLLECTION" else []
    holders = (each for each in owner.users_collection if each != context.scene.collection)
    return tuple(each.name for each in (*_ancestors(owner), *instanced, *holders) if each)


def parents_of_character(context: bpy.types.Context, armature: bpy.types.Object) -> tuple[str, ...]:
    """Its meshes' names stand for it too."""
    return (*parents_of(context, armature), *(each.name for each in armature.children if each.type == "MESH"))


def names_in(
    context: bpy.types.Context, armatures: Collection[bpy.types.Object]
) -> tuple[dict[str, set[str]], list[str]]:
    """Every name with the objects that it stands for, but for level planes; and the other characters."""
    names, others = dict[str, set[str]](), other_characters(context, armatures)
    pieces = (each for each in set_pieces(context, armatures) if each.type == "EMPTY" or _is_raised(each))
    named = [(each, parents_of(context, each)) for each in pieces]
    for owner, parents in named + [(each, parents_of_character(context, each)) for each in others]:
        for name in (owner.name, *parents):
            names.setdefault(name, set()).add(owner.name)
    return names, [each.name for each in others]


def _is_raised(owner: bpy.types.Object) -> bool:
    return len({round((owner.matrix_world @ Vector(corner)).z, 4) for corner in owner.bound_box}) > 1


def _ancestors(owner: bpy.types.Object) -> list[bpy.types.Object]:
    return [owner.parent, *_ancestors(owner.parent)] if owner.parent else []
