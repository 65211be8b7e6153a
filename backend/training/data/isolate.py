"""Single actions with nothing before or after them, which is what most prompts ask for and few recordings show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.signals import gaussian, runs

from ...generator.features import ROOT
from ...generator.skeleton import FPS
from ..captions.body import Body
from ..captions.events import Event
from ..captions.labels import Label
from .augment import with_ends_held
from .recordings import Recording
from .windows import on_topic

Found = tuple[Recording, Body, list[Event]]

MOST_OF_A_KIND = 10
SEARCH_FRAMES = 24
SETTLED_M_S = 0.45
HOLD_FRAMES = (30, 75)
TURNING_RAD_S = 0.35
TURN_MARGIN_FRAMES = 14
# Feet can be planted again after a turn is made this much wider or narrower.
MAX_TURN_CHANGE = 1.45
TURN_DEGREES = (90, 180, 360)
MOST_OF_A_TURN = 8
OVERLAP_FRAMES = 16


def isolated_actions(found: Sequence[Found], random: Random) -> list[Recording]:
    """Events cut out at the calmest frames around them, where the pose is then held."""
    cuts: dict[str, list[tuple[Recording, int, int]]] = {}
    for recording, body, events in found:
        if recording.label.manners or body.on_a_prop.any():
            continue
        for before, event, after in zip([None, *events], events, [*events[1:], None], strict=False):
            first = _settled(body, max(event.start - SEARCH_FRAMES, before.stop - 4 if before else 0), event.start + 4)
            stop = min(event.stop + SEARCH_FRAMES, after.start + 4 if after else len(body.speed))
            last = _settled(body, event.stop - 4, stop)
            if on_topic(body, event.kind) and first is not None and last is not None and last > first:
                cuts.setdefault(event.kind, []).append((recording, first, last))
    chosen = (cut for each in cuts.values() for cut in random.sample(each, min(len(each), MOST_OF_A_KIND)))
    return [_held(recording, recording.features[first : last + 1]) for recording, first, last in chosen]


def exact_turns(found: Sequence[Found], random: Random) -> list[Recording]:
    """Turns on the spot, alone or two in a row, made a true quarter, half or whole turn."""
    turns = [turn for recording, body, events in found if not events for turn in _turns(recording, body)]
    options = [*turns, *((recording, _twice(features)) for recording, features in turns)]
    made = []
    for degrees in TURN_DEGREES:
        changes = [np.radians(degrees) / abs(features[:, ROOT][:, 2].sum() / FPS) for _, features in options]
        fitting = [n for n, change in enumerate(changes) if 1 / MAX_TURN_CHANGE < change < MAX_TURN_CHANGE]
        for number in random.sample(fitting, min(len(fitting), MOST_OF_A_TURN)):
            recording, features = options[number][0], options[number][1].copy()
            features[:, ROOT] *= (1, 1, changes[number])
            made.append(_held(recording, features))
    return made


def _settled(body: Body, start: int, stop: int) -> int | None:
    frame = body.calmest(start, stop)
    return frame if frame < min(stop, len(body.energy)) and body.energy[frame] < SETTLED_M_S else None


def _held(recording: Recording, features: Array) -> Recording:
    return replace(recording.with_motion(with_ends_held(features, *HOLD_FRAMES)), label=Label(plain=True), weight=1.0)


def _turns(recording: Recording, body: Body) -> Iterator[tuple[Recording, Array]]:
    if recording.label.manners or not (recording.label.plain or body.labelled("turn")):
        return
    rate = gaussian(recording.features[:, ROOT][:, 2], 4)
    for start, stop in (*runs(rate > TURNING_RAD_S), *runs(rate < -TURNING_RAD_S)):
        frames = slice(max(start - TURN_MARGIN_FRAMES, 0), stop + TURN_MARGIN_FRAMES)
        on_the_spot = np.ptp(body.track.positions[frames], axis=0).max() < 0.45
        if on_the_spot and (body.posture[frames] == "standing").all() and stop - start < 3 * FPS:
            yield recording, recording.features[frames]


def _twice(features: Array) -> Array:
    overlap = min(2 * OVERLAP_FRAMES, len(features) // 3)
    share = np.linspace(0, 1, overlap)[:, None]
    joined = (1 - share) * features[-overlap:] + share * features[:overlap]
    joined[:, ROOT] = features[-overlap:, ROOT] + features[:overlap, ROOT]
    return np.concatenate([features[:-overlap], joined, features[overlap:]])
