"""The Generate panel."""

import bpy

from ..kinetiq_blender.blender.armature import find_armature
from .sidebar import SidebarPanel
from .widgets import MAIN_BUTTON_SCALE, draw_job_button, draw_paragraph, settings_column


class KINETIQ_PT_generate(SidebarPanel, bpy.types.Panel):
    bl_label = "Generate"
    bl_order = 0

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, armature = self.layout, context.scene.kinetiq, find_armature(context)
        if armature is None:
            box = layout.box()
            draw_paragraph(box, context, "Select a rigged character, or add one.", "INFO")
            box.operator("kinetiq.add_mannequin", icon="OUTLINER_OB_ARMATURE")
        else:
            layout.label(text=armature.name, icon="ARMATURE_DATA", translate=False)
        layout.prop(settings, "prompt", text="", placeholder="Describe a motion…")
        column = settings_column(layout)
        column.prop(settings, "seconds")
        row = column.row(align=True)
        row.prop(settings, "seed")
        row.operator("kinetiq.new_seed", text="", icon="FILE_REFRESH")
        row = layout.row()
        row.scale_y = MAIN_BUTTON_SCALE
        draw_job_button(row, "kinetiq.generate", "PLAY")
        if armature and armature.animation_data and armature.animation_data.action:
            layout.template_ID(armature.animation_data, "action")
            layout.operator("kinetiq.push_to_nla", icon="NLA_PUSHDOWN")


classes = (KINETIQ_PT_generate,)
