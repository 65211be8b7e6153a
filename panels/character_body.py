"""The Body panel: which meshes the mesh-aware stage sees, and their key vertices."""

import bpy

from ..kinetiq_blender.blender.rig.armature import find_armature, is_editable
from ..kinetiq_blender.blender.rig.bound_meshes import following_meshes
from ..kinetiq_blender.errors import KinetiqError
from .sidebar import ArmaturePanel
from .widgets import draw_job_button, draw_paragraph

KEY_VERTICES = "Key vertices are the spots on the skin whose touches are kept. Find them to see, move and save them."


class KINETIQ_PT_body(ArmaturePanel, bpy.types.Panel):
    bl_label = "Body"
    bl_parent_id = "KINETIQ_PT_character"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature = self.layout, find_armature(context)
        assert armature is not None
        if not (meshes := following_meshes(context, armature)):
            draw_paragraph(layout, context, "No mesh follows this armature, so only its skeleton is used.", "INFO")
            return
        _draw_key_vertices(layout, context, armature)
        column = layout.column(align=True)
        column.label(text="Meshes that limbs keep out of:")
        for mesh in meshes:
            row = column.row()
            row.active, row.enabled = mesh.visible_get(), is_editable(mesh)
            row.prop(mesh, "kinetiq_exclude", text=mesh.name, translate=False, invert_checkbox=True)


def _draw_key_vertices(layout: bpy.types.UILayout, context: bpy.types.Context, armature: bpy.types.Object) -> None:
    settings, row = context.scene.kinetiq, layout.row(align=True)
    draw_job_button(row, "kinetiq.find_key_vertices", "VIEWZOOM")
    row.prop(settings, "show_key_vertices", text="", icon="OVERLAY")
    row.operator("kinetiq.clear_key_vertices", text="", icon="X")
    if not armature.kinetiq_key_vertices:
        draw_paragraph(layout, context, KEY_VERTICES)
        return
    from ..kinetiq_blender.blender.rig.key_vertices import saved_keys

    try:
        saved = saved_keys(armature)
    except KinetiqError as error:
        draw_paragraph(layout, context, str(error), "ERROR")
        return
    assert saved
    row = layout.row(align=True)
    row.operator("kinetiq.move_key_vertex", icon="SNAP_FACE_CENTER")
    row.prop(settings, "mirror_key_vertices", text="", icon="MOD_MIRROR")
    layout.label(text=f"{len(saved.keys)} saved, {sum(key.is_moved for key in saved.keys.values())} moved")


classes = (KINETIQ_PT_body,)
