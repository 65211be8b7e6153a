"""The shortest comfortable way over a walk map, as a smooth line."""

import numpy as np

from ..motion.arrays import Array, length
from ..motion.signals import accumulate, gaussian
from .walk_map import ROOMY, WalkMap

# In radii. A gap is passable down to the first, and less at either end, where the walker stands beside something.
TIGHTEST, _TIGHTEST_AT_ENDS, _END = 0.95, 0.3, 2.0
_ROUNDINGS = (1.6, 1.0, 0.5, 0.25)
# A metre that is cramped, or beside something to step over, counts as this many more.
_CRAMPED_COST, _STEP_COST = 6.0, 3.0
_NEIGHBOURS = np.array([(x, z) for x in (-1, 0, 1) for z in (-1, 0, 1) if x or z])


class Paths:
    """From a `start` (2,) to any of the `goals` (n, 2). `costs` (n,) are about their lengths, or infinite."""

    def __init__(self, grid: WalkMap, start: Array, goals: Array) -> None:
        self._grid, self._start, self._goals, radius = grid, start, goals, grid.walker.radius
        room, is_end = grid.room / radius, np.zeros(grid.shape, bool)
        for point in np.unique(np.rint(np.vstack([start, goals]) / radius * 2), axis=0) * radius / 2:
            x, z = (slice(low, high + 1) for low, high in grid.cells(point + _END * radius * np.array([[-1], [1]])))
            is_end[x, z] |= length(grid.centres[x, z] - point) < _END * radius
        is_open = (room >= np.where(is_end, _TIGHTEST_AT_ENDS, TIGHTEST)) | (length(grid.centres - start) < radius)
        is_open[[0, -1]] = is_open[:, [0, -1]] = False
        rates = 1 + _CRAMPED_COST * np.clip(1 - room / ROOMY, 0, 1) ** 2 + _STEP_COST * (grid.to_step < 1.5 * radius)
        self._rates = np.where(is_open, rates, np.inf)
        self._totals = self._spread()
        self.costs = self._totals[grid.cells(goals)]

    def to(self, goal: int) -> Array:
        """(n, 2) points, evenly spaced, to a goal whose cost is finite."""
        grid, cells = self._grid, [np.array(self._grid.cells(self._goals[goal]))]
        while self._totals[tuple(cells[-1])] > 0:
            around = cells[-1] + _NEIGHBOURS
            steps = length(_NEIGHBOURS) * grid.cell * self._rates[tuple(cells[-1])]
            cells.append(around[(self._totals[tuple(around.T)] + steps).argmin()])
        inner = grid.centres[tuple(np.array(cells[::-1]).T)][1:-1]
        taut = evenly(self._pulled_taut(np.vstack([self._start, inner, self._goals[goal]])), grid.cell)
        for rounding in _ROUNDINGS:
            rounded = gaussian(taut, rounding * grid.walker.radius / grid.cell)
            if (
                grid.room_at(rounded) >= np.minimum(grid.room_at(taut) - grid.cell / 2, 1.3 * grid.walker.radius)
            ).all():
                return evenly(rounded, grid.cell)
        return taut

    def _spread(self) -> Array:
        """Every cell's cost from the start. All the cells that have just got cheaper are expanded at once."""
        grid, rates = self._grid, self._rates.ravel()
        totals, offsets = np.full(len(rates), np.inf), _NEIGHBOURS @ (grid.shape[1], 1)
        front = np.ravel_multi_index(grid.cells(self._start[None]), grid.shape)
        totals[front] = 0.0
        while len(front):
            around = np.unique(front[:, None] + offsets)
            around = around[np.isfinite(rates[around])]
            best = (totals[around[:, None] + offsets] + np.outer(rates[around], length(_NEIGHBOURS) * grid.cell)).min(1)
            front = around[is_cheaper := best < totals[around] - 1e-9]
            totals[front] = best[is_cheaper]
        return totals.reshape(grid.shape)

    def _pulled_taut(self, points: Array) -> Array:
        """Its corners, once a straight line has replaced each stretch that is no cheaper."""
        rates, kept = self._rates[self._grid.cells(points)], [0]
        totals = accumulate(length(np.diff(points, axis=0)) * rates[1:])
        while (first := kept[-1]) < len(points) - 1:
            lines = np.linspace(points[first], points[first + 1 :], 2 * (len(points) - first))
            costs = self._rates[self._grid.cells(lines)].mean(axis=0) * (length(lines[-1] - lines[0]) + 1e-9)
            cheaper = np.flatnonzero(costs <= 1.01 * (totals[first + 1 :] - totals[first]))
            kept.append(first + 1 + int(cheaper.max(initial=0)))
        return points[kept]


def distances_along(points: Array) -> Array:
    return accumulate(length(np.diff(points, axis=0)))


def points_along(points: Array, distances: Array) -> Array:
    along = distances_along(points)
    return np.column_stack([np.interp(distances, along, column) for column in points.T])


def evenly(points: Array, spacing: float) -> Array:
    whole = distances_along(points)[-1]
    return points_along(points, np.linspace(0, whole, max(2, round(whole / spacing) + 1)))
