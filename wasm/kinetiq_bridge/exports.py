"""What the page can download."""

from dataclasses import replace

from kinetiq_blender.formats import exporting
from kinetiq_blender.formats.exporting import PLAIN, PRESETS, SUFFIXES, Preset

from .host import Json
from .settings import field
from .steps import finished

_SET_ELSEWHERE = ("skeleton", "in_place")  # by the preset, and by the recipe


def targets() -> list[Json]:
    return [
        {"id": name, "label": each.label, "help": each.description, "suffix": each.suffix, "fields": _fields(each)}
        for name, each in _presets().items()
    ]


def export(recipe: Json, name: str, target: str, options: Json) -> Json:
    preset = _presets()[target]
    chosen = replace(preset.options, **options)
    exporting.check_options(preset.suffix, chosen)
    motion = finished(recipe)
    return exporting.export(motion.clip, motion.character, name, preset.suffix, chosen)._asdict()


def _presets() -> dict[str, Preset]:
    """The engine's, and one for each format that they leave out."""
    covered = {each.suffix for each in PRESETS.values()}
    others = (suffix for suffix in SUFFIXES if suffix not in covered)
    return PRESETS | {suffix: Preset(f"Plain {suffix}", "", suffix, PLAIN) for suffix in others}


def _fields(preset: Preset) -> list[Json]:
    suffix, skeleton = preset.suffix, preset.options.skeleton
    names = [name for name in exporting.applicable_options(suffix, skeleton) if name not in _SET_ELSEWHERE]
    choices = {"priority": list(exporting.priorities(suffix, skeleton)), "loop": [True, False]}
    return [
        field("export", name, getattr(preset.options, name)) | {"choices": choices.get(name)}
        for name in names
        if skeleton or name != "plant_feet"
    ]
