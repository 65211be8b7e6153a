"""From the labelled sentences to a tagger."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from random import Random

import torch

from ...generator.prompt.labels import Tag, Tagged
from ...generator.prompt.tagger import Tagger
from ...generator.prompt.text_encoder import TextEncoder
from ...generator.prompt.words import Speller, is_english, split, stem
from .augment import Augmenter
from .network import Example, Network, fit
from .notation import lines, parse, plain

EPOCHS = 10
COMPOSED, REORDERED, TWO_CHARACTERS, NOT_MOTION = 7000, 700, 1000, 1000
# Each labelled sentence is seen in this many forms besides its own, and a written one in twice as many.
SENTENCE_FORMS = 1
PHRASE_FORMS, CLIP_FORMS = 3, 5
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
    crowd, written = lines("crowd"), lines("animator") + lines("users")
    lexicon = _lexicon(crowd, [*written, *chain(*map(lines, ("phrases", "modifiers", "clips", "openings")))], encoder)
    known = set(map(stem, lexicon))
    noise = [word for word in encoder.common_words() if stem(word) not in known]
    augmenter, sentences = Augmenter(crowd + written, noise, random), crowd + written
    sentences += [augmenter.varied(line) for line in (sentences + written) * SENTENCE_FORMS]
    sentences += [augmenter.alone(phrase) for phrase in augmenter.phrases * PHRASE_FORMS]
    sentences += [augmenter.clip_name(clip) for clip in augmenter.clips * CLIP_FORMS]
    for write, count in (
        (augmenter.composed, COMPOSED),
        (augmenter.reordered, REORDERED),
        (augmenter.two_characters, TWO_CHARACTERS),
        (augmenter.not_motion, NOT_MOTION),
    ):
        sentences += [write() for _ in range(count)]
    parsed = _spelt([parse(line) for line in sentences], Speller(lexicon, encoder.pieces))
    seen = Counter(
        stem(word) for each in parsed for word, tag in zip(each.words, each.tags, strict=True) if tag < Tag.UNREAD
    )
    blank = Tagger({}, tuple(sorted(each for each, count in seen.items() if count > PHRASE_FORMS - 1)), lexicon)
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
