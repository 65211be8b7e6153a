"""Where a recording is cut into clips."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.signals import gaussian, runs

from ..generator.skeleton import FPS
from ..training.data.corpus import MIN_FRAMES

# A long stretch becomes clips within these lengths, which hold several of the model's windows.
SHORTEST_FRAMES, LONGEST_FRAMES = 10 * FPS, 30 * FPS
CALM_FRAMES = 6.0


def cuts(clips: Sequence[Clip], sound: Array, marks: Iterable[int]) -> list[tuple[int, int]]:
    """The start and stop of each piece, for clips that play together. `marks` are frames where a caption changes."""
    speeds = [length(np.gradient(world_positions(clip), axis=0)).mean(axis=1) for clip in clips]
    unrest, marks = gaussian(np.max(speeds, axis=0), CALM_FRAMES), sorted(marks)
    pieces: list[tuple[int, int]] = []
    for start, stop in runs(sound):
        edges = [start]
        for mark in marks:
            edges += [mark] if edges[-1] + MIN_FRAMES <= mark <= stop - MIN_FRAMES else []
        for first, last in pairwise([*edges, stop]) if stop - start >= MIN_FRAMES else ():
            pieces += pairwise([first, *_calmest(unrest, first, last), last])
    return pieces


def _calmest(unrest: Array, start: int, stop: int) -> Iterator[int]:
    while stop - start > LONGEST_FRAMES:
        latest = min(start + LONGEST_FRAMES, stop - SHORTEST_FRAMES)
        start += SHORTEST_FRAMES
        start += int(unrest[start : latest + 1].argmin())
        yield start
