"""Generate's subpanel for styles, and the mixer that it shares with the list of prompts."""

from typing import Any

import bpy

from ..kinetiq_blender.blender.session.style_library import AvailableStyles
from ..kinetiq_blender.styles.styling import MAX_MIXED
from ..operators.style_cache import style_cache
from ..operators.styles import MIXER, mixer_of
from .generate import SUBPANELS, GenerateSubpanel
from .sidebar import shown_action
from .widgets import draw_job_button, draw_paragraph

_UNKNOWN = AvailableStyles(problem="Looking for styles…")


def title_of(name: str) -> str:
    return name.replace("_", " ").title()


class KINETIQ_MT_add_style(bpy.types.Menu):
    """Add a style to the mix"""

    bl_label = "Add Style"

    def draw(self, context: bpy.types.Context) -> None:
        layout, available, mixed = self.layout, style_cache.available(context) or _UNKNOWN, mixer_of(context).styles
        for name in available.styles:
            row, icon = layout.row(), "USER" if name in available.own and not available.is_remote else "BLANK1"
            row.enabled = name not in mixed
            row.operator("kinetiq.add_style", text=title_of(name), icon=icon, translate=False).name = name
        if not available.styles:
            layout.label(text=_UNKNOWN.problem if available is _UNKNOWN else "No styles are on offer")
        if available.is_remote:
            layout.separator()
            layout.operator("kinetiq.list_styles", icon="FILE_REFRESH")


def draw_mixer(layout: bpy.types.UILayout, context: bpy.types.Context, mixer: Any) -> None:
    available, layout = style_cache.available(context) or _UNKNOWN, layout.column()
    layout.context_pointer_set(MIXER, mixer)
    sliders = layout.column(align=True)
    for index, entry in enumerate(mixer.styles):
        row = sliders.row(align=True)
        row.alert = bool(available.why_unusable(entry.name))
        row.prop(entry, "weight", text=title_of(entry.name), slider=True, translate=False)
        row.operator("kinetiq.drop_style", text="", icon="X").index = index
    row = layout.row()
    row.enabled = len(mixer.styles) < MAX_MIXED
    row.menu("KINETIQ_MT_add_style", icon="ADD")
    row, lacks_gender = layout.row(), not (available.gender or available.problem)
    row.active, row.alert = not lacks_gender or bool(mixer.gender), lacks_gender and bool(mixer.gender)
    leaning = "Feminine" if mixer.gender < 0 else "Masculine" if mixer.gender > 0 else "Neutral"
    row.prop(mixer, "gender", text=f"Gender: {leaning}", slider=True)
    for why_unusable in filter(None, (available.why_unusable(entry.name) for entry in mixer.styles)):
        draw_paragraph(layout, context, why_unusable, "ERROR")
    if lacks_gender and mixer.gender:
        draw_paragraph(layout, context, "This model has no control for gender. Set it to 0.", "ERROR")


class KINETIQ_PT_style(GenerateSubpanel, bpy.types.Panel):
    bl_label = "Style"
    bl_order = SUBPANELS.index("style")

    def draw(self, context: bpy.types.Context) -> None:
        layout, mixer = self.layout, context.scene.kinetiq.styling
        draw_mixer(layout, context, mixer)
        if (available := style_cache.available(context)) and available.problem:
            box = layout.box()
            draw_paragraph(box, context, available.problem, "ERROR")
            box.operator("kinetiq.list_styles", text="Try Again", icon="FILE_REFRESH")
        if shown_action(context) and (mixer.styles or mixer.gender):
            draw_job_button(layout, "kinetiq.restyle", "BRUSH_DATA")


classes = (KINETIQ_MT_add_style, KINETIQ_PT_style)
