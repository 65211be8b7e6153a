"""Put motion on another character, and refine it there."""

import argparse
from pathlib import Path

from kinetiq_blender.retarget.pipeline import RetargetSettings

from .batch import add_file_arguments, process
from .characters import onto, read_humanoid


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--character", type=Path, required=True, metavar="FILE", help="rigged character to animate")
    parser.add_argument("--raw", action="store_true", help="skip refinement")


def run(args: argparse.Namespace) -> None:
    character, settings = read_humanoid(args.character), RetargetSettings(raw=args.raw)
    process(args, lambda source: onto(character, source, settings), args.character)
