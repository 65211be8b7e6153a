"""Batches, cut from a dataset that is held whole on the training device."""

from typing import NamedTuple

import torch
from torch import Tensor

from ...generator.features import FOOT_VELOCITIES, ROOT
from ..network import Architecture
from .dataset import MAX_CAPTION_TOKENS, Dataset

MAX_RETIMING = 0.12
MAX_SHIFT_FRAMES = 4.0
LENGTH_BANDS = 6
UNCAPTIONED = 0.1
EMPTY_CAPTION_TOKENS = 2
# Noise on the word vectors, whose entries are about 0.35, stands in for wordings that were never written.
WORD_NOISE = 0.12


class Batch(NamedTuple):
    """`features` are in their own units and padded; the rest is as the network takes it."""

    features: Tensor
    frames: Tensor
    words: Tensor
    real_words: Tensor


class Batches:
    def __init__(self, dataset: Dataset, shape: Architecture, device: torch.device) -> None:
        self._features, self._words, self._train, self._validation = (
            torch.from_numpy(array).to(device)
            for array in (dataset.features, dataset.words, dataset.train, dataset.validation)
        )
        self._shape, self._device = shape, device
        # A GPU replays one recorded step, so its batches keep one shape. A processor is better off with less padding.
        self._trimmed = device.type == "cpu"
        self._train = self._train[self._train[:, 1].argsort(stable=True)]

    @property
    def can_validate(self) -> bool:
        return len(self._validation) > 0

    def draw(self, size: int, validation: bool = False) -> Batch:
        examples = self._validation if validation else self._train
        if self._trimmed and not validation:
            bands = examples.chunk(LENGTH_BANDS)
            examples = bands[int(torch.randint(len(bands), ()))]
        start, frames, first, last, word, tokens = examples[
            torch.randint(len(examples), (size,), device=self._device)
        ].T
        features, frames = self._retimed(start, frames, first, last)
        uncaptioned = self._uniform(size) < UNCAPTIONED
        word, tokens = word.masked_fill(uncaptioned, 0), tokens.masked_fill(uncaptioned, EMPTY_CAPTION_TOKENS)
        token = torch.arange(int(tokens.max()) if self._trimmed else MAX_CAPTION_TOKENS, device=self._device)
        words = self._words[(word[:, None] + token).clamp(max=len(self._words) - 1)].float()
        noise = (2 * WORD_NOISE * self._uniform(size) * ~uncaptioned)[:, None, None]
        # Half of it is shared by a caption's words, or it would average out of the sentence's vector.
        words += noise * (0.85 * torch.randn_like(words) + 0.5 * torch.randn_like(words[:, :1]))
        return Batch(features, frames.float(), words, token < tokens[:, None])

    def _uniform(self, size: int) -> Tensor:
        return torch.rand(size, device=self._device)

    def _retimed(self, start: Tensor, frames: Tensor, first: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        """Each window a little earlier or later, and faster or slower."""
        size, patch = len(start), self._shape.patch
        speed = 1 + MAX_RETIMING * (self._uniform(size) - self._uniform(size))
        frames = ((frames - 1) / speed + 1).clamp(max=self._shape.window_frames).long() // patch * patch
        shifted = start - first + MAX_SHIFT_FRAMES * (2 * self._uniform(size) - 1)
        offset = shifted.minimum(last - first - (frames - 1) * speed).clamp(min=0)
        padded_frames = int(frames.max()) if self._trimmed else self._shape.window_frames
        time = offset[:, None] + speed[:, None] * torch.arange(padded_frames, device=self._device)
        before, after = (
            self._features[(first[:, None] + time.long() + n).minimum(last[:, None])].float() for n in (0, 1)
        )
        features = before.lerp(after, time.frac()[..., None])
        for rates in (ROOT, FOOT_VELOCITIES):
            features[..., rates] *= speed[:, None, None]
        return features, frames
