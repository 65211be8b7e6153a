"""The sidebar's settings, which are saved with the scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, PointerProperty

from ..operators.choices import floor_properties, scope_properties
from ..operators.generate import request_properties

FIRST_VERSION = 1


def format_version() -> Any:
    """Blender saves only values that were set, so this default must stay: a later version stores its own number."""
    return IntProperty(default=FIRST_VERSION, options={"HIDDEN"})


class KINETIQ_PG_settings(bpy.types.PropertyGroup):
    __annotations__ = {
        "version": format_version(),
        **request_properties(options=set()),
        **floor_properties(options=set()),
        **scope_properties(options=set()),
        "show_contacts": BoolProperty(
            name="Show Contacts",
            description="Mark planted feet, hands and knees in the viewport and the timeline",
            options=set(),
        ),
    }


classes = (KINETIQ_PG_settings,)


def register() -> None:
    bpy.types.Scene.kinetiq = PointerProperty(type=KINETIQ_PG_settings)


def unregister() -> None:
    del bpy.types.Scene.kinetiq
