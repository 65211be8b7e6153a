"""The Refine panel, and its subpanels for the passes and the contacts."""

from typing import Any

import bpy

from ..kinetiq_blender.blender.metadata.refinement import counterpart
from ..kinetiq_blender.pipeline.settings import PASSES, SWITCHES
from ..kinetiq_blender.refine.settings import ContactSettings
from ..kinetiq_blender.settings import Settings
from ..operators.refine_settings import draw_floor, draw_scope
from .sidebar import JOBS, ActionPanel, AnimatedPanel, SidebarPanel, shown_action
from .widgets import draw_job_button, draw_paragraph, settings_column


class KINETIQ_PT_refine(SidebarPanel, bpy.types.Panel):
    bl_label = "Refine"
    bl_order = JOBS.index("refine")
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, action = self.layout, shown_action(context)
        if not AnimatedPanel.poll(context):
            draw_paragraph(layout, context, "Select a character that has an action, to clean it up.", "INFO")
            return
        draw_job_button(layout, "kinetiq.refine", "SHADERFX", is_main=True)
        if action and counterpart(action):
            text = "Show Before" if action.kinetiq.original else "Show After"
            layout.operator("kinetiq.flip", text=text, icon="ARROW_LEFTRIGHT", depress=not action.kinetiq.original)
        column = settings_column(layout)
        draw_floor(column, context, context.scene.kinetiq)
        draw_scope(column, context.scene.kinetiq)
        layout.prop(context.scene.kinetiq, "skeleton_only")
        layout.prop(context.scene.kinetiq, "as_layer")
        draw_job_button(layout, "kinetiq.refine_all", "DOCUMENTS")


class KINETIQ_PT_passes(SidebarPanel, bpy.types.Panel):
    """For Generate, Retarget and Import as well as Refine, so it shows before there is an action."""

    bl_label = "Passes: What Gets Fixed"
    bl_parent_id = "KINETIQ_PT_refine"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, _context: bpy.types.Context) -> None:
        pass


class _PassPanel(SidebarPanel):
    bl_parent_id = "KINETIQ_PT_passes"
    bl_options = {"DEFAULT_CLOSED"}
    layout: bpy.types.UILayout
    settings: type[Settings]

    def draw(self, context: bpy.types.Context) -> None:
        column = self.layout.column()
        for name in self.settings.declared():
            column.prop(context.scene.kinetiq, name)


def _pass_panel(name: str) -> type:
    kind = PASSES[name]

    def draw_header(self: _PassPanel, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene.kinetiq, SWITCHES[name].name, text="")

    def draw_header_preset(self: _PassPanel, context: bpy.types.Context) -> None:
        if shown_action(context):
            self.layout.operator(f"kinetiq.{kind.operator}", text="", icon="PLAY")

    members = {
        "bl_label": kind.label,
        "settings": kind,
        "draw_header": draw_header,
        "draw_header_preset": draw_header_preset,
    }
    return type(f"KINETIQ_PT_pass_{name}", (_PassPanel, bpy.types.Panel), members)


class KINETIQ_PT_contact_detection(_PassPanel, bpy.types.Panel):
    bl_label = "Contact Detection"
    settings = ContactSettings


class KINETIQ_UL_contacts(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        _record: Any,
        span: Any,
        _icon: int,
        _holder: Any,
        _active: str,
    ) -> None:
        row = layout.row(align=True)
        row.alert = span.last < span.first
        is_down = span.first <= context.scene.frame_current <= span.last
        row.label(icon="RADIOBUT_ON" if is_down else "RADIOBUT_OFF")
        split = row.split(factor=0.55, align=True)
        split.prop(span, "part", text="")
        frames = split.row(align=True)
        frames.prop(span, "first", text="")
        frames.prop(span, "last", text="")


class KINETIQ_PT_contacts(ActionPanel, bpy.types.Panel):
    bl_label = "Planted Feet and Hands"
    bl_parent_id = "KINETIQ_PT_refine"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, kept = self.layout, shown_action(context).kinetiq
        row = layout.row(align=True)
        row.operator("kinetiq.detect_contacts", icon="VIEWZOOM")
        if not kept.parts:
            return
        row.prop(context.scene.kinetiq, "show_contacts", text="", icon="OVERLAY")
        layout.template_list("KINETIQ_UL_contacts", "", kept, "contacts", kept, "active_contact")
        row = layout.row(align=True)
        row.operator("kinetiq.lock_again", icon="LOCKED")
        row.operator("kinetiq.add_contact", text="", icon="ADD")
        row.operator("kinetiq.remove_contact", text="", icon="REMOVE")


classes = (
    KINETIQ_PT_refine,
    KINETIQ_PT_passes,
    *map(_pass_panel, PASSES),
    KINETIQ_PT_contact_detection,
    KINETIQ_UL_contacts,
    KINETIQ_PT_contacts,
)
