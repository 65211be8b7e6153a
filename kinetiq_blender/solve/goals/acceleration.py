"""A limit on the joints' accelerations."""

from dataclasses import dataclass

import numpy as np

from ...motion.arrays import Array, length, unit
from ..jacobians import Configuration

_SECOND_DIFFERENCE = (1, -2, 1)


@dataclass(frozen=True, eq=False)
class AccelerationLimit:
    """Each of `joints` accelerates by at most `most` metres a frame squared, over three frames from each of `frames`.

    The tolerance is a share of that limit.
    """

    joints: Array
    frames: Array
    most: Array
    tolerance: float
    strength: float = np.inf

    def residuals(self, config: Configuration) -> Array:
        return np.maximum(length(self._accelerations(config)) / self.most - 1, 0.0) / self.tolerance

    def jacobian(self, config: Configuration) -> Array:
        over, positions = self.residuals(config) > 0, config.pose.positions
        directions = unit(self._accelerations(config)) * (over / (self.most * self.tolerance))[..., None]
        rows = np.zeros((*over.shape, len(_SECOND_DIFFERENCE), config.correction.shape[1]))
        for row in np.flatnonzero(over.any(axis=0)):
            joint = self.joints[row]
            moves = config.point_jacobian(np.arange(len(positions)), joint, positions[:, joint])
            for lag, weight in enumerate(_SECOND_DIFFERENCE):
                rows[:, row, lag] = weight * np.einsum("fi,fid->fd", directions[:, row], moves[self.frames + lag])
        return rows.reshape(*over.shape, -1)

    def _accelerations(self, config: Configuration) -> Array:
        return np.diff(config.pose.positions[:, self.joints], 2, axis=0)[self.frames]
