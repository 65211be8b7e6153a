"""The options that choose styles."""

import argparse
from collections.abc import Sequence

from kinetiq_blender.constraints.settings import GENDER_EXPRESSION
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.styles.spelling import read_styles
from kinetiq_blender.styles.styling import MAX_WEIGHT, Styling

from .settings import help_of


def add_style_arguments(parser: argparse.ArgumentParser, by_prompt: bool) -> None:
    prefix = "[N:]" if by_prompt else ""
    about = "With N:, as in 2:combat, prompt N has these styles, or this gender, in place of the others'."
    add = parser.add_argument_group("style", about if by_prompt else None).add_argument
    add(
        "--style",
        action="append",
        default=[],
        metavar=f"{prefix}NAME[=WEIGHT]",
        help=f"an installed style, with a weight from 0 to {MAX_WEIGHT:g} (default: 1); give several to mix them",
    )
    add(
        "--gender",
        action="append",
        default=[],
        metavar=f"{prefix}X",
        help=help_of(GENDER_EXPRESSION),
    )


def stylings(args: argparse.Namespace, prompts: int) -> list[Styling]:
    """One for each prompt."""
    styles, genders = _by_prompt("--style", args.style, prompts), _by_prompt("--gender", args.gender, prompts)
    every = [
        Styling(read_styles(styles[number] or styles[0]), _gender(genders[number] or genders[0]))
        for number in range(prompts + 1)
    ]
    return every[1:]


def _by_prompt(flag: str, values: Sequence[str], prompts: int) -> list[list[str]]:
    """The values for all prompts, and then those for each one."""
    numbers = [str(number) for number in range(1, prompts + 1)]
    sorted_out: list[list[str]] = [[] for _ in range(prompts + 1)]
    for value in values:
        number, is_numbered, rest = (part.strip() for part in value.rpartition(":"))
        if is_numbered and number not in numbers:
            remedy = f"Give a number from 1 to {prompts}." if prompts > 1 else f"Leave out '{number}:'."
            raise KinetiqError(f"{flag} {value} is for a prompt that is not there. {remedy}")
        if not rest.strip(", "):
            raise KinetiqError(f"{flag} '{value}' has no value. Give one, or leave it out.")
        sorted_out[int(number or 0)].append(rest)
    return sorted_out


def _gender(values: Sequence[str]) -> float:
    if len(values) > 1:
        raise KinetiqError("--gender is given twice for one prompt. Give it once.")
    try:
        return float(values[0]) if values else 0.0
    except ValueError:
        raise KinetiqError(f"--gender is '{values[0]}'. Give a number from -1 (feminine) to 1 (masculine).") from None
