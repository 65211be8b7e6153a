"""The options that choose styles, and the backend that applies them."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from kinetiq_blender.constraints.request import GenerationRequest
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.protocol.url import TOKEN_VARIABLE
from kinetiq_blender.styles.catalogue import user_folder
from kinetiq_blender.styles.spelling import read_styles
from kinetiq_blender.styles.styling import MAX_WEIGHT, Styling

from ..generator.request import Request

Backend = Callable[[GenerationRequest], tuple[list[Clip], list[str]]]
"""Gives raw takes, and advice."""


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
        help="gender expression, from -1 (feminine) to 1 (masculine) (default: 0)",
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


def add_backend_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--backend", metavar="URL", help=f"MMCP server to ask; its token is read from {TOKEN_VARIABLE}")
    add("--model", type=Path, metavar="FILE", help="weights to use in place of the bundled ones")
    add("--text-encoder", type=Path, metavar="FOLDER", help="folder that holds the text encoder")


def check_backend(args: argparse.Namespace) -> None:
    if args.backend is not None and (args.model or args.text_encoder):
        raise KinetiqError("A server uses its own model. Leave out --backend, or --model and --text-encoder.")


def open_backend(args: argparse.Namespace) -> Backend:
    return _here(args.model, args.text_encoder) if args.backend is None else _server(args.backend)


def _here(model: Path | None, encoder: Path | None) -> Backend:
    from ..generator.generator import Generator

    generator = Generator(model, encoder, style_folders=[user_folder()])

    def generate(direction: GenerationRequest) -> tuple[list[Clip], list[str]]:
        takes = generator.generate(Request.of(direction))
        return takes, list(takes.warnings)

    return generate


def _server(url: str) -> Backend:
    from kinetiq_blender.protocol.client import Client

    client = Client(url, os.environ.get(TOKEN_VARIABLE))

    def ask(direction: GenerationRequest) -> tuple[list[Clip], list[str]]:
        takes = client.direct(direction)
        return takes, list(takes.warnings)

    return ask
