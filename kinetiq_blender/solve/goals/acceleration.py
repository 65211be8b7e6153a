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

    def residuals(self, posture: Configuration) -> Array:
        return np.maximum(length(self._accelerations(posture)) / self.most - 1, 0.0) / self.tolerance

    def jacobian(self, posture: Configuration) -> Array:
        over, positions = self.residuals(posture) > 0, posture.pose.positions
        directions = unit(self._accelerations(posture)) * (over / (self.most * self.tolerance))[..., None]
        rows = np.zeros((*over.shape, len(_SECOND_DIFFERENCE), posture.correction.shape[1]))
        for row in np.flatnonzero(over.any(axis=0)):
            joint = self.joints[row]
            moves = posture.point_jacobian(np.arange(len(positions)), joint, positions[:, joint])
            for lag, weight in enumerate(_SECOND_DIFFERENCE):
                rows[:, row, lag] = weight * np.einsum("fi,fid->fd", directions[:, row], moves[self.frames + lag])
        return rows.reshape(*over.shape, -1)

    def _accelerations(self, posture: Configuration) -> Array:
        return np.diff(posture.pose.positions[:, self.joints], 2, axis=0)[self.frames]
