"""A time warp of a range of frames."""

import re
from dataclasses import replace

import numpy as np

from ..errors import KinetiqError
from ..motion.arrays import Array, length
from ..motion.clip import MAX_JOINT_FRAMES, Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.resample import interpolate, sample
from ..motion.signals import accumulate, inside, smoothstep, to_frames, to_steps
from ..motion.surface import Body
from ..refine.ground_query import NEAR_FLOOR_M, GroundQuery
from ..refine.metrics import SHORTEST_FRAMES
from ..refine.passes.foot_lock import Lock
from ..refine.rest import on_own_rest
from ..refine.settings import LockSettings
from ..refine.sliding import support_speeds
from .declaration import Edited
from .direction_settings import RetimeSettings
from .scope import EditScope

_SUBSTEPS = 16
_SPEEDS = 0.01, 100
_BISECTIONS = 50
_UNSEEN, _SLID, _STILL_M_S = 0.007, 0.03, 0.4  # all in m/s
_SETTLE_S = 0.05
_EXAMPLES = "Give speeds, such as '1, 0.3, 1', or old and new frames, such as '20:30, 45:50'."


def retime(clip: Clip, body: Body | None, settings: RetimeSettings, scope: EditScope) -> Edited:
    if scope.first == scope.last:
        raise KinetiqError("One frame has no timing to change. Choose a range of two or more.")
    if settings.length and settings.factor != 1:
        raise KinetiqError("Factor and Length each give the new length. Set only one of the two.")
    within = _through_pairs(clip, settings, scope) if ":" in settings.curve else _by_speeds(clip, settings, scope)
    at = np.r_[np.arange(scope.first), scope.first + within, np.arange(scope.last + 1, clip.frames)]
    loop = clip.loop and (int(np.abs(at - clip.loop[0]).argmin()), int(np.abs(at - clip.loop[1]).argmin()))
    changed = (at > scope.first - (scope.first == 0)) & (at < scope.last + (scope.last == clip.frames - 1))
    return _replanted(clip, replace(sample(clip, at), loop=loop), at, changed, body, scope), ()


def _replanted(old: Clip, new: Clip, at: Array, changed: Array, body: Body | None, scope: EditScope) -> Clip:
    """New frames that fall just before a landing show a foot that skims the floor. Feet that slid already are left."""
    if min(old.frames, changed.sum()) < SHORTEST_FRAMES:
        return new
    standing, query, was = scope.query_for(old, body)
    retimed = new if standing is old else replace(sample(standing, at), loop=new.loop)
    pose, figure = world_pose(retimed), query.figure
    if _sliding(query, was) > _SLID or (slide := _sliding(query, pose)) < _UNSEEN:
        return new
    stances = {}
    for role, points in figure.supports.items():
        part = query.contact(points, was)
        still = to_steps(part.lowest < NEAR_FLOOR_M * figure.size) & (
            length(part.slip) * old.fps < _STILL_M_S * figure.size
        )
        stances[role] = np.interp(at, np.arange(old.frames), to_frames(still)) > 0.5
    anchored = ~changed
    anchored[[0, -1]] = True  # so that a loop stays closed
    Lock(query, LockSettings(), figure.feet, anchored, moves_pelvis=False).apply(pose, stances)
    weights = inside(~anchored, _SETTLE_S * old.fps)
    planted = replace(scope, weights=weights).blend(retimed, with_pose(retimed, pose))
    return on_own_rest(planted, retimed, new) if _sliding(query, world_pose(planted)) < slide else new


def _sliding(query: GroundQuery, pose: Pose) -> float:
    """The mean speed of what the body stands on, for a standard figure."""
    speeds = support_speeds(query, pose)
    return float(np.nansum(speeds) / max(np.isfinite(speeds).sum(), 1) / query.figure.size)


def _by_speeds(clip: Clip, settings: RetimeSettings, scope: EditScope) -> Array:
    """For each new frame of the range, the old one that it shows, counted from the range's first.

    The curve's speeds are spread evenly over the old frames, and all are scaled until the length is met. Where the
    motion goes on beyond the range, the speed eases from and to its own.
    """
    steps, speeds = scope.last - scope.first, _numbers(settings.curve) if settings.curve.strip() else np.ones(1)
    if not ((speeds >= _SPEEDS[0]) & (speeds <= _SPEEDS[1])).all():
        raise KinetiqError(f"The curve is '{settings.curve}'. Give speeds from {_SPEEDS[0]:g} to {_SPEEDS[1]:g}.")
    edges = np.linspace(0, steps, steps * _SUBSTEPS + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    slowness = interpolate(np.pad(-np.log(speeds), 1, mode="reflect"), 1 + middles / steps * (len(speeds) - 1))
    new_steps = settings.length - 1 if settings.length else round(settings.factor * steps * np.exp(slowness).mean())
    _check_length(clip, new_steps, steps)

    ease = min(settings.ease_s * clip.fps * min(1, new_steps / steps), min(steps, new_steps) / 4) + 1e-9
    weights = smoothstep(middles, 0, ease) if scope.first else np.ones(len(middles))
    weights = weights * smoothstep(steps - middles, 0, ease) if scope.last < clip.frames - 1 else weights
    low, high = -20.0, 20.0
    for _ in range(_BISECTIONS):
        scale = (low + high) / 2
        durations = np.exp(weights * (slowness + scale)) / _SUBSTEPS
        low, high = (scale, high) if durations.sum() < new_steps else (low, scale)
    times = accumulate(durations)
    return np.interp(np.linspace(0, times[-1], new_steps + 1), times, edges)


def _through_pairs(clip: Clip, settings: RetimeSettings, scope: EditScope) -> Array:
    """The same, for a monotone cubic through pairs of frames. What follows the last pair keeps its speed."""
    if settings.length or settings.factor != 1:
        raise KinetiqError("A curve of old and new frames gives the length itself. Leave out Factor and Length.")
    text, start, steps = settings.curve, settings.first_frame + scope.first, scope.last - scope.first
    numbers = _numbers(text.replace(":", " "))
    if not re.fullmatch(r"(\s*-?\d+\s*:\s*-?\d+\s*(?:[,;]|\s|$))+\s*", text):
        raise KinetiqError(f"The curve '{text}' cannot be read. {_EXAMPLES}")
    pairs = np.unique(np.r_[[(0, 0)], numbers.reshape(-1, 2) - start], axis=0)
    if pairs[0].any() or pairs[-1, 0] > steps or (np.diff(pairs, axis=0) <= 0).any():
        raise KinetiqError(
            f"The curve '{text}' leaves the range, or does not run forwards. Give old frames from {start + 1} to "
            f"{start + steps}, and new ones after {start} in the same order."
        )
    if pairs[-1, 0] < steps:
        pairs = np.r_[pairs, [pairs[-1] + steps - pairs[-1, 0]]]
    old, new = pairs.T
    _check_length(clip, new[-1], steps)
    spans, rates = np.diff(new), np.diff(old) / np.diff(new)
    around = np.r_[1.0 if scope.first else rates[0], rates, 1.0 if scope.last < clip.frames - 1 else rates[-1]]
    slopes = 2 / (1 / around[:-1] + 1 / around[1:])  # a harmonic mean keeps the curve monotone
    frames = np.arange(new[-1] + 1)
    piece = np.minimum(np.searchsorted(new, frames, side="right") - 1, len(spans) - 1)
    t, rate = (frames - new[piece]) / spans[piece], rates[piece]
    bend = (1 - t) * (slopes[piece] - rate) - t * (slopes[piece + 1] - rate)
    return old[piece] + spans[piece] * t * (rate + (1 - t) * bend)


def _numbers(text: str) -> Array:
    try:
        numbers = np.array(re.sub("[,;]", " ", text).split(), float)
    except ValueError:
        numbers = np.zeros(0)
    if not len(numbers):
        raise KinetiqError(f"The curve cannot be read. {_EXAMPLES}")
    return numbers


def _check_length(clip: Clip, new_steps: float, steps: int) -> None:
    most = MAX_JOINT_FRAMES // len(clip.skeleton) - (clip.frames - steps - 1)
    if not 2 <= new_steps + 1 <= most:
        raise KinetiqError(f"The range would have {new_steps + 1:,.0f} frames. Give it from 2 to {most:,}.")
