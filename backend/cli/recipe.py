"""What refine, retarget and convert do to one file. It can be sent to another process, or another machine."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from kinetiq_blender.batch.running import Made, visible_artefacts
from kinetiq_blender.body.character import Character
from kinetiq_blender.formats.export_options import ExportOptions
from kinetiq_blender.formats.exporting import onto_target, target_character
from kinetiq_blender.formats.options import ReadOptions
from kinetiq_blender.formats.reading import Reading, naming
from kinetiq_blender.formats.registry import File
from kinetiq_blender.pipeline.run import RetargetSettings
from kinetiq_blender.refine.run import RefineReport

from .characters import on_its_own, onto, path_of, read_humanoid
from .inputs import read_source
from .loops import looped
from .outputs import exported

_last_character: dict[str, Character] = {}


@dataclass(frozen=True)
class FileSettings:
    """With no `settings` the motion is only converted. `character_key` tells one character's content from another's."""

    read: ReadOptions
    write: ExportOptions
    settings: RetargetSettings | None = None
    loop: bool = False
    character: File | None = field(default=None, repr=False)
    character_key: str = ""

    def load_character(self) -> Character | None:
        """A worker reads it for its first job only."""
        if self.character is None:
            return None
        if not (character := _last_character.get(self.character_key)):
            character = read_humanoid(self.character)
            _last_character.clear()
            _last_character[self.character_key] = character
        return character


def make(recipe: FileSettings, file: File, output: Path, measure: bool = False) -> Made:
    """`measure` lists the artefacts that refinement has left, which takes time."""
    source = read_source(file, recipe.read)
    with naming(path_of(file)):
        result, report = _changed(recipe, source, output.suffix)
        result = looped(result) if recipe.loop else result
        data, notes = exported(replace(result, action=result.action or path_of(file).stem), output, recipe.write)
        artefacts = visible_artefacts(report.after) if measure and report else ""
    return Made(data, result.clip.frames, result.clip.fps, notes, str(source.conventions or ""), artefacts)


def _changed(recipe: FileSettings, source: Reading, suffix: str) -> tuple[Reading, RefineReport | None]:
    if recipe.settings is None:
        return source, None
    if character := recipe.load_character():
        return onto(character, source, recipe.settings)
    # Feet stay planted only on the legs that they were refined on, so that is done on the output's skeleton.
    target = target_character(suffix, recipe.write, source.clip)
    if not target or (not recipe.write.skeleton and target.skeleton.names == source.clip.skeleton.names):
        return on_its_own(source, recipe.settings)
    clip, notes = onto_target(source.clip, source.character, suffix, recipe.write, recipe.settings)
    return replace(source, clip=clip, character=target, notes=(*source.notes, *notes)), None
