"""The network that finds a prompt's steps and labels them: a bidirectional LSTM over the text encoder's words.

Each word scores every label, and a step takes its words' highest scores. backend/training/planner/ makes the weights.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.arrays import Array

from .labels import FIELDS, Span, Tag, Tagged, spans_of
from .words import stem

BUNDLED = Path(__file__).resolve().parents[2] / "weights" / "planner.safetensors"
FORMAT_VERSION = 1
_METADATA_KEY = "kinetiq_planner"
_WORD_LISTS = ("stems", "lexicon", "joining")
_ENDS = np.cumsum([len(Tag), *map(len, FIELDS.values())]).tolist()
# Where each field's labels lie among a word's scores, which begin with the tags'. Having no label scores 0.
COLUMNS = {name: slice(*_ENDS[number : number + 2]) for number, name in enumerate(FIELDS)}
SCORES = _ENDS[-1]
# A wrong label does more harm than a missing one.
_SURE_ABOVE = 0.55


@dataclass(frozen=True, eq=False)
class Tagger:
    """`stems` have vectors of their own, after the one for any other word. `lexicon` is the speller's.

    Only the stems in `joining` can be passed over, so that no word which says something is dropped in silence.
    """

    parameters: dict[str, Array]
    stems: tuple[str, ...]
    lexicon: tuple[str, ...]
    joining: tuple[str, ...] = ()

    @classmethod
    def read(cls, path: Path = BUNDLED) -> "Tagger":
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads(file.metadata()[_METADATA_KEY])
                if header["version"] != FORMAT_VERSION or header["fields"] != json.loads(json.dumps(FIELDS)):
                    raise ValueError("labels of another version")
                parameters = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
            return cls(parameters, *(tuple(header[name]) for name in _WORD_LISTS))
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise KinetiqError(
                f"{path.name} is missing, damaged or of another version. Install Kinetiq again."
            ) from error

    def to_bytes(self) -> bytes:
        header = {"version": FORMAT_VERSION, "fields": FIELDS} | {name: getattr(self, name) for name in _WORD_LISTS}
        halved = {name: values.astype(np.float16) for name, values in self.parameters.items()}
        return save(halved, {_METADATA_KEY: json.dumps(header)})

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {each: number for number, each in enumerate(self.stems, 1)}

    def numbers(self, words: Sequence[str]) -> Array:
        return np.array([self._numbers.get(stem(word), 0) for word in words])

    def tag(self, words: list[str], encoded: Array) -> Tagged:
        scores = self.scores(self.numbers(words), encoded.astype(np.float32))
        says_something = [word.strip().isalnum() and stem(word) not in self.joining for word in words]
        scores[says_something, Tag.JOINING] = -np.inf
        tags = _without_gaps(words, [Tag(each) for each in scores[:, : len(Tag)].argmax(axis=1)])
        return Tagged(words, tags, [_labelled_as_asked(span.words, tags, scores) for span in spans_of(tags)])

    def scores(self, numbers: Array, encoded: Array) -> Array:
        """(words, SCORES)"""
        words = np.maximum(self._linear("project", encoded), 0) + self.parameters["stems.weight"][numbers]
        context = (self._lstm(words, "l0"), self._lstm(words[::-1], "l0_reverse")[::-1])
        return self._linear("score", np.concatenate((words, *context), axis=1))

    def _linear(self, name: str, values: Array) -> Array:
        return values @ self.parameters[f"{name}.weight"].T + self.parameters[f"{name}.bias"]

    def _lstm(self, words: Array, layer: str) -> Array:
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        from_word, from_state, *biases = (self.parameters[f"context.{name}_{layer}"] for name in names)
        state = cell = np.zeros(from_state.shape[1], np.float32)
        states = []
        for given in words @ from_word.T + sum(biases):
            gates = (given + from_state @ state).reshape(4, -1)
            admit, keep, _, show = 0.5 + 0.5 * np.tanh(gates / 2)
            cell = keep * cell + admit * np.tanh(gates[2])
            state = show * np.tanh(cell)
            states.append(state)
        return np.array(states)


def _without_gaps(words: Sequence[str], tags: list[Tag]) -> list[Tag]:
    """A step keeps the small words inside it, and a negation lasts to the end of its clause."""
    for span in spans_of(tags):
        first = next((each for each in span.words if tags[each] != Tag.NEGATED), span.words[-1])
        for position in range(first + 1, span.words[-1] + 1):
            if tags[position] in (Tag.JOINING, Tag.FURTHER):
                is_negated = tags[position - 1] == Tag.NEGATED and words[position].strip() not in ",;."
                tags[position] = Tag.NEGATED if is_negated else Tag.FURTHER
    return tags


def _labelled_as_asked(words: list[int], tags: list[Tag], scores: Array) -> Span:
    """An action that was read from negated words is one that must not happen, so the others have to give it."""
    span, asked = _labelled(words, scores[words]), [each for each in words if tags[each] != Tag.NEGATED]
    if span.verb in asked or not asked:
        return span
    without = {name: label for name, label in span.labels.items() if name == "without"}
    span = _labelled(asked, scores[asked])
    return replace(span, words=words, labels=span.labels | without)


def _labelled(words: list[int], scores: Array) -> Span:
    highest = scores.max(axis=0)
    actions = _softmax(highest[COLUMNS["action"]])
    action = int(actions.argmax())
    labels = {"action": FIELDS["action"][action]}
    for name, choices in list(FIELDS.items())[1:]:
        probabilities = _softmax(np.append(highest[COLUMNS[name]], 0))[:-1]
        if probabilities.max() > _SURE_ABOVE or (name == "pose" and labels["action"] == "hold"):
            labels[name] = choices[probabilities.argmax()]
    return Span(words, labels, words[scores[:, COLUMNS["action"].start + action].argmax()], float(actions[action]))


def _softmax(scores: Array) -> Array:
    powers = np.exp(scores - scores.max())
    return powers / powers.sum()
