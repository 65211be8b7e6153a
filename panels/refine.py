"""The Refine panel, its list of contacts, and the Passes panel."""

from collections.abc import Iterable
from typing import Any

import bpy

from ..kinetiq_blender.blender.metadata.refinement import counterpart
from ..kinetiq_blender.pipeline.settings import PASSES, SWITCHES
from ..kinetiq_blender.refine.settings import ContactSettings
from ..operators.refine_settings import draw_body, draw_floor, draw_scope
from .sidebar import ActionPanel, SidebarPanel, shown_action
from .widgets import draw_job_button, settings_column


class KINETIQ_PT_refine(ActionPanel, bpy.types.Panel):
    bl_label = "Refine"
    bl_order = 1

    def draw(self, context: bpy.types.Context) -> None:
        layout, action = self.layout, shown_action(context)
        draw_job_button(layout, "kinetiq.refine", "SHADERFX", is_main=True)
        if counterpart(action):
            text = "Show Before" if action.kinetiq.original else "Show After"
            layout.operator("kinetiq.flip", text=text, icon="ARROW_LEFTRIGHT", depress=not action.kinetiq.original)
        column = settings_column(layout)
        draw_floor(column, context, context.scene.kinetiq)
        draw_body(column, context.scene.kinetiq)
        draw_scope(column, context.scene.kinetiq)


class KINETIQ_PT_passes(SidebarPanel, bpy.types.Panel):
    """For Generate, Retarget and Import as well as Refine, so it shows before there is an action."""

    bl_label = "Passes"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        sidebar = context.scene.kinetiq
        for name, kind in PASSES.items():
            header, body = self.layout.panel(f"kinetiq_{name}", default_closed=True)
            header.prop(sidebar, SWITCHES[name].name)
            if shown_action(context):
                header.operator(f"kinetiq.{kind.operator}", text="", icon="PLAY")
            _draw_settings(body, sidebar, kind.declared())
        header, body = self.layout.panel("kinetiq_contacts", default_closed=True)
        header.label(text="Contact Detection")
        _draw_settings(body, sidebar, ContactSettings.declared())


def _draw_settings(layout: bpy.types.UILayout | None, holder: Any, names: Iterable[str]) -> None:
    if layout:
        column = settings_column(layout)
        for name in names:
            column.prop(holder, name)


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
    bl_label = "Contacts"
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


classes = (KINETIQ_PT_refine, KINETIQ_PT_passes, KINETIQ_UL_contacts, KINETIQ_PT_contacts)
