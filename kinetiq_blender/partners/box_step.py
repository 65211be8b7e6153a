"""The couple's box step: forward, side, close, back, side, close, while the pair slowly turns to the left."""

import numpy as np

from ..motion.arrays import Array
from ..plan.types import Step
from ..rigs.placement import Placement
from ..staging.blocking import direction, heading_of

DANCE_FLOOR_M = 0.55  # how far the middle of a couple of standard figures gets from where it began
_BEAT_S = 0.55
# Where the middle of the couple is for the foot that moves on each beat: to the leader's left, and ahead of it.
_CORNERS = np.array([(0, 1), (-1, 1), (-1, 1), (-1, 0), (0, 0), (0, 0)])
_STEP_M, _TURN_A_BAR_RAD = 0.3, np.radians(28)


def beats_in(step: Step, seconds: float) -> int:
    """Whole bars of three, so that it ends with the feet together."""
    return 3 * max(1, round(seconds * (step.pace or 1) / (3 * _BEAT_S)))


def footprints(
    places: tuple[Placement, ...], leader: int, beats: int, scale: float, apart: float | None = None
) -> Array:
    """(2, beats + 2, 3) the x, z and heading that each dancer would stand at with its feet where one has just landed.

    The first two are where the feet begin. The leader's left foot and the other's right move first.
    They dance as far `apart` as that, or else as they stand.
    """
    starts = np.array(places)
    middle, facing = starts[:, :2].mean(axis=0), float(heading_of(starts[1 - leader, :2] - starts[leader, :2]))
    numbers = np.arange(beats)
    turns = np.r_[0, 0, _TURN_A_BAR_RAD * (numbers // 3 + np.where(numbers % 3, 1.0, 0.4))]
    corners = np.vstack([np.zeros((2, 2)), _CORNERS[numbers % 6]]) * _STEP_M * scale
    moves = np.diff(corners, axis=0, prepend=corners[:1])
    ways = moves[:, :1] * direction(facing + turns + np.pi / 2) + moves[:, 1:] * direction(facing + turns)
    centres, away = middle + np.cumsum(ways, axis=0), starts[:, :2] - middle
    arms = (apart / 2 if apart else np.linalg.norm(away[0])) * direction(heading_of(away)[:, None] + turns)
    return np.dstack([centres + arms, starts[:, 2:] + turns])


def pelvis_path(prints: Array, shares: Array) -> Array:
    """(n, 3) midway between one dancer's feet, at these shares of the dance."""
    between, beats = (prints[:-1] + prints[1:]) / 2, np.arange(len(prints) - 1)
    return np.column_stack([np.interp(shares * beats[-1], beats, column) for column in between.T])
