"""Generate's subpanel for the character's list of prompts."""

from typing import Any

import bpy

from ..kinetiq_blender.blender.scene.character_settings import character_settings, left_behind
from ..kinetiq_blender.blender.scene.markers import UNWORDED, are_marked
from ..kinetiq_blender.constraints import limits
from .generate import SUBPANELS, GenerateSubpanel
from .generate_style import draw_mixer
from .plan import draw_plan
from .warnings import draw_warnings
from .widgets import ICON_PX, draw_paragraph, wrapped


class KINETIQ_PT_prompts(GenerateSubpanel, bpy.types.Panel):
    bl_label = "Prompt List"
    bl_order = SUBPANELS.index("prompts")

    def draw_header(self, context: bpy.types.Context) -> None:
        if (settings := character_settings(context)).entries("prompts"):
            self.layout.prop(settings.holder("use_prompts"), "use_prompts", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, character_settings(context)
        if left_behind(context.scene):
            layout.operator("kinetiq.take_over")
        if not (entries := settings.entries("prompts")):
            layout.operator("kinetiq.add_prompt", icon="ADD")
            return
        layout.active, active = settings.get("use_prompts"), settings.active("prompts")
        column = layout.column(align=True)
        for number, (place, entry) in enumerate(zip(settings.places("prompts"), entries, strict=True), start=1):
            _draw_entry(column.box().column(), context, entry, number, place, entry == active)
        row, total_s = layout.row(align=True), sum(entry.seconds for entry in entries)
        total = row.row()
        total.alert = round(total_s, 2) > limits.MAX_SECONDS
        total.label(text=f"{total_s:.1f} of {limits.MAX_SECONDS:g} s")
        row.operator("kinetiq.add_prompt", text="", icon="ADD")
        row.operator("kinetiq.remove_prompt", text="", icon="REMOVE")
        row.operator("kinetiq.move_prompt", text="", icon="TRIA_UP").step = -1
        row.operator("kinetiq.move_prompt", text="", icon="TRIA_DOWN").step = 1
        row.menu("KINETIQ_MT_examples", text="", icon="DOWNARROW_HLT")
        has_markers = are_marked(context.scene, [entry.text for entry in entries])
        layout.operator("kinetiq.read_markers" if has_markers else "kinetiq.show_markers", icon="MARKER_HLT")
        if plan := draw_plan(layout, context, active.text):
            draw_warnings(layout, context, (), plan.warnings)
        layout.prop(active, "use_styling", text=f"Own Style for Prompt {entries.index(active) + 1}")
        if active.use_styling:
            draw_mixer(layout.box(), context, active.styling)


def _draw_entry(
    layout: bpy.types.UILayout, context: bpy.types.Context, entry: Any, number: int, place: int, is_active: bool
) -> None:
    """A field holds one line, so a longer prompt is also shown whole."""
    row, icon = layout.row(align=True), "BRUSH_DATA" if entry.use_styling else "NONE"
    button = row.operator("kinetiq.highlight_prompt", text=f"Prompt {number}", icon=icon, depress=is_active)
    button.place = place
    row.prop(entry, "seconds", text="")
    if is_active:
        layout.prop(entry, "text", text="", placeholder="Describe a motion…")
    if not is_active or len(wrapped(context, entry.text, ICON_PX)) > 1:
        draw_paragraph(layout, context, entry.text.strip() or UNWORDED)


classes = (KINETIQ_PT_prompts,)
