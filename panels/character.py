"""The Character panel: adding one, and in its subpanels, how Kinetiq sees the selected one."""

import bpy

from .sidebar import JOBS, SidebarPanel


class KINETIQ_PT_character(SidebarPanel, bpy.types.Panel):
    bl_label = "Character"
    bl_order = JOBS.index("character")
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, _context: bpy.types.Context) -> None:
        row = self.layout.row(align=True)
        row.operator("kinetiq.add_mannequin")
        row.operator_menu_enum("kinetiq.add_skeleton", "skeleton", text="Add Skeleton")


classes = (KINETIQ_PT_character,)
