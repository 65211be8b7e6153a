"""The Generate panel, and its settings in the scene."""

import bpy

from ..kinetiq_blender.blender.armature import find_armature
from ..operators.generate import request_properties
from .sidebar import SidebarPanel
from .widgets import draw_job_button, draw_paragraph

FIRST_VERSION = 1


class KINETIQ_PG_scene(bpy.types.PropertyGroup):
    # Blender saves only values that were set, so this default must stay: a later version stores its own number.
    __annotations__ = request_properties(options=set()) | {
        "version": bpy.props.IntProperty(default=FIRST_VERSION, options={"HIDDEN"})
    }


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
        layout.prop(settings, "prompt", text="", placeholder="a person walks forward")
        column = layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.prop(settings, "seconds")
        row = column.row(align=True)
        row.prop(settings, "seed")
        row.operator("kinetiq.new_seed", text="", icon="FILE_REFRESH")
        row = layout.row()
        row.scale_y = 1.4
        draw_job_button(row, "kinetiq.generate", "PLAY")
        if armature and armature.animation_data and armature.animation_data.action:
            layout.template_ID(armature.animation_data, "action")
            layout.operator("kinetiq.push_to_nla", icon="NLA_PUSHDOWN")


classes = (KINETIQ_PG_scene, KINETIQ_PT_generate)


def register() -> None:
    bpy.types.Scene.kinetiq = bpy.props.PointerProperty(type=KINETIQ_PG_scene)


def unregister() -> None:
    del bpy.types.Scene.kinetiq
