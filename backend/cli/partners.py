"""The options of `generate --together`, and the two characters that they name."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from math import isfinite, radians
from pathlib import Path

import numpy as np

from kinetiq_blender.constraints.meetings import Kept
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.exporting import SUFFIXES
from kinetiq_blender.formats.options import ReadOptions
from kinetiq_blender.formats.reading import Reading, naming
from kinetiq_blender.hands.held import held_in
from kinetiq_blender.motion.curves import Kind, Property
from kinetiq_blender.motion.resample import resample
from kinetiq_blender.pipeline.run import Result
from kinetiq_blender.plan.terms import ACTORS
from kinetiq_blender.rigs.placement import Placement, place
from kinetiq_blender.rigs.prepare import with_roles

from ..generator.skeleton import FPS
from .inputs import read_source
from .settings import flag

_ORDER = ACTORS[:2]
_ONLY_TOGETHER = ("start", "keep", "action")
_NOT_TOGETHER = ("loop", "in_place", "constraints", "skeleton")
_FARTHEST_M = 1000.0


def add_partner_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("two characters").add_argument
    add(
        "--together", action="store_true", help="the prompts are for two characters, and OUT is a folder for their GLBs"
    )
    add(
        "--start", type=_placement, action="append", metavar="X,Z,DEG", help="where one stands and faces; once for each"
    )
    add(
        "--keep", choices=_ORDER, help="this character plays the animation in its file, and only the other is generated"
    )
    add("--action", metavar="NAME", help="the animation to keep, if the file has several")


def check_partner_arguments(args: argparse.Namespace, has_edits: bool) -> None:
    if not args.together:
        if unfit := [name for name in _ONLY_TOGETHER if getattr(args, name)]:
            raise KinetiqError(f"{flag(unfit[0])} is for two characters. Add --together, or leave it out.")
        if len(args.character) > 1:
            raise KinetiqError("Two characters are for one shot. Add --together, or give one --character.")
        return
    if unfit := [flag(name) for name in _NOT_TOGETHER if getattr(args, name)] + ["An edit"] * has_edits:
        raise KinetiqError(f"{unfit[0]} treats a character by itself, so it cannot go with --together. Leave it out.")
    if len(args.character) > 2 or len(args.start or ()) not in (0, 2):
        raise KinetiqError(
            "--together is for two characters. Give --character once or twice, and --start twice if at all."
        )
    if args.output.suffix.lower() in SUFFIXES or args.output.is_file():
        raise KinetiqError(f"With --together, OUT is a folder, and {args.output} names a file. Name a folder.")
    if args.keep and not args.character:
        raise KinetiqError("The mannequin has no animation to keep. Give --character FILE.")
    if args.action and not args.keep:
        raise KinetiqError("--action names the animation to keep. Add --keep, or leave it out.")


def names_of(paths: Sequence[Path]) -> list[str]:
    """For the two files, and for messages."""
    stems = [paths[at].stem if paths else "mannequin" for at in (0, -1)]
    is_same = stems[0].casefold() == stems[1].casefold()
    return [f"{stem}-{which}" if is_same else stem for stem, which in zip(stems, _ORDER, strict=True)]


def read_kept(args: argparse.Namespace) -> tuple[int, Reading, Kept]:
    """Which of the two it is, its file's animation at its start, and that as the other is to meet it."""
    number = _ORDER.index(args.keep)
    reading = read_source(path := args.character[-number], ReadOptions(args.action))
    with naming(path):
        clip = with_roles(reading.clip, reading.character.body)
    clip = place(clip, args.start[number]) if args.start else clip
    return number, replace(reading, clip=clip), Kept(resample(clip, FPS), reading.character.body)


def held_once(shot: Sequence[Result]) -> list[Result]:
    """An object that changes hands goes in the file of whoever has it last, whose clip has all its path."""
    ends = [
        {name: np.flatnonzero(held.shares.any(axis=1)).max(initial=0) for name, held in held_in(clip).items()}
        for clip, _ in shot
    ]
    results = []
    for (clip, report), own in zip(shot, ends, strict=True):
        given = {
            Property(Kind.HELD, name) for name, end in own.items() if any(each.get(name, 0) > end for each in ends)
        }
        results.append(
            (replace(clip, curves={key: each for key, each in clip.curves.items() if key not in given}), report)
        )
    return results


def _placement(text: str) -> Placement:
    try:
        x, z, degrees = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not three numbers, such as 0,2.5,180") from None
    if not (isfinite(degrees) and abs(x) <= _FARTHEST_M and abs(z) <= _FARTHEST_M):
        raise argparse.ArgumentTypeError(f"'{text}' is not a place within {_FARTHEST_M:g} m of the origin")
    return Placement(x, z, radians(degrees))
