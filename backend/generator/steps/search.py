"""Drawing a stretch of motion again and again, until a draw shows its step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.plan.types import Step

from ..sampler import Sampler
from ..sequence import Draw
from ..windowing import CONTEXT_FRAMES
from .checks import OFF_THE_FLOOR
from .faults import Fault, is_unmet, rank
from .signals import HIPS_M

LEAST_DRAWS, MOST_DRAWS = 2, 8
# A blemish is worth only so many draws.
BLEMISH_DRAWS = 3
# From the third draw on, the words weigh more.
INSISTING_GUIDANCE = 1.4
POSTURE_FRAMES = 10
CROUCHED_GAIT_M = 0.62
_RETURNS_TO_ITS_FEET = ("jump", "land", "squat", "pick_up", "flip", "cartwheel", "jumping_jack", "roll")


@dataclass(frozen=True, eq=False)
class Attempt:
    """`number` counts from 0, and `seen` has the kinds of fault of the attempts before."""

    draw: Draw
    number: int
    seen: frozenset[str]


@dataclass(eq=False)
class Search:
    """Its effort is counted in frames rather than seconds, so that a seed gives one take at any speed.

    The `sampler` is asked for at each draw, since only a few styled networks are kept in memory.
    """

    sampler: Callable[[], Sampler]
    encode: Callable[[str], Array]
    random: np.random.Generator
    frames_left: float = 0.0

    def draw(self, caption: str, guidance: float = 1.0) -> Draw:
        """`guidance` is a factor on the request's."""
        sampler = self.sampler()
        sampler = replace(sampler, guidance=sampler.guidance * (guidance if sampler.guidance > 1 else 1))
        return Draw(sampler, self.encode(caption), self.random)

    def best(
        self,
        captions: Sequence[str],
        frames: int,
        make: Callable[[Attempt], Array],
        check: Callable[[Array], list[Fault]],
        most_draws: int = MOST_DRAWS,
    ) -> Array:
        """The first that has no fault, or else the one with the least."""
        tried: list[tuple[list[Fault], Array]] = []
        seen: frozenset[str] = frozenset()
        for number in range(most_draws):
            draw = self.draw(captions[number % len(captions)], INSISTING_GUIDANCE if number >= 2 else 1)
            made = make(Attempt(draw, number, seen))
            faults = check(made)
            seen |= {each.kind for each in faults}
            tried.append((faults, made))
            self.frames_left -= frames + 2 * CONTEXT_FRAMES
            faults, best = min(tried, key=lambda each: rank(each[0]))
            is_spent = self.frames_left < frames and number + 1 >= LEAST_DRAWS
            if not faults or is_spent or (not is_unmet(faults) and number + 1 >= BLEMISH_DRAWS):
                break
        return best


def with_postures(attempt: Attempt, step: Step, frames: int, opens: bool) -> Draw:
    """The hips' height is told where the step changes it, and wherever earlier attempts went wrong."""
    if step.action in OFF_THE_FLOOR:
        return attempt.draw
    start, end = step.start_posture, step.end_posture
    insists = bool(attempt.seen & {"posture", "air"})
    is_told = insists or start != end or end != "standing" or step.action in _RETURNS_TO_ITS_FEET
    held, hips = range(min(POSTURE_FRAMES, frames // 8)), dict[int, float]()
    if step.action in ("walk", "run", "step", "crawl", "idle", "turn") and start == end and start in HIPS_M:
        height = CROUCHED_GAIT_M if start == "crouching" and step.action not in ("idle", "turn") else HIPS_M[start]
        if insists or (is_told and step.action in ("idle", "turn")):
            hips = dict.fromkeys(range(0 if opens else POSTURE_FRAMES, frames, 2 * POSTURE_FRAMES), height)
        return replace(attempt.draw, hips_m=hips)
    start = "standing" if start == "airborne" else start
    if is_told and opens and start in HIPS_M:
        hips |= dict.fromkeys(held, HIPS_M[start])
    if is_told and end in HIPS_M:
        hips |= {frames - 1 - each: HIPS_M[end] for each in held}
    return replace(attempt.draw, hips_m=hips, seat_m=HIPS_M[end] if end == "sitting" else None)
