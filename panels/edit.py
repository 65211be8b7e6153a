"""The Edit panel."""

import bpy

from .sidebar import ActionPanel

ROWS = (("find_loop", "make_loop"), ("in_place", "root_motion"), ("blend", "mirror"), ("reduce_keys",))


class KINETIQ_PT_edit(ActionPanel, bpy.types.Panel):
    bl_label = "Edit"
    bl_order = 2
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, _context: bpy.types.Context) -> None:
        for names in ROWS:
            row = self.layout.row(align=True)
            for name in names:
                row.operator(f"kinetiq.{name}")


classes = (KINETIQ_PT_edit,)
