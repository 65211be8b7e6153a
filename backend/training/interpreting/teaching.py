"""The interpreter that goes with a model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from ...generator.interpreter import InterpreterWeights
from ..captions.labels import all_labels, label_of
from ..captions.phrasebook import meaning_of, phrasebook_of
from ..corpus import Entry
from ..dataset import encoded_texts, worker_pool
from ..export import to_interpreter_weights
from .fitting import Lessons, fit, new_network
from .prompts import PromptWriter

# As many prompts as the model has seen windows, so that a trial run stays short.
LEAST_PROMPTS, MOST_PROMPTS = 300, 130_000


def interpreter_for(
    entries: Sequence[Entry],
    earlier: InterpreterWeights | None,
    windows: int,
    encoder: Path | None,
    report: Callable[[str], None],
) -> InterpreterWeights:
    """`earlier` is that of the model that was trained further. It is kept if the corpus holds no new action."""
    labels = list(dict.fromkeys(map(label_of, entries)))
    book = phrasebook_of(labels, earlier.phrasebook if earlier else None)
    if earlier and book == earlier.phrasebook:
        return earlier
    report("Teaching the interpreter the corpus's actions.")
    for label in all_labels() if earlier else ():
        meaning = meaning_of(label)
        if meaning and meaning.kind in book.kinds and all(each in book.manners for each in label.manners[:1]):
            labels.append(label)
    writer = PromptWriter(book, dict.fromkeys(labels), Random(0))
    prompts = [writer.prompt() for _ in range(min(max(windows, LEAST_PROMPTS), MOST_PROMPTS))]
    with worker_pool() as pool:
        lessons = Lessons.of(prompts, book, encoded_texts([text for text, _ in prompts], encoder, pool))
    network = new_network(book, lessons)
    fit(network, lessons)
    return to_interpreter_weights(network, book)
