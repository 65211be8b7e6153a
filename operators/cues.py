"""Adding and removing the key poses, targets, waypoints, paths and looks that direct a generation."""

from dataclasses import fields
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ..kinetiq_blender.blender.metadata import refinement
from ..kinetiq_blender.blender.metadata.generation_settings import FROM_ACTIONS, IN_SCENE, KINDS, Cue
from ..kinetiq_blender.blender.rig.armature import active_armature, check_readable, find_armature, selected_beside
from ..kinetiq_blender.blender.scene.character_settings import CharacterSettings, character_settings, left_behind
from ..kinetiq_blender.blender.scene.timeline import scene_fps
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.hands.settings import HandPoseSettings
from ..kinetiq_blender.rigs.roles import ARM, LEG, SIDES, SPINE, role_label, sided
from .base import refuse
from .prompts import pin_start
from .properties import property_of

# Saved files hold each role's place in this list, so new ones go at the end.
TARGET_ROLES = (*SPINE, *(role for side in SIDES for role in sided(side, ARM + LEG)))
KIND_HINTS = {
    "KEYS": ("KEYFRAME_HLT", "Pass through the pose on every keyed frame of the character's action"),
    "POSE": ("ARMATURE_DATA", "Pass through the pose that the character's action has at the playhead"),
    "TARGET": ("EMPTY_ARROWS", "Bring one joint to an empty, at the playhead"),
    "WAYPOINT": ("TRACKER", "Stand over an empty, at the playhead"),
    "PATH": ("CURVE_BEZCURVE", "Travel along a curve: the selected one, or a new one"),
    "LOOK": ("HIDE_OFF", "Look at an object or a character, from the playhead on: the selected one, or a new empty"),
    "HAND": ("VIEW_PAN", "Give a hand a shape, such as a fist, from the playhead on"),
    "HOLD": ("CON_CHILDOF", "Hold the selected object, from the playhead on. After the start, it is picked up"),
    "GO_TO": ("FORWARD", "Be at the selected object by the playhead"),
    "SIT_ON": ("TRIA_DOWN_BAR", "Be seated on the selected object by the playhead"),
    "LEAN_ON": ("TRIA_RIGHT_BAR", "Lean a hand on the selected object by the playhead"),
    "LIE_ON": ("ALIGN_BOTTOM", "Lie on the selected object by the playhead"),
    "STEP_ONTO": ("TRIA_UP_BAR", "Stand on the selected object by the playhead"),
    "TOUCH": ("SNAP_FACE", "Touch the selected object at the playhead"),
    "PICK_UP": ("EXPORT", "Go to the selected object, and pick it up at the playhead"),
    "OPEN": ("MOD_BUILD", "Take the selected door's handle at the playhead, and open it"),
}
HELD = ("TARGET", "WAYPOINT", "GO_TO", "SIT_ON", "LEAN_ON", "LIE_ON", "STEP_ONTO", "TOUCH")
"""These can be kept up until a later frame."""
OVER_A_RANGE = ("PATH", "LOOK", "HAND", "HOLD")
_PLAIN_FIELDS = [field.name for field in fields(Cue) if field.name not in {"source", "last"}]


def kind_property(**options: Any) -> Any:
    items = [
        (kind, label, KIND_HINTS[kind][1], KIND_HINTS[kind][0], place)
        for place, (kind, label) in enumerate(KINDS.items())
    ]
    return EnumProperty(name="Kind", items=items, **options)


def role_property(**options: Any) -> Any:
    items = [(role, role_label(role).title(), "") for role in TARGET_ROLES]
    return EnumProperty(name="Joint", items=items, default="rightHand", **options)


def hand_property(name: str, **options: Any) -> Any:
    """A cue's "shape" or "hand"."""
    return property_of(HandPoseSettings.declared()[name], default=getattr(Cue, name), **options)


def source_of(entry: Any) -> bpy.types.ID | None:
    return entry.action if entry.kind in FROM_ACTIONS else entry.object


def has_last_frame(entry: Any) -> bool:
    return bool(entry.kind in OVER_A_RANGE or (entry.hold and (entry.kind in HELD or entry.kind not in IN_SCENE)))


def cue_of(entry: Any) -> Cue:
    """An entry of the sidebar's list, by value."""
    source, last = source_of(entry), entry.last if has_last_frame(entry) else entry.first
    return Cue(
        source=source.name if source else "", last=last, **{name: getattr(entry, name) for name in _PLAIN_FIELDS}
    )


def add_entry(settings: CharacterSettings, cue: Cue) -> Any:
    """The entry has no action or object if the one that the cue names is gone."""
    entry = settings.add("cues")
    for name in _PLAIN_FIELDS:
        setattr(entry, name, getattr(cue, name))
    entry.last, entry.hold = cue.last, cue.last != cue.first
    if cue.kind in FROM_ACTIONS:
        entry.action = bpy.data.actions.get(cue.source)
    else:
        entry.object = settings.scene.objects.get(cue.source)
    return entry


class KINETIQ_OT_add_cue(bpy.types.Operator):
    """Add something that the motion must do"""

    bl_idname = "kinetiq.add_cue"
    bl_label = "Add Cue"
    bl_options = {"UNDO"}

    kind: kind_property(options={"SKIP_SAVE"})
    role: role_property(options={"SKIP_SAVE"})
    shape: hand_property(name="shape", options={"SKIP_SAVE"})
    hand: hand_property(name="hand", options={"SKIP_SAVE"})
    source: StringProperty(
        name="Source", description="The action or object to use, in place of the usual one", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, _context: bpy.types.Context, properties: Any) -> str:
        return KIND_HINTS[properties.kind][1]

    def execute(self, context: bpy.types.Context) -> set[str]:
        scene, settings = context.scene, character_settings(context)
        try:
            armature = active_armature(context)
            source = self._action(armature) if self.kind in FROM_ACTIONS else self._object(context, armature)
        except KinetiqError as error:
            return refuse(self, error)
        pin_start(settings, round(source.frame_range[0]) if source and self.kind == "KEYS" else scene.frame_start)
        entry = settings.add("cues")
        entry.kind, entry.role, entry.shape, entry.hand = self.kind, self.role, self.shape, self.hand
        entry.first = entry.last = scene.frame_current
        setattr(entry, "action" if self.kind in FROM_ACTIONS else "object", source)
        if self.kind in OVER_A_RANGE:
            seconds = sum(seconds for _, seconds in settings.listed_prompts()) or settings.get("seconds")
            entry.last = settings.get("first_frame") + round(seconds * scene_fps(scene)) - 1
            if self.kind == "PATH":
                entry.first, entry.use_heading = settings.get("first_frame"), True
            entry.last = max(entry.first, entry.last)
        settings.set(use_cues=True)
        return {"FINISHED"}

    def _action(self, armature: bpy.types.Object) -> bpy.types.Action:
        action = bpy.data.actions.get(self.source) if self.source else refinement.playing(armature)
        if not action:
            cause = f"There is no action named '{self.source}'" if self.source else f"'{armature.name}' has no action"
            raise KinetiqError(f"{cause}. Pose the character and insert keys first.")
        return action

    def _object(self, context: bpy.types.Context, armature: bpy.types.Object) -> bpy.types.Object | None:
        from ..kinetiq_blender.blender.rig.read import read_rig
        from ..kinetiq_blender.blender.scene import cue_objects

        if self.kind == "HAND":
            return None
        if self.source:
            if not (named := context.scene.objects.get(self.source)):
                raise KinetiqError(f"This scene has no object named '{self.source}'. Name one of its objects.")
            return named
        if self.kind in IN_SCENE:
            if not (beside := selected_beside(context, armature)):
                raise KinetiqError(f"No object is selected for {KINDS[self.kind]}. Select it with the character.")
            return beside[0]
        taken = {entry.object for entry in character_settings(context).entries("cues")}
        curves = [each for each in context.selected_objects if each.type == "CURVE" and each not in taken]
        if self.kind == "PATH" and curves:
            return curves[0]
        if self.kind == "LOOK" and (
            others := [each for each in selected_beside(context, armature) if each not in taken]
        ):
            return others[0]
        if self.kind == "HOLD":
            if not (beside := selected_beside(context, armature)):
                raise KinetiqError("No object is selected to hold. Select it together with the character.")
            return beside[0]
        check_readable(context, armature)
        rig = read_rig(context, armature, with_body=False)
        if self.kind == "TARGET":
            handle = cue_objects.add_target(context, armature, rig, self.role)
        else:
            adders = {"PATH": cue_objects.add_path, "LOOK": cue_objects.add_look_target}
            handle = adders.get(self.kind, cue_objects.add_waypoint)(context, armature, rig)
        if context.mode == "OBJECT":  # ready to be moved
            for each in context.selected_objects:
                each.select_set(False)
            handle.select_set(True)
            context.view_layer.objects.active = handle
        return handle


class KINETIQ_OT_remove_cue(bpy.types.Operator):
    """Remove the highlighted cue from the list. Its action, empty or curve stays"""

    bl_idname = "kinetiq.remove_cue"
    bl_label = "Remove Cue"
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(character_settings(context).entries("cues"))

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings, objects = character_settings(context), context.view_layer.objects
        is_selected = objects.active and objects.active == settings.active("cues").object
        if is_selected and settings.armature and settings.armature.name in objects:
            objects.active = settings.armature  # for which the object stood until now
        settings.remove("cues", settings.active_place("cues") or 0)
        return {"FINISHED"}


class KINETIQ_OT_take_over(bpy.types.Operator):
    """Give this character the cues and listed prompts of characters that are no longer in the scene"""

    bl_idname = "kinetiq.take_over"
    bl_label = "Take Over from Deleted Character"
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(find_armature(context) and left_behind(context.scene))

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = character_settings(context)
        for entry in left_behind(context.scene):
            former = entry.character and entry.character.kinetiq
            pin_start(settings, former.first_frame if former else context.scene.frame_start)
            entry.character = settings.armature
        return {"FINISHED"}


classes = (KINETIQ_OT_add_cue, KINETIQ_OT_remove_cue, KINETIQ_OT_take_over)
