"""A styling in words, as commands and scripts give it and messages show it: "combat=0.8, casual"."""

import re
from collections.abc import Iterable

from ..errors import KinetiqError
from .styling import MAX_WEIGHT, Styling, check_name


def read_styles(texts: Iterable[str]) -> tuple[tuple[str, float], ...]:
    """Each text lists NAME or NAME=WEIGHT, with commas or spaces between. A name alone has the weight 1."""
    return tuple(_weighted(word) for text in texts for word in re.findall(r"[^\s,]+", re.sub(r"\s*=\s*", "=", text)))


def describe(styling: Styling) -> str:
    """Such as "combat 0.8, dance, gender -0.5". It is empty for a neutral one."""
    styles = [name if weight == 1 else f"{name} {weight:.2g}" for name, weight in styling.styles]
    return ", ".join([*styles, f"gender {styling.gender:.2g}"] if styling.gender else styles)


def _weighted(word: str) -> tuple[str, float]:
    name, has_weight, weight = word.partition("=")
    name = check_name(name)
    try:
        return name, float(weight) if has_weight else 1.0
    except ValueError:
        raise KinetiqError(
            f"The weight of the style '{name}' is no number. Give one from 0 to {MAX_WEIGHT:g}, as in {name}=0.5."
        ) from None
