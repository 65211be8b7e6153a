"""A curve object as a line to walk along."""

import bpy
import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array, length
from .temp_scene import temporary_scene
from .transforms import apply, read_array

_POINTS_A_SEGMENT = 64
_SAME_POINT_M = 1e-6


def curve_points(scene: bpy.types.Scene, curve: bpy.types.Object, frame: int) -> Array:
    """(points, 3) in the world, from the curve's start to its end, with its modifiers but without any thickness."""
    if curve.type != "CURVE" or len(curve.data.splines) != 1:
        raise KinetiqError(f"'{curve.name}' is not a curve of one spline. Choose such a curve for the path.")
    line = curve.data.copy()
    try:
        line.dimensions, line.bevel_object, line.resolution_u = "3D", None, _POINTS_A_SEGMENT
        line.bevel_depth = line.extrude = line.offset = 0.0
        with temporary_scene(scene) as temp:
            copy = temp.add(curve)
            copy.data = line
            evaluated = copy.evaluated_get(temp.evaluate(frame))
            mesh = evaluated.to_mesh()
            is_line = mesh is not None and not mesh.polygons and len(mesh.edges) > 0
            points = apply(np.array(evaluated.matrix_world), read_array(mesh.vertices, "co", 3)) if is_line else None
            evaluated.to_mesh_clear()
    finally:
        bpy.data.curves.remove(line)
    if points is None or not np.isfinite(points).all():
        raise KinetiqError(
            f"'{curve.name}' is not a line. Give it two points or more, and no modifier that adds faces."
        )
    return np.concatenate([points, points[:1]]) if curve.data.splines[0].use_cyclic_u else points


def walk_along(points: Array, frames: int, name: str) -> tuple[Array, Array]:
    """Ground points (count, 2) at an even pace: a point for each frame, and the direction of travel there."""
    points = points[np.r_[True, length(np.diff(points, axis=0)) > _SAME_POINT_M]]
    if len(points) < 2:
        raise KinetiqError(f"Seen from above, '{name}' has no length. Lay it along the ground.")
    distances = np.r_[0.0, np.cumsum(length(np.diff(points, axis=0)))]
    wanted = np.linspace(0, distances[-1], frames)
    places, directions = (
        np.column_stack([np.interp(wanted, distances, column) for column in values.T])
        for values in (points, np.gradient(points, distances, axis=0))
    )
    return places, directions
