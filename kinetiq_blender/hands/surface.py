"""Surfaces as clouds of points, for the distance from a hand's skin to what it holds."""

from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array, cross, dot, length, unit

_MOST_POINTS = 200_000
_R2 = np.array([0.7548776662, 0.5698402910])  # Roberts' sequence, which covers a square evenly
_PAIRS_AT_ONCE = 2_000_000


def scatter(vertices: Array, triangles: Array, count: int) -> tuple[Array, Array]:
    """Points spread evenly over a mesh: the triangle of each, and the shares (count, 3) of its corners."""
    areas, numbers = np.cumsum(length(_normals(vertices[triangles]))), np.arange(count) + 0.5
    shares = numbers[:, None] * _R2 % 1
    shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)
    return np.searchsorted(areas, numbers / count * areas[-1]), np.column_stack([1 - shares.sum(axis=1), shares])


def area_of(vertices: Array, triangles: Array) -> float:
    return float(length(_normals(vertices[triangles])).sum() / 2)


def facing_out(vertices: Array, triangles: Array) -> Array:
    """The triangles, turned over if the mesh is inside out."""
    corners = vertices[triangles] - vertices.mean(axis=0)
    return triangles if dot(corners[:, 0], _normals(corners)).sum() >= 0 else triangles[:, ::-1]


def _normals(corners: Array) -> Array:
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


class Cloud(NamedTuple):
    """Points about `spacing` apart, with the surface's normal at each."""

    points: Array
    normals: Array
    spacing: float

    @classmethod
    def of(cls, vertices: Array, triangles: Array, count: int) -> "Cloud":
        faces, shares = scatter(vertices, triangles, count)
        corners = vertices[triangles[faces]]
        spacing = np.sqrt(area_of(vertices, triangles) / count)
        return cls(np.einsum("pc,pcx->px", shares, corners), unit(_normals(corners)), spacing)

    @classmethod
    def near(cls, vertices: Array, triangles: Array, centre: Array, radius: float, spacing: float) -> "Cloud":
        """The part of a mesh within a ball."""
        corners = vertices[triangles]
        triangles = triangles[length(np.clip(centre, corners.min(axis=1), corners.max(axis=1)) - centre) < radius]
        if not (area := area_of(vertices, triangles)):
            return cls(np.zeros((0, 3)), np.zeros((0, 3)), spacing)
        whole = cls.of(vertices, triangles, int(np.clip(area / spacing**2, 100, _MOST_POINTS)))
        is_near = length(whole.points - centre) < radius
        return cls(whole.points[is_near], whole.normals[is_near], whole.spacing)

    def distances(self, points: Array, within: float) -> Array:
        """From points (..., 3), below zero inside. Beyond `within` they may be too great."""
        flat = points.reshape(-1, 3)
        is_near = ((self.points > flat.min(axis=0) - within) & (self.points < flat.max(axis=0) + within)).all(axis=1)
        if not is_near.any():
            return np.full(points.shape[:-1], within)
        middle, normals = flat.mean(axis=0), self.normals[is_near]
        own, flat = self.points[is_near] - middle, flat - middle
        left = np.column_stack([flat, np.ones(len(flat))]).astype("f")
        right = np.vstack([-2 * own.T, dot(own, own)]).astype("f")
        parts = np.array_split(left, 1 + len(flat) * len(own) // _PAIRS_AT_ONCE)
        nearest = np.concatenate([(part @ right).argmin(axis=1) for part in parts])
        away = flat - own[nearest]
        above = dot(away, normals[nearest])
        # Each point stands for a small disc. Beside that, past an edge, is outside.
        aside = np.maximum(np.sqrt(np.maximum(dot(away, away) - above**2, 0)) - 1.5 * self.spacing, 0)
        return (np.hypot(above, aside) * np.where(-above > 2 * aside, -1, 1)).reshape(points.shape[:-1])
