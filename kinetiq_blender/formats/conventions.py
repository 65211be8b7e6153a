"""Guesses at the unit and the up axis of files that state neither, from the size and stance of the figure."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, LEFT, Array, length
from ..motion.clip import Clip
from ..motion.kinematics import Pose, clip_from_world, world_pose


class _Unit(NamedTuple):
    """A unit is believed if it gives the figure a height within `heights_m`."""

    name: str
    metres: float
    heights_m: tuple[float, float]


_ADULT_M = 1.7
_HUMAN_M = (1.25, 2.15)
_UNITS = (
    _Unit("metres", 1.0, (0.1, 9.0)),
    _Unit("decimetres", 0.1, _HUMAN_M),
    _Unit("CMU units (1/0.45 inch)", 0.0254 / 0.45, _HUMAN_M),
    _Unit("inches", 0.0254, _HUMAN_M),
    _Unit("centimetres", 0.01, (0.85, 7.0)),
    _Unit("millimetres", 0.001, (0.85, 7.0)),
)
_SPAN_PER_HEIGHT = 1.35  # along the bones from a toe to a hand, in body heights

# In body heights: where the lowest joint of a figure on the floor lies, and the least height of its middle.
_ON_FLOOR, _LYING = (-0.04, 0.08), 0.04
_FLOOR_VOTE, _STANCE_VOTE, _REST_VOTE, _CUSTOM_VOTE = 1.5, 1.5, 1.0, 0.2
_Y, _Z = 1, 2

Z_UP_TO_Y_UP = quat.from_axis_angle(LEFT, -np.pi / 2)


def figure_height(parents: tuple[int, ...], offsets: Array) -> float:
    """From the longest path through the bones, which is the same in any pose."""
    reach, longest = np.zeros(len(parents)), 0.0
    for joint, bone in reversed(list(enumerate(length(offsets)))):
        if (parent := parents[joint]) >= 0:
            longest = max(longest, reach[parent] + reach[joint] + bone)
            reach[parent] = max(reach[parent], reach[joint] + bone)
    return float(longest) / _SPAN_PER_HEIGHT


def guess_unit(height: float) -> tuple[float, tuple[str, ...]]:
    """Metres to a unit for a figure this many units tall, and a note unless that is 1."""
    for name, metres, (least, most) in _UNITS:
        if least <= height * metres <= most or not height:
            note = f"Took its unit for {name}, which makes the figure about {height * metres:.2f} m tall."
            return metres, () if metres == 1 else (note,)
    return _ADULT_M / height, (f"The figure is about {height:.3g} tall in no known unit; scaled it to {_ADULT_M} m.",)


def is_z_up(positions: Array, height: float, rest: Array | None = None) -> bool:
    """Whether joints (frames, joints, 3) stand on z = 0 and stretch along Z more than they do so for Y."""
    lowest, middle = positions.min(axis=1), positions.mean(axis=1)
    grounded = (lowest > _ON_FLOOR[0] * height) & (lowest < _ON_FLOOR[1] * height) & (middle > _LYING * height)
    vote = _FLOOR_VOTE * (grounded[:, _Z].mean() - grounded[:, _Y].mean())
    vote += _STANCE_VOTE * stretch_along_z(positions).mean()
    if rest is not None:
        vote += _REST_VOTE * stretch_along_z(rest)
    return bool(vote > _CUSTOM_VOTE)


def stretch_along_z(positions: Array) -> Array:
    """For joints (..., joints, 3), from -1 for a figure that stretches along Y alone to 1 for one along Z."""
    extent = np.ptp(positions, axis=-2)
    return (extent[..., _Z] - extent[..., _Y]) / np.maximum(extent[..., _Z] + extent[..., _Y], EPSILON)


def in_other_space(clip: Clip, turn: Array, rest_turn: Array, scale: float) -> Clip:
    """The clip scaled, with its motion and its rest pose each turned about the origin."""
    pose = world_pose(clip)
    rotations = quat.multiply(quat.multiply(turn, pose.rotations), quat.inverse(rest_turn))
    skeleton = replace(clip.skeleton, rest=quat.rotate(rest_turn, clip.skeleton.rest) * scale)
    return clip_from_world(skeleton, clip.fps, Pose(rotations, quat.rotate(turn, pose.positions) * scale))
