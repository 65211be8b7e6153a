"""The segments of a skeleton that has no mesh, with a person's masses.

The figures are those for men in de Leva (1996), "Adjustments to Zatsiorsky-Seluyanov's segment inertia parameters".
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, length
from ..motion.skeleton import Skeleton
from ..refine.limbs import STANDARD_LEG_M
from ..rigs.roles import ARM, LEG, SIDES, SPINE, sided
from ..rigs.stance import leg_length, middle, upright

_BODY_M3 = 0.07
_HEAD, _TRUNK = 0.0694, 0.4346
# Each limb's shares of the body's mass, and where along its two long bones their centres are.
_LIMBS = ((ARM[1:], (0.0271, 0.0162, 0.0061), (0.577, 0.457)), (LEG[:3], (0.1416, 0.0433, 0.0137), (0.410, 0.446)))
# As shares of the leg's length, for what no joint marks the end of.
_HEAD_LENGTH, _TRUNK_LENGTH, _END_LENGTH = 0.22, 0.65, 0.16


class Segment(NamedTuple):
    """A cylinder that a joint carries, with its centre of mass a share of the way from `start` to `end`."""

    joint: int
    start: Array
    end: Array
    volume: float
    centre: float = 0.5

    @property
    def radius(self) -> float:
        span = max(float(length(self.end - self.start)), self.volume ** (1 / 3))
        return float(np.sqrt(self.volume / (np.pi * span)))


def segments_of(skeleton: Skeleton) -> list[Segment]:
    volume = _BODY_M3 * (leg_length(skeleton) / STANDARD_LEG_M) ** 3
    return [each._replace(volume=each.volume * volume) for each in _shares(skeleton) if each.volume > 0]


def _shares(skeleton: Skeleton) -> Iterator[Segment]:
    rest, roles, leg = skeleton.rest, skeleton.roles, leg_length(skeleton)
    _, up, forward = quat.rotate(quat.inverse(upright(skeleton)), np.eye(3))
    trunk, necks = ([roles[role] for role in part if role in roles] for part in (SPINE[:4], SPINE[4:]))
    base = middle(skeleton, "UpperLeg")
    top = rest[necks[0]] if necks else base + _TRUNK_LENGTH * leg * up
    # A spine's joints lie along the back, so the trunk's pieces are placed on the line from the hips to the neck.
    along = np.clip((rest[trunk[1:]] - base) @ (top - base) / max(length(top - base) ** 2, EPSILON), 0.0, 1.0)
    for joint, (first, last) in zip(trunk, pairwise([0.0, *np.maximum.accumulate(along), 1.0]), strict=True):
        yield Segment(joint, base + first * (top - base), base + last * (top - base), _TRUNK * (last - first))
    skull = rest[necks[-1]] if necks else top
    yield Segment((trunk + necks)[-1], skull, skull + _HEAD_LENGTH * leg * up, _HEAD, 0.35)
    for side in SIDES:
        for parts, shares, centres in _LIMBS:
            joints = [roles[role] for role in sided(side, parts) if role in roles]
            if len(joints) < 2:
                continue
            knee = rest[joints[1]]
            wrist = rest[joints[2]] if joints[2:] else 2 * knee - rest[joints[0]]
            onward = forward if parts[-1] == "Foot" else (wrist - knee) / max(length(wrist - knee), EPSILON)
            yield Segment(joints[0], rest[joints[0]], knee, shares[0], centres[0])
            yield Segment(joints[1], knee, wrist, shares[1], centres[1])
            yield Segment(joints[-1], wrist, wrist + _END_LENGTH * leg * onward, shares[2])
