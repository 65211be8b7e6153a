"""A foot between two footprints on a ground mesh: its roll off one and onto the next, and its way through the air."""

from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import LEVEL, UP, Array, cross, dot, length, unit
from ..motion.kinematics import Pose
from ..motion.signals import accumulate, envelope, inside, smoothstep
from ..solve.two_bone_ik import turn
from .footprints import LEAST_LEDGE_M
from .ground_query import GroundQuery
from .limbs import Foot

LONGEST_SWING_S = 1.2
# For the standard figure: the gaps over even ground, over a nosing and before a riser.
_LEVEL_GAP_M, _NOSING_GAP_M, _RISER_GAP_M = 0.016, 0.025, 0.015
_DETOURS_M = np.array([0.0, 0.04, 0.08, 0.13, 0.2])
_EFFORTS = np.array([1.0, 4.0, 1.0])  # of accelerating along each axis: a sudden rise shows in the knee
_GAP_EASE_S, _TENSION_S, _LEDGE_SPACING_M = 0.1, 0.08, 0.03
_HEEL_LIFT, _TOES_FIRST = np.radians(28), np.radians(16)
_HEEL_LIFT_S, _HEEL_DOWN_S, _TOES_EASE_S = 0.3, 0.17, 0.15
_STAIR_SWING_S, _MOST_EARLY_S = 0.55, 0.13
_FORWARD_UP, _FORWARD_DOWN = (0.12, 1.0), (0.0, 0.93)  # the part of a swing in which the foot travels
_RISES_M = (0.04, 0.3)
_BALL_BORNE = (0.55, 0.8)


class Swing(NamedTuple):
    """The foot is planted from frame `since` to `first`, and again from `last` to `until`.

    It ends `rise` higher, and may pass `over_ledge`. `borne` is the share of the foot that each footprint bears.
    """

    since: int
    first: int
    last: int
    until: int
    rise: float
    over_ledge: bool
    borne: tuple[float, float]

    @property
    def inner(self) -> slice:
        return slice(self.first + 1, self.last)


def crosses_ledge(query: GroundQuery, start: Array, end: Array) -> bool:
    scale = query.figure.leg_scale
    line = np.linspace(start, end, int(length(end - start) / (_LEDGE_SPACING_M * scale)) + 2)
    return bool(np.abs(np.diff(query.ground.under(line))).max() > LEAST_LEDGE_M * scale)


def lengthened(swing: Swing, stance: Array, other: Array, fps: float) -> Swing:
    """The foot has further to go at a ledge, so it spends less time on the lower tread, while the `other` is down.

    The `stance` is shortened in place.
    """
    first, last = swing.first, swing.last
    if not (swing.over_ledge and stance[first] and stance[last]):
        return swing
    for _ in range(min(round(_MOST_EARLY_S * fps), round(_STAIR_SWING_S * fps) - (last - first))):
        if swing.rise > 0 and other[max(first - 2, 0)] and first - swing.since > _MOST_EARLY_S * fps:
            stance[first], first = False, first - 1
        elif swing.rise < 0 and other[min(last + 1, len(other) - 1)] and swing.until - last > _MOST_EARLY_S * fps:
            stance[last], last = False, last + 1
    return swing._replace(first=first, last=last)


def progress(query: GroundQuery, ankles: Array, swing: Swing) -> Array:
    """From 0 to 1 over its frames in the air, in step with the foot's own travel."""
    gone = accumulate(length(np.diff(ankles[swing.first : swing.last + 1] * LEVEL, axis=0)))
    gone += _LEDGE_SPACING_M * query.figure.leg_scale * smoothstep(np.linspace(0, 1, len(gone)), 0, 1)
    return gone[1:-1] / gone[-1]


def over_ledge(ankles: Array, moves: Array, swing: Swing) -> Array:
    """What to add (n, 3) to the `moves` (n + 2, 3) of the `ankles`, from one footprint to the next.

    Going up, the foot sets off late, and going down it arrives early. It never swings past, into the next riser.
    """
    shares, path = np.linspace(0, 1, len(ankles)), ankles + moves - ankles[0] - moves[0]
    way, forward = unit(path[-1] * LEVEL), smoothstep(shares, *(_FORWARD_UP if swing.rise > 0 else _FORWARD_DOWN))
    heights = moves[0, 1] + smoothstep(shares, 0, 1) * (moves[-1, 1] - moves[0, 1])
    return (np.outer(path[-1] @ way * forward - path @ way, way) + np.outer(heights - moves[:, 1], UP))[1:-1]


def roll_for_stairs(query: GroundQuery, foot: Foot, pose: Pose, swings: list[Swing], stance: Array) -> Array:
    """The heel lifts before a step up or down. The foot lands flat on a higher tread, and toes first on a lower one.

    It is turned about its ankle, in place. Returns the ankle's move (frames, 3) that keeps it on its ball or heel.
    """
    figure, fps, end, frames = query.figure, query.fps, foot.limb.end, np.arange(len(stance))
    rotation, rest, sole = pose.rotations[:, end].copy(), figure.skeleton.rest, foot.points.rest
    pitch, extra = -np.arcsin(np.clip(quat.rotate(rotation, figure.forward)[:, 1], -1, 1)), np.zeros(len(frames))

    def raise_to(angle: float, start: float, peak: float, stop: float) -> None:
        weights = smoothstep(frames, start - 1e-6, peak) * (1 - smoothstep(frames, peak, stop + 1e-6))
        np.maximum(extra, weights * (angle - pitch), out=extra)

    for since, first, last, until, rise, at_ledge, borne in swings:
        size, air = smoothstep(np.array(abs(rise) / figure.leg_scale), *_RISES_M), last - first
        if not size or air > LONGEST_SWING_S * fps or not (at_ledge or rise > 0):
            continue
        # Going down, toes that overhang their tread have nothing to roll on.
        leaving, landing = size * (smoothstep(np.array(borne), *_BALL_BORNE) if rise < 0 else np.ones(2))
        if stance[first]:
            lifts_from = max(first - _HEEL_LIFT_S * fps, (since + first) / 2)
            raise_to(_HEEL_LIFT * leaving, lifts_from, first + 0.1 * air, first + 0.7 * air)
        if at_ledge and stance[last]:
            is_down_by = min(last + _HEEL_DOWN_S * fps, (last + until) / 2)
            raise_to(_TOES_FIRST * landing * (rise < 0), first + 0.2 * air, last - 0.1 * air, is_down_by)

    axis, ahead = quat.rotate(rotation, cross(figure.up, figure.forward)), dot(sole, figure.forward)
    ball = rest[foot.toes] if foot.toes is not None else sole[ahead.argmax()]
    on_heel = np.clip(-pitch, 0, extra)
    moves = np.zeros((len(frames), 3))
    for pivot, angle in ((sole[(ahead + dot(sole, figure.up)).argmin()], on_heel), (ball, extra - on_heel)):
        lever = quat.rotate(rotation, rest[end] - pivot)
        moves += quat.rotate(quat.from_axis_angle(axis, angle), lever) - lever
    turn(pose, foot.limb.end_joints, end, quat.from_axis_angle(axis, extra))
    if foot.toes is not None:
        bend = (extra - on_heel) * (1 - inside(~stance, _TOES_EASE_S * fps))
        turn(pose, figure.anatomy.carried(foot.toes), foot.toes, quat.from_axis_angle(axis, -bend))
    return moves


def clearing(query: GroundQuery, points: Array, ankles: Array, swing: Swing, heights: Array) -> Array:
    """The smoothest move (n, 3) that takes the foot's points (n, m, 3) clear of the ground on its frames in the air.

    `heights` (n,) are those that it had over its own floor. At a ledge it may also hang back, or reach forward early.
    """
    figure, fps, count = query.figure, query.fps, len(points)
    way = unit((ankles[swing.last] - ankles[swing.first]) * LEVEL)
    eased = inside(np.r_[False, np.ones(count, bool), False], _GAP_EASE_S * fps)[1:-1] * figure.size
    gaps = np.maximum(np.clip(heights, 0, _LEVEL_GAP_M * figure.size), _NOSING_GAP_M * eased * swing.over_ledge)
    if count > LONGEST_SWING_S * fps:
        needs = np.maximum(gaps - query.above_ground(points).min(axis=1), 0.0)
        return np.outer(np.maximum(needs, envelope(needs, 2 * _GAP_EASE_S * fps) * eased / figure.size), UP)
    shares, best = np.linspace(0, 1, count + 2)[1:-1], (np.inf, np.zeros((count, 3)))
    early = shares if swing.rise > 0 else 1 - shares
    bump, uphill = early**2 * (1 - early) ** 3 * 5**5 / 108, way * np.sign(swing.rise)
    margins = np.outer(_RISER_GAP_M * eased**2 / figure.size, uphill)[:, None] * swing.over_ledge
    path = ankles[np.clip(np.arange(swing.first - 1, swing.last + 2), 0, len(ankles) - 1)]
    for detour in _DETOURS_M * figure.leg_scale if swing.over_ledge else (0.0,):
        moves = -np.outer(detour * bump, uphill)
        moved = points + moves[:, None]
        lowest = np.minimum(query.above_ground(moved), query.above_ground(moved + margins)).min(axis=1)
        moves[:, 1] = _taut_over(gaps - lowest, _TENSION_S * fps)
        effort = float((np.diff(path + np.pad(moves, [(2, 2), (0, 0)]), 2, axis=0) ** 2 @ _EFFORTS).sum())
        best = (effort, moves) if effort < best[0] else best
    return best[1]


def _taut_over(needs: Array, tension_frames: float) -> Array:
    """A spline under tension that rests at 0 beyond both ends, and is pushed up until it is nowhere below `needs`."""
    lifts, touching = np.zeros(len(needs)), list[int]()
    if needs.max() <= 0:
        return lifts
    basis = np.pad(np.eye(len(needs)), [(2, 2), (0, 0)])
    bends, slopes = np.diff(basis, 2, axis=0), np.diff(basis, axis=0) / tension_frames
    responses = np.linalg.inv(bends.T @ bends + slopes.T @ slopes)
    for _ in range(2 * len(needs)):
        if (needs - lifts).max() < 1e-6:
            break
        touching.append(int((needs - lifts).argmax()))
        while (pushes := np.linalg.solve(responses[np.ix_(touching, touching)], needs[touching])).min() < 0:
            del touching[int(pushes.argmin())]
        lifts = responses[:, touching] @ pushes
    return np.maximum(lifts, needs)
