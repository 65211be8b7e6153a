"""Following what a warning suggests."""

import bpy
from bpy.props import BoolProperty, FloatProperty, StringProperty

from ..kinetiq_blender.blender.metadata.generation_settings import GenerationSettings
from ..kinetiq_blender.blender.metadata.refinement import playing
from ..kinetiq_blender.blender.scene.character_settings import CharacterSettings, character_settings
from ..kinetiq_blender.constraints.limits import MAX_SECONDS
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.plan.suggestions import Suggestion, without
from .base import refuse
from .properties import UNSAVED


def _prompt_fields(settings: CharacterSettings) -> list[tuple[bpy.types.PropertyGroup, str]]:
    """The holder and the name of each prompt that Generate would use."""
    listed = [(entry, "text") for entry in settings.entries("prompts")] if settings.listed_prompts() else []
    return listed or [(settings.holder("prompt"), "prompt")]


def _asked(settings: CharacterSettings) -> GenerationSettings:
    return GenerationSettings.from_json(playing(settings.armature).kinetiq.origin.recipe)


def is_open_to(settings: CharacterSettings, suggestion: Suggestion, is_of_take: bool) -> bool:
    """Whether it would change the take's or the sidebar's prompts, and leave some words."""
    try:
        texts = [text for text, _ in _asked(settings).prompts] if is_of_take else []
    except KinetiqError:
        return False
    texts = texts or [getattr(*field) for field in _prompt_fields(settings)]
    return suggestion.kind != "without" or any(without(text, suggestion.words) not in ("", text) for text in texts)


class KINETIQ_OT_follow_suggestion(bpy.types.Operator):
    """Make this change. Under a take's warning, also generate the take again"""

    bl_idname = "kinetiq.follow_suggestion"
    bl_label = "Follow Suggestion"
    bl_options = {"INTERNAL", "UNDO"}

    kind: StringProperty(**UNSAVED)
    words: StringProperty(**UNSAVED)
    seconds: FloatProperty(**UNSAVED)
    again: BoolProperty(**UNSAVED)

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = character_settings(context)
        if not self.again:
            self._change(settings)
            return {"FINISHED"}
        try:
            asked = _asked(settings)
            bpy.ops.kinetiq.restore_settings()
            self._change(settings, asked)
            getattr(bpy.ops.kinetiq, asked.operator)("INVOKE_DEFAULT", True)
        except (KinetiqError, RuntimeError) as error:
            return refuse(self, KinetiqError(str(error).removeprefix("Error: ").strip()))
        return {"FINISHED"}

    def _change(self, settings: CharacterSettings, asked: GenerationSettings | None = None) -> None:
        settings.take_over()
        is_single = asked and not asked.is_list
        fields = [(settings.holder("prompt"), "prompt")] if is_single else _prompt_fields(settings)
        if self.kind == "seed":
            bpy.ops.kinetiq.new_seed()
        elif self.kind == "without":
            for holder, name in fields:
                setattr(holder, name, without(getattr(holder, name), self.words) or getattr(holder, name))
        elif self.kind == "prompt":
            holder, name = fields[0] if len(fields) == 1 else (settings.active("prompts"), "text")
            setattr(holder, name, self.words)
        elif asked and asked.last_frame is not None:
            render = settings.scene.render
            settings.set(regenerate_end=asked.first_frame + round(self.seconds * render.fps / render.fps_base) - 1)
        else:
            # A step's words may differ from the prompt's, which they are taken from.
            step = set(self.words.lower().split())
            holder, _ = max(fields, key=lambda field: len(step & set(getattr(*field).lower().split())))
            holder.seconds = min(self.seconds, MAX_SECONDS)


classes = (KINETIQ_OT_follow_suggestion,)
