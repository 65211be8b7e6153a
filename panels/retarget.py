"""The panel for motion from elsewhere: another armature, or files."""

import bpy

from ..operators.base import OperatorJob
from .sidebar import JOBS, SidebarPanel
from .widgets import draw_job_button, settings_column

ARMATURES = {
    "kinetiq_source": ("Source", "The armature whose motion Retarget puts on the selected character"),
    "kinetiq_partner": ("Partner", "The other character of a take with two performers"),
    "kinetiq_partner_source": ("Partner's Source", "The armature whose motion the partner takes"),
}


class KINETIQ_PT_retarget(SidebarPanel, bpy.types.Panel):
    bl_label = "Retarget and Import"
    bl_order = JOBS.index("retarget")
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene, "kinetiq_source", text="", placeholder="Source armature")
        row = self.layout.row(align=True)
        draw_job_button(row, "kinetiq.retarget", "ARMATURE_DATA")
        if OperatorJob.running is None:
            row.operator("kinetiq.retarget_file", text="From File", icon="FILEBROWSER")
        self.layout.operator("kinetiq.import_motion", text="Import Files", icon="IMPORT")
        self.layout.prop(context.scene.kinetiq, "skeleton_only")


class KINETIQ_PT_partner(SidebarPanel, bpy.types.Panel):
    bl_label = "With a Partner"
    bl_parent_id = "KINETIQ_PT_retarget"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        column = settings_column(self.layout)
        column.prop(context.scene, "kinetiq_partner")
        column.prop(context.scene, "kinetiq_partner_source")
        draw_job_button(self.layout, "kinetiq.retarget_pair", "COMMUNITY")


classes = (KINETIQ_PT_retarget, KINETIQ_PT_partner)


def register() -> None:
    for name, (label, description) in ARMATURES.items():
        pointer = bpy.props.PointerProperty(
            type=bpy.types.Object, name=label, description=description, poll=lambda _, each: each.type == "ARMATURE"
        )
        setattr(bpy.types.Scene, name, pointer)


def unregister() -> None:
    for name in ARMATURES:
        delattr(bpy.types.Scene, name)
