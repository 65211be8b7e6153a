"""The Retarget panel."""

import bpy

from .sidebar import SidebarPanel


class KINETIQ_PT_retarget(SidebarPanel, bpy.types.Panel):
    bl_label = "Retarget"
    bl_order = 4
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene, "kinetiq_source", text="", placeholder="Source armature")
        row = self.layout.row(align=True)
        row.operator("kinetiq.retarget", icon="ARMATURE_DATA")
        row.operator("kinetiq.retarget_file", text="From File", icon="FILEBROWSER")


classes = (KINETIQ_PT_retarget,)


def register() -> None:
    bpy.types.Scene.kinetiq_source = bpy.props.PointerProperty(
        type=bpy.types.Object,
        name="Source",
        description="The armature whose motion Retarget puts on the selected character",
        poll=lambda _, candidate: candidate.type == "ARMATURE",
    )


def unregister() -> None:
    del bpy.types.Scene.kinetiq_source
