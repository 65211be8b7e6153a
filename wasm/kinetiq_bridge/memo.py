"""Each step remembers its latest results, so that an edit repeats only the steps after it."""

import json
from collections.abc import Callable
from typing import Generic, TypeVar

from .host import Json

Result = TypeVar("Result")
KEPT = 3  # a blend and its two clips


def key_of(order: Json) -> str:
    return json.dumps(order, sort_keys=True)


class Remembered(Generic[Result]):
    """A pure function of some JSON."""

    def __init__(self, function: Callable[[Json], Result]) -> None:
        self._function = function
        self._results: dict[str, Result] = {}

    def __call__(self, order: Json) -> Result:
        key = key_of(order)
        self._results[key] = self._results.pop(key) if key in self._results else self._function(order)
        while len(self._results) > KEPT:
            del self._results[next(iter(self._results))]
        return self._results[key]

    def knows(self, order: Json) -> bool:
        return key_of(order) in self._results
