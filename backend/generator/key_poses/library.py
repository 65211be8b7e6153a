"""The actions that the data files describe."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .instructions import instructions

DATA = Path(__file__).resolve().parent
ACTION_FILES = (
    "reactions",
    "weapons",
    "martial_arts",
    "movement",
    "work",
    "exercise",
    "sports",
    "gestures",
    "social",
    "game_clips",
)

Key = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Action:
    """poses.toml explains the fields."""

    name: str
    says: tuple[str, ...]
    names: tuple[str, ...]
    hand: str = ""
    ways: tuple[list[Key], ...] = ()
    clips: tuple[str, ...] = ()
    cycle: int | None = None
    advance: tuple[float, float, float] = (0.0, 0.0, 0.0)
    drop: float = 0.0
    lasts: bool = False
    ends_still: bool = False
    two_handed: bool = False
    during: tuple[str, ...] = ()
    weight: float = 1.0


@cache
def named_poses() -> dict[str, Key]:
    return _read("poses")


@cache
def actions() -> list[Action]:
    files = (*map(_read, ACTION_FILES), instructions())
    return [_action(name, **table) for tables in files for name, table in tables.items()]


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


def _action(name: str, **fields: Any) -> Action:
    ways = tuple(fields.pop(key) for key in list(fields) if key.startswith("keys"))
    fields = {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
    return Action(name, ways=ways, **fields)
