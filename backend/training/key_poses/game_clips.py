"""Cartoon game animation, made more like a person's: slower, smoother, and with the arms closer to the body."""

from dataclasses import replace

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.resample import sample
from kinetiq_blender.motion.signals import gaussian
from kinetiq_blender.refine.run import plant_feet
from kinetiq_blender.rigs.roles import SIDES

from ...generator.key_poses.inbetween import FRAMES, LEAD_FRAMES
from ...generator.key_poses.library import Action
from ...generator.key_poses.rig import ARM, JOINT, chest_frame, clip_of, reach

SLOWING, NARROWING = (1.25, 1.6), (0.6, 0.75)
SMOOTHING_FRAMES = 1.2
GRIP_M = 0.12
# A cartoon's hands ride high, and its elbows stick out.
HAND_DROP_M, ELBOW_DROP_M = 0.07, 0.12


def corrected_take(action: Action, clip: Clip, random: np.random.Generator) -> tuple[Clip, range]:
    """The range is that of the action's own frames."""
    slowing = random.uniform(*SLOWING)
    stop = min(LEAD_FRAMES + round(slowing * clip.frames), FRAMES - LEAD_FRAMES)
    times = (np.arange(FRAMES) - LEAD_FRAMES) / slowing
    clip = sample(clip, times % (clip.frames - 1) if action.lasts else times)
    rotations = unit(gaussian(quat.unroll(clip.rotations), SMOOTHING_FRAMES))
    clip = replace(clip, rotations=rotations, root=gaussian(clip.root, SMOOTHING_FRAMES))
    clip = plant_feet(_with_arms_in(clip, random.uniform(*NARROWING), action.two_handed))
    return clip, range(0) if action.lasts else range(LEAD_FRAMES - 4, stop)


def _with_arms_in(clip: Clip, narrowing: float, two_handed: bool) -> Clip:
    pose = world_pose(clip)
    origin, chest = chest_frame(pose)
    joints = [[JOINT[side + part] for side in SIDES] for part in ARM]
    shoulders, elbows, wrists = (pose.positions[:, each].swapaxes(0, 1) for each in joints)
    local = quat.rotate(quat.inverse(chest), wrists - origin) * (narrowing, 1, 1) - (0, HAND_DROP_M, 0)
    if two_handed:
        local = local.mean(axis=0) + GRIP_M / 2 * unit(local - local.mean(axis=0))
    poles = elbows - (shoulders + wrists) / 2 + quat.rotate(chest, np.array([0, -ELBOW_DROP_M, -ELBOW_DROP_M]))
    for side, wrist, pole in zip(SIDES, origin + quat.rotate(chest, local), poles, strict=True):
        reach(pose, side, ARM, wrist, pole)
        pose.rotations[:, JOINT[f"{side}Hand"]] = pose.rotations[:, JOINT[f"{side}LowerArm"]]
    return clip_of(pose)
