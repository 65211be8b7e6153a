"""From a request to clips."""

from collections.abc import Callable, Sequence
from itertools import count
from math import ceil
from pathlib import Path

import numpy as np

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip

from .denoiser import Denoiser
from .features import FEATURES, decode
from .request import Request, Segment
from .sampler import Hints, Sampler
from .text import TextEncoder
from .weights import read_weights

MIN_WINDOW_FRAMES = 32
# Each window after the first is given this much of the motion so far, and carries on from it.
CONTEXT_FRAMES = 12


class Generator:
    """The model and its text encoder, loaded once. `model` and `encoder` default to the bundled ones."""

    def __init__(self, model: Path | None = None, encoder: Path | None = None, threads: int | None = None) -> None:
        weights = read_weights(model)
        self._mean, self._spread = weights.mean, weights.spread
        self._window_frames, self._patch = weights.architecture["window_frames"], weights.architecture["patch"]
        self._denoiser = Denoiser(weights, threads)
        self._encoder = TextEncoder(encoder, threads)
        self._no_words = self._encoder.encode("")

    def generate(self, request: Request, on_progress: Callable[[float], None] | None = None) -> list[Clip]:
        """One clip a take, starting at the origin and facing +Z. An exception raised by `on_progress` cancels."""
        windows = self._windows(request.segments)
        words = {segment.prompt: self._encoder.encode(segment.prompt) for segment in request.segments}
        steps_done, steps_in_all = count(1), request.takes * len(windows) * request.steps

        def on_step() -> None:
            if on_progress:
                on_progress(next(steps_done) / steps_in_all)

        sampler = Sampler(self._denoiser, self._no_words, request.steps, request.guidance, on_step)
        takes = []
        for take in range(request.takes):
            random = np.random.default_rng([request.seed, take])
            motion = np.zeros((0, FEATURES), np.float32)
            for window in windows:
                motion = self._extend(motion, window.frames, sampler, words[window.prompt], random)
            takes.append(decode(motion * self._spread + self._mean))
        return takes

    def _windows(self, segments: Sequence[Segment]) -> list[Segment]:
        """The segments, with those too long for the model cut into equal parts."""
        windows: list[Segment] = []
        for segment in segments:
            free_context = 0 if windows else CONTEXT_FRAMES
            parts = max(1, ceil((segment.frames - free_context) / (self._window_frames - CONTEXT_FRAMES)))
            edges = np.linspace(0, segment.frames, parts + 1).round().astype(int)
            windows += [Segment(segment.prompt, int(frames)) for frames in np.diff(edges)]
        return windows

    def _extend(self, motion: Array, frames: int, sampler: Sampler, words: Array, random: np.random.Generator) -> Array:
        context = motion[-CONTEXT_FRAMES:]
        overlap = len(context)
        hints = Hints.none(self._patch * ceil(max(overlap + frames, MIN_WINDOW_FRAMES) / self._patch))
        hints.values[:overlap, :FEATURES] = context
        hints.known[:overlap, :FEATURES] = True
        window = sampler.sample(words, hints, random)[: overlap + frames]
        # The model repeats its context closely but not exactly, so the two are cross-faded.
        old_share = np.linspace(1, 0, overlap + 2, dtype=np.float32)[1:-1, None]
        window[:overlap] += old_share * (context - window[:overlap])
        return np.concatenate([motion[: len(motion) - overlap], window])
