"""The Import and Export panel, and its settings, which are saved with the scene."""

import bpy
from bpy.props import PointerProperty, StringProperty

from ..operators.base import OperatorJob
from ..operators.export_choices import PRESETS, draw_export, export_properties
from .settings import format_version
from .sidebar import SidebarPanel
from .widgets import MAIN_BUTTON_SCALE, draw_job_button, settings_column

_RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


class KINETIQ_PG_export(bpy.types.PropertyGroup):
    __annotations__ = {
        "version": format_version(),
        **export_properties(next(iter(PRESETS)), options=set()),
        "folder": StringProperty(
            name="Folder",
            description="Where each file goes, named after its action. If it is empty, you are asked",
            subtype="DIR_PATH",
            options=_RELATIVE,
        ),
    }


class KINETIQ_PT_export(SidebarPanel, bpy.types.Panel):
    bl_label = "Import and Export"
    bl_order = 8
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.kinetiq_export
        column = settings_column(layout)
        draw_export(column, settings)
        column.prop(settings, "folder")
        if OperatorJob.running:
            draw_job_button(layout, "kinetiq.export_motion", "EXPORT", is_main=True)
        else:
            row = layout.row()
            row.scale_y = MAIN_BUTTON_SCALE
            row.operator("kinetiq.export_motion", text="Export", icon="EXPORT").quick = True
        column = layout.column(align=True)
        column.enabled = OperatorJob.running is None
        column.operator("kinetiq.export_all", icon="DOCUMENTS").quick = True
        column.operator("kinetiq.refine_all", icon="MOD_SMOOTH")
        row = layout.row(align=True)
        row.operator("kinetiq.import_motion", text="Import", icon="IMPORT")
        row.operator_menu_enum("kinetiq.add_skeleton", "skeleton", text="Add Skeleton")
        layout.operator("kinetiq.open_web_editor", icon="URL")


classes = (KINETIQ_PG_export, KINETIQ_PT_export)


def register() -> None:
    bpy.types.Scene.kinetiq_export = PointerProperty(type=KINETIQ_PG_export)


def unregister() -> None:
    del bpy.types.Scene.kinetiq_export
