"""How a part of the body meets the ground: how high it is, and how the point that bears on it slips."""

from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array, length
from ..motion.kinematics import Pose
from .curves import to_steps
from .figure import Figure, Probes

LEVEL = np.array([1.0, 0.0, 1.0])
# Nearer the floor than this, a sole that moves looks as if it slid.
SKIMMING_M = 0.025
# A stance that is firm for this share of its time was planted on purpose.
FIRM_SHARE = 0.5

_FIRM_HEIGHT_M = 0.004
_FIRM_SPEED_M_S = 0.04

# A point's claim to be the pivot falls by 1/e with each of these steps of height and of speed.
_PIVOT_HEIGHT_M = 0.002
_PIVOT_SPEED_M_S = 0.04
_PIVOT_CEILING_M = 0.004
_JOINT_PIVOT_CEILING_M = 0.012


class Touch(NamedTuple):
    """`heights` (frames, probes) above the floor; `slip` (frames - 1, 3), the pivot's level move on each step.

    `firm` (frames - 1,) is true on the steps that are already on the floor and still.
    """

    heights: Array
    slip: Array
    firm: Array

    @property
    def lowest(self) -> Array:
        return self.heights.min(axis=1)


def touch(figure: Figure, probes: Probes, pose: Pose, fps: float) -> Touch:
    """The pivot is the slowest of the lowest points, so a sole that rolls or turns on the spot does not slip."""
    points = figure.place(probes, pose)
    heights = points[..., 1]
    moves = np.diff(points, axis=0) * LEVEL
    above = heights - heights.min(axis=1, keepdims=True)
    above = np.maximum(above[1:], above[:-1]) / figure.size
    ceiling = _PIVOT_CEILING_M if figure.has_skin else _JOINT_PIVOT_CEILING_M
    cost = np.maximum(above - ceiling, 0.0) / _PIVOT_HEIGHT_M + length(moves) * (fps / figure.size / _PIVOT_SPEED_M_S)
    claims = np.exp(cost.min(axis=1, keepdims=True) - cost)
    claims /= claims.sum(axis=1, keepdims=True)
    slip = (claims[:, None] @ moves)[:, 0]
    down = to_steps(np.abs(heights.min(axis=1)) < _FIRM_HEIGHT_M * figure.size)
    return Touch(heights, slip, down & (length(slip) * fps < _FIRM_SPEED_M_S * figure.size))


def copied(pose: Pose) -> Pose:
    return Pose(pose.rotations.copy(), pose.positions.copy())
