"""Long work on Blender's data in short steps, between which Blender draws and takes input.

Steps are a generator. One that yields `Progress` waits for another process, and holds none of Blender's data, which
it looks up again afterwards. One that yields a `Pause`, or nothing, has more to do at once. It may hold data-blocks,
and what lies within those of `scratch`, but never a bone, curve or vertex of the user's: only a data-block tells
when it has been deleted.
"""

import time
from collections.abc import Callable, Generator
from functools import update_wrapper
from typing import TYPE_CHECKING, Generic, NamedTuple, ParamSpec, TypeVar, Union

from ..errors import KinetiqError

if TYPE_CHECKING:
    from ..protocol.local_backend import Progress

POLL_S = 0.005


class Pause(NamedTuple):
    stage: str
    share: float = 0.0


Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
Step = Union["Progress", Pause, None]
Steps = Generator[Step, None, Result]


def is_waiting(step: Step) -> bool:
    return not (step is None or isinstance(step, Pause))


def complete(steps: Steps[Result]) -> Result:
    """All the steps at once, for scripts."""
    try:
        while True:
            if is_waiting(next(steps)):
                time.sleep(POLL_S)
    except StopIteration as end:
        return end.value
    finally:
        steps.close()


def refusing_deletion(steps: Steps[Result]) -> Steps[Result]:
    try:
        return (yield from steps)
    except ReferenceError as error:
        raise KinetiqError("The character, its mesh or its action was deleted meanwhile. Try again.") from error


def shown_as(stage: str, share: float, steps: Steps[Result]) -> Steps[Result]:
    """The steps of one part of a job, whose progress is that of the whole."""
    try:
        while True:
            step = next(steps) or Pause(stage)
            yield step._replace(stage=stage, share=share)
    except StopIteration as end:
        return end.value
    finally:
        steps.close()


class sliced(Generic[Arguments, Result]):
    """Makes a generator function one that returns its result. `function.sliced(...)` still gives the steps."""

    def __init__(self, function: Callable[Arguments, Steps[Result]]) -> None:
        self.sliced = function
        update_wrapper(self, function)

    def __call__(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        return complete(self.sliced(*arguments, **named))
