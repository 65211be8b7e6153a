"""What the character stands on: a level floor, or a mesh seen from above."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import KinetiqError
from ..motion.arrays import Array, cross, frozen, length, unit

_STEEPEST_COSINE = np.cos(np.radians(80))
_CELLS_ACROSS = 128, 256
_MOST_ENTRIES = 4_000_000
_POINTS_AT_ONCE = 8192
_ON_EDGE = 1e-9
_LEVEL_M = 1e-6  # meshes come in single precision
_HIGHEST_STEP = 0.7  # of a leg
_PATH_SAMPLES = 64


@dataclass(frozen=True, eq=False)
class Ground:
    """A floor at `height_m`, or a mesh in the clip's space, with that floor beyond its edges.

    `vertices` is (V, 3) and `triangles` (F, 3). Where upward faces lie over each other, the top one counts.
    One that `is_floor_only` has had its roofs taken out already.
    """

    height_m: float = 0.0
    vertices: Array | None = None
    triangles: Array | None = None
    is_floor_only: bool = False

    def __post_init__(self) -> None:
        if not np.isfinite(self.height_m):
            raise KinetiqError("The floor's height is not a number. Set a height.")
        if (self.vertices is None) != (self.triangles is None):
            raise ValueError("A ground mesh needs both vertices and triangles")
        if self.vertices is not None and self.triangles is not None:
            object.__setattr__(self, "vertices", frozen(self.vertices))
            object.__setattr__(self, "triangles", frozen(self.triangles, int))
            if not np.isfinite(self.vertices).all():
                raise KinetiqError("A vertex of the ground mesh is not a number. Repair the mesh, or choose another.")

    @property
    def is_level(self) -> bool:
        return self.vertices is None

    def under(self, points: Array) -> Array:
        """The ground's height (...) at points (..., 3)."""
        if self.is_level:
            return np.full(points.shape[:-1], self.height_m)
        heights = self._grid.heights(points.reshape(-1, 3)[:, ::2]).reshape(points.shape[:-1])
        return np.where(np.isfinite(heights), heights, self.height_m)

    def covers(self, points: Array) -> Array:
        """(n,) whether the mesh lies over or under each of the points (n, 3)."""
        return np.isfinite(self._grid.heights(points[:, ::2]))

    def without_overhead(self, hips: Array, leg_m: float) -> "Ground":
        """The mesh without what is above a walker whose hips follow a path (frames, 3), and who cannot leap storeys."""
        assert self.vertices is not None and self.triangles is not None
        frames, heights = self._grid.hits(hips[:, ::2])
        covered, starts = np.unique(frames, return_index=True)
        floors, ceiling = [], hips[covered[0], 1] if len(covered) else 0.0
        for layers in np.split(heights, starts)[1:]:
            floors.append(layers.max(where=layers <= ceiling, initial=layers.min()))
            ceiling = floors[-1] + _HIGHEST_STEP * leg_m
        if np.allclose(floors, self.under(hips[covered])):
            return self
        every, corners = -(-len(covered) // _PATH_SAMPLES), self.vertices[self.triangles.reshape(-1, 3)]
        centres = corners.mean(axis=1)[:, ::2]
        nearest = np.argmin([length(centres - each) for each in hips[covered[::every], ::2]], axis=0)
        is_below = corners[..., 1].min(axis=1) <= np.array(floors)[::every][nearest] + _HIGHEST_STEP * leg_m
        return replace(self, triangles=self.triangles.reshape(-1, 3)[is_below])

    @cached_property
    def _grid(self) -> "_Grid":
        assert self.vertices is not None and self.triangles is not None
        corners = self.vertices[self.triangles.reshape(-1, 3)]
        upward = unit(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))[:, 1]
        # A plane that was mirrored or drawn the other way round faces down, and is still meant as ground.
        walkable = upward > _STEEPEST_COSINE if (upward > _STEEPEST_COSINE).any() else upward < -_STEEPEST_COSINE
        if not walkable.any():
            raise KinetiqError("The ground mesh has no face to stand on. Choose a mesh with level or sloping faces.")
        return _Grid(corners[walkable])


class _Grid:
    """Triangles (F, 3, 3) sorted into the square cells of the plan that they touch, within a ring of empty cells."""

    def __init__(self, corners: Array) -> None:
        xz = corners[..., ::2]
        low, high = xz.min(axis=(0, 1)), xz.max(axis=(0, 1))
        self._corners, self._to_shares = corners, np.linalg.inv(xz[:, 1:] - xz[:, :1])
        inner = 2 * int(np.clip(2 * np.sqrt(len(corners)), *_CELLS_ACROSS))
        spans = np.full((1, 2), _MOST_ENTRIES)
        while spans.prod(axis=1).sum() > _MOST_ENTRIES and inner > 1:
            inner //= 2
            self._cell = (high - low) / inner
            self._origin, self._across = low - 1.5 * self._cell, inner + 3
            first = self._cells(xz.min(axis=1))
            spans = self._cells(xz.max(axis=1)) - first + 1
        triangles, nth = _expand(spans.prod(axis=1))
        places = first[triangles] + np.stack(np.divmod(nth, spans[triangles, 1]), axis=-1)
        touches, covers = np.ones(len(triangles), bool), np.zeros(len(triangles), bool)
        large = np.flatnonzero((spans.min(axis=1) > 2)[triangles])
        touches[large], covers[large] = self._overlaps(triangles[large], places[large])
        triangles, cells, covers = triangles[touches], (places @ (self._across, 1))[touches], covers[touches]
        order = np.argsort(cells)
        self._triangles, self._starts = triangles[order], np.searchsorted(cells[order], np.arange(self._across**2 + 1))

        # Most ground is level, and a cell that has one height all over needs no triangle tested.
        self._tops, bottoms = np.full((2, self._across**2), -np.inf)
        np.maximum.at(self._tops, cells, corners[..., 1].max(axis=1)[triangles])
        np.maximum.at(bottoms, cells[covers], corners[triangles[covers], :, 1].min(axis=1))
        self._is_uneven = self._tops > bottoms + _LEVEL_M

    def heights(self, xz: Array) -> Array:
        """The top triangle's height at each point (n, 2), or minus infinity where there is none."""
        cells = self._numbers(xz)
        heights, uneven = self._tops[cells], np.flatnonzero(self._is_uneven[cells])
        heights[uneven] = -np.inf
        for start in range(0, len(uneven), _POINTS_AT_ONCE):
            some = uneven[start : start + _POINTS_AT_ONCE]
            points, found = self.hits(xz[some])
            np.maximum.at(heights, some[points], found)
        return heights

    def hits(self, xz: Array) -> tuple[Array, Array]:
        """For each triangle over or under one of the points (n, 2), in their order: that point, and the height."""
        cells = self._numbers(xz)
        points, nth = _expand(self._starts[cells + 1] - self._starts[cells])
        triangles = self._triangles[self._starts[cells][points] + nth]
        shares = self._shares(triangles, xz[points])
        hit = np.flatnonzero(shares.min(axis=0) > -_ON_EDGE)
        return points[hit], np.einsum("in,ni->n", shares[:, hit], self._corners[triangles[hit], :, 1])

    def _shares(self, triangles: Array, xz: Array) -> Array:
        """(3, n) the barycentric coordinates of each point in its triangle."""
        (x, z), matrices = (xz - self._corners[triangles, 0, ::2]).T, self._to_shares.take(triangles, axis=0)
        second, third = (x * matrices[:, 0, k] + z * matrices[:, 1, k] for k in range(2))
        return np.array([1 - (second + third), second, third])

    def _overlaps(self, triangles: Array, places: Array) -> tuple[Array, Array]:
        """Whether each triangle touches its cell (n, 2), and whether it covers it."""
        least, most = np.full((3, len(triangles)), np.inf), np.full((3, len(triangles)), -np.inf)
        for corner in np.ndindex(2, 2):
            shares = self._shares(triangles, self._origin + (places + corner) * self._cell)
            least, most = np.minimum(least, shares), np.maximum(most, shares)
        return most.min(axis=0) > -2 * _ON_EDGE, least.min(axis=0) > 0

    def _numbers(self, xz: Array) -> Array:
        rows, columns = self._cells(xz).T
        return rows * self._across + columns

    def _cells(self, xz: Array) -> Array:
        return np.clip((xz - self._origin) / self._cell, 0, self._across - 1).astype(int)


def _expand(counts: Array) -> tuple[Array, Array]:
    """Each index, as many times as its count, and beside it 0, 1, 2..."""
    indices = np.repeat(np.arange(len(counts)), counts)
    return indices, np.arange(len(indices)) - (np.cumsum(counts) - counts)[indices]
