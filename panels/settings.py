"""The sidebar's settings, which are saved with the scene and with each character."""

from contextlib import suppress
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ..kinetiq_blender.blender.metadata import version
from ..kinetiq_blender.blender.scene.character_settings import (
    OWN,
    CharacterSettings,
    character_settings,
    give_to_characters,
)
from ..kinetiq_blender.constraints import limits
from ..kinetiq_blender.constraints.settings import STYLE_WEIGHT
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.hands.settings import HoldSettings
from ..operators.cues import hand_property, kind_property, role_property
from ..operators.generate import keep_property, request_properties
from ..operators.prompts import show_markers
from ..operators.properties import property_of
from ..operators.refine_settings import floor_properties, layer_properties, scope_properties
from ..operators.styles import gender_property, set_mixer, styling_in
from ..operators.train_style import training_properties

FIRST_VERSION = 1
NEW_PROMPT_S = 3.0
OVERRIDABLE = {"override": {"LIBRARY_OVERRIDABLE"}}


def format_version() -> Any:
    """The default is for a group that was never stamped, and so it stays when `versions.VERSION` rises."""
    return IntProperty(default=FIRST_VERSION, options={"HIDDEN"})


def _switch(name: str, description: str, **more: Any) -> Any:
    return BoolProperty(name=name, description=description, options=set(), **more)


def _frame(name: str, description: str, **more: Any) -> Any:
    return IntProperty(name=name, description=description, options=set(), **more)


def _move_markers(entry: bpy.types.PropertyGroup, _context: bpy.types.Context) -> None:
    if entry.character:
        show_markers(CharacterSettings(entry.id_data, entry.character))


def _moving_markers(name: str) -> Any:
    """While a value is only handed from the scene to a character, markers stay where they were dragged."""

    def update(group: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
        is_own = isinstance(group.id_data, bpy.types.Object)
        settings = CharacterSettings(context.scene, group.id_data) if is_own else character_settings(context)
        if settings.holder(name) == group:
            show_markers(settings)

    return update


def _character(description: str) -> Any:
    return PointerProperty(
        type=bpy.types.Object, name="Character", description=description, poll=lambda _, each: each.type == "ARMATURE"
    )


def _own_properties(**more: Any) -> dict[str, Any]:
    request = request_properties(options=set(), **more)
    found = {
        **{name: request[name] for name in ("prompt", "seconds")},
        "corrected_plans": StringProperty(description="As a plan file has them. Each names its prompt", **more),
        "use_cues": _switch("Use Cues", "Follow the cues", default=True, **more),
        "use_prompts": _switch(
            "Use the List",
            "Play the list in place of one prompt",
            default=True,
            update=_moving_markers("use_prompts"),
            **more,
        ),
        "use_first_frame": _switch(
            "Start", "Start on a set frame, not at the playhead", update=_moving_markers("use_first_frame"), **more
        ),
        "first_frame": _frame(
            "Start Frame",
            "The frame on which the motion starts",
            default=1,
            update=_moving_markers("first_frame"),
            **more,
        ),
    }
    return {name: found[name] for name in OWN}


def _can_direct(entry: bpy.types.PropertyGroup, candidate: bpy.types.Object) -> bool:
    return bool(candidate.type == "CURVE" or (entry.kind != "PATH" and candidate != entry.character))


def _start_from_the_common_styling(prompt: bpy.types.PropertyGroup, _context: bpy.types.Context) -> None:
    if prompt.use_styling and not (prompt.styling.styles or prompt.styling.gender):
        with suppress(KinetiqError):
            set_mixer(prompt.styling, styling_in(prompt.id_data.kinetiq.styling))


class KINETIQ_PG_style(bpy.types.PropertyGroup):
    """Its name is the style's, so it outlasts any change to the list of those that are installed."""

    weight: property_of(STYLE_WEIGHT, step=10, options=set())


class KINETIQ_PG_styling(bpy.types.PropertyGroup):
    styles: CollectionProperty(type=KINETIQ_PG_style)
    gender: gender_property(options=set())


class KINETIQ_PG_example(bpy.types.PropertyGroup):
    action: PointerProperty(type=bpy.types.Action, name="Action")


class KINETIQ_PG_style_training(bpy.types.PropertyGroup):
    __annotations__ = {
        **training_properties(options=set()),
        "use_minutes": _switch("Minutes", "Train for a set time, in place of the usual number of steps"),
        "examples": CollectionProperty(type=KINETIQ_PG_example),
        "active_example": IntProperty(name="Active Action", options=set()),
    }


class KINETIQ_PG_prompt(bpy.types.PropertyGroup):
    text: StringProperty(name="Prompt", description="What the character does", options=set(), update=_move_markers)
    seconds: FloatProperty(
        name="Length",
        default=NEW_PROMPT_S,
        min=0,
        max=2 * limits.MAX_SECONDS,  # room to be refused with a reason, but not to put a marker beyond the timeline
        soft_min=limits.MIN_SECONDS,
        soft_max=limits.MAX_SECONDS,
        step=50,
        precision=1,
        unit="TIME_ABSOLUTE",
        options=set(),
        update=_move_markers,
    )
    use_styling: _switch(
        "Own Style", "Give this prompt other styles than the Style panel's", update=_start_from_the_common_styling
    )
    styling: PointerProperty(type=KINETIQ_PG_styling)
    character: _character("The armature whose list this prompt is in")


class KINETIQ_PG_cue(bpy.types.PropertyGroup):
    """See `Cue` in `kinetiq_blender/blender/metadata/generation_settings.py`."""

    __annotations__ = {
        "enabled": _switch("Enabled", "Follow this cue", default=True),
        "kind": kind_property(options=set()),
        "character": _character("The armature that follows this cue"),
        "action": PointerProperty(type=bpy.types.Action, name="Action", description="The action that has the poses"),
        "object": PointerProperty(type=bpy.types.Object, name="Object", poll=_can_direct),
        "first": _frame("Frame", "The frame on which the cue is met, or the first of them"),
        "hold": _switch("Until", "Keep to the object until a later frame, and follow it if it moves"),
        "last": _frame("End", "The last frame on which the cue is met"),
        "role": role_property(options=set()),
        "shape": hand_property("shape", options=set()),
        "hand": hand_property("hand", options=set()),
        "put_on": property_of(HoldSettings.declared()["put_on"], options=set()),
        "use_position": _switch("Position", "Put the head of the bone at the object", default=True),
        "use_rotation": _switch("Rotation", "Give the bone the object's axes"),
        "use_heading": _switch("Heading", "Face along the path, or along the waypoint's Y axis"),
        "turn": FloatProperty(
            name="Turn",
            description="Face so far to the left of that: 180 degrees is backwards",
            subtype="ANGLE",
            step=500,
            options=set(),
        ),
    }


class KINETIQ_PG_character(bpy.types.PropertyGroup):
    """See `kinetiq_blender/blender/scene/character_settings.py`."""

    __annotations__ = {"version": format_version(), **_own_properties(**OVERRIDABLE)}


class KINETIQ_PG_settings(bpy.types.PropertyGroup):
    __annotations__ = {
        "version": format_version(),
        **request_properties(options=set()),
        "keep": keep_property(options=set()),
        "use_steps": _switch("Sampling Steps", "Choose the number of steps, in place of the model's own"),
        "use_guidance": _switch("Prompt Strength", "Choose the strength, in place of the model's own"),
        **_own_properties(),
        "prompts": CollectionProperty(type=KINETIQ_PG_prompt),
        "active_prompt": IntProperty(name="Active Prompt", options=set()),
        "styling": PointerProperty(type=KINETIQ_PG_styling),
        "keep_style": _switch(
            "Keep the Action's Style",
            "Carry on in the style that the action was made in. If it has none, the Style panel's is used",
            default=True,
        ),
        "lesson": PointerProperty(type=KINETIQ_PG_style_training),
        "cues": CollectionProperty(type=KINETIQ_PG_cue),
        "active_cue": IntProperty(name="Active Cue", options=set()),
        "regenerate_start": _frame("Start", "First frame to replace", default=1),
        "regenerate_end": _frame("End", "Last frame to replace", default=48),
        **floor_properties(options=set()),
        **scope_properties(options=set()),
        **layer_properties(options=set()),
        "show_marks": _switch("Show Marks", "Ring penetration and lost contacts in the viewport"),
        "show_centre_of_mass": _switch("Show Centre of Mass", "Draw it and its path, once the action is measured"),
        "show_key_vertices": _switch("Show Key Vertices", "Draw the saved key vertices on the character"),
        "mirror_key_vertices": _switch("Mirror", "Move a key vertex's twin on the other side too", default=True),
        "show_contacts": BoolProperty(
            name="Show Contacts",
            description="Mark planted feet, hands and knees in the viewport and the timeline",
            options=set(),
        ),
    }


classes = (
    KINETIQ_PG_style,
    KINETIQ_PG_styling,
    KINETIQ_PG_example,
    KINETIQ_PG_style_training,
    KINETIQ_PG_prompt,
    KINETIQ_PG_cue,
    KINETIQ_PG_character,
    KINETIQ_PG_settings,
)


@bpy.app.handlers.persistent
def _before_save(*_: Any) -> None:
    version.stamp()


@bpy.app.handlers.persistent
def _after_load(*_: Any) -> None:
    for scene in bpy.data.scenes:
        give_to_characters(scene)


def register() -> None:
    bpy.app.handlers.load_post.append(_after_load)
    bpy.types.Object.kinetiq = PointerProperty(type=KINETIQ_PG_character, **OVERRIDABLE)
    bpy.app.handlers.save_pre.append(_before_save)
    bpy.types.Scene.kinetiq = PointerProperty(type=KINETIQ_PG_settings)
    bpy.types.TimelineMarker.kinetiq_place = IntProperty(options={"HIDDEN"})


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_before_save)
    del bpy.types.TimelineMarker.kinetiq_place
    del bpy.types.Scene.kinetiq
    del bpy.types.Object.kinetiq
    bpy.app.handlers.load_post.remove(_after_load)
