"""Mixing styles in the sidebar, and installing or removing the user's own."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty

from ..kinetiq_blender.blender.scene.character_settings import CharacterSettings
from ..kinetiq_blender.blender.session.style_library import install, remove
from ..kinetiq_blender.constraints.settings import GENDER_EXPRESSION
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.styles.spelling import read_styles
from ..kinetiq_blender.styles.styling import Styling
from .base import refuse
from .properties import property_of
from .style_cache import style_cache

MIXER = "kinetiq_mixer"
"""The member of the context through which a panel says whose styling its buttons change."""
_DECIMALS = 4  # Blender keeps single precision, and 0.8 must give the take that it gives on the command line


def gender_property(**options: Any) -> Any:
    return property_of(GENDER_EXPRESSION, step=10, **options)


def styling_properties() -> dict[str, Any]:
    """For operators."""
    description = "Styles to mix, each with its weight if that is not 1, such as 'combat=0.6, casual'"
    return {
        "styles": StringProperty(name="Styles", description=description, options={"SKIP_SAVE"}),
        "gender": gender_property(options={"SKIP_SAVE"}),
    }


def asked_styling(operator: Any, otherwise: Styling) -> Styling:
    """The caller's `styles` and `gender`. Either that is left out is the other styling's."""
    is_set = operator.properties.is_property_set
    return Styling(
        read_styles([operator.styles]) if is_set("styles") else otherwise.styles,
        round(operator.gender, _DECIMALS) if is_set("gender") else otherwise.gender,
    )


def styling_in(mixer: Any) -> Styling:
    styles = tuple((entry.name, round(entry.weight, _DECIMALS)) for entry in mixer.styles)
    return Styling(styles, round(mixer.gender, _DECIMALS))


def own_stylings(settings: CharacterSettings) -> tuple[tuple[int, Styling], ...]:
    """Of the listed prompts that have one, by their places."""
    prompts = enumerate(settings.entries("prompts"))
    return tuple((place, styling_in(entry.styling)) for place, entry in prompts if entry.use_styling)


def set_mixer(mixer: Any, styling: Styling) -> None:
    mixer.styles.clear()
    for name, weight in styling.styles:
        entry = mixer.styles.add()
        entry.name, entry.weight = name, weight
    mixer.gender = styling.gender


def mixer_of(context: bpy.types.Context) -> Any:
    return getattr(context, MIXER, None) or context.scene.kinetiq.styling


class KINETIQ_OT_add_style(bpy.types.Operator):
    """Add this style to the mix"""

    bl_idname = "kinetiq.add_style"
    bl_label = "Add Style"
    bl_options = {"INTERNAL", "UNDO"}

    name: StringProperty()

    @classmethod
    def description(cls, context: bpy.types.Context, properties: Any) -> str:
        available = style_cache.available(context)
        return available.styles.get(properties.name, "") if available else ""

    def execute(self, context: bpy.types.Context) -> set[str]:
        if self.name not in (styles := mixer_of(context).styles):
            styles.add().name = self.name
        return {"FINISHED"}


class KINETIQ_OT_drop_style(bpy.types.Operator):
    """Take this style out of the mix"""

    bl_idname = "kinetiq.drop_style"
    bl_label = "Drop Style"
    bl_options = {"INTERNAL", "UNDO"}

    index: IntProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        mixer_of(context).styles.remove(self.index)
        return {"FINISHED"}


class KINETIQ_OT_list_styles(bpy.types.Operator):
    """Ask again which styles there are"""

    bl_idname = "kinetiq.list_styles"
    bl_label = "Refresh"
    bl_options = {"INTERNAL"}

    def execute(self, _context: bpy.types.Context) -> set[str]:
        style_cache.forget()
        return {"FINISHED"}


class KINETIQ_OT_install_style(bpy.types.Operator):
    """Copy a style file, such as one that a colleague sent, to your own styles"""

    bl_idname = "kinetiq.install_style"
    bl_label = "Install Style"

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default="*.safetensors", options={"HIDDEN"})

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            if not self.filepath:
                raise KinetiqError("No file was chosen. Choose a style's .safetensors file.")
            name, notes = install(context, Path(bpy.path.abspath(self.filepath)))
        except KinetiqError as error:
            return refuse(self, error)
        style_cache.forget()
        self.report({"INFO"}, f"Installed the style '{name}'")
        for note in notes:
            self.report({"WARNING"}, note)
        return {"FINISHED"}


class KINETIQ_OT_remove_style(bpy.types.Operator):
    """Delete the file of one of your own styles. Actions that were made with it stay as they are"""

    bl_idname = "kinetiq.remove_style"
    bl_label = "Remove Style"

    name: StringProperty(name="Name", options={"SKIP_SAVE", "HIDDEN"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        message = f"Delete '{self.name}' from this computer? Undo does not bring it back."
        return context.window_manager.invoke_confirm(self, event, message=message, confirm_text="Delete")

    def execute(self, _context: bpy.types.Context) -> set[str]:
        try:
            remove(self.name)
        except KinetiqError as error:
            return refuse(self, error)
        style_cache.forget()
        self.report({"INFO"}, f"Removed the style '{self.name}'")
        return {"FINISHED"}


classes = (
    KINETIQ_OT_add_style,
    KINETIQ_OT_drop_style,
    KINETIQ_OT_list_styles,
    KINETIQ_OT_install_style,
    KINETIQ_OT_remove_style,
)
