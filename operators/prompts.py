"""The list of prompts, its markers, and the examples."""

import bpy
from bpy.props import IntProperty, StringProperty

from ..kinetiq_blender.blender.scene.markers import marked_timing, show_prompts
from ..kinetiq_blender.errors import KinetiqError


def listed_prompts(scene: bpy.types.Scene) -> tuple[tuple[str, float], ...]:
    """Texts with their seconds. There are none while the list is turned off."""
    settings = scene.kinetiq
    return tuple((entry.text, entry.seconds) for entry in settings.prompts) if settings.use_prompts else ()


def show_markers(scene: bpy.types.Scene, first_frame: int | None = None) -> None:
    if first_frame is None:
        first_frame = scene.kinetiq.first_frame if scene.kinetiq.use_first_frame else scene.frame_current
    show_prompts(scene, listed_prompts(scene), first_frame)


def pin_start(scene: bpy.types.Scene, frame: int) -> None:
    """Markers and cues are on the scene's frames, so the motion must no longer move with the playhead."""
    if not scene.kinetiq.use_first_frame:
        scene.kinetiq.first_frame, scene.kinetiq.use_first_frame = frame, True


class PromptOperator:
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        settings = context.scene.kinetiq
        return 0 <= settings.active_prompt < len(settings.prompts)


class KINETIQ_OT_add_prompt(bpy.types.Operator):
    """Add a prompt to the end of the list. The first is the one in the Generate panel"""

    bl_idname = "kinetiq.add_prompt"
    bl_label = "Add Prompt"
    bl_options = {"INTERNAL", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.kinetiq
        pin_start(context.scene, context.scene.frame_current)
        entry = settings.prompts.add()
        if len(settings.prompts) == 1:
            entry.text, entry.seconds = settings.prompt, settings.seconds
        settings.active_prompt, settings.use_prompts = len(settings.prompts) - 1, True
        return {"FINISHED"}


class KINETIQ_OT_remove_prompt(PromptOperator, bpy.types.Operator):
    """Remove the highlighted prompt"""

    bl_idname = "kinetiq.remove_prompt"
    bl_label = "Remove Prompt"

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.kinetiq
        settings.prompts.remove(settings.active_prompt)
        settings.active_prompt = max(0, min(settings.active_prompt, len(settings.prompts) - 1))
        show_markers(context.scene)
        return {"FINISHED"}


class KINETIQ_OT_move_prompt(PromptOperator, bpy.types.Operator):
    """Play the highlighted prompt earlier or later"""

    bl_idname = "kinetiq.move_prompt"
    bl_label = "Move Prompt"

    step: IntProperty(default=1)

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.kinetiq
        place = max(0, min(settings.active_prompt + self.step, len(settings.prompts) - 1))
        settings.prompts.move(settings.active_prompt, place)
        settings.active_prompt = place
        show_markers(context.scene)
        return {"FINISHED"}


class KINETIQ_OT_read_markers(PromptOperator, bpy.types.Operator):
    """Take the start and the lengths from where you have dragged the prompts' markers"""

    bl_idname = "kinetiq.read_markers"
    bl_label = "Timing from Markers"

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.kinetiq
        try:
            first, lengths_s = marked_timing(context.scene, len(settings.prompts))
        except KinetiqError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        settings.first_frame, settings.use_first_frame = first, True
        for entry, seconds in zip(settings.prompts, lengths_s, strict=True):
            entry.seconds = seconds
        return {"FINISHED"}


class KINETIQ_OT_use_prompt(bpy.types.Operator):
    """Use this prompt"""

    bl_idname = "kinetiq.use_prompt"
    bl_label = "Use Prompt"
    bl_options = {"INTERNAL", "UNDO"}

    text: StringProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.kinetiq
        if settings.use_prompts and PromptOperator.poll(context):
            settings.prompts[settings.active_prompt].text = self.text
        else:
            settings.prompt = self.text
        return {"FINISHED"}


classes = (
    KINETIQ_OT_add_prompt,
    KINETIQ_OT_remove_prompt,
    KINETIQ_OT_move_prompt,
    KINETIQ_OT_read_markers,
    KINETIQ_OT_use_prompt,
)
