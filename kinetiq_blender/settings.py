"""A setting is declared once, on its dataclass field. Blender's properties, flags and web fields are built from that.

It imports no numpy, and neither may a module that declares settings: Blender reads them as it enables the add-on.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

from .errors import KinetiqError

Values = Mapping[str, Any]
"""Settings by their public names. One that is left out has its default."""


class Choice(NamedTuple):
    value: Any
    label: str
    help: str = ""


class Setting(NamedTuple):
    """`name` is that of the operator's argument and the flag, if it is not the field's own.

    A value outside `limits` is refused; `slider` is the usual range. `kind` is needed where the default is None.
    Blender saves a choice as its place among the `choices`, so new ones go at the end.
    With `is_object`, the value is the name of an object of the scene, and with `is_file` a path.
    """

    default: Any
    label: str
    help: str
    unit: str = ""
    limits: tuple[float, float] = (-math.inf, math.inf)
    slider: tuple[float, float] | None = None
    choices: Mapping[str, Choice] | None = None
    kind: type | None = None
    name: str = ""
    attribute: str = ""
    is_object: bool = False
    is_file: bool = False

    def check(self, value: Any) -> None:
        least, most = self.limits
        if self.kind in (int, float) and value is not None and not (least <= value <= most and math.isfinite(value)):
            above = f" of at least {least:g}" if least > -math.inf else ""
            span = f" from {least:g} to {most:g}" if most < math.inf else above
            raise KinetiqError(f"{self.label} is {value:g}. Set a number{span}.")

    def parse(self, value: Any) -> Any:
        if not self.choices:
            return value
        if value.lower() not in self.choices:
            raise KinetiqError(f"{self.label} is '{value}'. Choose one of: {', '.join(self.choices)}.")
        return self.choices[value.lower()].value


def setting(default: Any, *details: Any, **more: Any) -> Any:
    """A dataclass field. The arguments are those of Setting."""
    return field(default=default, metadata={"setting": Setting(default, *details, **more)})


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for each in self.declared().values():
            each.check(getattr(self, each.attribute))

    @classmethod
    @cache
    def declared(cls) -> dict[str, Setting]:
        found = ((each.name, each.metadata["setting"]) for each in fields(cls) if "setting" in each.metadata)
        return {
            each.name or name: each._replace(
                name=each.name or name, attribute=name, kind=each.kind or type(each.default)
            )
            for name, each in found
        }

    @classmethod
    def of(cls, values: Values, **others: Any) -> Self:
        """Values that this class does not declare are passed over."""
        given = {each.attribute: each.parse(values[name]) for name, each in cls.declared().items() if name in values}
        return cls(**given | others)


@dataclass(frozen=True)
class PassSettings(Settings):
    """A pass can be turned off or run alone. The docstring is its tooltip, and `operator` runs it alone in Blender."""

    label: ClassVar[str]
    operator: ClassVar[str]
