"""Clothes often come on an armature of their own, with a copy of the body's bones."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.arrays import length
from ..motion.clip import Clip
from ..motion.curves import Curve, Kind, Property
from ..motion.kinematics import Pose, clip_from_world, world_pose
from ..motion.scale import joint_scales
from ..motion.skeleton import Skeleton
from .names import without_namespace

# How far a bone may be from the body's, as a share of the body's size: one with the same name, and one with another.
_NEAR, _SAME_PLACE = 0.06, 0.01
_MOST_NAMESAKES = 0.8
_FEWEST_BY_PLACE = 3


def copied_joints(body: Skeleton, other: Skeleton) -> list[int] | None:
    """For each joint of the other skeleton, the body's joint that it is a copy of, or -1. None if it is no such copy.

    Both rest poses are in one space. A second character has the same names in other places.
    """
    gaps = length(other.rest[:, None] - body.rest) / max(np.ptp(body.rest, axis=0).max(), np.finfo(float).tiny)
    ours, theirs = ([_plain(name) for name in each.names] for each in (body, other))
    namesakes = {joint: ours.index(name) for joint, name in enumerate(theirs) if name in ours}
    found = {joint: twin for joint, twin in namesakes.items() if gaps[joint, twin] < _NEAR}
    # Any two rigs may have a root bone on the origin.
    is_named = any(body.parents[twin] >= 0 for twin in found.values()) and len(found) >= _MOST_NAMESAKES * len(
        namesakes
    )
    for joint, parent in enumerate(other.parents):
        near = np.flatnonzero(gaps[joint] < _SAME_PLACE).tolist()
        near = [twin for twin in near if twin not in found.values()]
        if near and joint not in found:
            found[joint] = max(near, key=lambda at: (ours[at] in theirs[joint], body.parents[at] == found.get(parent)))
    if is_named or len(found) >= max(_FEWEST_BY_PLACE, min(len(body), len(other)) / 2):
        return [found.get(joint, -1) for joint in range(len(other))]
    return None


def following(clip: Clip, other: Skeleton, copied: Sequence[int]) -> Clip:
    """The other skeleton, moving as if it were skinned to the joints that it copies. The rest go with their parents."""
    body, scales = world_pose(clip), joint_scales(clip)
    pose = Pose(quat.identity(clip.frames, len(other)), np.tile(other.rest, (clip.frames, 1, 1)))
    leaders = list(copied)
    for joint, parent in enumerate(other.parents):
        leaders[joint] = leader = leaders[parent] if copied[joint] < 0 <= parent else copied[joint]
        if leader >= 0:
            pose.rotations[:, joint] = turn = body.rotations[:, leader]
            offset = other.rest[joint] - clip.skeleton.rest[leader]
            pose.positions[:, joint] = body.positions[:, leader] + quat.rotate(turn, offset)
    curves = {
        Property(Kind.SCALE, name): Curve(scales[leader])
        for name, leader in zip(other.names, copied, strict=True)
        if leader in scales
    }
    return replace(clip_from_world(other, clip.fps, pose), curves=curves)


def _plain(name: str) -> str:
    return re.sub(r"\.\d{3}$", "", without_namespace(name)).casefold()
