"""Feet against the ground, from the points of their skin and the convex parts of the set. Y is up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .furniture import Piece
from .measures import depth_in, own

_FOOT = 0.06  # of the body's height
_MOST_POINTS = 500
# A foot is planted while a low point of it is this still for this long, however high. It touches at any speed.
_STILL_M_S, _STILL_S, _TOUCHING_M, _LOW_M = 0.05, 0.13, 0.005, 0.01
_COMPASS = np.array([f(np.linspace(0, 2 * np.pi, 32, endpoint=False)) for f in (np.sin, np.cos)])


class Footing(NamedTuple):
    """The worst `gap` of a planted foot, `slide` of one that touches, as a mean for each time, and `depth` inside.

    `floors` are the heights that the footfalls are on, in turn.
    """

    gap: float
    slide: float
    depth: float
    floors: list[float]


def feet_of(rest: np.ndarray) -> list[np.ndarray]:
    """The numbers of each foot's points, on a standing figure that faces along Z."""
    low = np.flatnonzero(rest[:, 1] < rest[:, 1].min() + _FOOT * np.ptp(rest[:, 1]))
    is_left = rest[low, 0] > (rest[low, 0].min() + rest[low, 0].max()) / 2
    return [each[:: -(-len(each) // _MOST_POINTS)] for each in (low[is_left], low[~is_left])]


def floor_under(pieces: Sequence[Piece], points: np.ndarray) -> np.ndarray:
    """The top of the highest part that is under each of the points (n, 3), or that it is in."""
    floors = np.full(len(points), -np.inf)
    for piece in pieces:
        places = own(piece, points)
        for vertices, triangles in piece.parts:
            low, high = vertices.min(axis=0), vertices.max(axis=0) + np.array([0, np.inf, 0])
            near = np.flatnonzero(((places >= low) & (places <= high)).all(axis=1))
            a, b, c = vertices[triangles.T]
            normals = np.cross(b - a, c - a)
            beyond = places[near] @ normals.T - (a * normals).sum(axis=1)
            is_top, is_side = normals[:, 1] > 1e-9, np.abs(normals[:, 1]) <= 1e-9
            tops = points[near, 1] - (beyond[:, is_top] / normals[is_top, 1]).max(axis=1)
            floors[near] = np.maximum(floors[near], np.where((beyond[:, is_side] <= 0).all(axis=1), tops, -np.inf))
    return floors


def footing(pieces: Sequence[Piece], feet: Sequence[np.ndarray], fps: float) -> Footing:
    """Each of the feet is (frames, points, 3)."""
    gaps, slides, footfalls = [0.0], [0.0], []
    for foot in feet:
        floors = floor_under(pieces, foot.reshape(-1, 3)).reshape(foot.shape[:2])
        heights, moves = foot[..., 1] - floors, np.diff(foot, axis=0) * fps
        lowest = heights.min(axis=1)
        is_low = heights[1:] < lowest[1:, None] + _LOW_M
        speeds = np.where(is_low, np.linalg.norm(moves, axis=-1), np.inf).min(axis=1)
        # The slowest point of the patch between the low points: a foot that pivots may have no vertex on its axis.
        slips = np.where(is_low[..., None], moves[..., ::2] @ _COMPASS, np.inf).min(axis=1).max(axis=1).clip(0)
        for start, stop in _stretches(speeds < _STILL_M_S, _STILL_S * fps):
            gaps.append(np.abs(lowest[start : stop + 1]).max())
        last = None
        for start, stop in _stretches(np.maximum(lowest[1:], lowest[:-1]) < _TOUCHING_M, _STILL_S * fps):
            slides.append(slips[start:stop].mean())
            middle = (start + stop) // 2
            if last is None or np.linalg.norm(foot[middle].mean(axis=0) - last) > 0.1:
                footfalls.append((start, float(floors[middle, heights[middle].argmin()])))
            last = foot[middle].mean(axis=0)
    depth = max(depth_in(piece, foot.reshape(-1, 3)) for piece in pieces for foot in feet)
    return Footing(float(max(gaps)), float(max(slides)), depth, [floor for _, floor in sorted(footfalls)])


def missteps(floors: Sequence[float], treads: Sequence[float], height: float | None) -> int:
    """Treads that were left out or trodden twice, and a wrong end. With no `height`, a walk may end on the way."""
    counts = np.array([np.sum(np.abs(np.array(floors) - each) < 0.01) for each in treads], int)
    if height is None:
        return int((counts[np.array(treads) < max(floors) - 0.01] != 1).sum() + (len(treads) and counts.sum() < 2))
    return int((counts != 1).sum() + (abs(floors[-1] - height) > 0.03))


def _stretches(flags: np.ndarray, shortest: float) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False])).reshape(-1, 2)
    return [(start, stop) for start, stop in edges.tolist() if stop - start >= shortest]
