"""What the operators on the active action share."""

import re
from collections.abc import Iterable
from typing import Any

import bpy

from ..kinetiq_blender.blender import record
from ..kinetiq_blender.blender.armature import active_armature
from ..kinetiq_blender.blender.revising import write_take
from ..kinetiq_blender.blender.take import Take
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.motion.clip import Clip

MAX_NAME_BYTES = 63
MAX_NAMED_CHANGES = 3
_CHANGED_NAME = re.compile(r"(.+) \(([a-z, ]+)\)(\.\d+)?")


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
        """Play the clip as a new action, and keep the take's own."""
        return self.made(*write_take(context, armature, take, clip, name))

    def made(self, action: bpy.types.Action, warnings: Iterable[str]) -> bpy.types.Action:
        """Clear the record of a new action, and pass on the warnings about it."""
        record.forget(action)
        for warning in warnings:
            self.report({"WARNING"}, warning)
        return action


def named_after(name: str, change: str) -> str:
    """Such as "Walk (mirrored, loop)". Blender cuts a long name, which must not cost it what tells it from others."""
    changes = [change]
    if earlier := _CHANGED_NAME.fullmatch(name):
        name, changes = earlier[1], [*earlier[2].split(", "), change][-MAX_NAMED_CHANGES:]
    suffix = f" ({', '.join(changes)})"
    room = max(0, MAX_NAME_BYTES - len(suffix) - len(".001"))
    return name.encode()[:room].decode(errors="ignore").rstrip() + suffix
