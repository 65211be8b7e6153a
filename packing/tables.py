"""Strict checks of a TOML table's keys and values."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from kinetiq_blender.errors import KinetiqError

Table = dict[str, Any]

MAX_TEXT_LENGTH = 200
_KINDS = {
    bool: "true or false, without quotes",
    int: "a whole number",
    float: "a number",
    str: 'text in quotes, as in "text"',
    list: 'a list of paths, as in ["one", "two"]',
    dict: "a table, under a heading in square brackets",
}


def checked(table: Table, kinds: Mapping[str, type], required: Iterable[str] = ()) -> None:
    for key, value in table.items():
        if key not in kinds:
            nearest = get_close_matches(key.lower(), kinds, n=1)
            remedy = f"Did you mean '{nearest[0]}'?" if nearest else f"The keys are {', '.join(kinds)}."
            raise KinetiqError(f"There is no key '{key}'. {remedy}")
        is_number = kinds[key] is float and type(value) is int
        is_mixed = isinstance(value, list) and not all(isinstance(each, str) for each in value)
        if is_mixed or not (type(value) is kinds[key] or is_number):
            raise KinetiqError(f"'{key}' must be {_KINDS[kinds[key]]}.")
    for key in required:
        if key not in table:
            raise KinetiqError(f"'{key}' is missing. Give it as {_KINDS[kinds[key]]}.")


def plain_text(table: Table, key: str, default: str = "") -> str:
    """For the interface to show."""
    text = " ".join(table.get(key, default).split())
    if min(text, default=" ") < " " or not 0 < len(text) <= MAX_TEXT_LENGTH:
        raise KinetiqError(f"'{key}' must be a line of text, of 1 to {MAX_TEXT_LENGTH} characters.")
    return text
