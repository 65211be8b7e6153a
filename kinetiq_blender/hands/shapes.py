"""The hand shapes, fitted to a hand's own proportions."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product

import numpy as np

from ..motion.arrays import Array, cross, dot, frozen, length, unit
from ..retarget.hands import RELAXED_CURL
from .hand import INDEX, THUMB, Hand

_FIST = ((-2, 84, 100, 58), (0, 88, 102, 58), (2, 90, 102, 56), (5, 92, 98, 56))
_GRIP = ((0, 42, 66, 38), (0, 52, 72, 40), (1, 58, 74, 40), (3, 64, 70, 40))
# Model-labelled degrees, as `hand.py` lays them out: the thumb, then the index to the little finger.
_DEGREES = {
    "relaxed": (
        (30, 24, 12, 14),
        *((spread, *curl) for spread, curl in zip((3, 0, -2, -5), RELAXED_CURL, strict=True)),
    ),
    "fist": ((24, 38, 30, 50), *_FIST),
    "grip": ((22, 46, 22, 38), *_GRIP),
    "trigger": ((22, 40, 16, 24), (4, 8, 48, 30), *_GRIP[1:]),
    "pinch": ((24, 42, 10, 18), (0, 44, 44, 24), (-1, 30, 44, 22), (-4, 26, 40, 20), (-8, 20, 34, 18)),
    "point": ((22, 38, 28, 42), (2, 4, 3, 2), (0, 78, 100, 56), *_FIST[2:]),
    "flat": ((26, 6, 20, 4), (0, 1, 2, 1), (0, 1, 2, 1), (0, 1, 2, 1), (0, 1, 2, 1)),
    "open": ((52, 12, 2, -4), (11, 0, 5, 3), (1, 1, 6, 3), (-9, 2, 7, 4), (-21, 2, 7, 4)),
    "thumbs_up": ((62, 12, -10, -16), *_FIST),
}
THUMB_RANGE = frozen(np.radians([(-5, 0, -10, -15), (90, 70, 65, 80)]))
FINGER_RANGE = frozen(np.radians([(-25, -15, 0, 0), (25, 92, 105, 75)]))
# A curled finger's tip stays this many of its radii from the plane of the knuckles, which leaves room for the palm.
_TIP_CLEARANCE = 1.6
_LOOSEST = 0.7
_HABIT = 0.012  # the cost of a square radian from the written shape, against a miss of the palm's length
_SEARCH_STEPS_RAD = (0.3, 0.2, 0.1, 0.04)


@lru_cache(maxsize=40)
def shape_of(hand: Hand, name: str) -> Array:
    """(5, 4) radians. Thick fingers curl less, and the thumb goes to where the fingers are."""
    angles, fingers = np.radians(_DEGREES[name]), [digit for digit in hand.digits if digit != THUMB]
    if name == "trigger" and len(fingers) == 1:
        angles[INDEX] = np.radians(_GRIP[0])
    if fingers and name in ("fist", "point", "thumbs_up", "grip", "trigger"):
        angles = _clear_of_palm(hand, angles, fingers)
    if not fingers or THUMB not in hand.digits:
        return frozen(angles)
    if name == "pinch":
        for digit, other in ((THUMB, INDEX), (INDEX, THUMB)):
            angles = _touching(hand, angles, digit, hand.rows(other)[-1])
    elif closed := {"fist": fingers[:2], "grip": fingers[:1], "point": fingers[1:2], "trigger": fingers[1:2]}.get(name):
        angles = _thumb_over(hand, angles, closed)
    return frozen(angles)


def best_angles(angles: Array, digit: int, cost: Callable[[Array], Array], steps: tuple[float, ...]) -> Array:
    """The pose with one digit moved, by a pattern search, to where `cost` of poses (n, 5, 4) is least."""
    low, high = THUMB_RANGE if digit == THUMB else FINGER_RANGE
    moves = np.array(list(product((0, -1, 1), repeat=4)))
    for step in steps:
        tries = np.repeat(angles[None], len(moves), axis=0)
        tries[:, digit] = np.clip(tries[:, digit] + step * moves, low, high)
        angles = tries[cost(tries).argmin()]
    return angles


def _clear_of_palm(hand: Hand, angles: Array, fingers: list[int]) -> Array:
    tries = np.repeat(angles[None], 7, axis=0)
    tries[:, INDEX:, 1:] *= np.linspace(1, _LOOSEST, len(tries))[:, None, None]
    tails, angles = hand.tails(hand.turns(tries)), angles.copy()
    for digit in fingers:
        first, last = hand.rows(digit)[[0, -1]]
        is_clear = (tails[:, last] - hand.bones.heads[first]) @ hand.palm >= _TIP_CLEARANCE * hand.bones.radii[last]
        if angles[digit, 1] > np.radians(30):
            angles[digit] = tries[is_clear.argmax() if is_clear.any() else -1, digit]
    return angles


def _touching(hand: Hand, angles: Array, digit: int, row: int) -> Array:
    """With the digit's tip against the end of that bone."""
    tip, target = hand.rows(digit)[-1], hand.tails(hand.turns(angles))[row]
    gap, own = 0.8 * hand.bones.radii[[tip, row]].sum(), hand.only(digit)

    def cost(tries: Array) -> Array:
        miss = length(own.tails(own.turns(tries))[:, -1] - target) - gap
        return (miss / hand.palm_m) ** 2 + _habit(tries, angles)

    return best_angles(angles, digit, cost, _SEARCH_STEPS_RAD)


def _thumb_over(hand: Hand, angles: Array, closed: list[int]) -> Array:
    """The thumb lies on the outside of the closed fingers' middle bones, and passes through no finger."""
    bones, thumb, turns = hand.bones, hand.only(THUMB), hand.turns(angles)
    tails, spans = hand.tails(turns), hand.spans(turns)
    rows = [hand.rows(digit)[:2][-1] for digit in closed]
    outside = unit(cross(cross(hand.palm, hand.along), spans[rows].mean(axis=0)))
    gap = bones.radii[rows].mean() + bones.radii[0]
    target = (tails - spans / 2)[rows].mean(axis=0) + outside * gap * np.copysign(1, dot(outside, hand.palm))
    is_finger = bones.digits != THUMB
    balls = np.vstack([tails[is_finger], (tails - spans / 2)[is_finger]])
    room = 0.85 * (np.tile(bones.radii[is_finger], 2) + bones.radii[0])

    def cost(tries: Array) -> Array:
        turns = thumb.turns(tries)
        ends = thumb.tails(turns)
        points = np.concatenate([ends, ends - thumb.spans(turns) / 2], axis=1)
        depths = np.maximum(room - length(points[:, :, None] - balls), 0)
        misses = length(ends[:, -1] - target) ** 2 + 4 * (depths**2).sum(axis=(1, 2))
        return misses / hand.palm_m**2 + _habit(tries, angles)

    return best_angles(angles, THUMB, cost, _SEARCH_STEPS_RAD)


def _habit(tries: Array, angles: Array) -> Array:
    return _HABIT * ((tries - angles) ** 2).sum(axis=(1, 2))
