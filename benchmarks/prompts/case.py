"""A prompt with its length and its test."""

from dataclasses import dataclass

from .criteria import Criterion, all_of
from .figures import Figure
from .motion import Motion
from .moves import GROUNDED


@dataclass(frozen=True)
class Case:
    name: str
    prompt: str
    seconds: float
    criterion: Criterion
    figures: tuple[Figure, ...] = ()

    def faults(self, motion: Motion) -> list[str]:
        """Each way in which a motion misses the prompt."""
        return all_of(self.criterion, *self.figures)(motion)


def case(name: str, seconds: float, prompt: str, *checks: Criterion, floor: Criterion = GROUNDED) -> Case:
    """A take must start and end on the floor, unless `floor` says otherwise."""
    figures = tuple(check for check in checks if isinstance(check, Figure))
    return Case(name, prompt, seconds, all_of(floor, *(check for check in checks if check not in figures)), figures)
