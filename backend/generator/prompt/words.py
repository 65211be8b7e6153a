"""Splitting a prompt into words, and mending their spelling."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from string import ascii_lowercase

# A word keeps the space before it, so that any run of words joins up as it was typed.
_WORD = re.compile(r" ?(?:\d+(?:[.,]\d+)*|(?<![^ ])\.\d+|[^\W\d_]+(?:'[^\W\d_]+)?|\S)")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z])")
_NUMBERED = re.compile(r"(?<=[a-z]{3})(?=\d)")
# As in the names of clips. "An L" is a shape.
_SHORT = {"l": "left", "r": "right", "fwd": "forward", "bwd": "backward", "cw": "clockwise", "ccw": "anticlockwise"}
_SHORTENED = re.compile(rf"(?<![^\W\d]|['&])(?<!\ban )(?<!\ba )(?:{'|'.join(_SHORT)})(?![^\W\d]|['&]|\W*shape)")
_TYPOGRAPHY = str.maketrans({"\u2019": "'", "\u2018": "'", "\u00d7": "x", "\u00ba": "°", "\u2044": "/", "_": " "})
_ENDING = re.compile(r"(?<=\w{2})(?:ing|ed|es|e|ly|(?<!s)s)$")
_DOUBLED = re.compile(r"(\w)\1$")
# A shorter word is too often one letter from another, and only a longer one is clear with two letters wrong.
_LEAST_MENDED, _LEAST_MENDED_TWICE = 4, 8


def split(text: str) -> list[str]:
    """Lower-case words, numbers and signs. Clip names such as "WalkForward" and "walk_left" come apart."""
    text = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)).translate(_TYPOGRAPHY)
    text = "".join(each for each in " ".join(text.split()) if unicodedata.category(each)[0] != "C")
    text = _CAMEL_CASE.sub(" ", text).lower().replace("->", "→")
    text = _SHORTENED.sub(lambda found: _SHORT[found[0]], text)
    return _WORD.findall(_NUMBERED.sub(" ", text))


def joined(words: Sequence[str]) -> str:
    return "".join(words).strip()


def stem(word: str) -> str:
    """The same for most forms of a word, and for all numbers. It need not be a word itself."""
    word = word.strip().removesuffix("'s")
    return "0" if word[-1:].isdigit() else _DOUBLED.sub(r"\1", _ENDING.sub("", word, count=1))


def is_english(word: str, pieces: Callable[[str], Sequence[int]]) -> bool:
    """The text encoder has the word, or the one that it is a form of, as a single token."""
    base = _ENDING.sub("", word, count=1)
    doing = re.sub(r"(?<=\w{4})er$", "", base)  # of "thrower"
    forms = {word, doing, base, base + "e", _DOUBLED.sub(r"\1", base), base.removesuffix("i") + "y"}
    return any(len(pieces(form)) == 1 for form in forms if form == word or len(form) > 2)


class Speller:
    """`lexicon` has the words of motion that a slip of the keys may have been meant as, commonest first."""

    def __init__(self, lexicon: Sequence[str], pieces: Callable[[str], Sequence[int]]) -> None:
        self._ranks, self._pieces = {word: rank for rank, word in enumerate(lexicon)}, pieces

    def knows(self, word: str) -> bool:
        return word in self._ranks or is_english(word, self._pieces)

    def is_gibberish(self, word: str) -> bool:
        """Even a rare word is made of longer tokens than keys struck at random are."""
        return len(word) > _LEAST_MENDED and not self.knows(word) and 2 * len(self._pieces(word)) > len(word)

    def mended(self, word: str) -> str:
        bare = word.strip()
        if len(bare) < _LEAST_MENDED or not (bare.isascii() and bare.isalpha()):
            return word
        if len(bare) > 3 * _LEAST_MENDED_TWICE or self.knows(bare):
            return word
        near = sorted(self._ranks.keys() & _one_slip_from(bare), key=self._ranks.__getitem__)
        if not near and len(bare) >= _LEAST_MENDED_TWICE:
            near = get_close_matches(bare, [each for each in self._ranks if each[0] == bare[0]], 1, 0.88)
        return word.replace(bare, near[0]) if near else word


def _one_slip_from(word: str) -> Iterator[str]:
    """People seldom miss the first letter, and many rare words differ from a common one only there."""
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]
