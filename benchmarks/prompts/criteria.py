"""Criteria, and the ways to combine them. A criterion lists what a motion does wrong, so an empty list is a pass."""

from collections.abc import Callable
from math import inf

from kinetiq_backend.generator.skeleton import FPS

from .motion import Motion

Measure = Callable[[Motion], float]
Criterion = Callable[[Motion], list[str]]

POSE_FRAMES = 5
SHORTEST_PART_FRAMES = FPS
SPLIT_STEP_FRAMES = FPS // 3


def between(measure: Measure, low: float, high: float) -> Criterion:
    def faults(motion: Motion) -> list[str]:
        value = measure(motion)
        if low <= value <= high:
            return []
        return [f"{measure.__name__} is {value:.2f}, " + (f"under {low:g}" if value < low else f"over {high:g}")]

    return faults


def at_least(measure: Measure, low: float) -> Criterion:
    return between(measure, low, inf)


def at_most(measure: Measure, high: float) -> Criterion:
    return between(measure, -inf, high)


def all_of(*criteria: Criterion) -> Criterion:
    return lambda motion: [fault for criterion in criteria for fault in criterion(motion)]


def any_of(*criteria: Criterion) -> Criterion:
    """Faults are those of the criterion that comes nearest."""
    return lambda motion: min((criterion(motion) for criterion in criteria), key=len)


def mirrored(criterion: Criterion) -> Criterion:
    """The same with left and right swapped."""
    return lambda motion: [f"mirrored, {fault}" for fault in criterion(motion.mirror)]


def either_side(criterion: Criterion) -> Criterion:
    return any_of(criterion, mirrored(criterion))


def starts(criterion: Criterion) -> Criterion:
    return lambda motion: [f"at the start, {fault}" for fault in criterion(motion[:POSE_FRAMES])]


def ends(criterion: Criterion) -> Criterion:
    return lambda motion: [f"at the end, {fault}" for fault in criterion(motion[-POSE_FRAMES:])]


def then(first: Criterion, second: Criterion) -> Criterion:
    """The motion can be cut in two parts that meet one criterion each. Faults are those of the best cut."""

    def faults(motion: Motion) -> list[str]:
        cuts = range(SHORTEST_PART_FRAMES, len(motion) - SHORTEST_PART_FRAMES + 1, SPLIT_STEP_FRAMES)
        found = (
            [f"first, {fault}" for fault in first(motion[:cut])] + [f"then, {fault}" for fault in second(motion[cut:])]
            for cut in cuts
        )
        return min(found, key=len, default=["too short for two actions"])

    return faults
