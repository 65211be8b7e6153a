"""The physics pass: balance, then the time that each flight needs, then its arc."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array, length
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.resample import crop
from ..motion.signals import runs
from ..motion.surface import Body
from ..refine.loop_seam import is_cycle, with_context, without_context
from ..refine.metrics import SHORTEST_FRAMES
from ..refine.rest import on_own_rest
from ..refine.scope import scope_of
from ..refine.settings import RefineSettings
from ..rigs.reparent import from_places, places_of
from .balance import Balance
from .flight import Flight, find_flights, free_fall, make_ballistic
from .intent import Intent
from .metrics import UNSEEN_GRAVITY_ERROR, UNSEEN_IMBALANCE_M, UNSEEN_SAG_M
from .settings import PhysicsSettings
from .support import TRUNK, Supported
from .timing import flight_times, retimed

_NO_HIPS = "Physics was left out, as the hips are not chosen."
_NO_FLOOR = "The clip stands on no floor, so physics left it alone."
_FLIES = "From {:.1f} s to {:.1f} s the body is in the air without falling freely, so physics left it alone."
_SURELY_WITHIN_M = -0.005
_NOTED_S = 0.5
_UNCHANGED_M = 1e-6


class Result(NamedTuple):
    """`times` are the old frames that the new ones show, if that has changed."""

    clip: Clip
    times: Array | None = None
    notes: tuple[str, ...] = ()


def apply_physics(
    clip: Clip, body: Body | None, settings: PhysicsSettings, passes: RefineSettings, intent: Intent
) -> Result:
    """Of the `passes`, the ground, the scope and whether the clip is generated count."""
    if clip.frames < SHORTEST_FRAMES:
        return Result(clip)
    scope = scope_of(clip, passes)
    fixed = intent.fixed | (scope.weights == 0) | intent.supports.get(TRUNK, False)
    now = given = Supported.of(clip, body, passes, replace(intent, fixed=fixed))
    figure, times = given.query.figure, None
    if not scope.moves_body(figure):
        return Result(clip, notes=(_NO_HIPS,))
    if not given.has_floor:
        return Result(clip, notes=(_NO_FLOOR,) * (not passes.is_generated))
    flights, chosen = _flights(given, settings), np.zeros(clip.frames, bool)
    for flight in flights:
        chosen[flight.inner] = True
    if not settings.keep_timing and scope.joints.all():
        times = flight_times(given, flights, settings.gravity_m_s2)
    if times is not None:
        shown = np.rint(times).astype(int)
        intent, chosen = replace(intent.at(shown), fixed=fixed), chosen[shown]
        now = Supported.of(retimed(given, times), body, passes, intent)
    if passes.ground.is_level and is_cycle(figure, now.clip):
        pose = _corrected_cycle(now, body, settings, chosen)
    else:
        pose = _corrected(now, settings, chosen)
    if not pose and times is None:
        return Result(clip, notes=_notes(given))
    return Result(on_own_rest(_where_changed(now, pose or now.pose), given.clip, clip), times, _notes(now))


def _corrected_cycle(given: Supported, body: Body | None, settings: PhysicsSettings, chosen: Array) -> Pose | None:
    cycle, (long, start) = given.clip, with_context(given.clip)
    fixed, frames = given.intent.fixed.copy(), (np.arange(long.frames) - start) % (cycle.frames - 1)
    fixed[0] |= fixed[-1]
    intent = replace(given.intent, fixed=fixed).at(frames)
    if not (pose := _corrected(Supported.of(long, body, given.settings, intent), settings, chosen[frames])):
        return None
    long = with_pose(long, pose)
    return world_pose(without_context(long, start, crop(long, start, start + cycle.frames), given.query.figure))


def _corrected(given: Supported, settings: PhysicsSettings, chosen: Array) -> Pose | None:
    """None if nothing needs it. A flight on the `chosen` frames is corrected, however near retiming has brought it."""
    pose = Balance(given).corrected(_tolerance_m(given))
    if flights := _flights(given, settings, chosen):
        return make_ballistic(replace(given, pose=pose) if pose else given, flights, settings.gravity_m_s2)
    return pose


def _tolerance_m(body: Supported) -> float:
    return (_SURELY_WITHIN_M if body.settings.is_generated else UNSEEN_IMBALANCE_M) * body.query.figure.size


def _flights(body: Supported, settings: PhysicsSettings, chosen: Array | None = None) -> list[Flight]:
    """Those to correct: all of a generated take's, and of other motion those that are plainly off."""
    gravity, unseen_m = settings.gravity_m_s2, UNSEEN_SAG_M * body.query.figure.leg_scale

    def is_off(flight: Flight) -> bool:
        if body.settings.is_generated or (chosen is not None and chosen[flight.inner].any()):
            return True
        part = free_fall(body, flight)
        errors = [each.fall / gravity - 1 for each in (flight, part) if each]
        is_wrong = min(errors) > UNSEEN_GRAVITY_ERROR or max(errors) < -UNSEEN_GRAVITY_ERROR
        return bool(part) and flight.whole and is_wrong and abs(flight.sag(gravity, body.clip.fps)) > unseen_m

    return [each for each in find_flights(body) if is_off(each) and not body.intent.fixed[each.inner].all()]


def _where_changed(body: Supported, pose: Pose) -> Clip:
    """The clip in a new pose, with its own keys on the frames that stay."""
    clip, posed = body.clip, with_pose(body.clip, pose)
    moves = length(pose.positions - body.pose.positions).max(axis=1)
    changed = (~body.intent.fixed & (moves > _UNCHANGED_M))[:, None, None]
    rotations = np.where(changed, posed.rotations, clip.rotations)
    return from_places(clip, rotations, np.where(changed, places_of(posed), places_of(clip)))


def _notes(body: Supported) -> tuple[str, ...]:
    left, fps = body.airborne & ~body.intent.flies & ~body.intent.fixed, body.clip.fps
    for flight in find_flights(body):
        left[flight.first : flight.last + 1] = False
    long = [(start / fps, stop / fps) for start, stop in runs(left) if stop - start > _NOTED_S * fps]
    return tuple(_FLIES.format(*each) for each in long[:1])
