"""Choosing among takes, and restoring the settings that made an action."""

import bpy
from bpy.props import IntProperty

from ..kinetiq_blender.blender.metadata import refinement
from ..kinetiq_blender.blender.metadata.generation import is_untouched, partners_batch, takes_of
from ..kinetiq_blender.blender.metadata.generation_settings import GenerationSettings
from ..kinetiq_blender.blender.rig.armature import check_writable, is_editable
from ..kinetiq_blender.blender.scene.character_settings import CharacterSettings
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.pipeline.settings import OPTIONAL_REFINEMENT
from .cues import add_entry, cue_of, source_of
from .plans import set_corrections
from .revise import ActionOperator
from .styles import set_mixer

BUTTONS = {"generate": "Generate", "regenerate": "Regenerate Range", "extend": "Extend", "restyle": "Restyle"}


class TakeOperator(ActionOperator):
    bl_options = {"UNDO"}

    def play(self, armature: bpy.types.Object, action: bpy.types.Action) -> None:
        from ..kinetiq_blender.blender.action.assign import play
        from ..kinetiq_blender.blender.action.fcurves import FCurves

        for warning in play(armature, FCurves.of(action, armature)):
            self.report({"WARNING"}, warning)

    def drop(self, armature: bpy.types.Object, take: bpy.types.Action) -> None:
        """A take in which the animator has put work only leaves the choice."""
        if is_untouched(take, armature):
            bpy.data.actions.remove(take)
        else:
            take.kinetiq.origin.batch = ""
            self.report({"WARNING"}, f"'{take.name}' stays in the file, as it was edited, renamed or is in use.")


def _takes(context: bpy.types.Context, armature: bpy.types.Object) -> tuple[list[bpy.types.Action], int]:
    """The takes, and the place among them of the one that plays."""
    check_writable(context, armature)
    action = refinement.playing(armature)
    if len(takes := takes_of(action)) < 2:
        raise KinetiqError("There are no other takes. Raise Takes, and generate several at once.")
    return takes, takes.index(action)


def _with_partner(
    context: bpy.types.Context, armature: bpy.types.Object
) -> list[tuple[bpy.types.Object, list[bpy.types.Action], int]]:
    """A partner that plays its half of the same take has its own takes chosen alike."""
    found, origin = [(armature, *_takes(context, armature))], refinement.playing(armature).kinetiq.origin
    for other in (each for each in context.scene.objects if each.type == "ARMATURE" and is_editable(each)):
        action = refinement.playing(other)
        twin = action and (action.kinetiq.origin.batch, action.kinetiq.origin.take)
        if twin == (partners_batch(origin.batch), origin.take) and len(takes := takes_of(action)) > 1:
            return [*found, (other, takes, takes.index(action))]
    return found


class KINETIQ_OT_next_take(TakeOperator, bpy.types.Operator):
    """Play another take"""

    bl_idname = "kinetiq.next_take"
    bl_label = "Next Take"

    step: IntProperty(name="Step", description="-1 goes to the one before", default=1, options={"SKIP_SAVE"})

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        for owner, takes, place in _with_partner(context, armature):
            self.play(owner, takes[(place + self.step) % len(takes)])


class KINETIQ_OT_keep_take(TakeOperator, bpy.types.Operator):
    """Keep this take, and delete the others"""

    bl_idname = "kinetiq.keep_take"
    bl_label = "Keep"

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        for owner, takes, place in _with_partner(context, armature):
            takes.pop(place).kinetiq.origin.batch = ""
            for take in takes:
                self.drop(owner, take)


class KINETIQ_OT_discard_take(TakeOperator, bpy.types.Operator):
    """Delete this take, and play the next"""

    bl_idname = "kinetiq.discard_take"
    bl_label = "Discard"

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        for owner, takes, place in _with_partner(context, armature):
            self.play(owner, takes[(place + 1) % len(takes)])
            self.drop(owner, takes[place])


class KINETIQ_OT_restore_settings(TakeOperator, bpy.types.Operator):
    """Put the prompt, seed, style, options and cues that made this action back in the sidebar, to make it again"""

    bl_idname = "kinetiq.restore_settings"
    bl_label = "Restore Settings"

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        check_writable(context, armature)
        action = refinement.playing(armature)
        if not action or not action.kinetiq.origin.recipe:
            raise KinetiqError("This action has no settings to restore. Choose one that was generated.")
        asked, source = GenerationSettings.from_json(action.kinetiq.origin.recipe), action.kinetiq.origin.source
        settings = CharacterSettings(context.scene, armature)
        _restore_common(context.scene, asked)
        if asked.operator != "restyle":
            leader = CharacterSettings(context.scene, self._select_cast(context, asked) or armature)
            _restore_prompts(leader, asked)
            _restore_options(leader, asked)
            self._restore_cues(settings, asked)
        if source:
            self.play(armature, source)
        elif asked.operator != "generate":
            self.report({"WARNING"}, "The action that this one was made from has been deleted.")
        self.report({"INFO"}, f"Press {BUTTONS[asked.operator]} to make '{action.name}' again")

    def _select_cast(self, context: bpy.types.Context, asked: GenerationSettings) -> bpy.types.Object | None:
        """Both characters of a shot for two. Gives the one that had the prompt."""
        cast = [context.view_layer.objects.get(name) for name in asked.cast]
        if not (cast and all(cast)):
            if cast:
                self.report({"WARNING"}, "One of the two characters was renamed or deleted. Select both again.")
            return None
        for each in context.view_layer.objects:
            each.select_set(each in cast)
        context.view_layer.objects.active, context.scene.kinetiq.keep = cast[0], asked.keep
        return cast[0]

    def _restore_cues(self, settings: CharacterSettings, asked: GenerationSettings) -> None:
        """Other cues stay in the list, turned off."""
        missing = list(asked.cues)
        for entry in settings.entries("cues"):
            entry.enabled = (cue := cue_of(entry)) in missing
            if entry.enabled:
                missing.remove(cue)
        for cue in missing:
            if not source_of(add_entry(settings, cue)) and cue.source:
                self.report({"WARNING"}, f"{cue.label} was renamed or deleted. Choose it again under Cues.")
        if asked.cues:
            settings.set(use_cues=True)


def _restore_common(scene: bpy.types.Scene, asked: GenerationSettings) -> None:
    settings = scene.kinetiq
    settings.seed = asked.seed
    for name, each in OPTIONAL_REFINEMENT.items():
        setattr(settings, name, asked.refinement.get(name, each.default))
    set_mixer(settings.styling, asked.styling)
    if asked.operator in {"regenerate", "extend"}:
        settings.keep_style = False  # the Style panel now has what was used


def _restore_prompts(settings: CharacterSettings, asked: GenerationSettings) -> None:
    if asked.is_list:
        for place in reversed(settings.places("prompts")):
            settings.remove("prompts", place)
        for place, (text, seconds) in enumerate(asked.prompts):
            entry = settings.add("prompts")
            entry.text, entry.seconds = text, seconds
            if place in dict(asked.own_stylings):
                entry.use_styling = True
                set_mixer(entry.styling, asked.styling_of(place))
    else:
        settings.set(prompt=asked.prompts[0][0], seconds=asked.prompts[0][1])
    if asked.operator == "generate":
        settings.set(use_prompts=asked.is_list)
    set_corrections(settings, [text for text, _ in asked.prompts], asked.plans)


def _restore_options(settings: CharacterSettings, asked: GenerationSettings) -> None:
    settings.set(takes=asked.takes, use_scene=asked.use_scene, fit_length=asked.fit_length)
    for name in ("steps", "guidance"):
        value = getattr(asked, name)
        settings.set(**{f"use_{name}": value is not None} | ({} if value is None else {name: value}))
    if asked.operator == "generate":
        is_pinned = settings.get("use_first_frame") or asked.is_list or bool(asked.cues)
        settings.set(use_first_frame=is_pinned, loop=asked.loop, first_frame=asked.first_frame)
        settings.scene.frame_set(asked.first_frame)
    elif asked.last_frame is not None:
        settings.set(regenerate_start=asked.first_frame, regenerate_end=asked.last_frame)


classes = (KINETIQ_OT_next_take, KINETIQ_OT_keep_take, KINETIQ_OT_discard_take, KINETIQ_OT_restore_settings)
