"""Write motion in another format, without refining it."""

import argparse

from .batch import add_file_arguments, process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    process(args, lambda reading: reading)
