"""The list of known actions that is stored with the weights."""

from collections.abc import Sequence
from random import Random

import numpy as np

from ..generator.repertoire import Repertoire, sentence_vector
from ..generator.text import TextEncoder
from .captions.labels import label_of
from .captions.wording import Writer, gerund, stem, wordings
from .corpus import Entry

WORDINGS_PER_KIND = 2
# These start many captions, and say nothing by themselves.
LIGHT_VERBS = {"is", "has", "does", "goes", "gets", "makes", "takes", "gives", "performs", "plays", "acts", "uses"}


def repertoire_of(entries: Sequence[Entry], encoder: TextEncoder, earlier: Repertoire | None = None) -> Repertoire:
    """`earlier` is that of the model that is being trained further."""
    labels = {label_of(entry) for entry in entries}
    writer = Writer([says for label in labels for says in label.says], Random(0))
    phrases = {label.says[0] for label in labels if label.says and not (label.mixed or label.plain)}
    for kind in wordings()["kinds"].values():
        phrases |= {writer.filled(says, "left") for says in kind["says"][:WORDINGS_PER_KIND]}
    prompts = {f"a person {phrase}" for phrase in phrases}
    prompts |= {name for label in labels if not label.says for name in label.names}
    verbs = {form for verb in writer.verbs - LIGHT_VERBS for form in (verb, stem(verb), gerund(verb))}
    listed = tuple(sorted(prompts.union(earlier.prompts if earlier else ())))
    vectors = np.array([sentence_vector(encoder.encode(prompt)) for prompt in listed], np.float16)
    return Repertoire(listed, vectors, frozenset(verbs.union(earlier.verbs if earlier else ())))
