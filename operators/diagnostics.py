"""Copy Diagnostics."""

import bpy

from .base import OperatorJob
from .style_cache import style_cache


class KINETIQ_OT_copy_diagnostics(bpy.types.Operator):
    """Copy versions, the last errors and the selected rig's bone map for a bug report. No token or prompt is in it"""

    bl_idname = "kinetiq.copy_diagnostics"
    bl_label = "Copy Diagnostics"

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..kinetiq_blender.blender.session.diagnostics import diagnostics

        text = diagnostics(
            context, OperatorJob.running.progress.stage if OperatorJob.running else "", style_cache.available(context)
        )
        if bpy.app.background:  # which has no clipboard
            print(text)
        else:
            context.window_manager.clipboard = text
            self.report({"INFO"}, "Copied. Paste it into your bug report")
        return {"FINISHED"}


classes = (KINETIQ_OT_copy_diagnostics,)
