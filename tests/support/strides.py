"""A walk whose feet are planted exactly, at any pace and on any curve."""

import numpy as np
from support.rigs import figure, fingerless

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, UP, length
from kinetiq_blender.motion.kinematics import rest_clip, with_pose, world_pose, world_positions
from kinetiq_blender.motion.signals import smoothstep
from kinetiq_blender.rigs.placement import moved
from kinetiq_blender.rigs.roles import LEG, SIDES, sided
from kinetiq_blender.solve.two_bone_ik import Limb, reach, turn

CLEAN_SLIDE_CM_S = 2.0


def strides(seconds=4.0, cycle_s=1.1, speed=0.7, turn_rate=0.0, fps=30.0, arms=0.4, stance=0.6, lift=0.08):
    """`arms` is how far they swing, in radians: one value, or one a frame."""
    rig = fingerless(figure())
    times = np.arange(round(seconds * fps) + 1) / fps
    rest = rest_clip(rig, fps, len(times))

    def path(at):
        half = turn_rate * at / 2
        chord = speed * at * np.sinc(half / np.pi)
        return np.stack([chord * np.sin(half), 0 * at, chord * np.cos(half)], axis=-1), quat.from_heading(2 * half)

    pose = world_pose(rest)
    for side, sign in zip(SIDES, (1, -1), strict=True):
        arm = rig.roles[f"{side}UpperArm"]
        swing = quat.from_axis_angle(LEFT, sign * arms * np.cos(2 * np.pi * times / cycle_s))
        turn(pose, rig.subtree(arm), arm, quat.multiply(swing, quat.from_rotvec(np.array([0, 0, -1.3 * sign]))))
    points, headings = path(times)
    pose = moved(pose, headings, np.zeros(3), points - np.outer(0.06 + 0.01 * np.cos(4 * np.pi * times / cycle_s), UP))

    for side, lag in zip(SIDES, (0.0, 0.5), strict=True):
        thigh, shin, foot = (rig.roles[role] for role in sided(side, LEG[:3]))
        step, phase = np.divmod(times / cycle_s + lag, 1)
        swung = smoothstep(phase, stance, 1.0)
        points, headings = path((step + swung - lag + stance / 2) * cycle_s)
        height = lift * np.sin(np.pi * np.clip((phase - stance) / (1 - stance), 0, 1)) ** 2
        target = points + quat.rotate(headings, rig.rest[foot]) + np.outer(height, UP)
        reach(pose, Limb(thigh, shin, foot, LEFT, *map(np.array, ([thigh], [shin], rig.subtree(foot)))), target)
        turn(pose, rig.subtree(foot), foot, quat.multiply(headings, quat.inverse(pose.rotations[:, foot])))
    return with_pose(rest, pose)


def slide_cm_s(clip):
    """The mean speed of the slowest joint of the feet."""
    feet = [clip.skeleton.roles[role] for side in SIDES for role in sided(side, LEG[2:]) if role in clip.skeleton.roles]
    return 100 * clip.fps * length(np.diff(world_positions(clip)[:, feet], axis=0)).min(axis=1).mean()
