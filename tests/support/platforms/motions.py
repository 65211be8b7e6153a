"""Motion on the platforms' skeletons."""

from dataclasses import replace
from functools import cache

import numpy as np
from support.strides import strides

from kinetiq_blender.body.platforms import platform
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import rest_clip, world_positions
from kinetiq_blender.motion.signals import gaussian
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.for_output import onto_platform
from kinetiq_blender.pipeline.settings import PipelineSettings

MM = 1e-3


@cache
def walk_on(name, seconds=1.0, turn_rate=3.5, fps=30.0):
    """On a tight curve, so that the pelvis passes through half a turn."""
    return onto_platform(Actor(strides(seconds, turn_rate=turn_rate, fps=fps)), name, PipelineSettings(raw=True))[0]


def still(name, frames=2, fps=30.0):
    return rest_clip(platform(name).skeleton, fps, frames)


def flailing(name, frames=12, seed=0, radians=0.6, smoothness=3.0, joints=None):
    """Every joint with a role, or those given, turning about every axis."""
    clip, random = still(name, frames), np.random.default_rng(seed)
    joints = list(clip.skeleton.roles.values()) if joints is None else joints
    noise = gaussian(random.normal(size=(frames + 40, len(joints), 3)), smoothness)[20:-20]
    rotations = clip.rotations.copy()
    rotations[:, joints] = quat.from_rotvec(radians * noise / noise.std())
    return replace(clip, rotations=rotations, root=clip.root + 0.3 * noise[:, 0])


def times_of(clip):
    return np.arange(clip.frames) / clip.fps


def errors(played, clip):
    """(joints,) the furthest that each is from its place in the clip."""
    return length(played - world_positions(clip)).max(axis=0)
