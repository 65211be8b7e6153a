"""Polygons cut into triangles."""

import numpy as np

from ...motion.arrays import Array, cross, dot

_MAX_CLIPPED_CORNERS = 100  # larger faces stay fans, as clipping takes cubic time


def triangulate(points: Array, sizes: Array) -> tuple[Array, Array]:
    """The corners (T, 3) and the face (T,) of each triangle, given each corner's position and each face's size."""
    starts, counts = np.cumsum(sizes) - sizes, sizes - 2
    faces, firsts = np.repeat(np.arange(len(sizes)), counts), np.cumsum(counts) - counts
    steps = np.arange(len(faces)) - firsts[faces]
    triangles = np.stack([0 * steps, steps + 1, steps + 2], axis=1) + starts[faces, None]
    a, b, c = points[triangles.T]
    areas = cross(b - a, c - a)
    normals = np.add.reduceat(areas, firsts)
    for face in np.unique(faces[dot(areas, normals[faces]) < 0]):  # a fan folds over on a concave face
        if sizes[face] <= _MAX_CLIPPED_CORNERS:
            ears = _ears(points[starts[face] : starts[face] + sizes[face]], normals[face])
            triangles[firsts[face] : firsts[face] + counts[face]] = ears + starts[face]
    return triangles, faces


def _ears(points: Array, normal: Array) -> Array:
    def is_ear(corners: list[int]) -> bool:
        ends = points[corners]
        edges = np.roll(ends, -1, axis=0) - ends
        others = points[[corner for corner in left if corner not in corners]]
        inside = (cross(edges, others[:, None] - ends) @ normal >= 0).all(axis=1)
        return bool(cross(edges[0], edges[1]) @ normal > 0 and not inside.any())

    left, triangles = list(range(len(points))), []
    while len(left) > 3:
        candidates = [[left[at - 2], left[at - 1], left[at]] for at in range(len(left))]
        triangles.append(next(filter(is_ear, candidates), candidates[0]))
        left.remove(triangles[-1][1])
    return np.array([*triangles, left])
