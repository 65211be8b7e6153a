"""What a plain caption promises in figures, which the model meets only roughly unless it is told them as hints."""

from dataclasses import dataclass

import numpy as np

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.filters import gaussian

from .features import ROOT
from .skeleton import FPS

# A gait that was asked to go straight, and turns by less than this, has only drifted.
DRIFT_DEGREES = 45.0
_TURN = ROOT.start + 2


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
