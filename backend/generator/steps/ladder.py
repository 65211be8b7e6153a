"""A ladder climbed by IK, for when no draw shows one."""

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import local_rotations, world_pose
from kinetiq_blender.motion.signals import blur, smoothstep
from kinetiq_blender.plan.types import Step
from kinetiq_blender.rigs.roles import SIDES
from kinetiq_blender.solve.two_bone_ik import reach

from ..features import CONTACTS, in_pose, pose_of
from ..skeleton import FPS, SKELETON
from .amend import LEGS, from_the_floor
from .arms import ARM_PARTS, arm_rotations
from .poses import written_poses

RUNG_M, RUNG_S = 0.32, 0.85
_FEET_AHEAD_M, _CLEAR_OF_RUNG_M, _SINK_M = 0.22, 0.07, 0.05


def climbing(standing: Array, step: Step, follows: bool) -> Array:
    """A body that stands, made to climb. If it `follows` other motion, it takes hold first."""
    frames, sense = np.arange(len(standing)), -1 if "down" in step.text.lower() and not follows else 1
    hold = smoothstep(frames, 0, RUNG_S * FPS) if follows else np.ones(len(frames))
    rungs = sense * np.cumsum(hold) / (RUNG_S * FPS) * (step.pace or 1)
    # Each limb in turn moves up two rungs, and then waits. The body is pushed up first, and the foot trails.
    turns = [(rungs + number) / 2 for number in range(2)]
    moves = [(smoothstep(turn % 1, 0.02, 0.26) + smoothstep(turn % 1, 0.26, 0.5)) / 2 for turn in turns]
    heights = [RUNG_M * (2 * (turns[n] // 1 + moves[n]) - n) * hold for n in range(2)]
    clear = [_CLEAR_OF_RUNG_M * 4 * move * (1 - move) for move in moves]

    pose = pose_of(standing)
    pose.positions[..., 1] += (blur(np.minimum(*heights), 2.5) - _SINK_M * hold)[:, None]
    for leg, height, back, rest in zip(
        LEGS, heights, clear, (pose_of(standing).positions[:, leg.end] for leg in LEGS), strict=True
    ):
        ahead = hold * (_FEET_AHEAD_M - back - rest[:, 2])
        reach(pose, leg, rest + np.column_stack([0 * ahead, height, ahead]))
    local, grip = local_rotations(SKELETON, pose.rotations), written_poses()["climb"]
    assert grip.arm
    for side, height, back in zip(SIDES[::-1], heights, clear, strict=True):
        shift = np.column_stack([0 * back, height, -back])
        joints = [SKELETON.roles[side + part] for part in ARM_PARTS]
        wanted = arm_rotations(pose, grip, grip.arm, side, shift, 0 * shift)
        local[:, joints] = quat.slerp(local[:, joints], wanted, hold[:, None].repeat(len(joints), 1))
    features = in_pose(standing, world_pose(Clip(SKELETON, FPS, local, pose.positions[:, 0])))
    features[:, CONTACTS] = np.repeat(np.array(clear).T < 1e-3, 2, axis=1)
    return features if follows else from_the_floor(features, 0 if sense > 0 else -1)
