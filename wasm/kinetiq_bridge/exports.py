"""What the page can download."""

from dataclasses import replace

from kinetiq_blender.body.platforms import platform
from kinetiq_blender.formats import exporting
from kinetiq_blender.formats.exporting import PLAIN, PRESETS, SUFFIXES, ExportOptions, Preset
from kinetiq_blender.pipeline.for_output import already_on

from . import steps
from .host import Json
from .settings import fields, settings_of

_SET_ELSEWHERE = ("skeleton", "in_place")  # by the preset, and by the recipe


def targets() -> list[Json]:
    return [
        {"id": name, "label": each.label, "help": each.description, "suffix": each.suffix, "fields": _fields(each)}
        for name, each in _presets().items()
    ]


def export(recipe: Json, name: str, target: str, options: Json) -> Json:
    preset = _presets()[target]
    declared = ExportOptions.declared()
    chosen = replace(preset.options, **{declared[option].attribute: value for option, value in options.items()})
    exporting.check_options(preset.suffix, chosen)
    recipe = _for_output(recipe, preset.suffix, chosen)
    clip, character = steps.after("root_motion", recipe).clip, steps.start(recipe).character
    return exporting.export(clip, character, name, preset.suffix, chosen)._asdict()


def _for_output(recipe: Json, suffix: str, options: ExportOptions) -> Json:
    """A file with a skeleton of its own is made from the source, so it takes on nothing of the avatar that is shown."""
    own, shown = recipe | {"cast": {"kind": "own"}}, steps.start(recipe)
    source = steps.start(own).actor.clip
    if shown.character is steps.start(own).character or not exporting.target_character(suffix, options, source):
        return recipe
    name = exporting.platform_name(suffix, options)
    made = (
        recipe | {"cast": {"kind": "platform", "name": name}}
        if name and not already_on(source, platform(name))
        else own
    )
    if not options.plant_feet:
        made["refine"] = made["refine"] | {"off": sorted({*made["refine"]["off"], "floor", "drift", "lock"})}
    if bones := settings_of(recipe).refine.joints:
        theirs, ours = shown.character.skeleton, steps.start(made).character.skeleton
        roles = (role for role, joint in theirs.roles.items() if theirs.names[joint] in bones and role in ours.roles)
        made["scene"] = made["scene"] | {"bones": ",".join(ours.names[ours.roles[role]] for role in roles)}
    return made


def _presets() -> dict[str, Preset]:
    """The engine's, and one for each format that they leave out."""
    covered = {each.suffix for each in PRESETS.values()}
    others = (suffix for suffix in SUFFIXES if suffix not in covered)
    return PRESETS | {suffix: Preset(f"Plain {suffix}", "", suffix, PLAIN) for suffix in others}


def _fields(preset: Preset) -> list[Json]:
    suffix, skeleton = preset.suffix, preset.options.skeleton
    names = set(exporting.applicable_options(suffix, skeleton)) - {*_SET_ELSEWHERE, *["plant_feet"] * (not skeleton)}
    shown = (each for each in ExportOptions.declared().values() if each.attribute in names)
    offered = fields(each._replace(default=getattr(preset.options, each.attribute)) for each in shown)
    priorities = [(each, each) for each in exporting.priorities(suffix, skeleton)]
    choices: Json = {"priority": priorities, "loop": [(True, "Yes"), (False, "No")]}
    return [
        each | {"choices": [(None, "Default"), *choices[each["name"]]]} if each["name"] in choices else each
        for each in offered
    ]
