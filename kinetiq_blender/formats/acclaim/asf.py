"""ASF text as bones, in the file's own unit and axes."""

import re
from dataclasses import dataclass

import numpy as np

from ...errors import KinetiqError
from ...motion import quat
from ...motion.arrays import Array, unit
from ..options import UNITS
from ..reading import MAX_VALUE, check_size
from ..text import decode, number, words_of

ROOT = "root"

_MOST_BYTES = 4 * 2**20
_CHANNELS = ("tx", "ty", "tz", "rx", "ry", "rz", "l")
_Lines = list[list[str]]
_Fields = dict[str, list[str]]


@dataclass(frozen=True, eq=False)
class Bone:
    """At rest it reaches over `span` from its parent's far end. Its channels act along and about its `axes`."""

    name: str
    parent: int
    span: Array
    axes: Array
    channels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Asf:
    """The bones are listed parents first. The root is a bone with no length, at `position`."""

    bones: list[Bone]
    position: Array
    unit_m: float
    degrees: bool


def parse(data: bytes) -> Asf:
    if len(data) > _MOST_BYTES:
        raise KinetiqError(f"It is {len(data) >> 20} MB, which is too large for a skeleton. Check the file.")
    sections = _sections(decode(data))
    for needed in ("root", "bonedata", "hierarchy"):
        if needed not in sections:
            raise KinetiqError(f"It has no :{needed} section, so it is cut short or is not ASF. Export it again.")
    place = "units"
    try:
        units, root = _fields(sections.get("units", [])), _fields(sections["root"])
        degrees = not "".join(units.get("angle", [])).lower().startswith("rad")
        scale = _numbers(units.get("length", ["1"]), 1)[0]
        if scale < 1 / MAX_VALUE:
            raise ValueError(f"the length unit is {scale:g}")
        place = "root"
        position = _numbers(root.get("position", ["0"] * 3), 3)
        axes = _axes([*root.get("orientation", ["0"] * 3), *root.get("axis", [])], degrees)
        bones = [Bone(ROOT, -1, np.zeros(3), axes, _channels(root["order"]))]
        place = "bone data"
        blocks = _blocks(sections["bonedata"])
        for name, parent in _parents_first(sections["hierarchy"], blocks):
            fields = blocks[name]
            place = f"bone '{name[:80]}'"
            span = unit(_numbers(fields["direction"], 3)) * _numbers(fields["length"], 1)
            axes = _axes(fields.get("axis", ["0"] * 3), degrees)
            bones.append(Bone(" ".join(fields["name"]), parent, span, axes, _channels(fields.get("dof", []))))
    except (KeyError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise KinetiqError(f"It is damaged at its {place}: {cause}. Export it again.") from error
    return Asf(bones, position, UNITS["in"] / scale, degrees)


def _sections(text: str) -> dict[str, _Lines]:
    sections: dict[str, _Lines] = {}
    lines: _Lines = []
    for line in text.split("\n"):
        words = words_of(line)
        if words and words[0].startswith(":"):
            lines = sections.setdefault(words[0][1:].lower(), [])
        elif words:
            lines.append(words)
    return sections


def _fields(lines: _Lines) -> _Fields:
    return {words[0].lower(): words[1:] for words in lines}


def _blocks(lines: _Lines) -> dict[str, _Fields]:
    """Each bone's fields, by its name in lower case."""
    starts = [at for at, words in enumerate(lines) if words[0].lower() == "begin"]
    check_size(1, len(starts))
    blocks: dict[str, _Fields] = {}
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=False):
        fields = _fields(lines[start:stop])
        name = " ".join(fields["name"]).lower()
        if name in blocks or name == ROOT:
            raise ValueError(f"two bones are called '{name[:80]}'")
        blocks[name] = fields
    return blocks


def _parents_first(lines: _Lines, blocks: dict[str, _Fields]) -> list[tuple[str, int]]:
    """Each bone but the root, with its parent's place among the bones."""

    def refusal(problem: str, name: str) -> KinetiqError:
        return KinetiqError(f"Its hierarchy {problem} '{name[:80]}'. Repair it, or export it again.")

    children: dict[str, list[str]] = {name: [] for name in (ROOT, *blocks)}
    for parent, *below in ([word.lower() for word in words] for words in lines):
        if below or parent not in ("begin", "end"):
            if unknown := [name for name in (parent, *below) if name not in children]:
                raise refusal("names a bone that it does not describe,", unknown[0])
            children[parent] += below
    order, seen = [(ROOT, -1)], {ROOT}
    for at, (parent, _) in enumerate(order):
        for child in children[parent]:
            if child in seen:
                raise refusal("has a cycle, or a second parent, at bone", child)
            seen.add(child)
            order.append((child, at))
    if loose := [name for name in blocks if name not in seen]:
        raise refusal("is cut short or has a cycle: nothing leads from the root to bone", loose[0])
    return order[1:]


def _numbers(words: list[str], count: int) -> Array:
    values = np.array([number(word) for word in words[:count]])
    if len(values) < count or not (np.abs(values) < MAX_VALUE).all():
        raise ValueError(f"'{' '.join(words)[:60]}' should be {'a number' if count == 1 else f'{count} numbers'}")
    return values


def _axes(words: list[str], degrees: bool) -> Array:
    """Angles about X, Y and Z, then the order in which they act."""
    angles, order = _numbers(words, 3), "".join(words[3:]).upper() or "XYZ"
    if sorted(order) != list("XYZ"):
        raise ValueError(f"'{order[:40]}' is not an order of axes")
    angles = angles[["XYZ".index(letter) for letter in reversed(order)]]
    return quat.from_euler(np.radians(angles) if degrees else angles, order[::-1])


def _channels(words: list[str]) -> tuple[str, ...]:
    channels = tuple(re.findall(r"[^\s,]+", " ".join(words).lower()))
    if not set(channels) <= set(_CHANNELS) or len(set(channels)) < len(channels):
        raise ValueError(f"its channels are {' '.join(words)[:60]}")
    return channels
