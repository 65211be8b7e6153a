"""Make motion from a sentence."""

import argparse
from dataclasses import replace
from pathlib import Path

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints import limits
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.settings import RequestSettings
from kinetiq_blender.formats.exporting import SUFFIXES, target_character
from kinetiq_blender.formats.reading import Reading, naming
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.pipeline.for_output import settings_for
from kinetiq_blender.pipeline.run import finish

from ..generator.skeleton import FPS
from .characters import read_humanoid
from .outputs import add_export_arguments, check_outputs, export_options, save
from .settings import add_pipeline_arguments, add_settings, settings_from
from .styling import add_backend_arguments, add_style_arguments, check_backend, open_backend, stylings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("prompts", nargs="+", metavar="PROMPT", help="what the character does, in quotes; several play in sequence")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=f"file to write: {', '.join(SUFFIXES)}")
    add("--character", type=Path, metavar="FILE", help="rigged character to animate (default: the mannequin)")
    add("--constraints", type=Path, metavar="FILE", help="JSON list of MMCP constraints at 30 fps, or a Kimodo file")
    group = parser.add_argument_group("generating", "Several takes are written as OUT-1, OUT-2 and so on.")
    add_settings(group, RequestSettings.declared().values())
    parser.set_defaults(**vars(RequestSettings()))
    add_pipeline_arguments(parser)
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
    options, fitting = export_options(args, plant_feet=not args.raw), settings_from(args)
    check_outputs(outputs, [args.character, args.constraints], options)
    if args.character:
        character = read_humanoid(args.character)
    else:
        character = target_character(args.output.suffix, options) or mannequin()
    prompts = tuple(Prompt(prompt, frames, styling=styling) for (prompt, frames), styling in styled)
    settings = {name: getattr(args, name) for name in ("loop", "seed", "takes", "steps", "guidance")}
    direction, notes = GenerationRequest(character.skeleton, FPS, prompts, body=character.body, **settings), list[str]()
    if args.constraints:
        direction, notes = _constrained(direction, args.constraints, character)
    takes, advice = open_backend(args)(direction)
    action = ", then ".join(prompt.text for prompt in prompts)

    def result(take: Clip) -> Reading:
        clip, report = finish(direction, take, settings_for(character, fitting))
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
