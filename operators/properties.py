"""Blender properties built from the engine's settings, for operators and the sidebar alike."""

from collections.abc import Iterable, Mapping
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..kinetiq_blender.settings import Setting

UNSAVED = {"options": {"SKIP_SAVE"}}

_PLAIN = {bool: BoolProperty, int: IntProperty, float: FloatProperty, str: StringProperty}
_UNITS = {"s": "TIME_ABSOLUTE", "m": "LENGTH", "m/s": "VELOCITY"}


def properties_of(settings: Mapping[str, Setting], **options: Any) -> dict[str, Any]:
    return {name: property_of(each, **options) for name, each in settings.items()}


def property_of(setting: Setting, **options: Any) -> Any:
    """Its limits are soft, because Blender clamps to hard ones without a word. The engine refuses with a reason."""
    described: dict[str, Any] = {"name": setting.label, "description": setting.help}
    if setting.choices:
        items = [(key.upper(), each.label, each.help) for key, each in setting.choices.items()]
        return EnumProperty(**described | {"items": items} | options)
    if setting.default is not None:
        described["default"] = setting.default
    if setting.is_file:
        described["subtype"] = "FILE_PATH"
    if setting.slider:
        described["soft_min"], described["soft_max"] = setting.slider
    if setting.unit in _UNITS:
        described["unit"] = _UNITS[setting.unit]
    elif setting.unit:
        described["name"] += f" ({setting.unit})"
    elif setting.limits == (0, 1):
        described["subtype"] = "FACTOR"
    return _PLAIN[setting.kind or type(setting.default)](**described | options)


def turn_on_switches(operator: bpy.types.Operator, switches: Mapping[str, tuple[str, Any]]) -> None:
    """A script that gives a value has no need to give, as well, the switch that makes it count."""
    given = operator.properties.is_property_set
    for name, (switch, position) in switches.items():
        if not given(switch) and given(name):
            setattr(operator, switch, position)


def fill_from_sidebar(operator: bpy.types.Operator, context: bpy.types.Context, names: Iterable[str]) -> dict[str, Any]:
    """The values of these properties. Those that the caller left out are set, so that the redo panel shows them."""
    for name in names:
        if not operator.properties.is_property_set(name):
            setattr(operator, name, getattr(context.scene.kinetiq, name))
    return {name: getattr(operator, name) for name in names}


def draw_switched(
    layout: bpy.types.UILayout, holder: bpy.types.PropertyGroup, label: str, switch: str, name: str
) -> None:
    """A value beside the checkbox that makes it count."""
    row = layout.row(align=True, heading=label)
    row.prop(holder, switch, text="")
    value = row.row(align=True)
    value.active = getattr(holder, switch)
    value.prop(holder, name, text="")
