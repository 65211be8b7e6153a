"""Faults to put into a clip, and measures of them that use none of refinement's own code."""

from dataclasses import replace

import numpy as np
from support.strides import strides

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.motion.signals import gaussian
from kinetiq_blender.motion.surface import skin
from kinetiq_blender.retarget.transfer import transfer

MANNEQUIN = mannequin()
BODY = MANNEQUIN.body


def walk(**settings):
    """A planted walk on the mannequin."""
    return transfer(strides(**settings), MANNEQUIN.skeleton, BODY)


def shifted(clip, by):
    """With the root moved by a vector, or by one a frame."""
    return replace(clip, root=clip.root + by)


def ramp(clip, total):
    return np.linspace(0.0, 1.0, clip.frames)[:, None] * total


def turned(clip, role, rotvecs):
    rotations, joint = clip.rotations.copy(), clip.skeleton.roles[role]
    rotations[:, joint] = quat.multiply(rotations[:, joint], quat.from_rotvec(np.asarray(rotvecs, float)))
    return replace(clip, rotations=rotations)


def jittered(clip, degrees=0.5, seed=0):
    noise = np.random.default_rng(seed).normal(0, np.radians(degrees), (*clip.rotations.shape[:2], 3))
    return replace(clip, rotations=quat.multiply(clip.rotations, quat.from_rotvec(noise)))


def sloppy(clip, seed=0, size=1.0):
    """As a generator makes it: gliding, floating and sinking, with wandering and jittering joints."""
    random = np.random.default_rng(seed)

    def wander(*shape):
        noise = gaussian(random.normal(size=(clip.frames + 200, *shape)), 0.15 * clip.fps)[100:-100]
        return noise / noise.std()

    rotations = quat.multiply(clip.rotations, quat.from_rotvec(np.radians(1.2) * wander(len(clip.skeleton), 3)))
    glide = ramp(clip, np.array([0.02, 0.0, 0.12]) * clip.seconds) + 0.01 * wander(3)
    return jittered(shifted(replace(clip, rotations=rotations), size * glide), 0.2, seed)


def points(clip, body=BODY):
    return skin(body, clip.skeleton, world_pose(clip))


def on_ground(clip, body=BODY, ground=None):
    """The slide in cm/s, the deepest point and the usual gap in cm, and the share of frames near the ground."""
    skinned = points(clip, body)
    heights = skinned[..., 1] - (0.0 if ground is None else ground(skinned))
    near = (heights[1:] < 0.025) & (heights[:-1] < 0.025)
    slowest = np.where(near, length(np.diff(skinned[..., ::2], axis=0)), np.inf).min(axis=1)[near.any(axis=1)]
    return {
        "slide": 100 * clip.fps * slowest.mean(),
        "depth": -100 * heights.min(),
        "hover": 100 * np.median(heights.min(axis=1)),
        "supported": near.any(axis=1).mean(),
    }


def assert_planted(clip, body=BODY, ground=None):
    figures = on_ground(clip, body, ground)
    assert figures["slide"] < 2 and figures["depth"] < 1 and abs(figures["hover"]) < 0.5, figures
    assert figures["supported"] > 0.95, figures


def jerk(clip):
    return length(np.diff(world_positions(clip), 3, axis=0)).mean() * clip.fps**3


def apart(a, b):
    """(frames, joints) distances in metres."""
    return length(world_positions(a) - world_positions(b))


def joint(clip, role):
    return world_positions(clip)[:, clip.skeleton.roles[role]]


def bend(clip, upper, middle, end):
    """(frames,) degrees by which a limb is bent."""
    a, b, c = (joint(clip, role) for role in (upper, middle, end))
    return np.degrees(quat.angle(quat.between(b - a, c - b)))
