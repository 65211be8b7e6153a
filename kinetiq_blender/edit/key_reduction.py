"""Fewer keys, for curves that can be edited by hand, within a stated error in metres."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import KinetiqError
from ..motion.arrays import Array, length

# Errors add up along a chain of bones, so each track starts with this share of the error, and the search goes on
# from there for this many rounds.
FIRST_SHARE = 0.3
ROUNDS = 5
MOST_ROUNDS = 12
AIM = 0.95


class Track(NamedTuple):
    """One property on every frame, (frames, components). A change of 1 in it moves the body by up to `lever_m`."""

    values: Array
    lever_m: float


@dataclass(frozen=True, eq=False)
class Keys:
    """Frames (keys,) counted from 0, with values and slopes a frame, both (keys, components).

    Between keys the curve is a cubic: a Bezier curve whose handles reach a third of the way to the next key.
    """

    frames: Array
    values: Array
    slopes: Array

    def sample(self, count: int) -> Array:
        if len(self.frames) == 1:
            return np.repeat(self.values, count, axis=0)
        frames = np.arange(count)
        before = np.minimum(np.searchsorted(self.frames, frames, side="right"), len(self.frames) - 1) - 1
        span = np.diff(self.frames)[before, None]
        t = (frames - self.frames[before])[:, None] / span
        rise = self.values[before + 1] - self.values[before]
        leaving, arriving = self.slopes[before] * span - rise, self.slopes[before + 1] * span - rise
        return self.values[before] + t * rise + t * (1 - t) * ((1 - t) * leaving - t * arriving)


@dataclass(frozen=True, eq=False)
class Reduction:
    """Keys for each track, and the greatest error that they were measured to make."""

    keys: tuple[Keys, ...]
    error_m: float


def reduce_keys(tracks: Sequence[Track], error_m: float, measure: Callable[[Sequence[Keys]], float]) -> Reduction:
    """The fewest keys found that keep the error within `error_m`.

    `measure` plays keys on the host's own rig, and returns the farthest that any point strays on any frame. So the
    bound holds through whatever lies between a curve and the body: rotation modes, constraints, IK.
    """
    trials, error = search(tracks, error_m), 0.0
    try:
        keys = next(trials)
        while True:
            error = error if keys is None else measure(keys)
            keys = trials.send(error)
    except StopIteration as end:
        return end.value


def search(tracks: Sequence[Track], error_m: float) -> Generator[tuple[Keys, ...] | None, float, Reduction]:
    """`reduce_keys` for a host that must not wait. It yields keys to be sent their error, and None between tracks."""
    check_error(error_m)
    fits = [_Fit(track) for track in tracks]

    def trial(tolerance_m: float) -> Generator[tuple[Keys, ...] | None, float, Reduction]:
        keys = []
        for fit in fits:
            keys.append(fit.keys(tolerance_m))
            yield None
        return Reduction(tuple(keys), (yield tuple(keys)))

    share, good, bad, best = FIRST_SHARE, 0.0, np.inf, None
    for finished in range(1, MOST_ROUNDS + 1):
        tried = yield from trial(share * error_m)
        if (error := tried.error_m) <= error_m:
            good, best = share, tried
        else:
            bad = share
        if best and (finished >= ROUNDS or best.error_m > AIM * error_m):
            return best
        share = np.sqrt(good * bad) if best and bad < np.inf else share * AIM * error_m / max(error, error_m / 2)
    return (yield from trial(0.0))


def check_error(error_m: float) -> None:
    if not 0 < error_m < np.inf:
        raise KinetiqError(f"The allowed error is {error_m:g} m. Set a distance above zero.")


class _Fit:
    """A track's keys at any tolerance. Each stretch between keys is split where it strays most, until none strays."""

    def __init__(self, track: Track) -> None:
        self._values, self._lever = track
        self._slopes = np.gradient(self._values, axis=0) if len(self._values) > 1 else 0 * self._values

    def keys(self, tolerance_m: float) -> Keys:
        values = self._values
        if length(values - values[0]).max() * self._lever <= tolerance_m:
            return Keys(np.zeros(1, int), values[:1], 0 * values[:1])
        frames = np.array([0, len(values) - 1])
        while True:
            keys = Keys(frames, values[frames], self._slopes[frames])
            errors = length(keys.sample(len(values)) - values) * self._lever
            errors[frames] = 0.0
            worst = np.repeat(np.maximum.reduceat(errors, frames[:-1]), np.diff(frames))
            splits = np.flatnonzero((errors[:-1] == worst) & (worst > tolerance_m))
            if not len(splits):
                return keys
            frames = np.union1d(frames, splits)
