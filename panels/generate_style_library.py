"""The user's own styles: those that are installed, and training another."""

from typing import Any

import bpy

from ..kinetiq_blender.blender.session.studio import installed
from ..kinetiq_blender.styles.catalogue import user_folder
from ..operators.background import training
from ..operators.base import OperatorJob
from ..operators.properties import draw_switched
from ..operators.style_cache import style_cache
from .generate_style import title_of
from .sidebar import SidebarPanel
from .trainer import draw_training
from .widgets import draw_job_button, draw_paragraph, settings_column

LIST_ROWS = 3


def _seconds(action: bpy.types.Action | None, scene: bpy.types.Scene) -> float:
    first, last = action.frame_range if action else (0, 0)
    return float((last - first) * scene.render.fps_base / scene.render.fps)


class KINETIQ_PT_own_styles(SidebarPanel, bpy.types.Panel):
    bl_label = "Your Styles"
    bl_options = {"DEFAULT_CLOSED"}
    bl_parent_id = "KINETIQ_PT_style"

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        return installed().local_generation

    def draw(self, context: bpy.types.Context) -> None:
        layout, available = self.layout, style_cache.available(context)
        if available and available.own:
            column = layout.box().column(align=True)
            for name in available.own:
                row = column.row()
                row.label(text=title_of(name), icon="USER", translate=False)
                row.operator("kinetiq.remove_style", text="", icon="TRASH", emboss=False).name = name
                if not available.is_remote and name in available.unusable:
                    draw_paragraph(column, context, available.unusable[name], "ERROR")
            if available.is_remote:
                draw_paragraph(layout, context, "These are for the local backend. A server has its own.", "INFO")
        row = layout.row(align=True)
        row.operator("kinetiq.install_style", icon="IMPORT")
        if available and available.own:
            row.operator("wm.path_open", text="", icon="FILE_FOLDER").filepath = str(user_folder())


class KINETIQ_UL_examples(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        _settings: Any,
        entry: Any,
        _icon: int,
        _holder: Any,
        _active: str,
        index: int,
    ) -> None:
        layout.label(text=entry.action.name if entry.action else "(deleted)", icon="ACTION", translate=False)
        end = layout.row(align=True)
        end.alignment = "RIGHT"
        end.label(text=f"{_seconds(entry.action, context.scene):.0f} s")
        end.operator("kinetiq.drop_example", text="", icon="X", emboss=False).index = index


class KINETIQ_MT_add_example(bpy.types.Menu):
    """Choose the actions to learn from"""

    bl_label = "Add Action"
    bl_options = {"SEARCH_ON_KEY_PRESS"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, listed = self.layout, {entry.action for entry in context.scene.kinetiq.lesson.examples}
        layout.operator("kinetiq.add_examples", text="All of This Character's")
        layout.separator()
        for name in (action.name for action in bpy.data.actions if action not in listed):
            layout.operator("kinetiq.add_examples", text=name, icon="ACTION", translate=False).name = name


class KINETIQ_PT_train_style(SidebarPanel, bpy.types.Panel):
    bl_label = "Train"
    bl_parent_id = "KINETIQ_PT_own_styles"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, available = self.layout, context.scene.kinetiq.lesson, style_cache.available(context)
        if available and not available.can_train:
            draw_paragraph(layout, context, "Training needs a Python with torch, which is set up once.", "INFO")
            draw_training(layout, context, "kinetiq.set_up_training", "IMPORT")
            return
        if settings.examples:
            layout.template_list(
                "KINETIQ_UL_examples", "", settings, "examples", settings, "active_example", rows=LIST_ROWS
            )
        row = layout.row()
        row.menu("KINETIQ_MT_add_example", icon="ADD")
        if total_s := sum(_seconds(entry.action, context.scene) for entry in settings.examples):
            row.label(text=f"{total_s:.0f} s in all")
        column = settings_column(layout)
        column.prop(settings, "name")
        column.prop(settings, "about")
        draw_switched(column, settings, "Minutes", "use_minutes", "minutes")
        if OperatorJob.running and not training.job:
            draw_job_button(layout, "kinetiq.train_style", "PLAY")
        else:
            draw_training(layout, context, "kinetiq.train_style", "PLAY")


classes = (KINETIQ_PT_own_styles, KINETIQ_UL_examples, KINETIQ_MT_add_example, KINETIQ_PT_train_style)
