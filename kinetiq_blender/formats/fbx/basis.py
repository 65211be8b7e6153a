"""Between a file's unit and axes and the engine's.

Every node's own axes are renamed along with the world's, so a converted scene needs no turned or scaled root.
"""

from dataclasses import dataclass

import numpy as np

from ...body.character import Space
from ...motion import quat
from ...motion.arrays import Array
from ..conventions import to_y_up


@dataclass(frozen=True, eq=False)
class Basis:
    """`turn` (3, 3) swaps and negates axes, and mirrors if the file is left-handed. `size` multiplies lengths."""

    turn: Array
    size: float

    @classmethod
    def of(cls, space: Space) -> "Basis":
        """From that space to the engine's."""
        return cls(np.rint(quat.to_matrix(to_y_up(space.up))), space.unit_m)

    def inverse(self) -> "Basis":
        return Basis(self.turn.T, 1 / self.size)

    def directions(self, values: Array) -> Array:
        return values @ self.turn.T

    def points(self, values: Array) -> Array:
        return self.directions(values) * self.size

    def rotations(self, values: Array) -> Array:
        return np.concatenate([self.directions(values[..., :3]) * np.linalg.det(self.turn), values[..., 3:]], axis=-1)

    def matrices(self, values: Array) -> Array:
        """Transforms (..., 4, 4) between spaces that are both converted."""
        return self.matrix() @ values @ self.inverse().matrix()

    def matrix(self) -> Array:
        matrix = np.eye(4)
        matrix[:3, :3] = self.turn * self.size
        return matrix

    def values(self, path: str, values: Array) -> Array:
        """Of a node's "translation", "rotation" or "scale"."""
        if path == "scale":
            return values @ np.abs(self.turn).T
        return self.rotations(values) if path == "rotation" else self.points(values)
