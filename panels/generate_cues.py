"""Generate's subpanel for the character's cues."""

from typing import Any

import bpy

from ..kinetiq_blender.blender.metadata.generation_settings import FROM_ACTIONS, IN_SCENE, KINDS
from ..kinetiq_blender.blender.scene.character_settings import character_settings, left_behind
from ..operators.cues import HELD, KIND_HINTS, OVER_A_RANGE, cue_of, has_last_frame, source_of
from ..operators.properties import draw_switched
from .generate import SUBPANELS, GenerateSubpanel
from .widgets import settings_column

LIST_ROWS = 3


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
            if kind == IN_SCENE[0]:
                self.layout.separator()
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
        name = cue_of(entry).label if entry.kind == "HAND" else source and source.name
        row.alert = not name
        row.label(text=name or "None", icon=KIND_HINTS[entry.kind][0], translate=False)
        end = row.row(align=True)
        end.alignment = "RIGHT"
        if entry.kind != "KEYS":
            end.label(text=f"{entry.first}-{entry.last}" if has_last_frame(entry) else str(entry.first))
        end.prop(entry, "enabled", text="")

    def draw_filter(self, _context: bpy.types.Context, _layout: bpy.types.UILayout) -> None:
        pass

    def filter_items(self, context: bpy.types.Context, holder: Any, _name: str) -> tuple[list[int], list[int]]:
        settings = character_settings(context)
        return [self.bitflag_filter_item * settings.owns(entry) for entry in holder.cues], []


class KINETIQ_PT_cues(GenerateSubpanel, bpy.types.Panel):
    bl_label = "Cues: Poses, Targets, Paths"
    bl_order = SUBPANELS.index("cues")

    def draw_header(self, context: bpy.types.Context) -> None:
        if (settings := character_settings(context)).entries("cues"):
            self.layout.prop(settings.holder("use_cues"), "use_cues", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, shared = self.layout, character_settings(context), context.scene.kinetiq
        if left_behind(context.scene):
            layout.operator("kinetiq.take_over")
        row = layout.row(align=True)
        row.menu("KINETIQ_MT_add_cue", icon="ADD")
        if not (active := settings.active("cues")):
            return
        row.operator("kinetiq.remove_cue", text="", icon="REMOVE")
        column = layout.column()
        column.active = settings.get("use_cues")
        column.template_list("KINETIQ_UL_cues", "", shared, "cues", shared, "active_cue", rows=LIST_ROWS)
        details = settings_column(column)
        _draw_cue(details, active)
        details.prop(active, "character")


def _draw_cue(layout: bpy.types.UILayout, entry: Any) -> None:
    layout.prop(entry, "action" if entry.kind in FROM_ACTIONS else "shape" if entry.kind == "HAND" else "object")
    if entry.kind in {"HAND", "HOLD", "LEAN_ON", "TOUCH", "PICK_UP", "OPEN"}:
        layout.prop(entry, "hand")
    if entry.kind in OVER_A_RANGE:
        frames = layout.column(align=True)
        frames.prop(entry, "first", text="Pick Up" if entry.kind == "HOLD" else "Start")
        frames.prop(entry, "last", text="Put Down" if entry.kind == "HOLD" else "End")
    elif entry.kind != "KEYS":
        layout.prop(entry, "first")
    if entry.kind in HELD:
        draw_switched(layout, entry, "Until", "hold", "last")
    if entry.kind == "HOLD":
        layout.prop_search(entry, "put_on", entry.id_data, "objects")
    elif entry.kind == "TARGET":
        for name in ("role", "use_position", "use_rotation"):
            layout.prop(entry, name)
    elif entry.kind in {"WAYPOINT", "PATH"}:
        draw_switched(layout, entry, "Heading", "use_heading", "turn")


classes = (KINETIQ_MT_add_target, KINETIQ_MT_add_cue, KINETIQ_UL_cues, KINETIQ_PT_cues)
