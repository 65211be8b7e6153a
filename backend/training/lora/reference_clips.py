"""The stretches of a style's clips that lend their carriage to other actions."""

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


def donors_of(recordings: Sequence[Recording], weight: float) -> list[ReferenceClip]:
    """Their upright stretches, which share `weight`."""
    found = []
    for recording in recordings:
        body = Body(recording.features, recording.keywords)
        upright, going = is_upright(body), np.isin(body.activity, ("walk forward", "run forward"))
        spans = (slice(start, start + FRAMES) for start in range(0, len(upright) - FRAMES + 1, STRIDE))
        found += [(recording.features[span], bool(going[span].mean() > 0.6)) for span in spans if upright[span].all()]
    return [ReferenceClip(features, is_a_gait, weight / len(found)) for features, is_a_gait in found]


class Signature:
    """The donors about the commonest carriage of those that are far from `plain`'s. A mean of all would be none.

    It is that of the gaits or of the others, as `of_gaits` says, unless there are too few of those.
    """

    def __init__(self, donors: Sequence[ReferenceClip], plain: Array, of_gaits: bool) -> None:
        alike = [donor for donor in donors if donor.is_a_gait == of_gaits]
        is_enough = sum(donor.weight for donor in alike) >= OWN_SIGNATURE_SHARE * sum(each.weight for each in donors)
        self._donors, self._plain = alike if is_enough else donors, _carriage(plain)
        carriages = np.array([_carriage(donor.features) for donor in self._donors])
        marked = _gaps(carriages, self._plain)
        weights = np.array([donor.weight for donor in self._donors]) * np.minimum(
            marked, np.quantile(marked, 1 - ODD_SHARE)
        )
        gaps = np.array([_gaps(carriages, each) for each in carriages[:: len(carriages) // MOST_CANDIDATES + 1]])
        nearness = weights * np.exp(-gaps / np.quantile(gaps, NEAR_SHARE))
        self._weights = nearness[nearness.sum(axis=1).argmax()].tolist()
        self._marked = float(np.average(marked, weights=self._weights))

    def draw(self, random: Random) -> ReferenceClip:
        return random.choices(self._donors, self._weights)[0]

    def markedness(self, features: Array) -> float:
        """How far their carriage is from the plain one, where this signature's is 1."""
        return float(_gaps(_carriage(features), self._plain)) / self._marked


def _carriage(features: Array) -> Array:
    """Where the trunk and the arms are, on average."""
    return joint_positions(features)[:, _CARRIED].mean(axis=0).ravel()


def _gaps(carriages: Array, other: Array) -> Array:
    return np.square(carriages - other).mean(axis=-1) + 1e-6
