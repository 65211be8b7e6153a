"""Plant the feet, keep limbs outside the body and joints within their limits, and remove drift and jitter."""

import argparse
from pathlib import Path

from .batch import add_file_arguments, process
from .characters import add_mesh_arguments, retarget_settings
from .inputs import read_options
from .loops import add_loop_argument
from .outputs import export_options
from .recipe import FileSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "--character", type=Path, metavar="FILE", help="character to refine it on (default: the file's own)"
    )
    add_loop_argument(parser)
    add_mesh_arguments(parser)


def run(args: argparse.Namespace) -> None:
    recipe = FileSettings(read_options(args), export_options(args, plant_feet=True), retarget_settings(args), args.loop)
    process(args, recipe, args.character)
