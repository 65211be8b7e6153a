"""The steps of a walk over ledges and slopes: one on each tread, and shorter ones where it is steep."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array
from ..motion.signals import accumulate, gaussian, runs, smoothstep, widen
from .proportions import Proportions

# In legs of the standard figure.
SPACING_M = 0.015
_LEAST_LEDGE_M, _EASY_RISE_M, _STEP_HEIGHT_M, _LONGEST_TREAD_M = 0.05, 0.2, 0.07, 0.75
_STEEP_GRADE, _SHORTENING = 0.2, 1.3
_SLOWING_S_M = 1.5
_REST_S = 0.25


class Profile:
    """The `floors` (n,) under a way, at even distances `along` (n,) it. `edges` are the distances of its ledges.

    It `has_stairs` unless those are far apart and low, as kerbs are.
    """

    def __init__(self, along: Array, floors: Array, body: Proportions) -> None:
        self.along, self.floors, self._body = along, floors, body
        rises, spacing = np.diff(floors), along[1]
        is_sheer = np.abs(rises) > 1.2 * spacing
        sheer = [each for each in runs(is_sheer) if abs(rises[slice(*each)].sum()) > _LEAST_LEDGE_M * body.scale]
        self.edges = np.array([along[start + int(np.abs(rises[start:stop]).argmax())] for start, stop in sheer])
        self.edges += spacing / 2
        is_high = any(abs(rises[slice(*each)].sum()) > _EASY_RISE_M * body.scale for each in sheer)
        self.has_stairs = is_high or bool((np.diff(self.edges) < _LONGEST_TREAD_M * body.scale).any())
        self.grades = np.abs(gaussian(rises * ~is_sheer, 0.2 * body.scale / spacing)) / spacing

    @property
    def slows(self) -> bool:
        return self.has_stairs or bool(self.grades.max() > _STEEP_GRADE)

    def places(self, stride: float) -> Array:
        """How far along the middle of each footprint is, from the one that the walk starts on."""
        ahead, half = self._body.mid_foot, 0.8 * self._body.toes
        start, end, places = ahead, self.along[-1] + ahead, list[float]()
        efforts = accumulate((1 + _SHORTENING * self.grades) * self.along[1])
        for low, high in pairwise([-np.inf, *self.edges, np.inf]):
            first, last = max(low + half, start) if places else start, min(high - half, end) if high < np.inf else end
            if last - first < 0.4 * stride:
                places.append(start if not places else end if high == np.inf else (low + high) / 2)
                continue
            bounds = np.interp([first - ahead, last - ahead], self.along, efforts)
            count = max(1, int(np.ceil(np.ptp(bounds) / stride - 0.1)))
            places += (np.interp(np.linspace(bounds[0], bounds[1], count + 1), efforts, self.along) + ahead).tolist()
        return np.array(places if len(places) > 1 else [start, end])

    def step_seconds(self, places: Array, usual: float) -> Array:
        """A high step takes longer, and so does the one after it, in which the body follows."""
        rises = np.abs(np.diff(np.interp(places, self.along, self.floors))) / self._body.scale
        return usual + _SLOWING_S_M * np.maximum(np.maximum(rises, np.r_[0, rises[:-1]]) - _EASY_RISE_M, 0)


class Footwork(NamedTuple):
    """How far along the pelvis has `gone` (n,), evenly over the `seconds`, and how far each of the `ankles` (2, n).

    Those are `lifts` (2, n) above their standing height, which is NaN where the steps are left to the model.
    """

    seconds: float
    gone: Array
    ankles: Array
    lifts: Array


def footwork(
    profile: Profile, body: Proportions, stride: float, step_s: float, swing: float, rate: int, rests: tuple[bool, bool]
) -> Footwork:
    """A foot is in the air for `swing` of a step's time. `rests` are whether the body does before and after."""
    places = profile.places(stride)
    places = np.r_[places, places[-1:]] if rests[1] else places
    times = profile.step_seconds(places, step_s)
    landings = np.cumsum(times) + _REST_S * rests[0]
    seconds = float(landings[-1]) + _REST_S * rests[1]
    clock, places = np.linspace(0, seconds, max(2, round(seconds * rate))), places - body.mid_foot
    lead = 0.0 if rests[0] else min(stride, places[1]) / 2
    ankles, lifts = np.outer([-lead, lead], np.ones(len(clock))), np.zeros((2, len(clock)))
    is_planned = np.zeros(len(clock), bool)
    for number, (place, landing, time) in enumerate(zip(places[1:], landings, times, strict=True)):
        foot, share = number % 2, np.clip((clock - landing) / (swing * time) + 1, 0, 1)
        was = ankles[foot, -1]
        ankles[foot] += (place - was) * smoothstep(share, 0, 1)
        lifts[foot] += _STEP_HEIGHT_M * body.scale * np.sin(np.pi * share)
        if profile.has_stairs and ((profile.edges > was) & (profile.edges < place + body.mid_foot)).any():
            is_planned |= (clock > landing - time) & (clock <= landing)
    lifts[:, ~widen(is_planned, round(1.5 * step_s * rate))] = np.nan
    gone = gaussian(ankles.mean(axis=0), 0.4 * step_s * rate)
    return Footwork(seconds, np.clip(np.maximum.accumulate(gone), 0, profile.along[-1]), ankles, lifts)
