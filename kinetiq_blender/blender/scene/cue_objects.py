"""New empties and curves for cues, placed where the character is now."""

import bpy
import numpy as np
from mathutils import Matrix

from ...errors import KinetiqError
from ...motion import quat
from ...motion.arrays import FORWARD, unit
from ...rigs.mapping import role_label
from ...rigs.placement import placement as place_of
from ..rig.read import Rig
from .floor import present_pose
from .transforms import BLENDER_UP, apply, compose, invert

# As shares of the character's height.
_HANDLE_SIZE = 0.12
_PATH_LENGTH = 2.5


def add_target(context: bpy.types.Context, armature: bpy.types.Object, rig: Rig, role: str) -> bpy.types.Object:
    """With the place and the axes of the joint's bone."""
    if role not in rig.skeleton.roles:
        raise KinetiqError(f"'{armature.name}' has no {role_label(role)}. Choose its bone in the Bone Map panel.")
    bone = armature.pose.bones[rig.skeleton.names[rig.skeleton.roles[role]]]
    world = np.array(armature.matrix_world @ bone.matrix)
    matrix = compose(unit(world[:3, :3].T).T, world[:3, 3])
    return _add_empty(context, f"{role_label(role).title()} Target", "ARROWS", rig, Matrix(matrix))


def add_waypoint(context: bpy.types.Context, armature: bpy.types.Object, rig: Rig) -> bpy.types.Object:
    return _add_empty(context, "Waypoint", "CONE", rig, _underfoot(context, armature, rig))


def add_look_target(context: bpy.types.Context, armature: bpy.types.Object, rig: Rig) -> bpy.types.Object:
    """Ahead of the character, at the height of its head."""
    matrix = _underfoot(context, armature, rig) @ Matrix.Translation((0, rig.height, rig.height))
    return _add_empty(context, "Look Target", "SPHERE", rig, matrix)


def add_path(context: bpy.types.Context, armature: bpy.types.Object, rig: Rig) -> bpy.types.Object:
    """A Bezier curve that leads straight ahead."""
    matrix, curve = _underfoot(context, armature, rig), bpy.data.curves.new("Path", "CURVE")
    curve.dimensions = "3D"
    points = curve.splines.new("BEZIER").bezier_points
    points.add(2)
    for point, share in zip(points, np.linspace(0, 1, len(points)), strict=True):
        point.co = 0, share * _PATH_LENGTH * rig.height, 0
    for point in points:
        point.handle_left_type = point.handle_right_type = "AUTO"
    return _added(context, bpy.data.objects.new(curve.name, curve), matrix)


def _underfoot(context: bpy.types.Context, armature: bpy.types.Object, rig: Rig) -> Matrix:
    """On the floor under the pelvis, with Y the way that the character faces."""
    now, placement = present_pose(context, armature, rig)
    x, z, heading = place_of(now)
    to_world = np.array(armature.matrix_world) @ invert(placement)
    ahead = unit(to_world[:3, :3] @ quat.rotate(quat.from_heading(heading), FORWARD))
    axes = np.column_stack([np.cross(ahead, BLENDER_UP), ahead, BLENDER_UP])
    return Matrix(compose(axes, apply(to_world, np.array([x, 0.0, z]))))


def _add_empty(context: bpy.types.Context, name: str, shape: str, rig: Rig, matrix: Matrix) -> bpy.types.Object:
    empty = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.empty_display_size, empty.show_in_front = shape, _HANDLE_SIZE * rig.height, True
    return _added(context, empty, matrix)


def _added(context: bpy.types.Context, handle: bpy.types.Object, matrix: Matrix) -> bpy.types.Object:
    handle.matrix_world = matrix
    context.scene.collection.objects.link(handle)
    return handle
