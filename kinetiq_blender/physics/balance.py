"""Keep the centre of mass of a held pose over its support polygon."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..motion.arrays import EPSILON, UP, Array, cross, dot, length, unit
from ..motion.kinematics import Pose
from ..motion.signals import blur, envelope, inside, runs, widen
from .carry import Carrier
from .mass import masses_of
from .polygon import SupportPolygon
from .support import TRUNK, Supported

_HELD_M_S, _STILL_FOOT_M_S = 0.12, 0.3
_SLOW_M_S = 0.25  # a generated body that moves no faster must balance too, having no momentum to go on
# A pose is held for the first time, or for the second while a free foot moves, as it does through a slow step.
_HELD_S, _HELD_STEP_S = 0.3, 0.8
_NOISE_S = 0.05
_MARGIN_M = 0.02
_LEANING_M, _LEANING_HAND_M = 0.1, 0.15
_EASE_S = 0.15
_ROUNDS = 5
_MOST_HIPS_M, _TILT_LEVER_M, _MOST_TILT_RAD = 0.3, 0.3, np.radians(30)
_GAIN = 0.8  # the legs follow the hips only half way


@dataclass(frozen=True, eq=False)
class Balance:
    """The held poses of a body that stands by itself."""

    body: Supported

    @cached_property
    def polygon(self) -> SupportPolygon:
        return SupportPolygon.of(self.body, np.flatnonzero(self._held()))

    @cached_property
    def outside(self) -> Array:
        """(frames,) how far the centre of mass is outside its support. Minus infinity where it need not be within."""
        body, frames = self.body, self.polygon.frames
        outside = np.full(body.clip.frames, -np.inf)
        if len(frames):
            outside[frames] = self.polygon.outside(body.centre[frames])[0]
            if outside.max() > 0:
                self._excuse_leaning(outside)
        return outside

    def corrected(self, tolerance_m: float) -> Pose | None:
        """With each held pose that is further out than the tolerance brought within. None if there is none.

        The hips move over the feet, and where the legs are too short for that, the body tilts back too.
        """
        body, fixed, chosen = self.body, self.body.intent.fixed, np.zeros(self.body.clip.frames, bool)
        for start, stop in runs(np.isfinite(self.outside) & ~fixed):
            chosen[start:stop] = self.outside[start:stop].max() > tolerance_m
        if not chosen.any():
            return None
        figure, ease = body.query.figure, _EASE_S * body.clip.fps
        polygon, carrier = self.polygon.shrunk(_MARGIN_M * figure.size), Carrier(body)
        free, hips = inside(~fixed, 2 * ease)[:, None], body.pose.positions[:, figure.pelvis]
        pushes, pose, most = np.zeros_like(hips), body.pose, _MOST_HIPS_M * figure.leg_scale
        for _ in range(_ROUNDS):
            misses, (distances, ways) = np.zeros_like(hips), polygon.outside(body.masses.centre(pose)[polygon.frames])
            misses[polygon.frames] = np.maximum(distances, 0.0)[:, None] * ways
            if pushes.any() and length(misses[chosen]).max() < _MARGIN_M * figure.size / 3:
                break
            known = chosen | np.isfinite(self.outside) & ~widen(chosen, round(2 * ease))
            pushes -= blur(_spread(misses * chosen[:, None], known, ease), ease / 2) * free / _GAIN
            size = np.maximum(length(pushes), EPSILON)[:, None]
            moved = most * np.tanh(size / most)
            shifts, tilts = pushes * moved / size, (size - moved) / (_TILT_LEVER_M * figure.leg_scale)
            turns = cross(UP, unit(pushes)) * _MOST_TILT_RAD * np.tanh(tilts / _MOST_TILT_RAD)
            drop = envelope(np.maximum(-carrier.highest(shifts, turns, hips), 0.0), ease) * free[:, 0]
            shifts[:, 1] = np.maximum(-drop, carrier.lowest())
            pose = carrier.moved(shifts, turns, hips)
        return pose

    def _held(self) -> Array:
        body, fps, figure = self.body, self.body.clip.fps, self.body.query.figure
        paths = np.column_stack([body.centre, *(body.pose.positions[:, foot.limb.end] for foot in figure.feet)])
        speeds = length(blur(np.gradient(paths, axis=0), _NOISE_S * fps).reshape(len(paths), -1, 3)).T
        speeds, bearing = speeds * fps / max(figure.leg_scale, figure.size), np.array(list(body.bearing.values()))
        moving = speeds[1:] > _STILL_FOOT_M_S
        slides = np.any([moves & body.bearing[foot.role] for moves, foot in zip(moving, figure.feet, strict=True)], 0)
        slow = speeds[0] < (_SLOW_M_S if body.settings.is_generated else _HELD_M_S)
        held = slow & bearing.any(axis=0) & ~slides & body.has_floor
        if not held.any():
            return held
        held &= ~(body.intent.leans | body.seated | body.bearing[TRUNK])
        held[1:] &= (bearing[:, 1:] == bearing[:, :-1]).all(axis=0)
        for start, stop in runs(held):
            shortest = _HELD_STEP_S if moving[:, start:stop].any() else _HELD_S
            held[start:stop] = stop - start >= min(shortest * fps, len(held))
        return held

    def _excuse_leaning(self, outside: Array) -> None:
        """A pose in which a person would fall, toward a hand that stays put, leans on a table or a wall."""
        body, frames, figure = self.body, self.polygon.frames, self.body.query.figure
        persons = masses_of(body.clip.skeleton, None).centre(body.pose.at(frames))
        distances, ways = self.polygon.outside(persons)
        leans = np.zeros(len(outside), bool)
        for hand in figure.hands:
            ahead = dot(body.pose.positions[frames, hand.limb.end] - persons, ways) / figure.leg_scale
            leans[frames] |= body.still[hand.role][frames] & (ahead > _LEANING_HAND_M)
        leans &= np.all([body.bearing[foot.role] for foot in figure.feet], axis=0) & ~body.intent.unaided
        leans[frames] &= distances > _LEANING_M * figure.leg_scale
        for start, stop in runs(np.isfinite(outside)):
            if leans[start:stop].mean() > 0.5:
                outside[start:stop] = -np.inf


def _spread(values: Array, known: Array, ease_frames: float) -> Array:
    """Values that are held for a moment beyond the known frames, and then die away."""
    frames, at = np.arange(len(known)), np.flatnonzero(known)
    lines = np.column_stack([np.interp(frames, at, column[at]) for column in values.T])
    near = widen(known, round(ease_frames))
    return lines * (1 - inside(~near, 3 * ease_frames))[:, None]
