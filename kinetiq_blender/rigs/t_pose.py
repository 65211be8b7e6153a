"""The matching pose: a T-pose facing +Z, palms down and feet flat, in which any two rigs correspond.

Only limbs are straightened. The trunk, neck and clavicles keep the shape that they were modelled in, since where a
rigger put those joints says nothing about posture. An action pose is the exception, and is taken out of them.
"""

from collections.abc import Mapping

import numpy as np

from ..motion import quat
from ..motion.arrays import FORWARD, LEFT, UP, Array, cross, dot, length, unit
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from .posed_rest import flatten_toes, straighten_trunk, turn_branch
from .roles import ARM, FINGERS, LEG, SIDES, sided
from .stance import is_posed, pelvis_upright, posed_sole, upright

Adjustments = Mapping[str, tuple[float, float, float]]

OUTWARD = {"left": LEFT, "right": -LEFT}
# A knee or elbow shows its hinge once it is bent by the first angle, and is trusted fully from the second.
HINGE_SHOWS_RAD = np.radians([12.0, 25.0])
# A leg further than this from the vertical is not being stood on, so its foot is not flat.
STANDING_LEG_RAD = np.radians(15)
# Toes further than this from straight ahead are taken for a quirk of the rig.
WIDEST_TOE_OUT_RAD = np.radians(50)


def matching_pose(skeleton: Skeleton, body: Body | None = None, adjustments: Adjustments | None = None) -> Array:
    """World rotations (joints, 4) from the rest pose to the matching pose, for an anatomical skeleton.

    `adjustments` turn a role and all it carries, by degrees about the matching pose's X, then Y, then Z.
    """
    turns = np.tile(pelvis_upright(skeleton), (len(skeleton), 1))
    if is_posed(skeleton):
        straighten_trunk(skeleton, turns, body)
    for side in SIDES:
        _match_leg(skeleton, turns, side, body)
        _match_arm(skeleton, turns, side, body)
    adjusted = [(skeleton.roles[role], xyz) for role, xyz in (adjustments or {}).items() if role in skeleton.roles]
    for joint, degrees in sorted(adjusted, reverse=True):
        turn_branch(skeleton, turns, joint, quat.from_euler(np.radians(degrees[::-1]), "ZYX"))
    return turns


def _toward(skeleton: Skeleton, turns: Array, joint: int, point: Array) -> Array:
    """The direction from a joint to a point of the rest pose that turns with it."""
    return unit(quat.rotate(turns[joint], point - skeleton.rest[joint]))


def aim(skeleton: Skeleton, turns: Array, joint: int, point: Array, direction: Array) -> None:
    """Swing a joint until a point of the rest pose that turns with it lies in the given direction."""
    turn_branch(skeleton, turns, joint, quat.between(_toward(skeleton, turns, joint, point), direction))


def _roll(axis: Array, start: Array, end: Array) -> float:
    """The angle about an axis from one direction to another."""
    return float(np.arctan2(dot(cross(start, end), axis), dot(start, end) - dot(start, axis) * dot(end, axis)))


def straighten(skeleton: Skeleton, turns: Array, upper: int, lower: int, end: Array, along: Array, flex: Array) -> None:
    """Lay a limb along a direction, rolled so that it bends towards `flex`."""
    aim(skeleton, turns, upper, skeleton.rest[lower], along)
    bent = _toward(skeleton, turns, lower, end)
    trust = np.interp(np.arctan2(length(cross(bent, along)), dot(bent, along)), HINGE_SHOWS_RAD, (0.0, 1.0))
    roll = _roll(along, bent, flex)
    if abs(roll) < 0.75 * np.pi:  # otherwise it bends backwards by design, like a bird's leg
        turn_branch(skeleton, turns, upper, quat.from_axis_angle(along, trust * roll))
    aim(skeleton, turns, lower, end, along)


def _match_leg(skeleton: Skeleton, turns: Array, side: str, body: Body | None) -> None:
    thigh, shin, foot = (skeleton.roles[role] for role in sided(side, LEG[:3]))
    flat = upright(skeleton)
    is_stood_on = dot(unit(quat.rotate(flat, skeleton.rest[thigh] - skeleton.rest[foot])), UP) > np.cos(
        STANDING_LEG_RAD
    )
    straighten(skeleton, turns, thigh, shin, skeleton.rest[foot], -UP, -FORWARD)
    posed = is_posed(skeleton)
    if posed and body is not None and (sole := posed_sole(skeleton, side, body)):
        aim(skeleton, turns, foot, skeleton.rest[foot] + sole.up, UP)
    elif is_stood_on:
        turns[skeleton.subtree(foot)] = flat
    if (toes := skeleton.roles.get(f"{side}Toes")) is not None:
        toe_out = _roll(UP, _toward(skeleton, turns, foot, skeleton.rest[toes]), FORWARD)
        if abs(toe_out) < WIDEST_TOE_OUT_RAD:
            turn_branch(skeleton, turns, foot, quat.from_heading(toe_out))
        if posed:
            flatten_toes(skeleton, turns, toes)


def _match_arm(skeleton: Skeleton, turns: Array, side: str, body: Body | None) -> None:
    upper, lower, hand = (skeleton.roles.get(role) for role in sided(side, ARM[1:]))
    if upper is None or lower is None:
        return
    wrist = skeleton.rest[hand] if hand is not None else _end_of(skeleton, upper, lower, body)
    straighten(skeleton, turns, upper, lower, wrist, OUTWARD[side], FORWARD)
    if hand is not None:
        _match_hand(skeleton, turns, side, hand)


def _end_of(skeleton: Skeleton, upper: int, lower: int, body: Body | None) -> Array:
    """A point along a forearm that has no hand: the middle of its skin, its last joint, or straight on."""
    carried = skeleton.subtree(lower)
    if body is not None and (shares := (np.isin(body.joints, carried) * body.weights).sum(axis=1)).any():
        return shares @ body.vertices / shares.sum()
    if len(carried) > 1:
        return skeleton.rest[carried[-1]]
    return 2 * skeleton.rest[lower] - skeleton.rest[upper]


def _match_hand(skeleton: Skeleton, turns: Array, side: str, hand: int) -> None:
    outward = OUTWARD[side]
    fingers = [[skeleton.roles[role] for role in sided(side, parts) if role in skeleton.roles] for parts in FINGERS[1:]]
    knuckles = skeleton.rest[[finger[0] for finger in fingers if finger]]
    if len(knuckles) > 1:
        aim(skeleton, turns, hand, knuckles.mean(axis=0), outward)
        across = quat.rotate(turns[hand], knuckles[0] - knuckles[-1])
        turn_branch(skeleton, turns, hand, quat.from_axis_angle(outward, _roll(outward, across, FORWARD)))
    for finger in fingers:
        for joint in finger:
            if skeleton.children[joint]:
                aim(skeleton, turns, joint, skeleton.rest[skeleton.children[joint][0]], outward)
