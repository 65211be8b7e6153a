"""Give an existing motion a style, and keep its timing and its path."""

import argparse
from dataclasses import replace
from pathlib import Path

from kinetiq_blender.constraints import limits
from kinetiq_blender.constraints.settings import RequestSettings
from kinetiq_blender.formats.exporting import SUFFIXES
from kinetiq_blender.formats.reading import naming
from kinetiq_blender.pipeline.restyle import check_styling, prepare_restyling, restyled

from .backend import add_backend_arguments, check_backend, open_backend
from .characters import actor_for, with_result
from .inputs import add_read_arguments, read_options, read_source
from .outputs import add_export_arguments, check_outputs, export_options, save
from .settings import add_pipeline_arguments, add_settings, settings_from
from .styling import add_style_arguments, stylings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="IN", help="motion file, which is restyled on its own character")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=f"file to write: {', '.join(SUFFIXES)}")
    add_settings(parser, [RequestSettings.declared()["seed"]])
    parser.set_defaults(seed=RequestSettings.seed)
    add_pipeline_arguments(parser)
    add_backend_arguments(parser)
    add_style_arguments(parser, by_prompt=False)
    add_read_arguments(parser)
    add_export_arguments(parser)


def run(args: argparse.Namespace) -> None:
    (styling,) = stylings(args, 1)
    check_styling(styling)
    limits.check_seed(args.seed)
    check_backend(args)
    options, settings = export_options(args, plant_feet=not args.raw), settings_from(args)
    check_outputs([args.output], [args.input], options)
    source = read_source(args.input, read_options(args))
    with naming(args.input):
        restyling = prepare_restyling(actor_for(source), styling, args.seed, settings)
    backend = open_backend(args)
    takes = [backend.generate(part)[0] for part in restyling.parts]
    result = with_result(source, restyled(restyling, takes, settings))
    save([args.output], [replace(result, action=source.action or args.input.stem)], options)
