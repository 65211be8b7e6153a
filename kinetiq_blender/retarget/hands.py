"""Fingers: the source's where it animates them, and otherwise a relaxed pose."""

import numpy as np

from ..motion import quat
from ..motion.arrays import UP, Array, cross
from ..motion.skeleton import Skeleton
from ..rigs.roles import FINGERS, sided
from ..rigs.t_pose import OUTWARD

# Degrees of curl at each joint from the index to the little finger, which curls most in a hand at rest.
RELAXED_CURL = ((12, 22, 12), (17, 27, 14), (22, 31, 15), (27, 33, 16))
# The thumb drops towards the palm at its base, and closes towards the fingers at every joint.
RELAXED_THUMB_DROP = 12
RELAXED_THUMB_CLOSE = (8, 10, 10)
# Fingers that never leave the rest pose by this much were not animated.
UNANIMATED_RAD = np.radians(1)


def animates_fingers(source: Skeleton, world: Array, side: str) -> bool:
    """Whether the source has jointed fingers and poses them. `world` holds its rotations away from rest."""
    return f"{side}IndexIntermediate" in source.roles and poses_fingers(source, world, side)


def poses_fingers(source: Skeleton, world: Array, side: str) -> bool:
    hand = source.roles.get(f"{side}Hand")
    joints = [source.roles[role] for parts in FINGERS for role in sided(side, parts) if role in source.roles]
    if hand is None or not joints:
        return False
    return bool(quat.angle(quat.multiply(quat.inverse(world[:, [hand]]), world[:, joints])).max() > UNANIMATED_RAD)


def relaxed_fingers(side: str) -> dict[str, Array]:
    """Each finger role's rotation from the matching pose, relative to the hand."""
    outward = OUTWARD[side]
    curl_axis = cross(UP, outward)
    drop = quat.from_axis_angle(np.abs(outward), np.radians(RELAXED_THUMB_DROP))
    close = quat.from_axis_angle(UP * outward[0], np.radians(np.cumsum(RELAXED_THUMB_CLOSE)))
    turns = [quat.multiply(drop, close), *quat.from_axis_angle(curl_axis, np.radians(np.cumsum(RELAXED_CURL, axis=1)))]
    return {
        role: turn
        for parts, finger in zip(FINGERS, turns, strict=True)
        for role, turn in zip(sided(side, parts), finger, strict=True)
    }


def finger_motion(source: dict[str, Array], side: str, animated: bool) -> dict[str, Array]:
    """Rotations (frames, 4) from the matching pose for every finger role, given those of the source's roles."""
    hand = source[f"{side}Hand"]
    motion = {role: quat.multiply(hand, turn) for role, turn in relaxed_fingers(side).items()}
    if animated:
        # A finger that the source lacks moves with its neighbour, and a joint that it lacks with the one before.
        for number, parts in enumerate(FINGERS):
            roles = sided(side, parts)
            if roles[0] in source:
                for before, role in zip((roles[0], *roles), roles, strict=False):
                    motion[role] = source.get(role, motion[before])
            elif number > 1:
                neighbours = sided(side, FINGERS[number - 1])
                motion |= {role: motion[neighbour] for role, neighbour in zip(roles, neighbours, strict=True)}
    return motion
