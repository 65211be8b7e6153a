"""The corpus's labels, with their model-labelled paraphrases."""

import json
import re
from dataclasses import dataclass, replace
from functools import cache

from ..corpus import Entry
from .wording import DATA, mirror_text

# Signs that mean something in a wording, and so must not come in with a corpus's own text.
_NOTATION = re.compile(r"[{}|@<>]")


@dataclass(frozen=True)
class Label:
    """What a whole clip shows.

    `says` are verb phrases, `names` clip names, and `manners` adverbials that fit anything done in the clip.
    A `mixed` label lists several actions without their times. A `plain` one is unstyled walking, running or standing.
    """

    says: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    manners: tuple[str, ...] = ()
    mixed: bool = False
    plain: bool = False

    def mirrored(self) -> "Label":
        says, names, manners = (tuple(map(mirror_text, texts)) for texts in (self.says, self.names, self.manners))
        return replace(self, says=says, names=names, manners=manners)


@cache
def _paraphrases() -> dict[tuple[str, int | None], Label]:
    labels: dict[tuple[str, int | None], Label] = {}
    for line in (DATA / "labels.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        says, names, manners = (tuple(row.get(key, ())) for key in ("says", "names", "manner"))
        label = Label(says, names, manners, row.get("mixed", False), row.get("plain", False))
        labels |= {(text, subject): label for text in row["descriptions"] for subject in row.get("subjects", [None])}
    return labels


def label_of(entry: Entry) -> Label:
    """A clip that has no paraphrases is known by its own captions."""
    labels = _paraphrases()
    label = labels.get((entry.description, entry.subject), labels.get((entry.description, None)))
    return label or Label(names=tuple(_NOTATION.sub(" ", caption) for caption in entry.captions))


def keywords_of(entry: Entry) -> str:
    """The source's own words, which tell the captioner what to look for."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", entry.description)
    return " ".join((spaced, *entry.captions)).lower()


def all_labels() -> list[Label]:
    return list(dict.fromkeys(_paraphrases().values()))


def all_phrases() -> list[str]:
    return [phrase for label in all_labels() for phrase in label.says]
