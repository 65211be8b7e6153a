"""Wrists turned to the task: straight behind a fist, the palm forward in a wave, the thumb up."""

from collections.abc import Sequence

import numpy as np

from ..constraints.spans import Span
from ..motion import quat
from ..motion.arrays import UP, Array, cross, dot, length, unit
from ..motion.kinematics import Pose
from ..motion.signals import blur, smoothstep
from ..plan.terms import HAND_SHAPES
from ..solve.two_bone_ik import bones, turn
from .hand import Hand
from .timeline import Timeline

# How far a wrist is straightened behind each shape.
_STRAIGHT = {"fist": 0.9, "point": 0.8, "thumbs_up": 0.7, "trigger": 0.7, "open": 0.4}
# From the thumb's side towards the upper arm, as far as a forearm turns with some help from the shoulder.
_MOST_ROLL_RAD = np.radians(110)
_EASE_S = 0.07
_FOREARM_SHARE = 0.5
_ELBOW_OUT = 0.2  # of the upper arm
_SWIVEL, _MOST_SWIVEL_RAD = 1.2, np.radians(40)


def turn_wrist(
    pose: Pose, hand: Hand, other: Hand | None, timeline: Timeline, spans: Sequence[Span], fps: float
) -> None:
    """In place. The wrists of a written pose are turned already."""
    arm, frames = hand.arm, len(timeline.shapes)
    upper, lower = bones(pose, arm)
    axis, shoulder = unit(lower), pose.positions[:, arm.upper]
    outward = unit(shoulder - pose.positions[:, other.arm.upper]) if other else np.zeros((frames, 3))
    sign = 1 if hand.side == "left" else -1
    out = (upper + lower) / np.maximum(length(upper) + length(lower), 1e-9)[:, None]
    is_up = smoothstep(length(out + UP), 0.35, 0.7)

    straight, facing = np.zeros(frames), np.zeros((frames, 3))
    for number in set(timeline.spans.tolist()) - {-1}:
        step = spans[number].step
        for shape in set(timeline.shapes[timeline.spans == number].tolist()) if not step.pose else ():
            name, at = HAND_SHAPES[shape], (timeline.spans == number) & (timeline.shapes == shape)
            straight[at] = _STRAIGHT.get(name, 0.0) * (name != "open" or step.action == "wave")
            if name in ("thumbs_up", "trigger") or (name == "grip" and step.action in ("hold", "idle", "walk")):
                facing[at] = (sign * cross(axis, UP))[at]
            elif name == "fist" and step.action == "punch":  # it turns over as the arm goes out
                facing[at] = -np.outer(smoothstep(length(out), 0.7, 0.92), UP)[at]
            elif step.action == "wave":
                facing[at] = (sign * cross(outward, UP) + 0.2 * outward)[at]
            elif step.action == "clap":
                facing[at] = -outward[at]
    if not (straight.any() or facing.any()):
        return

    turns = pose.rotations[:, arm.end]
    swing = quat.to_rotvec(quat.between(quat.rotate(turns, hand.along), axis))
    turns = quat.multiply(quat.from_rotvec(swing * (blur(straight, _EASE_S * fps) * is_up)[:, None]), turns)
    neutral = quat.rotate(pose.rotations[:, arm.upper], sign * arm.hinge)
    now, wanted = (_roll(axis, neutral, way) for way in (quat.rotate(turns, hand.palm), facing))
    trust = smoothstep(length(cross(axis, facing)), 0.1, 0.6) * (1 - smoothstep(np.abs(wanted), 2.5, np.pi))
    roll = blur((np.clip(wanted, -_MOST_ROLL_RAD, _MOST_ROLL_RAD) - now) * trust * is_up, _EASE_S * fps)
    turn_hand(pose, hand, quat.multiply(quat.from_axis_angle(axis, roll), turns), roll)


def turn_hand(pose: Pose, hand: Hand, rotations: Array, roll: Array | None = None) -> None:
    """Give the hand these world rotations, in place. The forearm takes a share of the `roll`, so no wrist is wrung."""
    arm = hand.arm
    axis = unit(bones(pose, arm)[1])
    change = quat.multiply(rotations, quat.inverse(pose.rotations[:, arm.end]))
    if roll is None:  # by its sine, which does not jump at half a turn
        roll = 3 * change[:, 3] * dot(change[:, :3], axis)
    turn(pose, arm.middle_joints, arm.middle, quat.from_axis_angle(axis, _FOREARM_SHARE * roll))
    turn(pose, arm.end_joints, arm.end, change)


def swivel_elbow(pose: Pose, hand: Hand, rotations: Array, shares: Array) -> None:
    """Lift the elbow, in place, where that lines the forearm up with a hand that is to have these rotations."""
    arm = hand.arm
    upper, lower = bones(pose, arm)
    axis, along = unit(upper + lower), quat.rotate(rotations, hand.along)
    wanted = dot(cross(lower, along), axis) / np.maximum(length(lower), 1e-9)
    rises = np.sign(wanted) * unit(cross(axis, upper))[:, 1]
    angles = np.clip(_SWIVEL * wanted, -_MOST_SWIVEL_RAD, _MOST_SWIVEL_RAD) * smoothstep(rises, -0.1, 0.5) * shares
    turn(pose, np.r_[arm.upper_joints, arm.middle_joints], arm.upper, quat.from_axis_angle(axis, angles))


def keep_elbow_out(pose: Pose, hand: Hand, outward: Array, shares: Array) -> None:
    """Swing the elbow, in place, until it is further out than the shoulder, or nearly as far as it goes."""
    arm = hand.arm
    upper, lower = bones(pose, arm)
    axis = unit(upper + lower)
    centre = axis * dot(upper, axis)[:, None]
    swing = length(upper - centre) * length(cross(axis, outward))
    needed = (_ELBOW_OUT * length(upper) - dot(centre, outward)) / np.maximum(swing, 1e-9)
    away = _roll(axis, upper, outward)
    angles = np.clip(np.abs(away) - np.arccos(np.clip(needed, -1, 0.85)), 0, 1.5 * _MOST_SWIVEL_RAD) * np.sign(away)
    angles *= shares * (1 - smoothstep(np.abs(away), 2.4, np.pi)) * smoothstep(swing / length(upper), 0.05, 0.25)
    turn(pose, np.r_[arm.upper_joints, arm.middle_joints], arm.upper, quat.from_axis_angle(axis, angles))


def _roll(axis: Array, start: Array, end: Array) -> Array:
    return np.arctan2(dot(cross(start, end), axis), dot(start, end) - dot(start, axis) * dot(end, axis))
