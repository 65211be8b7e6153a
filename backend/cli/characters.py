"""Putting motion on the character that a command was given."""

import argparse
from dataclasses import replace
from pathlib import Path

from kinetiq_blender.body.character import Character
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.reading import Reading, naming
from kinetiq_blender.formats.registry import File, Upload, read_character
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.run import RetargetReport, RetargetSettings, retarget
from kinetiq_blender.refine.run import RefineReport, refine
from kinetiq_blender.refine.settings import PenetrationSettings
from kinetiq_blender.rigs.mapping import map_roles
from kinetiq_blender.rigs.prepare import has_calibration_frame, with_roles


def add_mesh_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--skeleton-only", action="store_true", help="ignore the mesh: do not keep contacts, or fix penetration"
    )
    parser.add_argument(
        "--keep-contacts",
        type=float,
        metavar="SHARE",
        help=f"in a conflict, 0 keeps the pose and 1 the contacts (default: {RetargetSettings.keep_contacts})",
    )


def retarget_settings(args: argparse.Namespace, raw: bool = False) -> RetargetSettings:
    settings = RetargetSettings(raw=raw, skeleton_only=args.skeleton_only)
    if args.keep_contacts is None:
        return settings
    if raw or args.skeleton_only:
        raise KinetiqError(f"{'--raw' if raw else '--skeleton-only'} keeps no contacts. Leave out --keep-contacts.")
    return replace(settings, keep_contacts=args.keep_contacts)


def path_of(file: File) -> Path:
    return Path(file.name if isinstance(file, Upload) else file)


def read_humanoid(file: File) -> Character:
    """The character with its bones mapped, so that a rig that will not do is refused before any slow work."""
    character = read_character(file)
    notes = tuple(f"{path_of(file).name}: {note}" for note in character.notes)
    with naming(path_of(file)):
        return replace(character, skeleton=map_roles(character.skeleton), notes=notes)


def onto(character: Character, source: Reading, settings: RetargetSettings) -> tuple[Reading, RefineReport | None]:
    clip, report = retarget(source.clip, character.skeleton, character.body, settings, source.character.body)
    return moved_to(character, replace(source, clip=clip), report), report.refinement


def moved_to(character: Character, result: Reading, report: RetargetReport) -> Reading:
    return replace(result, character=character, notes=(*result.notes, *character.notes, *report.notes))


def on_its_own(source: Reading, settings: RetargetSettings) -> tuple[Reading, RefineReport]:
    source = ready_to_refine(source)
    penetration = None if settings.skeleton_only else PenetrationSettings(keep_contacts=settings.keep_contacts)
    passes = replace(settings.refine, penetration=penetration)
    clip, report = refine(source.clip, source.character.body, passes)
    return replace(source, clip=clip, notes=(*source.notes, *report.notes)), report


def ready_to_refine(source: Reading) -> Reading:
    """The motion on its own skeleton, mapped, and without the T-pose that capture files often begin with."""
    clip = with_roles(source.clip)
    if not has_calibration_frame(clip):
        return replace(source, clip=clip)
    note = "The first frame is a calibration pose, and was left out."
    return replace(source, clip=crop(clip, 1, clip.frames), notes=(*source.notes, note))
