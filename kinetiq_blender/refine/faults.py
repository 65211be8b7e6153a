"""Whether planting feet that were already planted did them any good. If not, they are left as they were."""

from typing import NamedTuple

import numpy as np

from ..motion.arrays import length
from ..motion.kinematics import Pose
from ..motion.signals import runs, to_steps
from .ground_query import GroundQuery
from .sliding import MOST_SLIP_M, TOUCHING_M, hovers, support_speeds

_VISIBLE_M = 0.005
_MENDED_SHARE = 0.5
# A little more slide is a fair price only for a much larger fault.
_WEIGHTS = np.array([3, 1, 1, 1])


class Faults(NamedTuple):
    """In a standard figure's metres: how far the support slides, and how far touching parts make visible slips, in
    all; the deepest sinking; and the highest hover."""

    slide: float
    slips: float
    sinking: float
    hover: float

    def is_worse_than(self, before: "Faults") -> bool:
        return bool(np.subtract(self, before) @ _WEIGHTS > _VISIBLE_M)

    def mends(self, before: "Faults") -> bool:
        """Whether much of some fault is gone, and at no greater cost in the others."""
        gone = np.subtract(before, self) > np.maximum(_MENDED_SHARE * np.array(before), _VISIBLE_M)
        return bool(gone.any()) and not self.is_worse_than(before)


def faults_of(query: GroundQuery, pose: Pose) -> Faults:
    figure, size = query.figure, query.figure.size
    parts = [query.contact(points, pose) for points in figure.supports.values() if query.comes_low(points, pose)]
    slips = [
        length(part.slip[start:stop].sum(axis=0)) / size
        for part in parts
        for start, stop in runs(to_steps(part.lowest < TOUCHING_M * size))
    ]
    others = (figure.torso, *(points for points, _ in figure.arm_parts))
    lowest = np.min([*(part.lowest for part in parts), *(query.clearance(each, pose) for each in others)], axis=0)
    lowest /= size
    return Faults(
        slide=float(np.nansum(support_speeds(query, pose))) / query.fps / size,
        slips=float(sum(slip for slip in slips if slip > MOST_SLIP_M)),
        sinking=max(-float(lowest.min()), 0.0),
        hover=max((float(np.median(lowest[each])) for each in hovers(lowest, query.fps)), default=0.0),
    )
