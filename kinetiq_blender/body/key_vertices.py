"""The key vertices: named places where bodies touch themselves, each other and the ground, set on the mannequin."""

import numpy as np

from ..motion.arrays import Array, frozen, length
from ..rigs.roles import SIDES
from .parts import PARTS
from .points import Points

_Place = tuple[float, float, float]

# Each key is the point of its part that is nearest to a place beside the mannequin, in its T-pose with palms down.
_MIDDLE: dict[str, dict[str, _Place]] = {
    "head": {
        "crown": (0.0, 1.76, 0.0),
        "forehead": (0.0, 1.69, 0.095),
        "mouth": (0.0, 1.57, 0.10),
        "backOfHead": (0.0, 1.66, -0.11),
    },
    "trunk": {
        "sternum": (0.0, 1.35, 0.105),
        "stomach": (0.0, 1.19, 0.105),
        "belly": (0.0, 1.03, 0.095),
        "upperBack": (0.0, 1.37, -0.125),
        "lowerBack": (0.0, 1.04, -0.09),
    },
}
_LEFT: dict[str, dict[str, _Place]] = {
    "head": {"Ear": (0.085, 1.635, -0.005)},
    "trunk": {
        "Collar": (0.12, 1.485, -0.03),
        "Breast": (0.095, 1.33, 0.11),
        "Ribs": (0.145, 1.23, 0.0),
        "Hip": (0.155, 1.0, 0.0),
        "Buttock": (0.07, 0.93, -0.125),
    },
    "UpperArm": {
        "Deltoid": (0.25, 1.485, -0.02),
        "Biceps": (0.35, 1.425, 0.03),
        "InnerArm": (0.37, 1.38, -0.02),
    },
    "LowerArm": {
        "Elbow": (0.48, 1.425, -0.06),
        "Forearm": (0.59, 1.46, -0.02),
        "InnerForearm": (0.59, 1.39, -0.02),
        "Wrist": (0.69, 1.40, -0.02),
    },
    "Hand": {
        "Palm": (0.785, 1.405, -0.02),
        "BackOfHand": (0.79, 1.445, -0.02),
        "Fingertips": (0.915, 1.42, -0.01),
        "Thumb": (0.83, 1.40, 0.065),
        "EdgeOfHand": (0.79, 1.425, -0.065),
    },
    "UpperLeg": {
        "Thigh": (0.092, 0.72, 0.085),
        "OuterThigh": (0.175, 0.79, 0.0),
        "InnerThigh": (0.025, 0.68, 0.0),
        "Hamstring": (0.092, 0.72, -0.08),
    },
    "LowerLeg": {"Knee": (0.092, 0.49, 0.055), "Shin": (0.092, 0.28, 0.035), "Calf": (0.092, 0.34, -0.085)},
    "Foot": {
        "Heel": (0.092, -0.005, -0.055),
        "Ball": (0.092, -0.005, 0.10),
        "Toe": (0.092, 0.012, 0.19),
        "Instep": (0.092, 0.07, 0.06),
    },
}
_KEYS = [(name, part, place) for part, keys in _MIDDLE.items() for name, place in keys.items()] + [
    (side + name, part if part in PARTS else side + part, (sign * x, y, z))
    for side, sign in zip(SIDES, (1, -1), strict=True)
    for part, keys in _LEFT.items()
    for name, (x, y, z) in keys.items()
]

KEY_NAMES = tuple(name for name, _, _ in _KEYS)
KEY_PARTS = frozen([PARTS.index(part) for _, part, _ in _KEYS], int)


def template_keys(template: Points) -> Array:
    """(keys,) which points of the mannequin's proxy are the key vertices."""
    gaps = length(np.array([place for _, _, place in _KEYS])[:, None] - template.positions)
    return np.where(KEY_PARTS[:, None] == template.parts, gaps, np.inf).argmin(axis=1)
