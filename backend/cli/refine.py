"""Plant the feet, keep joints within their limits, and remove drift and jitter."""

import argparse
from dataclasses import replace
from pathlib import Path

from kinetiq_blender.formats.reading import Reading
from kinetiq_blender.refine.pipeline import refine
from kinetiq_blender.retarget.pipeline import RetargetSettings

from .batch import add_file_arguments, process
from .characters import onto, read_humanoid, ready_to_refine
from .loops import add_loop_argument, looped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "--character", type=Path, metavar="FILE", help="character to refine it on (default: the file's own)"
    )
    add_loop_argument(parser)


def run(args: argparse.Namespace) -> None:
    character = read_humanoid(args.character) if args.character else None

    def refined(source: Reading) -> Reading:
        result = onto(character, source, RetargetSettings()) if character else _on_its_own(source)
        return looped(result) if args.loop else result

    process(args, refined, args.character)


def _on_its_own(source: Reading) -> Reading:
    source = ready_to_refine(source)
    clip, report = refine(source.clip, source.character.body)
    return replace(source, clip=clip, notes=(*source.notes, *report.notes))
