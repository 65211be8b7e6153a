"""Drawing captioned windows so that rare actions are seen often enough."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from math import ceil
from random import Random

import numpy as np

from .captions.labels import Label, all_phrases
from .captions.wording import Writer
from .recordings import Recording
from .windows import Window

# Of all examples, the share captioned by one kinematic clause, by several, by a clause in a manner, by the label,
# and by nothing. Within each, a topic with n windows is drawn in proportion to n to the given power.
SHARES = {"one": (0.32, 0.3), "several": (0.12, 0.6), "manner": (0.07, 0.5), "label": (0.46, 0.42), "none": (0.03, 1.0)}
# Common requests get more than their turn.
FAVOURED = {
    "walk_forward": 3.0,
    "run_forward": 2.0,
    "walk_backward": 2.0,
    "sit_down": 2.0,
    "standing": 2.0,
    "kick": 1.5,
}
FAVOURED_LABELS = re.compile(
    r"danc|box(es|ing)\b|clap|\bbows?\b|cheer|march|skip|limp|sneak|looks around|crouch|tiptoe|drinks"
    r"|shrug|sword|push-?up"
    r"|tired|angr|happ|joy|sad|scared|drunk|hurt|injur|\bold\b|child|zombie|robot|balanc|jumping jack|falls|dies|talks"
)
FAVOURED_LABEL_WEIGHT = 2.5
TURNING_WEIGHT = 0.4
MIXED_LABEL_WEIGHT = 0.25
PLAIN_LABEL_WEIGHT = 0.04
WORDINGS_PER_ROOT_DRAW = 2.4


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
    recordings: Sequence[Recording], windows: Sequence[Sequence[Window]], count: int, random: Random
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
            examples += _captioned(source, drawn, writer, random)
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
        label_favour = _label_favour(label)
        for window in own:
            place, clauses = (number, window), window.clauses
            add("none", None, 1.0, recording.weight, place)
            if window.label.says or window.label.names:
                add("label", label_key, label_favour, recording.weight, place)
            if not clauses or not window.clause_weight:
                continue
            key = tuple((clause.kind, clause.turn, clause.times > 1, clause.meanwhile) for clause in clauses)
            weight = recording.weight * window.clause_weight
            if label.manners:
                add("manner", label.manners, 1.0, weight, place)
            elif len(clauses) > 1:
                add("several", key, 1.0, weight, place)
            else:
                favour = FAVOURED.get(clauses[0].kind, 1.0) * (TURNING_WEIGHT if clauses[0].turn else 1.0)
                add("one", key, favour * (1.5 if clauses[0].side else 1.0), weight, place)
    return topics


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
