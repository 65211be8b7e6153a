"""When each foot is planted, from its height and speed, and when a hand or a knee carries the body."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import LEVEL, Array, dot, length
from ..motion.kinematics import Pose
from ..motion.signals import (
    accumulate,
    blur,
    hysteresis,
    runs,
    to_frames,
    to_steps,
    weighted_blur,
    widen,
    without_short,
)
from .ground_query import FIRM_SHARE, FLOATING_M, NEAR_FLOOR_M, GroundContact, GroundQuery, Stances
from .limbs import Figure
from .settings import ContactSettings

GRAVITY_M_S2 = 9.81

# The score is the larger of height and speed, each over its limit. A stance begins under this and lasts until 1.
_ENTER_SCORE = 0.6
_HINT_FACTOR = 0.6
_SPEED_SHARE_OF_TRAVEL = 0.25
_TRAVEL_BLUR_S = 0.15
_NOISE_S = 0.017
_SHORTEST_STANCE_S = 0.07
_SHORTEST_STEP_S = 0.12
_SHORTEST_STEP_M = 0.02
_LOWEST_STEP_M = 0.015
_LEVEL_S = 0.2
_LEVEL_RISE_M = 0.01
_MOST_LIMP_M = 0.03
_LEAST_FALL = 0.1
_LEAST_LONG_FALL = 0.5
_FLIGHT_GRAVITY = 0.7
_LONGEST_SLIDE_M = 0.25
_MOST_SLIDE_EVIDENCE = 0.5
_LONGEST_HOP_S = 0.35
_ON_A_PROP_M_S = 0.15
_LOWEST_FLIGHT_M = 0.06
_CLEAR_M = 0.02
_END_DOWN_M = 0.012
_SUPPORT_HEIGHT_M = 0.06
_SHORTEST_SUPPORT_S = 0.15
_LOW_PELVIS_M = 0.3
_INSERTED_STEP_S = 0.3
_UPRIGHT_SOLE_COSINE = np.cos(np.radians(45))


def find_stances(query: GroundQuery, pose: Pose, hints: Mapping[str, Array], settings: ContactSettings) -> Stances:
    figure, fps = query.figure, query.fps
    if settings.given:
        return _given(figure, hints, len(pose.positions))
    travel = length(blur(np.diff(pose.positions[:, figure.pelvis], axis=0) * LEVEL, _TRAVEL_BLUR_S * fps)) * fps
    speed_limit = settings.speed_m_s * figure.leg_scale + _SPEED_SHARE_OF_TRAVEL * travel
    soles = [query.contact(foot.points, pose) for foot in figure.feet]
    speeds = np.array([length(blur(sole.slip, _NOISE_S * fps)) * fps for sole in soles])
    heights = np.array([_on_steps(sole.lowest) for sole in soles])
    hinted = np.array([to_steps(foot.stance(hints, len(pose.positions))) for foot in figure.feet])
    hint_factor = np.where(hinted, _HINT_FACTOR, 1.0)
    clear = heights - _resting_heights(query, heights, speeds / speed_limit * hint_factor)
    scores = np.maximum(clear / (settings.height_m * figure.leg_scale), speeds / speed_limit) * hint_factor

    planted = np.array([_threshold(score, _SHORTEST_STANCE_S * fps) for score in scores])
    for steps, sole in zip(planted, soles, strict=True):
        _keep_to_firm(steps, sole.firm)
    others = _hands_and_knees(query, pose, planted, speed_limit)
    lying = _on_steps(query.clearance(figure.torso, pose)) < _SUPPORT_HEIGHT_M * figure.leg_scale
    supported = np.any([*planted, *others.values(), lying], axis=0)
    supported |= _clean_flights(query, soles)
    _add_support(query, pose, planted, supported, scores, np.minimum(clear, heights), speeds)
    for steps, sole, rise in zip(planted, soles, clear, strict=True):
        _close_gaps(query, steps, sole.slip, rise)
    feet = {foot.role: steps for foot, steps in zip(figure.feet, planted, strict=True)}
    return {role: to_frames(steps) for role, steps in (feet | others).items()}


def as_contacts(query: GroundQuery, pose: Pose, stances: Stances) -> dict[str, Array]:
    """Stances in a clip's terms: heel and ball apart, and a hand or a knee only if it is ever down."""
    figure = query.figure
    contacts = {role: stance for role, stance in stances.items() if stance.any()}
    for foot in figure.feet:
        ahead = dot(foot.points.rest, figure.forward)
        middle = (ahead.min() + ahead.max()) / 2
        heights = query.above_ground(foot.points.place(pose))
        down = heights < heights.min(axis=1, keepdims=True) + _END_DOWN_M * figure.size
        for role, end in ((foot.role, ahead <= middle), (f"{foot.side}Toes", ahead >= middle)):
            contacts[role] = down[:, end].any(axis=1) & stances[foot.role]
    return contacts


def _given(figure: Figure, contacts: Mapping[str, Array], frames: int) -> Stances:
    knees = {foot.knee_role: contacts.get(foot.knee_role, np.zeros(frames, bool)) for foot in figure.feet}
    return knees | {extremity.role: extremity.stance(contacts, frames) for extremity in figure.extremities}


def _on_steps(heights: Array) -> Array:
    return np.maximum(heights[1:], heights[:-1])


def _threshold(score: Array, shortest_steps: float) -> Array:
    return without_short(hysteresis(score < _ENTER_SCORE, score < 1), shortest_steps)


def _resting_heights(query: GroundQuery, heights: Array, speed_ratio: Array) -> Array:
    """(feet, steps) the height at which each foot comes to rest: captured and generated feet miss the floor."""
    leg_scale, reach = query.figure.leg_scale, _LEVEL_S * query.fps
    lower = heights.min(axis=0)
    may_rest = (heights < FLOATING_M * leg_scale) & (heights < lower + 2 * _MOST_LIMP_M * leg_scale) & (speed_ratio < 2)
    if not may_rest.any():
        return np.zeros_like(heights)
    rise = (heights + widen(-heights.T, round(reach)).T) / leg_scale
    weights = may_rest * np.exp(-np.minimum(rise, FLOATING_M) / _LEVEL_RISE_M) / (speed_ratio + 0.2) ** 4
    common = weighted_blur(lower[None], weights.sum(axis=0)[None], reach)
    own = [weighted_blur(h[None], w[None], reach) if w.any() else common for h, w in zip(heights, weights, strict=True)]
    return np.minimum(own, common + _MOST_LIMP_M * leg_scale)


def _keep_to_firm(planted: Array, firm: Array) -> None:
    """Where a foot is already well planted, its own landing and lift-off are left as they are."""
    for start, stop in runs(planted):
        steps = start + np.flatnonzero(firm[start:stop])
        if len(steps) >= FIRM_SHARE * (stop - start):
            planted[start : steps[0]] = planted[steps[-1] + 1 : stop] = False


def _hands_and_knees(query: GroundQuery, pose: Pose, feet_planted: Array, speed_limit: Array) -> Stances:
    """Flags on steps. A hand that comes to the floor while the feet stand is picking something up, not supporting."""
    figure = query.figure
    soles_up = quat.rotate(pose.rotations[1:, [foot.limb.end for foot in figure.feet]], figure.up)[..., 1].T
    crouched = query.above_ground(pose.positions[1:, figure.pelvis]) < _LOW_PELVIS_M * figure.leg_scale
    stands = (feet_planted & (soles_up > _UPRIGHT_SOLE_COSINE)).all(axis=0) & ~crouched
    # Bare joints say little of how thick a hand or a knee is.
    height_limit = _SUPPORT_HEIGHT_M * figure.leg_scale * (1.0 if figure.has_skin else 1.5)

    def bearing(part: GroundContact, possible: Array) -> Array:
        speed = length(blur(part.slip, _NOISE_S * query.fps)) * query.fps
        score = np.where(possible, np.maximum(_on_steps(part.lowest) / height_limit, speed / speed_limit), np.inf)
        steps = _threshold(score, _SHORTEST_SUPPORT_S * query.fps)
        _keep_to_firm(steps, part.firm)
        return steps

    parts = [(role, palm, ~stands) for role, palm in figure.palms.items()]
    for foot, sole_up in zip(figure.feet, soles_up, strict=True):
        parts.append((foot.knee_role, foot.knee, sole_up < _UPRIGHT_SOLE_COSINE))
    never = np.zeros(len(speed_limit), bool)
    return {
        role: bearing(query.contact(points, pose), possible)
        if possible.any() and query.comes_low(points, pose)
        else never.copy()
        for role, points, possible in parts
    }


def _clean_flights(query: GroundQuery, soles: list[GroundContact]) -> Array:
    """Flags on steps: a hop from one firm stance to the next, clear of the floor, is meant however the pelvis moves."""
    flights = ~np.any([sole.firm for sole in soles], axis=0)
    clear = np.min([_on_steps(sole.lowest) for sole in soles], axis=0) > _CLEAR_M * query.figure.size
    for start, stop in runs(flights):
        flights[start:stop] = stop - start <= _LONGEST_HOP_S * query.fps and clear[start:stop].all()
    return flights


def _add_support(
    query: GroundQuery, pose: Pose, planted: Array, supported: Array, scores: Array, heights: Array, speeds: Array
) -> None:
    """A body that is near the floor and not in flight stands on something: plant the likelier foot."""
    figure, fps = query.figure, query.fps
    pelvis = blur(pose.positions[:, figure.pelvis, 1], _NOISE_S * fps) / figure.leg_scale
    falling = np.pad(-np.diff(pelvis, 2), 1, mode="edge") * fps**2 / GRAVITY_M_S2
    near_floor = NEAR_FLOOR_M * figure.size * (1.0 if figure.has_skin else 0.5)
    waiting = runs(~supported)
    while waiting:
        start, stop = waiting.pop(0)
        steps = np.arange(start, stop)
        between = start > 0 and stop < len(supported)
        gap = _Gap(
            seconds=(stop - start) / fps,
            rise=heights[:, steps].min(axis=0).max() / figure.leg_scale,
            slide=speeds[:, steps].min(axis=0).sum() / fps / figure.leg_scale,
            fall=falling[start : stop + 1].mean(),
            feet_both_sides=int((planted[:, start - 1] & planted[:, stop]).sum()) if between else len(planted),
        )
        airborne, flies = heights[:, steps].min(axis=0) >= near_floor, gap.is_off_the_floor(figure.has_skin)
        leaps = runs(airborne)
        if not flies and not airborne.all() and gap.rise > (FLOATING_M if len(leaps) > 1 else _LOWEST_FLIGHT_M):
            # A sprinter's footfall or a jumper's push is too brief for a stance, and hides the fall of a flight by it.
            waiting[:0] = [(start + first, start + last) for first, last in leaps]
            flies = True
        choice = np.where(heights[:, steps] < (near_floor if flies else np.inf), scores[:, steps], np.inf)
        planted[choice.argmin(axis=0), steps] = np.isfinite(choice.min(axis=0))


class _Gap(NamedTuple):
    """A time with nothing planted: how far the lower foot rises and the slower one slides, in a standard figure's
    metres; the body's fall as a share of gravity; and how many feet are planted both before and after."""

    seconds: float
    rise: float
    slide: float
    fall: float
    feet_both_sides: int

    def is_off_the_floor(self, has_skin: bool) -> bool:
        if self.fall < _LEAST_FALL or (self.seconds > _LONGEST_HOP_S and self.fall < _LEAST_LONG_FALL):
            on_a_prop = self.rise > FLOATING_M and self.slide / self.seconds < _ON_A_PROP_M_S
            return on_a_prop or self.rise > 2 * FLOATING_M
        if self.rise < _LOWEST_FLIGHT_M:
            # A jog or a skip that barely leaves the floor reads as a slide, above all with no soles to be seen.
            jog = self.feet_both_sides == 0 and self.slide < _LONGEST_SLIDE_M
            skip = self.feet_both_sides == 1 and self.slide < _LONGEST_SLIDE_M and not has_skin
            if jog or skip:
                return False
        sliding = min(self.slide / _LONGEST_SLIDE_M, _MOST_SLIDE_EVIDENCE)
        return self.rise / FLOATING_M + sliding + self.fall / _FLIGHT_GRAVITY > 1


def _close_gaps(query: GroundQuery, planted: Array, slip: Array, rise: Array) -> None:
    """A break in a stance that takes the foot nowhere is noise, not a step."""
    for start, stop in runs(~planted):
        moved = max(length(slip[start:stop].sum(axis=0)) / _SHORTEST_STEP_M, rise[start:stop].max() / _LOWEST_STEP_M)
        brief = stop - start < _SHORTEST_STEP_S * query.fps
        between = start > 0 and stop < len(planted)
        if (between and stop - start == 1) or moved < query.figure.leg_scale * (2 if brief and between else 1):
            planted[start:stop] = True


def fit_to_fixed(query: GroundQuery, contact: GroundContact, stance: Array, fixed: Array) -> Array:
    """The stance, less where fixed frames show the foot lifted or moving, and with a step between two of its spots."""
    size, half_step = query.figure.size, max(1, round(_INSERTED_STEP_S * query.fps / 2))
    moving = length(contact.slip) * query.fps > ContactSettings().speed_m_s * size
    lifted = fixed & (contact.lowest > NEAR_FLOOR_M * size)
    resting = to_frames(to_steps(fixed & ~lifted) & ~moving)
    lifted |= to_frames(to_steps(fixed) & moving) & ~resting
    stance = (stance & ~widen(lifted & stance, half_step)) | resting
    path = accumulate(contact.slip)
    for start, stop in runs(stance):
        for first, second in pairwise(start + np.flatnonzero(fixed[start:stop])):
            if length(path[second] - path[first]) > _SHORTEST_STEP_M * size:
                middle = (first + second + 1) // 2
                stance[max(first + 1, middle - half_step) : min(second, middle + half_step)] = False
    return without_short(stance, _SHORTEST_STANCE_S * query.fps)
