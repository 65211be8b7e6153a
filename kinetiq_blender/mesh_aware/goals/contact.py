"""Collision and contact goals: the deepest points of two parts separate, and the nearest touch if they should."""

import numpy as np

from ...body.parts import PARTS
from ...motion.arrays import Array, dot, unit
from ...motion.signals import smoothstep
from ..collision import ClosestPoints, CollisionDetector
from ..descriptors import TOUCHING_M
from ..patches import Posed
from ..reduced_rig import ReducedRig
from ..schedule import Round
from .rows import Bounds, Penalty, RowPoints, Rows, rows_for

# Lengths are for a figure 1.7 m tall. Staying outside comes first, then touching.
OUTSIDE = Penalty(0.003, 1.2)
TOUCH = Penalty(0.0035, 1.4)
# A contact that is nearly made is closed firmly. One that is this far off pulls with only this share, for it could
# be made only by leaving the gesture: hands that brush behind a slim back would go round a broad one.
CONTACT_RANGE_M, FAR_SHARE = (0.05, 0.16), 0.08
# Partners of unlike size hold hands wherever those have to go.
PARTNER_FAR_SHARE = 0.4
# Skin this near, in spacings of the proxy, gets a collision goal, so that the next step does not drive it in.
MARGIN_SPACINGS = 0.8
MOST_ROWS = 6  # for two parts on one frame
# What touches in the source is brought this near, but is left some room beyond the clearance.
FIRM_GAP_M, GAP_ROOM_M = 0.009, 0.003
# Beyond that the gap may widen faster than the source's, which is known to within the second.
FADING_GAP, GAP_ERROR_M = 2.0, 0.006
# On surfaces that touch, the nearest two points of the proxy are up to this many spacings further apart.
ASIDE = 0.27


class ContactGoals:
    """Where a character's skin meets its own, or a partner's. `weights` and `source_gaps` are as in Relations."""

    def __init__(self, rig: ReducedRig, detector: CollisionDetector, weights: Array, source_gaps: Array) -> None:
        self._rig, self._detector, self._weights, self._source_gaps = rig, detector, weights, source_gaps
        self._found: list[tuple[Array, ...]] = []

    def collect(self, frames: Array, posed: Posed, other: Posed) -> None:
        """At a few frames, for all of them posed at once would take too much memory."""
        reach_m = MARGIN_SPACINGS * self._detector.patches.spacing_m
        found = self._detector.closest_points(posed, other, reach_m, self._weights[frames] > 0)
        places = other.positions[found.frames, :, found.others].astype(float)
        offsets = posed.positions[found.frames, :, found.points] - places
        self._found.append((*found._replace(frames=frames[found.frames]), places, offsets))

    def rows(self, clearance_m: float, collision_weight: float, round_: Round) -> list[Rows]:
        """For all the points collected."""
        *columns, places, offsets = (np.concatenate(column) for column in zip(*self._found, strict=True))
        found, detector = ClosestPoints(*columns), self._detector
        size, spacing_m = self._rig.figure.size, detector.patches.spacing_m
        parts, other_parts = detector.parts_of(found)
        pairs = (found.frames * len(PARTS) + parts) * len(PARTS) + other_parts
        order = np.lexsort((found.gaps, pairs))
        ranks = np.arange(len(order)) - np.searchsorted(pairs[order], pairs[order])
        # The points are this much further apart, along their directions, than the surfaces.
        spare = dot(offsets, found.directions) - found.gaps

        def lengths(some: Array, along: Array, bounds: Bounds, penalty: Penalty, weights: Array | float) -> Rows:
            ends = RowPoints(detector.patches.points, found.points[some], found.frames[some])
            others = RowPoints(detector.other.points, found.others[some], ends.frames) if detector.is_self else None
            return rows_for(self._rig, ends, others or places[some], along[some], bounds, penalty, weights)

        deepest = order[(ranks < MOST_ROWS) & (found.gaps[order] < MARGIN_SPACINGS * spacing_m)]
        nearest = order[(ranks == 0) & (self._weights.take(pairs[order]) > 0)]
        was = np.minimum(self._source_gaps.take(pairs[nearest]), 1.0)
        most = np.minimum(was, FIRM_GAP_M) + FADING_GAP * np.maximum(was - TOUCHING_M - GAP_ERROR_M, 0.0)
        most = np.maximum(most, clearance_m + GAP_ROOM_M) * size
        far_share = FAR_SHARE * round_.contact_range_scale if detector.is_self else PARTNER_FAR_SHARE
        far = smoothstep((found.gaps[nearest] - most) / size / round_.contact_range_scale, *CONTACT_RANGE_M)
        pulls = self._weights.take(pairs[nearest]) * (1 - (1 - far_share) * far)
        # A gap is measured between discs, which overhang where a part ends. So the points themselves must meet too.
        apart, least = found.gaps[nearest] > 0, clearance_m * size + spare[deepest]
        return [
            lengths(deepest, found.directions, (least, np.inf), OUTSIDE, collision_weight * round_.collision),
            lengths(nearest, found.directions, (-np.inf, most + spare[nearest]), TOUCH, pulls),
            lengths(nearest[apart], unit(offsets), (-np.inf, most[apart] + ASIDE * spacing_m), TOUCH, pulls[apart]),
        ]
