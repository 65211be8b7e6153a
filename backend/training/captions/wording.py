"""Turning clauses and labels into sentences, in the many forms that people type."""

import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from .parts import Detail
from .phrasebook import Clause

DATA = Path(__file__).resolve().parent
_CHOICE = re.compile(r"\{([^{}]*)\}")
_MIRRORED = {"left": "right", "clockwise": "counterclockwise"}
_MIRRORED |= {right: left for left, right in _MIRRORED.items()} | {"anticlockwise": "clockwise"}
_SIDED_WORD = re.compile(rf"\b({'|'.join(_MIRRORED)})(?=\b|wards?\b)(?![ -]angle)")
_FIRST_WORDS = re.compile(r"[\w-]+")
_IRREGULAR_STEMS = {"is": "be", "has": "have", "does": "do", "goes": "go", "lies": "lie", "dies": "die", "ties": "tie"}
_DOUBLES_ITS_END = re.compile(r"(^|-|side|back|un|re)(squ|[^aeiou-]*)[aeiou][bdgmnpt]$")
_BEFORE_A_VERB = {"and", "then", "that", "or"}
_ABOUT_A_DIRECTION = re.compile(r"straight|ahead|toward|down |across|along|up to|to work|away|through")
# How often a caption is a full sentence, an order, an -ing phrase, a sentence with one, and a clip's name.
_FORM_SHARES = {"sentence": 0.5, "order": 0.15, "gerund": 0.12, "progressive": 0.08, "name": 0.15}
# Words that say nothing about the motion teach the model to pass over them.
ASIDE_SHARE = 0.08
# A step of a plan reaches the model as "a person" and the user's own words, in whatever form those have.
SUBJECT, USUAL_SUBJECT_SHARE, PREFIXED_SHARE = "a person", 0.6, 0.5


@cache
def wordings() -> dict[str, Any]:
    return tomllib.loads((DATA / "wordings.toml").read_text(encoding="utf-8"))


@cache
def part_wordings() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((DATA / "parts.toml").read_text(encoding="utf-8"))


def words_of(text: str) -> list[str]:
    return re.findall("[a-z]+", text.lower())


def mirror_text(text: str) -> str:
    return _SIDED_WORD.sub(lambda word: _MIRRORED[word[0]], text)


def plainest(text: str) -> str:
    """The wording with the first of each choice, and its blanks left."""
    text = text.replace("{side}", "<side>").replace("{spin}", "<spin>")
    while _CHOICE.search(text):
        text = _CHOICE.sub(lambda options: options[1].split("|")[0], text)
    return text.replace("<", "{").replace(">", "}")


def stem(verb: str) -> str:
    """From the third person: "crouches" gives "crouch"."""
    if verb in _IRREGULAR_STEMS:
        return _IRREGULAR_STEMS[verb]
    if verb.endswith("ies"):
        return verb[:-3] + "y"
    return verb[:-2] if verb.endswith(("ches", "shes", "sses", "xes", "tzes", "zzes")) else verb.removesuffix("s")


def gerund(verb: str) -> str:
    """From the third person: "runs" gives "running"."""
    base = stem(verb)
    if base.endswith("ie"):
        return base[:-2] + "ying"
    if base.endswith("e") and not base.endswith(("ee", "oe", "be")):
        return base[:-1] + "ing"
    return base + (base[-1] if _DOUBLES_ITS_END.search(base) else "") + "ing"


class Writer:
    """`phrases` are those of the labels; their first words teach it which words are verbs."""

    def __init__(self, phrases: Iterable[str], random: Random) -> None:
        self._random, self._wordings = random, wordings()
        kinds = (*self._wordings["kinds"].values(), *part_wordings().values())
        own = (self.filled(text, "left") for kind in kinds for text in kind.get("says", []) * 20)
        self.verbs = {"veers", "bears", "curves", "returns"}
        self.verbs |= {verb for phrase in (*phrases, *own) for verb in _FIRST_WORDS.findall(phrase.split()[0])}

    def from_clauses(self, clauses: Sequence[Clause], manners: Sequence[str]) -> str:
        text = self._phrase(clauses[0])
        for clause in clauses[1:]:
            phrase = self._phrase(clause)
            if clause.meanwhile:
                text += self._random.choice([f" while {self.inflected(phrase, gerund)}", f" and {phrase}"])
            else:
                text += f"{self._random.choice(self._wordings['joins'])} {phrase}"
        if manners:
            return self.sentence(f"{text} {self._random.choice(manners)}")
        first = clauses[0]
        bare = len(clauses) == 1 and not first.turn
        names = self._usable(self._wordings["kinds"][first.kind].get("names", []), first.side) if bare else []
        return self.sentence(text, [self.filled(name, first.side) for name in names])

    def from_details(self, activity: Clause, details: Sequence[Detail]) -> str:
        """What one or two parts of the body do during a gait or a posture."""
        text = self._pick(self._wordings["kinds"][activity.kind]["says"][:3], activity.side)
        if activity.kind == "standing":
            text = "stands" if details[0].lasts or self._random.random() < 0.2 else ""
        for number, detail in enumerate(details):
            phrase = self._pick(part_wordings()[detail.kind]["held" if detail.lasts else "says"], detail.side)
            text += f"{', ' if number else ' '}{phrase}" if detail.lasts else f" and {phrase}" if text else phrase
        return self.sentence(text)

    def sentence(self, phrase: str, names: Sequence[str] = ()) -> str:
        """A verb phrase in the third person, in a form picked by chance."""
        form = self._random.choices(list(_FORM_SHARES), list(_FORM_SHARES.values()))[0]
        is_usual = self._random.random() < USUAL_SUBJECT_SHARE
        subject = SUBJECT if is_usual else self._random.choice(self._wordings["subjects"])
        prefix = f"{SUBJECT} " * (self._random.random() < PREFIXED_SHARE)
        if form == "name" and names:
            return prefix + self._random.choice(names) + self._random.choice(["", "", "", "", " animation"])
        if self._random.random() < ASIDE_SHARE:
            phrase += " " + self._random.choice(self._wordings["asides"])
        if form == "order":
            return prefix + self.inflected(phrase.replace("their ", self._random.choice(["your ", "the ", ""])), stem)
        if form == "gerund":
            return prefix + self.inflected(phrase, gerund)
        phrase = phrase.replace("their ", self._random.choice(["their ", "their ", "the ", "his ", "her "]))
        if form == "progressive":
            phrase = self._random.choice(["is ", "is ", ""]) + self.inflected(phrase, gerund)
        return f"{subject} {phrase}"

    def _phrase(self, clause: Clause) -> str:
        kind = self._wordings["kinds"][clause.kind]
        if clause.times > 1 and "often" in kind and self._random.random() < (0.4 if clause.side else 0.8):
            return self._pick(kind["often"], clause.side)
        says = [text for text in kind["says"] if not (clause.turn and _ABOUT_A_DIRECTION.search(text))]
        parts = [self._pick(says or kind["says"], clause.side)]
        if clause.times > 1:
            parts.append(self._random.choice(self._wordings["twice" if clause.times == 2 else "often"]))
        if clause.turn:
            parts.append(self._pick(self._wordings["turns"][clause.turn], clause.turn_side))
        return " ".join(filter(None, parts))

    def _pick(self, texts: Sequence[str], side: str) -> str:
        texts = self._usable(texts, side) or texts
        return self.filled(self._random.choices(texts, [2] + [1] * (len(texts) - 1))[0], side)

    @staticmethod
    def _usable(texts: Sequence[str], side: str) -> list[str]:
        return [text for text in texts if side or not ("{side}" in text or "{spin}" in text)]

    def filled(self, text: str, side: str) -> str:
        text = text.replace("{side}", side).replace("{spin}", "counterclockwise" if side == "left" else "clockwise")
        while _CHOICE.search(text):
            text = _CHOICE.sub(lambda options: self._random.choice(options[1].split("|")), text)
        return text

    def inflected(self, phrase: str, form: Callable[[str], str]) -> str:
        words = phrase.split()
        for place, (before, word) in enumerate(zip(["and", *words], words, strict=False)):
            verb = word.rstrip(",")
            if verb in self.verbs and verb.endswith("s") and (before in _BEFORE_A_VERB or before.endswith(",")):
                words[place] = form(verb) + word[len(verb) :]
        return " ".join(words)
