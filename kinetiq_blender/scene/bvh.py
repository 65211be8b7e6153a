"""A bounding volume hierarchy over triangles. It answers all its queries at once, a level at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..motion.arrays import EPSILON, Array, cross, dot, length, unit

_CHILDREN = 8
_MORTON_BITS = 10
_QUERIES_AT_ONCE = 8192


class Hits(NamedTuple):
    """Where segments cross triangles, by segment and then along it. `shares` are of the way from start to end."""

    segments: Array
    triangles: Array
    shares: Array


class Nearest(NamedTuple):
    """Where nothing is near enough, the distance is infinite and the triangle is -1."""

    distances: Array
    points: Array
    triangles: Array


class BVH:
    """`corners` is (F, 3, 3), and results number the triangles as it does."""

    def __init__(self, corners: Array) -> None:
        self.corners = corners
        a, b, c = corners.swapaxes(0, 1)
        # A box is its low corner and its negated high one, so that one minimum joins boxes and one comparison tests.
        boxes = np.hstack([np.minimum(np.minimum(a, b), c), -np.maximum(np.maximum(a, b), c)])
        self._order = np.argsort(_morton_codes(a + b + c)) if len(a) else np.zeros(0, int)
        boxes, self._levels = boxes[self._order], list[Array]()
        while len(boxes) > 1 or not self._levels:
            empty = np.full((-len(boxes) % _CHILDREN if len(boxes) else _CHILDREN, 6), np.inf, boxes.dtype)
            self._levels.insert(0, np.vstack([boxes, empty]).reshape(-1, _CHILDREN, 6).swapaxes(1, 2).copy())
            boxes = self._levels[0].min(axis=2)

    def normals(self, triangles: Array) -> Array:
        a, b, c = self.corners[triangles].swapaxes(0, 1).astype(float)
        return unit(cross(b - a, c - a))

    def touches(self, lows: Array, highs: Array) -> Array:
        """(n,) false for the boxes (n, 3) that no triangle meets, but for some that come close."""
        limits, flags = self._limits(lows, highs), np.zeros(len(lows), bool)
        smallest = (lows - highs).max(axis=1, initial=-np.inf) / 2

        def is_open(queries: Array, boxes: Array) -> Array:
            """A node that is smaller than the box settles it, so a dense mesh costs no more than a plain one."""
            meets = _meet(boxes, limits[queries])
            is_small = (boxes[:, :3] + boxes[:, 3:]).min(axis=1) > smallest[queries, None]
            flags[queries[(meets & is_small).any(axis=1)]] = True
            return meets & ~flags[queries, None]

        for queries, _ in self._descend(len(lows), is_open):
            flags[queries] = True
        return flags

    def cast(self, starts: Array, ends: Array) -> Hits:
        """Every crossing of the segments (n, 3), from either side. Long ones are quick only along an axis."""
        found = []
        for segments, triangles in self._overlapping(np.minimum(starts, ends), np.maximum(starts, ends)):
            shares = _crossings(starts[segments], (ends - starts)[segments], self.corners[triangles].astype(float))
            hit = np.flatnonzero((shares >= 0) & (shares <= 1))
            hit = hit[np.lexsort((shares[hit], segments[hit]))]
            found.append((segments[hit], triangles[hit], shares[hit]))
        return Hits(*map(np.concatenate, zip(*found, strict=True)))

    def nearest(self, points: Array, within: float | Array) -> Nearest:
        """The nearest place on the surface to each of the points (n, 3)."""
        result = Nearest(np.full(len(points), np.inf), np.array(points, float), np.full(len(points), -1))
        bounds, mirrored = np.full(len(points), 1.0) * np.square(within), np.hstack([points, -points])

        def may_be_nearest(queries: Array, boxes: Array) -> Array:
            gaps = boxes.swapaxes(1, 2) - mirrored[queries, None]
            least = np.maximum(np.maximum(gaps[..., :3], gaps[..., 3:]), 0)
            most = np.minimum(gaps[..., :3], gaps[..., 3:])
            if len(firsts := first_of_each(queries)):
                farthest = np.minimum.reduceat(dot(most, most).min(axis=1), firsts)
                bounds[queries[firsts]] = np.minimum(bounds[queries[firsts]], farthest)
            return dot(least, least) <= bounds[queries, None] + EPSILON

        for queries, triangles in self._descend(len(points), may_be_nearest):
            places = _closest(points[queries], self.corners[triangles].astype(float))
            distances = length(places - points[queries])
            best = np.lexsort((distances, queries))[first_of_each(queries)]
            best = best[distances[best] <= np.broadcast_to(within, len(points))[queries[best]]]
            for values, new in zip(result, (distances, places, triangles), strict=True):
                values[queries[best]] = new[best]
        return result

    def _overlapping(self, lows: Array, highs: Array) -> Iterator[tuple[Array, Array]]:
        limits = self._limits(lows, highs)
        return self._descend(len(lows), lambda queries, boxes: _meet(boxes, limits[queries]))

    def _limits(self, lows: Array, highs: Array) -> Array:
        """Rounding them to the boxes' own precision loses no overlap, since it keeps the order of numbers."""
        return np.hstack([highs, -lows]).astype(self.corners.dtype)

    def _descend(self, count: int, keeps: Callable[[Array, Array], Array]) -> Iterator[tuple[Array, Array]]:
        """Queries in their order, each with the triangles that `keeps` lets it reach."""
        for start in range(0, max(count, 1), _QUERIES_AT_ONCE):
            queries = np.arange(start, min(start + _QUERIES_AT_ONCE, count))
            nodes = np.zeros(len(queries), int)
            for level in self._levels:
                rows, children = np.nonzero(keeps(queries, level[nodes]))
                queries, nodes = queries[rows], nodes[rows] * _CHILDREN + children
            yield queries, self._order[nodes]


def first_of_each(numbers: Array) -> Array:
    """Where each value begins in a sorted array of indices."""
    return np.flatnonzero(np.diff(numbers, prepend=-1))


def _meet(boxes: Array, limits: Array) -> Array:
    """(n, children) from boxes (n, 6, children). A node's eight flags are one integer, which is far quicker to join."""
    x, y, z, *others = (boxes <= limits[..., None]).view(np.uint64).swapaxes(0, 1)
    return np.ascontiguousarray(x & y & z & others[0] & others[1] & others[2]).view(bool)


def _morton_codes(points: Array) -> Array:
    """By rank along each axis, so that a dense prop in a wide set is divided as finely as the set."""
    steps, marks = 2**_MORTON_BITS, np.sort(points[:: len(points) // 4096 + 1], axis=0)
    marks = marks[np.linspace(0, len(marks) - 1, steps - 1).astype(int)]
    spread = sum((np.arange(steps) >> bit & 1) << 3 * bit for bit in range(_MORTON_BITS))
    return np.sum([np.take(spread, np.searchsorted(marks[:, k], points[:, k])) << k for k in range(3)], axis=0)


def _crossings(starts: Array, spans: Array, corners: Array) -> Array:
    """Möller and Trumbore's test: the share of each span at which its line meets its triangle, or -1."""
    first, second, away = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], starts - corners[:, 0]
    across, upright = cross(spans, second), cross(away, first)
    volume = dot(first, across)
    scale = np.divide(1.0, volume, out=np.zeros_like(volume), where=volume != 0)
    u, v = dot(away, across) * scale, dot(spans, upright) * scale
    is_hit = (volume != 0) & (np.minimum(u, v) >= -EPSILON) & (u + v <= 1 + EPSILON)
    return np.where(is_hit, dot(second, upright) * scale, -1.0)


def _closest(points: Array, corners: Array) -> Array:
    edges, away = np.roll(corners, -1, axis=1) - corners, points[:, None] - corners
    along = np.clip(dot(away, edges) / np.maximum(dot(edges, edges), EPSILON), 0, 1)
    gaps = away - along[..., None] * edges
    to_edge = gaps[np.arange(len(points)), dot(gaps, gaps).argmin(axis=1)]
    normals = unit(cross(edges[:, 0], edges[:, 1]))
    is_over = (dot(cross(edges, away), normals[:, None]) > 0).all(axis=1)
    return points - np.where(is_over[:, None], normals * dot(away[:, 0], normals)[:, None], to_edge)
