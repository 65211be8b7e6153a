"""A rig's hand as it was modelled: the plane of its palm, and the bones and thickness of each digit.

A pose is (5, 4) angles, the same on any rig. Each digit, from the thumb on, has its spread towards the thumb's side and
the curl of its three joints. At zero all five lie straight along the hand.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import FORWARD, UP, Array, cross, dot, length, unit
from ..motion.clip import Clip
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..rigs.anatomy import anatomy_of
from ..rigs.reparent import Reparented
from ..rigs.roles import ARM, FINGERS, SIDES, sided
from ..rigs.t_pose import OUTWARD, matching_pose
from ..solve.two_bone_ik import Limb

THUMB, INDEX = 0, 1
# A thumb's pad faces the fingers, and is turned this far from them towards the palm's side.
_THUMB_ROLL_RAD = np.radians(25)
# For a digit of one, two or three bones: how much of the second and the third curl each bone has in all.
_FINGER_CURLS = (((0.35, 0.0),), ((0, 0), (1, 0.4)), ((0, 0), (1, 0), (1, 1)))
_THUMB_CURLS = (((0.6, 0.2),), ((0.4, 0), (1, 0.8)), _FINGER_CURLS[2])
_MITTEN = re.compile("finger|mitt|digit|claw", re.IGNORECASE)
# With no skin to measure, as shares of the bone before and of the whole digit.
_LAST_BONE, _RADIUS = 0.85, 0.11
# A hand with no finger bones ends its palm at this share of its skin, or of its forearm.
_PALM_OF_SKIN, _PALM_OF_FOREARM = 0.55, 0.37
_CLEARLY_FLAT = 1.7  # the variance across a hand over that through it


class Bones(NamedTuple):
    """One row for each bone of the digits, from the palm outwards. Vectors are in the rig's rest pose.

    `links` count along each digit. `straight` turns a bone to lie along the hand, and `curls` are its row of the
    tables above. `pads` are the way that it then bends.
    """

    joints: Array
    digits: Array
    links: Array
    heads: Array
    spans: Array
    radii: Array
    straight: Array
    curls: Array
    pads: Array


@dataclass(frozen=True, eq=False)
class Hand:
    """At rest `along` leads from `wrist` to `knuckles`, `across` to the thumb's side, and `palm` out of the palm.

    `hinge` of the `arm` is the elbow's. A hand `is_loose` if some digit hangs from a bone that is no part of it.
    """

    side: str
    arm: Limb
    wrist: Array
    knuckles: Array
    along: Array
    across: Array
    palm: Array
    bones: Bones
    is_loose: bool

    @property
    def role(self) -> str:
        return f"{self.side}Hand"

    @property
    def digits(self) -> list[int]:
        return sorted(set(self.bones.digits.tolist()))

    @property
    def palm_m(self) -> float:
        return float(length(self.knuckles - self.wrist))

    def rows(self, digit: int) -> Array:
        return np.flatnonzero(self.bones.digits == digit)

    def only(self, digit: int) -> "Hand":
        """With no other digit, which is quicker to pose."""
        return replace(self, bones=Bones(*(column[self.rows(digit)] for column in self.bones)))

    def turns(self, angles: Array) -> Array:
        """From poses (..., 5, 4), each bone's rotation (..., bones, 4) from rest, with the hand held still."""
        bones = self.bones
        own = angles[..., bones.digits, :]
        bent = quat.from_axis_angle(cross(self.along, bones.pads), dot(own[..., 2:], bones.curls))
        return quat.multiply(_aimed(self, own[..., 0], own[..., 1]), quat.multiply(bent, bones.straight))

    def spans(self, turns: Array) -> Array:
        return quat.rotate(turns, self.bones.spans)

    def tails(self, turns: Array) -> Array:
        """(..., bones, 3) where each bone then ends. A last one ends a radius short of the fingertip."""
        bones, rows = self.bones, np.arange(len(self.bones.joints))
        leads_to = (bones.digits[:, None] == bones.digits) & (rows[:, None] >= rows)
        return bones.heads[rows - bones.links] + leads_to.astype(float) @ self.spans(turns)


def _aimed(hand: Hand, spread: Array, curl: Array) -> Array:
    return quat.multiply(
        quat.from_axis_angle(cross(hand.along, hand.across), spread),
        quat.from_axis_angle(cross(hand.along, hand.palm), curl),
    )


def with_fingers(clip: Clip, hand: Hand, angles: Array, weights: Array | None = None) -> Clip:
    """The clip with the hand in the poses (frames, 5, 4), each digit as far as its `weights` (frames, 5) say."""
    bones = hand.bones
    if not len(bones.joints):
        return clip
    turns = hand.turns(angles)
    above = np.where(bones.links[:, None] > 0, np.roll(turns, 1, axis=-2), quat.identity())
    local, shares = quat.multiply(quat.inverse(above), turns), None if weights is None else weights[:, bones.digits]

    def posed(clip: Clip, joints: Array | list[int]) -> Clip:
        rotations = clip.rotations.copy()
        old = rotations[:, joints]
        rotations[:, joints] = (
            local if shares is None else np.where(shares[..., None] > 0, quat.slerp(old, local, shares), old)
        )
        return replace(clip, rotations=rotations)

    if not hand.is_loose:
        return posed(clip, bones.joints)
    tree = Reparented(clip.skeleton)
    names = [clip.skeleton.names[joint] for joint in bones.joints]
    return tree.restore(posed(tree.apply(clip), [tree.skeleton.names.index(name) for name in names]))


@lru_cache(maxsize=2)
def hands_of(rig: Skeleton, body: Body | None) -> dict[str, Hand]:
    """By side, for each arm of a mapped rig that ends in a hand bone."""
    sides = [side for side in SIDES if set(sided(side, ARM[1:])) <= rig.roles.keys()]
    anatomy = anatomy_of(rig)
    to_rest = quat.identity(len(rig))
    to_rest[anatomy.joints] = quat.inverse(matching_pose(anatomy.skeleton))
    skin = _Skin(body)
    return {side: _measured(rig, side, to_rest, skin) for side in sides}


class _Skin:
    def __init__(self, body: Body | None) -> None:
        self._vertices = np.zeros((0, 3)) if body is None else body.vertices
        rows = np.arange(len(self._vertices))
        self._owners = rows if body is None else body.joints[rows, body.weights.argmax(axis=1)]

    def of(self, *joints: int) -> Array:
        """The vertices that these joints move more than any other does."""
        return np.concatenate([self._vertices[self._owners == joint] for joint in joints])


def _measured(rig: Skeleton, side: str, to_rest: Array, skin: _Skin) -> Hand:
    anatomy, (upper, lower, joint) = anatomy_of(rig), (rig.roles[role] for role in sided(side, ARM[1:]))
    whole, forearm, carried = (anatomy.carried(each) for each in (upper, lower, joint))
    hinge = quat.rotate(to_rest[upper], cross(OUTWARD[side], FORWARD))
    arm = Limb(upper, lower, joint, hinge, np.setdiff1d(whole, forearm), np.setdiff1d(forearm, carried), carried)
    chains, wrist = _chains(rig, side, carried), rig.rest[joint]
    along, palm = quat.rotate(to_rest[joint], np.array([OUTWARD[side], -UP]))
    bases = rig.rest[[chain[0] for digit, chain in chains.items() if digit != THUMB]]
    if len(bases) > 1:
        knuckles = bases.mean(axis=0)
    else:
        points = skin.of(*(each for each in carried if each not in chains.get(THUMB, ()))) - wrist
        reach = _PALM_OF_FOREARM * length(wrist - rig.rest[lower])
        points = points[length(points) < 4 * reach]  # and not a weapon's
        if len(points) > 3:
            along = along if dot(unit(points.mean(axis=0)), along) > 0.95 else unit(points.mean(axis=0))
            reach = _PALM_OF_SKIN * np.quantile(points @ along, 0.98)
        knuckles = wrist + along * (max(dot(bases[0] - wrist, along), reach / 2) if len(bases) else reach)
        palm = _thinnest_way(points, along, unit(palm - dot(palm, along) * along))
    across = cross(palm, along) * (1 if side == "left" else -1)
    is_loose = any(joint not in rig.ancestors(chain[0]) for chain in chains.values()) or any(
        chain[at] not in rig.ancestors(each) for chain in chains.values() for at, each in enumerate(chain[1:])
    )
    shapes = (0,), (0,), (0,), (0, 3), (0, 3), (0,), (0, 4), (0, 2), (0, 3)
    hand = Hand(side, arm, wrist, knuckles, along, across, palm, Bones(*(np.zeros(s, int) for s in shapes)), is_loose)
    digits = [_digit(rig, hand, digit, chain, skin) for digit, chain in chains.items()]
    return replace(hand, bones=Bones(*map(np.concatenate, zip(hand.bones, *digits, strict=True))))


def _chains(rig: Skeleton, side: str, carried: Array) -> dict[int, list[int]]:
    """The joints of each digit. A mitten's one finger, or the first that there is, counts as the index."""
    found = ([rig.roles[role] for role in sided(side, parts) if role in rig.roles] for parts in FINGERS)
    chains = {digit: chain for digit, chain in enumerate(found) if chain}
    if fingers := sorted(set(chains) - {THUMB}):
        chains[INDEX] = chains.pop(fingers[0])
    else:
        taken = {each for joint in chains.get(THUMB, ()) for each in rig.subtree(joint)}
        named = [joint for joint in carried[1:].tolist() if joint not in taken and _MITTEN.search(rig.names[joint])]
        if named:
            chains[INDEX] = [joint for joint in named if named[0] in (joint, *rig.ancestors(joint))][:3]
    return dict(sorted(chains.items()))


def _thinnest_way(points: Array, along: Array, guess: Array) -> Array:
    """The palm's normal, where the skin is flat enough to show it."""
    if len(points) < 8:
        return guess
    plane = np.array([guess, cross(along, guess)])
    variances, ways = np.linalg.eigh(np.cov(plane @ points.T))
    return guess if variances[1] < _CLEARLY_FLAT * variances[0] else np.copysign(1, ways[0, 0]) * ways[:, 0] @ plane


def _digit(rig: Skeleton, hand: Hand, digit: int, chain: list[int], skin: _Skin) -> Bones:
    heads, count, is_thumb = rig.rest[chain], len(chain), digit == THUMB
    spans = np.diff(heads, axis=0)
    before = spans[-1] if count > 1 else unit(heads[0] - hand.wrist) * hand.palm_m
    end = skin.of(*rig.subtree(chain[-1])) - heads[-1]
    spans = np.vstack([spans, _last_span(rig, chain[-1], before, end)])

    pad = np.sin(_THUMB_ROLL_RAD) * hand.palm - np.cos(_THUMB_ROLL_RAD) * hand.across if is_thumb else hand.palm
    turn, straight = quat.identity(), []
    if is_thumb:  # it was rolled by the way that it got to where it rests
        x, y, z = (dot(unit(spans[0]), axis) for axis in (hand.along, hand.across, hand.palm))
        turn = quat.inverse(_aimed(hand, np.arctan2(y, x), np.arcsin(np.clip(z, -1, 1))))
    for span in spans:
        turn = quat.multiply(quat.between(quat.rotate(turn, span), hand.along), turn)
        straight.append(turn)

    outer = max(count - 2, is_thumb * (count - 1))
    depths = quat.rotate(straight[outer], skin.of(chain[outer]) - heads[outer]) @ pad
    whole = length(spans).sum()
    radius = np.clip(np.ptp(depths) / 2, 0.05 * whole, 0.3 * whole) if len(depths) > 3 else _RADIUS * whole
    spans[-1] *= max(1 - radius / max(float(length(spans[-1])), 1e-9), 0.4)
    return Bones(
        np.array(chain),
        np.full(count, digit),
        np.arange(count),
        heads,
        spans,
        np.full(count, radius),
        np.array(straight),
        np.array((_THUMB_CURLS if is_thumb else _FINGER_CURLS)[count - 1]),
        np.tile(pad, (count, 1)),
    )


def _last_span(rig: Skeleton, joint: int, before: Array, skin: Array) -> Array:
    """To the fingertip: the way of a marker or of the skin, and as far as the skin goes."""
    marks = [rig.rest[child] - rig.rest[joint] for child in rig.children[joint]]
    marks = [each for each in (*marks, rig.end_sites.get(joint, np.zeros(3))) if length(each) > 0.1 * length(before)]
    if len(skin) < 4:
        return marks[0] if marks else _LAST_BONE * before
    way = unit(marks[0] if marks else skin[length(skin) >= np.median(length(skin))].mean(axis=0))
    # Skin is seldom centred on its bone, so it counts only where it is clearly bent.
    way = way if 0 < dot(way, unit(before)) < (1 if marks else 0.9) else unit(before)
    return way * np.clip((skin @ way).max(), 0.3 * length(before), 2.5 * length(before))
