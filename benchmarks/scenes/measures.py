"""Skin against furniture, from the points of one and the convex parts of the other. Y is up."""

import numpy as np

from .furniture import Piece


def own(piece: Piece, points: np.ndarray) -> np.ndarray:
    return (points - piece.place) @ piece.matrix[:3, :3]


def outside(part: tuple[np.ndarray, np.ndarray], points: np.ndarray) -> np.ndarray:
    """The most that each point is beyond the plane of any face of a convex part. Negative is inside."""
    a, b, c = part[0][part[1].T]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return (points @ normals.T - (a * normals).sum(axis=1)).max(axis=1)


def depth_in(piece: Piece, points: np.ndarray) -> float:
    """Of the deepest point, or 0."""
    corners, depths = piece.mesh[0] @ piece.matrix[:3, :3].T + piece.place, [0.0]
    for axis in (0, 2, 1):
        points = points[(points[:, axis] > corners[:, axis].min()) & (points[:, axis] < corners[:, axis].max())]
    points = own(piece, points)
    for part in piece.parts:
        near = points[((points > part[0].min(axis=0)) & (points < part[0].max(axis=0))).all(axis=1)]
        depths.append(-outside(part, near).min(initial=0.0))
    return max(depths)


def gap_above(piece: Piece, height: float, points: np.ndarray) -> float:
    """From the top of the seat, at this height, to the nearest of the points within its outline."""
    points = own(piece, points)
    points = points[np.abs(points[:, 1] - height) < 0.15]
    on_seat = np.column_stack([points[:, 0], np.full(len(points), height - 0.001), points[:, 2]])
    seats = [part for part in piece.parts if abs(part[0][:, 1].max() - height) < 1e-6]
    is_over = np.any([outside(part, on_seat) < 0 for part in seats], axis=0)
    return float(np.abs(points[is_over, 1] - height).min(initial=np.inf))


def rump_of(rest: np.ndarray) -> np.ndarray:
    """Flags for the points of a standing figure that it may sit on. It faces along Z, with its arms out."""
    height, across = rest[:, 1].max(), np.abs(rest[:, 0] - np.median(rest[:, 0]))
    return (rest[:, 1] > 0.2 * height) & (rest[:, 1] < 0.6 * height) & (across < 0.17 * height)
