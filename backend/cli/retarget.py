"""Put motion on another character, and refine it there."""

import argparse
from dataclasses import replace
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.exporting import target_character
from kinetiq_blender.pipeline.run import RetargetSettings

from .batch import add_file_arguments, process
from .characters import add_mesh_arguments, moved_to, read_humanoid, retarget_settings
from .folders import plan
from .inputs import read_options, read_source
from .loops import add_loop_argument
from .outputs import about, check_outputs, export_options, save
from .recipe import FileSettings

_NOT_TOGETHER = ("loop", "in_place", "scheduler", "jobs")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add = parser.add_argument
    add("--character", type=Path, action="append", default=[], metavar="FILE", help="rigged character to animate")
    add("--raw", action="store_true", help="skip refinement")
    add_loop_argument(parser)
    add_mesh_arguments(parser)
    add(
        "--together",
        action="store_true",
        help="the two inputs are one take, and touch as they did; give --character once, or once for each",
    )


def run(args: argparse.Namespace) -> None:
    if not (args.character or args.skeleton):
        raise KinetiqError("There is nothing to put the motion on. Give --character FILE, or --skeleton NAME.")
    settings = retarget_settings(args, args.raw)
    recipe = FileSettings(read_options(args), export_options(args, plant_feet=not args.raw), settings, args.loop)
    if args.together:
        _together(args, recipe, settings)
    elif len(args.character) > 1:
        raise KinetiqError("Two characters are for two inputs of one take. Add --together, or give one --character.")
    else:
        process(args, recipe, *args.character)


def _together(args: argparse.Namespace, recipe: FileSettings, settings: RetargetSettings) -> None:
    from kinetiq_blender.retarget.group import RetargetInput, retarget_together

    if unfit := [name for name in _NOT_TOGETHER if getattr(args, name)]:
        raise KinetiqError(f"--{unfit[0].replace('_', '-')} treats each input by itself. Leave it out.")
    files = plan(args.inputs, args.output, args.format, args.character)
    if len(files.sources) != 2 or len(args.character) > 2:
        raise KinetiqError("--together is for two characters. Give two different inputs, and one or two --character.")
    check_outputs(files.outputs, [*files.sources, *args.character], recipe.write)
    cast = [read_humanoid(path) for path in args.character]
    if not cast and (platform := target_character(files.outputs[0].suffix, recipe.write)):
        cast = [platform]
    pairs = list(zip((cast[0], cast[-1]), (read_source(path, recipe.read) for path in files.sources), strict=True))
    castings = [
        RetargetInput(source.clip, on.skeleton, on.body, source.character.body, settings) for on, source in pairs
    ]
    results = (
        about(path, moved_to(character, replace(source, clip=clip, action=source.action or path.stem), report))
        for path, (character, source), (clip, report) in zip(
            files.sources, pairs, retarget_together(castings), strict=True
        )
    )
    save(files.outputs, results, recipe.write)
