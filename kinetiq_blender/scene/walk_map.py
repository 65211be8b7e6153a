"""Where a character can walk: a grid of the floors that it can reach from its start, with the room around each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..motion.arrays import UP, Array, cross, length, unit
from .scenery import Scenery

_CELLS_A_RADIUS = 4
_MOST_CELLS = 160_000
_MOST_FLOORS = 4
_STEEPEST_COSINE = np.cos(np.radians(45))
# In radii: a wall that is further off is not noticed, and a ledge that is lower is no step.
ROOMY, _LEAST_STEP = 2.2, 0.2
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))


class Walker(NamedTuple):
    """Half its width, its height, and the highest step that it takes in its stride."""

    radius: float
    height: float
    step: float


class Disc(NamedTuple):
    """Something to keep clear of that is no mesh, such as another character, at each of its `points` (n, 2)."""

    points: Array
    radius: float


class WalkMap:
    """It covers the `points` (n, 2), as x and z, and a `margin` around them. `start` (3,) is on the floor.

    `heights`, `room` and `to_step` are grids: the floor, or NaN where the walker cannot get; the distance to a wall,
    a drop or a disc; and that to a ledge that can be stepped over. Where no mesh is under it, the floor is y = 0.
    A cell has one floor, so a walk cannot pass under itself.
    """

    def __init__(
        self, scenery: Scenery, walker: Walker, start: Array, points: Array, margin: float, discs: Sequence[Disc] = ()
    ) -> None:
        covered = np.vstack([start[::2], points])
        self.walker, self.origin, extent = walker, covered.min(axis=0) - margin, np.ptp(covered, axis=0) + 2 * margin
        self.cell = max(walker.radius / _CELLS_A_RADIUS, float(np.sqrt(extent.prod() / _MOST_CELLS)))
        self.shape = tuple(np.ceil(extent / self.cell).astype(int).tolist())
        self.centres = self.origin + (np.moveaxis(np.indices(self.shape), 0, -1) + 0.5) * self.cell
        low, high = np.insert(self.origin, 1, -np.inf), np.insert(self.origin + extent, 1, np.inf)
        self.heights = self._flooded(self._floors(scenery.within(low, high)), start)
        rises = np.abs([self.heights - np.roll(self.heights, side, (0, 1)) for side in _SIDES]).max(axis=0)
        with np.errstate(invalid="ignore"):
            self.room = self._distances(~(rises <= self._most_rise)) + self.cell / 2 * ~np.isnan(self.heights)
            self.to_step = self._distances(rises > self.least_ledge)
        for places, radius in discs:
            for cell in np.unique(np.rint((places - self.origin) / self.cell), axis=0):
                self.room = np.minimum(self.room, length(self.centres - self.origin - cell * self.cell) - radius)

    def cells(self, points: Array) -> tuple[Array, Array]:
        """The indices into a grid of the points (..., 2)."""
        cells = np.clip((points - self.origin) // self.cell, 0, np.array(self.shape) - 1).astype(int)
        return cells[..., 0], cells[..., 1]

    def floor_at(self, points: Array) -> Array:
        return self.heights[self.cells(points)]

    def room_at(self, points: Array) -> Array:
        return self.room[self.cells(points)]

    @property
    def least_ledge(self) -> float:
        """A smaller rise from one cell to the next is a slope."""
        return max(_LEAST_STEP * self.walker.radius, 0.7 * self.cell)

    @property
    def _most_rise(self) -> float:
        return max(self.walker.step, self.cell)

    def _floors(self, scenery: Scenery) -> Array:
        """(cells, floors) the heights that have headroom, and NaN for the rest."""
        count, walker, bvh = self.shape[0] * self.shape[1], self.walker, scenery.bvh
        bottom, top = (scenery.box[:, 1] if scenery.objects else np.zeros(2)) + np.array([-1, 1])
        starts = np.insert(self.centres.reshape(-1, 2), 1, bottom, axis=1)
        cells, triangles, shares = bvh.cast(starts, starts + (top - bottom) * UP)
        heights, is_level = bottom + shares * (top - bottom), np.abs(bvh.normals(triangles)[:, 1]) > _STEEPEST_COSINE
        bare = np.setdiff1d(np.arange(count), cells[heights < 0])
        cells, heights = np.r_[cells, bare], np.r_[heights, np.zeros(len(bare))]
        order = np.lexsort((heights, cells))
        cells, heights, is_level = cells[order], heights[order], np.r_[is_level, np.ones(len(bare), bool)][order]
        headroom = np.where(np.diff(cells, append=-1) == 0, np.diff(heights, append=0), np.inf)
        # The rounded nose of a step is no floor, but is too narrow to be a wall.
        is_floor = (is_level | self._is_narrow(cells[~is_level])[cells]) & (headroom > walker.height)
        cells, heights = cells[is_floor], heights[is_floor]
        layers = np.arange(len(cells)) - np.searchsorted(cells, cells)
        floors = np.full((count, _MOST_FLOORS), np.nan)
        floors[cells[layers < _MOST_FLOORS], layers[layers < _MOST_FLOORS]] = heights[layers < _MOST_FLOORS]

        walls, lows, highs = self._walls(scenery)
        rows, layers = np.nonzero(
            (highs[:, None] > floors[walls] + self._most_rise) & (lows[:, None] < floors[walls] + walker.height)
        )
        floors[walls[rows], layers] = np.nan
        return floors

    def _is_narrow(self, cells: Array) -> Array:
        """(cells,) false where one of these is surrounded by others."""
        marked = np.zeros(self.shape, bool)
        marked.flat[cells] = True
        return ~np.all([np.roll(marked, side, (0, 1)) for side in _SIDES], axis=0).ravel()

    def _walls(self, scenery: Scenery) -> tuple[Array, Array, Array]:
        """The cell, the bottom and the top of each piece of the steep faces, which rays from above would miss."""
        corners, found = scenery.bvh.corners, []
        upward = unit(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))[:, 1]
        corners, far = corners[np.abs(upward) <= _STEEPEST_COSINE], self.centres[-1, -1]
        while True:
            plan = corners[..., ::2]
            corners = corners[((plan.max(axis=1) >= self.origin) & (plan.min(axis=1) <= far)).all(axis=1)]
            edges = length((np.roll(corners, -1, axis=1) - corners)[..., ::2])
            is_small = edges.max(axis=1) <= self.cell
            small = corners[is_small]
            cells = np.ravel_multi_index(self.cells(small[..., ::2].mean(axis=1)), self.shape)
            found.append((cells, small[..., 1].min(axis=1), small[..., 1].max(axis=1)))
            if is_small.all():
                return tuple(map(np.concatenate, zip(*found, strict=True)))  # type: ignore[return-value]
            turned = (edges[~is_small].argmax(axis=1)[:, None] + np.arange(3)) % 3
            a, b, c = np.take_along_axis(corners[~is_small], turned[..., None], axis=1).swapaxes(0, 1)
            corners = np.concatenate([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])

    def _flooded(self, floors: Array, start: Array) -> Array:
        """Each cell's floor is the first that a step from a neighbour reaches."""
        edge = np.ones(self.shape, bool)
        edge[1:-1, 1:-1] = False
        floors[edge.ravel()] = np.nan
        heights, offsets = np.full(len(floors), np.nan), np.array(_SIDES) @ (self.shape[1], 1)
        # Whoever starts against a wall, or in it, steps out to the nearest floor.
        away = length(self.centres - start[::2]).ravel()
        away[~(np.abs(floors - start[1]) <= self._most_rise).any(axis=1)] = np.inf
        cells, levels = np.array([away.argmin()]), start[1:2]
        while len(cells):
            rises = np.nan_to_num(np.abs(floors[cells] - levels[:, None]), nan=np.inf)
            reached = np.flatnonzero(rises.min(axis=1) <= self._most_rise)
            cells, layers = cells[reached], rises[reached].argmin(axis=1)
            heights[cells] = floors[cells, layers]
            cells = np.unique(cells)
            cells, levels = (cells[:, None] + offsets).ravel(), heights[cells].repeat(len(offsets))
            cells, levels = cells[np.isnan(heights[cells])], levels[np.isnan(heights[cells])]
        return heights.reshape(self.shape)

    def _distances(self, marked: Array) -> Array:
        """To the nearest marked cell, as far as that matters."""
        most = int(np.ceil(ROOMY * self.walker.radius / self.cell))
        squares = np.where(marked, 0, most**2)
        for axis in (0, 1):
            squares = np.min([np.roll(squares, shift, axis) + shift**2 for shift in range(-most, most + 1)], axis=0)
        return np.sqrt(squares) * self.cell
