"""What a plain caption promises in figures, which the model meets only roughly unless it is told them as hints."""

from dataclasses import dataclass

import numpy as np

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.signals import gaussian

from ..features import POSITIONS, ROOT
from ..skeleton import FPS, SKELETON

# A gait that was asked to go straight, and turns by less than this, has only drifted.
DRIFT_DEGREES = 45.0
_TURN = ROOT.start + 2
# Hips between these heights are on a seat.
_SEAT_M = (0.5, 0.7)
_HEIGHTS = slice(POSITIONS.start + 1, POSITIONS.stop, 3)
_ABOVE_THE_KNEES = np.array([not name.endswith(("LowerLeg", "Foot", "Toes")) for name in SKELETON.names])


@dataclass(frozen=True)
class Outline:
    """`degrees` is the whole turn, 0 for going straight and None for any. `side` is its sense, if that was named.

    The heights are those of the hips on the first and the last frame.
    """

    degrees: float | None = None
    side: str = ""
    first_hips_m: float | None = None
    last_hips_m: float | None = None

    @property
    def stays(self) -> bool:
        """It ends in the posture that it starts in, and so on the spot."""
        return self.first_hips_m is not None and self.first_hips_m == self.last_hips_m

    def turned(self, root: Array, start: int) -> Array:
        """The root's features with the whole turn made from frame `start` on, where the root turns already."""
        root, rates = root.copy(), root[start:, _TURN]
        sense = {"left": 1, "right": -1}.get(self.side, 1 if rates.sum() > 0 else -1)
        effort = gaussian(np.abs(rates), 3) ** 2 + 1e-6
        root[start:, _TURN] += (sense * np.radians(self.degrees or 0) * FPS - rates.sum()) * effort / effort.sum()
        return root

    def straightened(self, features: Array, start: int) -> Array:
        rates = features[start:, _TURN]
        if self.degrees == 0 and abs(np.degrees(rates.sum() / FPS)) < DRIFT_DEGREES:
            features = features.copy()
            features[start:, _TURN] -= rates.mean()
        return features

    def seated(self, estimate: Array, last: int) -> Array:
        """An estimate whose hips have sunk no lower than the seat by frame `last`. The corpus has many low stools."""
        hips, seat = estimate[:, _HEIGHTS.start], self.last_hips_m
        if seat is None or not _SEAT_M[0] < seat < _SEAT_M[1] or hips[last] >= seat:
            return estimate
        standing, lifted = SKELETON.rest[0, 1], estimate.copy()
        descent = np.clip((standing - hips) / (standing - hips[last]), 0, 1)
        lifted[:, _HEIGHTS] += (seat - hips[last]) * descent[:, None] * _ABOVE_THE_KNEES
        return lifted
