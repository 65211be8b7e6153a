"""The closed, smooth shapes that the mannequin is carved from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...motion.arrays import Array, dot
from ...motion.resample import interpolate

Section = tuple[float, float, float, float, float]
"""A place along the axis, then the least and greatest extent on each of the other two axes, in XYZ order."""

# The size of the rings that round an end off, as shares of its last section. A tall dome needs more of them.
_FLAT_CAP_RINGS, _TALL_CAP_RINGS = (0.6, 0.9), (0.26, 0.5, 0.71, 0.87, 0.97)
_TALL_CAP_M = 0.04


class Shape(NamedTuple):
    vertices: Array
    triangles: Array

    def mirrored(self) -> "Shape":
        return Shape(self.vertices * (-1, 1, 1), self.triangles[:, ::-1])

    def swollen(self, centre: ArrayLike, reach: ArrayLike, push: ArrayLike) -> "Shape":
        """With a soft bump, which fades over `reach` on each axis, and its mirror image across x = 0."""
        vertices = self.vertices.copy()
        for side in np.array([(1, 1, 1), (-1, 1, 1)]):
            away = (self.vertices - side * centre) / reach
            vertices += np.exp(-dot(away, away))[:, None] * side * push
        return Shape(vertices, self.triangles)


def loft(
    axis: str,
    sections: Sequence[Section],
    sides: int,
    *,
    caps: tuple[float, float],
    steps: int = 2,
    squareness: float = 2.0,
) -> Shape:
    """A surface through the sections, in rising order along the axis, with `steps` rings from one to the next.

    `caps` are the heights of the domes that close each end. A squareness of 2 makes the rings ellipses.
    """
    rings = interpolate(np.array(sections), np.arange((len(sections) - 1) * steps + 1) / steps)
    rings = np.vstack([_dome(rings[0], -caps[0]), rings, _dome(rings[-1], caps[1])[::-1]])
    angles = 2 * np.pi * np.arange(sides) / sides
    outline = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    outline /= np.linalg.norm(outline, ord=squareness, axis=-1, keepdims=True)
    least, greatest = rings[:, None, 1::2], rings[:, None, 2::2]
    across = (greatest + least) / 2 + (greatest - least) / 2 * outline
    points = np.insert(across, "xyz".index(axis), rings[:, :1], axis=-1)
    shape = _stitch(points)
    return shape._replace(triangles=shape.triangles[:, ::-1]) if axis == "y" else shape


def ball(centre: ArrayLike, radius: float, axis: str, sides: int = 16) -> Shape:
    """A sphere with its poles on the axis, where the pieces that it joins hide them."""
    polar = np.linspace(0, np.pi, sides // 2 + 1)[:, None]
    around = 2 * np.pi * np.arange(sides) / sides
    points = np.stack(
        np.broadcast_arrays(-np.cos(polar), np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)), axis=-1
    )
    return _stitch(np.roll(points, "xyz".index(axis), axis=-1) * radius + centre)


def _dome(section: Array, height: float) -> Array:
    """Sections from the tip of a dome towards the section that it stands on."""
    shares = np.array([0.0, *(_TALL_CAP_RINGS if abs(height) > _TALL_CAP_M else _FLAT_CAP_RINGS)])[:, None]
    middle = np.repeat((section[1::2] + section[2::2]) / 2, 2)
    return np.hstack([section[0] + height * np.sqrt(1 - shares**2), middle + shares * (section[1:] - middle)])


def _stitch(points: Array) -> Shape:
    """Join rings (rings, sides, 3), of which the first and the last have shrunk to a point."""
    rings, sides = points.shape[:2]
    vertices = np.vstack([points[0, :1], points[1:-1].reshape(-1, 3), points[-1, :1]])
    index = np.clip(np.arange(rings * sides).reshape(rings, sides) - sides + 1, 0, len(vertices) - 1)
    beside = np.roll(index, -1, axis=1)
    lower = np.stack([index[:-1], beside[:-1], beside[1:]], axis=-1)[1:]
    upper = np.stack([index[:-1], beside[1:], index[1:]], axis=-1)[:-1]
    return Shape(vertices, np.vstack([lower.reshape(-1, 3), upper.reshape(-1, 3)]))
