"""Cutting a request into the windows that the model makes one after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import ceil

import numpy as np

from kinetiq_blender.motion.arrays import Array

# Each window after the first is given this much of the motion so far, and carries on from it.
CONTEXT_FRAMES = 12
# A constraint this soon after a window is seen by that window too, which then heads for it.
LEAD_IN_FRAMES = 30


@dataclass(frozen=True)
class Window:
    """Sampled from frame `first` up to `reach`, and kept up to `stop`. Frames before `start` are context."""

    segment: int
    first: int
    start: int
    stop: int
    reach: int


def plan_windows(lengths: Sequence[int], constrained: Array, most_frames: int, loop: bool) -> list[Window]:
    """`lengths` are the segments', and `constrained` flags the frames that have a constraint.

    A loop runs on past its last frame, for as long as it repeats its opening.
    """
    total = sum(lengths)
    bounds = [*accumulate(lengths[:-1], initial=0), total + (seam_frames(total) - 1 if loop else 0)]
    windows = []
    for segment, (begin, end) in enumerate(pairwise(bounds)):
        room, spare = most_frames - CONTEXT_FRAMES, 0 if begin else CONTEXT_FRAMES
        is_cut = end - begin - spare > room
        if constrained[begin + CONTEXT_FRAMES if is_cut else end :].any():
            room -= min(LEAD_IN_FRAMES, room // 2)
        edges = np.linspace(begin + spare, end, max(1, ceil((end - begin - spare) / room)) + 1).round().astype(int)
        for start, stop in pairwise([begin, *edges[1:].tolist()]):
            first = max(0, start - CONTEXT_FRAMES)
            soon = np.flatnonzero(constrained[stop : min(stop + LEAD_IN_FRAMES, first + most_frames)])
            windows.append(Window(segment, first, start, stop, stop + (int(soon[-1]) + 1 if len(soon) else 0)))
    if loop and len(windows) == 1:
        # The opening has to exist before the end can be told to repeat it.
        seam = seam_frames(total)
        return [Window(0, 0, 0, seam, total), Window(0, 0, seam, bounds[-1], bounds[-1])]
    return windows


def seam_frames(frames: int) -> int:
    """How much of its opening a loop of this length is made to run into."""
    return max(1, min(CONTEXT_FRAMES, frames // 3))
