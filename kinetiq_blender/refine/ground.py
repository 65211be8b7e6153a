"""What the character stands on: a level floor, or a mesh seen from above."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import KinetiqError
from ..motion.arrays import Array, cross, frozen, length, unit

_STEEPEST_COSINE = np.cos(np.radians(80))
_MOST_CELLS_ACROSS = 256
_MOST_ENTRIES = 4_000_000
_ON_EDGE = 1e-9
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
    """Triangles (F, 3, 3) sorted into the square cells of the plan that they touch."""

    def __init__(self, corners: Array) -> None:
        xz = corners[..., ::2]
        self._corners, self._origin = corners, xz.min(axis=(0, 1))
        self._to_shares = np.linalg.inv(xz[:, 1:] - xz[:, :1])
        self._across = 2 * min(_MOST_CELLS_ACROSS, int(2 * np.sqrt(len(corners))))
        spans = np.full((1, 2), _MOST_ENTRIES)
        while spans.prod(axis=1).sum() > _MOST_ENTRIES and self._across > 1:
            self._across //= 2
            self._cell = (xz.max(axis=(0, 1)) - self._origin) / self._across
            first = self._cells(xz.min(axis=1))
            spans = self._cells(xz.max(axis=1)) - first + 1
        triangles, nth = _expand(spans.prod(axis=1))
        cells = (first[triangles] + np.stack(np.divmod(nth, spans[triangles, 1]), axis=-1)) @ (self._across, 1)
        order = np.argsort(cells)
        self._triangles, self._starts = triangles[order], np.searchsorted(cells[order], np.arange(self._across**2 + 1))

    def heights(self, xz: Array) -> Array:
        """The top triangle's height at each point (n, 2), or minus infinity where there is none."""
        heights = np.full(len(xz), -np.inf)
        np.maximum.at(heights, *self.hits(xz))
        return heights

    def hits(self, xz: Array) -> tuple[Array, Array]:
        """For each triangle over or under one of the points (n, 2), in their order: that point, and the height."""
        cells = self._cells(xz) @ (self._across, 1)
        points, nth = _expand(self._starts[cells + 1] - self._starts[cells])
        triangles = self._triangles[self._starts[cells][points] + nth]
        shares = np.einsum("ni,nij->nj", xz[points] - self._corners[triangles, 0, ::2], self._to_shares[triangles])
        shares = np.column_stack([1 - shares.sum(axis=1), shares])
        hit = (shares > -_ON_EDGE).all(axis=1)
        return points[hit], (shares[hit] * self._corners[triangles[hit], :, 1]).sum(axis=1)

    def _cells(self, xz: Array) -> Array:
        return np.clip((xz - self._origin) / self._cell, 0, self._across - 1).astype(int)


def _expand(counts: Array) -> tuple[Array, Array]:
    """Each index, as many times as its count, and beside it 0, 1, 2..."""
    indices = np.repeat(np.arange(len(counts)), counts)
    return indices, np.arange(len(indices)) - (np.cumsum(counts) - counts)[indices]
