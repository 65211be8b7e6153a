"""Open in Web Editor."""

import webbrowser

import bpy

from ..kinetiq_blender.blender.armature import active_armature
from ..kinetiq_blender.blender.backend import chosen_backend
from ..kinetiq_blender.blender.exporting import glb_of
from ..kinetiq_blender.blender.record import playing
from ..kinetiq_blender.blender.web_editor import server
from ..kinetiq_blender.protocol.link import Call
from .job import JobOperator


class KINETIQ_OT_open_web_editor(JobOperator, bpy.types.Operator):
    """Open a copy of the selected character and its action in your browser. It stays on this computer"""

    bl_idname = "kinetiq.open_web_editor"
    bl_label = "Open in Web Editor"

    def start(self, context: bpy.types.Context) -> Call[str]:
        armature, backend = active_armature(context), chosen_backend(context)
        glb, self._notes = glb_of(context, armature)
        return server.hand_over(glb, (playing(armature) or armature).name, backend)

    def finish(self, _context: bpy.types.Context, result: str) -> None:
        for note in self._notes:
            self.report({"WARNING"}, note)
        if not webbrowser.open(result):
            self.report({"WARNING"}, f"No browser could be started. Open {result} in one.")


classes = (KINETIQ_OT_open_web_editor,)


def unregister() -> None:
    server.close()
