"""Moving every F-curve and pose marker of an action to where an edit has put its frames."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...jobs.steps import Steps
from ...motion.arrays import Array, dot
from .channels import channel
from .fcurves import FCurves, group_of, rest_value
from .flatten import value_of
from .splice import is_plain, patch, shift, trim, values_at

_SAME_VALUE = 1e-5
_SAME_FRAME = 1e-3
_NEAREST_FRAME = 0.75  # a blend may play an action half again as fast


class TimedCurves(NamedTuple):
    """For each new frame, the frame of these curves that it shows, and their weight in it."""

    curves: FCurves
    frames: Array
    weights: Array


def is_unmoved(frames: Array, sources: Sequence[TimedCurves]) -> bool:
    first, *others = sources
    is_whole = frames[-1] >= round(first.curves.action.frame_range[1])
    return not others and is_whole and np.abs(first.frames - frames).max() < _SAME_FRAME


def retime(copy: FCurves, owner: bpy.types.Object, frames: Array, sources: Sequence[TimedCurves]) -> Steps[None]:
    """Have a copy of the first source play the mix of them all. Its keys stay wherever a shift is enough."""
    offset, own = round(frames[0] - sources[0].frames[0]), copy.by_path()
    keyed = [source.curves.by_path() for source in sources]
    for path in dict.fromkeys(path for each in keyed for path in each):
        wanted = _mixed(owner, path, sources, [each.get(path, {}) for each in keyed])
        curves = own.get(path, {})
        for curve in curves.values():
            shift(curve, offset)
        for index, values in wanted.items():
            curve = curves.get(index)
            changed = np.abs(values_at(curve, frames) - values) > _SAME_VALUE if curve else np.ones(len(frames), bool)
            if curve and is_plain(curve):
                if changed.any():
                    patch(curve, frames, values, changed)
                trim(curve, frames)
            elif changed.any() or (curve and curve.mute):
                if curve:
                    copy.remove(curve)
                yield from copy.add([channel(path, group_of(path), frames, values[:, None])], index)
        yield None
    _move_markers(copy.action, frames, sources)


def _mixed(
    owner: bpy.types.Object, path: str, sources: Sequence[TimedCurves], keyed: Sequence[dict[int, bpy.types.FCurve]]
) -> dict[int, Array]:
    """The values of each component that is keyed.

    What the first source leaves unkeyed is as the owner has it now. A later one has an unkeyed bone at rest, and any
    other property as the first goes on with it.
    """
    keyed = [{index: curve for index, curve in each.items() if not curve.mute} for each in keyed]
    indices, now = sorted({index for each in keyed for index in each}), value_of(owner, path)
    if not indices:
        return {}

    def played(at: int, unkeyed: Array) -> Array:
        values = np.broadcast_to(unkeyed, (len(sources[at].frames), len(indices))).astype(float)
        for index, curve in keyed[at].items():
            values[:, indices.index(index)] = values_at(curve, sources[at].frames)
        return values

    is_known = now is not None and indices[-1] < len(now)
    first, rest = played(0, now[indices] if now is not None and is_known else np.zeros(1)), rest_value(path)
    result = first.copy()
    for at, source in list(enumerate(sources))[1:]:
        other, weights = played(at, np.array(rest)[indices] if rest else first), source.weights[:, None]
        overlap = source.weights * (1 - source.weights)
        if path.endswith("rotation_quaternion") and overlap @ dot(first, other) < 0:
            other = -other
        elif path.endswith("rotation_euler") and overlap.any():
            other -= 2 * np.pi * np.round(np.average(other - first, axis=0, weights=overlap) / (2 * np.pi))
        # A switch has no values in between.
        result += (other - first) * (weights if now is not None and now.dtype.kind == "f" else weights >= 0.5)
    return dict(zip(indices, result.T, strict=True))


def _move_markers(action: bpy.types.Action, frames: Array, sources: Sequence[TimedCurves]) -> None:
    """One on a frame that was cut goes with it."""

    def moved(marker: bpy.types.TimelineMarker, source: TimedCurves) -> int | None:
        at = np.abs(source.frames - marker.frame).argmin()
        near = slice(max(at - 1, 0), at + 2)
        is_passed = source.frames[near].min() < marker.frame < source.frames[near].max()  # when it plays faster
        is_shown = (is_passed or abs(source.frames[at] - marker.frame) <= _NEAREST_FRAME) and source.weights[near].any()
        return int(frames[at]) if is_shown else None

    places = [(each.name, moved(each, source)) for source in sources for each in source.curves.action.pose_markers]
    while action.pose_markers:
        action.pose_markers.remove(action.pose_markers[0])
    for name, frame in dict.fromkeys(places):
        if frame is not None:
            action.pose_markers.new(name).frame = frame
