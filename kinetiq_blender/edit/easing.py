"""Taking the edge off the few frames on which a joint accelerates more than it may."""

from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..refine.figure import Figure
from ..solve.limb import reach
from .likeness import accelerations, strain

MOST_ROUNDS = 24
# The share of the way toward its neighbours' mean that a frame moves in one round.
STEP = 0.25


def eased(clip: Clip, figure: Figure, usual: Array, first: int, last: int) -> Clip:
    """Frames `first` to `last` are smoothed where a joint exceeds its `usual` acceleration. Planted feet stay put."""
    inside, planted = np.zeros(clip.frames, bool), world_pose(clip)
    inside[max(first, 1) : min(last + 1, clip.frames - 1)] = True
    for _ in range(MOST_ROUNDS):
        sharp = inside & (strain(accelerations(clip), usual) > 1)
        if not sharp.any():
            break
        shares = STEP * inside * np.minimum(np.convolve(sharp, (0.5, 1, 0.5), "same"), 1)
        clip = replace(
            clip,
            rotations=unit(_toward_neighbours(quat.unroll(clip.rotations), shares)),
            root=_toward_neighbours(clip.root, shares),
            translations=None if clip.translations is None else _toward_neighbours(clip.translations, shares),
        )
        clip = _replanted(clip, figure, planted)
    return clip


def _toward_neighbours(values: Array, shares: Array) -> Array:
    means = (np.roll(values, 1, axis=0) + np.roll(values, -1, axis=0)) / 2
    return values + shares.reshape(-1, *[1] * (values.ndim - 1)) * (means - values)


def _replanted(clip: Clip, figure: Figure, planted: Pose) -> Clip:
    pose, never = world_pose(clip), np.zeros(clip.frames, bool)
    roles = {joint: role for role, joint in clip.skeleton.roles.items()}
    for limb in (foot.limb for foot in figure.feet):
        side = roles[limb.upper].removesuffix("UpperLeg")
        down = clip.contacts.get(f"{side}Foot", never) | clip.contacts.get(f"{side}Toes", never)
        reach(pose, limb, np.where(down[:, None], planted.positions[:, limb.end], pose.positions[:, limb.end]))
        foot = np.ix_(down, limb.end_joints)
        missed = (pose.positions[:, limb.end] - planted.positions[:, limb.end])[down, None]
        pose.rotations[foot], pose.positions[foot] = planted.rotations[foot], planted.positions[foot] + missed
    return with_pose(clip, pose)
