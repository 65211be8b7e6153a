"""Sentences that people wrote about a span of a clip, which a corpus may hold in captions.jsonl."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from kinetiq_blender.errors import KinetiqError

from ...generator.skeleton import FPS
from .wording import mirror_text

FILE = "captions.jsonl"
_SIDE = re.compile(r"\b(left|right)\b")
_NEXT_ACTION = re.compile(r"[.;] +(?:then )?|,? (?:and )?(?:then|afterwards?|after that|finally),? ")
_SUBJECT = re.compile(
    r"^(?:(?:an?|the|this) )?(?:person|man|woman|figure|human|character|guy|someone|somebody|he|she|they) "
)
# Of a span that a piece of a clip holds less of, the sentence may tell what was cut out.
LEAST_SHARE = 0.85


@dataclass(frozen=True)
class Sentence:
    """It tells of frames `start` to `stop`."""

    text: str
    start: int
    stop: int

    def mirrored(self) -> "Sentence":
        return replace(self, text=mirror_text(self.text))

    def within(self, start: int, stop: int) -> "Sentence | None":
        """On the clock of a piece of its clip."""
        first, last = max(self.start, start), min(self.stop, stop)
        is_held = last > first and last - first >= LEAST_SHARE * (self.stop - self.start)
        return Sentence(self.text, first - start, last - start) if is_held else None

    @property
    def actions(self) -> list[str]:
        """Its parts, where it says that one thing follows another."""
        return [part for part in _NEXT_ACTION.split(self.text) if part]


def without_subject(text: str) -> str:
    return _SUBJECT.sub("", text)


def read_sentences(folder: Path) -> dict[str, list[Sentence]]:
    """By the id of their clip. A side that the motion contradicts is swapped; if both are named, it is left out."""
    path, sentences = folder / FILE, defaultdict(list)
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n") if path.exists() else []
    except (OSError, UnicodeError) as error:
        raise KinetiqError(f"{path} cannot be read. Save it in UTF-8, or remove it.") from error
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and (sentence := _sentence(row := json.loads(line))).text:
                sentences[row["id"]].append(sentence)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise KinetiqError(
                f"Line {number} of {path} is no JSON object with an id and a text in quotes, and start_s and end_s as "
                "numbers. Repair or remove it."
            ) from error
    return dict(sentences)


def _sentence(row: dict) -> Sentence:
    text = " ".join(row["text"].lower().split()).rstrip(".")
    if row.get("check") == "side_contradicted":
        text = mirror_text(text) if len(set(_SIDE.findall(text))) < 2 else ""
    return Sentence(text, round(float(row["start_s"]) * FPS), round(float(row["end_s"]) * FPS))
