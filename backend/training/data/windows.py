"""Choosing the windows of a recording that are worth training on, and what can be said of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from random import Random

import numpy as np

from kinetiq_blender.motion.arrays import Array

from ..captions.body import MOVING_M_S, Body
from ..captions.describe import describe
from ..captions.events import Event, find_events
from ..captions.labels import Label
from ..captions.parts import Detail, Parts
from ..captions.phrasebook import Clause
from ..captions.sentences import Sentence
from ..captions.wording import mirror_text, wordings
from .recordings import Recording

MIN_FRAMES = 30
FRAMES_PER_CANDIDATE = 14
CANDIDATES_PER_RECORDING = 8
CANDIDATES_PER_EVENT = 5
# A label is taken to mean the livelier part of its clip, not the standing about before and after.
LIVELY_SHARE = 0.55
SINGLE_ACTION_FRAMES = 240
# An event in a clip that is about something else, such as a jump within a dance, is a poor example of itself.
OFF_TOPIC_WEIGHT = 0.06
# A window counts in full once this share of it is spent doing something.
ACTIVE_SHARE = 0.7
WINDOWS_PER_SENTENCE, WINDOWS_PER_ACTION = 3, 8
# Most windows of a written action end soon after it. The rest show that it happens once.
TIGHT_SHARE, TIGHT_FRAMES = 0.55, 24
# So much standing about is kept on either side of what a sentence tells.
SENTENCE_MARGIN_FRAMES = 12
# Below this share of its liveliest moments, a span is standing about, however much of it that is.
PEAK_SHARE = 0.25
# A hand that a sentence names is the wrong one if the other travels this many times as far.
OTHER_HAND_RATIO = 2.0
_NAMED_HAND = re.compile(r"\b(left|right) (?:hand|arm)\b")
# The kinds that keep the promise of a cue, by the start of their names.
_KEPT_BY = {
    "walk_forward": ("walk", "crouch_walk", "run"),
    "run_forward": ("run",),
    "crawl_forward": ("crawl",),
    "jump_up": ("jump", "leap", "hop", "backflip", "flip"),
    "kick": ("kick", "jump_kick"),
    "backflip": ("backflip", "flip", "roll"),
    "stand_up": ("stand_up", "get_up", "rise"),
    "lie_down": ("lie_",),
    "sit_down": ("sit_down", "sit_on_floor"),
    "squat": ("squat", "crouch"),
    "pick_up": ("pick_up", "bend", "crouch_down"),
}
_TOPICS = {
    "jump": "jump hop leap jack",
    "leap": "jump hop leap",
    "hop": "hop",
    "sit": "sit",
    "roll": "roll",
    "flip": "flip spring",
    "handstand": "stand",
    "stand_up": "sit chair table",
    "kneel": "kneel",
    "lie": "lie lay",
    "get_up": "lay lie get",
    "lying": "lie lay sleep",
    "crouch": "crouch squat duck",
    "rise": "crouch squat",
    "squat": "squat",
    "standing": "idle wait",
    "stop": "stop",
    "bend": "bend stretch",
    "raise": "stretch reach cheer signal balance",
    "reach": "reach point present",
    "point": "reach point present direction",
    "spread": "stretch signal",
}
_NO_LABEL = Label()
_FOUND_BY_LABEL = ("kick", "punch", "throw", "wave", "pick_up", "cartwheel", "backflip", "duck", "fall", "crawl")


@dataclass(frozen=True)
class Window:
    """`clauses` come from the kinematics, and `label` holds what of the recording's label fits.

    `details` are what the body's parts do during `activity`, and `sentence` is what someone wrote of it. Any of them
    may be empty.
    """

    start: int
    frames: int
    clauses: tuple[Clause, ...] = ()
    clause_weight: float = 0.0
    label: Label = _NO_LABEL
    activity: str = ""
    details: tuple[Detail, ...] = ()
    sentence: str = ""


def windows_of(recording: Recording, longest: int, random: Random) -> list[Window]:
    if recording.action is not None:
        return [_around(recording, recording.action, longest, random) for _ in range(WINDOWS_PER_ACTION)]
    body = Body(recording.features, recording.keywords)
    events, parts = find_events(body), Parts(body)
    in_clip = _kinds(body, events, 0, len(body.speed))
    lively = LIVELY_SHARE * np.percentile(body.energy, 70)
    active = np.char.find(body.activity, " ") >= 0
    for event in events:
        active[event.start : event.stop] = True
    windows = []
    for start, stop in _candidates(len(body.speed), events, longest, random):
        clauses = () if body.on_a_prop[start:stop].mean() > 0.1 else describe(body, events, start, stop)
        label = _fitting(recording.label, in_clip, _kinds(body, events, start, stop))
        if not _holds_the_action(body.energy > lively, start, stop):
            label = replace(label, says=(), names=())
        weight = _clause_weight(body, recording.label, clauses)
        if any(active[start:stop]):  # whoever asks for a wave wants more waving than waiting
            weight *= min(1.0, active[start:stop].mean() / ACTIVE_SHARE)
        activity = "" if body.on_a_prop[start:stop].any() else parts.activity(slice(start, stop))
        details = parts.details(slice(start, stop)) if activity else ()
        windows.append(Window(start, stop - start, clauses, weight, label, activity, details))
    for sentence in recording.sentences:
        windows += _cut_to_actions(sentence, body, events, longest, random)
    # Whoever asks for a climb wants it from the floor.
    return [each for each in windows if not (body.on_a_prop[each.start] and body.labelled("ladder", "climb"))]


def _around(recording: Recording, action: range, longest: int, random: Random) -> Window:
    """The action always comes at the same time, or a model that is unsure when would blur a quick one away."""
    frames, spare = len(recording.features), TIGHT_FRAMES if action and random.random() < TIGHT_SHARE else longest // 2
    size = min(frames, longest, max(action.stop, MIN_FRAMES if action else 2 * MIN_FRAMES) + random.randint(0, spare))
    start = 0 if action else random.randint(0, frames - size)
    return Window(start, size, label=recording.label)


def _cut_to_actions(
    sentence: Sentence, body: Body, events: Sequence[Event], longest: int, random: Random
) -> Iterator[Window]:
    """A span is ten seconds of a take, not an action's own limits.

    Its quiet ends are cut off. If it is still too long, each action that it names gets the windows in its own part of
    the span in which that action is found.
    """
    energy = body.energy[sentence.start : sentence.stop]
    least = max(LIVELY_SHARE * np.percentile(energy, 70), PEAK_SHARE * np.percentile(energy, 97))
    lively = sentence.start + np.flatnonzero(energy >= least)
    start = max(sentence.start, int(lively[0]) - SENTENCE_MARGIN_FRAMES)
    stop = min(sentence.stop, int(lively[-1]) + SENTENCE_MARGIN_FRAMES)
    if stop - start < MIN_FRAMES:
        return
    if stop - start <= longest:
        text = _with_the_moving_hand(sentence.text, body, slice(start, stop))
        yield from [Window(start, stop - start, sentence=text)] * WINDOWS_PER_SENTENCE
        return
    in_span, actions = _kinds(body, events, start, stop), sentence.actions
    for number, action in enumerate(actions):
        if len(actions) > 1 and not _checkable(action, in_span):
            continue
        shares = np.clip([(number - 0.3) / len(actions), (number + 1.3) / len(actions)], 0, 1)
        first, last = (start + shares * (stop - start)).astype(int).tolist()
        for _ in range(WINDOWS_PER_SENTENCE if last - first >= MIN_FRAMES else 0):
            size = min(last - first, random.randint(longest // 2, longest))
            at = random.randint(first, last - size)
            if _keeps(action, in_span, _kinds(body, events, at, at + size)):
                yield Window(at, size, sentence=_with_the_moving_hand(action, body, slice(at, at + size)))


def _with_the_moving_hand(text: str, body: Body, frames: slice) -> str:
    """The writers saw the figure from the front, and often named its sides as their own."""
    if len(named := _NAMED_HAND.findall(text)) != 1 or (other := mirror_text(named[0])) in text:
        return text
    travel = {side: body.speed_of(f"{side}Hand")[frames].sum() for side in (named[0], other)}
    is_wrong = body.speed[frames].mean() < MOVING_M_S and travel[other] > OTHER_HAND_RATIO * travel[named[0]]
    return mirror_text(text) if is_wrong else text


def _holds_the_action(lively: Array, start: int, stop: int) -> bool:
    """A short clip shows its action once, so most of it must be inside. A long one shows it over and over."""
    if len(lively) < SINGLE_ACTION_FRAMES:
        return bool(lively[start:stop].sum() >= min(0.7 * lively.sum(), 90))
    return bool(lively[start:stop].mean() > 0.45)


def _candidates(frames: int, events: Sequence[Event], longest: int, random: Random) -> Iterator[tuple[int, int]]:
    if frames < MIN_FRAMES:
        return

    def length(least: int) -> int:
        return min(frames, longest, random.randint(min(least, longest), longest + longest // 8))

    for _ in range(CANDIDATES_PER_RECORDING + frames // FRAMES_PER_CANDIDATE):
        size = length(MIN_FRAMES if random.random() < 0.3 else 2 * MIN_FRAMES)
        start = random.randint(0, frames - size)
        yield start, start + size
    for event in [*events] * CANDIDATES_PER_EVENT:
        size = min(length(max(MIN_FRAMES, event.stop - event.start)) for _ in range(2))
        slack = max(0, size - (event.stop - event.start))
        start = min(max(event.start - round(slack * random.triangular(0, 1, 0.3)), 0), frames - size)
        yield start, start + size


def _kinds(body: Body, events: Sequence[Event], start: int, stop: int) -> frozenset[str]:
    whole = {event.kind for event in events if start <= event.start + 8 and event.stop - 8 <= stop}
    long = {event.kind for event in events if min(stop, event.stop) - max(start, event.start) > 60}
    activities, frames = np.unique(body.activity[start:stop], return_counts=True)
    return frozenset(whole | long | {str(name) for name in activities[frames >= min(30, (stop - start) / 2)]})


@cache
def _promises(text: str) -> list[tuple[str, ...]]:
    cued = (kind for kind, entry in wordings()["kinds"].items() if "cue" in entry and re.search(entry["cue"], text))
    return [_KEPT_BY.get(kind, (kind,)) for kind in cued]


def _checkable(text: str, in_clip: frozenset[str]) -> list[tuple[str, ...]]:
    """Its promises, less those that were found nowhere in the clip."""
    return [kinds for kinds in _promises(text) if any(kind.startswith(kinds) for kind in in_clip)]


def _keeps(text: str, in_clip: frozenset[str], in_window: frozenset[str]) -> bool:
    return all(any(kind.startswith(kinds) for kind in in_window) for kinds in _checkable(text, in_clip))


@cache
def _fitting(label: Label, in_clip: frozenset[str], in_window: frozenset[str]) -> Label:
    """The wordings whose promises the window keeps."""
    fits = partial(_keeps, in_clip=in_clip, in_window=in_window)
    # The first wording is the plainest: a window that fails it does not show its synonyms either.
    if label.says and not label.mixed and not fits(label.says[0]):
        return replace(label, says=(), names=())
    return replace(label, says=tuple(filter(fits, label.says)), names=tuple(filter(fits, label.names)))


def on_topic(body: Body, kind: str) -> bool:
    """Whether the clip was recorded to show this kind of thing."""
    topics = [words for start, words in _TOPICS.items() if kind.startswith(start)]
    return kind.startswith(_FOUND_BY_LABEL) or body.labelled(*" ".join(topics).split())


def _clause_weight(body: Body, label: Label, clauses: Sequence[Clause]) -> float:
    if label.plain or label.manners:
        return 1.0
    others = [clause.kind for clause in clauses if not clause.kind.startswith(("walk", "run"))]
    if not others:
        return 0.0
    return 1.0 if any(on_topic(body, kind) for kind in others) else OFF_TOPIC_WEIGHT
