"""The corpus's labels, with their model-labelled paraphrases."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

from kinetiq_blender.rigs.roles import SIDES

from ..data.corpus import Entry
from .wording import DATA, gerund, mirror_text, plainest, stem, wordings

# Signs that mean something in a wording, and so must not come in with a corpus's own text.
_NOTATION = re.compile(r"[{}|@<>]")
_SENTENCE = re.compile(r"(?:(?:an?|the) (?:person|man|woman|character|figure)|someone|he|she) (\w+s\b.*)")
_PARAPHRASED = ("100style", "accad", "cmu", "mesh2motion", "quaternius", "rocketbox")
# With a subject before them, so many fit in the tokens that the model reads.
MOST_CAPTION_WORDS, _MOST_CAPTION_LETTERS = 20, 160


@dataclass(frozen=True)
class Label:
    """What a whole clip shows.

    `says` are verb phrases, `names` clip names, and `manners` adverbials that fit anything done in the clip.
    A `mixed` label lists several actions without their times. A `plain` one is unstyled walking, running or standing.
    `hand` holds the tool or weapon, in an action that people do right-handed unless they say otherwise.
    """

    says: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    manners: tuple[str, ...] = ()
    mixed: bool = False
    plain: bool = False
    hand: str = ""

    def mirrored(self) -> "Label":
        says, names, manners = (tuple(map(mirror_text, texts)) for texts in (self.says, self.names, self.manners))
        return replace(self, says=says, names=names, manners=manners, hand=mirror_text(self.hand))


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
    """The public collections' clips have paraphrases. Any other is known by its own captions."""
    if entry.source in _PARAPHRASED:
        labels = _paraphrases()
        label = labels.get((entry.description, entry.subject), labels.get((entry.description, None)))
        return label or Label(names=tuple(_NOTATION.sub(" ", caption) for caption in entry.captions))
    texts = [text for caption in entry.captions if (text := _tidied(caption))]
    phrases = {(found[1] if (found := _SENTENCE.fullmatch(text)) else text): bool(found) for text in texts}
    # A caption that names a known action adds to that action, and makes no rival to it.
    new = [phrase for phrase in phrases if phrase not in _by_wording()]
    if not new:
        return _by_wording()[next(iter(phrases))] if phrases else Label(plain=True)
    return Label(tuple(each for each in new if phrases[each]), tuple(each for each in new if not phrases[each]))


def _tidied(caption: str) -> str:
    """In lower case, or a mirror image would keep its "Left"."""
    words = _NOTATION.sub(" ", caption).lower().split()
    return " ".join(words[:MOST_CAPTION_WORDS])[:_MOST_CAPTION_LETTERS].rstrip(".")


@cache
def _by_wording() -> dict[str, Label]:
    """The known actions by their plainest wordings and their names. The captioner finds its own kinds by itself."""
    labels: dict[str, Label] = {}
    for kind in wordings()["kinds"].values():
        for text, side in product((*kind["says"][:3], *kind.get("names", ())), SIDES):
            phrase = plainest(text).replace("{side}", side)
            labels |= dict.fromkeys((phrase, _as_order(phrase), _as_order(phrase, gerund)), Label(plain=True))
    for label in all_labels():
        for text in () if label.mixed else (*label.says[:1], *label.names):
            labels.setdefault(text, label)
    return labels


def _as_order(phrase: str, form: Callable[[str], str] = stem) -> str:
    verb, space, rest = phrase.partition(" ")
    return form(verb) + space + rest if verb.endswith("s") else phrase


def keywords_of(entry: Entry) -> str:
    """The source's own words, which tell the captioner what to look for."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", entry.description)
    return " ".join((spaced, *entry.captions)).lower()


def all_labels() -> list[Label]:
    return list(dict.fromkeys(_paraphrases().values()))


def all_phrases() -> list[str]:
    return [phrase for label in all_labels() for phrase in label.says]
