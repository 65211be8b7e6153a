"""Two skins against each other, by Blender's own BVH trees."""

from typing import NamedTuple

import bpy  # noqa: F401 - mathutils comes with it
import numpy as np
from mathutils.bvhtree import BVHTree

_MOST_POINTS = 250
_AROUND_M = 0.25
_RAYS = [tuple(sign * axis + 0.07) for axis in np.eye(3) for sign in (1, -1)]


class Mesh(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray

    def near(self, points: np.ndarray, margin: float) -> "Mesh":
        """The triangles that reach into the box around some points."""
        corners = self.vertices[self.triangles]
        is_near = (corners.max(axis=1) > points.min(axis=0) - margin) & (
            corners.min(axis=1) < points.max(axis=0) + margin
        )
        return self.only(is_near.all(axis=1))

    def only(self, triangles: np.ndarray) -> "Mesh":
        used, numbers = np.unique(self.triangles[triangles], return_inverse=True)
        return Mesh(self.vertices[used], numbers.reshape(-1, 3))

    @property
    def tree(self) -> BVHTree:
        return BVHTree.FromPolygons(self.vertices.tolist(), self.triangles.tolist(), all_triangles=True)

    @property
    def points(self) -> np.ndarray:
        """Its vertices, and the middles of its faces."""
        return np.vstack([self.vertices, self.vertices[self.triangles].mean(axis=1)])


def thinned(points: np.ndarray) -> list:
    return points[:: 1 + len(points) // _MOST_POINTS].tolist()


def gap(hand: Mesh, other: Mesh) -> float:
    """The least distance between two surfaces, which is 0 where they cross, and infinite beyond 5 cm."""
    if not len((other := other.near(hand.vertices, 0.05)).triangles):
        return np.inf
    tree = other.tree
    return 0.0 if hand.tree.overlap(tree) else min(tree.find_nearest(each)[3] for each in thinned(hand.points))


def crossing(first: Mesh, second: Mesh) -> float:
    """How deep either is in the other at most."""
    if not len((own := first.near(second.vertices, 0.0)).triangles):
        return 0.0
    if not len((other := second.near(own.vertices, 0.0)).triangles) or not (pairs := own.tree.overlap(other.tree)):
        return 0.0
    seam = own.vertices[own.triangles[np.array(pairs)[:, 0]]].mean(axis=1)
    return max(_depth(first, second, seam), _depth(second, first, seam))


def _depth(own: Mesh, other: Mesh, seam: np.ndarray) -> float:
    """A point is inside if it is behind the nearest face, and most rays from it leave through the back of one."""
    points, marks = own.near(seam, 0.02).points, np.array(thinned(seam))
    squares = (points**2).sum(axis=1)[:, None] + (marks**2).sum(axis=1) - 2 * points @ marks.T
    points, tree, deepest = points[squares.min(axis=1) < 0.1**2], other.near(seam, _AROUND_M).tree, 0.0
    for point in points[:: 1 + len(points) // (5 * _MOST_POINTS)].tolist():
        place, normal, _, distance = tree.find_nearest(point)
        if distance > deepest and np.dot(np.subtract(point, place), normal) < 0:
            hits = (tree.ray_cast(point, ray)[1] for ray in _RAYS)
            if sum(hit is not None and np.dot(hit, ray) > 0 for hit, ray in zip(hits, _RAYS, strict=True)) >= 4:
                deepest = distance
    return deepest


def longest_s(gaps: list[float], within_m: float, step_s: float) -> float:
    """The longest unbroken time within that distance."""
    edges = np.flatnonzero(np.diff(np.r_[False, np.array(gaps) <= within_m, False]))
    return step_s * float((edges[1::2] - edges[::2]).max(initial=0))


def reaction(places: np.ndarray, blow: int, way: np.ndarray, fps: float) -> tuple[int, float]:
    """The frames from a blow until a point (frames, 2) sets off its way, and the degrees by which its course is off."""
    speeds = np.diff(places, axis=0, prepend=places[:1]) @ way * fps
    since = max(blow - 6, 0)
    starts = since + int((speeds[since:] > 0.4).argmax()) if (speeds[since:] > 0.4).any() else len(places)
    moved = places[min(blow + round(0.7 * fps), len(places) - 1)] - places[blow]
    return starts - blow, float(np.degrees(np.arccos(np.clip(moved @ way / max(np.linalg.norm(moved), 1e-9), -1, 1))))
