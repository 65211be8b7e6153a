"""Motion from another armature or a file onto the active armature."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..kinetiq_blender.blender import animate, record, source
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.formats.registry import READERS
from .revise import ActionOperator


def _shared_properties() -> dict[str, Any]:
    return {
        "filepath": StringProperty(
            name="File", description="A motion file to take", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"}
        ),
        "action": StringProperty(
            name="Animation",
            description="Which of the source's animations, if not the active or first one",
            options={"SKIP_SAVE"},
        ),
        "raw": BoolProperty(name="Raw", description="Leave out refinement, such as planting the feet"),
    }


class _Retarget(ActionOperator):
    action: str
    filepath: str
    raw: bool

    def read(self, context: bpy.types.Context, target: bpy.types.Object) -> source.Source:
        return source.from_file(context, Path(bpy.path.abspath(self.filepath)), self.action or None)

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        animate.check(context, armature)
        motion = self.read(context, armature)
        name = f"{motion.name} on {armature.name}"
        result = animate.animate(context, armature, motion.clip, name, self.raw, motion.adjustments)
        if refinement := result.report.refinement:
            before = record.values_of(refinement.before)
            record.store_quality(result.action, refinement.after, context.scene.frame_current, before)
        self.report({"INFO"}, f"Retargeted as '{result.action.name}'")
        for warning in (*motion.notes, *result.warnings):
            self.report({"WARNING"}, warning)


class KINETIQ_OT_retarget(_Retarget, bpy.types.Operator):
    """Put another armature's motion on the selected character, as a new action that starts at the playhead"""

    bl_idname = "kinetiq.retarget"
    bl_label = "Retarget"

    __annotations__ = _shared_properties() | {
        "source": StringProperty(name="Source", description="The armature to take from", options={"SKIP_SAVE"})
    }

    def read(self, context: bpy.types.Context, target: bpy.types.Object) -> source.Source:
        if self.filepath and self.source:
            raise KinetiqError("Both a source armature and a file were given. Give one of them.")
        if self.filepath:
            return super().read(context, target)
        return source.from_armature(context, self._armature(context, target), self.action or None)

    def _armature(self, context: bpy.types.Context, target: bpy.types.Object) -> bpy.types.Object:
        """The one named, or else the sidebar's, or else the other one that is selected."""
        if self.source:
            chosen = bpy.data.objects.get(self.source)
            if chosen is None or chosen.type != "ARMATURE":
                raise KinetiqError(f"There is no armature named '{self.source}'. Name an animated armature.")
        else:
            others = [each for each in context.selected_objects if each.type == "ARMATURE" and each != target]
            chosen = context.scene.kinetiq_source or (others[0] if len(others) == 1 else None)
        if chosen is None:
            raise KinetiqError(
                "There is nothing to retarget. Choose a source armature in the Retarget panel, or a file."
            )
        if chosen == target:
            raise KinetiqError(f"'{target.name}' is both source and target. Select the character that is to move.")
        return chosen


class KINETIQ_OT_retarget_file(_Retarget, bpy.types.Operator):
    """Put the motion in a file on the selected character, as a new action that starts at the playhead"""

    bl_idname = "kinetiq.retarget_file"
    bl_label = "Retarget File"
    bl_options = {"INTERNAL", "UNDO"}

    __annotations__ = _shared_properties() | {
        "filter_glob": StringProperty(default=";".join(f"*{end}" for end in (".fbx", *READERS)), options={"HIDDEN"})
    }

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


classes = (KINETIQ_OT_retarget, KINETIQ_OT_retarget_file)
