"""Remembering the latest results of pure functions."""

import json
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from .host import Json

Result = TypeVar("Result")
KEPT = 3  # a blend and its two clips


def key_of(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


class Latest(Generic[Result]):
    def __init__(self) -> None:
        self._results: dict[str, Result] = {}

    def get(self, key: str, make: Callable[[], Result]) -> Result:
        self._results[key] = self._results.pop(key) if key in self else make()
        while len(self._results) > KEPT:
            del self._results[next(iter(self._results))]
        return self._results[key]

    def __contains__(self, key: str) -> bool:
        return key in self._results


def remembered(function: Callable[[Json], Result]) -> Callable[[Json], Result]:
    latest = Latest[Result]()
    return lambda argument: latest.get(key_of(argument), lambda: function(argument))
