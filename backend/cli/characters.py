"""Putting motion on the character that a command was given."""

from dataclasses import replace
from pathlib import Path

from kinetiq_blender.body.character import Character
from kinetiq_blender.formats.reading import Reading, naming
from kinetiq_blender.formats.registry import read_character
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.retarget.pipeline import RetargetSettings, retarget
from kinetiq_blender.retarget.source import has_calibration_frame, with_roles
from kinetiq_blender.rigs.mapping import map_roles


def read_humanoid(path: Path) -> Character:
    """The character with its bones mapped, so that a rig that will not do is refused before any slow work."""
    character = read_character(path)
    with naming(path):
        return replace(character, skeleton=map_roles(character.skeleton))


def onto(character: Character, source: Reading, settings: RetargetSettings) -> Reading:
    result, report = retarget(source.clip, character.skeleton, character.body, settings)
    return Reading(result, character, (*source.notes, *character.notes, *report.notes), source.action)


def ready_to_refine(source: Reading) -> Reading:
    """The motion on its own skeleton, mapped, and without the T-pose that capture files often begin with."""
    clip = with_roles(source.clip)
    if not has_calibration_frame(clip):
        return replace(source, clip=clip)
    note = "The first frame is a calibration pose, and was left out."
    return replace(source, clip=crop(clip, 1, clip.frames), notes=(*source.notes, note))
