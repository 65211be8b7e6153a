"""AMC text as a table of numbers for each bone of its skeleton."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array
from ..reading import MAX_JOINT_FRAMES, check_size, first_unusable
from ..text import damaged_line, number, words_of
from .asf import Asf, Bone

_MOST_LETTERS_A_LINE, _MOST_LETTERS_AT_ONCE = 10_000, 2**25
_FRAME_NUMBER = re.compile(r"-?[0-9]{1,9}")
_FRAME_LINE = re.compile(rf"^[ \t]*+{_FRAME_NUMBER.pattern}[ \t]*+(?:#.*)?$", re.MULTILINE)
_Frames = tuple[Array, dict[int, Array]]
"""The frames' numbers, and (frames, channels) for each bone that is given."""


@dataclass(frozen=True, eq=False)
class Amc:
    """`tables` has (frames, channels) for each bone. `numbers` are the frames' own, and may skip some."""

    tables: list[Array]
    numbers: Array
    degrees: bool
    fps: float | None
    notes: tuple[str, ...]


def parse(text: str, asf: Asf) -> Amc:
    bones = asf.bones
    if (lines := text.count("\n")) > 2 * MAX_JOINT_FRAMES:
        check_size(lines // len(bones), len(bones))
    if not (first := _FRAME_LINE.search(text)):
        raise KinetiqError("It has no frames, so it is cut short or is not AMC. Export it again.")
    header, body = text[: first.start()].split("\n"), text[first.start() :]
    keywords = _keywords(header)
    numbers, given = _all_alike(body, bones) or _line_by_line(body, len(header), bones, ":FULLY-SPECIFIED" in keywords)
    for at, table in given.items():
        if place := first_unusable(table):
            raise KinetiqError(
                f"A value of bone '{bones[at].name}' is not a number in frame {numbers[place[0]]}. Repair that frame."
            )
    tables = [given.get(at, np.zeros((len(numbers), len(bone.channels)))) for at, bone in enumerate(bones)]
    still = [bone.name for at, bone in enumerate(bones) if bone.channels and at not in given]
    notes = (f"It has no values for {', '.join(still)}; they stay at rest.",) if still else ()
    degrees = ":DEGREES" in keywords or (asf.degrees and ":RADIANS" not in keywords)
    return Amc(tables, numbers, degrees, _rate(keywords.get(":SAMPLES-PER-SECOND")), notes)


def _keywords(header: list[str]) -> dict[str, list[str]]:
    keywords = {}
    for line, content in enumerate(header, 1):
        if words := words_of(content[:_MOST_LETTERS_A_LINE]):
            if not words[0].startswith(":"):
                raise KinetiqError(f"It is not AMC: line {line} should be a frame's number. Export it again.")
            keywords[words[0].upper()] = words[1:]
    return keywords


def _all_alike(body: str, bones: list[Bone]) -> _Frames | None:
    """The quick way, for a sound file that gives the same bones in the same order on every frame."""
    if len(body) > _MOST_LETTERS_AT_ONCE:
        return None
    words, places = body.split(), {bone.name.lower(): at for at, bone in enumerate(bones)}
    starts, size = {}, 1
    while size < len(words) and (at := places.get(words[size].lower())) is not None and at not in starts:
        starts[at] = size
        size += 1 + len(bones[at].channels)
    frames, left_over = divmod(len(words), size)
    if left_over or not starts or any(words[start::size].count(words[start]) < frames for start in starts.values()):
        return None
    with suppress(OverflowError, ValueError):
        numbers = np.array(list(map(int, words[::size])), np.int32).astype(np.int64)
        if (np.diff(numbers) > 0).all():
            check_size(int(numbers[-1] - numbers[0]) + 1, len(bones))
            tables = {at: np.empty((frames, len(bones[at].channels))) for at in starts}
            for at, start in starts.items():
                for channel, column in enumerate(tables[at].T, start + 1):
                    column[:] = np.fromiter(map(float, words[channel::size]), float, frames)
            return numbers, tables
    return None


def _line_by_line(body: str, first_line: int, bones: list[Bone], is_full: bool) -> _Frames:
    places = {bone.name.lower(): at for at, bone in enumerate(bones)}
    rows: dict[int, dict[int, list[float]]] = {}
    numbers: list[int] = []
    for line, content in enumerate(body.split("\n"), first_line):
        if not (words := words_of(content[:_MOST_LETTERS_A_LINE])):
            continue
        if len(words) == 1 and _FRAME_NUMBER.fullmatch(words[0]):
            if numbers and int(words[0]) <= numbers[-1]:
                raise damaged_line(line, f"frame {words[0]} comes after frame {numbers[-1]}")
            numbers.append(int(words[0]))
            check_size(numbers[-1] - numbers[0] + 1, len(bones))
        elif (at := places.get(words[0].lower())) is not None:
            rows.setdefault(at, {})[len(numbers) - 1] = _values(bones[at], words[1:], line)
        else:
            raise KinetiqError(
                f"Line {line} names {words[0][:40]!r}, which is no bone of its skeleton. "
                "It is cut short, or belongs to another .asf."
            )
    # A file may give a bone only when it changes, but one that gave it on every frame has lost its end.
    last = len(numbers) - 1
    lacks_a_bone = any(len(row) == last and last not in row for row in rows.values())
    if not rows or (lacks_a_bone and last >= (1 if is_full else 2)):
        raise KinetiqError(f"It ends in the middle of frame {numbers[-1]}, so it is cut short. Export it again.")
    return np.array(numbers), {at: _held(bones[at], row, len(numbers)) for at, row in rows.items()}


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


def _held(bone: Bone, row: dict[int, list[float]], frames: int) -> Array:
    """A frame that leaves a bone out keeps its last values."""
    values = np.array([[0.0] * len(bone.channels), *row.values()])
    return values[np.searchsorted(list(row), np.arange(frames), side="right")]


def _rate(words: list[str] | None) -> float | None:
    """NaN if it is stated but unreadable."""
    try:
        return None if words is None else number("".join(words))
    except ValueError:
        return np.nan
