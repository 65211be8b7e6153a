"""Contacts on screen: a ring around each planted part in the viewport, and a bar for each contact in the timeline."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...kinetiq_blender.blender.metadata.refinement import PARTS
from ...kinetiq_blender.motion.arrays import Array

LEFT_COLOUR = (0.25, 0.65, 1.0, 0.9)
RIGHT_COLOUR = (1.0, 0.55, 0.15, 0.9)
RING_SHARE_OF_SHIN = 0.35
RING_HOLE = 0.8
RING_SIDES = 32
LANE_PX = 6
BAR_PX = 4
LANES_ABOVE_PX = 16  # clears the scroll bar


def draw_rings(armature: bpy.types.Object, kept: bpy.types.PropertyGroup) -> None:
    bones = {part.name: armature.pose.bones.get(part.bone) for part in kept.parts}
    heads = {part: np.array(armature.matrix_world @ bone.head) for part, bone in bones.items() if bone}
    if not {"leftFoot", "leftLowerLeg"} <= heads.keys():  # the action was made on another rig
        return
    radius = RING_SHARE_OF_SHIN * np.linalg.norm(heads["leftFoot"] - heads["leftLowerLeg"])
    angles = np.linspace(0, 2 * np.pi, RING_SIDES + 1)
    circle = radius * np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=1)
    ring = np.stack([circle, RING_HOLE * circle], axis=1).reshape(-1, 3)
    for span in kept.contacts:
        if span.first <= bpy.context.scene.frame_current <= span.last and span.part in heads:
            _draw_strip(heads[span.part] + ring, span.part)


def draw_bars(armature: bpy.types.Object, kept: bpy.types.PropertyGroup) -> None:
    view, scale = bpy.context.region.view2d, bpy.context.preferences.system.ui_scale
    for span in kept.contacts:
        ends = (armature.animation_data.nla_tweak_strip_time_to_scene(at) for at in (span.first - 0.5, span.last + 0.5))
        left, right = (view.view_to_region(end, 0, clip=False)[0] for end in ends)
        bottom = scale * (LANES_ABOVE_PX + LANE_PX * list(PARTS).index(span.part))
        if right > 0 and left < bpy.context.region.width:
            _draw_strip(
                np.array([(x, y, 0) for x in (left, right) for y in (bottom, bottom + scale * BAR_PX)]), span.part
            )


def _draw_strip(points: Array, part: str) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("color", LEFT_COLOUR if part.startswith("left") else RIGHT_COLOUR)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "TRI_STRIP", {"pos": points.tolist()}).draw(shader)
    gpu.state.blend_set("NONE")
