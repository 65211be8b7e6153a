"""The tagger in torch, and its training loop. generator/prompt/tagger.py runs the same network in numpy."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinetiq_blender.motion.arrays import Array

from ...generator.prompt.labels import FIELDS, Tag, Tagged
from ...generator.prompt.tagger import COLUMNS, SCORES
from ...generator.prompt.text_encoder import WORD_WIDTH

WIDTH = 160
BATCH = 48
RATE = 6e-3
DROPOUT = 0.2
# Hiding a word's own vector makes the network read the text encoder's, which is all that a new word has.
STEM_DROPOUT = 0.25


class Example(NamedTuple):
    tagged: Tagged
    numbers: Array
    encoded: Array


class Network(nn.Module):
    def __init__(self, stems: int) -> None:
        super().__init__()
        self.project, self.stems = nn.Linear(WORD_WIDTH, WIDTH), nn.Embedding(stems + 1, WIDTH)
        self.context = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.score = nn.Linear(3 * WIDTH, SCORES)
        nn.init.normal_(self.stems.weight, std=0.05)
        nn.init.constant_(self.score.bias[COLUMNS["action"].stop :], -5)  # most labels are absent

    def forward(self, numbers: Tensor, encoded: Tensor) -> Tensor:
        words = self.project(self._thinned(encoded)).relu() + self.stems(numbers)
        return self.score(self._thinned(torch.cat((words, self.context(self._thinned(words))[0]), dim=-1)))

    def _thinned(self, values: Tensor) -> Tensor:
        """Dropout with one mask a sentence."""
        return values * functional.dropout(torch.ones_like(values[:, :1]), DROPOUT, self.training)


def fit(network: Network, examples: Sequence[Example], epochs: int, random: Random) -> None:
    targets = [_targets(each.tagged) for each in examples]
    batches = [batch for _ in range(epochs) for batch in _batches(examples, random)]
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, len(batches) + 1, pct_start=0.1, anneal_strategy="linear"
    )
    network.train()
    for batch in batches:
        loss = _loss(network, [examples[number] for number in batch], [targets[number] for number in batch])
        optimiser.zero_grad()
        (loss / BATCH).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        schedule.step()
    network.eval()


def _batches(examples: Sequence[Example], random: Random) -> list[list[int]]:
    """Sentences of one length go together, so nothing is padded."""
    by_length = defaultdict(list)
    for number in random.sample(range(len(examples)), len(examples)):
        by_length[len(examples[number].numbers)].append(number)
    batches = [alike[start : start + BATCH] for alike in by_length.values() for start in range(0, len(alike), BATCH)]
    return random.sample(batches, len(batches))


def _targets(tagged: Tagged) -> tuple[Array, Array]:
    """Which words each step has, (steps, words), and its label in each field, (steps, fields), the last being none."""
    members = np.zeros((len(tagged.spans), len(tagged.words)), bool)
    labels = np.zeros((len(tagged.spans), len(FIELDS)), np.int64)
    for row, span in enumerate(tagged.spans):
        members[row, span.words] = True
        labels[row] = [(*choices, None).index(span.labels.get(name)) for name, choices in FIELDS.items()]
    return members, labels


def _loss(network: Network, examples: Sequence[Example], targets: Sequence[tuple[Array, Array]]) -> Tensor:
    numbers = torch.from_numpy(np.stack([each.numbers for each in examples]))
    encoded = torch.from_numpy(np.stack([each.encoded for each in examples])).float()
    scores = network(numbers * (torch.rand(numbers.shape) > STEM_DROPOUT), encoded)
    tags = torch.tensor([each.tagged.tags for each in examples])
    loss = functional.cross_entropy(scores[..., : len(Tag)].flatten(0, 1), tags.flatten(), reduction="sum")
    members, labels = (torch.from_numpy(np.concatenate(each)) for each in zip(*targets, strict=True))
    owners = torch.tensor([number for number, each in enumerate(examples) for _ in each.tagged.spans], dtype=torch.long)
    highest = (scores.index_select(0, owners) - 1e4 * ~members[..., None]).max(dim=1).values
    for number, (name, columns) in enumerate(COLUMNS.items()):
        choices = highest[:, columns] if name == "action" else functional.pad(highest[:, columns], (0, 1))
        smoothing = 0.03 if name == "action" else 0
        loss = loss + functional.cross_entropy(choices, labels[:, number], reduction="sum", label_smoothing=smoothing)
    return loss
