"""The centre of mass on screen: where it is now, with its plumb line, and its path through the action."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...kinetiq_blender.blender.metadata.weight import centre_now, centre_path
from ...kinetiq_blender.motion.arrays import Array

PATH_COLOUR = (0.35, 0.9, 0.45, 0.7)
CENTRE_COLOUR = (1.0, 0.85, 0.1, 1.0)
BALL_SHARE = 0.025  # of the character's size
SIDES = 24


def draw_centre(armature: bpy.types.Object, kept: bpy.types.PropertyGroup) -> None:
    if not (found := centre_now(armature, kept)):
        return
    centre, lowest, size = found
    angles = np.linspace(0, 2 * np.pi, SIDES + 1)
    circle = BALL_SHARE * size * np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
    foot = np.array([*centre[:2], lowest])
    _draw_line(centre_path(kept), PATH_COLOUR)
    for line in (
        *(centre + np.roll(circle, turn, axis=1) for turn in range(3)),
        np.array([centre, foot]),
        foot + circle,
    ):
        _draw_line(line, CENTRE_COLOUR)


def _draw_line(points: Array, colour: tuple[float, ...]) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", 2 * bpy.context.preferences.system.ui_scale)
    shader.uniform_float("color", colour)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "LINE_STRIP", {"pos": points.tolist()}).draw(shader)
    gpu.state.blend_set("NONE")
