"""Write motion in another format, or on a platform's skeleton, without refining it."""

import argparse

from .batch import add_file_arguments, process
from .file_settings import FileSettings
from .inputs import read_options
from .outputs import export_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--loop", action="store_true", help="mark the file as looping; the motion is not changed")


def run(args: argparse.Namespace) -> None:
    process(args, FileSettings(read_options(args), export_options(args, plant_feet=False, loop=args.loop)))
