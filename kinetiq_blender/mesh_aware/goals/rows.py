"""Bounds on points of the skin, gathered into one goal for the solver."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...body.points import MOST_INFLUENCES, Points
from ...motion.arrays import Array, dot
from ...solve.active_set import BoundedGoal
from ...solve.goals.surface import SurfaceGoal, Terms
from ..reduced_rig import ReducedRig

Bounds = tuple[Array | float, Array | float]


class Penalty(NamedTuple):
    """A miss of `tolerance_m` costs as much as a unit correction. Past `strength` times that, it pulls no harder."""

    tolerance_m: float
    strength: float


class RowPoints(NamedTuple):
    """Some of a set of points, one for each row, and the frame of each."""

    points: Points
    chosen: Array
    frames: Array


class Rows(NamedTuple):
    """Each is a length along a direction, with its bounds, all over its tolerance. See ReducedRig.terms."""

    frames: Array
    directions: Array
    least: Array
    most: Array
    strength: Array
    joints: Array
    weights: Array
    offsets: Array


def rows_for(
    rig: ReducedRig,
    ends: RowPoints,
    others: RowPoints | Array | None,
    directions: Array,
    bounds: Bounds,
    penalty: Penalty,
    weights: Array | float = 1.0,
) -> Rows:
    """Rows for points less others: points of the same skin, fixed places (n, 3), or nothing."""
    frames = ends.frames
    count, directions = len(frames), np.broadcast_to(directions, (len(frames), 3))
    joints, shares = np.zeros((count, 2, MOST_INFLUENCES), int), np.zeros((count, 2, MOST_INFLUENCES))
    offsets = np.zeros((count, 2, MOST_INFLUENCES, 3))
    for slot, (sign, each) in enumerate(((1, ends), (-1, others))):
        if isinstance(each, RowPoints):
            width = each.points.joints.shape[1]
            joints[:, slot, :width], share, offset = rig.terms(*each)
            shares[:, slot, :width], offsets[:, slot, :width] = sign * share, sign * offset
    fixed = dot(others, directions) if isinstance(others, np.ndarray) else 0.0
    root = np.sqrt(np.broadcast_to(weights, count))
    scale = root / (penalty.tolerance_m * rig.figure.size)
    least, most = ((bound + fixed) * scale for bound in bounds)
    return Rows(frames, directions * scale[:, None], least, most, penalty.strength * root, joints, shares, offsets)


def scaled(rows: Rows, weight: float) -> Rows:
    """As if their weights had been so many times greater."""
    root = np.sqrt(weight)
    return rows._replace(**{name: getattr(rows, name) * root for name in ("directions", "least", "most", "strength")})


def stacked(rows: Sequence[Rows]) -> Rows:
    return Rows(*(np.concatenate(column) for column in zip(*rows, strict=True)))


def as_goal(rows: Rows) -> BoundedGoal:
    used = np.nonzero(rows.weights)
    terms = Terms(used[0], rows.joints[used], rows.weights[used], rows.offsets[used])
    spans = SurfaceGoal(rows.frames, rows.directions, terms)
    return BoundedGoal(spans, *(spans.arranged(column) for column in (rows.least, rows.most, rows.strength)))
