"""Balance as a goal of the full-body solver, so that a reach bends the body over its feet and does not topple it."""

from dataclasses import dataclass, replace

import numpy as np

from ..motion.arrays import Array, dot, length
from ..motion.signals import blur, inside, smoothstep
from ..solve.jacobians import Configuration
from .mass import Masses
from .polygon import SupportPolygon
from .support import TRUNK, Supported

_TOLERANCE_M, _MARGIN_M = 0.015, 0.03
_STRENGTH = 0.25
_MOVING_M_S = (0.4, 0.9)
_EASE_S = 0.3


@dataclass(frozen=True, eq=False)
class BalanceGoal:
    """The centre of mass is over the polygon."""

    masses: Masses
    polygon: SupportPolygon
    tolerance_m: float
    strength: float = _STRENGTH

    @classmethod
    def of(cls, body: Supported, reaching: Array) -> "BalanceGoal":
        """A body that stands is over its feet while it is `reaching`. Otherwise it gets no further out than it was."""
        figure, fps = body.query.figure, body.clip.fps
        planted = [body.bearing[foot.role] for foot in figure.feet]
        stands = np.any(planted, axis=0) & ~(body.intent.leans | body.seated | body.bearing[TRUNK]) & body.has_floor
        polygon = SupportPolygon.of(body, frames := np.flatnonzero(stands)).shrunk(_MARGIN_M * figure.size)
        speeds = length(blur(np.gradient(body.centre, axis=0), _EASE_S * fps / 3)) * fps / figure.leg_scale
        free = np.maximum(inside(~reaching, _EASE_S * fps), smoothstep(speeds, *_MOVING_M_S))
        free = np.maximum(free, ~np.all(planted, axis=0))
        slack = np.maximum(polygon.outside(body.centre[frames])[0], 0.0) * free[frames]
        polygon = replace(polygon, reaches=polygon.reaches + slack[:, None])
        return cls(body.masses, polygon, _TOLERANCE_M * figure.leg_scale)

    @property
    def frames(self) -> Array:
        return self.polygon.frames

    def within(self, start: int, stop: int) -> "BalanceGoal":
        """Its part on frames start to stop - 1, counted from `start`."""
        rows = slice(*np.searchsorted(self.frames, (start, stop)))
        return replace(self, polygon=SupportPolygon(self.frames[rows] - start, self.polygon.reaches[rows]))

    def residuals(self, config: Configuration) -> Array:
        distances = self.polygon.outside(self.masses.centre(config.pose.at(self.frames)))[0]
        return np.maximum(distances, 0.0)[:, None] / self.tolerance_m

    def jacobian(self, config: Configuration) -> Array:
        centres = self.masses.centres(config.pose.at(self.frames))
        distances, ways = self.polygon.outside(self.masses.shares @ centres)
        rows, out = np.zeros((len(ways), 1, config.correction.shape[1])), distances > 0
        moves = config.mass_jacobian(self.frames[out], self.masses.joints, self.masses.shares, centres[out])
        rows[out, 0] = dot(moves, ways[out, None]) / self.tolerance_m
        return rows
