"""The Edit panel: what changes an action, in groups by what it changes."""

import bpy

from ..kinetiq_blender.blender.scene.character_settings import character_settings
from .layers import draw_layers
from .sidebar import JOBS, AnimatedPanel, Subpanel
from .widgets import draw_buttons, draw_job_button, settings_column

GROUPS: dict[str, list[tuple[str, ...]]] = {
    "Pose": [("exaggerate", "lean"), ("arm_space", "stance_width"), ("regenerate_parts", "mirror")],
    "Hands and Gaze": [("hand_pose", "hold"), ("look_at", "update_holds")],
    "Timing and Loops": [("retime",), ("find_loop", "make_loop"), ("blend",)],
    "Weight": [("physics",), ("springs", "spring_bones")],
    "Root and Keys": [("in_place", "root_motion"), ("reduce_keys",)],
}
"""Operators' names, row by row."""


class KINETIQ_PT_edit(AnimatedPanel, bpy.types.Panel):
    bl_label = "Edit"
    bl_order = JOBS.index("edit")
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        draw_layers(self.layout, context)
        for title, rows in GROUPS.items():
            column = self.layout.column(align=True)
            column.label(text=title)
            draw_buttons(column, rows)


class KINETIQ_PT_continue(Subpanel, bpy.types.Panel):
    bl_label = "Regenerate and Extend"
    bl_parent_id = "KINETIQ_PT_edit"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, own = self.layout, context.scene.kinetiq, character_settings(context)
        layout.prop(own.holder("prompt"), "prompt", text="", placeholder="Describe the new part…")
        layout.prop(settings, "keep_style")
        frames = settings_column(layout).column(align=True)
        frames.prop(settings, "regenerate_start")
        frames.prop(settings, "regenerate_end")
        draw_job_button(layout, "kinetiq.regenerate", "FILE_REFRESH")
        settings_column(layout).prop(own.holder("seconds"), "seconds")
        draw_job_button(layout, "kinetiq.extend", "FORWARD")


classes = (KINETIQ_PT_edit, KINETIQ_PT_continue)
