"""Handing over an object of the scene: it is in the giver's hand, and then in the other's."""

from dataclasses import replace

import numpy as np

from ..constraints.meetings import Meeting
from ..hands.grasp import width_of
from ..hands.handles import Handle
from ..hands.held import held_in
from ..hands.hold import Hold, hold
from ..hands.rigid import Rigid
from ..hands.skin import skin_of
from ..motion import quat
from ..motion.arrays import UP, Array, length
from ..motion.scene_object import SceneObject
from .clasps import Pair, before_chest, between, hanging
from .performer import Key, Performer, facing, outward


def pass_on(pair: Pair, meeting: Meeting) -> None:
    """Both clips hold the object in their turn, and the taker's has its whole path."""
    (start, first, last, stop), fps, thing = meeting.frames, pair[0].fps, meeting.prop
    assert thing
    giver, taker, (centre, way) = pair[meeting.leader], pair[1 - meeting.leader], between(pair, meeting)
    sides, way = (meeting.sides[meeting.leader], meeting.sides[1 - meeting.leader]), way * (1 - 2 * meeting.leader)
    for each, side, ahead in zip((giver, taker), sides, (way, -way), strict=True):
        hand = each.hands[side]
        turns = facing(hand, ahead, -outward(ahead, side))
        keys = [Key(centre[first] - 1.1 * hand.palm_m * ahead[first], start, first - 0.1 * fps)]
        weights, ends = each.ramp(start, first - 0.2 * fps), last + 0.9 * fps if each is giver else stop + 0.5 * fps
        if each is taker:
            keys.append(Key(before_chest(each, side), last + 0.15 * fps, last + 0.65 * fps))
        if each is giver or stop < len(each.frames) - fps:
            keys.append(Key(None, ends - 0.75 * fps, ends))
            weights *= 1 - each.ramp(ends - 0.75 * fps, ends)
        each.move_arm(side, keys, turns, hanging(ahead, side), weights)

    handed, earlier = (first + last) // 2, thing.name in held_in(giver.clip)
    asked = Hold(thing, sides[:1], start if earlier else None)
    path = held_in(hold(giver.clip, giver.body, asked)[0]).get(thing.name)
    if path is not None:
        asked = replace(asked, put_down=last, destination=path.path(giver.clip).at(last), reach_s=0.4)
    clip, notes = hold(giver.clip, giver.body, asked)
    giver.notes += notes
    if thing.name not in held_in(clip):
        return
    given = held_in(clip)[thing.name].path(clip)
    giver.play(clip)
    moving = replace(thing, fps=fps, positions=given.position, rotations=given.rotation)
    handle = _free_handle(moving, given.at(handed), giver, sides[0], taker, sides[1], handed)
    clip, notes = hold(taker.clip, taker.body, Hold(moving, sides[1:], handed, handle=handle, reach_s=0.5))
    taker.notes += notes
    taker.play(clip)
    for each, side in zip((giver, taker), sides, strict=True):
        each.pin(side, each.wrist(side), first, last)


def _free_handle(
    thing: SceneObject, at: Rigid, giver: Performer, side: str, taker: Performer, own_side: str, frame: int
) -> Handle | None:
    """Further along a long object than the giver's hand. One with no room for both is left to its shape."""
    middle, hand = thing.vertices.mean(axis=0), giver.hands[side]
    axis = np.linalg.eigh((thing.vertices - middle).T @ (thing.vertices - middle))[1][:, 2]
    axis = axis * np.copysign(1, quat.rotate(at.rotation, axis) @ UP)
    along: Array = (thing.vertices - middle) @ axis
    taken = float((at.inverse().carry(giver.wrist(side).at(frame).carry(hand.knuckles - hand.wrist)) - middle) @ axis)
    width = (width_of(skin_of(hand, giver.clip.skeleton, giver.body)) + taker.hands[own_side].palm_m) / 2
    room = np.array([along.max() - taken, taken - along.min()])
    radius = float(np.median(length(thing.vertices - middle - np.outer(along, axis))))
    if room.max() < 0.6 * width or radius > 0.6 * taker.hands[own_side].palm_m:
        return None
    offset = min(1.15 * width, room.max()) * (1 if room[0] > min(1.3 * width, room[1] - 0.2 * width) else -1)
    return Handle(middle + (taken + offset) * axis, axis, radius)
