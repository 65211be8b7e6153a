"""What the operators on the active action share."""

import re
from typing import TYPE_CHECKING, Any

import bpy

from ..kinetiq_blender.blender.rig.armature import active_armature, check_writable, still_there
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from .base import JobOperator, refuse

if TYPE_CHECKING:
    from ..kinetiq_blender.blender.action.read import SampledAction
    from ..kinetiq_blender.motion.clip import Clip

MAX_NAME_BYTES = 63
MAX_NAMED_CHANGES = 3
_CHANGED_NAME = re.compile(r"(.+) \(([a-z, ]+)\)(\.\d+)?")


class ActionOperator:
    """Subclasses do their short work in `run`, which raises KinetiqError only before it has changed anything."""

    bl_options = {"REGISTER", "UNDO"}
    report: Any

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            self.run(context, active_armature(context))
        except KinetiqError as error:
            return refuse(self, error)
        return {"FINISHED"}


class EditOperator(JobOperator):
    """A job that reads the active action, and writes a changed copy of it."""

    bl_options = {"REGISTER", "UNDO"}

    def read(self, context: bpy.types.Context) -> Steps["SampledAction"]:
        from ..kinetiq_blender.blender.action.read import sample_action

        armature = active_armature(context)
        check_writable(context, armature)
        self._uid = armature.session_uid
        return sample_action.sliced(context, armature)

    def armature(self, context: bpy.types.Context) -> bpy.types.Object:
        """The one that was read."""
        return still_there(context, self._uid)

    def write(
        self, context: bpy.types.Context, sampled: "SampledAction", clip: "Clip", name: str, *others: "SampledAction"
    ) -> Steps[bpy.types.Action]:
        """Play the clip as a new action, and keep the one that was sampled. The clip may mix it with `others`."""
        from ..kinetiq_blender.blender.action.edited_copy import write_copy

        action, warnings = yield from write_copy.sliced(context, self.armature(context), sampled, clip, name, others)
        self.warn(*warnings)
        return action


def add_as_layer(
    operator: Any, armature: bpy.types.Object, sampled: "SampledAction", clip: "Clip", change: str
) -> Steps[bpy.types.Action]:
    """Have the armature play the clip through a new layer, which is named after the operator."""
    from ..kinetiq_blender.blender.action.additive import write_layer

    name, label = named_after(sampled.action_name, f"{change} layer"), type(operator).bl_label
    action, warnings = yield from write_layer(bpy.context, armature, sampled, clip, name, label)
    operator.report({"INFO"}, f"Added '{action.name}' to the NLA. Its influence is in the Edit panel")
    operator.warn(*warnings)
    return action


def named_after(name: str, change: str) -> str:
    """Such as "Walk (mirrored, loop)". Blender cuts a long name, which must not cost it what tells it from others."""
    changes = [change]
    if earlier := _CHANGED_NAME.fullmatch(name):
        name, changes = earlier[1], [*earlier[2].split(", "), change][-MAX_NAMED_CHANGES:]
    suffix = f" ({', '.join(changes)})"
    room = max(0, MAX_NAME_BYTES - len(suffix) - len(".001"))
    return name.encode()[:room].decode(errors="ignore").rstrip() + suffix
