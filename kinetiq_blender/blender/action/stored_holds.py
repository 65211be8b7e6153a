"""The holds that go with an action. They are stored on it, and shown whenever Kinetiq plays that one."""

import json
from collections.abc import Iterable, Iterator, Sequence
from math import inf

import bpy
import numpy as np

from ...motion.arrays import Array
from ..scene.holds import Holding, show, shown, timed
from .nla import all_strips

_STORED, _VERSION = "kinetiq_holds", 1


def stored(action: bpy.types.Action) -> list[Holding]:
    return [Holding(**each) for each in json.loads(action[_STORED])["holds"]] if _STORED in action else []


def store(action: bpy.types.Action, holdings: Iterable[Holding]) -> None:
    if own := [each._asdict() for each in holdings]:
        action[_STORED] = json.dumps({"version": _VERSION, "holds": own})
    else:
        action.pop(_STORED, None)


def merged(old: Sequence[Holding], new: Sequence[Holding], since: int, side: str = "") -> list[Holding]:
    """The new ones, in place of those of the same objects that give way to them."""
    taken = {each.object for each in new}
    return [*(each for each in old if not (each.object in taken and each.gives_way(since, side))), *new]


def retimed(holdings: Iterable[Holding], frames: Array, old_frames: Array) -> Iterator[Holding]:
    """For `frames` that show those old ones. A hold of which no frame is left goes."""
    for each in holdings:
        last = each.last if each.left_at else inf
        if len(at := np.flatnonzero((old_frames >= each.first - 0.5) & (old_frames < last + 0.5))):
            keyed: Array = np.arange(len(each.influences)) + each.first - (each.influences[0] == 0)
            shares = np.interp(np.maximum(old_frames[at[0] : at[-1] + 1], each.first), keyed, each.influences)
            left_at = each.left_at if at[-1] < len(frames) - 1 else None
            yield timed(each._replace(left_at=left_at), frames[0], at[0], shares)


def show_holds(scene: bpy.types.Scene, armature: bpy.types.Object, action: bpy.types.Action) -> None:
    """Those of NLA strips that begin before the action stay. What was done to the others is kept with their actions."""
    since = round(action.frame_range[0]) if any(all_strips(armature.animation_data)) else None
    if now := {each.key: each for each in shown(scene, armature)}:
        for other in (each for each in bpy.data.actions if _STORED in each and not each.library):
            store(other, [now.get(each.key, each) for each in stored(other)])
    earlier = [each for each in now.values() if since is not None and each.first < since]
    show(scene, armature, merged(earlier, stored(action), since or 0))
