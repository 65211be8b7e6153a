"""Flights of stairs, found on a walk map as chains of ledges between level regions."""

from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array, length, unit
from .walk_map import WalkMap

# In the walker's radii: the least area and width of a tread, the longest one, and the room kept beside a way.
_LEAST_AREA, _LEAST_WIDTH, _LONGEST_GOING, _ROOM = 1.0, 1.2, 4.5, 2.5
_LONGEST_LANDING = 14.0
_ANY_RISER, _UNEVEN = 1.2, 1.6  # a riser that is higher than the first is at most so many times the next one
_ACROSS = 2  # cells, so that a rounded nosing does not part two treads


class Ledge(NamedTuple):
    """The edge from one region to `onto` another. It is crossed along `normal` (2,), at `floor` + `rise`."""

    off: int
    onto: int
    middle: Array
    normal: Array
    half_width: float
    floor: float
    rise: float

    def crossing(self, near: Array, radius: float) -> Array:
        """The nearest place that is well away from its ends."""
        along, most = self.normal[::-1] * (1, -1), max(self.half_width - _ROOM * radius, 0.0)
        return self.middle + along * np.clip((near - self.middle) @ along, -most, most)


Flight = tuple[Ledge, ...]


class Flights:
    """Those that lead up, or else down. Each of `all` begins on a floor or a landing, or where the walker stands."""

    def __init__(self, grid: WalkMap, start: Array, up: bool) -> None:
        self._radius, regions = grid.walker.radius, _regions(grid)
        self._ledges = [each for each in _ledges(grid, regions) if (each.rise > 0) == up]
        here = regions[grid.cells(start)]
        onward = {id(following) for each in self._ledges if (following := self._next(each))}
        self.all = [self._from(each) for each in self._ledges if id(each) not in onward or each.off == here]

    def after(self, flight: Flight) -> Flight:
        """The one that goes on from the landing at its end, if any."""
        last = flight[-1]
        near = [
            each
            for each in self.all
            if each[0].off == last.onto and length(each[0].middle - last.middle) < _LONGEST_LANDING * self._radius
        ]
        return max((each for each in near if len(each) > 1), key=len, default=())

    def _from(self, first: Ledge) -> Flight:
        flight = [first]
        while (following := self._next(flight[-1])) and len(flight) < len(self._ledges):
            flight.append(following)
        return tuple(flight)

    def _next(self, ledge: Ledge) -> Ledge | None:
        """The least rise off a tread: its open side is a ledge too."""

        def is_near(other: Ledge) -> bool:
            return bool(length(other.crossing(ledge.middle, 0.0) - ledge.middle) < _LONGEST_GOING * self._radius)

        def is_alike(other: Ledge) -> bool:
            low, high = sorted((abs(ledge.rise), abs(other.rise)))
            return high < max(_UNEVEN * low, _ANY_RISER * self._radius) and float(other.normal @ ledge.normal) > 0.3

        onward = [each for each in self._ledges if each.off == ledge.onto and is_alike(each)]
        return min(filter(is_near, onward), key=lambda each: abs(each.rise), default=None)


def _pairs(grid: WalkMap, apart: int) -> tuple[Array, Array, Array]:
    """Cells that are so many apart along either axis, and that axis. The map's rim is no floor."""
    cells = np.arange(grid.heights.size).reshape(grid.shape)
    first = np.r_[cells[:-apart].ravel(), cells[:, :-apart].ravel()]
    second = np.r_[cells[apart:].ravel(), cells[:, apart:].ravel()]
    return first, second, (np.arange(len(first)) >= cells[apart:].size).astype(int)


def _regions(grid: WalkMap) -> Array:
    """A grid that numbers the floors with no ledge in them, and has -1 for any too small for a foot."""
    heights, (first, second, _) = grid.heights.ravel(), _pairs(grid, 1)
    joined = np.abs(heights[first] - heights[second]) <= grid.least_ledge
    first, second, labels = first[joined], second[joined], np.arange(len(heights))
    while (differ := labels[first] != labels[second]).any():
        first, second = first[differ], second[differ]
        ends = labels[first], labels[second]
        np.minimum.at(labels, np.maximum(*ends), np.minimum(*ends))
        while not np.array_equal(roots := labels[labels], labels):
            labels = roots
    is_large = np.bincount(labels)[labels] * grid.cell**2 > _LEAST_AREA * grid.walker.radius**2
    return np.where(is_large & ~np.isnan(heights), labels, -1).reshape(grid.shape)


def _ledges(grid: WalkMap, regions: Array) -> list[Ledge]:
    """Both ways. The steps across a border sum to its normal, in which those over a tread's two sides cancel."""
    (first, second, axes), regions, heights = _pairs(grid, _ACROSS), regions.ravel(), grid.heights.ravel()
    border = (regions[first] != regions[second]) & (np.minimum(regions[first], regions[second]) >= 0)
    border &= np.abs(heights[first] - heights[second]) <= grid.walker.step
    first, second, steps = first[border], second[border], np.eye(2)[axes[border]]
    first, second, steps = np.r_[first, second], np.r_[second, first], np.r_[steps, -steps]
    centres, keys, found = grid.centres.reshape(-1, 2), regions[first] * len(regions) + regions[second], []
    for key in np.unique(keys).tolist():
        own = keys == key
        places, across = (centres[first[own]] + centres[second[own]]) / 2, steps[own].sum(axis=0)
        if length(across) * grid.cell / _ACROSS < _LEAST_WIDTH * grid.walker.radius:
            continue
        normal, weights = unit(across), steps[own] @ across / (across @ across)
        along = normal[::-1] * (1, -1)
        sides, (floor, top) = places @ along, (float(np.median(heights[each[own]])) for each in (first, second))
        middle = (weights @ places @ normal) * normal + (sides.min() + sides.max()) / 2 * along
        off, onto = divmod(key, len(regions))
        found.append(Ledge(off, onto, middle, normal, float(np.ptp(sides)) / 2, floor, top - floor))
    return found
