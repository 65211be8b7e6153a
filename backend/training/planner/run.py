"""From the labelled sentences to a tagger."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import torch

from ...generator.prompt.labels import Tag, Tagged
from ...generator.prompt.tagger import Tagger
from ...generator.prompt.text_encoder import TextEncoder
from ...generator.prompt.words import Speller, is_english, split, stem
from .augment import Augmenter
from .network import Example, Network, fit
from .notation import lines, parse, plain

EPOCHS = 14
COMPOSED, REORDERED, NOT_MOTION = 11_000, 1000, 1200
# Each labelled sentence and phrase is seen in this many forms, besides its own.
SENTENCE_FORMS, PHRASE_FORMS = 2, 3
# A word may be passed over if it only joins steps in this share of its uses.
_JOINING_SHARE = 0.005
_AT_ONCE = 400


def train(encoder: TextEncoder, epochs: int = EPOCHS, seed: int = 0) -> Tagger:
    blank, examples = prepared(encoder, Random(seed))
    return fitted(blank, examples, epochs, seed)


def fitted(blank: Tagger, examples: Sequence[Example], epochs: int, seed: int) -> Tagger:
    torch.manual_seed(seed)
    network = Network(len(blank.stems))
    fit(network, examples, epochs, Random(seed))
    return replace(blank, parameters={name: values.numpy() for name, values in network.state_dict().items()})


def prepared(encoder: TextEncoder, random: Random) -> tuple[Tagger, list[Example]]:
    """A tagger with its vocabulary and no parameters, and what it is to learn from."""
    crowd, written = lines("crowd"), lines("animator")
    lexicon = _lexicon(crowd, [*written, *lines("phrases"), *lines("modifiers")], encoder)
    known = set(map(stem, lexicon))
    noise = [word for word in encoder.common_words() if stem(word) not in known]
    augmenter, sentences = Augmenter(crowd + written, noise, random), crowd + written
    sentences += [augmenter.varied(line) for line in sentences * SENTENCE_FORMS + written]
    sentences += [augmenter.alone(phrase) for phrase in augmenter.phrases * PHRASE_FORMS]
    for write, count in (
        (augmenter.composed, COMPOSED),
        (augmenter.reordered, REORDERED),
        (augmenter.not_motion, NOT_MOTION),
    ):
        sentences += [write() for _ in range(count)]
    parsed = _spelt([parse(line) for line in sentences], Speller(lexicon, encoder.pieces))
    seen = Counter(
        stem(word) for each in parsed for word, tag in zip(each.words, each.tags, strict=True) if tag < Tag.UNREAD
    )
    blank = Tagger({}, tuple(sorted(each for each, count in seen.items() if count > SENTENCE_FORMS + 1)), lexicon)
    blank = replace(blank, joining=_joining(parsed))
    parsed.sort(key=lambda each: len(each.words))
    examples = []
    for start in range(0, len(parsed), _AT_ONCE):
        some = parsed[start : start + _AT_ONCE]
        encoded = encoder.encode_words([each.words for each in some])
        examples += [
            Example(each, blank.numbers(each.words), vectors) for each, vectors in zip(some, encoded, strict=True)
        ]
    return blank, examples


def _lexicon(crowd: Sequence[str], written: Sequence[str], encoder: TextEncoder) -> tuple[str, ...]:
    """The crowd's words count only where they are English, since the crowd mistypes."""
    typed, sound = ([word.strip() for line in each for word in split(plain(line))] for each in (crowd, written))
    counts, certain = Counter(word for word in (*typed, *sound) if word.isalpha()), set(sound)
    return tuple(word for word, _ in counts.most_common() if word in certain or is_english(word, encoder.pieces))


def _joining(sentences: Sequence[Tagged]) -> tuple[str, ...]:
    tagged = [(stem(word), tag) for each in sentences for word, tag in zip(each.words, each.tags, strict=True)]
    anywhere, joining = Counter(word for word, _ in tagged), Counter(word for word, tag in tagged if tag == Tag.JOINING)
    return tuple(sorted(word for word, count in joining.items() if count > _JOINING_SHARE * anywhere[word]))


def _spelt(sentences: Sequence[Tagged], speller: Speller) -> list[Tagged]:
    mended = {word: speller.mended(word) for word in {word for each in sentences for word in each.words}}
    return [replace(each, words=[mended[word] for word in each.words]) for each in sentences]
