"""Between a scene's world and a file's, which is in metres with Y up."""

import bpy
import numpy as np

from ...motion import quat
from ...motion.arrays import UP, Array, length
from ..rig.read import Rig
from .transforms import TO_Y_UP, compose

_LEANING_RAD = np.radians(1)


def metres_per_unit(scene: bpy.types.Scene) -> float:
    """Scenes for Unreal are often set to centimetres."""
    return 1.0 if scene.unit_settings.system == "NONE" else float(scene.unit_settings.scale_length)


def world_to_file(scene: bpy.types.Scene) -> Array:
    return compose(metres_per_unit(scene) * TO_Y_UP, np.zeros(3))


def rest_in_file(rig: Rig, placement: Array) -> Array:
    """The object's `placement`; but a humanoid whose object is its hips, and leans with them, is stood up."""
    placement = placement @ compose(rig.root_scale * np.eye(3), np.zeros(3))
    lean = quat.between(placement[:3, :3] @ rig.upright[1, :3], UP)
    if not rig.skeleton.roles or quat.angle(lean) < _LEANING_RAD:
        return placement
    linear = quat.to_matrix(lean) @ placement[:3, :3]
    height = rig.upright[1, 3] * length(linear[1]) / length(rig.upright[1, :3])
    return compose(linear, np.array([placement[0, 3], height, placement[2, 3]]))
