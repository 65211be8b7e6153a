"""Between a scene's world and a file's, which is in metres with Y up."""

import bpy
import numpy as np

from ..motion.arrays import Array
from .space import TO_Y_UP, compose


def metres_per_unit(scene: bpy.types.Scene) -> float:
    """Scenes for Unreal are often set to centimetres."""
    return 1.0 if scene.unit_settings.system == "NONE" else float(scene.unit_settings.scale_length)


def world_to_file(scene: bpy.types.Scene) -> Array:
    return compose(metres_per_unit(scene) * TO_Y_UP, np.zeros(3))
