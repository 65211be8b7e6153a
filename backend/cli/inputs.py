"""The options that say how to read a motion file."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.options import UNITS, UP_AXES, AmbiguousError, ReadOptions, parse_unit
from kinetiq_blender.formats.reading import Reading
from kinetiq_blender.formats.registry import File, load_motion, use_fbx_reader

from .. import fbx

_FLAGS = {"action": "--action", "unit_m": "--unit", "up": "--up", "fps": "--fps", "asf": "--asf"}

use_fbx_reader(fbx.READER)  # on import, so that workers have it too


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading", "What is left out is taken from the file, or detected.").add_argument
    add("--action", metavar="NAME", help="which of a file's animations to take (default: the first)")
    add("--unit", metavar="UNIT", help=f"unit of length: {', '.join(UNITS)}, or a number of metres")
    add("--up", metavar="AXIS", help=f"up axis: {', '.join(UP_AXES)}")
    add("--fps", type=float, metavar="RATE", help="rate at which the file's frames play")
    add("--asf", metavar="NAME", help="skeleton of an .amc, among the files of its folder")


def joined_axes(arguments: list[str]) -> list[str]:
    """argparse takes the value in "--up -y" for another option."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] == ["--up"] and argument.lower() in UP_AXES:
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(args.action, None if args.unit is None else parse_unit(args.unit), args.up, args.fps, args.asf)


@contextmanager
def asking() -> Iterator[None]:
    """Where a guess would be unsafe, name the flag that settles it."""
    try:
        yield
    except AmbiguousError as error:
        flag = _FLAGS[error.option]
        answers = " or ".join(f"{flag} {choice}" for choice in error.choices) or flag
        raise KinetiqError(f"{error} Run it again with {answers}.") from error


def read_source(file: File, options: ReadOptions) -> Reading:
    with asking():
        return load_motion(file, options)
