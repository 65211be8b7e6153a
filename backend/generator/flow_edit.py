"""An existing motion in another manner.

The original is denoised by the plain network, and the original with the change so far by the styled one, under the
same noise. Only the difference between their estimates is kept (FlowEdit, by Kulikov and others). So what the model
could not have made itself survives, and so does the timing.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from math import ceil

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import with_pose, world_pose
from kinetiq_blender.motion.signals import gaussian
from kinetiq_blender.refine.metrics import detect_contacts
from kinetiq_blender.rigs.placement import moved

from .features import FEATURES, ROOT, decode, encode
from .inpainting import POSE
from .request import Request, Segment
from .sampler import Conditioning, Sampler, noise_levels
from .weights import Weights

OVERLAP_FRAMES = 16  # on either side of a window
STEADYING_FRAMES = 1.5


class Restyler:
    def __init__(self, request: Request, original: Clip, weights: Weights, plain: Sampler) -> None:
        self._request, self._original, self._plain = request, original, plain
        self._features = encode(replace(original, contacts=original.contacts or detect_contacts(original)))
        self._mean, self._spread, self._patch = weights.mean, weights.spread, weights.architecture["patch"]
        room, start = max(weights.architecture["window_frames"] - 2 * OVERLAP_FRAMES, OVERLAP_FRAMES), 0
        self._windows: list[tuple[Segment, int, int]] = []
        for segment in request.segments:
            edges = np.linspace(start, start + segment.frames, ceil(segment.frames / room) + 1).round().astype(int)
            self._windows += [(segment, *span) for span in pairwise(edges.tolist()) if segment.styling]
            start += segment.frames

    def take(
        self,
        number: int,
        sampler_for: Callable[[Segment], Sampler],
        words: Callable[[str], Array],
        on_frames: Callable[[int], None],
    ) -> Clip:
        if not self._windows:
            return self._original
        frames, features = np.arange(len(self._features)), self._features.copy()
        noise = np.random.default_rng([self._request.seed, number]).standard_normal(features.shape, "f")
        for segment, start, stop in self._windows:
            on_frames(stop)
            # Each window fades into its neighbours, whether they are styled or not.
            rising = (frames - start + 0.5) / (2 * OVERLAP_FRAMES) + 0.5 if start else np.inf
            falling = (stop - 0.5 - frames) / (2 * OVERLAP_FRAMES) + 0.5 if stop < len(frames) else np.inf
            share = np.clip(rising, 0, 1) + np.clip(falling, 0, 1) - np.ones(len(frames))
            inside = np.flatnonzero(share > 0)
            rows = np.pad(inside, (0, -len(inside) % self._patch), "edge")
            change = self._change(self._features[rows], noise[rows], sampler_for(segment), words(segment.prompt))
            features[inside, POSE] += share[inside, None] * gaussian(change[: len(inside), POSE], STEADYING_FRAMES)
        return self._in_place_of_the_original(decode(features))

    def _change(self, features: Array, noise: Array, styled: Sampler, words: Array) -> Array:
        clean, hints = (features - self._mean) / self._spread, Conditioning.none(len(features))
        hints.tell(np.arange(len(clean)), ROOT, clean[:, ROOT])
        change, samplers = np.zeros((len(clean), FEATURES), np.float32), (self._plain, styled)
        plain, styled = (replace(each, guidance=1.0) for each in samplers)
        for level, following in pairwise(noise_levels(styled.steps)):
            noisy = clean + level * (noise - clean)
            wanted = styled.estimate(noisy + change, level, words, hints) - plain.estimate(noisy, level, words, hints)
            change = wanted + (change - wanted) * (following / level)
            change[:, ROOT] = 0
            styled.on_step()
        return change * self._spread

    def _in_place_of_the_original(self, clip: Clip) -> Clip:
        unchanged = decode(self._features[:1])
        turn = quat.multiply(self._original.rotations[0, 0], quat.inverse(unchanged.rotations[0, 0]))
        return with_pose(clip, moved(world_pose(clip), turn, unchanged.root[0], self._original.root[0]))
