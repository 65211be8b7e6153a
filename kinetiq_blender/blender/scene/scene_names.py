"""Which of the scene's objects a character can meet, and what they are called. Panels may ask, as it needs no numpy."""

from collections.abc import Collection

import bpy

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


def _ancestors(owner: bpy.types.Object) -> list[bpy.types.Object]:
    return [owner.parent, *_ancestors(owner.parent)] if owner.parent else []
