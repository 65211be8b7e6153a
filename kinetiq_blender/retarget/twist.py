"""Twist spread along the limbs of a rig that has twist bones, so that its skin does not pinch at a joint."""

from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, dot, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.skeleton import Skeleton
from ..rigs.anatomy import anatomy_of
from ..rigs.names import is_twist
from ..rigs.roles import ARM, LEG, SIDES, sided
from ..rigs.tree import lineage

# A bone not named as a twist bone is one if it lies this near a limb's axis, and this far from its ends, as shares
# of the limb's length.
OFF_AXIS = 0.03
FROM_ENDS = 0.1
# Twist has no meaning where a joint has swung right round, nor has its side near half a turn. It fades out there.
SWING_FADE_RAD = np.radians([125, 170])
TWIST_FADE_RAD = np.radians([130, 180])


class _Segment(NamedTuple):
    """An upper or lower limb from `start` to `end`. `chain` holds its links, and `leaves` its twist bones beside."""

    start: int
    end: int
    chain: list[int]
    leaves: list[int]
    is_upper: bool


def spread_twist(clip: Clip) -> Clip:
    """Turn twist bones by their share of the way along each limb. No joint of the limb moves.

    An upper limb twists from nothing at the body to its full turn at the elbow or knee, and a lower limb from there to
    the turn of the hand or foot. The twist bones must come in turned as their limbs are.
    """
    anatomy = anatomy_of(clip.skeleton)
    segments = _segments(anatomy.skeleton)
    if not segments:
        return clip
    whole = world_pose(clip)
    before, after = anatomy.pose(whole), anatomy.pose(whole)
    for segment in segments:
        _spread(anatomy.skeleton, segment, before, after)
    whole.rotations[:, anatomy.joints], whole.positions[:, anatomy.joints] = after
    return with_pose(clip, whole)


def twist_bones(rig: Skeleton) -> set[int]:
    anatomy = anatomy_of(rig)
    return {anatomy.joints[joint] for segment in _segments(anatomy.skeleton) for joint in segment.leaves}


def _segments(body: Skeleton) -> list[_Segment]:
    segments = []
    for roles in (sided(side, parts) for side in SIDES for parts in (ARM[1:], LEG[:3])):
        for index in range(2):
            if roles[index] in body.roles and roles[index + 1] in body.roles:
                start, end = body.roles[roles[index]], body.roles[roles[index + 1]]
                chain = lineage(body, end)[len(body.ancestors(start)) : -1]
                beside = set(body.subtree(start)) - {*chain, *body.subtree(end)}
                leaves = [joint for joint in sorted(beside) if _is_twist_bone(body, joint, start, end)]
                if leaves or len(chain) > 1:
                    segments.append(_Segment(start, end, chain, leaves, is_upper=index == 0))
    return segments


def _share(body: Skeleton, joint: int, start: int, end: int) -> float:
    bone = body.rest[end] - body.rest[start]
    return float(dot(body.rest[joint] - body.rest[start], unit(bone)) / max(length(bone), np.finfo(float).eps))


def _is_twist_bone(body: Skeleton, joint: int, start: int, end: int) -> bool:
    share, bone = _share(body, joint, start, end), body.rest[end] - body.rest[start]
    aside = length(body.rest[joint] - body.rest[start] - share * bone)
    return is_twist(body.names[joint]) or (FROM_ENDS < share < 1 - FROM_ENDS and bool(aside < OFF_AXIS * length(bone)))


def _twist(body: Skeleton, rotations: Array, joint: int, axis: Array) -> Array:
    """(frames,) the angle by which a joint turns about an axis of the rest pose, against its parent."""
    local = quat.multiply(quat.inverse(rotations[:, body.parents[joint]]), rotations[:, joint])
    swing, twist = quat.swing_twist(local, axis)
    angle = dot(quat.to_rotvec(twist), axis)
    return angle * np.interp(quat.angle(swing), SWING_FADE_RAD, (1, 0)) * np.interp(abs(angle), TWIST_FADE_RAD, (1, 0))


def _spread(body: Skeleton, segment: _Segment, before: Pose, after: Pose) -> None:
    start, end = segment.start, segment.end
    axis = unit(body.rest[end] - body.rest[start])
    own = _twist(body, before.rotations, start, axis)
    onward = 0.0 if segment.is_upper else _twist(body, before.rotations, end, axis)
    marks = [_share(body, joint, start, end) for joint in (*segment.chain, end)]
    # A link turns as its middle should, except that those next to the elbow or knee keep its hinge true.
    shares = {joint: (marks[index] + marks[index + 1]) / 2 for index, joint in enumerate(segment.chain)}
    if segment.is_upper:
        shares[segment.chain[-1]] = 1.0
    else:
        del shares[start]
    shares |= {joint: float(np.clip(_share(body, joint, start, end), 0, 1)) for joint in segment.leaves}

    following = dict(zip(segment.chain, (*segment.chain[1:], end), strict=True))
    limb = {*segment.chain, *body.subtree(end)}
    for joint, share in shares.items():
        # A link turns about the line to the next one, which therefore stays where it is.
        line = unit(body.rest[following[joint]] - body.rest[joint]) if joint in following else axis
        turn = quat.from_axis_angle(quat.rotate(before.rotations[:, joint], line), share * (own + onward) - own)
        carried = [joint]
        for member in carried:
            carried += [child for child in body.children[member] if child not in limb and child not in shares]
        pivot = before.positions[:, [joint]]
        after.rotations[:, carried] = quat.multiply(turn[:, None], before.rotations[:, carried])
        after.positions[:, carried] = pivot + quat.rotate(turn[:, None], before.positions[:, carried] - pivot)
