"""More sentences from the labelled ones: mirrored, mistyped, and with their steps joined in new ways."""

import re
from collections.abc import Sequence
from random import Random
from string import ascii_lowercase

from ..captions.wording import gerund, stem
from .notation import FOREIGN, STEP, UNREAD, labels_of, lines

Phrase = tuple[str, str]  # words, and their labels

_HAND = "punch swing stab throw catch pick_up put_down push pull reach handle wipe drink wave point touch block shoot"
_LEAPS = ("jump", "roll", "dodge", "stumble", "lunge")
_SINGLE = "kick squat bow nod clap flip cartwheel shake_head twist lift_leg jumping_jack push_up sit_up bend gesture"
KINDS = {
    "gait": ("walk", "run", "skip", "crawl"),
    "travel": ("walk", "run", "skip", "crawl", "step", *_LEAPS),
    "directed": ("walk", "run", "crawl", "step", "fall", "die", "lean", "kick", "point", "throw", "look", *_LEAPS),
    "hand": _HAND.split(),
    "foot": ("kick", "step", "lunge", "jump"),
    "aimed": ("kick", "punch", "swing", "stab", "reach", "wave", "clap", "block"),
    "turn": ("turn",),
    "single": (*_HAND.split(), *_LEAPS, *_SINGLE.split()),
}
_UPPER_BODY = (*_HAND.split(), "clap", "look", "nod", "shake_head", "gesture", "move_arm", "raise_arm", "play", "cast")
_SUBJECTS = (
    *("a person ",) * 6,
    *("", "", "", "the person ", "a man ", "the man ", "a woman ", "someone ", "he ", "she ", "person ", "a figure "),
    *("the character ", "a character ", "the player ", "the hero ", "an individual ", "the actor ", "a girl "),
)
_ROLES = (
    "a zombie;an old man;a drunk woman;a soldier;the knight;a tired worker;a robot;an injured man;a ninja;a child;"
    "the warrior;an angry guard;a dancer;a wizard;an elderly lady;a pirate;a scared boy;a monster;an athlete;a cowboy;"
    "a commuter;a museum guide;the security guard;a factory worker;a young mother;the shop assistant;a tall stranger;"
    "a bus driver;the old fisherman;a football player;an office clerk;the tour guide;a hotel guest;a street vendor;"
    "a postman;the detective;a visitor;a pedestrian;a student;the captain;a villager;a customer;the bandit;a lifeguard;"
    "the archer;a heavy orc;a sneaky thief;a police officer;a sad person;a happy woman;a farmer;a chef;the assassin"
)
_ORDERS = ("", "", "", "", "make the character ", "make him ", "please ", "have her ", "i want the person to ")
_THEN = (", then ", " then ", " and then ", " and ", " and ", ", ", ", ", ", and ", ". then ", ", and finally ", "; ")
_THEN_WITH_SUBJECT = (
    ". he then ",
    ". then she ",
    ". next, the person ",
    ", after which he ",
    ". finally, the character ",
)
_WHILE = (" while ", " while ", ", ", " whilst ", ", while also ", " while simultaneously ")
_WHILE_WITH_SUBJECT = (" while he ", " as she ", " as he ", " while she ")
_LEADS = ("stands and", "stands still and", "standing in place", "facing forward", "suddenly", "stands upright and")
_RETURNS = (
    "returns to the stance",
    "goes back to guard",
    "resets to the fighting stance",
    "returns to the ready stance",
)
_NUMBERS = ("2", "3", "4", "5", "8", "10", "two", "three", "four", "five", "six", "twelve")
_MIRRORED = re.compile(
    r"(?<![a-z])(?:left|right)(?=wards?\b|\b|_)|(?:(?:counter|anti)[- ]?)?clock[- ]?wise", re.IGNORECASE
)
_SUBJECT = re.compile(r"^(?:(?:an?|the|this) )?(?:person|man|woman|figure|character|someone) (?=\[)", re.IGNORECASE)


def mirrored(line: str) -> str:
    def other(found: re.Match[str]) -> str:
        word = found[0].lower()
        sense = "counterclockwise" if word.startswith("clock") else "clockwise"
        return {"left": "right", "right": "left"}.get(word, sense)

    return _MIRRORED.sub(other, line)


def _table(name: str) -> list[Phrase]:
    rows = (line.split(": ", 1) for line in lines(name))
    return [(words, labels) for labels, phrases in rows for words in phrases.split("; ")]


def _fields(labels: str) -> dict[str, str]:
    return {"action": UNREAD} if labels == UNREAD else labels_of(labels)


class Augmenter:
    """`sentences` are labelled lines, and `noise` words that are no part of any of them."""

    def __init__(self, sentences: Sequence[str], noise: Sequence[str], random: Random) -> None:
        self._random, self._noise = random, noise
        self.phrases, self._foreign = _table("phrases"), lines("other_languages")
        self._modifiers = [(words, *labels.partition(" ")[::2]) for words, labels in _table("modifiers")]
        self._written = self._by_timing(self.phrases)
        cut = [
            (words, labels) for line in sentences for words, labels in STEP.findall(line) if "elliptic" not in labels
        ]
        self._cut = self._by_timing(
            [each for each in cut if each[0].split()[0].endswith("s") and "again" not in each[1]]
        )
        self._gaits = [each for each in self._written[""] if each[1].split()[0] in ("walk", "run")]
        self._held = [each for each in self._written[""] if each[1].startswith("hold ")]
        self._upper_body = [each for each in self._written[""] if each[1].split()[0] in _UPPER_BODY]

    @staticmethod
    def _by_timing(phrases: Sequence[Phrase]) -> dict[str, list[Phrase]]:
        sorted_: dict[str, list[Phrase]] = {}
        for phrase in phrases:
            sorted_.setdefault(UNREAD if phrase[1] == UNREAD else _fields(phrase[1]).get("timing", ""), []).append(
                phrase
            )
        return sorted_

    def varied(self, line: str) -> str:
        """The same sentence as someone else might type it."""
        line = _SUBJECT.sub(lambda _: self._subject(), mirrored(line) if self._sometimes(0.5) else line)
        if self._sometimes(0.15):
            line = line.replace(",", "")
        if self._sometimes(0.15):
            line = STEP.sub(lambda step: f"[{self._mistyped(step[1])}|{step[2]}]", line)
        return line.rstrip(".") + self._random.choice(("", "", "", ".", ".", ".", ".", "!"))

    def alone(self, phrase: Phrase) -> str:
        words, labels = phrase
        if labels == UNREAD or "timing" in _fields(labels):
            return self._with(phrase)
        subject, form = self._opening()
        return self.varied(subject + self._step(self._modified((words, labels)), form))

    def composed(self) -> str:
        subject, form = self._opening()
        line = subject + self._group(form)
        for _ in range(self._random.choice((0, 0, 1, 1, 1, 2, 3))):
            if self._sometimes(0.1):
                line += self._random.choice((" before ", ", before ", ", followed by ")) + self._group("gerund")
            else:
                joins = _THEN_WITH_SUBJECT if form == "third" and self._sometimes(0.12) else _THEN
                line += self._random.choice(joins) + self._group(form)
        return self.varied(line)

    def reordered(self) -> str:
        """Steps that are named in another order than they happen, or with their verb left out."""
        first, second, shape = self._phrase(), self._phrase(), self._random.randrange(5)
        if shape == 0:
            line = f"{self._subject()}{self._step(first)} after {self._step(second, 'gerund', 'before')}"
        elif shape == 1:
            line = f"before {self._step(first, 'gerund')}, a person {self._step(second, 'third', 'before')}"
        elif shape == 2:
            line = f"after {self._step(first, 'gerund')}, a person {self._step(second)}"
        else:
            kind = self._random.choice(("directed", "directed", "hand", "foot"))
            words, labels = self._random.choice([each for each in self._written[""] if each[1] in KINDS[kind]])
            one, _, marks = self._random.choice(
                [each for each in self._modifiers if each[1] == kind and "left" in each[2]]
            )
            one, join = one.lstrip(", "), self._random.choice(_THEN[:5])
            other = self._random.choice(("", "", "again ", "back ")) + one
            other = mirrored(f"[{other}|{labels} elliptic {marks}]")
            line = f"{self._subject()}[{words} {one}|{labels} {marks}]{join}{other}"
        return self.varied(line)

    def not_motion(self) -> str:
        """Another language, words at random, or keys struck at random."""
        if self._sometimes(0.4):
            words = self._random.choice(self._foreign).split()
            words = words[self._random.randrange(min(3, len(words))) :]
            more = self._random.choice(self._foreign).split()[2:] if self._sometimes(0.3) else []
            return f"[{' '.join(words + more)}|{FOREIGN}]{self._random.choice(('', '.'))}"
        pick = self._struck if self._sometimes(0.65) else lambda: self._random.choice(self._noise)
        nonsense = " ".join(pick() for _ in range(self._random.randint(1 if pick == self._struck else 2, 4)))
        if self._sometimes(0.5):
            return f"{self._random.choice(('', '', 'a person '))}[{nonsense}|{UNREAD}]"
        return self._with((nonsense, UNREAD))

    def _with(self, phrase: Phrase) -> str:
        """A sentence round words that cannot stand alone: a held pose, a stance, or something that is no motion."""
        (words, labels), timing = phrase, _fields(phrase[1]).get("timing")
        is_first = self._sometimes(0.8 if timing == "stance" else 0.3)
        if timing == "stance" or "stance" in words:
            main = self._step(
                self._modified(self._random.choice(self._upper_body if timing == "stance" else self._gaits))
            )
        else:
            main = self._step(
                self._modified(self._random.choice(self._gaits)) if self._sometimes(0.7) else self._phrase()
            )
        if "guard" in labels and timing == "stance" and self._sometimes(0.6):
            main += f"{self._random.choice(_THEN[:4])}[{self._random.choice(_RETURNS)}|{labels}]"
            is_first = True
        if is_first:
            step = f"[{words}|{labels.replace('during', 'throughout')}]"
            return self.varied(
                self._random.choice((f"{step}, a person {main}", f"a person {step} {main}", f"a man, {step}, {main}"))
            )
        joins = (" ", ", ", " while ") if words.split()[0].endswith("ing") and timing else (" ", " ", ", ")
        return self.varied(f"{self._subject()}{main}{self._random.choice(joins)}[{words}|{labels}]")

    def _group(self, form: str) -> str:
        if self._sometimes(0.75):
            return self._step(self._phrase(), form)
        gait, upper = (self._modified(self._random.choice(each)) for each in (self._gaits, self._upper_body))
        if self._sometimes(0.1):
            held = self._step(self._random.choice(self._held), form)
            return f"{held} and {self._step(gait, form, 'during')}"
        if self._sometimes(0.4):
            words, labels = self._random.choice(self._written["during"])
            return f"{self._step(gait, form)}{self._random.choice((' ', ' ', ', '))}[{words}|{labels}]"
        first, second = (gait, upper) if self._sometimes(0.7) else (upper, gait)
        if form == "third" and self._sometimes(0.2):
            return self._step(first) + self._random.choice(_WHILE_WITH_SUBJECT) + self._step(second, form, "during")
        return self._step(first, form) + self._random.choice(_WHILE) + self._step(second, "gerund", "during")

    def _phrase(self) -> Phrase:
        if self._sometimes(0.35):
            return self._random.choice(self._cut[""])
        return self._modified(self._random.choice(self._gaits if self._sometimes(0.1) else self._written[""]))

    def _modified(self, phrase: Phrase) -> Phrase:
        words, labels = phrase
        action = labels.split()[0]
        kinds = [kind for kind, actions in KINDS.items() if action in actions]
        used = set[str]()
        for _ in range(self._random.choice((0, 1, 1, 2) if kinds else (0, 0, 0, 1))):
            kind = self._random.choice((*kinds, *kinds, "any"))
            added, _, marks = self._random.choice([each for each in self._modifiers if each[1] == kind])
            fields = {name.replace("counted", "repeat") for name in labels_of(f"{action} {marks}")} - {"action"}
            if (
                kind in used
                or fields & {name.replace("counted", "repeat") for name in labels_of(labels)}
                or "{" in words
            ):
                continue
            used.add(kind)
            is_angle = re.search("deg|°|left N", added)
            numbers = (
                ("30", "45", "90", "120", "180", "ninety") if is_angle else (*_NUMBERS, *("1.5", "0.8") * (not marks))
            )
            added = added.replace("N", self._random.choice(numbers))
            is_first = added.endswith("ly") and " " not in added and self._sometimes(0.5)
            if not is_first and added[0] not in ",{" and self._sometimes(0.12):
                added = f", {added}"
            words = f"{added} {words}" if is_first else f"{words} {added}".replace(" ,", ",")
            labels = f"{labels} {marks}".strip()
        return words, labels

    def _step(self, phrase: Phrase, form: str = "third", timing: str = "") -> str:
        words = phrase[0].split()
        at = 1 if words[0].endswith("ly") and len(words) > 1 else 0
        if form != "third" and words[at].endswith("s"):
            words[at] = gerund(words[at]) if form == "gerund" else stem(words[at])
        elif words[at].endswith("s") and phrase[1].split()[0] in _UPPER_BODY and self._sometimes(0.06):
            words.insert(0, self._random.choice(_LEADS))
        return f"[{' '.join(words)}|{f'{phrase[1]} {timing}'.strip()}]"

    def _opening(self) -> tuple[str, str]:
        """A subject, and the form of verb that follows it."""
        if self._sometimes(0.62):
            return self._subject(), "third"
        if self._sometimes(0.5):
            return self._random.choice(_ORDERS), "base"
        return self._random.choice(
            ("", "", "a person is ", "a man ", "someone is ", "animation of a person ")
        ), "gerund"

    def _subject(self) -> str:
        return (
            f"<{self._random.choice(_ROLES.split(';')).removeprefix('a ' * self._sometimes(0.2))}> "
            if self._sometimes(0.12)
            else self._random.choice(_SUBJECTS)
        )

    def _mistyped(self, text: str) -> str:
        spots = [found.start() for found in re.finditer(r"(?<=[a-z]{2})[a-z](?=[a-z]{2})", text)]
        if not spots:
            return text
        at, letter = self._random.choice(spots), self._random.choice(ascii_lowercase)
        slips = (text[at + 1], text[at + 1] + text[at], letter + text[at + 1], text[at] * 2 + text[at + 1])
        return text[:at] + self._random.choice(slips) + text[at + 2 :]

    def _struck(self) -> str:
        keys = self._random.choice((ascii_lowercase, "asdfghjkl", "qwertyuiop", "zxcvbnm", "aeioublgrfnpz"))
        return "".join(self._random.choices(keys, k=self._random.randint(3, 9)))

    def _sometimes(self, share: float) -> bool:
        return self._random.random() < share
