"""Make motion from a sentence."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.body.platforms import SKELETONS, platform
from kinetiq_blender.constraints import limits
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.formats.exporting import SUFFIXES, target_character
from kinetiq_blender.formats.reading import Reading, naming
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.pipeline.finish import finish

from ..generator.request import DEFAULT_GUIDANCE, DEFAULT_STEPS
from ..generator.skeleton import FPS
from .characters import add_mesh_arguments, read_humanoid, retarget_settings
from .outputs import add_export_arguments, check_outputs, export_options, save
from .styling import add_backend_arguments, add_style_arguments, check_backend, open_backend, stylings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("prompts", nargs="+", metavar="PROMPT", help="what the character does, in quotes; several play in sequence")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=f"file to write: {', '.join(SUFFIXES)}")
    add(
        "--seconds", type=float, default=limits.DEFAULT_SECONDS, metavar="S", help="whole length (default: %(default)g)"
    )
    add("--seed", type=int, default=0, metavar="N", help="another seed gives another take (default: %(default)s)")
    add("--takes", type=int, default=1, metavar="N", help="several are written as OUT-1, OUT-2 and so on")
    add("--character", type=Path, metavar="FILE", help="rigged character to animate (default: the mannequin)")
    add("--constraints", type=Path, metavar="FILE", help="JSON list of MMCP constraints at 30 fps, or a Kimodo file")
    add("--loop", action="store_true", help="make a seamless cycle, whose last frame repeats its first")
    add("--steps", type=int, metavar="N", help=f"more are slower and finer (default: {DEFAULT_STEPS})")
    add("--guidance", type=float, metavar="W", help=f"how hard the prompt is followed (default: {DEFAULT_GUIDANCE:g})")
    add("--raw", action="store_true", help="skip refinement")
    add_mesh_arguments(parser)
    add_backend_arguments(parser)
    add_style_arguments(parser, by_prompt=True)
    add_export_arguments(parser)


def run(args: argparse.Namespace) -> None:
    timed = limits.timed_prompts(args.prompts, args.seconds, FPS)
    limits.check_seed(args.seed)
    limits.check_takes(args.takes)
    limits.check_sampling(args.steps, args.guidance)
    check_backend(args)
    styled = zip(timed, stylings(args, len(timed)), strict=True)
    outputs = _take_paths(args.output, args.takes)
    options, fitting = export_options(args, plant_feet=not args.raw), retarget_settings(args, args.raw)
    check_outputs(outputs, [args.character, args.constraints], options)
    if args.character:
        character = read_humanoid(args.character)
    else:
        character = target_character(args.output.suffix, options) or mannequin()
    # Blocks overlap by design, so there is nothing to keep apart.
    of_blocks = any(character.name == label and platform(name).boxes for name, label in SKELETONS.items())
    mesh: dict[str, Any] = {"skeleton_only": fitting.skeleton_only or of_blocks, "keep_contacts": fitting.keep_contacts}
    prompts = tuple(Prompt(prompt, frames, styling=styling) for (prompt, frames), styling in styled)
    settings = {name: getattr(args, name) for name in ("loop", "seed", "takes", "steps", "guidance")}
    direction, notes = GenerationRequest(character.skeleton, FPS, prompts, body=character.body, **settings), list[str]()
    if args.constraints:
        direction, notes = _constrained(direction, args.constraints, character)
    takes, advice = open_backend(args)(direction)
    action = ", then ".join(prompt.text for prompt in prompts)

    def result(take: Clip) -> Reading:
        clip, report = finish(direction, take, args.raw, **mesh)
        misses = dict.fromkeys(miss.describe() for miss in report.misses)
        return Reading(clip, character, (*advice, *character.notes, *notes, *report.notes, *misses), action)

    save(outputs, map(result, takes), options)


def _constrained(direction: GenerationRequest, path: Path, character: Character) -> tuple[GenerationRequest, list[str]]:
    from .constraints import read_constraint_file

    constraints, notes = read_constraint_file(path, character, direction.frames)
    with naming(path):
        return replace(direction, constraints=constraints), notes


def _take_paths(output: Path, takes: int) -> list[Path]:
    if takes == 1 or not output.suffix:
        return [output]
    return [output.with_stem(f"{output.stem}-{take}") for take in range(1, takes + 1)]
