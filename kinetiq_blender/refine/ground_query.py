"""A figure on its ground: how high each part is, and how the point that rests on the ground slips.

Passes share one working pose, which they change in place. Heights belong to frames, and speeds to the steps between.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array, length
from ..motion.kinematics import Pose
from ..motion.signals import gaussian, to_steps
from .contact_points import ContactPoints
from .ground import Ground
from .limbs import Figure

# Nearer the floor than this, a sole that moves looks as if it slid.
NEAR_FLOOR_M = 0.025
# Higher than this, a foot is in the air or on a prop; lower, it may have been meant for the floor.
FLOATING_M = 0.10
# A stance that is firm for this share of its time was planted on purpose.
FIRM_SHARE = 0.5

_UNEVEN_MARGIN = 2.5
_CORNER_S = 0.016
_UNSEEN_CORNER_FRAMES = 0.5
_FIRM_HEIGHT_M = 0.004
_FIRM_SPEED_M_S = 0.04
# Above its ceiling, a point's weight as the pivot falls by 1/e with each of these steps of height and of speed.
_PIVOT_HEIGHT_M = 0.002
_PIVOT_SPEED_M_S = 0.04
_PIVOT_CEILING_M = 0.002
_JOINT_PIVOT_CEILING_M = 0.012

Stances = dict[str, Array]
"""For the role of each foot, hand and knee, (frames,) flags that are true where some part of it is planted."""


class GroundContact(NamedTuple):
    """`heights` (frames, points) above the ground, and the `lowest` (frames,) of them.

    `slip` (steps, 3) is the pivot's level move, and `firm` (steps,) is true where it is on the ground and still.
    """

    heights: Array
    lowest: Array
    slip: Array
    firm: Array


@dataclass(frozen=True, eq=False)
class GroundQuery:
    """On the steps that `gliding` flags, the body is meant to slide, so nothing counts as slip."""

    figure: Figure
    fps: float
    ground: Ground
    gliding: Array | bool = False

    def rounded(self, corrections: Array) -> Array:
        """Corrections (frames, ...) without the corners that only a high frame rate would show."""
        return gaussian(corrections, _CORNER_S * self.fps - _UNSEEN_CORNER_FRAMES)

    def above_ground(self, positions: Array) -> Array:
        return positions[..., 1] - (self.ground.height_m if self.ground.is_level else self.ground.under(positions))

    def lowest(self, points: ContactPoints, pose: Pose) -> Array:
        return self.above_ground(points.place(pose)).min(axis=1)

    def contact(self, points: ContactPoints, pose: Pose) -> GroundContact:
        """The pivot is the slowest of the lowest points, so a sole that rolls or turns on the spot does not slip."""
        size, positions = self.figure.size, points.place(pose)
        heights = self.above_ground(positions)
        lowest = heights.min(axis=1)
        moves = np.diff(positions.transpose(2, 0, 1)[::2], axis=1)
        above = (heights - lowest[:, None]) / size
        ceiling = _PIVOT_CEILING_M if self.figure.has_skin else _JOINT_PIVOT_CEILING_M
        cost = np.maximum(np.maximum(above[1:], above[:-1]) - ceiling, 0.0) / _PIVOT_HEIGHT_M
        cost += np.sqrt(moves[0] ** 2 + moves[1] ** 2) * (self.fps / size / _PIVOT_SPEED_M_S)
        weights = np.exp(cost.min(axis=1, keepdims=True) - cost)
        slip = np.zeros((len(weights), 3))
        slip[:, ::2] = np.einsum("sp,asp->sa", weights, moves) / weights.sum(axis=1, keepdims=True)
        slip[self.gliding] = 0.0
        firm = to_steps(np.abs(lowest) < _FIRM_HEIGHT_M * size) & (length(slip) * self.fps < _FIRM_SPEED_M_S * size)
        return GroundContact(heights, lowest, slip, firm)

    def raise_body(self, pose: Pose, heights: Array | float) -> None:
        pose.positions[:, self.figure.body_joints, 1] += np.reshape(heights, (-1, 1))

    def comes_low(self, points: ContactPoints, pose: Pose) -> bool:
        """Whether the points ever come near the ground. It spares the work on hands and knees in most clips."""
        return bool(self.clearance(points, pose).min() < FLOATING_M * self.figure.leg_scale)

    def clearance(self, points: ContactPoints, pose: Pose, enough: float = 0.0) -> Array:
        """As `lowest`, but only a quick lower bound if that stays above `enough` and well clear of the ground."""
        bound = self.above_ground(points.bounds(pose)).min(axis=1)
        margin = FLOATING_M * self.figure.leg_scale * (1 if self.ground.is_level else _UNEVEN_MARGIN)
        clear = bound.min() > max(enough, margin)
        return bound if clear else self.lowest(points, pose)
