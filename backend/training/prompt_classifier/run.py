"""The interpreter that goes with a model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from ...generator.prompt.classifier import InterpreterWeights
from ...generator.prompt.vocabulary import Clause, Vocabulary
from ..captions.labels import all_labels, label_of
from ..captions.vocabulary import meaning_of, phrasebook_of
from ..data.corpus import Entry
from ..data.dataset import encoded_texts, worker_pool
from ..export import to_interpreter_weights
from .fitting import FURTHER_RATE_SHARE, Lessons, fit, new_network, take_over
from .prompts import PromptWriter

# As many prompts as the model has seen windows, so that a trial run stays short.
LEAST_PROMPTS, MOST_PROMPTS = 300, 130_000
# An earlier interpreter needs only so many to keep what it knows, while it learns a studio's actions.
REMINDING_PROMPTS = 4_000
PROMPTS_PER_NEW_ACTION = 40


def interpreter_for(
    entries: Sequence[Entry],
    earlier: InterpreterWeights | None,
    windows: int,
    encoder: Path | None,
    report: Callable[[str], None],
) -> InterpreterWeights:
    """`earlier` is that of the model that was trained further. It is kept, and taught any new actions."""
    labels = list(dict.fromkeys(map(label_of, entries)))
    book = phrasebook_of(labels, earlier.phrasebook if earlier else None)
    if earlier and book == earlier.phrasebook:
        return earlier
    own = dict.fromkeys(meaning_of(label_of(entry)) for entry in entries if earlier or not entry.source)
    new = [each for each in own if each and not (earlier and _knows(earlier.phrasebook, each))]
    report("Teaching the interpreter the corpus's actions.")
    for label in all_labels() if earlier else ():
        meaning = meaning_of(label)
        if meaning and meaning.kind in book.kinds and all(each in book.manners for each in label.manners[:1]):
            labels.append(label)
    writer = PromptWriter(book, dict.fromkeys(labels), Random(0))
    most = min(REMINDING_PROMPTS + PROMPTS_PER_NEW_ACTION * len(new), MOST_PROMPTS) if earlier else MOST_PROMPTS
    prompts = [writer.prompt() for _ in range(min(max(windows, LEAST_PROMPTS), most))]
    prompts += [writer.prompt_for(action) for action in new for _ in range(PROMPTS_PER_NEW_ACTION)]
    with worker_pool() as pool:
        lessons = Lessons.of(prompts, book, encoded_texts([text for text, _ in prompts], encoder, pool))
    network = new_network(book, lessons)
    if earlier:
        take_over(network, earlier)
    fit(network, lessons, FURTHER_RATE_SHARE if earlier else 1.0)
    return to_interpreter_weights(network, book)


def _knows(book: Vocabulary, action: Clause) -> bool:
    return action.kind in book.kinds and action.manner in ("", *book.manners)
