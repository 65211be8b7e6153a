"""A mix of styles, and a gender expression."""

import re
from dataclasses import dataclass

from ..errors import KinetiqError

MAX_WEIGHT = 1.5
MAX_MIXED = 8
# The two adapters behind the gender control. They are not offered as styles.
FEMININE, MASCULINE = GENDER_ADAPTERS = ("feminine", "masculine")
# The gender control also moves away from its other end, so that less is added of what the two have in common.
_AWAY = 0.4
# A name also has to fit in that of an MMCP option.
_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")
_MAX_QUOTED = 40


def check_name(name: str) -> str:
    """The name in lower case."""
    if not _NAME.fullmatch(name.lower()):
        raise KinetiqError(
            f"'{name[:_MAX_QUOTED]}' cannot name a style. Use up to 32 of a to z, 0 to 9 and _, starting with a letter."
        )
    return name.lower()


@dataclass(frozen=True)
class Styling:
    """`styles` are names with weights, and `gender` runs from -1 (feminine) to 1 (masculine).

    Styles are kept sorted, less those of weight 0, so stylings that mean the same are equal. A neutral one is false.
    """

    styles: tuple[tuple[str, float], ...] = ()
    gender: float = 0.0

    def __post_init__(self) -> None:
        weights: dict[str, float] = {}
        for given, weight in self.styles:
            name = check_name(given)
            if name in weights:
                raise KinetiqError(f"The style '{name}' is named twice. Give it one weight.")
            if name in GENDER_ADAPTERS:
                raise KinetiqError(f"'{name}' is no style. Set the gender, from -1 (feminine) to 1 (masculine).")
            if not 0 <= weight <= MAX_WEIGHT:
                raise KinetiqError(f"The style '{name}' has the weight {weight:g}. Choose from 0 to {MAX_WEIGHT:g}.")
            weights[name] = float(weight)
        object.__setattr__(self, "styles", tuple(sorted(pair for pair in weights.items() if pair[1])))
        if len(self.styles) > MAX_MIXED:
            raise KinetiqError(f"{len(self.styles)} styles are mixed. Choose at most {MAX_MIXED}.")
        if not -1 <= self.gender <= 1:
            raise KinetiqError(f"The gender is {self.gender:g}. Choose from -1 (feminine) to 1 (masculine).")

    def __bool__(self) -> bool:
        return bool(self.styles or self.gender)

    @property
    def adapters(self) -> dict[str, float]:
        """The weight of each adapter that takes part."""
        toward, away = (FEMININE, MASCULINE) if self.gender < 0 else (MASCULINE, FEMININE)
        gender = {toward: abs(self.gender), away: -_AWAY * abs(self.gender)} if self.gender else {}
        return dict(self.styles) | gender


NEUTRAL = Styling()
