"""Which meshes follow an armature."""

from collections.abc import Callable
from functools import cache, partial

import bpy

from .clothes import as_clothes


def following_meshes(context: bpy.types.Context, armature: bpy.types.Object) -> list[bpy.types.Object]:
    is_worn = cache(partial(as_clothes, body=armature))
    return [o for o in context.scene.objects if o.type == "MESH" and follows(o, armature, is_worn)]


def shown_meshes(context: bpy.types.Context, armature: bpy.types.Object) -> list[bpy.types.Object]:
    following = following_meshes(context, armature)
    # Animators often hide the whole character while they work on its rig.
    return [o for o in following if o.visible_get()] or [o for o in following if not o.hide_render]


def armature_modifier(mesh_object: bpy.types.Object) -> bpy.types.Modifier | None:
    return next((each for each in mesh_object.modifiers if each.type == "ARMATURE" and each.object), None)


def deforming_armature(mesh_object: bpy.types.Object) -> bpy.types.Object | None:
    if modifier := armature_modifier(mesh_object):
        return modifier.object
    return mesh_object.parent if mesh_object.parent_type == "ARMATURE" else None


def follows(
    mesh_object: bpy.types.Object,
    armature: bpy.types.Object,
    is_worn: Callable[[bpy.types.Object], object] | None = None,
) -> bool:
    """Directly, or as clothes on an armature of their own. `is_worn` may remember which armatures those are."""
    own = deforming_armature(mesh_object)
    if own == armature or carrying_bone(mesh_object, armature):
        return True
    return bool(own and own.type == "ARMATURE" and (is_worn(own) if is_worn else as_clothes(own, armature)))


def carrying_bone(child: bpy.types.Object, armature: bpy.types.Object) -> str:
    """The bone that an object hangs from, directly or through other objects, or an empty name."""
    while child.parent and child.parent != armature:
        child = child.parent
    is_carried = child.parent and child.parent_type == "BONE" and child.parent_bone in armature.pose.bones
    return child.parent_bone if is_carried else ""
