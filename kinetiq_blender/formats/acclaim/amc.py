"""AMC text as a table of numbers for each bone of its skeleton."""

import re
from dataclasses import dataclass

import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array
from ..reading import MAX_JOINT_FRAMES, check_size, first_unusable
from ..text import damaged_line, number, words_of
from .asf import Asf, Bone

_MOST_LETTERS_A_LINE = 10_000
_FRAME_NUMBER = re.compile(r"-?[0-9]{1,9}")


@dataclass(frozen=True, eq=False)
class Amc:
    """`tables` has (frames, channels) for each bone. `numbers` are the frames' own, and may skip some."""

    tables: list[Array]
    numbers: Array
    degrees: bool
    fps: float | None
    notes: tuple[str, ...]


def parse(text: str, asf: Asf) -> Amc:
    if (lines := text.count("\n")) > 2 * MAX_JOINT_FRAMES:
        check_size(lines // len(asf.bones), len(asf.bones))
    bones = {bone.name.lower(): at for at, bone in enumerate(asf.bones)}
    rows: list[dict[int, list[float]]] = [{} for _ in asf.bones]
    numbers: list[int] = []
    keywords: dict[str, list[str]] = {}
    for line, content in enumerate(text.split("\n"), 1):
        if not (words := words_of(content[:_MOST_LETTERS_A_LINE])):
            continue
        if (at := bones.get(words[0].lower())) is not None and numbers:
            rows[at][len(numbers) - 1] = _values(asf.bones[at], words[1:], line)
        elif words[0].startswith(":"):
            keywords[words[0].upper()] = words[1:]
        elif len(words) == 1 and _FRAME_NUMBER.fullmatch(words[0]):
            if numbers and int(words[0]) <= numbers[-1]:
                raise damaged_line(line, f"frame {words[0]} comes after frame {numbers[-1]}")
            numbers.append(int(words[0]))
            check_size(numbers[-1] - numbers[0] + 1, len(asf.bones))
        elif not numbers:
            raise KinetiqError(f"It is not AMC: line {line} should be a frame's number. Export it again.")
        else:
            raise KinetiqError(
                f"Line {line} names {words[0][:40]!r}, which is no bone of its skeleton. "
                "It is cut short, or belongs to another .asf."
            )
    if not any(rows):
        raise KinetiqError("It has no frames. Export it with at least one.")
    # A file may give a bone only when it changes, but one that gave it on every frame has lost its end.
    last, enough_frames = len(numbers) - 1, 1 if ":FULLY-SPECIFIED" in keywords else 2
    if last >= enough_frames and any(len(row) == last and last not in row for row in rows):
        raise KinetiqError(f"It ends in the middle of frame {numbers[-1]}, so it is cut short. Export it again.")
    tables = [_held(bone, row, numbers) for bone, row in zip(asf.bones, rows, strict=True)]
    still = [bone.name for bone, row in zip(asf.bones, rows, strict=True) if bone.channels and not row]
    notes = (f"It has no values for {', '.join(still)}; they stay at rest.",) if still else ()
    degrees = ":DEGREES" in keywords or (asf.degrees and ":RADIANS" not in keywords)
    return Amc(tables, np.array(numbers), degrees, _rate(keywords.get(":SAMPLES-PER-SECOND")), notes)


def _values(bone: Bone, words: list[str], line: int) -> list[float]:
    if len(words) != len(bone.channels):
        raise KinetiqError(
            f"Line {line} has {len(words)} values for '{bone.name}', which has {len(bone.channels)} channels. "
            "It is cut short, or belongs to another .asf."
        )
    try:
        return [number(word) for word in words]
    except ValueError as error:
        raise damaged_line(line, error) from error


def _held(bone: Bone, row: dict[int, list[float]], numbers: list[int]) -> Array:
    """A frame that leaves a bone out keeps its last values."""
    values = np.array([[0.0] * len(bone.channels), *row.values()])
    table = values[np.searchsorted(list(row), np.arange(len(numbers)), side="right")]
    if place := first_unusable(table):
        raise KinetiqError(f"A value of bone '{bone.name}' is not a number in frame {numbers[place[0]]}. Repair it.")
    return table


def _rate(words: list[str] | None) -> float | None:
    """NaN if it is stated but unreadable."""
    try:
        return None if words is None else number("".join(words))
    except ValueError:
        return np.nan
