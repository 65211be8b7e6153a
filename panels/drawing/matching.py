"""A stick figure of the matching pose, drawn over the character while the Bone Map panel shows its Pose tab."""

from functools import lru_cache
from typing import Any

import bpy
import gpu
from gpu_extras.batch import batch_for_shader

from ...kinetiq_blender.blender.rig.armature import find_armature
from ...kinetiq_blender.blender.rig.bone_map import saved_map
from ...kinetiq_blender.blender.rig.read import read_rig
from ...kinetiq_blender.blender.rig.stick_figure import matching_figure
from ...kinetiq_blender.errors import KinetiqError

COLOURS = ((1.0, 0.6, 0.1, 1.0), (0.3, 0.7, 1.0, 1.0))
"""Of the bones, and of the ticks that show which way each faces."""
WIDTH_PX = 3.0


@lru_cache(maxsize=1)
def _lines(*_state: Any) -> list[list[list[float]]]:
    """For the active armature, in its own space. The arguments only tell when they must be worked out again."""
    try:
        rig = read_rig(bpy.context, find_armature(bpy.context), with_body=False)
    except KinetiqError:  # the panel marks what is missing
        return []
    return [lines.reshape(-1, 3).tolist() for lines in matching_figure(rig)]


def draw_figure(context: bpy.types.Context, armature: bpy.types.Object) -> None:
    try:
        bone_map = saved_map(armature)
    except KinetiqError:  # the panel says what is wrong
        return
    lines = _lines(armature.session_uid, bone_map.to_json(), armature.mode) if bone_map else []
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(armature.matrix_world)
        for points, colour in zip(lines, COLOURS, strict=False):
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", WIDTH_PX * context.preferences.system.ui_scale)
            shader.uniform_float("color", colour)
            batch_for_shader(shader, "LINES", {"pos": points}).draw(shader)
