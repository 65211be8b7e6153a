"""Open: a door's hinge and handle, the way that it swings, and the steps that go with it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..constraints.staging import Handhold
from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import UP, Array, length
from ..motion.scene_object import SceneObject
from ..plan.postures import idle
from ..plan.types import Step
from ..scene.names import words_of
from .blocking import Blocking, Draft, Thing, direction, eased, heading_of
from .reaching import reaching

_PUSH_RAD, _PULL_RAD, _SWING_S = np.radians(85), np.radians(55), 2.0
_FOLLOWS = 0.5  # the share of the way that the body turns after the handle
_FIXED = {"frame", "jamb", "casing", "trim", "wall", "doorway", "threshold", "post"}


class _Door(NamedTuple):
    """`along` (2,) leads from the `hinge` (3,) to the free edge. The `handle` is so far along, and so high."""

    hinge: Array
    along: Array
    width: float
    handle: tuple[float, float]
    protrudes: float


def open_door(blocking: Blocking, step: Step, thing: Thing) -> None:
    """It is pushed, unless the words say that it is pulled, or something stands behind it."""
    blocking.stand()
    fixed = [each.name for each in thing.scenery.objects if _FIXED.intersection(words_of(each.name))]
    leaf = Thing(thing.name, thing.scenery.without(fixed)) if len(fixed) < len(thing.parts) else thing
    door, body, others = _door(blocking, leaf), blocking.body, blocking.scenery.without(leaf.parts)
    through = door.along[::-1] * (1, -1)
    sense = 1 if through @ (door.hinge[::2] - blocking.place) > 0 else -1
    through = sense * through

    def is_free(angle: float) -> bool:
        ways = np.insert(direction(heading_of(door.along) + angle * np.linspace(0.3, 1, 5)), 1, 0, axis=1)
        starts = door.hinge * (1, 0, 1) + door.handle[1] * UP + 0.3 * door.width * ways
        return not len(others.bvh.cast(starts, starts + 0.68 * door.width * ways).segments)

    swings = (sense * _PUSH_RAD, -sense * _PULL_RAD)[:: -1 if "pull" in step.text.lower() else 1]
    if (swing := next(filter(is_free, swings), None)) is None:
        raise KinetiqError(f"'{thing.name}' cannot swing either way. Move what stands against it.")
    angles = swing * eased(_SWING_S, 0.05, 0.95)
    ahead = door.handle[0] * np.sin(sense * angles)
    room, gap = (
        1.15 * body.walker.radius,
        max(body.front + 0.35 * body.arm, body.toes + 0.3 * body.arm) + door.protrudes,
    )
    if sense * swing > 0:  # into the doorway
        lateral = np.interp(
            angles / swing, (0, 0.25, 1), np.maximum([door.handle[0], door.width - room, 0], 0.58 * door.width)
        )
        places = np.column_stack([lateral, ahead - gap + 0.15 * body.arm * angles / swing])
    else:  # back, and clear of its edge
        lateral = np.full(len(angles), door.width + 0.3 * room)
        places = np.column_stack([lateral, np.minimum(0.6 * ahead - gap, -gap)])
    points, heading = door.hinge[::2] + places @ (door.along, through), float(heading_of(through))
    blocking.walk(blocking.route(thing.name, points[:1]), heading, thing.name)

    turns, normal = quat.from_heading(angles), np.insert(-through, 1, 0)
    handle = np.insert(door.handle[0] * door.along, 1, door.handle[1] - door.hinge[1]) + door.protrudes * normal
    side = step.side if step.side in ("left", "right") else "left" if sense > 0 else "right"
    handles = door.hinge + quat.rotate(turns, handle)
    hold = Handhold(thing.name, "open", side, handles, quat.rotate(turns, normal), leaf.parts, door.hinge, angles)
    blocking.add(reaching(blocking, step, hold))
    said = Step("walks forward slowly" if sense * swing > 0 else "takes a step backwards", "other", unsure=True)
    bearings = np.unwrap(heading_of(handles[:, ::2] - points))
    headings = blocking.heading + _FOLLOWS * (bearings - bearings[0])
    still = Draft((idle("standing"),), 0.7, points[-1:], headings[-1:], leaves=hold)
    blocking.leaving = [Draft((said,), _SWING_S, points, headings), still]
    swung = (_swung(each, door.hinge, turns[-1]) for each in leaf.scenery.objects)
    blocking.scenery, blocking.is_brief = replace(others, objects=(*others.objects, *swung)), True


def _swung(part: SceneObject, hinge: Array, turn: Array) -> SceneObject:
    return replace(
        part, positions=hinge + quat.rotate(turn, part.positions - hinge), rotations=quat.multiply(turn, part.rotations)
    )


def _door(blocking: Blocking, leaf: Thing) -> _Door:
    """The hinge is at the edge that has the object's origin, or else at the one away from the handle."""
    vertices, (low, high) = np.vstack([each.placed for each in leaf.scenery.objects]), leaf.scenery.box[:, 1]
    ways = direction(np.radians(np.arange(0, 180, 0.25)))
    shares = (vertices[:, 1] - low) / max(high - low, 1e-9)
    board = vertices[(shares < 0.25) | (shares > 0.85)][:, ::2]
    board = board[:: len(board) // 2000 + 1]
    across = ways[np.ptp(board @ ways.T, axis=0).argmin()] if len(board) else ways[0]
    along = across[::-1] * (1, -1)
    if not len(board) or np.ptp(board @ across) > 0.3 * np.ptp(board @ along):
        raise KinetiqError(f"'{leaf.name}' is no upright, flat door. Choose the door itself, without its frame.")
    ends, (back, front) = (np.array([(board @ way).min(), (board @ way).max()]) for way in (along, across))
    width, middle = float(np.ptp(ends)), (back + front) / 2
    depths = np.abs(vertices[:, ::2] @ across - middle)
    handle = vertices[(depths > (front - back) / 2 + 0.015 * width) & (shares > 0.25) & (shares < 0.85)]
    largest = max(
        leaf.scenery.objects, key=lambda each: float(length(np.ptp(each.vertices, axis=0))) if len(each.vertices) else 0
    )
    gaps = np.abs(ends - largest.positions[0, ::2] @ along)
    if gaps.min() > 0.15 * width and len(handle):
        gaps = -np.abs(ends - (handle[:, ::2] @ along).mean())
    hinge, along = ends[gaps.argmin()] * along + middle * across, along * (1 - 2 * gaps.argmin())
    origin = largest.positions[0, ::2]
    hinge = np.insert(origin if length(origin - hinge) < 0.06 * width else hinge, 1, low)
    handle = handle[(handle - hinge)[:, ::2] @ along > 0.6 * width]
    if not len(handle):
        return _Door(
            hinge,
            along,
            width,
            (0.88 * width, min(low + 1.1 * blocking.body.hip, high - 0.05 * width)),
            (front - back) / 2,
        )
    centre, protrudes = (handle.min(axis=0) + handle.max(axis=0)) / 2, np.abs(handle[:, ::2] @ across - middle).max()
    return _Door(hinge, along, width, (float((centre - hinge)[::2] @ along), float(centre[1])), float(protrudes))
