"""Hold planted feet still on the floor, and carry swinging ones clear of it."""

from collections.abc import Mapping

import numpy as np

from ..motion.arrays import Array, length, unit
from ..motion.filters import runs
from ..motion.kinematics import Pose
from ..solve.limb import Limb, bones, reach
from .curves import accumulate, blur, bridge, envelope, smoothstep, widen
from .figure import Extremity, Figure
from .roll import steady_foot
from .touch import LEVEL, touch

_FADE_S = 0.3
_CLEARANCE_M = 0.012
_PELVIS_EASE_S = 0.2
_STRAIGHTENING = 0.5
_STEP_S = 0.25
_MOST_HELD_M = 0.09
_MOST_HELD_ALONE_M = 0.25
_EASY_REACH = 0.985
_EDGE_DROP_M = 0.015
_MOST_PELVIS_DROP_M = 0.15


def lock(figure: Figure, pose: Pose, fps: float, stances: Mapping[str, Array]) -> dict[str, Array]:
    stances = _with_steps(figure, pose, fps, stances)
    for foot in figure.feet:
        steady_foot(figure, foot, pose, fps, stances[foot.role])
    spans = [_longest_span(pose, foot.limb) for foot in figure.feet]
    stances = _within_reach(figure, pose, fps, stances, spans)
    for _ in range(2 if figure.has_skin else 1):
        targets = [_target(figure, foot, pose, fps, stances[foot.role]) for foot in figure.feet]
        drops = [
            _drop_to_reach(pose, foot.limb, target, span) * stances[foot.role]
            for foot, target, span in zip(figure.feet, targets, spans, strict=True)
        ]
        drop = np.minimum(np.max(drops, axis=0), _MOST_PELVIS_DROP_M * figure.stride)
        pose.positions[:, figure.body_joints, 1] -= envelope(drop, _PELVIS_EASE_S * fps)[:, None]
        for foot, target, span in zip(figure.feet, targets, spans, strict=True):
            out = target - pose.positions[:, foot.limb.upper]
            excess = envelope(np.maximum(length(out) - span, 0.0), 0.05 * fps) * ~stances[foot.role]
            reach(pose, foot.limb, target - unit(out) * excess[:, None])
    return stances


def _with_steps(figure: Figure, pose: Pose, fps: float, stances: Mapping[str, Array]) -> dict[str, Array]:
    """Where a planted foot slides too far to be held in one place, make a step of the quickest part of the slide."""
    kept, half = {role: stance.copy() for role, stance in stances.items()}, max(1, round(_STEP_S * fps / 2))
    for foot, other in zip(figure.feet, figure.feet[::-1], strict=True):
        slip = touch(figure, foot.probes, pose, fps).slip / figure.stride
        path, speed = accumulate(slip), length(blur(slip, half / 2))
        alone = widen(~kept[other.role], half + 1)[1:]
        waiting = runs(kept[foot.role])
        while waiting:
            start, stop = waiting.pop()
            strayed = length(path[start:stop] - path[start:stop].mean(axis=0)).max()
            choice = (speed * (~alone | (strayed > _MOST_HELD_ALONE_M)))[start : stop - 1]
            if strayed > _MOST_HELD_M and choice.any():
                middle = start + int(choice.argmax())
                lift, land = max(start, middle - half + 1), min(stop, middle + half + 1)
                kept[foot.role][lift:land] = False
                waiting += [part for part in ((start, lift), (land, stop)) if part[1] - part[0] > 1]
    return kept


def _within_reach(
    figure: Figure, pose: Pose, fps: float, stances: Mapping[str, Array], spans: list[Array]
) -> dict[str, Array]:
    """Let a foot land later or leave sooner where holding it would drag the pelvis down."""
    kept = {role: stance.copy() for role, stance in stances.items()}
    for foot, other, span in zip(figure.feet, figure.feet[::-1], spans, strict=True):
        stance, helped = kept[foot.role], kept[other.role]
        drop = _drop_to_reach(pose, foot.limb, _target(figure, foot, pose, fps, stance), span)
        for start, stop in runs(stance):
            strained = drop > np.median(drop[start:stop]) + _EDGE_DROP_M * figure.stride
            for edge, inward in ((start, 1), (stop - 1, -1)):
                flies = not helped[edge] and 0 < edge < len(stance) - 1 and not figure.has_skin
                for frame in range(edge, edge + inward * ((stop - start) // 3), inward):
                    if not strained[frame] or not (flies or helped[frame + inward]):
                        break
                    stance[frame] = False
    return kept


def _target(figure: Figure, foot: Extremity, pose: Pose, fps: float, stance: Array) -> Array:
    sole = touch(figure, foot.probes, pose, fps)
    offset = -accumulate(sole.slip)
    for start, stop in runs(stance):
        offset[start:stop] -= offset[start:stop].mean(axis=0)
    offset[:, 1] = -sole.lowest
    offset = bridge(offset, stance, _FADE_S * fps)
    swing = smoothstep(blur(1.0 * ~stance, 0.03 * fps), 0.4, 1.0) * ~stance
    speed = length(np.gradient((pose.positions[:, foot.limb.end] + offset) * LEVEL, axis=0)) * fps / figure.stride
    clearance = _CLEARANCE_M * figure.size * swing * smoothstep(speed, 0.0, 0.2)
    short = np.maximum(clearance - sole.lowest - offset[:, 1], 0.0)
    offset[:, 1] += np.maximum(short, envelope(short, 0.07 * fps) * swing)
    return pose.positions[:, foot.limb.end] + offset


def _longest_span(pose: Pose, limb: Limb) -> Array:
    """How far the limb may reach: part of the way to straight, since the last of it makes the knee snap."""
    upper, lower = bones(pose, limb)
    span = length(upper + lower)
    full = length(upper) + length(lower)
    return np.maximum(span + _STRAIGHTENING * (full - span), _EASY_REACH * full)


def _drop_to_reach(pose: Pose, limb: Limb, target: Array, span: Array) -> Array:
    out = pose.positions[:, limb.upper] - target
    return np.maximum(out[:, 1] - np.sqrt(np.maximum(span**2 - out[:, 0] ** 2 - out[:, 2] ** 2, 0.0)), 0.0)
