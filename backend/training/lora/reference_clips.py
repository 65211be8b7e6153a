"""The stretches of a style's clips that lend their posture to other actions."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from kinetiq_blender.motion.arrays import Array

from ...generator.features import joint_positions
from ...generator.skeleton import SKELETON
from ..captions.body import Body
from ..data.recordings import Recording
from .prior_samples import FRAMES
from .style_augment import is_upright

STRIDE = 10
MOST_CANDIDATES, NEAR_SHARE, ODD_SHARE = 200, 0.1, 0.25
# With this share of the weight, the walking or the standing in a style has a signature of its own.
OWN_SIGNATURE_SHARE = 0.3
_CARRIED = [joint for role, joint in SKELETON.roles.items() if not role.endswith(("Leg", "Foot", "Toes"))]


class ReferenceClip(NamedTuple):
    features: Array
    is_a_gait: bool
    weight: float


def reference_clips_of(recordings: Sequence[Recording], weight: float) -> list[ReferenceClip]:
    """Their upright stretches, which share `weight`."""
    found = []
    for recording in recordings:
        body = Body(recording.features, recording.keywords)
        upright, going = is_upright(body), np.isin(body.activity, ("walk forward", "run forward"))
        spans = (slice(start, start + FRAMES) for start in range(0, len(upright) - FRAMES + 1, STRIDE))
        found += [(recording.features[span], bool(going[span].mean() > 0.6)) for span in spans if upright[span].all()]
    return [ReferenceClip(features, is_a_gait, weight / len(found)) for features, is_a_gait in found]


class Signature:
    """The clips about the commonest posture of those that are far from `plain`'s. A mean of all would be none.

    It is that of the gaits or of the others, as `of_gaits` says, unless there are too few of those.
    """

    def __init__(self, references: Sequence[ReferenceClip], plain: Array, of_gaits: bool) -> None:
        alike = [reference for reference in references if reference.is_a_gait == of_gaits]
        is_enough = sum(reference.weight for reference in alike) >= OWN_SIGNATURE_SHARE * sum(
            each.weight for each in references
        )
        self._references, self._plain = alike if is_enough else references, _posture(plain)
        postures = np.array([_posture(reference.features) for reference in self._references])
        marked = _gaps(postures, self._plain)
        weights = np.array([reference.weight for reference in self._references]) * np.minimum(
            marked, np.quantile(marked, 1 - ODD_SHARE)
        )
        gaps = np.array([_gaps(postures, each) for each in postures[:: len(postures) // MOST_CANDIDATES + 1]])
        nearness = weights * np.exp(-gaps / np.quantile(gaps, NEAR_SHARE))
        self._weights = nearness[nearness.sum(axis=1).argmax()].tolist()
        self._marked = float(np.average(marked, weights=self._weights))

    def draw(self, random: Random) -> ReferenceClip:
        return random.choices(self._references, self._weights)[0]

    def markedness(self, features: Array) -> float:
        """How far their posture is from the plain one, where this signature's is 1."""
        return float(_gaps(_posture(features), self._plain)) / self._marked


def _posture(features: Array) -> Array:
    """Where the trunk and the arms are, on average."""
    return joint_positions(features)[:, _CARRIED].mean(axis=0).ravel()


def _gaps(postures: Array, other: Array) -> Array:
    return np.square(postures - other).mean(axis=-1) + 1e-6
