"""One phase of a plan that is to be made, with all that is needed to make it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.plan.phases import Phase
from kinetiq_blender.plan.types import Step

from ..features import ROOT
from ..sequence import NO_MOTION, Draw, Sequencer, steadied
from .captions import captions
from .checks import faults_of
from .faults import Fault, Setting
from .retime import shortened, stretched
from .search import MOST_DRAWS, Attempt, Search

# A step is made at up to this many times its share of the time, and then shortened.
MOST_HASTE = 1.5


@dataclass(frozen=True, eq=False)
class Task:
    """`motion` is the take so far, and `frames` the phase's share of the time."""

    sequencer: Sequencer
    search: Search
    motion: Array
    phase: Phase
    frames: int
    setting: Setting
    most_draws: int = MOST_DRAWS

    @property
    def step(self) -> Step:
        return self.phase.step

    @property
    def is_fixed(self) -> bool:
        """What ends a loop has to meet the opening, on its very frame."""
        return self.sequencer.closes_loop(len(self.motion) + self.frames)

    def faults(self, made: Array) -> list[Fault]:
        return faults_of(steadied(made[len(self.motion) :]), self.phase, self.setting)

    def best(self, make: Callable[[Attempt], Array], frames: int, wordings: Sequence[str] = ()) -> Array:
        wordings = wordings or captions(self.step, self.phase.others)
        return self.search.best(wordings, frames, make, self.faults, self.most_draws)

    def extended(self, motion: Array, frames: int, draw: Draw) -> Array:
        return (self.sequencer if self.is_fixed else self.sequencer.unconstrained).extended(motion, frames, draw)

    def draft(self, frames: int, draw: Draw) -> Array:
        """What the words give with no motion before them."""
        return self.sequencer.bare.extended(NO_MOTION, frames, replace(draw.rough, hips_m={}, poses={}, seat_m=None))

    def fitted(self, made: Array, pace: float = 1.0) -> Array:
        """The new frames played at a pace, and then in no more than their share of the time."""
        new = made[len(self.motion) :]
        new = shortened(stretched(new, max(round(len(new) / pace), 1)), self.frames)
        return np.concatenate([made[: len(self.motion)], new])

    def sense(self) -> int:
        """Of the step's turn: 1 for left, and by chance if it names no side."""
        return {"left": 1, "right": -1}.get(self.step.turn) or int(self.search.random.choice((1, -1)))


def last_velocity(motion: Array) -> Array | None:
    return motion[-1, ROOT][:2] if len(motion) else None
