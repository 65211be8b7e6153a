"""States, which hold on some frames of a motion, and criteria about when they hold.

A state of one limb or one direction is written for the left, and given a side by `left`, `right`, `both` or `either`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from kinetiq_backend.generator.skeleton import FPS

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.signals import runs

from .criteria import Criterion, Measure, at_least
from .motion import Motion

MOST = 0.65
END_S = 0.4
SAME_SPELL_S = 0.17


@dataclass(frozen=True, eq=False)
class State:
    """It counts as done once it has lasted `seconds`. Combine states with &, | and ~."""

    name: str
    test: Callable[[Motion], Array]
    seconds: float = 0.0

    def __call__(self, motion: Motion) -> Array:
        if self not in motion.known:
            motion.known[self] = self.test(motion)
        return motion.known[self]

    def __and__(self, other: "State") -> "State":
        return State(f"{self.name} + {other.name}", lambda m: self(m) & other(m), max(self.seconds, other.seconds))

    def __or__(self, other: "State") -> "State":
        return State(f"({self.name} or {other.name})", lambda m: self(m) | other(m), min(self.seconds, other.seconds))

    def __invert__(self) -> "State":
        return State(f"not ({self.name})", lambda m: ~self(m))

    def named(self, name: str) -> "State":
        return replace(self, name=name)


def left(state: State) -> State:
    return State(f"left {state.name}", state, state.seconds)


@cache
def right(state: State) -> State:
    return State(f"right {state.name}", lambda m: state(m.mirror), state.seconds)


def both(state: State) -> State:
    return (state & right(state)).named(f"left and right {state.name}")


def either(state: State) -> State:
    return (state | right(state)).named(f"left or right {state.name}")


def held(state: State, seconds: float = 1.0) -> State:
    return State(f"{state.name} for {seconds:g} s", state, seconds)


def does(*states: State) -> Criterion:
    """Each state in its turn."""

    def faults(motion: Motion) -> list[str]:
        now, before = 0, ""
        for state in states:
            frames = max(1, round(state.seconds * FPS))
            found = list(runs(state(motion)[now:]))
            spells = [start for start, stop in found if stop - start >= frames]
            if not spells:
                longest = max((stop - start for start, stop in found), default=0)
                brief = f" (it lasts {longest / FPS:.2f} s, and must last {frames / FPS:.2f})" if longest else ""
                return [f"{before}never: {state.name}{brief}"]
            now, before = now + spells[0] + frames, f"after {state.name}, "
        return []

    return faults


def mostly(state: State, share: float = MOST) -> Criterion:
    def faults(motion: Motion) -> list[str]:
        found = state(motion).mean()
        return [] if found >= share else [f"only {found:.0%} of the time, under {share:.0%}: {state.name}"]

    return faults


def never(state: State) -> Criterion:
    def faults(motion: Motion) -> list[str]:
        frames = state(motion).sum()
        return [f"unasked, for {frames / FPS:.2f} s: {state.name}"] if frames > state.seconds * FPS else []

    return faults


def first(state: State) -> Criterion:
    frames = round(END_S * FPS)
    return lambda motion: [] if state(motion)[:frames].mean() >= 0.5 else [f"does not start: {state.name}"]


def last(state: State) -> Criterion:
    frames = round(END_S * FPS)
    return lambda motion: [] if state(motion)[-frames:].mean() >= 0.5 else [f"does not end: {state.name}"]


def before(state: State, other: State) -> Criterion:
    """`state` happens, and `other` does not happen sooner."""
    return does(State(f"{state.name} before {other.name}", lambda m: state(m) & (np.cumsum(other(m)) == 0)))


def stays(state: State) -> Criterion:
    """Once it has lasted half a second, it lasts to the end."""

    def faults(motion: Motion) -> list[str]:
        stops = [stop for start, stop in runs(state(motion)) if stop - start >= FPS // 2]
        return [] if stops[:1] == [len(motion)] else [f"does not stay: {state.name}"]

    return faults


def times(state: State) -> Measure:
    """How many separate spells of a state there are."""

    def measure(motion: Motion) -> float:
        frames = np.flatnonzero(state(motion))
        return float((np.diff(frames, prepend=-np.inf) > SAME_SPELL_S * FPS).sum())

    measure.__name__ = f"count of {state.name}"
    return measure


def repeats(state: State, fewest: int = 2) -> Criterion:
    return at_least(times(state), fewest)
