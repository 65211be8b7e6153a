"""A hand laid against an object, with its fingers closed on the surface."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, cross, length
from .hand import THUMB, Hand
from .handles import Handle, Prop, Side
from .rigid import Rigid
from .shapes import FINGER_RANGE, THUMB_RANGE, best_angles, shape_of
from .skin import PALM, Skin
from .surface import Cloud

# A handle lies a little aslant, from the heel of the hand to the index finger's knuckle.
_SLANT_RAD = np.radians(10)
# As shares of the palm's length: where along it a handle and a flat side touch, and how finely surfaces are sampled.
_HANDLE_AT, _SIDE_AT, _SPACING = 0.88, 0.7, 0.035
_PRESS_M = 0.0005  # skin gives a little
_SUNK_M = 0.003  # a thumb that is deeper in than this is laid aside
_STEPS, _FINER_STEPS = 10, 5
_ROUGH_POINTS = 110
_THUMB_OPPOSED = np.radians([(12, 68, 10, 20)])
_THUMBS_ASIDE = np.radians([(60, 5, 0, 0), (85, 5, -10, -10)])
_READY_THUMB = np.radians([35, 58, 0, 0])
_ON_A_SIDE = np.radians([(0, 0, 0, 0), *[(0, 50, 45, 30)] * 4])
# A hand with no fingers that is this thick, against its length, was modelled as a fist.
_FIST_DEPTH = 0.55


class Grasp(NamedTuple):
    """`hand` is the wrist about the object's own axes, and `angles` are the fingers' pose.

    `point` is the object's own point at the middle of the grip. `ready` is the open pose from which they close.
    """

    hand: Rigid
    angles: Array
    ready: Array
    point: Array


def width_of(skin: Skin) -> float:
    """Across the knuckles."""
    hand = skin.hand
    is_level = np.abs(skin.rest @ hand.along / hand.palm_m - 1) < 0.3
    is_level &= ~np.isin(skin.owners, hand.rows(THUMB))
    return float(np.ptp(skin.rest[is_level] @ hand.across)) if is_level.any() else hand.palm_m


def thickest_for(hand: Hand) -> float:
    """The greatest radius that the fingers get far enough round."""
    fingers = [length(hand.bones.spans[hand.rows(digit)]).sum() for digit in hand.digits if digit != THUMB]
    return float(0.62 * max([*fingers, 0.8 * hand.palm_m]))


def round_handle(skin: Skin, prop: Prop, handle: Handle, onward: Array) -> Grasp:
    """The thumb is towards the handle's axis, and the hand points as nearly `onward` as that allows."""
    hand = skin.hand
    across = np.cos(_SLANT_RAD) * hand.across + np.sin(_SLANT_RAD) * hand.along
    rotation = _facing(across, hand.along, handle.axis, onward)
    if not hand.digits and np.ptp(skin.rest @ hand.palm) > _FIST_DEPTH * np.ptp(skin.rest @ hand.along):
        nothing = np.zeros((5, 4))
        return Grasp(
            Rigid(rotation, handle.point - quat.rotate(rotation, skin.rest.mean(axis=0))),
            nothing,
            nothing,
            handle.point,
        )
    ready = np.zeros((5, 4))
    ready[THUMB] = _READY_THUMB
    closed = np.tile(FINGER_RANGE[1] * (0, 1, 1, 1), (5, 1))
    return _closed(skin, prop, rotation, handle.point, _HANDLE_AT, handle.radius, ready, closed)


def against_side(skin: Skin, prop: Prop, side: Side, onward: Array) -> Grasp:
    hand = skin.hand
    ready = shape_of(hand, "open") * (1, 0, 0, 0)
    rotation = _facing(hand.palm, hand.along, -side.normal, onward)
    return _closed(skin, prop, rotation, side.point, _SIDE_AT, 0.0, ready, ready + _ON_A_SIDE)


def _facing(first: Array, second: Array, to_first: Array, to_second: Array) -> Array:
    """The rotation that takes one direction to another, and a second as near to its own as it can."""
    if length(cross(to_first, to_second)) < 1e-3:
        to_second = np.eye(3)[np.abs(to_first).argmin()]
    start, end = quat.from_six(np.array([np.r_[first, second], np.r_[to_first, to_second]]))
    return quat.multiply(end, quat.inverse(start))


def _closed(
    skin: Skin, prop: Prop, rotation: Array, point: Array, at: float, radius: float, ready: Array, closed: Array
) -> Grasp:
    """The palm comes in until it touches, and then each digit does."""
    hand = skin.hand
    size, reach = hand.palm_m, float(length(skin.rest).max())
    world = Cloud.near(prop.vertices, prop.triangles, point, 0.8 * reach + radius, _SPACING * size)
    back = quat.inverse(rotation)
    # From here on the object is about the wrist, and starts well clear of the palm.
    clear = radius + float((skin.rest[skin.owners == PALM] @ hand.palm).max(initial=0)) + 0.3 * size
    fingers = skin.rest[~np.isin(skin.owners, hand.rows(THUMB)) & (skin.rest @ hand.along > 0.7 * size)] @ hand.across
    sideways = (fingers.min() + fingers.max()) / 2 if len(fingers) else 0.0
    start = at * size * hand.along + sideways * hand.across + clear * hand.palm
    cloud = Cloud(quat.rotate(back, world.points - point) + start, quat.rotate(back, world.normals), world.spacing)

    palm = skin.where(~np.isin(skin.owners, hand.rows(THUMB))).posed(ready[None])[0]
    near = radius + 0.3 * size
    way = clear * _first_touch(lambda s: cloud.distances(palm + clear * s[:, None, None] * hand.palm, near))
    cloud = cloud._replace(points=cloud.points - way * hand.palm)
    angles = ready.copy()
    for digit in hand.digits[::-1]:
        if digit == THUMB:
            angles = _thumb(skin, cloud, angles, near, shape_of(hand, "grip" if radius else "open")[THUMB])
        else:
            angles = _finger(skin, cloud, angles, closed, digit, near)
    ready[THUMB] = angles[THUMB] * (1, 1, 0.2, 0.2) if radius else ready[THUMB]
    return Grasp(Rigid(rotation, point - quat.rotate(rotation, start - way * hand.palm)), angles, ready, point)


def _first_touch(distances: Callable[[Array], Array]) -> float:
    """How far, from 0 to 1, a move goes before some point is pressed in. One that starts inside gets no deeper."""
    shares = np.linspace(0, 1, _STEPS + 1)
    found = distances(shares)
    floors = np.minimum(found[0] - _PRESS_M / 2, -_PRESS_M)
    for last in (False, True):
        room = (found - floors).min(axis=1)
        if not (room < 0).any():
            return float(shares[-1])
        at = max(int((room < 0).argmax()), 1)
        if not last:
            shares = np.linspace(shares[at - 1], shares[at], _FINER_STEPS + 1)
            found = distances(shares)
    return float(np.interp(0, room[[at, at - 1]], shares[[at, at - 1]]))


def _finger(skin: Skin, cloud: Cloud, angles: Array, closed: Array, digit: int, near: float) -> Array:
    """Each joint closes in turn, with those beyond it following a little, and then goes as far as it can."""
    rows = skin.hand.rows(digit)
    for link, following in ((0, 0.3), (1, 0.5), (2, 1.0), (0, 0.0))[: 1 if len(rows) == 1 else None]:
        if not len((moving := skin.on(rows[min(link, len(rows) - 1) :])).rest):
            continue
        change = np.zeros((5, 4))
        change[digit, link + 1 :] = (closed - angles)[digit, link + 1 :] * np.r_[1, following, following][: 3 - link]
        share = _first_touch(partial(_distances_along, moving, cloud, angles, change, near))
        angles = angles + share * change
    return angles


def _distances_along(skin: Skin, cloud: Cloud, angles: Array, change: Array, near: float, shares: Array) -> Array:
    return cloud.distances(skin.posed(angles + shares[:, None, None] * change), near)


def _thumb(skin: Skin, cloud: Cloud, angles: Array, near: float, usual: Array) -> Array:
    """Its last bone touches the object or a finger. It stays out of both, and is otherwise as usual."""
    hand, rows = skin.hand, skin.hand.rows(THUMB)
    own = skin.on(rows)
    if not len(own.rest):
        return angles
    few = own.where(np.arange(len(own.rest)) % (1 + len(own.rest) // _ROUGH_POINTS) == 0)
    thumb, turns = hand.only(THUMB), hand.turns(angles)
    is_finger = hand.bones.digits != THUMB
    balls = np.vstack([(hand.tails(turns) - share * hand.spans(turns))[is_finger] for share in (0, 0.5)])
    room = 0.8 * (np.tile(hand.bones.radii[is_finger], 2) + hand.bones.radii[0])

    def cost(points: Skin, tries: Array) -> Array:
        distances, is_tip = cloud.distances(points.posed(tries), near), points.owners == points.owners.max()
        sunk, gap = np.maximum(-distances.min(axis=1), 0), np.maximum(distances[:, is_tip].min(axis=1), 0)
        over = length(thumb.tails(thumb.turns(tries))[:, -1, None] - balls) - room
        gap = np.minimum(gap, np.maximum(over, 0).min(axis=1, initial=np.inf))
        misses = 8 * sunk + 0.7 * gap + np.maximum(-over, 0).sum(axis=1)
        return misses / hand.palm_m + 0.12 * ((tries[:, THUMB] - usual) ** 2).sum(axis=1)

    def best_of(starts: Array, steps: tuple[float, ...]) -> Array:
        tries = np.repeat(angles[None], len(starts), axis=0)
        tries[:, THUMB] = starts
        rough = best_angles(tries[cost(few, tries).argmin()], THUMB, partial(cost, few), steps)
        return best_angles(rough, THUMB, partial(cost, own), (0.05, 0.02))

    spread = THUMB_RANGE[0] + np.array(list(product((0.2, 0.5, 0.85), repeat=4))) * np.ptp(THUMB_RANGE, axis=0)
    # From the side of a handle no small move leads round it, so it is tried from beyond as well.
    both = np.array([best_of(starts, (0.2, 0.12, 0.07)) for starts in (np.vstack([usual, spread]), _THUMB_OPPOSED)])
    found = both[cost(own, both).argmin()]
    is_sunk = cloud.distances(own.posed(found[None]), near).min() < -_SUNK_M
    return best_of(_THUMBS_ASIDE, (0.1,)) if is_sunk else found
