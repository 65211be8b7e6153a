"""How a mapped skeleton stands in its rest pose: which way is up and forward, its size, and where its floor is."""

import numpy as np

from ..motion import quat
from ..motion.arrays import FORWARD, LEFT, UP, Array, cross, dot, length, unit
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from .roles import LEG, SIDES, sided
from .tree import chain_length

# A body that leans less than this from an axis stands along it, and the lean is its posture.
POSTURE_RAD = np.radians(15)
# Heights above the sole, as shares of the leg's length.
USUAL_ANKLE_HEIGHT = 0.09
USUAL_TOE_HEIGHT = 0.02
HIGHEST_ANKLE = 0.45
LOWEST_FOOT = -0.03


def pair(skeleton: Skeleton, part: str) -> list[int]:
    """The left and the right joint of a part, or neither."""
    joints = [skeleton.roles[side + part] for side in SIDES if side + part in skeleton.roles]
    return joints if len(joints) == len(SIDES) else []


def middle(skeleton: Skeleton, part: str) -> Array:
    return skeleton.rest[pair(skeleton, part)].mean(axis=0)


def leg_length(skeleton: Skeleton) -> float:
    """From hip to ankle with the knee straight."""
    legs = ([skeleton.roles[role] for role in sided(side, LEG[:3])] for side in SIDES)
    return float(np.mean([chain_length(skeleton, leg) for leg in legs]))


def body_axis(skeleton: Skeleton) -> Array:
    """The direction from the ankles to the shoulders."""
    return unit(middle(skeleton, "UpperArm" if pair(skeleton, "UpperArm") else "UpperLeg") - middle(skeleton, "Foot"))


def upright(skeleton: Skeleton) -> Array:
    """The rotation that stands the rest pose up, facing +Z."""
    up = body_axis(skeleton)
    axis = int(np.abs(up).argmax())
    if abs(up[axis]) > np.cos(POSTURE_RAD):
        up = np.eye(3)[axis] * np.sign(up[axis])
    pairs = [joints for part in ("UpperLeg", "UpperArm") if (joints := pair(skeleton, part))]
    across = np.sum([skeleton.rest[left] - skeleton.rest[right] for left, right in pairs], axis=0)
    forward = unit(cross(across, up))
    if not forward.any():
        return quat.between(up, UP)
    return quat.from_matrix(np.stack([cross(up, forward), up, forward]))


def stands_up(skeleton: Skeleton) -> bool:
    return bool(dot(body_axis(skeleton), UP) > np.cos(POSTURE_RAD))


def rest_heading(skeleton: Skeleton) -> float:
    """The way the rest pose faces, as in quat.from_heading."""
    left = quat.rotate(quat.inverse(upright(skeleton)), LEFT)
    return float(np.arctan2(-dot(left, FORWARD), dot(left, LEFT))) if length(left[::2]) > 0 else 0.0


def foot_joints(skeleton: Skeleton) -> list[int]:
    return [joint for foot in pair(skeleton, "Foot") for joint in skeleton.subtree(foot)]


def stands_on_origin(skeleton: Skeleton) -> bool:
    """Whether the plane y = 0 can be the floor of the rest pose."""
    heights = skeleton.rest[pair(skeleton, "Foot") + pair(skeleton, "Toes"), 1] / leg_length(skeleton)
    return stands_up(skeleton) and bool(heights.min() > LOWEST_FOOT and heights.max() < HIGHEST_ANKLE)


def ankle_height(skeleton: Skeleton, body: Body | None = None) -> float:
    """How far the ankles are above the floor when the character stands: by its soles, its origin or its toes."""
    up = quat.rotate(quat.inverse(upright(skeleton)), UP)
    ankles = float(dot(middle(skeleton, "Foot"), up))
    if body is not None:
        on_feet = (np.isin(body.joints, foot_joints(skeleton)) * body.weights).sum(axis=1) > 0.5
        if on_feet.any():
            return ankles - float((body.vertices[on_feet] @ up).min())
    if stands_on_origin(skeleton):
        return ankles
    if pair(skeleton, "Toes"):
        return max(0.0, ankles - float(dot(middle(skeleton, "Toes"), up))) + USUAL_TOE_HEIGHT * leg_length(skeleton)
    return USUAL_ANKLE_HEIGHT * leg_length(skeleton)
