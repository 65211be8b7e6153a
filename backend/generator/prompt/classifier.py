"""Reading a prompt in anyone's words as clauses of the phrasebook.

The model saw each action in a few dozen wordings, and a stray noun can lead it astray. The interpreter needs no motion
to learn from, so it has seen a hundred thousand.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kinetiq_blender.motion.arrays import Array

from ..runtime import open_session
from .text_encoder import padded
from .vocabulary import Clause, Vocabulary

INPUTS = ("words", "real_words")
SLOTS = 4
UNKNOWN = "?"
SUGGESTIONS = 3
# Labels that mean much the same share their odds, so a sound reading can have rather low ones.
SURE_ABOVE = 0.25
ENDED_ABOVE = 0.5
NO_DETAIL_ABOVE = 0.45
_SIDES = ("", "left", "right")
_NO_ACTIONS = ("", UNKNOWN)


def choices(phrasebook: Vocabulary) -> dict[str, Sequence[Any]]:
    """What each field of a clause can be, in the order of the network's outputs. The empty kind ends a prompt."""
    return {
        "kind": (*_NO_ACTIONS, *phrasebook.kinds),
        "side": _SIDES,
        "times": (1, 2, 3),
        "turn": ("", *phrasebook.turns),
        "turn_side": _SIDES,
        "meanwhile": (False, True),
        "manner": ("", *phrasebook.manners),
    }


@dataclass(frozen=True, eq=False)
class InterpreterWeights:
    phrasebook: Vocabulary
    parameters: dict[str, Array]
    graph: bytes


class Interpretation(NamedTuple):
    """`clauses` ends where the prompt asks for something unknown, and `nearest` then holds suggestions for that."""

    clauses: tuple[Clause, ...]
    nearest: tuple[str, ...] = ()


class Interpreter:
    def __init__(self, weights: InterpreterWeights) -> None:
        self.phrasebook, self._choices = weights.phrasebook, choices(weights.phrasebook)
        self._session = open_session(weights.graph, weights.parameters, threads=1)

    def read(self, words: Array) -> Interpretation:
        outputs = self._session.run(None, dict(zip(INPUTS, padded([words]), strict=True)))
        odds = {field: _softmax(output[0]) for field, output in zip(self._choices, outputs, strict=True)}
        clauses: list[Clause] = []
        for slot in range(SLOTS):
            clause = self._clause({field: each[slot] for field, each in odds.items()})
            if slot and odds["kind"][slot, 0] > ENDED_ABOVE:
                break
            if clause is None:
                return Interpretation(tuple(clauses), self._nearest(odds["kind"][slot]))
            if not clauses or (clause.kind, clause.side) != (clauses[-1].kind, clauses[-1].side):
                clauses.append(clause)
        return Interpretation(tuple(clauses))

    def _clause(self, odds: dict[str, Array]) -> Clause | None:
        """A detail is taken only where it is plain, since a wrong one does more harm than a missing one."""
        kind = self._choices["kind"][int(odds["kind"].argmax())]
        if kind in _NO_ACTIONS or odds["kind"].max() < SURE_ABOVE:
            return None
        details = {
            field: self._choices[field][1 + int(each[1:].argmax())]
            for field, each in odds.items()
            if field != "kind" and each[0] < NO_DETAIL_ABOVE
        }
        return Clause(kind, **details)

    def _nearest(self, odds: Array) -> tuple[str, ...]:
        kinds = list(self.phrasebook.kinds)
        best = np.argsort(-odds[len(_NO_ACTIONS) :])[:SUGGESTIONS]
        return tuple(self.phrasebook.caption([Clause(kinds[number])]) for number in best)


def _softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
