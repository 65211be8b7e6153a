"""When each step happened in a finished take."""

from collections.abc import Sequence
from dataclasses import replace

from kinetiq_blender.constraints.spans import Event, Span
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.plan.types import Step

from .checks import SHORTEST_FRAMES
from .events import find_events
from .holds import Stretch
from .signals import Signals


def spans_in(features: Array, stretches: Sequence[Stretch]) -> list[Span]:
    """The steps are as they were performed, with those that join them. Distances are left to the plan."""
    spans = list[Span]()
    for stretch in stretches:
        phase, start, stop = stretch.phase, stretch.start, stretch.stop
        body = Signals(features[start:stop]) if stop - start >= SHORTEST_FRAMES else None
        for step in dict.fromkeys((phase.step, *phase.others, *phase.layers)):
            found = (find_events(body, step) if body else None) or ()
            events = tuple(Event(start + int(each.frame), each.side) for each in found)
            spans.append(Span(_without_metres(step), start, stop, events))
    return spans


def _without_metres(step: Step) -> Step:
    """They are the model's by now, and not the character's."""
    return replace(step, speed_m_s=None, distance_m=None)
