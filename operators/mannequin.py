"""A character for those who have none."""

import bpy

from ..kinetiq_blender.blender.mannequin import add_mannequin


class KINETIQ_OT_add_mannequin(bpy.types.Operator):
    """Add a rigged mannequin at the 3D cursor, ready to animate"""

    bl_idname = "kinetiq.add_mannequin"
    bl_label = "Add Mannequin"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        add_mannequin(context)
        return {"FINISHED"}


classes = (KINETIQ_OT_add_mannequin,)
