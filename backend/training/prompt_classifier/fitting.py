"""Training the interpreter on written prompts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from kinetiq_blender.motion.arrays import Array

from ...generator.prompt.classifier import SLOTS, InterpreterWeights, choices
from ...generator.prompt.text_encoder import padded
from ...generator.prompt.vocabulary import Clause, Vocabulary
from ..network import normalised
from .network import BY_MEANING, InterpreterNetwork
from .prompts import Prompt

BATCH, EPOCHS = 128, 6
RATE, MEANINGS_RATE = 2.5e-3, 8e-4
# Of the first of these, for a network that reads well already and has only new choices to learn.
FURTHER_RATE_SHARE = 0.1
SMOOTHING = 0.02
# Noise on the word vectors and words left out stand in for wordings that were never written.
WORD_NOISE, WORD_DROPOUT = 0.12, 0.04
IGNORED = -100


@dataclass(frozen=True, eq=False)
class Lessons:
    """Each prompt's word vectors, and `answers` (prompts, fields, SLOTS) as indices into each field's choices."""

    words: Sequence[Array]
    answers: Tensor

    @classmethod
    def of(cls, prompts: Sequence[Prompt], phrasebook: Vocabulary, words: Sequence[Array]) -> "Lessons":
        places = {field: {each: n for n, each in enumerate(options)} for field, options in choices(phrasebook).items()}

        def answer(clauses: Sequence[Clause], field: str) -> list[int]:
            empty = places[field][""] if field == "kind" else IGNORED
            return [places[field][getattr(clause, field)] for clause in clauses] + [empty] * (SLOTS - len(clauses))

        answers = torch.tensor([[answer(clauses, field) for field in places] for _, clauses in prompts])
        return cls(words, answers)


def new_network(phrasebook: Vocabulary, lessons: Lessons) -> InterpreterNetwork:
    """Each meaning starts as the mean of its prompts, which is a fair reader already."""
    network = InterpreterNetwork(phrasebook)
    vectors = normalised(torch.from_numpy(np.array([words.mean(axis=0, dtype=np.float32) for words in lessons.words])))
    sample = torch.from_numpy(np.concatenate(lessons.words[:2000], dtype=np.float32))
    network.centre.copy_(normalised(sample).mean(dim=0))
    vectors = functional.normalize(vectors - vectors.mean(dim=0), dim=-1)
    fields, alone = list(choices(phrasebook)), lessons.answers[:, 1, 1] == IGNORED
    with torch.no_grad():
        for field in BY_MEANING:
            meanings = network.get_parameter(f"pointers.{field}.meanings")
            meanings.index_add_(0, lessons.answers[alone, fields.index(field), 0], vectors[alone])
            meanings.copy_(functional.normalize(meanings, dim=-1))
    return network


@torch.no_grad()
def take_over(network: InterpreterNetwork, earlier: InterpreterWeights) -> None:
    """Start from an earlier interpreter, whose choices come first. Only those that it lacks start afresh."""
    for name, values in network.state_dict().items():
        old = torch.tensor(earlier.parameters[name]).float()
        if name.startswith("pointers.") and name.endswith(".meanings"):
            values *= old.norm(dim=-1).median()
        else:
            values.copy_(old.median(dim=0).values.expand_as(values))
        values[: len(old)] = old


def fit(network: InterpreterNetwork, lessons: Lessons, rate_share: float = 1.0) -> None:
    named = dict(network.named_parameters())
    meanings = [named.pop(f"pointers.{field}.meanings") for field in BY_MEANING]
    optimiser = torch.optim.AdamW(
        [{"params": list(named.values())}, {"params": meanings}], weight_decay=0.02, fused=True
    )
    # Prompts of about one length share a batch, which saves the padding.
    batches = torch.tensor([len(words) for words in lessons.words]).argsort(stable=True)
    steps = max(EPOCHS * len(batches) // BATCH, 20)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [rate_share * RATE, MEANINGS_RATE], steps, pct_start=0.1)
    network.train()
    for _ in trange(steps, desc="Teaching the interpreter", leave=False, disable=None):
        near = torch.randint(len(batches), ()) + torch.randint(len(batches) // 10 + 1, (BATCH,))
        chosen = batches[near % len(batches)]
        words, real = map(torch.from_numpy, padded([lessons.words[number] for number in chosen.tolist()]))
        noise = torch.empty_like(words).uniform_(-(3**0.5), 3**0.5) + 0.5 * torch.randn_like(words[:, :1])
        words += 2 * WORD_NOISE * torch.rand(BATCH, 1, 1) * noise
        real[:, 1:] &= torch.rand(real[:, 1:].shape) > WORD_DROPOUT
        losses = (
            functional.cross_entropy(
                scores.mT, answers, ignore_index=IGNORED, label_smoothing=SMOOTHING, reduction="sum"
            )
            for scores, answers in zip(network(words, real), lessons.answers[chosen].unbind(1), strict=True)
        )
        optimiser.zero_grad()
        (torch.stack(list(losses)).sum() / BATCH).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
    network.eval()
