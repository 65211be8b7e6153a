"""The neutral pose of the head and hands, for a skeleton whose offsets are in each bone's own axes.

No joint beyond them shows that pose, but those axes do. Each function changes `turns` as in posed_rest.
"""

from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.arrays import LEFT, Array, dot
from ..motion.skeleton import Skeleton
from .own_axes import SAME_AXES_RAD, least_turn, limbs_lie_along, squared, turn_to
from .posed_rest import positions_of, turn_branch
from .roles import ARM, SIDES, sided
from .stance import is_standing
from .t_pose import matching_pose

# An upper arm whose axes are rolled further than this from the world's has a roll of the rigger's choosing.
# The elbow shows that roll, and in some captures it bends up to 30 degrees above its hinge.
ALIGNED_ROLL_RAD = np.radians([-12, 35])
# The two hands' average twist over a clip, which is negative for palms up.
USUAL_TWIST_RAD = np.radians(25)
WIDEST_TWIST_RAD = np.radians([-60, 32])
# Hands whose twists differ by more than this do not have mirrored axes.
MIRRORED_TWIST_RAD = np.radians(60)


def is_collapsed(body: Skeleton) -> bool:
    """Whether the limbs lie along their own axes, and do not make a standing figure."""
    return limbs_lie_along(body, quat.identity(len(body))) and not is_standing(body)


def align_head_and_hands(body: Skeleton, turns: Array) -> None:
    """In a T-pose the head's axes lie along the world's, and most rigs keep the same axes down the arm."""
    matching = matching_pose(replace(body, rest=positions_of(body, turns)))

    def axes(joint: int) -> Array:
        return quat.multiply(matching[joint], turns[joint])

    def turn(joint: int, change: Array) -> None:
        at_rest = quat.multiply(quat.inverse(matching[joint]), quat.multiply(change, matching[joint]))
        turn_branch(body, turns, joint, at_rest)

    if (head := body.roles.get("head")) is not None:
        turn(head, turn_to(axes(head), squared(axes(body.parents[body.roles.get("neck", head)]))))
    twists, has_rolls = {}, False
    for side in SIDES:
        upper, lower, hand = (body.roles.get(role) for role in sided(side, ARM[1:]))
        if upper is None or lower is None:
            continue
        roll = -quat.to_rotvec(least_turn(axes(upper), quat.identity()))[0]
        is_rolled = not ALIGNED_ROLL_RAD[0] < roll < ALIGNED_ROLL_RAD[1]
        arm = axes(upper) if is_rolled else squared(axes(upper))
        has_rolls |= is_rolled
        turn(lower, quat.swing_twist(turn_to(axes(lower), arm), LEFT)[1])
        if hand is not None:
            along = quat.rotate(axes(hand), quat.rotate(quat.inverse(arm), LEFT))
            if dot(along, LEFT) > np.cos(SAME_AXES_RAD):
                turn(hand, quat.between(along, LEFT))
                twists[hand] = quat.to_rotvec(quat.multiply(axes(hand), quat.inverse(arm)))[0]
            else:
                turn(hand, least_turn(axes(hand), arm))
    held = np.exp(1j * np.array([*twists.values()]))
    if len(held) > 1 and abs(np.angle(held[0] / held[1])) < MIRRORED_TWIST_RAD:
        held[:] = held.mean()
    for (hand, twist), average in zip(twists.items(), np.angle(held), strict=True):
        turn(hand, quat.from_axis_angle(LEFT, _hand_roll(average, has_rolls) - twist))


def _hand_roll(average: float, has_rolls: bool) -> float:
    """How much of a hand's average twist from its arm is the roll of its bone: none, some right angles, or all."""
    if not has_rolls and WIDEST_TWIST_RAD[0] < average < WIDEST_TWIST_RAD[1]:
        return 0.0
    square = round(average / (np.pi / 2)) * np.pi / 2
    return square if abs(average - square) < USUAL_TWIST_RAD else average
