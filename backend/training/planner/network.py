"""The tagger in torch, and its training loop. generator/prompt/tagger.py runs the same network in numpy."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinetiq_blender.motion.arrays import Array

from ...generator.prompt.labels import FIELDS, Tagged
from ...generator.prompt.tagger import COLUMNS, MENTIONS, POOLED_WIDTH, SCORES, TAGS
from ...generator.prompt.text_encoder import LAYERED_WIDTH

WIDTH = 160
BATCH = 64
RATE = 4e-3
WEIGHT_DECAY = 0.1
DROPOUT = 0.2
SMOOTHING = 0.03
PHRASE_WIDTH, PHRASE_BATCH, PHRASE_DROPOUT = 256, 256, 0.3
# Hiding a word's own vector makes the network read the text encoder's, which is all that a new word has.
STEM_DROPOUT = 0.25
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
# The columns of each field but the action, then that of having no label, then padding. The last two follow the scores.
_WIDEST = max(len(choices) for name, choices in FIELDS.items() if name != "action")
_CHOICES = torch.tensor(
    [
        [*range(columns.start, columns.stop), SCORES, *[SCORES + 1] * (_WIDEST - len(FIELDS[name]))]
        for name, columns in list(COLUMNS.items())[1:]
    ]
)


class Example(NamedTuple):
    tagged: Tagged
    numbers: Array
    encoded: Array


class Phrases(NamedTuple):
    """Steps by themselves: their pooled words, (steps, POOLED_WIDTH), and their actions' numbers."""

    pooled: Array
    actions: Array


class PhraseNetwork(nn.Module):
    centre: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.score = nn.Linear(POOLED_WIDTH, PHRASE_WIDTH), nn.Linear(PHRASE_WIDTH, len(FIELDS["action"]))
        self.register_buffer("centre", torch.zeros(POOLED_WIDTH))

    def forward(self, pooled: Tensor) -> Tensor:
        hidden = self.hidden(functional.dropout(pooled - self.centre, DROPOUT, self.training)).relu()
        return self.score(functional.dropout(hidden, PHRASE_DROPOUT, self.training))


class Network(nn.Module):
    def __init__(self, stems: int) -> None:
        super().__init__()
        self.project, self.stems = nn.Linear(LAYERED_WIDTH, WIDTH), nn.Embedding(stems + 1, WIDTH)
        self.context = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.score = nn.Linear(3 * WIDTH, SCORES)
        self.phrase = PhraseNetwork()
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

    def loss(batch: list[int]) -> Tensor:
        return _loss(network, [examples[each] for each in batch], [targets[each] for each in batch]) / BATCH

    _descend(network, loss, batches)


def fit_phrases(network: PhraseNetwork, phrases: Phrases, epochs: int) -> None:
    pooled, actions = map(torch.from_numpy, phrases)
    network.centre = pooled.mean(dim=0)
    batches = [batch.tolist() for _ in range(epochs) for batch in torch.randperm(len(pooled)).split(PHRASE_BATCH)]
    _descend(network, lambda batch: _summed(network(pooled[batch]), actions[batch], SMOOTHING) / len(batch), batches)


def _descend(network: nn.Module, loss: Callable[[list[int]], Tensor], batches: Sequence[list[int]]) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, len(batches) + 1, pct_start=0.1, anneal_strategy="linear"
    )
    network.train()
    for batch in batches:
        optimiser.zero_grad()
        loss(batch).backward()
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
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
        scores = network(numbers * (torch.rand(numbers.shape) > STEM_DROPOUT), encoded).float()
    loss = _summed(scores[..., TAGS], torch.tensor([each.tagged.tags for each in examples]))
    loss += _summed(scores[..., MENTIONS], torch.tensor([each.tagged.mentions for each in examples]))
    members, labels = (torch.from_numpy(np.concatenate(each)) for each in zip(*targets, strict=True))
    owners = torch.tensor([number for number, each in enumerate(examples) for _ in each.tagged.spans], dtype=torch.long)
    scores, outside = scores.index_select(0, owners), -1e4 * ~members[..., None]
    actions, highest = scores[..., COLUMNS["action"]], (scores + outside).max(dim=1).values
    weights = (actions.logsumexp(dim=2, keepdim=True) + outside).softmax(dim=1)
    loss += _summed((weights * actions).sum(dim=1), labels[:, 0], SMOOTHING)
    padded = functional.pad(functional.pad(highest, (0, 1)), (0, 1), value=-1e4)
    return loss + _summed(padded[:, _CHOICES], labels[:, 1:])


def _summed(scores: Tensor, wanted: Tensor, smoothing: float = 0) -> Tensor:
    return functional.cross_entropy(scores.flatten(0, -2), wanted.flatten(), reduction="sum", label_smoothing=smoothing)
