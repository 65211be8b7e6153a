"""Make motion from a sentence."""

import argparse
import os
from pathlib import Path

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin import mannequin
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.arrays.known import known_skeleton
from kinetiq_blender.formats.reading import Reading
from kinetiq_blender.formats.registry import WRITERS
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.protocol import limits
from kinetiq_blender.protocol.address import TOKEN_VARIABLE
from kinetiq_blender.retarget.pipeline import RetargetSettings

from ..generator.request import Request, Segment
from ..generator.skeleton import FPS
from .characters import onto, read_humanoid
from .loops import add_loop_argument, looped
from .outputs import check_outputs, save


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("prompts", nargs="+", metavar="PROMPT", help="what the character does, in quotes; several play in sequence")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=f"file to write: {', '.join(WRITERS)}")
    add(
        "--seconds", type=float, default=limits.DEFAULT_SECONDS, metavar="S", help="whole length (default: %(default)g)"
    )
    add("--seed", type=int, default=0, metavar="N", help="another seed gives another take (default: %(default)s)")
    add("--takes", type=int, default=1, metavar="N", help="several are written as OUT-1, OUT-2 and so on")
    add("--character", type=Path, metavar="FILE", help="rigged character to animate (default: the mannequin)")
    add_loop_argument(parser)
    add("--raw", action="store_true", help="skip refinement")
    add("--backend", metavar="URL", help=f"MMCP server to ask; its token is read from {TOKEN_VARIABLE}")
    add("--model", type=Path, metavar="FILE", help="weights to use in place of the bundled ones")
    add("--text-encoder", type=Path, metavar="FOLDER", help="folder that holds the text encoder")


def run(args: argparse.Namespace) -> None:
    timed = limits.timed_prompts(args.prompts, args.seconds, FPS)
    limits.check_seed(args.seed)
    limits.check_takes(args.takes)
    if args.backend is not None and (args.model or args.text_encoder):
        raise KinetiqError("A server uses its own model. Leave out --backend, or --model and --text-encoder.")
    outputs = _take_paths(args.output, args.takes)
    check_outputs(outputs, [args.character])
    character = read_humanoid(args.character) if args.character else _default_character(args.output)
    takes = _generate_here(args, timed) if args.backend is None else _ask_server(args)
    settings, action = RetargetSettings(raw=args.raw), ", then ".join(prompt for prompt, _ in timed)
    sources = (Reading(take, Character(take.skeleton), action=action) for take in takes)
    results = (onto(character, source, settings) for source in sources)
    save(outputs, (looped(result, plant_feet=not args.raw) if args.loop else result for result in results))


def _take_paths(output: Path, takes: int) -> list[Path]:
    if takes == 1 or not output.suffix:
        return [output]
    return [output.with_stem(f"{output.stem}-{take}") for take in range(1, takes + 1)]


def _default_character(output: Path) -> Character:
    """A .npy file has a skeleton of its own, and feet stay planted only on the legs that they were refined on."""
    return Character(known_skeleton("smpl22")) if output.suffix.lower() == ".npy" else mannequin()


def _generate_here(args: argparse.Namespace, timed: list[tuple[str, int]]) -> list[Clip]:
    from ..generator.generator import Generator

    request = Request(tuple(Segment(prompt, frames) for prompt, frames in timed), args.seed, args.takes)
    return Generator(args.model, args.text_encoder).generate(request)


def _ask_server(args: argparse.Namespace) -> list[Clip]:
    from kinetiq_blender.protocol.client import Client

    client = Client(args.backend, os.environ.get(TOKEN_VARIABLE))
    return client.generate(args.prompts, args.seconds, args.seed, args.takes)
