"""Make motion from a sentence."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import zip_longest
from pathlib import Path

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints import limits
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.settings import RequestSettings
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.exporting import SUFFIXES, target_character
from kinetiq_blender.formats.files import read_bytes
from kinetiq_blender.formats.held import with_held_objects
from kinetiq_blender.formats.reading import Reading, naming
from kinetiq_blender.formats.scene import read_objects
from kinetiq_blender.formats.scenery import read_scenery
from kinetiq_blender.hands.held import held_in
from kinetiq_blender.hands.settings import HoldSettings
from kinetiq_blender.partners.request import together
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.for_output import settings_for
from kinetiq_blender.pipeline.regenerate_settings import RegenerateSettings
from kinetiq_blender.pipeline.run import Result, process
from kinetiq_blender.plan.describe import describe
from kinetiq_blender.plan.phases import natural_seconds
from kinetiq_blender.plan.serialize import loads
from kinetiq_blender.plan.types import Plan
from kinetiq_blender.scene.scenery import Scenery
from kinetiq_blender.staging.request import staged

from ..generator.skeleton import FPS
from .backend import add_backend_arguments, check_backend, open_backend
from .characters import read_humanoid
from .edits import add_edit_arguments, edits_from, object_files, objects_from
from .explain import required_plans, warn
from .outputs import add_export_arguments, check_outputs, export_options, save
from .partners import add_partner_arguments, check_partner_arguments, held_once, names_of, read_kept
from .settings import add_pipeline_arguments, add_settings, settings_from
from .styling import add_style_arguments, stylings

AUTO = "auto"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("prompts", nargs="*", metavar="PROMPT", help="what the character does, in quotes; several play in sequence")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=f"file to write: {', '.join(SUFFIXES)}")
    add("--plan", type=Path, metavar="FILE", help="a plan to follow, as `kinetiq explain --json` prints it")
    about = "rigged character to animate (default: the mannequin)"
    add("--character", type=Path, action="append", default=[], metavar="FILE", help=about)
    add("--constraints", type=Path, metavar="FILE", help="JSON list of MMCP constraints at 30 fps, or a Kimodo file")
    group = parser.add_argument_group("generating", "Several takes are written as OUT-1, OUT-2 and so on.")
    length = f"the whole length, or '{AUTO}' for the plan's natural one (default: {limits.DEFAULT_SECONDS:g}"
    length += ", or what it takes to get to the objects of --scene or to a partner)"
    group.add_argument("--seconds", type=_seconds, metavar="S", help=length)
    add_settings(group, (each for name, each in RequestSettings.declared().items() if name != "seconds"))
    parser.set_defaults(**vars(RequestSettings()) | {"seconds": None})
    add_partner_arguments(parser)
    add_pipeline_arguments(parser)
    add_edit_arguments(parser, without=RegenerateSettings)  # a prompt can name each part's work itself
    add_backend_arguments(parser)
    add_style_arguments(parser, by_prompt=True)
    add_export_arguments(parser)


def run(args: argparse.Namespace) -> None:
    plans = _read_plans(args.plan, args.prompts) if args.plan else ()
    texts = [limits.check_prompt(text) for text in args.prompts or [plan.prompt for plan in plans] or [""]]
    seconds: float = limits.DEFAULT_SECONDS if args.seconds in (None, AUTO) else args.seconds
    if args.seconds != AUTO and not (args.seconds is None and (args.scene or args.together)):
        limits.check_seconds(seconds, len(texts))
    limits.check_seed(args.seed)
    limits.check_takes(args.takes)
    limits.check_sampling(args.steps, args.guidance)
    check_backend(args)
    styled = stylings(args, len(texts))
    names = names_of(args.character)
    files = [args.output / f"{name}.glb" for name in names] if args.together else [args.output]
    options, fitting = export_options(args, plant_feet=not args.raw), settings_from(args)
    edits = edits_from(args)
    check_partner_arguments(args, bool(edits))
    kept_number, kept_reading, kept = read_kept(args) if args.keep else (None, None, None)
    paths = [_take_paths(each, 1 if number == kept_number else args.takes) for number, each in enumerate(files)]
    outputs = [path for own in paths for path in own]
    check_outputs(outputs, [*args.character, args.constraints, args.plan, args.scene, *object_files(edits)], options)
    fitting = replace(fitting, edits=tuple(edits), objects=objects_from(args, edits, is_staged=True))
    held = [each.object for each in edits if isinstance(each, HoldSettings)]
    scenery = read_scenery(args.scene).without(held) if args.scene else None
    given = [read_humanoid(path) for path in args.character]
    given = given or [target_character(files[0].suffix, options) or mannequin()]
    cast = [given[0], given[-1]][: len(files)]
    backend = cache(partial(open_backend, args))  # bad input is refused before the model loads
    read = plans or (required_plans(backend(), texts) if args.seconds == AUTO or args.together else ())
    read = read or (backend().plans(texts) if scenery else ())
    has_company = args.together or (scenery and not scenery.is_floor.all())
    is_directed = has_company and any(step.relation for plan in read for step in plan.steps)
    if args.seconds == AUTO or (args.seconds is None and is_directed):
        lengths = [round(natural_seconds(plan) * FPS) for plan in read]
    else:
        lengths = [frames for _, frames in limits.timed_prompts(texts, seconds, FPS)]
    prompts = tuple(
        Prompt(text, frames, styling=styling, plan=plan)
        for text, frames, styling, plan in zip_longest(texts, lengths, styled, plans)
    )
    settings = {name: getattr(args, name) for name in ("loop", "seed", "takes", "steps", "guidance")}
    requests = [
        GenerationRequest(each.skeleton, FPS, prompts, start=start, body=each.body, **settings)
        for each, start in zip(cast, args.start or (None, None), strict=False)
    ]
    notes, similarity, fit = list[str](), lambda *asked: backend().similarity(*asked), args.seconds in (None, AUTO)
    if args.constraints:
        requests[0], notes = _constrained(requests[0], args.constraints, cast[0])
    if args.together:
        partners = [kept if kept and number == kept_number else each for number, each in enumerate(requests)]
        requests = together(partners, names, read, scenery or Scenery(), similarity, fit, are_placed=bool(args.start))
        cast = [each for number, each in enumerate(cast) if number != kept_number]
    elif scenery:
        requests = [staged(requests[0], scenery, read or [None] * len(texts), similarity, fit=fit)]
    takes = [backend().generate(each) for each in requests]
    action = ", then ".join(prompt.text for prompt in prompts)

    def reading(result: Result, character: Character) -> Reading:
        clip, report = result
        misses = dict.fromkeys(miss.describe() for miss in report.misses)
        reading = Reading(clip, character, (*character.notes, *notes, *report.notes, *misses), action)
        moved = sorted(held_in(clip).keys() - {each.name for each in fitting.objects.values()})
        objects = {**fitting.objects, **(read_objects(args.scene, moved) if moved else {})}
        return with_held_objects(reading, objects, files[0].suffix, options)

    shots = (
        [Actor(take, request=each) for take, each in zip(shot, requests, strict=True)]
        for shot in zip(*takes, strict=True)
    )
    results = [held_once(process(shot, settings_for(cast[0], fitting))) for shot in shots]
    readings = [[reading(shot[number], character) for shot in results] for number, character in enumerate(cast)]
    if kept_reading:
        readings.insert(kept_number or 0, [kept_reading])
    save(outputs, (each for own in readings for each in own), options)
    for plan in requests[0].staging.plans if requests[0].staging else takes[0].plans:
        print(f"Read as: {describe(plan)}", file=sys.stderr)
    answers = zip((each.staging for each in requests), takes, strict=True)
    said = [text for staging, own in answers for text in (staging.warnings(own.warnings) if staging else own.warnings)]
    replaced = [text for text, plan in zip(texts, plans, strict=False) if text.split() != plan.prompt.split()]
    warn([*(f"The plan is for another prompt, so '{text}' was not used." for text in replaced), *dict.fromkeys(said)])


def _seconds(text: str) -> float | str:
    try:
        return AUTO if text.lower() == AUTO else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is neither a number nor '{AUTO}'") from None


def _read_plans(path: Path, prompts: Sequence[str]) -> tuple[Plan, ...]:
    with naming(path):
        plans = loads(read_bytes(path))
        if prompts and len(prompts) != len(plans):
            raise KinetiqError(f"It has {len(plans)} plans, for {len(prompts)} prompts. Leave out the prompts.")
    return plans


def _constrained(
    generation: GenerationRequest, path: Path, character: Character
) -> tuple[GenerationRequest, list[str]]:
    from .constraints import read_constraint_file

    constraints, notes = read_constraint_file(path, character, generation.frames)
    with naming(path):
        return replace(generation, constraints=constraints), notes


def _take_paths(output: Path, takes: int) -> list[Path]:
    if takes == 1 or not output.suffix:
        return [output]
    return [output.with_stem(f"{output.stem}-{take}") for take in range(1, takes + 1)]
