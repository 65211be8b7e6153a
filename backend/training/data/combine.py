"""New recordings from pairs of old ones: two actions in a row, and a gesture during another action."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.resample import sample
from kinetiq_blender.motion.signals import runs, smoothstep
from kinetiq_blender.rigs.roles import ARM, SIDES, sided

from ...generator.features import decode, encode
from ...generator.skeleton import FPS, SKELETON
from ..captions.body import Body
from ..captions.describe import GESTURES, QUIET_M_S
from ..captions.events import Event, find_events
from ..captions.labels import Label
from .augment import EXTENDED_FRAMES, SHORT_FRAMES, got_up, seam
from .isolate import Found, exact_turns, isolated_actions
from .recordings import Recording
from .windows import on_topic

COMBINED_WEIGHT = 0.4
# How often each activity hosts a gesture.
HOSTS = {"standing": 5, "walk forward": 2, "sitting": 1, "run forward": 0.5}
FADE_FRAMES = 12
PAUSE_SEARCH_FRAMES = 25
PAUSE_M_S = 0.4
MAX_JOIN_M = 0.09
JOIN_TRIES = 12


@dataclass(frozen=True, eq=False)
class _Piece:
    """One action of a recording. `before` and `after` are the postures it pauses in there, or empty."""

    recording: Recording
    start: int
    stop: int
    before: str
    after: str


def combinations(recordings: Sequence[Recording], count: int, random: Random) -> list[Recording]:
    """`count` overlays, what comes of three times as many tries at a sequence, and single actions."""
    found = [_with_events(recording) for recording in recordings]
    overlays = _overlays(found, count, random)
    sequences = _sequences([*found, *(_with_events(recording) for recording in overlays)], 3 * count, random)
    risen = [risen for recording in sequences for risen in got_up(recording)]
    return [*overlays, *sequences, *risen, *isolated_actions(found, random), *exact_turns(found, random)]


def _with_events(recording: Recording) -> Found:
    body = Body(recording.features, recording.keywords)
    return recording, body, find_events(body)


def _overlays(found: Sequence[Found], count: int, random: Random) -> list[Recording]:
    gestures: dict[str, list[tuple[Recording, Event]]] = {}
    hosts: dict[str, list[Recording]] = {}
    for recording, body, events in found:
        for event in events:
            if event.kind in GESTURES and _stands_alone(body, event):
                gestures.setdefault(event.kind, []).append((recording, event))
        activity = body.activity[0]
        calm = recording.label.plain or (body.labelled("breathe", "neutral") and body.energy.max() < QUIET_M_S)
        if calm and activity in HOSTS and len(body.speed) > SHORT_FRAMES and (body.activity == activity).all():
            hosts.setdefault(activity, []).append(recording)
    if not gestures or not hosts:
        return []
    kinds = random.choices(list(gestures), [3 if kind in ("wave", "raise_arm") else 1 for kind in gestures], k=count)
    activities = random.choices(list(hosts), [HOSTS[activity] for activity in hosts], k=count)
    return [
        _overlaid(random.choice(hosts[activity]), *random.choice(gestures[kind]), random)
        for kind, activity in zip(kinds, activities, strict=True)
    ]


def _stands_alone(body: Body, event: Event) -> bool:
    """The arms are down beforehand, and the gesture does not lean on a turning or bending body."""
    during = slice(event.start, event.stop)
    hands_before = body.heights("Hand")[:, max(event.start - 10, 0) : event.start + 1].min(axis=1)
    calm = body.uprightness[during].min() > 0.93 and np.ptp(body.track.headings[during]) < 0.7
    return bool(calm and (event.kind == "wave" or (event.stop - event.start < 120 and hands_before.max() < 1.25)))


def _overlaid(host: Recording, donor: Recording, gesture: Event, random: Random) -> Recording:
    clip = decode(host.features[:EXTENDED_FRAMES])
    lead = FPS // 3
    shift = gesture.start - lead - random.randint(0, max(0, clip.frames - (gesture.stop - gesture.start) - 2 * lead))
    times = np.arange(clip.frames) + shift
    share = smoothstep(np.minimum(times - gesture.start + lead, gesture.stop + lead - times), 0, FPS / 2)
    arms = [SKELETON.roles[role] for side in ([gesture.side] if gesture.side else SIDES) for role in sided(side, ARM)]
    rotations = clip.rotations.copy()
    given = sample(decode(donor.features), times).rotations[:, arms]
    rotations[:, arms] = quat.slerp(rotations[:, arms], given, share[:, None])
    keywords = host.keywords + (" wave" if gesture.kind.startswith("wave") else "")
    features = encode(replace(clip, rotations=rotations))
    return Recording(features, Label(plain=True), keywords, COMBINED_WEIGHT)


def _sequences(found: Sequence[Found], count: int, random: Random) -> list[Recording]:
    pieces: dict[str, list[_Piece]] = {}
    for recording, body, events in found:
        if recording.label.manners or body.on_a_prop.any():
            continue
        spans = [(e.kind, e.start, e.stop) for e in events if recording.label.plain or on_topic(body, e.kind)]
        for activity in ("walk forward", "walk backward", "run forward") if recording.label.plain else ():
            spans += [(activity, start, stop) for start, stop in runs(body.activity == activity) if stop - start > FPS]
        for kind, start, stop in spans:
            first, before = _pause(body, start - PAUSE_SEARCH_FRAMES, start + FADE_FRAMES // 2)
            last, after = _pause(body, stop - FADE_FRAMES // 2, stop + PAUSE_SEARCH_FRAMES)
            if last - first > 2 * FADE_FRAMES:
                pieces.setdefault(kind, []).append(_Piece(recording, first, last + 1, before, after))
    kinds = [*pieces, *[kind for kind in ("walk forward", "run forward", "lie_down") if kind in pieces] * 3]
    made = []
    for _ in range(count if pieces else 0):
        leading, following = pieces[random.choice(kinds)], pieces[random.choice(kinds)]
        pairs = [(random.choice(leading), random.choice(following)) for _ in range(JOIN_TRIES)]
        pairs = [
            pair for pair in pairs if pair[0].after and pair[0].after == pair[1].before and _gap(pair) < MAX_JOIN_M
        ]
        if pairs and leading is not following:
            made.append(_joined(*min(pairs, key=_gap)))
    return made


def _pause(body: Body, start: int, stop: int) -> tuple[int, str]:
    """The calmest frame of a range, and its posture if it is calm enough to join another recording at."""
    frame = body.calmest(start, stop)
    return frame, body.posture[frame] if body.energy[frame] < PAUSE_M_S else ""


def _gap(pair: tuple[_Piece, _Piece]) -> float:
    first, second = pair
    ends = np.stack([first.recording.features[first.stop - 1], second.recording.features[second.start]])
    return float(seam(ends, 0, 1))


def _joined(first: _Piece, second: _Piece) -> Recording:
    """Each piece holds its end pose while it fades."""
    before = first.recording.features[max(first.start, first.stop - SHORT_FRAMES) : first.stop]
    after = second.recording.features[second.start : min(second.stop, second.start + SHORT_FRAMES)]
    frames = np.arange(len(before) + len(after))
    share = smoothstep(frames - len(before), -FADE_FRAMES, FADE_FRAMES)[:, None]
    features = (1 - share) * before[np.minimum(frames, len(before) - 1)] + share * after[
        np.maximum(frames - len(before), 0)
    ]
    keywords = f"{first.recording.keywords} {second.recording.keywords}"
    joined = Recording(features, Label(plain=True), keywords, COMBINED_WEIGHT)
    return joined.with_motion(decode(features))
