"""Choosing where each footprint goes on a ground mesh: whole on a tread, and one tread after the last."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import LEVEL, UP, Array, length, unit
from ..motion.kinematics import Pose
from ..motion.signals import runs
from .ground_query import GroundQuery
from .limbs import Extremity, Foot

# Lengths are for the standard figure.
LEAST_LEDGE_M = 0.045
_SOLE_M, _MARGIN_M, _EVEN_M, _SHORTEST_M, _SAME_PLACE_M = 0.03, 0.018, 0.012, 0.2, 0.05
_SHIN_AHEAD_M = 0.17
_STEEPEST = np.tan(np.radians(42))
_ALONG, _ACROSS = (each.ravel() for each in np.meshgrid(np.linspace(-0.5, 0.5, 11), (-0.5, 0.0, 0.5)))
_BEHIND_M = np.arange(13) * 0.04
_SPACING_M, _MOST_SHIFT_M, _LEAST_STRIDE_M, _EASY_RISE_M, _ON_PATH_M = 0.012, 0.5, 0.35, 0.2, 0.12
# The costs of a foot wholly in the air, of a tread left out, of a step twice or not at all as long, and of a high one.
_UNBORNE, _SKIPPED, _STRETCH_ON_LEVEL, _STRETCH_ON_STAIRS, _MOST_FOR_RISE = 20.0, 12.0, 24.0, 4.0, 8.0
_ENOUGH_BORNE, _NUDGES_M, _NUDGE_COST_M = 0.55, np.linspace(-0.1, 0.1, 9), 0.4


class Footprint(NamedTuple):
    """A foot or a hand is there on frames `start` to `stop` - 1, or in the air over it as the clip begins or ends.

    `centre` (3,) is under its middle, and `axes` (2, 2) are its length and its width, as x and z.
    `way` (2,) is the direction that it came in.
    """

    start: int
    stop: int
    centre: Array
    axes: Array
    way: Array


class Support(NamedTuple):
    """For each place, the `heights` of a footprint's centre, its `slopes` (n, 2), and the share of it that is `borne`.

    `ledges` is the height of any just behind it.
    """

    heights: Array
    slopes: Array
    borne: Array
    ledges: Array


def footprints_of(query: GroundQuery, limb: Extremity, pose: Pose, stance: Array) -> list[Footprint]:
    """Stances on one spot share one, and so do the frames between them."""
    figure, points, found = query.figure, limb.points.place(pose), list[Footprint]()
    spans = runs(stance)
    spans = [(0, 1)] * (not stance[0]) + spans + [(len(stance) - 1, len(stance))] * (not stance[-1])
    for start, stop in spans:
        own = points[start:stop]
        flattest, base = int(own[..., 1].mean(axis=1).argmin()), float(np.median(own[..., 1].min(axis=1)))
        rotation = pose.rotations[start + flattest, limb.limb.end]
        aside = quat.rotate(rotation, np.cross(figure.up, figure.forward))
        frame = unit(np.array([np.cross(aside, UP), aside * LEVEL]))[:, ::2]
        is_sole = limb.points.rest @ figure.up < (limb.points.rest @ figure.up).min() + 3 * _SOLE_M * figure.size
        outline = np.vstack([own[flattest, is_sole], own[own[..., 1] < base + _SOLE_M * figure.size]])[:, ::2] @ frame.T
        if isinstance(limb, Foot):  # a shin leans further forward than a short foot goes
            ankle = pose.positions[start + flattest, limb.limb.end, ::2] @ frame.T
            outline = np.vstack([outline, ankle + np.array([_SHIN_AHEAD_M * figure.size, 0])])
        centre = np.insert((outline.min(axis=0) + outline.max(axis=0)) / 2 @ frame, 1, base)
        sizes = np.maximum(np.ptp(outline, axis=0), _SHORTEST_M * figure.leg_scale * np.array([1, 0.3]))
        came = centre - found[-1].centre if found else np.zeros(3)
        if found and length(came) < _SAME_PLACE_M * figure.leg_scale:
            found[-1] = found[-1]._replace(stop=stop)
        else:
            way = unit(came[::2]) if length(came[::2]) > 2 * _SAME_PLACE_M * figure.leg_scale else frame[0]
            found.append(Footprint(start, stop, centre, frame * (sizes + 2 * _MARGIN_M * figure.size)[:, None], way))
    return found


def support_of(query: GroundQuery, footprint: Footprint, shifts: Array) -> Support:
    """For each of the shifts (n, 2). It lies along a slope, and level on the highest part of anything else."""
    figure, outline = query.figure, np.column_stack([_ALONG, _ACROSS]) @ footprint.axes
    samples = np.vstack([outline, -np.outer(_BEHIND_M * figure.leg_scale, footprint.way)])
    found = query.ground.under(footprint.centre + np.insert(shifts[:, None] + samples, 1, 0, axis=-1))
    heights, ledges = found[:, : len(outline)], np.abs(np.diff(found[:, len(outline) :])).max(axis=1)
    slopes = heights @ np.linalg.pinv(outline).T
    tilted = heights - slopes @ outline.T
    on_level, on_slope = (
        np.exp(-(((each.max(axis=1, keepdims=True) - each) / (_EVEN_M * figure.size)) ** 2)).mean(axis=1)
        for each in (heights, tilted)
    )
    is_sloped = (on_slope > on_level) & (length(slopes) < _STEEPEST)
    return Support(
        np.where(is_sloped, tilted.max(axis=1), heights.max(axis=1)),
        slopes * is_sloped[:, None],
        np.where(is_sloped, on_slope, on_level),
        ledges * (ledges > LEAST_LEDGE_M * figure.leg_scale),
    )


def plan_shifts(query: GroundQuery, footprints: Sequence[Footprint], keeps_path: bool, climbs: bool) -> Array:
    """(n, 2) how far each moves, by dynamic programming over them in the order of their landing.

    Steps get shorter or longer, and later ones go with them, unless the walk `keeps_path`.
    One that `climbs` already keeps its level steps level, and its others rising or falling.
    """
    scale, order = query.figure.leg_scale, sorted(range(len(footprints)), key=lambda at: footprints[at].start)
    shifts, totals, heights, last, trail = np.zeros((1, 2)), np.zeros(1), None, footprints[order[0]], []
    for each in (footprints[at] for at in order):
        stride = abs(float((each.centre - last.centre)[::2] @ each.way))
        best, spacing = shifts[totals.argmin()], _SPACING_M * scale
        along = np.arange(-_MOST_SHIFT_M * scale - 0.8 * min(stride, 2 * scale), _MOST_SHIFT_M * scale, spacing)
        aside = (best - (best @ each.way) * each.way) * (0.5 if keeps_path else 1)
        tried = np.vstack([np.zeros(2), best, aside + np.outer(best @ each.way + along, each.way)])
        support = support_of(query, each, tried)
        rises = (support.heights - (support.heights if heights is None else heights[:, None])) / scale
        stretch = length(tried - shifts[:, None]) / max(stride, _LEAST_STRIDE_M * scale)
        steps = totals[:, None] + _step_costs(stretch, np.abs(rises), support.ledges / scale)
        if climbs and heights is not None and min(each.stop - each.start, last.stop - last.start) > 1:
            steps += _SKIPPED * ((rises - (each.centre - last.centre)[1] / scale) / _EASY_RISE_M) ** 2
        trail.append((tried, steps.argmin(axis=0)))
        away = (length(tried) / (_ON_PATH_M * scale)) ** 2
        if keeps_path or not each.start:
            away *= np.clip((each.stop - each.start) / query.fps, 0.5, 4.0)
        else:
            away = 0.2 * np.minimum(away, 1)
        shifts, heights, last = tried, support.heights, each
        totals = steps.min(axis=0) + _UNBORNE * (1 - support.borne) ** 2 + away
    chosen, planned = int(totals.argmin()), np.zeros((len(order), 2))
    for at, (tried, sources) in zip(order[::-1], trail[::-1], strict=True):
        planned[at], chosen = tried[chosen], sources[chosen]
    return planned


def _step_costs(stretch: Array, rises: Array, ledges: Array) -> Array:
    """Level steps resist change most, or a walk would dawdle to put off its stairs."""
    treads = np.divide(rises, ledges, out=np.zeros(rises.shape), where=ledges > 0)
    ease = np.where(treads > 0.5, 1.0, np.clip(rises / _EASY_RISE_M - 0.5, 0, 1))
    costs = (_STRETCH_ON_LEVEL + ease * (_STRETCH_ON_STAIRS - _STRETCH_ON_LEVEL)) * stretch * (stretch + 0.12)
    costs += _SKIPPED * np.clip(treads - 1.3, 0, 3) * np.minimum(rises / _EASY_RISE_M, 1) ** 2
    return costs + np.minimum((2 * np.maximum(rises / _EASY_RISE_M - 1, 0)) ** 2, _MOST_FOR_RISE) * (
        np.abs(treads - 1) > 0.3
    )


def nudged(query: GroundQuery, footprint: Footprint, shift: Array) -> tuple[Array, Support]:
    """The shift, or one nearby if it leaves the footprint on an edge, as along a kerb; and its one support."""
    tried = shift[None]
    if (support := support_of(query, footprint, tried)).borne[0] < _ENOUGH_BORNE:
        nudges = np.stack(np.meshgrid(_NUDGES_M, _NUDGES_M), axis=-1).reshape(-1, 2)
        tried = shift + nudges * query.figure.leg_scale
        support = support_of(query, footprint, tried)
        best = int((np.minimum(support.borne, 1.3 * _ENOUGH_BORNE) - length(nudges) / _NUDGE_COST_M).argmax())
        return tried[best], Support(*(each[best] for each in support))
    return shift, Support(*(each[0] for each in support))
