"""The places along one side of a seat or a bed that a body fits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array
from ..motion.signals import runs
from .blocking import direction
from .proportions import Proportions
from .tops import View

# In metres of walking: what a short side, the wrong side of a bed and each metre off the middle are worth.
_SHORT_SIDE_COST, _BED_END_COST, _OFF_MIDDLE_COST = 4.0, 40.0, 2.0
_MOST_PLACES_A_SIDE = 3
_PILLOW = 0.11  # of the body's height


class Place(NamedTuple):
    """`edge` (3,) is where the front edge is crossed, and `depth` is the room behind it.

    On a bed, the feet have `legroom`, to the sitter's left if it is above zero.
    """

    heading: float
    edge: Array
    depth: float
    has_back: bool
    cost: float
    legroom: float = 0.0


class Side:
    """A lane is a line of cells from the front to the back."""

    def __init__(self, body: Proportions, view: View) -> None:
        self._body, self._view, self._half = body, view, int(0.46 * body.hip_width / view.cell)
        self._fronts = view.is_level.argmax(axis=1)
        is_behind = np.arange(view.is_level.shape[1]) >= self._fronts[:, None]
        self._ends, self._walls = _first(is_behind & ~view.is_level), _first(view.is_higher)
        is_open = view.is_level.any(axis=1) & (self._walls > self._fronts)
        self._depths = is_open * (self._ends - self._fronts) * view.cell
        self._least = min(0.35 * body.thigh + 0.3 * body.back, 0.8 * self._depths.max())
        self._stretches = [
            (start, stop)
            for start, stop in runs(self._depths > self._least)
            if (stop - start) * view.cell > 0.4 * body.hip_width
        ]

    def to_sit(self) -> Iterator[Place]:
        """Wherever the hips fit between what is higher, and the legs are free."""
        cell = self._view.cell
        for start, stop in self._stretches:
            middle, spare = (start + stop - 1) / 2, (stop - start) / 2 - 1.5 * self._half
            count = int(np.clip(spare // max(self._half, 1), 0, _MOST_PLACES_A_SIDE))
            is_short = (stop - start) * cell < 0.75 * self._depths.max()
            for offset in np.arange(-count, count + 1) * spare / max(count, 1):
                cost = _SHORT_SIDE_COST * is_short + _OFF_MIDDLE_COST * abs(offset) * cell / self._body.scale
                yield from self._at(round(middle + offset), start, stop, cost)

    def to_lie(self) -> Iterator[Place]:
        """So that the head ends up just short of the higher end, which has the headboard or the pillow."""
        body, view = self._body, self._view
        for start, stop in self._stretches:
            front, depth = int(np.median(self._fronts[start:stop])), float(np.median(self._depths[start:stop]))
            rises = view.heights - np.median(view.heights[view.is_level])
            line = rises[:, front + int(min(depth / 2, 1.3 * body.half_width) / view.cell)]
            ends = runs(np.abs(line) < _PILLOW * body.height)
            first, last = max(ends, key=lambda run: min(run[1], stop) - max(run[0], start), default=(start, stop))
            higher = (np.maximum(rises, 0) * view.is_higher).sum(axis=1)
            sense = 1 if higher @ (np.arange(len(higher)) - (first + last) / 2) <= 0 else -1
            to_hips = min(1.06 * (body.height - body.hip) / view.cell, 0.62 * (last - first))
            lane = round(np.clip(first + to_hips if sense > 0 else last - to_hips, start, stop - 1))
            faces_head = depth > 0.6 * body.height and self._has_wall(slice(start, stop))
            is_wrong = faces_head or (last - first) * view.cell < 0.75 * depth
            for place in self._at(lane, start, stop, _BED_END_COST * is_wrong):
                yield place._replace(has_back=False, legroom=((last if sense > 0 else first) - lane) * view.cell)

    def _has_wall(self, lanes: slice) -> bool:
        return bool(np.median(self._walls[lanes]) < self._view.is_level.shape[1])

    def _at(self, lane: int, start: int, stop: int, cost: float) -> Iterator[Place]:
        body, view, half = self._body, self._view, self._half
        core = slice(max(lane - half // 2, start), min(lane + half // 2 + 1, stop))
        front, wall = int(np.median(self._fronts[core])), self._walls[max(lane - half, 0) : lane + half + 1].min()
        if (depth := min(float(np.median(self._depths[core])), (wall - front) * view.cell)) > self._least:
            point = view.points[lane, front] + view.cell / 2 * direction(view.heading)
            height = np.median(view.heights[core, front : front + max(1, int(min(depth, body.thigh) / view.cell))])
            has_back = self._has_wall(core) and depth < 2.5 * body.thigh + body.back
            yield Place(view.heading, np.insert(point, 1, height), depth, has_back, cost)


def _first(flags: Array) -> Array:
    """In each row; or its length, if it has none."""
    return np.c_[flags, np.ones(len(flags), bool)].argmax(axis=1)
