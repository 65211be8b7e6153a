"""The phrasebook of a corpus: the captioner's kinds, and the labels that say something else."""

import re
from collections.abc import Iterable, Sequence

from .labels import Label
from .phrasebook import WALK, Clause, Vocabulary, Wording
from .wording import plainest, wordings

_FIGURES = ("seconds", "before", "after", "hips_m", "degrees")
_TURN_DEGREES = {"turn": 90.0, "about": 180.0}
_SIDE = re.compile(r"\b(left|right)\b")
_GAIT = re.compile(
    r"(walks|limps|sneaks|marches|strolls|waddles|tiptoes)\b(?!.*\b(backwards|sideways|and|left|right)\b)"
)
_SUBJECT = re.compile(r"^((an?|the) (person|man|woman|character|figure)|someone|he|she) ", re.IGNORECASE)
# A prompt that asks for these is read step by step.
_SEQUENCE = re.compile(r"\bthen\b|^starts | and (stops|walks|runs|sits down|gets up|picks|jumps|slows|turns around)")


def meaning_of(label: Label) -> Clause | None:
    """What a prompt in the label's words asks for. None if the captioner's kinds say it better."""
    texts = label.says or [_as_phrase(name) for name in label.names]
    if not texts or label.plain or label.mixed or (label.says and _SEQUENCE.search(texts[0])):
        return None
    side = found[0] if (found := _SIDE.search(texts[0])) else ""
    kind = _SIDE.sub("{side}", texts[0])
    if kind in wordings()["same_as"]:
        kind, _, repeated = wordings()["same_as"][kind].partition(" ")
        return Clause(kind, side, times=3 if repeated else 1) if kind else None
    if label.manners and _GAIT.match(kind):
        return Clause(WALK, manner=label.manners[0])
    return Clause(kind, side)


def phrasebook_of(labels: Iterable[Label], earlier: Vocabulary | None = None) -> Vocabulary:
    """`earlier` is that of a model that is being trained further, whose entries keep their places."""
    kinds, manners = (dict(earlier.kinds), dict(earlier.manners)) if earlier else ({}, {})
    for kind, entry in wordings()["kinds"].items():
        often = plainest(entry["often"][0]) if "often" in entry else ""
        kinds[kind] = Wording(
            *_first_wordings(entry["says"]), often, **{key: entry[key] for key in _FIGURES if key in entry}
        )
    for label in labels:
        meaning = meaning_of(label)
        if label.manners and not manners.get(label.manners[0]):
            manners[label.manners[0]] = label.says[0] if meaning and meaning.manner else ""
        if meaning and meaning.kind not in kinds:
            kinds[meaning.kind] = Wording(*_first_wordings([meaning.kind]))
    turns = {
        turn: Wording(*_first_wordings(texts), degrees=_TURN_DEGREES.get(turn))
        for turn, texts in wordings()["turns"].items()
    }
    return Vocabulary(kinds, turns, manners)


def _as_phrase(caption: str) -> str:
    """From a corpus's own caption, which may be a sentence or a clip's name."""
    phrase, is_sentence = _SUBJECT.subn("", caption.strip().rstrip("."))
    return phrase if is_sentence else f"does {phrase}"


def _first_wordings(texts: Sequence[str]) -> tuple[str, str]:
    """The first with no side and the first with one, among the three plainest."""
    plain = [plainest(text) for text in texts[:3] if "{spin}" not in plainest(text)]
    return next((text for text in plain if "{side}" not in text), ""), next((t for t in plain if "{side}" in t), "")
