"""A goal on a skinned surface: lengths along given directions, and how they change with the motion."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...motion import quat
from ...motion.arrays import Array, cross, dot
from ..jacobians import Configuration


class Terms(NamedTuple):
    """Each adds `weights * joint position + joint turn * offsets` to one of `rows`. A skinned point is a few terms."""

    rows: Array
    joints: Array
    weights: Array
    offsets: Array


@dataclass(frozen=True, eq=False)
class SurfaceGoal:
    """Row i is the sum of its terms on frame `at[i]`, measured along `directions[i]`. A frame may have any number.

    A point less another, along a normal, is a depth; one point along the vertical is a height. A direction's length
    is one over the row's tolerance.
    """

    at: Array
    directions: Array
    terms: Terms
    strength: Array | float = np.inf

    @cached_property
    def _places(self) -> tuple[Array, Array, Array]:
        """The frames that have rows, and for each row its frame among those and its number within that frame."""
        frames, among, counts = np.unique(self.at, return_inverse=True, return_counts=True)
        numbers = np.empty(len(among), int)
        numbers[np.argsort(among, kind="stable")] = np.arange(len(among)) - np.repeat(counts.cumsum() - counts, counts)
        return frames, among, numbers

    @property
    def frames(self) -> Array:
        return self._places[0]

    def arranged(self, values: Array) -> Array:
        """One value a row, laid out as the residuals are, with zeros where a frame has fewer rows than another."""
        frames, among, numbers = self._places
        table = np.zeros((len(frames), numbers.max(initial=0) + 1))
        table[among, numbers] = values
        return table

    def residuals(self, config: Configuration) -> Array:
        along = dot(self._points(config), self.directions[self.terms.rows])
        return self.arranged(np.bincount(self.terms.rows, along, len(self.at)))

    def jacobian(self, config: Configuration) -> Array:
        """The motion-to-vertex Jacobian, row by row: each term pushes on its joint, and each dof moves joints."""
        (frames, among, numbers), (rows, joints, weights, _) = self._places, self.terms
        carriers, columns = np.unique(joints, return_inverse=True)
        directions, shape = self.directions[rows], (len(frames), numbers.max(initial=0) + 1, len(carriers) * 6)
        wrenches = np.hstack([directions * weights[:, None], cross(self._points(config), directions)])
        slots = ((among * shape[1] + numbers)[rows] * shape[2] + columns * 6)[:, None] + np.arange(6)
        table = np.bincount(slots.ravel(), wrenches.ravel(), shape[0] * shape[1] * shape[2]).reshape(shape)
        return table @ config.twists(carriers)[frames].reshape(len(frames), shape[2], config.correction.shape[1])

    def _points(self, config: Configuration) -> Array:
        rows, joints, weights, offsets = self.terms
        rotations, positions = (part[self.at[rows], joints] for part in config.pose)
        return weights[:, None] * positions + quat.rotate(rotations, offsets)
