"""A character's list of prompts, its markers, and the examples."""

import bpy
from bpy.props import IntProperty, StringProperty

from ..kinetiq_blender.blender.rig.armature import find_armature
from ..kinetiq_blender.blender.scene.character_settings import CharacterSettings, character_settings
from ..kinetiq_blender.blender.scene.markers import marked_timing, show_prompts
from ..kinetiq_blender.errors import KinetiqError


def show_markers(settings: CharacterSettings, first_frame: int | None = None) -> None:
    """The timeline shows one list at a time: this character's, if it has one."""
    if first_frame is None:
        first_frame = settings.get("first_frame") if settings.get("use_first_frame") else settings.scene.frame_current
    if settings.entries("prompts"):
        show_prompts(settings.scene, settings.listed_prompts(), first_frame)


def pin_start(settings: CharacterSettings, frame: int) -> None:
    """Markers and cues are on the scene's frames, so the motion must no longer move with the playhead."""
    if not settings.get("use_first_frame"):
        settings.set(first_frame=frame, use_first_frame=True)


class PromptOperator:
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(character_settings(context).entries("prompts"))


class KINETIQ_OT_add_prompt(bpy.types.Operator):
    """Add a prompt to the end of this character's list. The first is the one in the Generate panel"""

    bl_idname = "kinetiq.add_prompt"
    bl_label = "Add Prompt"
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a character")
        return find_armature(context) is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = character_settings(context)
        pin_start(settings, context.scene.frame_current)
        entry = settings.add("prompts")
        if len(settings.entries("prompts")) == 1:
            entry.text, entry.seconds = settings.get("prompt"), settings.get("seconds")
        settings.set(use_prompts=True)
        return {"FINISHED"}


class KINETIQ_OT_highlight_prompt(PromptOperator, bpy.types.Operator):
    """Edit this prompt"""

    bl_idname = "kinetiq.highlight_prompt"
    bl_label = "Highlight Prompt"

    place: IntProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.kinetiq.active_prompt = self.place
        return {"FINISHED"}


class KINETIQ_OT_remove_prompt(PromptOperator, bpy.types.Operator):
    """Remove the highlighted prompt"""

    bl_idname = "kinetiq.remove_prompt"
    bl_label = "Remove Prompt"

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = character_settings(context)
        settings.remove("prompts", settings.active_place("prompts") or 0)
        show_prompts(context.scene, (), 0)
        show_markers(settings)
        return {"FINISHED"}


class KINETIQ_OT_move_prompt(PromptOperator, bpy.types.Operator):
    """Play the highlighted prompt earlier or later"""

    bl_idname = "kinetiq.move_prompt"
    bl_label = "Move Prompt"

    step: IntProperty(default=1)

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings, shared = character_settings(context), context.scene.kinetiq
        places, place = settings.places("prompts"), settings.active_place("prompts") or 0
        shared.active_prompt = places[max(0, min(places.index(place) + self.step, len(places) - 1))]
        shared.prompts.move(place, shared.active_prompt)
        show_markers(settings)
        return {"FINISHED"}


class KINETIQ_OT_show_markers(PromptOperator, bpy.types.Operator):
    """Put a marker in the timeline for each of this character's prompts, to drag them"""

    bl_idname = "kinetiq.show_markers"
    bl_label = "Show as Markers"

    def execute(self, context: bpy.types.Context) -> set[str]:
        show_markers(character_settings(context))
        return {"FINISHED"}


class KINETIQ_OT_read_markers(PromptOperator, bpy.types.Operator):
    """Take the start and the lengths from where you have dragged the prompts' markers"""

    bl_idname = "kinetiq.read_markers"
    bl_label = "Timing from Markers"

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = character_settings(context)
        try:
            first, lengths_s = marked_timing(context.scene, [entry.text for entry in settings.entries("prompts")])
        except KinetiqError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        settings.set(first_frame=first, use_first_frame=True)
        for entry, seconds in zip(settings.entries("prompts"), lengths_s, strict=True):
            entry.seconds = seconds
        return {"FINISHED"}


class KINETIQ_OT_use_prompt(bpy.types.Operator):
    """Use this prompt"""

    bl_idname = "kinetiq.use_prompt"
    bl_label = "Use Prompt"
    bl_options = {"INTERNAL", "UNDO"}

    text: StringProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = character_settings(context)
        if settings.listed_prompts():
            settings.active("prompts").text = self.text
        else:
            settings.set(prompt=self.text)
        return {"FINISHED"}


classes = (
    KINETIQ_OT_add_prompt,
    KINETIQ_OT_highlight_prompt,
    KINETIQ_OT_remove_prompt,
    KINETIQ_OT_move_prompt,
    KINETIQ_OT_show_markers,
    KINETIQ_OT_read_markers,
    KINETIQ_OT_use_prompt,
)
