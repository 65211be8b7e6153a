"""The last errors of this session, for Copy Diagnostics."""

import time
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from traceback import TracebackException

MOST_KEPT = 5


class LoggedError(NamedTuple):
    """`private` are the prompts of that time, which a server's message may repeat."""

    time: float
    operator: str
    trace: "TracebackException"
    private: tuple[str, ...]


errors: deque[LoggedError] = deque(maxlen=MOST_KEPT)


def remember(operator: str, error: BaseException, private: tuple[str, ...] = ()) -> None:
    """The error itself is not kept, as its frames hold clips and Blender's data."""
    from traceback import TracebackException

    errors.append(LoggedError(time.time(), operator, TracebackException.from_exception(error), private))
