"""The denoising transformer."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..generator.features import FEATURES, HINTS
from ..generator.prompt.text_encoder import WORD_WIDTH

WAVES = 32
MASKED = -1e4


@dataclass(frozen=True)
class Architecture:
    """`patch` is the frames in a token, and `window_frames` the longest motion that one pass can make."""

    width: int = 384
    layers: int = 8
    heads: int = 6
    hidden: int = 1088
    patch: int = 2
    window_frames: int = 192


def _angles(values: Tensor, count: int, longest_period: float) -> Tensor:
    return values[..., None] * torch.linspace(0, -math.log(longest_period), count, device=values.device).exp()


def waves(values: Tensor, longest_period: float) -> Tensor:
    angles = _angles(values, WAVES, longest_period)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def normalised(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])


def _rotated(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary positions on half of each head. The other half is free to match words, which have no time."""
    a, b, free = x.split([cos.shape[-1], cos.shape[-1], 2 * cos.shape[-1]], dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos, free], dim=-1)


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class Block(nn.Module):
    """Frames attend to each other and to the prompt's words at once."""

    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.heads, self.head_width = shape.heads, shape.width // shape.heads
        self.modulation = nn.Parameter(torch.zeros(6, shape.width))
        self.query, self.key, self.value, self.merge = (nn.Linear(shape.width, shape.width, False) for _ in range(4))
        self.feed_forward = perceptron(shape.width, shape.hidden, shape.width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, words: Tensor, modulation: Tensor, cos: Tensor, sin: Tensor, mask: Tensor) -> Tensor:
        shift, scale, gate, late_shift, late_scale, late_gate = (modulation + self.modulation)[:, :, None].unbind(1)
        frames = normalised(x) * (1 + scale) + shift
        sources = torch.cat([frames, words], dim=1)
        query = _rotated(normalised(self._split(self.query(frames))), cos[: x.shape[1]], sin[: x.shape[1]])
        key = _rotated(normalised(self._split(self.key(sources))), cos, sin)
        attended = functional.scaled_dot_product_attention(query, key, self._split(self.value(sources)), mask)
        x = x + (1 + gate) * self.dropout(self.merge(attended.transpose(1, 2).flatten(2)))
        return x + (1 + late_gate) * self.dropout(self.feed_forward(normalised(x) * (1 + late_scale) + late_shift))

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.heads, self.head_width)).transpose(1, 2)


class Network(nn.Module):
    def __init__(self, shape: Architecture, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.motion_in = nn.Linear(shape.patch * FEATURES, shape.width)
        self.hints_in = nn.Linear(shape.patch * 2 * HINTS, shape.width, bias=False)
        self.time_in = nn.Linear(4 * WAVES, shape.width, bias=False)
        self.words_in = perceptron(WORD_WIDTH, 2 * shape.width, shape.width)
        self.condition_in = perceptron(WORD_WIDTH + 2 * WAVES, shape.width, shape.width)
        # One modulation serves every block, which adds its own offset: a copy each would be a third of the file.
        self.modulation = nn.Linear(shape.width, 6 * shape.width, bias=False)
        self.blocks = nn.ModuleList(Block(shape, dropout) for _ in range(shape.layers))
        self.motion_out = nn.Linear(shape.width, shape.patch * FEATURES)
        for name, parameter in self.named_parameters():
            if name.endswith(("modulation.weight", "merge.weight", "feed_forward.2.weight", "motion_out.weight")):
                nn.init.zeros_(parameter)

    def forward(
        self,
        noisy: Tensor,
        level: Tensor,
        frames: Tensor,
        hints: Tensor,
        known: Tensor,
        words: Tensor,
        real_words: Tensor,
    ) -> Tensor:
        """The clean motion's estimate.

        `noisy` is (batch, padded frames, FEATURES), `level` (batch,) the share of noise in it, and `frames` (batch,)
        how much of it is real. `hints` (batch, padded frames, HINTS) counts where `known` is 1. `words` is
        (batch, tokens, WORD_WIDTH), and `real_words` flags those that are no padding.
        """
        patch, batch = self.shape.patch, noisy.shape[0]
        x = self.motion_in(noisy.reshape(batch, -1, patch * FEATURES))
        x = x + self.hints_in(torch.cat([hints * known, known], dim=-1).reshape(batch, -1, patch * 2 * HINTS))
        since_start = torch.arange(x.shape[1], device=x.device).float().expand(batch, -1)
        until_end = frames[:, None] / patch - since_start
        x = (x + self.time_in(torch.cat([waves(since_start, 200), waves(until_end, 200)], dim=-1))).float()

        sentence = normalised((words * real_words[..., None]).sum(dim=1))
        condition = self.condition_in(torch.cat([sentence, waves(100 * level, 100)], dim=-1))
        modulation = self.modulation(functional.silu(condition)).unflatten(-1, (6, -1))
        words = normalised(self.words_in(normalised(words))).float()

        positions = torch.cat([since_start[0], torch.zeros_like(words[0, :, 0])])
        angles = _angles(positions, self.shape.width // self.shape.heads // 4, 300)
        mask = torch.where(torch.cat([until_end > 0, real_words], dim=1), 0.0, MASKED)[:, None, None]
        cos, sin = angles.cos(), angles.sin()
        for block in self.blocks:
            x = block(x, words, modulation, cos, sin, mask)
        # In full precision: rounding here would be jitter.
        with torch.autocast(x.device.type, enabled=False):
            return self.motion_out(normalised(x)).reshape(batch, -1, FEATURES)
