"""From noise to one window of motion."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kinetiq_blender.motion.arrays import Array

from .denoiser import Denoiser
from .features import FEATURES, HINTS
from .prompt.text_encoder import padded

# Above 1, steps crowd toward high noise, where the action is decided.
SCHEDULE_SHIFT = 3.0
# Below this noise level only detail is left. Guidance there costs a second pass and makes the feet slide.
GUIDED_ABOVE_LEVEL = 0.6
DECIDED_BELOW_LEVEL = 0.86
# A guide is noised to this level. What it does, and when, survives; how each joint gets there is drawn anew.
GUIDE_LEVEL = 0.76


@dataclass(frozen=True, eq=False)
class Conditioning:
    """What is known of a window beforehand: `values` (frames, HINTS), where `known` is true."""

    values: Array
    known: Array

    @classmethod
    def none(cls, frames: int) -> "Conditioning":
        return cls(np.zeros((frames, HINTS), np.float32), np.zeros((frames, HINTS), bool))

    def tell(self, frames: Array, channels: slice, values: Array) -> None:
        self.values[frames, channels], self.known[frames, channels] = values, True

    def add(self, other: "Conditioning") -> None:
        """Take the other's hints on the frames that are not yet known whole."""
        taken = other.known & ~self.known[:, :FEATURES].all(axis=1, keepdims=True)
        self.values[taken], self.known[taken] = other.values[taken], True


def noise_levels(steps: int) -> Array:
    """steps + 1 levels, from pure noise (1) to none (0)."""
    even = np.linspace(1, 0, steps + 1)
    return (SCHEDULE_SHIFT * even / (1 + (SCHEDULE_SHIFT - 1) * even)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Sampler:
    """`no_words` is the encoded empty prompt, and `on_step` is called after each step."""

    denoiser: Denoiser
    no_words: Array
    steps: int
    guidance: float
    on_step: Callable[[], None]

    def sample(
        self,
        words: Array,
        hints: Conditioning,
        noise: Array,
        amend: Callable[[Array], Array],
        first_hints: Conditioning | None = None,
        guide: Array | None = None,
    ) -> Array:
        """Standardised features (frames, FEATURES), from standardised hints and standard normal noise.

        `amend` corrects each estimate but the last, so that the steps that follow build on the correction.
        `first_hints` stand in for `hints` while the action is being decided. With a `guide`, only the later steps are
        taken, from a noised copy of it (SDEdit, by Meng and others).
        """
        motion, levels = noise, noise_levels(self.steps)
        if guide is not None:
            levels = np.r_[GUIDE_LEVEL, levels[levels < 0.9 * GUIDE_LEVEL]].astype(np.float32)
            motion = (guide + levels[0] * (noise - guide)).astype(np.float32)
        for level, following in pairwise(levels):
            told = first_hints if first_hints and level > DECIDED_BELOW_LEVEL else hints
            clean = self.estimate(motion, level, words, told, rough=following > 0)
            if following:
                clean = amend(clean)
            motion = clean + (motion - clean) * (following / level)
            self.on_step()
        return motion

    def estimate(self, noisy: Array, level: float, words: Array, hints: Conditioning, rough: bool = False) -> Array:
        guided = level > GUIDED_ABOVE_LEVEL and self.guidance != 1
        texts, real_words = padded([words, self.no_words] if guided else [words])
        motion: dict[str, Array] = {
            "noisy": noisy,
            "level": np.array(level, np.float32),
            "frames": np.array(len(noisy), np.float32),
            "hints": hints.values,
            "known": hints.known.astype(np.float32),
        }
        batch = {name: np.stack([value] * len(texts)) for name, value in motion.items()}
        network = self.denoiser.roughly if rough else self.denoiser
        estimates = network(**batch, words=texts, real_words=real_words)
        return estimates[-1] + self.guidance * (estimates[0] - estimates[-1])
