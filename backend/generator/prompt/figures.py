"""The numbers and units in a step's words. These are rules, since a figure must be exact."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMED = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_NAMED |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)} | {"dozen": 12}
_NAME = rf"(?:{'|'.join(_NAMED)}|hundred)\b"
_IN_WORDS = rf"\b{_NAME}(?:(?:[ -]|(?<=hundred) and | point ){_NAME})*"
_IN_DIGITS = r"(?<![\d.,])(?:\d+/[1-9]\b|\d+(?:[.,]\d+)*|\.\d+)"
_NUMBER = rf"(?P<number>(?:{_IN_DIGITS}|{_IN_WORDS})(?: and a half)?|\bhalf(?: an?)?)"

_METRES = {
    "m|met(?:er|re)s?": 1.0, "cm|centimet(?:er|re)s?": 0.01, "km|kilomet(?:er|re)s?": 1000.0,
    "ft|feet|foot": 0.3048, "inch(?:es)?": 0.0254, "yds?|yards?": 0.9144, "miles?": 1609.344,
}  # fmt: skip
_SECONDS = {"s|secs?|seconds?": 1.0, "ms|milliseconds?": 0.001, "mins?|minutes?": 60.0, "h|hrs?|hours?": 3600.0}
_SPEEDS = {"mph": 0.44704, "kph|kmh|kmph": 1 / 3.6, "mps": 1.0} | {
    f"(?:{length}) ?(?:/|per|an?|each|every) ?(?:{time})": metres / seconds
    for length, metres in _METRES.items()
    for time, seconds in _SECONDS.items()
}
# Earlier kinds take their words first, so that "2 m/s" is no distance.
_UNITS = {"speed_m_s": _SPEEDS, "distance_m": _METRES, "seconds": _SECONDS, "degrees": {"°|degs?|degrees?": 1.0}}
_LEAD = r"\b(?:(?:at|for|over|by|in|with|within|during|of|lasting|a|speed|pace|distance|about|exactly|roughly) )+"
_MEASURES = {
    kind: re.compile(rf"(?:{_LEAD})?(?:{_NUMBER}|(?<=for )an?)[ -]?(?P<unit>{'|'.join(units)})(?![a-z])")
    for kind, units in _UNITS.items()
}
_NO_TRAVEL = re.compile(r" (?:high|tall|wide|deep|apart|up|above|off|in(?:to)? the air|(?:in )?(?:radius|diameter))\b")
_NO_TRAVEL_BEFORE = re.compile(r"(?:radius|diameter|height|from)\W*$")
_OWN_FEET = re.compile(r"(?:one|1)[ -]foot|(?:with|of) (?:two|2) feet")
# "70s disco" names a time, and "jogs 30s" a length.
_DECADE, _FINAL = re.compile(r"(?:19|20)?\d0s"), re.compile(r"\W*$")
_ON = re.compile(r"\b(?:on|on ?to|his|her|their|both) $")

_TIMES = re.compile(rf"{_NUMBER} ?(?:(?:more|\w+ive) )?(?:times?|x|reps?|repetitions?)\b")
_TIMES_AFTER = re.compile(rf"\bx ?{_NUMBER}")
_ADVERBS = {"once(?! (?:more|again))": 1, "twice": 2, "thrice": 3}
_ADJECTIVES = {"single": 1, "double": 2, "triple": 3, "a couple(?= (?:of )?(?:\\w+ )?(?:step|pace|time)s)": 2}
_ADJECTIVES |= {"a few(?= (?:\\w+ )?(?:step|pace)s)": 3}
_ANY_NUMBER = re.compile(rf"{_NUMBER}(?![\d:]|(?:st|nd|rd|th)\b)")
_PARTS = re.compile(r"[ -](?:hand|arm|leg|foot|feet|knee|finger|side(?![ -]?step)|o'clock)")


class Figure(NamedTuple):
    """`kind` is a key of _UNITS, in whose unit `value` is, or "height". `words` has the words that lead up to it."""

    kind: str
    value: float
    words: str


def measures(text: str) -> Iterator[Figure]:
    for kind, pattern in _MEASURES.items():
        for found in pattern.finditer(text):
            before, after = text[: found.start()], text[found.end() :]
            if kind == "distance_m" and (_OWN_FEET.search(found[0]) or _ON.search(before)):
                continue
            if _DECADE.fullmatch(found[0]) and not _FINAL.match(after):
                continue
            scale = next(size for unit, size in _UNITS[kind].items() if re.fullmatch(unit, found["unit"]))
            is_height = kind == "distance_m" and bool(_NO_TRAVEL.match(after) or _NO_TRAVEL_BEFORE.search(before))
            value = round(_value(found["number"] or "1") * scale, 4)
            yield Figure("height" if is_height else kind, value, found[0].strip())
        text = pattern.sub(" ", text)


def times(text: str) -> float | None:
    """A count that can be nothing else: "twice", "3 times"."""
    if found := _TIMES.search(text) or _TIMES_AFTER.search(text):
        return _value(found["number"])
    return _named(_ADVERBS, text)


def bare_number(text: str) -> float | None:
    """The first number that has no unit and counts no limbs."""
    for pattern in _MEASURES.values():
        text = pattern.sub(" ", text)
    for found in _ANY_NUMBER.finditer(text):
        if not _PARTS.match(text, found.end()) and not found[0].startswith("half"):
            return _value(found["number"])
    return _named(_ADJECTIVES, text)


def _named(names: dict[str, int], text: str) -> int | None:
    return next((value for name, value in names.items() if re.search(rf"\b{name}\b", text)), None)


def _value(number: str) -> float:
    if number.startswith("half"):
        return 0.5
    if number.endswith(" and a half"):
        return _value(number.removesuffix(" and a half")) + 0.5
    if "/" in number:
        above, below = number.split("/")
        return float(above) / float(below)
    if number[-1].isdigit():
        whole, point, rest = re.sub(r",(?=\d{3}\b)", "", number).replace(",", ".").partition(".")
        return float(whole + point + rest.replace(".", ""))
    whole, _, decimals = number.partition(" point ")
    total = 0.0
    for word in re.findall(_NAME, whole):
        # "one eighty" is how a half turn is spoken.
        is_hundreds = word == "hundred" or (0 < total < 10 and _NAMED[word] >= 20)
        total = (max(total, 1) * 100 if is_hundreds else total) + _NAMED.get(word, 0)
    return total + float("0." + "".join(str(_NAMED.get(word, 0)) for word in re.findall(_NAME, decimals)) + "0")
