"""The character that a command was given, and the result on it."""

from dataclasses import replace
from pathlib import Path

from kinetiq_blender.body.character import Character
from kinetiq_blender.formats.reading import Reading, naming
from kinetiq_blender.formats.registry import File, Upload, read_character
from kinetiq_blender.pipeline.actor import Actor, Target
from kinetiq_blender.pipeline.run import Result
from kinetiq_blender.rigs.mapping import map_roles


def path_of(file: File) -> Path:
    return Path(file.name if isinstance(file, Upload) else file)


def read_humanoid(file: File) -> Character:
    """The character with its bones mapped, so that a rig that will not do is refused before any slow work."""
    character = read_character(file)
    notes = tuple(f"{path_of(file).name}: {note}" for note in character.notes)
    with naming(path_of(file)):
        return replace(character, skeleton=map_roles(character.skeleton, character.body), notes=notes)


def actor_for(source: Reading, character: Character | None = None) -> Actor:
    """With no character, the motion stays on its own."""
    return Actor(source.clip, source.character.body, Target(character.skeleton, character.body) if character else None)


def with_result(source: Reading, result: Result, character: Character | None = None) -> Reading:
    clip, report = result
    notes = (*source.notes, *(character.notes if character else ()), *report.notes)
    return replace(source, clip=clip, character=character or source.character, notes=notes)
