"""What the animator can ask of an export, as Blender properties and as the engine's options."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.formats.exporting import (
    PLAIN,
    PRESETS,
    SUFFIXES,
    ExportOptions,
    applicable_options,
    priorities,
)
from ..kinetiq_blender.rigs.platforms import SKELETONS

CUSTOM, OWN = "custom", "own"
_SECONDS = {
    "loop_start": ("Loop Start", "The time at which the part that repeats starts"),
    "loop_end": ("End", "The time at which it ends. At 0, it ends with the action"),
    "ease_in": ("Ease In", "The time over which the animation takes hold. At 0, it is the usual one"),
    "ease_out": ("Out", "The time over which it lets go. At 0, it is the usual one"),
}
_SWITCHES = ("plant_feet", "in_place", "ascii")


def _items(rows: list[tuple[str, str, str]]) -> list[tuple[str, str, str, int]]:
    """Saved files hold an item's number, which so stays the same as others are added."""
    return [(key, label, text, zlib.crc32(key.encode()) >> 8) for key, label, text in rows]


def skeleton_items() -> list[tuple[str, str, str, int]]:
    return _items([(name, label, "") for name, label in SKELETONS.items()])


def export_properties(preset: str = CUSTOM, **options: Any) -> dict[str, Any]:
    presets = [(key, each.label, each.description) for key, each in PRESETS.items()]
    presets += [(CUSTOM, "Custom", "Any format, on any skeleton")]
    formats = [(suffix[1:], suffix, "") for suffix in SUFFIXES]
    skeletons = [*_items([(OWN, "The Character's Own", "")]), *skeleton_items()]

    def switch(name: str, description: str, default: bool = False) -> Any:
        return BoolProperty(name=name, description=description, default=default, **options)

    return {
        "preset": EnumProperty(name="Platform", items=_items(presets), default=preset, **options),
        "format": EnumProperty(name="Format", items=_items(formats), default=formats[0][0], **options),
        "skeleton": EnumProperty(name="Skeleton", items=skeletons, default=OWN, **options),
        "plant_feet": switch("Plant Feet", "Refine the motion on the platform's skeleton, whose legs differ", True),
        "in_place": switch("In Place", "Take the travel out"),
        "ascii": switch("ASCII", "Write the FBX as text"),
        "loop": switch("Loop", "Mark it as looping. An action with Cyclic Animation on is marked in any case"),
        "priority": StringProperty(
            name="Priority",
            description="Which animations this one overrides",
            search=lambda holder, _context, _text: _safely(priorities, holder),
            search_options=set(),
            **options,
        ),
        **{
            name: FloatProperty(name=label, description=text, soft_min=0, step=10, unit="TIME_ABSOLUTE", **options)
            for name, (label, text) in _SECONDS.items()
        },
    }


def chosen_output(holder: Any) -> tuple[str, str | None]:
    """The extension and the skeleton that a panel shows."""
    if preset := PRESETS.get(holder.preset):
        return preset.suffix, preset.options.skeleton
    return f".{holder.format}", None if holder.skeleton == OWN else holder.skeleton


def _safely(lookup: Any, holder: Any) -> tuple[str, ...]:
    try:
        return lookup(*chosen_output(holder))
    except KinetiqError:
        return ()


def take_from_sidebar(operator: bpy.types.Operator, context: bpy.types.Context) -> None:
    for name in export_properties():
        if not operator.properties.is_property_set(name):
            setattr(operator, name, getattr(context.scene.kinetiq_export, name))


def export_options(operator: bpy.types.Operator, suffix: str) -> ExportOptions:
    """The interface hides what a format lacks, so that is dropped. What a script gives is kept, to be refused."""
    is_shown, skeleton = operator.options.is_invoke, chosen_output(operator)[1]

    def is_given(name: str) -> bool:
        return not is_shown and operator.properties.is_property_set(name)

    if preset := PRESETS.get(operator.preset):
        if suffix.lower() != preset.suffix:
            raise KinetiqError(f"The preset {preset.label} writes {preset.suffix} files. Give that extension.")
        if is_given("skeleton") and operator.skeleton != (skeleton or OWN):
            raise KinetiqError(f"The preset {preset.label} has a skeleton of its own. Leave out one of the two.")
    values = {name: getattr(operator, name) for name in _SWITCHES}
    values["loop"] = operator.loop if operator.loop or is_given("loop") else None
    values["priority"] = operator.priority.strip() or None
    for name in _SECONDS:
        values[f"{name}_s"] = getattr(operator, name) if getattr(operator, name) or is_given(name) else None
    if is_shown:
        shown = set(applicable_options(suffix, skeleton)) - (set() if operator.loop else {"loop_start_s", "loop_end_s"})
        values = {name: value for name, value in values.items() if name in shown}
    return replace(PLAIN, skeleton=skeleton, **values)


def draw_export(layout: bpy.types.UILayout, holder: Any) -> None:
    layout.prop(holder, "preset")
    if holder.preset == CUSTOM:
        layout.prop(holder, "format")
        layout.prop(holder, "skeleton")
    if not (shown := _safely(applicable_options, holder)):
        layout.label(text="That format cannot hold that skeleton", icon="ERROR")
        return
    suffix, skeleton = chosen_output(holder)
    column = layout.column(align=True)
    for name in (*_SWITCHES, "loop"):
        if name in shown and (name != "plant_feet" or skeleton or suffix in (".npy", ".npz", ".rbxmx")):
            column.prop(holder, name)
    for first, second in (("loop_start", "loop_end"), ("ease_in", "ease_out")):
        if f"{first}_s" in shown and (holder.loop or first != "loop_start"):
            column = layout.column(align=True)
            column.prop(holder, first)
            column.prop(holder, second)
    if "priority" in shown:
        layout.prop(holder, "priority", placeholder="Default")


def sidebar_folder(context: bpy.types.Context) -> Path | None:
    """None if the user has yet to choose one, as a folder beside an unsaved file is nowhere."""
    folder = context.scene.kinetiq_export.folder
    is_known = folder and (bpy.data.filepath or not folder.startswith("//"))
    return Path(bpy.path.abspath(folder)) if is_known else None


def remember_folder(context: bpy.types.Context, folder: Path) -> None:
    """So that the file browser opens on the first click only."""
    if sidebar_folder(context) is None:
        context.scene.kinetiq_export.folder = str(folder)
