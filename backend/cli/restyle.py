"""Give an existing motion a style, and keep its timing and its path."""

import argparse
from dataclasses import replace
from pathlib import Path

from kinetiq_blender.constraints import limits
from kinetiq_blender.formats.exporting import SUFFIXES
from kinetiq_blender.formats.reading import naming
from kinetiq_blender.pipeline.restyle import check_styling, plan_restyling, restyled
from kinetiq_blender.refine.settings import PenetrationSettings, RefineSettings

from .characters import add_mesh_arguments, ready_to_refine, retarget_settings
from .inputs import add_read_arguments, read_options, read_source
from .outputs import add_export_arguments, check_outputs, export_options, save
from .styling import add_backend_arguments, add_style_arguments, check_backend, open_backend, stylings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="IN", help="motion file, which is restyled on its own character")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=f"file to write: {', '.join(SUFFIXES)}")
    add("--seed", type=int, default=0, metavar="N", help="another seed gives another take (default: %(default)s)")
    add("--raw", action="store_true", help="skip refinement")
    add_mesh_arguments(parser)
    add_backend_arguments(parser)
    add_style_arguments(parser, by_prompt=False)
    add_read_arguments(parser)
    add_export_arguments(parser)


def run(args: argparse.Namespace) -> None:
    (styling,) = stylings(args, 1)
    check_styling(styling)
    limits.check_seed(args.seed)
    check_backend(args)
    options, fitting = export_options(args, plant_feet=not args.raw), retarget_settings(args, args.raw)
    check_outputs([args.output], [args.input], options)
    source = read_source(args.input, read_options(args))
    body = source.character.body
    with naming(args.input):
        source = ready_to_refine(source)
        restyling = plan_restyling(source.clip, styling, args.seed, body)
    backend = open_backend(args)
    takes = [backend(part)[0][0] for part in restyling.parts]
    penetration = None if fitting.skeleton_only else PenetrationSettings(keep_contacts=fitting.keep_contacts)
    settings = None if args.raw else RefineSettings(penetration=penetration)
    clip, report = restyled(restyling, takes, body, settings=settings)
    notes = (*source.notes, *(report.notes if report else ()))
    save([args.output], [replace(source, clip=clip, notes=notes, action=source.action or args.input.stem)], options)
