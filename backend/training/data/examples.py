"""Drawing captioned windows so that rare actions are seen often enough."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from random import Random

import numpy as np

from ...generator.prompt.vocabulary import WALK, Clause, Vocabulary
from ..captions.labels import Label, all_phrases
from ..captions.vocabulary import meaning_of
from ..captions.wording import Writer, wordings
from .recordings import Recording
from .windows import Window

# Of all examples, the share captioned by one kinematic clause, by several, by a clause in a manner, by the label,
# and by nothing. Within each, a topic with n windows is drawn in proportion to n to the given power.
SHARES = {"one": (0.52, 0.2), "several": (0.1, 0.6), "manner": (0.05, 0.5), "label": (0.31, 0.42), "none": (0.02, 1.0)}
# Common requests get more than their turn, and so do the kinds that are slowest to be learnt.
FAVOURED = {
    **dict.fromkeys(("walk_forward", "run_forward", "run_forward_slow", "walk_backward", "sit_down", "standing"), 2.5),
    **dict.fromkeys(("turn_in_place", "about_in_place", "spin_in_place", "punch", "throw"), 3.0),
    **dict.fromkeys(("lie_down", "get_up"), 5.0),
    "kick": 1.5,
}
FAVOURED_TURNS = {("walk_forward", "turn"): 1.5, ("walk_forward", "about"): 3.0, ("walk_forward", "circle"): 1.0}
FAVOURED_LABELS = re.compile(
    r"danc|box(es|ing)\b|clap|\bbows?\b|cheer|march|skip|limp|sneak|looks around|crouch|tiptoe|drinks"
    r"|shrug|sword|push-?up"
    r"|tired|angr|happ|joy|sad|scared|drunk|hurt|injur|\bold\b|child|zombie|robot|balanc|jumping jack|falls|dies|talks"
)
FAVOURED_LABEL_WEIGHT = 4.0
TURNING_WEIGHT = 0.25
MIXED_LABEL_WEIGHT = 0.25
PLAIN_LABEL_WEIGHT = 0.04
WORDINGS_PER_ROOT_DRAW = 2.4
# Most prompts reach the model in the phrasebook's words. Free wordings are for those that could not be read.
PLAIN_SHARE = 0.7
UNSIDED_SHARE = 0.25
# Whoever asks for a limp wants it straight ahead, not the turn at the end of the capture room.
WANDERING_WEIGHT = 0.1


@dataclass(frozen=True)
class Example:
    recording: int
    start: int
    frames: int
    caption: str


@dataclass
class _Topic:
    """Windows that show the same thing. `weights` says how good an example each is."""

    favour: float
    windows: list[tuple[int, Window]] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)


def draw_examples(
    recordings: Sequence[Recording],
    windows: Sequence[Sequence[Window]],
    count: int,
    phrasebook: Vocabulary,
    random: Random,
) -> list[Example]:
    """About `count` examples, to be used evenly: how often a window appears is its weight."""
    writer = Writer(all_phrases(), random)
    examples = []
    for source, topics in _topics(recordings, windows).items():
        share, power = SHARES[source]
        masses = np.array(
            [topic.favour * max(topic.weights) * sum(topic.weights) ** power for topic in topics.values()]
        )
        for topic, mass in zip(topics.values(), masses / masses.sum(), strict=True):
            drawn = random.choices(topic.windows, topic.weights, k=int(count * share * mass + random.random()))
            free = []
            for number, window in drawn:
                if random.random() < PLAIN_SHARE and (clauses := _plain_clauses(source, window, phrasebook, random)):
                    examples.append(Example(number, window.start, window.frames, phrasebook.caption(clauses)))
                else:
                    free.append((number, window))
            examples += _captioned(source, free, writer, random)
    return examples


def _topics(recordings: Sequence[Recording], windows: Sequence[Sequence[Window]]) -> dict[str, dict[Hashable, _Topic]]:
    topics: dict[str, dict[Hashable, _Topic]] = defaultdict(dict)

    def add(source: str, key: Hashable, favour: float, weight: float, place: tuple[int, Window]) -> None:
        topic = topics[source].setdefault(key, _Topic(favour))
        topic.windows.append(place)
        topic.weights.append(weight)

    for number, (recording, own) in enumerate(zip(recordings, windows, strict=True)):
        label = recording.label
        # A label and its mirror image are one topic.
        label_key = frozenset((label, label.mirrored()))
        label_favour, meaning = _label_favour(label), meaning_of(label)
        for window in own:
            place, clauses = (number, window), window.clauses
            add("none", None, 1.0, recording.weight, place)
            if window.label.says or window.label.names:
                wanders = meaning and meaning.kind == WALK and not _goes_straight(clauses)
                add("label", label_key, label_favour, recording.weight * (WANDERING_WEIGHT if wanders else 1), place)
            if not clauses or not window.clause_weight:
                continue
            key = tuple((clause.kind, clause.turn, clause.times > 1, clause.meanwhile) for clause in clauses)
            weight = recording.weight * window.clause_weight
            if label.manners:
                add("manner", label.manners, 1.0, weight, place)
            elif len(clauses) > 1:
                add("several", key, 1.0, weight, place)
            else:
                add("one", key, _clause_favour(clauses[0]), weight, place)
    return topics


def _goes_straight(clauses: Sequence[Clause]) -> bool:
    return len(clauses) == 1 and "walk_forward" in clauses[0].kind and not clauses[0].turn


def _plain_clauses(source: str, window: Window, phrasebook: Vocabulary, random: Random) -> list[Clause]:
    """What the interpreter would make of a prompt for this window."""
    label = window.label
    if source == "label":
        meaning = meaning_of(label)
        # The captioner knows better than a label where its own kinds are, unless the label gives them a manner.
        return [meaning] if meaning and (meaning.manner or meaning.kind not in wordings()["kinds"]) else []
    clauses = []
    for clause in window.clauses if source != "none" else ():
        if clause.side and random.random() < UNSIDED_SHARE and phrasebook.kinds[clause.kind].plain:
            clause = replace(clause, side="")
        if label.manners:
            clause = replace(clause, kind=re.sub("_(slow|fast)$", "", clause.kind), manner=label.manners[0])
        clauses.append(clause)
    return clauses


def _clause_favour(clause: Clause) -> float:
    turning = FAVOURED_TURNS.get((clause.kind, clause.turn), TURNING_WEIGHT) if clause.turn else 1.0
    return FAVOURED.get(clause.kind, 1.0) * turning * (1.5 if clause.side else 1.0)


def _label_favour(label: Label) -> float:
    if label.plain or label.mixed:
        return PLAIN_LABEL_WEIGHT if label.plain else MIXED_LABEL_WEIGHT
    return FAVOURED_LABEL_WEIGHT if FAVOURED_LABELS.search(" ".join(label.says[:1] + label.names[:1])) else 1.0


def _captioned(source: str, drawn: Sequence[tuple[int, Window]], writer: Writer, random: Random) -> list[Example]:
    """Windows with the same content share a pool of wordings, since each wording has to be encoded and stored."""
    alike: dict[Hashable, list[tuple[int, Window]]] = defaultdict(list)
    for place in drawn:
        alike[place[1].label if source == "label" else place[1].clauses].append(place)
    examples = []
    for places in alike.values():
        size = min(len(places), ceil(WORDINGS_PER_ROOT_DRAW * len(places) ** 0.6))
        pool = [_caption(source, places[0][1], writer, random) for _ in range(size)]
        examples += [Example(number, window.start, window.frames, random.choice(pool)) for number, window in places]
    return examples


def _caption(source: str, window: Window, writer: Writer, random: Random) -> str:
    if source == "none":
        return ""
    if source == "label":
        return _label_caption(window.label, writer, random)
    return writer.from_clauses(window.clauses, window.label.manners)


def _label_caption(label: Label, writer: Writer, random: Random) -> str:
    if not label.says:
        return random.choice(label.names)
    return writer.sentence(random.choices(label.says, [2] + [1] * (len(label.says) - 1))[0], label.names)
