"""The sole of a foot that is held at an unknown angle, from its skin."""

from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, cross, dot, unit

FEWEST_POINTS = 8
MOST_POINTS = 300
# The spread of an ankle's angles in action poses.
USUAL_PITCH_RAD = 0.6
USUAL_ROLL_RAD = 0.3
# Skin touches a plane if it is within these shares of the foot's size. Several suit both flat and rounded soles.
TOUCHING = np.array([0.05, 0.12, 0.25])
LEAST_PRINT = 0.02  # as a share of the size squared
# A foot whose middle is less than this share of its size ahead of the ankle hardly shows which way it points.
STUBBY = 0.3
FLOOR_ODDS = 1.35

_ROLLS, _PITCHES = np.radians(np.arange(-24, 25, 4)), np.radians(np.arange(-60, 61, 2))


class Sole(NamedTuple):
    """Its normal, towards the leg, and how far it is below the ankle."""

    up: Array
    depth: float


def find_sole(skin: Array, shin: Array, left: Array, floor_up: Array) -> Sole:
    """The plane on which the foot leaves a large print and rests low, at a likely angle of the ankle.

    `skin` (V, 3) is relative to the ankle, `shin` points from there to the knee, and `left` across the pelvis.
    """
    points = skin[:: 1 + len(skin) // MOST_POINTS] - skin.mean(axis=0)
    size = max(float(np.sqrt(np.linalg.eigvalsh(np.cov(points.T))[-1])), EPSILON)
    usual, own = unit(cross(shin, cross(left, shin))), cross(shin, skin.mean(axis=0))
    across = unit(own * np.sign(dot(own, usual)) + STUBBY * size * usual)
    ahead = cross(across, shin)
    rolled = quat.rotate(quat.from_axis_angle(ahead, _ROLLS), shin)
    normals = np.vstack([floor_up, *quat.rotate(quat.from_axis_angle(across, _PITCHES)[:, None], rolled)])

    heights = points @ normals.T / size
    sideways, lengthways = (points @ across)[:, None] / size, points @ unit(cross(across, normals)).T / size
    touches = heights - heights.min(axis=0) < TOUCHING[:, None, None]
    prints = (_span(sideways, touches) * _span(lengthways, touches)).mean(axis=0) + LEAST_PRINT
    pitches, rolls = np.arctan2(normals @ ahead, normals @ shin), np.arcsin(np.clip(normals @ across, -1, 1))
    odds = np.exp(-((pitches / USUAL_PITCH_RAD) ** 2 + (rolls / USUAL_ROLL_RAD) ** 2) / 2)
    odds *= prints / np.maximum(heights.min(axis=0) ** 2, LEAST_PRINT)
    odds[0] *= FLOOR_ODDS
    up = normals[odds.argmax()]
    return Sole(up, float(-(skin @ up).min()))


def _span(values: Array, chosen: Array) -> Array:
    return np.where(chosen, values, -np.inf).max(axis=1) - np.where(chosen, values, np.inf).min(axis=1)
