"""Open in Web Editor."""

import bpy

from ..kinetiq_blender.blender.rig.armature import active_armature
from ..kinetiq_blender.blender.session.backend import chosen_backend
from ..kinetiq_blender.jobs.steps import Steps
from .base import JobOperator


class KINETIQ_OT_open_web_editor(JobOperator, bpy.types.Operator):
    """Open a copy of the selected character and its action in your browser. It stays on this computer"""

    bl_idname = "kinetiq.open_web_editor"
    bl_label = "Open in Web Editor"

    def run(self, context: bpy.types.Context) -> Steps[None]:
        import webbrowser

        from ..kinetiq_blender.blender.action.nla import playback
        from ..kinetiq_blender.blender.io.export_action import glb_of
        from ..kinetiq_blender.blender.session.processes import web_editor

        armature, backend = active_armature(context), chosen_backend(context)
        name = (playback(armature) or armature).name
        made = yield from glb_of(context, armature, self.runner)
        url = yield from web_editor.call("hand_over", backend, made.data, name)
        self.warn(*made.notes)
        if not webbrowser.open(url):
            self.warn(f"No browser could be started. Open {url} in one.")


classes = (KINETIQ_OT_open_web_editor,)
