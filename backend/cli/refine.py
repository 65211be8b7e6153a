"""Plant the feet, keep limbs outside the body and joints within their limits, and remove drift and jitter."""

import argparse
from pathlib import Path

from .batch import add_file_arguments, process
from .file_settings import FileSettings
from .inputs import read_options
from .outputs import export_options
from .settings import add_loop_arguments, add_pipeline_arguments, settings_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "--character", type=Path, metavar="FILE", help="character to refine it on (default: the file's own)"
    )
    add_loop_arguments(parser)
    add_pipeline_arguments(parser, raw=False, scene=True)


def run(args: argparse.Namespace) -> None:
    settings = FileSettings(read_options(args), export_options(args, plant_feet=True), settings_from(args, args.loop))
    process(args, settings, args.character)
