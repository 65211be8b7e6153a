"""Find a body's flights, put its centre of mass on ballistic arcs, and keep its angular momentum."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..motion.arrays import UP, Array, cross, length
from ..motion.kinematics import Pose
from ..motion.signals import runs
from ..refine.contacts import GRAVITY_M_S2
from .carry import Carrier
from .least_change import least_change
from .support import Supported

# A body that is up for longer, or that falls more gently than this share of gravity, is meant to fly.
_LONGEST_S = 2.0
_LEAST_FALL, _LEAST_OPEN_FALL = 0.12, 0.4
_LONGEST_STRIDE_S = 0.35
_FEWEST_FRAMES = 3
_SURELY_CLEAR_M, _SLOW_SHARE, _SURE_S = 0.05, 0.4, 0.2
_EASE_S = 0.045
_AIRBORNE_WEIGHT = 0.2
_ROUNDS = 4
_MOST_SHIFT_M, _ON_PATH_M = 0.2, 0.015
_MOST_TURN_RAD, _MOST_AIRBORNE_TURN_RAD = np.radians([15, 45])
_MOST_REMAINDER_M, _SETTLED_M = 0.015, 0.002


class Flight(NamedTuple):
    """From the last frame with support to the first that has it again, or the clip's ends, where it is not `whole`.

    `fall` is the centre of mass's mean acceleration downwards, in m/s².
    """

    first: int
    last: int
    fall: float
    whole: bool

    @property
    def inner(self) -> Array:
        return np.arange(self.first + 1, self.last)

    def shortened(self) -> "Flight":
        return self._replace(first=self.first + (self.first > 0), last=self.last - self.whole)

    def sag(self, gravity: float, fps: float) -> float:
        """How much higher the middle of a ballistic arc between the same ends would be."""
        return (gravity - self.fall) * ((self.last - self.first) / fps) ** 2 / 8


def find_flights(body: Supported) -> list[Flight]:
    """Those in which the body is thrown."""
    fps, frames, scale = body.clip.fps, body.clip.frames, body.query.figure.leg_scale
    on_feet = np.any([body.bearing[foot.role] for foot in body.query.figure.feet], axis=0)
    flights = []
    for start, stop in runs(body.airborne & body.has_floor):
        first, last = max(start - 1, 0), min(stop, frames - 1)
        seconds, whole = (last - first) / fps, start > 0 and stop < frames
        if stop - start < _FEWEST_FRAMES or seconds > _LONGEST_S * max(scale, 1) ** 0.5:
            continue
        if body.intent.flies[start:stop].mean() > 0.5:
            continue
        flight = Flight(first, last, fall_of(body.centre[first : last + 1, 1], fps), whole)
        # Retargeting scales heights and keeps times, so a small character falls gently without meaning to.
        falls = flight.fall > (_LEAST_FALL if whole else _LEAST_OPEN_FALL) * GRAVITY_M_S2 * min(scale, 1)
        if falls or (seconds <= _LONGEST_STRIDE_S and on_feet[[first, last]].sum() > whole):
            flights.append(flight)
    return flights


def free_fall(body: Supported, flight: Flight) -> Flight | None:
    """The longest part of a flight in which nothing is low or slow enough to be a support that was missed."""
    figure, fps, frames = body.query.figure, body.clip.fps, slice(flight.first, flight.last + 1)
    ends = body.pose.positions[frames, [each.limb.end for each in figure.extremities]]
    speeds, own = (length(np.gradient(each, axis=0)) for each in (ends, body.centre[frames]))
    is_high = np.min([each[frames] for each in body.heights.values()], axis=0) > _SURELY_CLEAR_M * figure.leg_scale
    parts = runs(is_high & (speeds.min(axis=1) >= _SLOW_SHARE * own))
    start, stop = np.add(max(parts, key=lambda part: part[1] - part[0], default=(0, 0)), flight.first)
    if stop - start < max(_FEWEST_FRAMES, _SURE_S * fps):
        return None
    return Flight(start, stop - 1, fall_of(body.centre[start:stop, 1], fps), flight.whole)


def fall_of(heights: Array, fps: float) -> float:
    """The downward acceleration of the parabola that fits three or more heights best."""
    squares = (np.arange(len(heights)) - (len(heights) - 1) / 2) ** 2
    squares -= squares.mean()
    return float(-2 * squares @ heights / (squares @ squares) * fps**2)


def make_ballistic(body: Supported, flights: Sequence[Flight], gravity: float) -> Pose:
    """The body is shifted and turned about its centre of mass, as little and as smoothly as will do.

    So the legs take up the change of speed before take-off and after landing, and the feet land where they did.
    """
    fps, scale, carrier = body.clip.fps, body.query.figure.leg_scale, Carrier(body)
    fixed, on_path = body.intent.fixed, body.intent.on_path
    # A runner leaves and lands between frames. Counting both in would lengthen the flight by much, and so the bounce.
    flights = [each.shortened() if each.last - each.first <= _LONGEST_STRIDE_S * fps else each for each in flights]
    frames, free = np.concatenate([each.inner for each in flights]), ~fixed[:, None]
    weights, ease = np.where(body.airborne, _AIRBORNE_WEIGHT, 1.0), _EASE_S * fps
    second = np.tile(np.kron([1.0, -2.0, 1.0], np.eye(3)), (len(frames), 1, 1))
    widest = np.where(body.airborne, _MOST_AIRBORNE_TURN_RAD, _MOST_TURN_RAD)[:, None] * free * np.ones(3)
    high = np.where(on_path, _ON_PATH_M, np.where(body.airborne, np.inf, _MOST_SHIFT_M * scale))[:, None] * np.ones(3)
    low, (shifts, turns), pose = -high, np.zeros((2, body.clip.frames, 3)), body.pose
    low[:, 1] = carrier.lowest()
    arcs = [each for each in flights if not fixed[each.inner].any()]
    for done in range(_ROUNDS):
        factors, torques = _torques(*body.masses.momentum(pose), frames)
        wanted = (factors @ turns[frames[:, None] + (-1, 0, 1)].reshape(-1, 9, 1))[..., 0] - torques
        turns = least_change(frames, factors, wanted, weights, ease, (-widest, widest))
        # The limbs that stay behind hold part of the mass back, which the next round makes up for.
        wanted = -gravity / fps**2 * UP - np.diff(body.masses.centre(pose) - shifts, 2, axis=0)[frames - 1]
        high[:, 1] = np.maximum(carrier.highest(shifts, turns, body.centre), low[:, 1])
        shifts = least_change(frames, second, wanted, weights, ease, (np.where(free, low, 0), np.where(free, high, 0)))
        pose = carrier.moved(shifts, turns, body.centre)
        gaps = _from_arcs(body.masses.centre(pose), arcs, gravity / fps**2)
        if done and all(length(each).max() < _SETTLED_M * scale for each in gaps):
            break
    # The last millimetres are taken out. More remains only where the floor or the legs allow no better.
    for flight, gap in zip(arcs, gaps, strict=True):
        if length(gap).max() < _MOST_REMAINDER_M * body.query.figure.size:
            pose.positions[flight.first : flight.last + 1, body.query.figure.body_joints] += gap[:, None]
    return pose


def _torques(momentum: Array, inertia: Array, frames: Array) -> tuple[Array, Array]:
    """The change of angular momentum on each frame, and its factors (n, 3, 9) by small turns on three frames."""
    size = np.trace(inertia, axis1=1, axis2=2).mean() / 3
    # A turn carries the momentum round with it, and its rate adds to it.
    carried = cross(np.eye(3), momentum[:, None] / 2).swapaxes(1, 2)
    by_start, by_end = carried - inertia, carried + inertia
    factors = np.concatenate([-by_start[frames - 1], by_start[frames] - by_end[frames - 1], by_end[frames]], axis=2)
    return factors / size, (momentum[frames] - momentum[frames - 1]) / size


def _from_arcs(centre: Array, flights: Sequence[Flight], fall_a_frame: float) -> list[Array]:
    """For each flight, from the centre of mass to the ballistic arc between its ends."""
    gaps = []
    for first, last, *_ in flights:
        times = np.arange(last + 1 - first)
        arc = np.linspace(centre[first], centre[last], len(times)) + np.outer(
            times * times[::-1], fall_a_frame / 2 * UP
        )
        gaps.append(arc - centre[first : last + 1])
    return gaps
