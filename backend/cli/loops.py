"""The --loop option."""

import argparse
from dataclasses import replace

from kinetiq_blender.edit.loop import find_loop, make_loop
from kinetiq_blender.formats.reading import Reading

_SHORTEST_SHARE = 0.5  # of the clip, so that most of the length asked for stays


def add_loop_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--loop", action="store_true", help="keep the best cycle, and make it seamless")


def looped(source: Reading) -> Reading:
    cycle = find_loop(source.clip, _SHORTEST_SHARE * source.clip.seconds)
    clip = make_loop(source.clip, source.character.body, cycle)
    note = f"The loop is {clip.seconds:.2f} s long; closed a seam of {100 * cycle.seam_m:.1f} cm."
    return replace(source, clip=clip, notes=(*source.notes, note))
