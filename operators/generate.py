"""From a prompt to an action on the active armature."""

import secrets
from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty

from ..kinetiq_blender.blender import animate, record
from ..kinetiq_blender.blender.armature import active_armature
from ..kinetiq_blender.blender.backend import chosen_backend, link
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.motion.clip import Clip
from ..kinetiq_blender.protocol import limits
from ..kinetiq_blender.protocol.link import Call
from .job import JobOperator

NEW_SEEDS = 100_000  # few enough digits to read out to a colleague


def request_properties(**options: Any) -> dict[str, Any]:
    """For the sidebar and the operator alike. Limits are soft, because Blender clamps to hard ones without a word."""
    return {
        "prompt": StringProperty(name="Prompt", description="What the character does, in English", **options),
        "seconds": FloatProperty(
            name="Length",
            description="Length of the motion, in seconds",
            default=limits.DEFAULT_SECONDS,
            soft_min=limits.MIN_SECONDS,
            soft_max=limits.MAX_SECONDS,
            step=50,
            precision=1,
            unit="TIME_ABSOLUTE",
            **options,
        ),
        "seed": IntProperty(
            name="Seed", description="The same prompt, length and seed give the same motion", soft_min=0, **options
        ),
    }


class KINETIQ_OT_generate(JobOperator, bpy.types.Operator):
    """Animate the selected character from the prompt, as a new action that starts at the playhead"""

    bl_idname = "kinetiq.generate"
    bl_label = "Generate"
    bl_options = {"UNDO"}

    __annotations__ = request_properties(options={"SKIP_SAVE"})

    def start(self, context: bpy.types.Context) -> Call[Clip]:
        armature = active_armature(context)
        self._prompt = limits.check_prompt(self._given(context, "prompt"))
        seconds = limits.check_seconds(self._given(context, "seconds"))
        seed = limits.check_seed(self._given(context, "seed"))
        animate.check(context, armature)
        self._armature_uid, self._frame = armature.session_uid, context.scene.frame_current
        return link.generate(chosen_backend(context), [self._prompt], seconds, seed)

    def finish(self, context: bpy.types.Context, result: Clip) -> None:
        # Meanwhile the animator may have renamed or deleted the rig, pressed undo, or moved the playhead.
        armature = next((each for each in context.scene.objects if each.session_uid == self._armature_uid), None)
        if armature is None:
            raise KinetiqError("The character is no longer in this scene. Select one and press Generate again.")
        if context.scene.frame_current != self._frame:
            context.scene.frame_set(self._frame)
        outcome = animate.animate(context, armature, result, self._prompt)
        if refinement := outcome.report.refinement:
            record.store_quality(outcome.action, refinement.after, self._frame, record.values_of(refinement.before))
        record.store_contacts(outcome.action, outcome.clip, outcome.clip.contacts, self._frame)
        first, last = outcome.action.frame_range
        self.report({"INFO"}, f"Generated '{outcome.action.name}' on frames {first:.0f} to {last:.0f}")
        for warning in outcome.warnings:
            self.report({"WARNING"}, warning)

    def _given(self, context: bpy.types.Context, name: str) -> Any:
        """What the caller leaves out comes from the sidebar."""
        return getattr(self if self.properties.is_property_set(name) else context.scene.kinetiq, name)


class KINETIQ_OT_new_seed(bpy.types.Operator):
    """Pick another seed, for another take of the same prompt"""

    bl_idname = "kinetiq.new_seed"
    bl_label = "New Seed"
    bl_options = {"INTERNAL", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.kinetiq
        settings.seed = (settings.seed + 1 + secrets.randbelow(NEW_SEEDS - 1)) % NEW_SEEDS
        return {"FINISHED"}


classes = (KINETIQ_OT_generate, KINETIQ_OT_new_seed)
