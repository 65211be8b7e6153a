"""Prompts as people might type them, each with the clauses that it asks for."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random

from ...generator.prompt.classifier import UNKNOWN
from ...generator.prompt.vocabulary import SUBJECT, WALK, Clause, Vocabulary
from ..captions.labels import Label
from ..captions.vocabulary import meaning_of
from ..captions.wording import DATA, Writer, gerund, stem, wordings

Prompt = tuple[str, tuple[Clause, ...]]

_SHAPES = {"one": 0.42, "two": 0.15, "three": 0.05, "four": 0.02}
_SHAPES |= {"bare": 0.25, "together": 0.03, "worded": 0.04, "unknown": 0.03, "half known": 0.01}
_FORMS = {"sentence": 0.58, "order": 0.24, "gerund": 0.1, "progressive": 0.08}
# How often an action is asked for: one with wordings in prompts.toml, another of the captioner's, and a mere label.
_COMMON, _KNOWN, _RARE = 6.0, 2.0, 0.35
_FAVOURED = {WALK: 5.0, "run_forward": 2.0}
_TURNING, _REPEATED, _GAIT_IN_A_MANNER, _ACTION_IN_A_MANNER = 0.45, 0.12, 0.12, 0.03
_LEAD, _TAIL, _NAMED, _VERBATIM = 0.15, 0.25, 0.08, 0.4
_GAITS = ("walk_", "run_", "crouch_walk_", "crawl_", "skips")
_BETWEEN = (
    WALK,
    WALK,
    WALK,
    "run_forward",
    "about_in_place",
    "turn_in_place",
    "stop",
    "stop",
    "walk_backward",
    "jump_up",
    "sit_down",
    "stand_up",
)
_HOSTS = (WALK, WALK, WALK, "run_forward", "sitting")
_GESTURES = ("wave", "wave_both", "raise_arm", "raise_arms", "reach", "point_aside", "looks around", "claps", "drinks")
# Blanks are filled with marks first, to see whether the wording that was chosen names a side at all.
_SIDE, _SPIN = "\0", "\1"
_LIST, _NOUN_PHRASE, _PLACE = (
    re.compile(r"@(\w+)"),
    re.compile(r"(an?|one) "),
    re.compile(r"\b([AB]|[ab](?=$|,))(ing)?\b"),
)


def _is_gait(clause: Clause) -> bool:
    return clause.kind.startswith(_GAITS)


def _as_verb_phrase(text: str) -> str:
    return f"does {text}" if _NOUN_PHRASE.match(text) else text


class PromptWriter:
    def __init__(self, phrasebook: Vocabulary, labels: Iterable[Label], random: Random) -> None:
        self._book, self._random = phrasebook, random
        self._data = tomllib.loads((DATA / "prompts.toml").read_text(encoding="utf-8"))
        self._says: dict[Clause, list[str]] = defaultdict(list)
        self._names: dict[Clause, list[str]] = defaultdict(list)
        self._adverbs = {manner: [manner] for manner in phrasebook.manners}
        self._gather(labels)
        self._writer = Writer((), random)
        templates = [*self._data["says"].values(), *self._data["sequences"].values(), self._data["unknown"]["says"]]
        templates += [*self._says.values(), *(each.get("walks", ()) for each in self._data["manners"].values())]
        self._writer.verbs |= {self._filled(text).split()[0] for each in templates for text in [*each] * 8}
        self._actions = [action for action in self._says if action.times == 1]
        self._weights = [self._weight(action) for action in self._actions]

    def prompt(self) -> Prompt:
        shape = self._random.choices(list(_SHAPES), list(_SHAPES.values()))[0]
        if shape == "unknown":
            if self._random.random() < 0.4:
                return self._pick(self._data["unknown"]["texts"]), (Clause(UNKNOWN),)
            return self._sentence(self._pick(self._data["unknown"]["says"])), (Clause(UNKNOWN),)
        if shape == "worded":
            kinds, texts = self._random.choice(list(self._data["sequences"].items()))
            return self._sentence(_as_verb_phrase(self._pick(texts))), tuple(map(Clause, kinds.split()))
        if shape == "half known":
            (a, clause), b = self._phrase(self._action()), self._pick(self._data["unknown"]["says"])
            return self._sentence(f"{a}{self._pick(wordings()['joins'])} {b}"), (clause, Clause(UNKNOWN))
        if shape == "bare":
            return self._bare()
        if shape == "one":
            return self._single(self._action())
        if shape == "together":
            (a, first), (b, second) = (self._phrase(Clause(self._known(kinds))) for kinds in (_HOSTS, _GESTURES))
            return self._sentence(self._framed("together", a, b)), (first, replace(second, meanwhile=True))
        phrases, clauses = zip(*map(self._phrase, self._in_a_row(list(_SHAPES).index(shape) + 1)), strict=True)
        if len(phrases) == 2:
            return self._sentence(self._framed("pairs", *phrases)), clauses
        text = phrases[0] + "".join(self._pick([",", ",", ", then", " and"]) + f" {each}" for each in phrases[1:-1])
        return self._sentence(f"{text}{self._pick(wordings()['joins'])} {phrases[-1]}"), clauses

    def prompt_for(self, action: Clause) -> Prompt:
        """One that asks for this action alone, often in the very words of its label."""
        action = replace(action, side="")
        if self._random.random() < _VERBATIM:
            text, side = self._sided([*self._names[action], *(f"{SUBJECT} {each}" for each in self._says[action])])
            return text, (replace(action, side=side),)
        return self._single(action)

    def _gather(self, labels: Iterable[Label]) -> None:
        for kind, wording in self._book.kinds.items():
            entry = wordings()["kinds"].get(kind, {"says": [wording.plain or wording.sided]})
            self._says[Clause(kind)] += entry["says"]
            self._names[Clause(kind)] += entry.get("names", [])
            if "often" in entry:
                self._says[Clause(kind, times=3)] += entry["often"]
        for label in labels:
            if label.manners:
                self._adverbs[label.manners[0]] += label.manners
            if meaning := meaning_of(label):
                action = replace(meaning, side="")
                for known, own in ((self._says, label.says), (self._names, label.names)):
                    known[action] += [text.replace(meaning.side, "{side}") if meaning.side else text for text in own]
        # A wording that several actions share belongs to the one that it is plainest for.
        owners: dict[str, tuple[int, Clause]] = {}
        for action, texts in self._says.items():
            for rank, text in enumerate(texts):
                owners[text] = min(owners.get(text, (rank, action)), (rank, action), key=lambda owner: owner[0])
        for action, texts in self._says.items():
            texts[1:] = [text for text in texts[1:] if owners[text][1] == action]
        for manner, entry in self._data["manners"].items():
            if manner in self._adverbs:
                self._adverbs[manner] += 2 * entry.get("how", [])

    def _more(self, action: Clause) -> list[str]:
        if action.manner:
            return self._data["manners"].get(action.manner, {}).get("walks", [])
        return self._data["says"].get(action.kind + " often" * (action.times > 1), [])

    def _weight(self, action: Clause) -> float:
        if action.manner:
            return _COMMON if action.manner in self._data["manners"] else 2 * _RARE
        usual = _COMMON if self._more(action) else _KNOWN if action.kind in wordings()["kinds"] else _RARE
        return usual * _FAVOURED.get(action.kind, 1.0)

    def _known(self, kinds: Sequence[str]) -> str:
        return self._random.choice([kind for kind in kinds if kind in self._book.kinds])

    def _action(self) -> Clause:
        action = self._random.choices(self._actions, self._weights)[0]
        often = replace(action, times=3)
        return often if often in self._says and self._random.random() < 0.5 else action

    def _bare(self) -> Prompt:
        """Most real prompts are a few plain words."""
        phrases, clauses = [], []
        for action in self._in_a_row(self._random.choice([1, 1, 1, 2, 2, 3])):
            text, side = self._sided(self._says[action][: self._random.choice([2, 2, 4, 8])])
            clause = replace(action, side=side)
            if _is_gait(action) and "forward" in action.kind and self._random.random() < _TURNING:
                text, clause = self._with_turn(text, clause, 3)
            phrases.append(text)
            clauses.append(clause)
        text = self._pick([" and ", " and ", " and then ", ", then "]).join(
            filter(None, (", ".join(phrases[:-1]), phrases[-1]))
        )
        if self._random.random() < 0.3:
            return self._writer.inflected(text, self._random.choice([stem, gerund])), tuple(clauses)
        return f"{self._random.choice(wordings()['subjects'][:14])} {text}", tuple(clauses)

    def _single(self, action: Clause) -> Prompt:
        if self._names[action] and self._random.random() < _NAMED:
            name, side = self._sided(self._names[action])
            return name + self._pick(["", "", " animation", " loop"]), (replace(action, side=side),)
        # A mood can be the subject's: "a tired man walks". It changes gaits alone.
        moods = {manner: each["who"] for manner, each in self._data["manners"].items() if "who" in each}
        manner = action.manner or self._random.choice(list(moods))
        if manner in moods and manner in self._adverbs and self._random.random() < (0.25 if action.manner else 0.06):
            phrase, clause = self._phrase(replace(action, manner="") if self._random.random() < 0.6 else action)
            subject = self._filled(f"{{a|the}} {self._random.choice(moods[manner])} @person")
            clause = replace(clause, manner=clause.manner or manner * _is_gait(clause))
            return self._sentence(phrase, subject), (clause,)
        phrase, clause = self._phrase(action)
        return self._sentence(phrase), (clause,)

    def _in_a_row(self, count: int) -> list[Clause]:
        """A turn straight after a gait is that gait's, so it is never a step of its own."""
        actions: list[Clause] = []
        while len(actions) < count:
            action = Clause(self._known(_BETWEEN)) if count > 1 and self._random.random() < 0.35 else self._action()
            moving = bool(actions) and _is_gait(actions[-1])
            turned = bool(actions) and actions[-1].kind == "about_in_place"  # "walks back" then means forward
            if (action.kind == "stop" and not moving) or (turned and "backward" in action.kind):
                continue
            if not (actions and (action.kind == actions[-1].kind or (moving and action.kind.endswith("_in_place")))):
                actions.append(action)
        return actions

    def _phrase(self, action: Clause) -> tuple[str, Clause]:
        chance = self._random.random
        apart = action.manner and (chance() < 0.35 or action.kind != WALK)
        worded = replace(action, manner="") if apart else action
        more = self._more(worded)
        text, side = self._sided(more if more and chance() < 0.7 else self._says[worded])
        text, clause = _as_verb_phrase(text), replace(action, side=side)
        is_gait = _is_gait(action)
        if action.manner and not apart and " " not in self._book.manners[action.manner] and chance() < 0.15:
            kind, way = self._random.choice([("walk_backward", "@back"), ("walk_side", "sideways @aside")])
            text, side = self._sided([f"{self._book.manners[action.manner]} {way}"])
            return text, replace(clause, kind=kind, side=side)
        if not action.manner and self._adverbs and chance() < (_GAIT_IN_A_MANNER if is_gait else _ACTION_IN_A_MANNER):
            common = [manner for manner in self._data["manners"] if manner in self._adverbs]
            clause, apart = replace(clause, manner=self._random.choice(3 * common + list(self._adverbs))), True
        if apart:
            text += " " + self._pick(self._adverbs[clause.manner])
        if (
            is_gait
            and not side
            and chance() < _TURNING * (1 if "forward" in action.kind and not clause.manner else 0.2)
        ):
            text, clause = self._with_turn(text, clause)
        elif not is_gait and action.times == 1 and self._book.kinds[action.kind].seconds and chance() < _REPEATED:
            times = self._random.choice([2, 3, 3])
            text += " " + self._pick(["twice", "two times", "a couple of times"] if times == 2 else ["@again"])
            clause = replace(clause, times=times)
        return text, clause

    def _with_turn(self, text: str, clause: Clause, plainest: int | None = None) -> tuple[str, Clause]:
        turn = self._random.choice([*self._book.turns, "turn", "turn", "turn", "about", "about", "circle"])
        how, side = self._sided(self._random.choice([self._data, wordings()])["turns"][turn][:plainest])
        return f"{text} {how}".replace(" ,", ","), replace(clause, turn=turn, turn_side=side)

    def _framed(self, frames: str, a: str, b: str) -> str:
        def part(found: re.Match[str]) -> str:
            phrase = a if found[1] in "Aa" else b
            return self._writer.inflected(phrase, gerund if found[2] else stem if found[1].islower() else str)

        return _PLACE.sub(part, self._pick(self._data["frames"][frames]))

    def _sentence(self, phrase: str, subject: str = "") -> str:
        if not subject and re.match("does (an?|one) ", phrase) and self._random.random() < 0.5:
            return self._finished(phrase.removeprefix("does "))
        form = "sentence" if subject else self._random.choices(list(_FORMS), list(_FORMS.values()))[0]
        if form == "order":
            opening = self._pick(self._data["frames"]["orders"]) + " " if self._random.random() < 0.2 else ""
            phrase = self._writer.inflected(phrase, stem).replace("themselves", "yourself").replace("they ", "you ")
            return self._finished(opening + phrase.replace("their ", self._pick(["your ", "the "])))
        if form == "gerund":
            return self._finished(self._writer.inflected(phrase, gerund))
        if form == "progressive":
            phrase = self._pick(["is ", "is ", ""]) + self._writer.inflected(phrase, gerund)
        subjects = [*wordings()["subjects"], *["he", "she"] * 8, *["{a|the} {||@trait }@person"] * 70]
        own = self._random.choice(
            [("their", "themselves", "they"), ("his", "himself", "he"), ("her", "herself", "she")]
        )
        for word, other in zip(("their", "themselves", "they"), own, strict=True):
            phrase = re.sub(rf"\b{word}\b", other, phrase)
        return self._finished(f"{subject or self._pick(subjects)} {phrase}")

    def _finished(self, text: str) -> str:
        if self._random.random() < _LEAD:
            text = f"{self._pick(self._data['frames']['leads'])} {text}"
        if self._random.random() < _TAIL:
            text += " " + self._pick([*self._data["frames"]["tails"], self._random.choice(wordings()["asides"])])
        return re.sub(r"\ba (?=[aeio])", "an ", " ".join(text.split()).replace(" ,", ","))

    def _sided(self, texts: Sequence[str]) -> tuple[str, str]:
        text, side = self._pick(texts), self._random.choice(["left", "right"])
        spin = self._random.choice(["counterclockwise", "anticlockwise"]) if side == "left" else "clockwise"
        return text.replace(_SIDE, side).replace(_SPIN, spin), side if _SIDE in text or _SPIN in text else ""

    def _pick(self, texts: Sequence[str]) -> str:
        return self._filled(self._random.choice(texts))

    def _filled(self, text: str) -> str:
        while True:
            text = self._writer.filled(text.replace("{spin}", _SPIN), _SIDE)
            text, lists = _LIST.subn(lambda name: f"{{{self._data['lists'][name[1]]}}}", text)
            if not lists:
                return text
