"""More motion where the corpus is thin: mirrored, repeated, held and reversed."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.resample import sample
from kinetiq_blender.motion.signals import gaussian, runs

from ...generator.features import (
    FOOT_VELOCITIES,
    POSITIONS,
    ROOT,
    decode,
    mirrored_features,
)
from ..captions.body import Body
from ..captions.describe import QUIET_M_S
from ..captions.events import find_events
from ..captions.labels import Label
from .recordings import Recording

EXTENDED_FRAMES = 210
CYCLE_FRAMES = {"run": (16, 28), "walk": (24, 64), "crawl": (30, 80), "crouch_walk": (26, 70)}
MAX_SEAM_M = 0.035
MAX_STRAIGHT_TURN_RAD_S = 0.3
SHORT_FRAMES = 130
HOLD_FRAMES = 45


def mirror(recording: Recording) -> Recording:
    features, sentences = mirrored_features(recording.features), tuple(each.mirrored() for each in recording.sentences)
    return replace(recording, features=features, label=recording.label.mirrored(), sentences=sentences)


def variations(recording: Recording) -> list[Recording]:
    """The recording, lengthened if it is short, and whatever else can be made of it."""
    body = Body(recording.features, recording.keywords)
    made = [*_repeated_gaits(recording, body), *got_up(recording)]
    return [recording if made or recording.sentences else _lengthened(recording, body), *made]


def seam(features: Array, first: Array | int, last: Array | int) -> Array:
    """How far apart two frames are, in metres, counting a tenth of a second of their velocities."""
    gap = features[last] - features[first]
    moving = np.concatenate([gap[..., ROOT], gap[..., FOOT_VELOCITIES]], axis=-1) / 10
    return np.sqrt(np.mean(np.concatenate([gap[..., POSITIONS], moving], axis=-1) ** 2, axis=-1))


def _repeated(features: Array, first: int, last: int) -> Array:
    """Frames `first` to `last`, with the seam spread over the cycle, over and over."""
    share = np.linspace(0, 1, last - first, endpoint=False)[:, None]
    cycle = features[first:last] - share * (features[last] - features[first])
    turn = cycle[:, ROOT][:, 2]
    if abs(turn.mean()) < MAX_STRAIGHT_TURN_RAD_S:
        turn -= turn.mean()
    return np.tile(cycle, (ceil(EXTENDED_FRAMES / len(cycle)), 1))


def _repeated_gaits(recording: Recording, body: Body) -> Iterator[Recording]:
    """The capture rooms were small, so a run lasts a second or two. Its best cycle is repeated to fill a window."""
    label = recording.label
    if not (label.plain or label.manners or body.labelled("crawl", "skip")):
        return
    for activity in sorted(set(body.activity)):
        shortest, longest = CYCLE_FRAMES.get(activity.split()[0], (0, 0))
        start, stop = max(runs(body.activity == activity), key=lambda run: run[1] - run[0])
        if not shortest or stop - start <= shortest:
            continue
        first, last = np.nonzero(np.tri(stop - start, k=-shortest).T * np.tri(stop - start, k=longest)) + np.array(
            start
        )
        seams = seam(recording.features, first, last)
        best = seams.argmin()
        cycle = slice(first[best], last[best])
        steady = body.speed[cycle].min() > 0.6 * body.speed[cycle].max() and not body.on_a_prop[cycle].any()
        if seams[best] < MAX_SEAM_M * max(1, body.speed[cycle].mean() / 2) and steady:
            whole = stop - start > 0.8 * len(body.speed) or "skip" in recording.keywords
            repeated = recording.with_motion(decode(_repeated(recording.features, first[best], last[best])))
            yield replace(repeated, label=label if whole else replace(label, says=(), names=()))


def _lengthened(recording: Recording, body: Body) -> Recording:
    """Game clips last a second or two. Loops are repeated, and others hold the ends at which they are still."""
    features = recording.features
    if len(features) >= SHORT_FRAMES:
        return recording
    still = body.energy[[0, -1]] < 2 * QUIET_M_S
    if seam(features, 0, -1) < MAX_SEAM_M / 3 and (not still.all() or body.energy.max() < 2 * QUIET_M_S):
        return recording.with_motion(decode(_repeated(features, 0, len(features) - 1)))
    if not still.any():
        return recording
    return recording.with_motion(with_ends_held(features, *still * (HOLD_FRAMES // 2, HOLD_FRAMES)))


def with_ends_held(features: Array, before: int, after: int) -> Clip:
    """The motion eased out of its first pose and into its last, which are held for so many frames."""
    times = gaussian(np.clip(np.arange(-before, len(features) + after), 0, len(features) - 1), 3)
    return sample(decode(features), times)


def got_up(recording: Recording) -> Iterator[Recording]:
    """Nearly all takes of getting up off the floor are faulty. Lying down slowly, played backwards, stands in."""
    body = Body(recording.features, recording.keywords)
    if any(event.kind in ("lie_down", "lie_back", "sit_on_floor") for event in find_events(body)):
        backwards = sample(decode(recording.features), np.arange(len(recording.features))[::-1])
        yield replace(recording.with_motion(backwards), label=Label(), keywords="get up")
