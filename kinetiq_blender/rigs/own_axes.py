"""What a bone's own axes tell of its neutral pose, as riggers lay most bones along the world's axes or their parent's.

`axes` is the rotation from the world's axes to a bone's.
"""

from itertools import permutations, product

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, unit
from ..motion.skeleton import Skeleton
from .roles import ARM, LEG, SIDES, sided

# A bone lies along one of its own axes if it is this near to it.
ALONG_AXIS_RAD = np.radians(3)
# A head, forearm or hand is held within this of its neutral pose.
SAME_AXES_RAD = np.radians(65)

_SIGNED_AXES = np.array(
    [np.array(axes) * signs for axes in permutations(np.eye(3)) for signs in product((1, -1), repeat=3)]
)
_QUARTER_TURNS = quat.from_matrix(_SIGNED_AXES[np.linalg.det(_SIGNED_AXES) > 0])


def limbs_lie_along(skeleton: Skeleton, axes: Array) -> bool:
    """Whether most limb bones lie along one of their `axes` (joints, 4). If not, the axes do not turn with them."""
    roles = skeleton.roles
    ends = [roles[role] for side in SIDES for role in sided(side, ARM[2:] + LEG[1:3]) if role in roles]
    bones = quat.rotate(quat.inverse(axes[np.array(skeleton.parents)[ends]]), unit(skeleton.offsets[ends]))
    return bool(np.median(np.abs(bones).max(axis=1)) > np.cos(ALONG_AXIS_RAD))


def rest_axes(skeleton: Skeleton) -> Array | None:
    """(joints, 4) if the skeleton has axes that show how its bones were posed."""
    if len(skeleton.axes) < len(skeleton):
        return None
    axes = np.array([skeleton.axes[joint] for joint in range(len(skeleton))])
    return axes if limbs_lie_along(skeleton, axes) else None


def least_turn(axes: Array, wanted: Array) -> Array:
    """The least rotation that lays each of a bone's axes along any of the wanted ones."""
    options = quat.multiply(quat.multiply(wanted, _QUARTER_TURNS), quat.inverse(axes))
    return options[quat.angle(options).argmin()]


def squared(axes: Array) -> Array:
    """The nearest axes that lie along the world's."""
    return quat.multiply(least_turn(axes, quat.identity()), axes)


def turn_to(axes: Array, wanted: Array) -> Array:
    """The rotation to the wanted axes in the same order, or in another if that would be a long way."""
    same = quat.multiply(wanted, quat.inverse(axes))
    return same if quat.angle(same) < SAME_AXES_RAD else least_turn(axes, wanted)
