"""Generate's subpanels for the list of prompts, the cues, and changing an action.

Modules register in the order of their names, and a subpanel needs its parent first.
"""

from typing import Any

import bpy

from ..kinetiq_blender.blender.metadata.generation_settings import FROM_ACTIONS, KINDS
from ..kinetiq_blender.constraints import limits
from ..operators.cues import KIND_HINTS, has_last_frame, source_of
from ..operators.properties import draw_switched
from .generate import GenerateSubpanel
from .generate_style import draw_mixer
from .plan import draw_plan
from .sidebar import shown_action
from .widgets import draw_job_button, settings_column

TEXT_SHARE = 0.7
LIST_ROWS = 3


class KINETIQ_UL_prompts(bpy.types.UIList):
    def draw_item(
        self,
        _context: bpy.types.Context,
        layout: bpy.types.UILayout,
        _settings: Any,
        entry: Any,
        _icon: int,
        _holder: Any,
        _active: str,
    ) -> None:
        layout.label(icon="BRUSH_DATA" if entry.use_styling else "MARKER")  # somewhere to click that only highlights
        split = layout.split(factor=TEXT_SHARE, align=True)
        split.prop(entry, "text", text="", placeholder="Describe a motion…")
        split.prop(entry, "seconds", text="")


class KINETIQ_PT_prompts(GenerateSubpanel, bpy.types.Panel):
    bl_label = "Prompt List"

    def draw_header(self, context: bpy.types.Context) -> None:
        if context.scene.kinetiq.prompts:
            self.layout.prop(context.scene.kinetiq, "use_prompts", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.kinetiq
        if not settings.prompts:
            layout.operator("kinetiq.add_prompt", icon="ADD")
            return
        layout.active = settings.use_prompts
        layout.template_list("KINETIQ_UL_prompts", "", settings, "prompts", settings, "active_prompt", rows=LIST_ROWS)
        row, total_s = layout.row(align=True), sum(entry.seconds for entry in settings.prompts)
        total = row.row()
        total.alert = round(total_s, 2) > limits.MAX_SECONDS
        total.label(text=f"{total_s:.1f} of {limits.MAX_SECONDS:g} s")
        row.operator("kinetiq.add_prompt", text="", icon="ADD")
        row.operator("kinetiq.remove_prompt", text="", icon="REMOVE")
        row.operator("kinetiq.move_prompt", text="", icon="TRIA_UP").step = -1
        row.operator("kinetiq.move_prompt", text="", icon="TRIA_DOWN").step = 1
        row.menu("KINETIQ_MT_examples", text="", icon="DOWNARROW_HLT")
        layout.operator("kinetiq.read_markers", icon="MARKER_HLT")
        if 0 <= settings.active_prompt < len(settings.prompts):
            entry = settings.prompts[settings.active_prompt]
            draw_plan(layout, context, entry.text)
            layout.prop(entry, "use_styling", text=f"Own Style for Prompt {settings.active_prompt + 1}")
            if entry.use_styling:
                draw_mixer(layout.box(), context, entry.styling)


class KINETIQ_MT_add_target(bpy.types.Menu):
    bl_label = KINDS["TARGET"]

    def draw(self, _context: bpy.types.Context) -> None:
        for role in bpy.ops.kinetiq.add_cue.get_rna_type().properties["role"].enum_items:
            button = self.layout.operator("kinetiq.add_cue", text=role.name)
            button.kind, button.role = "TARGET", role.identifier


class KINETIQ_MT_add_cue(bpy.types.Menu):
    """Add something that the motion must do"""

    bl_label = "Add Cue"

    def draw(self, _context: bpy.types.Context) -> None:
        for kind, label in KINDS.items():
            if kind == "TARGET":
                self.layout.menu("KINETIQ_MT_add_target", icon=KIND_HINTS[kind][0])
            else:
                self.layout.operator("kinetiq.add_cue", text=label, icon=KIND_HINTS[kind][0]).kind = kind


class KINETIQ_UL_cues(bpy.types.UIList):
    def draw_item(
        self,
        _context: bpy.types.Context,
        layout: bpy.types.UILayout,
        _settings: Any,
        entry: Any,
        _icon: int,
        _holder: Any,
        _active: str,
    ) -> None:
        source, row = source_of(entry), layout.row(align=True)
        row.alert = source is None
        row.label(text=source.name if source else "None", icon=KIND_HINTS[entry.kind][0], translate=False)
        end = row.row(align=True)
        end.alignment = "RIGHT"
        if entry.kind != "KEYS":
            end.label(text=f"{entry.first}-{entry.last}" if has_last_frame(entry) else str(entry.first))
        end.prop(entry, "enabled", text="")


class KINETIQ_PT_cues(GenerateSubpanel, bpy.types.Panel):
    bl_label = "Cues"

    def draw_header(self, context: bpy.types.Context) -> None:
        if context.scene.kinetiq.cues:
            self.layout.prop(context.scene.kinetiq, "use_cues", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.kinetiq
        row = layout.row(align=True)
        row.menu("KINETIQ_MT_add_cue", icon="ADD")
        if not settings.cues:
            return
        row.operator("kinetiq.remove_cue", text="", icon="REMOVE")
        column = layout.column()
        column.active = settings.use_cues
        column.template_list("KINETIQ_UL_cues", "", settings, "cues", settings, "active_cue", rows=LIST_ROWS)
        if 0 <= settings.active_cue < len(settings.cues):
            _draw_cue(settings_column(column), settings.cues[settings.active_cue])


def _draw_cue(layout: bpy.types.UILayout, entry: Any) -> None:
    layout.prop(entry, "action" if entry.kind in FROM_ACTIONS else "object")
    if entry.kind == "PATH":
        frames = layout.column(align=True)
        frames.prop(entry, "first", text="Start")
        frames.prop(entry, "last")
    elif entry.kind != "KEYS":
        layout.prop(entry, "first")
    if entry.kind in {"TARGET", "WAYPOINT"}:
        draw_switched(layout, entry, "Until", "hold", "last")
    if entry.kind == "TARGET":
        for name in ("role", "use_position", "use_rotation"):
            layout.prop(entry, name)
    elif entry.kind not in FROM_ACTIONS:
        draw_switched(layout, entry, "Heading", "use_heading", "turn")


class KINETIQ_PT_continue(GenerateSubpanel, bpy.types.Panel):
    bl_label = "Regenerate and Extend"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return shown_action(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.kinetiq
        layout.prop(settings, "prompt", text="", placeholder="Describe the new part…")
        settings_column(layout).prop(settings, "keep_style")
        frames = settings_column(layout).column(align=True)
        frames.prop(settings, "regenerate_start")
        frames.prop(settings, "regenerate_end")
        draw_job_button(layout, "kinetiq.regenerate", "FILE_REFRESH")
        settings_column(layout).prop(settings, "seconds")
        draw_job_button(layout, "kinetiq.extend", "FORWARD")


classes = (
    KINETIQ_UL_prompts,
    KINETIQ_PT_prompts,
    KINETIQ_MT_add_target,
    KINETIQ_MT_add_cue,
    KINETIQ_UL_cues,
    KINETIQ_PT_cues,
    KINETIQ_PT_continue,
)
