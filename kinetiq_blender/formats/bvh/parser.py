"""BVH text as joints and a table of numbers, in the file's own units and axes."""

import codecs
import re
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array
from ..reading import check_size

_MOTION = re.compile(r"\bMOTION\s+Frames\s*:?\s*(\S+)\s+Frame\s*Time\s*:?\s*(\S+)", re.IGNORECASE)
_HIERARCHY = re.compile(r"\bHIERARCHY\b", re.IGNORECASE)
_COMMENT = re.compile(r"^[ \t]*(#|//).*$", re.MULTILINE)
_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")
_FRAME_SECONDS = (1e-4, 10.0)


@dataclass
class Joint:
    """`channels` gives the table's column for each of "xposition" to "zscale" that the joint has, in file order."""

    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    channels: dict[str, int] = field(default_factory=dict)
    end: Array | None = None


@dataclass(frozen=True, eq=False)
class Contents:
    joints: list[Joint]
    table: Array
    fps: float
    notes: tuple[str, ...]


def parse(data: bytes) -> Contents:
    text = _COMMENT.sub("", _decode(data))
    start, motion = _HIERARCHY.search(text), _MOTION.search(text)
    if not start:
        raise KinetiqError("It is not BVH: it has no HIERARCHY line. Export it again.")
    if not motion:
        raise KinetiqError("It has no MOTION, Frames and Frame Time lines, so it may be cut short. Export it again.")
    joints = _hierarchy(deque(re.findall(r"[{}]|[^\s{}]+", text[start.end() : motion.start()])))
    if not motion[1].isdecimal() or not int(motion[1]):
        raise KinetiqError(f"Its frame count is '{motion[1]}'. Export it with at least one frame.")
    stated, width = int(motion[1]), sum(len(joint.channels) for joint in joints)
    check_size(max(stated, text.count("\n", motion.end()) // 2), len(joints))
    table = _table(text[motion.end() :], text.count("\n", 0, motion.end()) + 1, stated, width)
    if len(table) < stated - 1:  # exporters often miscount by one
        raise KinetiqError(f"It ends after {len(table)} of its {stated} frames. Export it again, or correct 'Frames:'.")
    _check_numbers(joints, table)
    notes = () if len(table) == stated else (f"It says {stated} frames but holds {len(table)}; read them all.",)
    return Contents(joints, table, _frame_rate(motion[2]), notes)


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a")


def _number(word: str) -> float:
    """Exporters that follow a European locale write decimal commas."""
    return float(word.replace(",", "."))


def _hierarchy(words: deque[str]) -> list[Joint]:
    joints: list[Joint] = []
    open_joints: list[int] = []
    width = 0
    try:
        while words:
            word = words.popleft()
            if word.upper() in ("ROOT", "JOINT"):
                joints.append(Joint(_name(words) or "Joint", open_joints[-1] if open_joints else -1))
                open_joints.append(len(joints) - 1)
                check_size(1, len(joints))
            elif word.upper() == "OFFSET":
                joints[open_joints[-1]].offset = _vector(words)
            elif word.upper() == "CHANNELS":
                names = [words.popleft().lower() for _ in range(int(words.popleft()))]
                if not all(map(_CHANNEL.fullmatch, names)) or len(set(names)) < len(names):
                    raise ValueError(f"its channels are {' '.join(names)}")
                joints[open_joints[-1]].channels = {name: width + column for column, name in enumerate(names)}
                width += len(names)
            elif word.upper() in ("END", "ENDSITE"):
                _name(words)
                _expect(words, "OFFSET")
                joints[open_joints[-1]].end = _vector(words)
                _expect(words, "}")
            elif word == "}":
                open_joints.pop()
            else:
                raise ValueError(f"'{word[:40]}' is not a keyword")
        if open_joints or not width:
            raise ValueError("a brace is never closed" if open_joints else "it has no channels")
    except (IndexError, ValueError) as error:
        place = f"at joint '{joints[-1].name}'" if joints else "before its first joint"
        cause = "its braces do not match" if isinstance(error, IndexError) else error
        raise KinetiqError(f"Its hierarchy is damaged {place}: {cause}. Export it again.") from error
    return joints


def _name(words: deque[str]) -> str:
    """Everything up to the opening brace, as names may hold spaces."""
    name = []
    while (word := words.popleft()) != "{":
        name.append(word)
    return " ".join(name)


def _vector(words: deque[str]) -> Array:
    vector = np.array([_number(words.popleft()) for _ in range(3)])
    if not np.isfinite(vector).all():
        raise ValueError("an offset is not a number")
    return vector


def _expect(words: deque[str], keyword: str) -> None:
    if (word := words.popleft()).upper() != keyword:
        raise ValueError(f"'{word[:40]}' stands where {keyword} should")


def _table(text: str, first_line: int, stated: int, width: int) -> Array:
    rows = {}
    for line, words in enumerate(text.replace(",", ".").split("\n"), first_line):
        try:
            if words.strip():
                rows[line] = np.array(words.split(), dtype=float)
        except ValueError as error:
            raise KinetiqError(f"Line {line} is damaged: {str(error)[:80]}. Repair it, or export again.") from error
    if not rows:
        raise KinetiqError("It has no frames. Export it with at least one.")
    wrong = [line for line, row in rows.items() if len(row) != width]
    values = np.concatenate(list(rows.values()))
    wrapped = len(values) == stated * width and len(rows) != stated  # frames need not keep to one line each
    if wrong and not wrapped:
        raise KinetiqError(
            f"Line {wrong[0]} has {len(rows[wrong[0]])} values, but the hierarchy has {width} channels. "
            "The file may be cut short; export it again."
        )
    return values.reshape(-1, width)


def _check_numbers(joints: list[Joint], table: Array) -> None:
    if not np.isfinite(table).all():
        frame, column = np.argwhere(~np.isfinite(table))[0]
        name = next(joint.name for joint in joints if column in joint.channels.values())
        raise KinetiqError(f"A value of joint '{name}' is not a number in frame {frame + 1}. Repair that frame.")


def _frame_rate(word: str) -> float:
    """A whole rate if the frame time is one, rounded or cut to the digits given: .03333 is 30."""
    try:
        seconds = _number(word)
    except ValueError:
        seconds = 0.0
    if not _FRAME_SECONDS[0] <= seconds <= _FRAME_SECONDS[1]:
        raise KinetiqError(f"Its frame time is '{word[:40]}'. Give the seconds per frame, such as 0.033333.")
    whole = max(round(1 / seconds), 1)
    last_digit = 10.0 ** -len(f"{seconds:.7f}".rstrip("0").partition(".")[2])
    return float(whole) if abs(1 / whole - seconds) < min(last_digit, 0.02 * seconds) else 1 / seconds
