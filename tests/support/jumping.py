"""The mannequin jumping as no thrown body could, and standing off balance."""

import numpy as np

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, LEFT, UP, length
from kinetiq_blender.motion.kinematics import rest_clip, with_pose, world_pose, world_positions
from kinetiq_blender.motion.signals import smoothstep
from kinetiq_blender.refine.limbs import figure_for
from kinetiq_blender.solve.two_bone_ik import reach, turn


def moved(first, second):
    """(frames, joints) how far apart two clips are. Fingers, which a take is given besides, count for nothing."""
    skeleton, apart = first.skeleton, length(world_positions(first) - world_positions(second))
    for side in ("left", "right"):
        apart[:, skeleton.subtree(skeleton.roles[f"{side}Hand"])[1:]] = 0
    return apart


def standing(character=None, fps=30.0, seconds=3.0):
    """The clip, its pose with the arms down, its figure, and its times."""
    character = character or mannequin()
    clip = rest_clip(character.skeleton, fps, round(seconds * fps) + 1)
    pose, figure = world_pose(clip), figure_for(clip, character.body)
    for hand, sign in zip(figure.hands, (-1, 1), strict=True):
        turn(pose, hand.limb.joints, hand.limb.upper, quat.from_axis_angle(FORWARD, np.full(clip.frames, 1.3 * sign)))
    return clip, pose, figure, np.arange(clip.frames) / fps


def moved_over_feet(pose, figure, hips, feet=0.0):
    ankles = [pose.positions[:, foot.limb.end] + feet for foot in figure.feet]
    pose.positions[:] += hips[:, None]
    for foot, ankle in zip(figure.feet, ankles, strict=True):
        reach(pose, foot.limb, ankle)


def jump(character=None, fps=30.0, up_s=0.8, height=0.3, forward=0.5, flips=0, seconds=3.0):
    """It leaves the floor at 1 s. A flip starts and stops turning in the air."""
    clip, pose, figure, times = standing(character, fps, seconds)
    share, scale = np.clip((times - 1) / up_s, 0, 1), figure.skeleton.rest[0, 1] / mannequin().skeleton.rest[0, 1]
    flight = scale * (np.outer(4 * height * share * (1 - share), UP) + np.outer(forward * share, FORWARD))
    away = np.maximum(1 - times, times - 1 - up_s).clip(0) / 0.12
    crouch = 0.03 + 4 * height / up_s * 0.12 * away * np.exp(-away)
    moved_over_feet(pose, figure, flight - scale * np.outer(crouch, UP), flight)
    turn(pose, figure.body_joints, 0, quat.from_axis_angle(LEFT, 2 * np.pi * flips * smoothstep(share, 0.0, 1.0)))
    return with_pose(clip, pose)


def tilted(degrees, character=None):
    """Straight as a plank, from the ankles, and held from 1 s on."""
    clip, pose, figure, times = standing(character)
    rest = np.setdiff1d(figure.body_joints, np.concatenate([foot.limb.end_joints for foot in figure.feet]))
    tilt = quat.from_axis_angle(LEFT, np.radians(degrees) * smoothstep(times, 0.3, 1.0))
    turn(pose, rest, figure.feet[0].limb.end, tilt)
    return with_pose(clip, pose)


def sitting():
    clip, pose, figure, times = standing()
    moved_over_feet(pose, figure, np.outer(smoothstep(times, 0.2, 1.2), (0, -0.42, -0.4)))
    return with_pose(clip, pose)
