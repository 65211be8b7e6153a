"""The interpreter's network: a small transformer that fills a few ordered slots from a prompt's word vectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...generator.prompt.classifier import SLOTS, choices
from ...generator.prompt.text_encoder import WORD_WIDTH
from ...generator.prompt.vocabulary import Vocabulary
from ..network import MASKED, normalised, perceptron, waves

WIDTH, HEADS, LAYERS = 96, 4, 2
SHARPNESS = 20.0
# These have hundreds of choices and few wordings for each, so they are told apart in the text encoder's own space,
# where a wording that was never seen still lies near its meaning.
BY_MEANING = ("kind", "manner")


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attend, self.merge = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.feed_forward = perceptron(WIDTH, 2 * WIDTH, WIDTH)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        query, key, value = self.attend(normalised(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4).unbind()
        shares = (query @ key.mT * (WIDTH / HEADS) ** -0.5 + mask[:, None]).softmax(-1)
        x = x + self.merge((shares @ value).transpose(1, 2).flatten(2))
        return x + self.feed_forward(normalised(x))


class Pointer(nn.Module):
    """Picks out the words that matter to each slot, and compares their mean with a vector for each choice."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.meanings = nn.Parameter(torch.zeros(count, WORD_WIDTH))
        self.query = nn.Linear(WIDTH, WIDTH)
        nn.init.zeros_(self.query.weight)

    def forward(self, slots: Tensor, tokens: Tensor, words: Tensor, mask: Tensor) -> Tensor:
        shares = (self.query(slots) @ tokens.mT * WIDTH**-0.5 + mask).softmax(-1)
        return SHARPNESS * functional.normalize(shares @ words, dim=-1) @ self.meanings.T


class InterpreterNetwork(nn.Module):
    centre: Tensor

    def __init__(self, phrasebook: Vocabulary) -> None:
        super().__init__()
        counts = {field: len(options) for field, options in choices(phrasebook).items()}
        self.register_buffer("centre", torch.zeros(WORD_WIDTH))
        self.words_in, self.place_in = nn.Linear(WORD_WIDTH, WIDTH), nn.Linear(64, WIDTH, bias=False)
        self.slots = nn.Parameter(torch.randn(SLOTS, WIDTH))
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.heads = nn.ModuleDict({field: nn.Linear(WIDTH, count) for field, count in counts.items()})
        self.pointers = nn.ModuleDict({field: Pointer(counts[field]) for field in BY_MEANING})

    def forward(self, words: Tensor, real_words: Tensor) -> tuple[Tensor, ...]:
        """For each field of a clause, scores (batch, SLOTS, choices)."""
        words = normalised(words) - self.centre
        places = torch.arange(words.shape[1], device=words.device).float()
        x = self.words_in(words) + self.place_in(waves(places, 100))
        x = torch.cat([self.slots.expand(words.shape[0], -1, -1), x], dim=1)
        mask = torch.where(real_words, 0.0, MASKED)[:, None]
        for layer in self.layers:
            x = layer(x, functional.pad(mask, (SLOTS, 0)))
        x = normalised(x)
        slots, tokens = x[:, :SLOTS], x[:, SLOTS:]
        return tuple(
            head(slots) + (self.pointers[field](slots, tokens, words, mask) if field in BY_MEANING else 0)
            for field, head in self.heads.items()
        )
