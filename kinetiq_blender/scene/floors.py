"""The floor along a way through a scene: its heights, and the faces that make it."""

import numpy as np

from ..motion.arrays import UP, Array, cross, length, unit
from .scenery import ASKEW, Scenery

_STEEPEST_COSINE = np.cos(np.radians(60))
_AROUND, _MOST_SPOTS = 12, 150
_SPOT_SPACING = 0.3  # of the reach


def floors_along(scenery: Scenery, points: Array, start: float, step: float) -> Array:
    """(n,) under each of the points (n, 2), the highest surface that is at most a `step` above the last one.

    Where there is none, the floor is y = 0.
    """
    rays, _, heights = _surfaces(scenery, points)
    floors = np.zeros(len(points))
    for number, layers in enumerate(np.split(heights, np.searchsorted(rays, np.arange(1, len(points))))):
        floors[number] = start = max((each for each in layers.tolist() if each <= start + step), default=0.0)
    return floors


def floor_faces(scenery: Scenery, points: Array, floors: Array, reach: float, step: float) -> Array:
    """The corners (faces, 3, 3), wound to face up, of what a foot could be put on within `reach` of such a way."""
    gone = np.cumsum(length(np.diff(np.insert(points, 1, floors, axis=1), axis=0, prepend=0)))
    spacing = max(_SPOT_SPACING * reach, np.ptp(gone) / _MOST_SPOTS)
    chosen = np.r_[np.unique(gone // spacing, return_index=True)[1], len(points) - 1]
    spots, ceilings, corners = points[chosen], floors[chosen] + step, scenery.bvh.corners
    lows, highs = corners.min(axis=1), corners.max(axis=1)
    near = ((highs[:, ::2] > spots.min(axis=0) - reach) & (lows[:, ::2] < spots.max(axis=0) + reach)).all(axis=1)
    near, kept = np.flatnonzero(near), np.zeros(len(corners), bool)
    normals = unit(cross(corners[near, 1] - corners[near, 0], corners[near, 2] - corners[near, 0]))
    near = near[np.abs(normals[:, 1]) > _STEEPEST_COSINE]
    # Small faces are found by their middles, and large ones by rays.
    middles = corners[near].mean(axis=1)
    for spot, ceiling in zip(spots, ceilings, strict=True):
        kept[near[(length(middles[:, ::2] - spot) < reach + spacing) & (middles[:, 1] < ceiling)]] = True
    turns = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    ring = np.column_stack([np.sin(turns), np.cos(turns)])
    disc = reach * np.vstack([np.zeros(2), ring / 3, 2 * ring / 3, ring])
    rays, faces, heights = _surfaces(scenery, (spots[:, None] + disc).reshape(-1, 2))
    kept[faces[heights < ceilings[rays // len(disc)]]] = True
    corners = corners[kept].astype(float)
    is_down = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 1] < 0
    corners[is_down] = corners[is_down, ::-1]
    return corners


def _surfaces(scenery: Scenery, points: Array) -> tuple[Array, Array, Array]:
    """For each face over or under a point that is level enough to stand on: the point, the face and the height."""
    bottom, top = (scenery.box[:, 1] if scenery.objects else np.zeros(2)) + np.array([-1, 1])
    starts = np.insert(points + ASKEW[::2], 1, bottom, axis=1)
    rays, faces, shares = scenery.bvh.cast(starts, starts + (top - bottom) * UP)
    level = np.abs(scenery.bvh.normals(faces)[:, 1]) > _STEEPEST_COSINE
    return rays[level], faces[level], bottom + shares[level] * (top - bottom)
