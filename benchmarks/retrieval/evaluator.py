"""A small judge of whether motion fits a text, trained on real motion and its labels alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from kinetiq_backend.generator.features import POSITIONS
from kinetiq_backend.generator.prompt.text_encoder import WORD_WIDTH
from torch import Tensor, nn
from torch.nn import functional

from kinetiq_blender.motion.arrays import Array

FRAMES = 120
LEAST_FRAMES = 60
# The root's velocity and the joints' places, every other frame. Contacts would tell planted motion from capture.
CHANNELS, STRIDE = POSITIONS.stop, 2
WIDTH, DIMENSIONS = 128, 32
STEPS, BATCH, RATE, SHARPNESS = 1500, 128, 2e-3, 12.0


@dataclass(frozen=True, eq=False)
class Labelled:
    """A clip's features, its label's number, that label's wordings, and a sentence vector for each."""

    features: Array
    label: int
    prompts: Sequence[str]
    vectors: Array

    def draw(self, random: np.random.Generator) -> tuple[Array, int]:
        """A window, and the number of a wording."""
        start = random.integers(max(len(self.features) - FRAMES, 0) + 1)
        return self.features[start : start + FRAMES], int(random.integers(len(self.prompts)))


class Evaluator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        sizes = ((CHANNELS, WIDTH), (WIDTH, WIDTH), (WIDTH, WIDTH))
        blocks = [(nn.Conv1d(a, b, 5, 2, 2), nn.BatchNorm1d(b), nn.GELU()) for a, b in sizes]
        self.frames = nn.Sequential(nn.BatchNorm1d(CHANNELS), *(layer for block in blocks for layer in block))
        self.motion_out = nn.Sequential(nn.Dropout(0.2), nn.Linear(3 * WIDTH, DIMENSIONS))
        self.text = nn.Sequential(
            nn.LayerNorm(WORD_WIDTH), nn.Linear(WORD_WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, DIMENSIONS)
        )

    def motions(self, windows: Sequence[Array]) -> Tensor:
        """Unit vectors. A short window is filled by playing it there and back."""
        filled = [np.pad(each[:, :CHANNELS], ((0, FRAMES - len(each)), (0, 0)), "reflect") for each in windows]
        x = self.frames(torch.from_numpy(np.stack(filled)[:, ::STRIDE]).mT)
        pooled = torch.cat([x.mean(-1), x.amax(-1), x[..., -2:].mean(-1) - x[..., :2].mean(-1)], dim=-1)
        return functional.normalize(self.motion_out(pooled), dim=-1)

    def texts(self, vectors: Sequence[Array]) -> Tensor:
        return functional.normalize(self.text(torch.from_numpy(np.stack(vectors))), dim=-1)


def trained_evaluator(clips: Sequence[Labelled]) -> Evaluator:
    """Contrastive training. A label with more clips is drawn more often, but not in proportion."""
    torch.manual_seed(0)
    random, evaluator = np.random.default_rng(0), Evaluator()
    labels = np.array([clip.label for clip in clips])
    odds = np.bincount(labels)[labels] ** -0.6
    optimiser = torch.optim.AdamW(evaluator.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS)
    for _ in range(STEPS):
        chosen = random.choice(len(clips), BATCH, p=odds / odds.sum())
        windows, wordings = zip(*(clips[number].draw(random) for number in chosen), strict=True)
        texts = evaluator.texts([clips[n].vectors[wording] for n, wording in zip(chosen, wordings, strict=True)])
        scores = SHARPNESS * evaluator.motions(windows) @ texts.T
        alike = functional.normalize(torch.from_numpy(labels[chosen, None] == labels[chosen]).float(), p=1)
        optimiser.zero_grad()
        (functional.cross_entropy(scores, alike) + functional.cross_entropy(scores.T, alike)).backward()
        optimiser.step()
        schedule.step()
    return evaluator.eval().requires_grad_(False)
