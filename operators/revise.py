"""What the operators on the active action share."""

from typing import Any

import bpy

from ..kinetiq_blender.blender import record
from ..kinetiq_blender.blender.armature import active_armature
from ..kinetiq_blender.blender.revising import write_take
from ..kinetiq_blender.blender.take import Take
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.motion.clip import Clip

MAX_NAME_BYTES = 63


class ActionOperator:
    """Subclasses do their work in `run`, which raises KinetiqError only before it has changed anything."""

    bl_options = {"REGISTER", "UNDO"}
    report: Any

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            self.run(context, active_armature(context))
        except KinetiqError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}

    def write(
        self, context: bpy.types.Context, armature: bpy.types.Object, take: Take, clip: Clip, name: str
    ) -> bpy.types.Action:
        """Play the clip as a new action with an empty record, and keep the take's own."""
        action, warnings = write_take(context, armature, take, clip, name)
        record.forget(action)
        for warning in warnings:
            self.report({"WARNING"}, warning)
        return action


def named_after(name: str, change: str) -> str:
    """Blender cuts a name at 63 bytes, which must not cost it the part that tells it from the original."""
    suffix = f" ({change})"
    room = MAX_NAME_BYTES - len(suffix.encode()) - len(".001")
    return name.encode()[:room].decode(errors="ignore").rstrip() + suffix
