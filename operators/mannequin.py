"""Characters for those who have none: the mannequin, and the platforms' skeletons."""

from dataclasses import replace

import bpy
from bpy.props import BoolProperty, EnumProperty

from .export_choices import skeleton_items


class KINETIQ_OT_add_mannequin(bpy.types.Operator):
    """Add a rigged mannequin at the 3D cursor, ready to animate"""

    bl_idname = "kinetiq.add_mannequin"
    bl_label = "Add Mannequin"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..kinetiq_blender.blender.rig.build import add_mannequin

        add_mannequin(context)
        return {"FINISHED"}


class KINETIQ_OT_add_skeleton(bpy.types.Operator):
    """Add a platform's skeleton at the 3D cursor, ready to animate"""

    bl_idname = "kinetiq.add_skeleton"
    bl_label = "Add Skeleton"
    bl_options = {"REGISTER", "UNDO"}

    skeleton: EnumProperty(name="Skeleton", items=skeleton_items())
    body: BoolProperty(name="Body", description="Give it a plain body of its own proportions", default=True)

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..kinetiq_blender.blender.rig.build import add_character
        from ..kinetiq_blender.body.platforms import platform_character

        character = platform_character(self.skeleton)
        armature, _ = add_character(context, character if self.body else replace(character, body=None))
        armature.location = context.scene.cursor.location
        return {"FINISHED"}


def _menu_entries(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.separator()
    menu.layout.operator("kinetiq.add_mannequin", text="Mannequin", icon="OUTLINER_OB_ARMATURE")
    menu.layout.operator_menu_enum("kinetiq.add_skeleton", "skeleton", text="Platform Skeleton", icon="ARMATURE_DATA")


classes = (KINETIQ_OT_add_mannequin, KINETIQ_OT_add_skeleton)


def register() -> None:
    bpy.types.VIEW3D_MT_add.append(_menu_entries)


def unregister() -> None:
    bpy.types.VIEW3D_MT_add.remove(_menu_entries)
