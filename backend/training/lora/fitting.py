"""The steps that fit an adapter to its dataset."""

from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from kinetiq_blender.motion.arrays import Array

from ...generator.features import FEATURES
from ...generator.prompt.text_encoder import padded
from ...generator.weights import Weights
from ..data.batches import Batch
from ..data.masks import draw_known
from ..losses import LEVEL_SPREAD, Loss
from ..network import Architecture, Network
from .dataset import Shown, StyleDataset
from .layers import Adapted

OWN_WINDOWS, AUGMENTED_WINDOWS = 3, 7
PEAK_RATE = 5e-3
WARM_UP_STEPS, DECAY_SHARE = 8, 0.6
# A manner is settled early in sampling, where the noise is high.
LEVEL_MEAN = 2.4
KEPT_HINTS = 0.4
AUGMENTED_WEIGHT, AUGMENTED_STEPS_WEIGHT = 3.0, 4.0
MAX_GRADIENT_NORM = 1.0


class Fitting:
    def __init__(self, base: Weights, dataset: StyleDataset, encode: Callable[[str], Array]) -> None:
        torch.manual_seed(0)
        network = Network(Architecture(**base.architecture))
        network.load_state_dict({name: torch.tensor(values).float() for name, values in base.parameters.items()})
        self._is_halved = torch.cpu._is_avx512_bf16_supported()
        if self._is_halved:  # once, where autocast would convert the frozen layers at every pass
            for layer in network.blocks.modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.bfloat16()
        self.adapted, self._objective = Adapted(network), Loss(base.mean, base.spread)
        self.optimiser = torch.optim.AdamW(self.adapted.parameters(), betas=(0.9, 0.98), weight_decay=0, fused=True)
        self._dataset, self._encode = dataset, cache(encode)

    def state(self) -> dict[str, Any]:
        return {"factors": [each.detach() for each in self.adapted.parameters()], "adam": self.optimiser.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.optimiser.load_state_dict(state["adam"])
        for parameter, values in zip(self.adapted.parameters(), state["factors"], strict=True):
            parameter.detach().copy_(values)

    def step(self, number: int, share: float) -> tuple[float, float]:
        """`share` is how much of the run is done. The draws depend on `number` alone, so a resumed run is the same."""
        random = Random(number)
        torch.manual_seed(random.getrandbits(32))
        self.optimiser.param_groups[0]["lr"] = PEAK_RATE * min(
            (number + 1) / WARM_UP_STEPS, 1, (1 - share) / DECAY_SHARE
        )
        self.optimiser.zero_grad()
        own = self._dataset.own_weight * self._own_loss(self._dataset.own(OWN_WINDOWS, random))
        own.backward()
        augmented = AUGMENTED_WEIGHT * self._augmented_loss(self._dataset.augmented(AUGMENTED_WINDOWS, random))
        augmented.backward()
        norm = torch.nn.utils.clip_grad_norm_(self.adapted.parameters(), MAX_GRADIENT_NORM)
        if norm.isfinite():
            self.optimiser.step()
        return own.item(), augmented.item()

    def _own_loss(self, shown: Sequence[Shown]) -> Tensor:
        batch, objective = self._batch(shown), self._objective
        level, noise, known = _drawn(batch)
        clean, truth = (batch.features - objective.mean) / objective.spread, objective.decoder(batch.features)
        estimate = self._estimate(batch, level, noise, known)
        return torch.stack(list(objective.terms(estimate, clean, truth, level, known, batch).values())).sum()

    def _augmented_loss(self, shown: Sequence[Shown]) -> Tensor:
        """The target is the base model's estimate of the plain take under the same noise, plus what augmenting changed.

        So where a style changes nothing the adapter is told to do nothing, and no take is learnt by heart.
        """
        batch, objective = self._batch(shown), self._objective
        plain = torch.tensor(np.array([each.plain for each in shown], np.float32))[:, : batch.features.shape[1]]
        level, noise, known = _drawn(batch)
        for row, each in enumerate(shown):
            known[row, : each.context, :FEATURES] = 1
        with self.adapted.switched_off():
            target = self._estimate(batch._replace(features=plain), level, noise, known)
        miss = self._estimate(batch, level, noise, known) - target - (batch.features - plain) / objective.spread
        errors = miss.square().mean(dim=1) + AUGMENTED_STEPS_WEIGHT * miss.diff(dim=1).square().mean(dim=1)
        return (errors * objective.channel_weights).mean()

    def _estimate(self, batch: Batch, level: Tensor, noise: Tensor, known: Tensor) -> Tensor:
        clean = (batch.features - self._objective.mean) / self._objective.spread
        hints = torch.cat([clean, self._objective.decoder(batch.features).world_hints], dim=-1)
        noisy = clean.lerp(noise, level[:, None, None])
        # The fused attention's backward pass is slow on a processor.
        with sdpa_kernel(SDPBackend.MATH), torch.autocast("cpu", torch.bfloat16, enabled=self._is_halved):
            return self.adapted.network(noisy, level, batch.frames, hints, known, batch.words, batch.real_words)

    def _batch(self, shown: Sequence[Shown]) -> Batch:
        patch = self.adapted.network.shape.patch
        frames = np.array([len(each.features) // patch * patch for each in shown])
        rows = np.arange(frames.max())
        features = np.array([each.features[np.minimum(rows, len(each.features) - 1)] for each in shown], np.float32)
        words, real_words = padded([self._encode(each.caption) for each in shown])
        return Batch(*map(torch.from_numpy, (features, frames.astype(np.float32), words, real_words)))


def _drawn(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Noise levels, noise, and flags for the hints. Few windows have any, since a hint gives the manner away."""
    level = torch.sigmoid(LEVEL_MEAN + LEVEL_SPREAD * torch.randn_like(batch.frames))
    hinted = (torch.rand_like(batch.frames) < KEPT_HINTS)[:, None, None]
    return level, torch.randn_like(batch.features), (hinted & draw_known(batch.frames, batch.features.shape[1])).float()
