"""Carry a clip over slopes and stairs: its footprints are put on the ground, and its swings and its body follow."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...motion import quat
from ...motion.arrays import LEVEL, UP, Array, cross, length
from ...motion.kinematics import Pose
from ...motion.signals import blur, gaussian, runs, smoothstep, to_frames, widen, without_short
from ...solve.two_bone_ik import bones, turn
from ..footprints import Footprint, footprints_of, nudged, plan_shifts
from ..ground import Ground
from ..ground_query import FLOATING_M, NEAR_FLOOR_M, GroundQuery, Stances
from ..limbs import Extremity, Foot
from ..swings import LONGEST_SWING_S, Swing, clearing, crosses_ledge, lengthened, over_ledge, progress, roll_for_stairs
from .foot_lock import height_to_spare, longest_span, lower_to_reach, reach_softly
from .root_drift import travelling_joints

_RESTING_SPEED_M_S = 0.2
_CLIMBING_REST_M_S, _SHORTEST_REST_S, _BLUR_S = 0.3, 0.1, 0.03
_SAME_CLIMB = 0.6  # the correlation of the clip's own heights with the mesh's
_BODY_EASE_S, _DROP_EASE_S, _REACHING_S = 0.2, 0.23, 0.07
_DROP_ROUNDS, _DROP_RATE = 150, 1.8
_SWING_SHARE = 0.15  # of a planted foot's say in the body's height
_REACH_AT_LEDGE = 0.975  # a straighter knee snaps as its foot leaves or meets a tread
_TIE_M = 0.001
_LYING_M = (0.2, 0.35)  # the height of the pelvis
_LEAN, _LEANING_M_S, _LEAN_EASE_S = np.radians(11), 0.3, 0.3
_STEEP_STRIDE_M, _HIGH_STEP_M = 0.15, (0.33, 0.45)
_SOLE_M, _SOLE_SPACING_M = 0.035, 0.015


def with_whole_soles(query: GroundQuery) -> GroundQuery:
    """A sole's outermost points do for a level floor, but an edge can come between them."""
    figure, feet = query.figure, []
    if query.ground.is_level:
        return query
    for foot in figure.feet:
        rest = foot.points.rest
        heights, aside = rest @ figure.up - foot.points.radii, rest @ cross(figure.up, figure.forward)
        low = np.flatnonzero(heights < heights.min() + _SOLE_M * figure.size)
        low, middle = low[np.argsort(rest[low] @ figure.forward)], (aside[low].min() + aside[low].max()) / 2
        sides = (low[aside[low] <= middle], low[aside[low] >= middle]) if figure.has_skin else (low,)
        pairs = np.array([pair for side in sides for pair in pairwise(side)], int).reshape(-1, 2)
        feet.append(replace(foot, points=foot.points.filled(pairs, _SOLE_SPACING_M * figure.size)))
    return replace(query, figure=replace(figure, feet=tuple(feet)))


def follows_ground(query: GroundQuery, pose: Pose) -> bool:
    """Whether the clip's footprints lie more evenly on the mesh than on a level floor."""
    spreads = []
    for ground in (query.ground, Ground()):
        soles = [replace(query, ground=ground).contact(foot.points, pose) for foot in query.figure.feet]
        slow = _RESTING_SPEED_M_S * query.figure.leg_scale / query.fps
        heights = np.concatenate([sole.lowest[1:][length(sole.slip) < slow] for sole in soles])
        spreads.append(np.abs(heights - np.median(heights)).mean() if len(heights) else 0.0)
    return bool(spreads[0] < spreads[1] - _TIE_M * query.figure.size)


def keep_aloft(query: GroundQuery, pose: Pose, may_lift: bool) -> float:
    """How high a hovering or seated body's feet are. One that a ground mesh would bury is carried over it first."""

    def heights() -> Array:
        return np.min([query.lowest(foot.points, pose) for foot in query.figure.feet], axis=0)

    if may_lift and heights().min() < 0 and not query.ground.is_level:
        query.raise_body(pose, _under_body(query, pose))
    return float(np.median(heights()))


def _under_body(query: GroundQuery, pose: Pose) -> Array:
    return gaussian(query.ground.under(pose.positions[:, query.figure.pelvis]), _BODY_EASE_S * query.fps)


def fit_climb(query: GroundQuery, pose: Pose, keeps_path: bool) -> bool:
    """Whether the clip already rises and falls with the mesh. If so, it is moved by what the two still differ by."""
    figure, level = query.figure, replace(query, ground=Ground())
    stances = {each.role: np.zeros(len(pose.positions), bool) for each in figure.extremities}
    own, under, gaps = np.zeros((3, len(figure.feet), len(pose.positions)))
    for index, foot in enumerate(figure.feet):
        sole, points = level.contact(foot.points, pose), foot.points.place(pose)
        speed = np.hypot(length(sole.slip), np.diff(sole.lowest)) * query.fps / figure.leg_scale
        resting = without_short(blur(speed, _BLUR_S * query.fps) < _CLIMBING_REST_M_S, _SHORTEST_REST_S * query.fps)
        stances[foot.role], own[index], gaps[index] = to_frames(resting), sole.lowest, query.lowest(foot.points, pose)
        under[index] = np.median(query.ground.under(points), axis=1)
    down = np.array([stances[foot.role] for foot in figure.feet])
    if not down.any() or min(np.ptp(own[down]), np.ptp(under[down])) < FLOATING_M * figure.leg_scale:
        return False
    if np.corrcoef(own[down], under[down])[0, 1] < _SAME_CLIMB:
        return False
    hovers = [gap[start:stop].min() for gap, flags in zip(gaps, down, strict=True) for start, stop in runs(flags)]
    if max(*hovers, -gaps.min()) > NEAR_FLOOR_M * figure.size:
        fit_to_ground(query, pose, stances, keeps_path, climbs=True)
    return True


def fit_to_ground(query: GroundQuery, pose: Pose, stances: Stances, keeps_path: bool, climbs: bool = False) -> None:
    """Move a pose from the floor at height 0 to the query's ground. A footprint moves rigidly, so its lock holds.

    A clip that `climbs` has heights of its own, and keeps its feet's roll and its lean.
    """
    figure, fps, frames = query.figure, query.fps, len(pose.positions)
    limbs = [each for each in figure.extremities if isinstance(each, Foot) or stances[each.role].any()]
    spans, under = [longest_span(pose, each.limb) for each in limbs], _under_body(query, pose) * (not climbs)
    gliding = to_frames(np.broadcast_to(query.gliding, frames - 1))
    down = [stances[each.role] & ~gliding for each in limbs]
    prints = [footprints_of(query, each, pose, stance) for each, stance in zip(limbs, down, strict=True)]
    shifts = np.split(plan_shifts(query, prints[0] + prints[1], keeps_path, climbs), [len(prints[0])])
    feet = [_Placing(query, pose, limbs[at], down[at], down[1 - at], climbs) for at in (0, 1)]
    placed = [each.onto(own, moves, under) for each, own, moves in zip(feet, prints, shifts, strict=False)]
    for foot, stance in zip(figure.feet, down, strict=False):
        stances[foot.role] &= stance | gliding

    floors, bearing = np.array([moves for moves, _ in placed]), np.array(down[:2]) + _SWING_SHARE
    carried = floors.mean(axis=0)
    carried[:, 1] = np.average(floors[..., 1], axis=0, weights=bearing)
    carried = gaussian(carried, _BODY_EASE_S * fps)
    upright = np.maximum(smoothstep(pose.positions[:, figure.pelvis, 1] / figure.leg_scale, *_LYING_M), climbs)
    carried[:, 1] = under + upright * (carried[:, 1] - under)
    for hand, stance, own in zip(limbs[2:], down[2:], prints[2:], strict=True):
        with_body = np.array([carried[(each.start + each.stop) // 2, ::2] for each in own])
        placed.append(_Placing(query, pose, hand, stance, stance, climbs).onto(own, with_body, under, carried))
    pose.positions[:, travelling_joints(query, pose)] += carried[:, None]
    if not climbs and len(limbs) == 2:
        _lean(query, pose, carried[:, 1], np.ptp(floors[..., 1], axis=0))

    targets, drops = [target for _, target in placed], []
    for foot, target, span, stance, placing in zip(figure.feet, targets, spans, down, feet, strict=False):
        whole = sum(length(bone) for bone in bones(pose, foot.limb))
        span = np.where(placing.at_ledges, np.minimum(span, _REACH_AT_LEDGE * whole), span)
        reaching = widen(stance, round(_REACHING_S * fps)) | placing.at_ledges
        drops.append(height_to_spare(pose.positions[:, foot.limb.upper] - target, span) * reaching)
    query.raise_body(pose, -upright * _smooth_over(np.max(drops, axis=0), _DROP_EASE_S * fps))
    lower_to_reach(query, pose, limbs, targets, spans, stances)
    for each, target, span in zip(limbs, targets, spans, strict=True):
        reach_softly(query, pose, each.limb, target, span, stances[each.role])


def _smooth_over(needs: Array, sigma_frames: float) -> Array:
    """A blur of pushes that just reaches the needs. An envelope would keep the body low long after a high step."""
    pushes = np.zeros(len(needs))
    for _ in range(_DROP_ROUNDS):
        pushes = np.maximum(pushes + _DROP_RATE * (needs - blur(pushes, sigma_frames)), 0.0)
    return blur(pushes, sigma_frames)


def _lean(query: GroundQuery, pose: Pose, heights: Array, apart: Array) -> None:
    """From the waist: into a climb, and further over a step that puts the feet far `apart` in height."""
    figure, sigma = query.figure, _LEAN_EASE_S * query.fps
    if (spine := figure.skeleton.roles.get("spine")) is None:
        return
    velocity = blur(np.gradient(pose.positions[:, figure.pelvis] * LEVEL, axis=0), sigma) * query.fps / figure.leg_scale
    rising = blur(smoothstep(np.gradient(heights) * query.fps / figure.leg_scale, 0, _LEANING_M_S), sigma)
    rising += 2 * blur(smoothstep(apart / figure.leg_scale, *_HIGH_STEP_M), sigma)
    ways = velocity / np.maximum(length(velocity), _RESTING_SPEED_M_S)[:, None]
    legs = np.concatenate([foot.limb.joints for foot in figure.feet])
    trunk = np.setdiff1d(figure.anatomy.carried(spine), legs)
    turn(pose, trunk, spine, quat.from_rotvec(_LEAN * rising[:, None] * cross(UP, ways)))


class _Placing:
    """One foot or hand, which it turns in place. `at_ledges` flags its swings over one, or up a steep slope."""

    def __init__(
        self, query: GroundQuery, pose: Pose, limb: Extremity, stance: Array, other: Array, climbs: bool
    ) -> None:
        self._query, self._pose, self._limb, self._climbs = query, pose, limb, climbs
        self._stance, self._other, self.at_ledges = stance, other, np.zeros(len(stance), bool)

    def onto(
        self, prints: list[Footprint], shifts: Array, under: Array, body: Array | None = None
    ) -> tuple[Array, Array]:
        """The move (frames, 3) of the floor that it is on or over, and the place (frames, 3) for its ankle or wrist.

        `under` is the ground's height under the pelvis. A hand that is long in the air goes with the `body`'s move.
        """
        query, pose, limb, end = self._query, self._pose, self._limb, self._limb.limb.end
        own, heights = pose.positions[:, end].copy(), limb.points.place(pose)[..., 1].min(axis=1)
        if not self._climbs:
            prints = [each._replace(centre=each.centre * LEVEL) for each in prints]
        nudges, supports = zip(*(nudged(query, *each) for each in zip(prints, shifts, strict=True)), strict=True)
        places = [
            each.centre * LEVEL + np.insert(shift, 1, support.heights)
            for each, shift, support in zip(prints, nudges, supports, strict=True)
        ]
        for edge, inner in ((0, 1), (-1, -2)) if self._climbs and len(prints) > 1 else ():
            if not self._stance[edge]:  # it is in the air there, and stays so
                places[edge][1] = max(places[edge][1], (prints[edge].centre + places[inner] - prints[inner].centre)[1])
        swings = [
            Swing(
                *(a.start, a.stop - 1, b.start, b.stop - 1),
                rise=float(to[1] - off[1]),
                over_ledge=crosses_ledge(query, off, to),
                borne=(float(left.borne), float(met.borne)),
            )
            for (a, off, left), (b, to, met) in pairwise(zip(prints, places, supports, strict=True))
        ]
        ankles = own.copy()
        if isinstance(limb, Foot) and not self._climbs:
            swings = [lengthened(each, self._stance, self._other, query.fps) for each in swings]
            ankles += roll_for_stairs(query, limb, pose, swings, self._stance)

        # For each frame: the floor's move, the ankle's, and the tilt.
        moves, bases = np.zeros((len(own), 3, 3)), np.zeros(len(own))
        for each, place, support in zip(prints, places, supports, strict=True):
            frames, normal = slice(each.start, each.stop), np.insert(-support.slopes * (not self._climbs), 1, 1.0)
            tilt, bases[frames] = quat.between(UP, normal), each.centre[1]
            moves[frames, 0], moves[frames, 2] = place - each.centre, quat.to_rotvec(tilt)
            moves[frames, 1] = place + quat.rotate(tilt, ankles[frames] - each.centre) - ankles[frames]
        free = np.outer(under, UP) if body is None else body
        for swing in swings:
            first, last, shares = swing.first, swing.last, progress(query, own, swing)
            moves[swing.inner] = moves[first] + shares[:, None, None] * (moves[last] - moves[first])
            bases[swing.inner] = min(bases[first], bases[last])
            whole, is_step = slice(first, last + 1), last - first <= LONGEST_SWING_S * query.fps
            self.at_ledges[whole] |= is_step and (
                swing.over_ledge or swing.rise > _STEEP_STRIDE_M * query.figure.leg_scale
            )
            if is_step and swing.over_ledge:
                moves[swing.inner, 1] += over_ledge(ankles[whole], moves[whole, 1], swing)
            elif not is_step:
                line = free[first] + np.outer(shares, free[last] - free[first])
                moves[swing.inner, :2] += (free[swing.inner] - line)[:, None]
        turn(pose, limb.limb.end_joints, end, quat.from_rotvec(moves[:, 2]))

        ankles += moves[:, 1]
        points = limb.points.place(pose) + (ankles - own)[:, None]
        for swing in (each for each in swings if each.last > each.first + 1):
            ankles[swing.inner] += clearing(query, points[swing.inner], ankles, swing, (heights - bases)[swing.inner])
        return moves[:, 0], ankles
