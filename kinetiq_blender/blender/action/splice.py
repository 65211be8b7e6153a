"""Changing some frames of a property's curves, so that it plays as before on all the others."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ...motion.arrays import Array
from ...motion.signals import runs
from ..scene.transforms import read_array
from .fcurves import append_keys

_FLOATS = ("amplitude", "back", "period")
_CHOICES = ("interpolation", "easing", "type", "handle_left_type", "handle_right_type")
_CYCLE = ("mode_before", "mode_after", "cycles_before", "cycles_after")
_POINTS = ("co", "handle_left", "handle_right")
_FREE_HANDLE = bpy.types.Keyframe.bl_rna.properties["handle_left_type"].enum_items["FREE"].value


def is_plain(curve: bpy.types.FCurve) -> bool:
    """Whether its keys alone say what it plays."""
    return bool(len(curve.keyframe_points) and curve.extrapolation == "CONSTANT") and not (
        curve.modifiers or curve.mute
    )


def cycle_of(curve: bpy.types.FCurve) -> dict[str, Any] | None:
    """The settings of its Cycles modifier, if it has one that plays."""
    modifier = next((each for each in curve.modifiers if each.type == "CYCLES" and not each.mute), None)
    return {name: getattr(modifier, name) for name in _CYCLE} if modifier else None


def set_cycle(curve: bpy.types.FCurve, settings: dict[str, Any] | None) -> None:
    """With no settings, each repeat carries on from the last, which suits travel and closed curves alike."""
    modifier = curve.modifiers.new("CYCLES")
    for name, value in (settings or dict.fromkeys(("mode_before", "mode_after"), "REPEAT_OFFSET")).items():
        setattr(modifier, name, value)


def patch(curve: bpy.types.FCurve, frames: Array, values: Array, changed: Array) -> None:
    """Key the changed ones of some consecutive frames.

    Keys outside those stretches stay. Between a stretch and the nearest such key the old curve is sampled on every
    frame, which keeps its shape whatever its interpolation.
    """
    points = curve.keyframe_points
    if np.array_equal(read_array(points, "co", 2)[:, 0], frames):
        _move_keys(points, values, changed)
        return
    old = _read_keys(points)
    times = old["co"][:, 0]
    keyed, kept, bounding = changed.copy(), np.ones(len(times), bool), np.zeros(len(times), bool)
    for start, stop in runs(changed):
        low = _nearest(times[times <= frames[start] - 1], np.max, frames[start] - 2)
        high = _nearest(times[times >= frames[stop - 1] + 1], np.min, frames[stop - 1] + 2)
        kept &= (times <= low) | (times >= high)
        keyed |= (frames > low) & (frames < high)
        bounding |= (times == low) | (times == high)
    # An automatic handle would turn towards its new neighbour, and bend the curve on its other side too.
    old["handle_left_type"][bounding] = old["handle_right_type"][bounding] = _FREE_HANDLE
    values = values.copy()
    values[keyed & ~changed] = values_at(curve, frames[keyed & ~changed])

    points.clear()
    append_keys(curve, np.column_stack([frames[keyed], values[keyed]]).astype(np.float32))
    if kept.any():
        new = _read_keys(points)
        order = np.argsort(np.concatenate([new["co"][:, 0], times[kept]]))
        _write_keys(points, {name: np.concatenate([column, old[name][kept]])[order] for name, column in new.items()})


def shift(curve: bpy.types.FCurve, frames: int) -> None:
    for name in _POINTS if frames else ():
        moved = read_array(curve.keyframe_points, name, 2)
        moved[:, 0] += frames
        curve.keyframe_points.foreach_set(name, moved.reshape(-1))


def trim(curve: bpy.types.FCurve, frames: Array) -> None:
    """Remove a plain curve's keys outside some consecutive frames, on which it plays as before."""
    times = read_array(curve.keyframe_points, "co", 2)[:, 0]
    if frames[0] <= times[0] and times[-1] <= frames[-1]:
        return
    if len(times) == 1:
        shift(curve, round(frames[0] - times[0]))
        return
    ends = np.zeros(len(frames), bool)
    ends[0], ends[-1] = (
        times[0] < frames[0] and frames[0] not in times,
        frames[-1] < times[-1] and frames[-1] not in times,
    )
    if times[-1] < frames[0] or frames[-1] < times[0]:
        value = curve.evaluate(float(frames[0]))
        curve.keyframe_points.clear()
        append_keys(curve, np.array([[frames[0], value]], np.float32))
        return
    if ends.any():
        patch(curve, frames, np.array(values_at(curve, frames)), ends)
    keys = _read_keys(curve.keyframe_points)
    kept = np.flatnonzero((frames[0] <= keys["co"][:, 0]) & (keys["co"][:, 0] <= frames[-1]))
    keys["handle_left_type"][kept[[0, -1]]] = keys["handle_right_type"][kept[[0, -1]]] = _FREE_HANDLE
    _write_keys(curve.keyframe_points, {name: column[kept] for name, column in keys.items()})


def values_at(curve: bpy.types.FCurve, frames: Array) -> Array:
    if is_plain(curve):
        times, values = read_array(curve.keyframe_points, "co", 2).T.astype(float)
        if len(times) == 1 or np.array_equal(times, frames):
            return np.broadcast_to(values, len(frames))
        at = np.minimum(np.searchsorted(times, frames), len(times) - 1)
        if (times[at] == np.clip(frames, times[0], times[-1])).all():
            return values[at]
    return np.array([curve.evaluate(frame) for frame in frames.tolist()])


def _move_keys(points: bpy.types.FCurveKeyframePoints, values: Array, changed: Array) -> None:
    """The quick way, for a curve that has a key on every frame already."""
    rise = np.where(changed, values - read_array(points, "co", 2)[:, 1], 0.0)
    for name in _POINTS:
        moved = read_array(points, name, 2)
        moved[:, 1] += rise
        points.foreach_set(name, moved.reshape(-1))
    points.handles_recalc()


def _nearest(times: Array, pick: Callable[[Array], float], otherwise: float) -> float:
    return pick(times) if len(times) else otherwise


def _write_keys(points: bpy.types.FCurveKeyframePoints, keys: dict[str, Array]) -> None:
    points.clear()
    points.add(len(keys["co"]))
    for name, column in keys.items():
        points.foreach_set(name, column.reshape(-1))
    points.handles_recalc()


def _read_keys(points: bpy.types.FCurveKeyframePoints) -> dict[str, Array]:
    return (
        {name: read_array(points, name, 2) for name in _POINTS}
        | {name: read_array(points, name) for name in _FLOATS}
        | {name: read_array(points, name, dtype=np.int32) for name in _CHOICES}
    )
