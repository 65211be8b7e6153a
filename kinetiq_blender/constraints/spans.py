"""When each step of a plan happens in a take.

A clip holds this as curves, so it stays true as the clip is resampled, cropped, joined or looped.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..motion.clip import Clip
from ..motion.curves import Curve, Kind, Property, of_kind
from ..motion.signals import runs
from ..plan.serialize import step_from_json, step_to_json
from ..plan.types import Step

EVENT_SIDES = ("", "left", "right", "both")
# An event is a peak this many frames wide on either side, so that a lower rate does not miss it.
_EVENT_FRAMES = 3


class Event(NamedTuple):
    """The moment of a blow, a clap or the top of a jump. `side` is the limb's, if it is one limb's."""

    frame: int
    side: str = ""


class Span(NamedTuple):
    """The step lasts from frame `start` to `stop` - 1. Steps on other tracks may overlap it."""

    step: Step
    start: int
    stop: int
    events: tuple[Event, ...] = ()

    def later(self, frames: int) -> "Span":
        events = tuple(Event(frame + frames, side) for frame, side in self.events)
        return Span(self.step, self.start + frames, self.stop + frames, events)


def with_spans(clip: Clip, spans: Iterable[Span]) -> Clip:
    """A curve's first column is 1 while its step lasts, and the others peak at its events, one for each side."""
    curves = {key: curve for key, curve in clip.curves.items() if key.kind is not Kind.STEP}
    for step, start, stop, events in spans:
        key = Property(Kind.STEP, json.dumps(step_to_json(replace(step, text=step.text or step.action))))
        values = curves.setdefault(key, Curve(np.zeros((clip.frames, 1 + len(EVENT_SIDES))))).values
        values[start:stop, 0] = 1
        for frame, side in events:
            column = values[:, 1 + EVENT_SIDES.index(side)]
            column[:] = np.maximum(column, 1 - np.abs(np.arange(clip.frames) - frame) / _EVENT_FRAMES)
    return replace(clip, curves=curves)


def spans_of(clip: Clip) -> tuple[Span, ...]:
    """In order of their starts. A clip that followed no plan has none."""
    spans = []
    for key, (values, _) in of_kind(clip.curves, Kind.STEP).items():
        step = step_from_json(json.loads(key.owner))
        padded = np.pad(values[:, 1:], ((1, 1), (0, 0)), constant_values=0.8)  # a peak's cut flank is no peak
        is_peak = (padded[1:-1] > np.maximum(padded[:-2], 0.4)) & (padded[1:-1] >= padded[2:])
        events = [Event(frame, EVENT_SIDES[column]) for frame, column in np.argwhere(is_peak).tolist()]
        for start, stop in runs(values[:, 0] >= 0.5):
            spans.append(Span(step, int(start), int(stop), tuple(e for e in events if start <= e.frame < stop)))
    return tuple(sorted(spans, key=lambda span: span.start))


def joined_spans(parts: Sequence[Clip]) -> list[Span]:
    """Those of clips that play end to end."""
    starts = accumulate((part.frames for part in parts), initial=0)
    return [span.later(start) for part, start in zip(parts, starts, strict=False) for span in spans_of(part)]
