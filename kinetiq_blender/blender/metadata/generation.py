"""How a generated action came about: its settings, what was said about it, and the takes that were made with it.

`panels/record.py` declares the properties.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

import bpy

from ...errors import KinetiqError
from ...styles.styling import NEUTRAL, Styling
from . import refinement
from .generation_settings import FROM_ACTIONS, GenerationSettings


class Note(NamedTuple):
    text: str
    frame: int | None = None


def store(
    action: bpy.types.Action,
    armature: bpy.types.Object,
    settings: GenerationSettings,
    source: bpy.types.Action | None,
    start: tuple[float, float, float] | None,
    notes: Sequence[Note],
) -> None:
    """`source` is the action that was regenerated in part or extended, and `start` the placement that was asked for."""
    origin = action.kinetiq.origin
    origin.recipe, origin.source = settings.to_json(), source
    origin.checksum, origin.name = refinement.checksum(action, armature), action.name
    if start:
        origin.start = start
    for text, frame in notes:
        note = origin.notes.add()
        note.text, note.has_frame, note.frame = text, frame is not None, frame or 0


def new_batches(takes: int) -> tuple[str, str]:
    """For a character, and for its partner."""
    batch = os.urandom(16).hex() if takes > 1 else ""
    return batch, partners_batch(batch)


def partners_batch(batch: str) -> str:
    return batch and (batch.removesuffix("+") if batch.endswith("+") else f"{batch}+")


def repeated_start(armature: bpy.types.Object, settings: GenerationSettings) -> tuple[float, float, float] | None:
    """The start that the playing action was asked for, if it is being made again. Cues shift its first pose."""
    action = refinement.playing(armature)
    origin = action.kinetiq.origin if action else None
    if origin and origin.recipe == settings.to_json() and origin.checksum == refinement.checksum(action, armature):
        return tuple(origin.start)
    return None


def takes_of(action: bpy.types.Action | None) -> list[bpy.types.Action]:
    """The takes among which no choice has been made yet, this one included, in their order."""
    batch = action.kinetiq.origin.batch if action and not action.library else ""
    takes = [each for each in bpy.data.actions if batch and not each.library and each.kinetiq.origin.batch == batch]
    return sorted(takes, key=lambda each: each.kinetiq.origin.take)


def is_untouched(action: bpy.types.Action, armature: bpy.types.Object) -> bool:
    """Whether a take is as it was made, and nothing but the armature uses it. A copy has another name."""
    origin = action.kinetiq.origin
    users = action.users - action.use_fake_user - (refinement.playing(armature) == action)
    return not users and action.name == origin.name and refinement.checksum(action, armature) == origin.checksum


def has_generated_fingers(action: bpy.types.Action | None, armature: bpy.types.Object) -> bool:
    """Whether nobody captured or keyed them: it and all that it was made from are as Generate left them."""
    seen = set()
    while action and action not in seen and action.kinetiq.origin.checksum == refinement.checksum(action, armature):
        seen.add(action)
        try:
            settings = GenerationSettings.from_json(action.kinetiq.origin.recipe)
        except KinetiqError:
            return False
        if (is_keyed := any(cue.kind in FROM_ACTIONS for cue in settings.cues)) or settings.operator == "generate":
            return not is_keyed
        action = action.kinetiq.origin.source
    return False


def styling_at(action: bpy.types.Action | None, frame: int, fps: float) -> Styling:
    """A refined action has its original's, and the frames that a revision left alone have those of its source."""
    seen = set()
    while action and action not in seen:
        seen.add(action)
        origin = action.kinetiq.origin
        try:
            settings = GenerationSettings.from_json(origin.recipe)
        except KinetiqError:
            action = action.kinetiq.original
            continue
        is_new = settings.first_frame <= frame <= (frame if settings.last_frame is None else settings.last_frame)
        if is_new or not origin.source:
            end_s, at_s = 0.0, (frame + 0.5 - settings.first_frame) / fps
            for place, (_, seconds) in enumerate(settings.prompts):
                if at_s < (end_s := end_s + seconds):
                    return settings.styling_of(place)
            return settings.styling_of(len(settings.prompts) - 1)
        action = origin.source
    return NEUTRAL
