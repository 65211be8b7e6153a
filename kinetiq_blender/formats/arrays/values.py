"""Looking things up in what a file of arrays holds, and checking that they are usable numbers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array
from ..options import UP_AXES, ReadOptions
from ..reading import MAX_JOINT_FRAMES, Folder, Reading, first_unusable

MotionReader = Callable[[ReadOptions, Folder], Reading]
"""One of a file's motions, which costs nothing until it is called."""
Entries = Mapping[str, Any]

_MOST_TAKES = 10_000
_RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps", "frame_rate", "framerate")


@dataclass(frozen=True)
class Stated:
    """What a dictionary, or one around it, says of the motions in it."""

    fps: float | None = None
    up: str | None = None

    def within(self, entries: Entries) -> "Stated":
        fps, up = self.fps, text(entries, "up_axis")
        if key := first_key(entries, _RATE_KEYS):
            rate = entries[key]
            rate = rate.flat[0].item() if isinstance(rate, np.ndarray) and rate.size else rate
            try:
                fps = float(rate)
            except (OverflowError, TypeError, ValueError):
                fps = np.nan
        return Stated(fps, up if up in UP_AXES else self.up)


def first_key(entries: Entries, keys: Iterable[str]) -> str | None:
    return next((key for key in keys if key in entries and entries[key] is not None), None)


def text(entries: Entries, key: str) -> str:
    """In lower case, and empty if there is none."""
    value = entries.get(key)
    value = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
    value = value.decode("latin-1") if isinstance(value, bytes) else value
    return value.strip().lower() if isinstance(value, str) else ""


def numbers(value: Any, key: str) -> Array:
    """An array, which may have been saved as a list with an entry for each frame."""
    if isinstance(value, list | tuple):
        value = _stacked(value, key)
    if not isinstance(value, np.ndarray | int | float) or np.asarray(value).dtype.kind not in "biuf":
        raise KinetiqError(f"Its {key} is not an array of numbers. Save it again.")
    if not np.size(value):
        raise KinetiqError(f"Its {key} is empty. Save it again.")
    return np.asarray(value)


def _stacked(rows: Sequence[Any], key: str) -> Array | None:
    """Lists in a pickle can share their parts, so the size is counted before anything is copied."""
    shape: list[int] = []
    level: list[Any] = [rows]
    while level and all(isinstance(part, list | tuple) for part in level) and len(shape) < 4:
        shape.append(len(level[0]))
        if any(len(part) != shape[-1] for part in level) or len(level) * shape[-1] > MAX_JOINT_FRAMES:
            return None
        level = [member for part in level for member in part]
    if not all(isinstance(part, np.ndarray | int | float) for part in level):
        return None
    if len({getattr(part, "shape", ()) for part in level}) > 1:
        raise KinetiqError(f"The entries of its {key} differ in shape. Save it again.")
    if level and np.size(level[0]) * len(level) > 9 * MAX_JOINT_FRAMES:
        raise KinetiqError(f"Its {key} is too long. Split it into shorter clips.")
    return np.array(level).reshape(*shape, *np.shape(level[0] if level else 0))


def finite(values: Array, names: Sequence[str]) -> Array:
    """Values (frames, joints, ...) as float64."""
    with np.errstate(invalid="ignore"):
        values = values.astype(float)
    if place := first_unusable(values):
        raise KinetiqError(f"Joint '{names[place[1]]}' is not a number in frame {place[0] + 1}. Repair that frame.")
    return values


def check_takes(count: int) -> None:
    if count > _MOST_TAKES:
        raise KinetiqError(f"It holds {count:,} motions, and the limit is {_MOST_TAKES:,}. Save them in several files.")
