"""What Kinetiq remembers with an action: the original that it was refined from, its contacts and its quality.

`panels/record.py` declares the properties. Frames are the action's own. The panels use this module, so it loads numpy
only where that is needed.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from typing import TYPE_CHECKING

import bpy

from ...errors import KinetiqError
from ...rigs.roles import SIDES

if TYPE_CHECKING:
    from ...motion.arrays import Array
    from ...motion.clip import Clip
    from ...pipeline.report import Quality

# Saved files hold each part's place in this list, so new ones go at the end.
PARTS = {
    side + role: f"{side.title()} {label}"
    for role, label in (("Foot", "Foot"), ("Hand", "Hand"), ("LowerLeg", "Knee"))
    for side in SIDES
}
NEEDS_SOURCE = "lost_contacts"
"""The artefact that is measured against the motion that an action was made from."""


def playing(armature: bpy.types.Object | None) -> bpy.types.Action:
    """The active action, or None."""
    return armature.animation_data.action if armature and armature.animation_data else None


def with_contacts(armature: bpy.types.Object) -> bpy.types.Action:
    action = playing(armature)
    if not action or not action.kinetiq.parts:
        raise KinetiqError("The action has no list of contacts. Press Detect Contacts first.")
    return action


def editable_record(action: bpy.types.Action) -> bpy.types.PropertyGroup:
    if action.library:
        raise KinetiqError(
            f"The action '{action.name}' is linked from another file. Make it local, or Refine it first."
        )
    return action.kinetiq


def forget(action: bpy.types.Action) -> None:
    """A copy of an action starts with the record of the one that it was copied from."""
    if hasattr(action, "kinetiq"):  # the engine also runs without the extension
        action.property_unset("kinetiq")


def checksum(action: bpy.types.Action, armature: bpy.types.Object) -> str:
    """Changes when the action's keys are edited."""
    from ..action.fcurves import FCurves
    from ..scene.transforms import read_array

    value = 0
    for curve in FCurves.of(action, armature).all():
        value = zlib.crc32(read_array(curve.keyframe_points, "co", 2).tobytes(), value)
    return f"{value:08x}"


def counterpart(action: bpy.types.Action) -> bpy.types.Action | None:
    """The original of a refined action, or the refinement of an original that was played last."""
    refinements = (each for each in bpy.data.actions if each.kinetiq.original == action)
    return action.kinetiq.original or max(refinements, key=lambda each: each.kinetiq.turn, default=None)


def mark_latest(action: bpy.types.Action) -> None:
    if action.kinetiq.original and not action.library:
        action.kinetiq.turn = 1 + max(each.kinetiq.turn for each in bpy.data.actions)


def store_contacts(action: bpy.types.Action, clip: Clip, contacts: Mapping[str, Array], first_frame: int) -> None:
    """One span for each time that a part is down. A foot is down if its heel or its ball is."""
    import numpy as np

    from ...motion.signals import runs

    record, roles, nowhere = editable_record(action), clip.skeleton.roles, np.zeros(clip.frames, bool)
    record.contacts.clear()
    record.parts.clear()
    spans = []
    for part in filter(roles.__contains__, PARTS):
        entry = record.parts.add()
        entry.name, entry.bone = part, clip.skeleton.names[roles[part]]
        flags = contacts.get(part, nowhere) | contacts.get(part.replace("Foot", "Toes"), nowhere)
        spans += [(int(start), int(stop), part) for start, stop in runs(flags)]
    for start, stop, part in sorted(spans):
        span = record.contacts.add()
        span.part, span.first, span.last = part, first_frame + start, first_frame + stop - 1
    record.active_contact = 0


def copy_contacts(source: bpy.types.Action, target: bpy.types.Action) -> None:
    for part in source.kinetiq.parts:
        entry = target.kinetiq.parts.add()
        entry.name, entry.bone = part.name, part.bone
    for span in source.kinetiq.contacts:
        copy = target.kinetiq.contacts.add()
        copy.part, copy.first, copy.last = span.part, span.first, span.last


def stored_contacts(action: bpy.types.Action, clip: Clip, frames: Array) -> dict[str, Array]:
    """The spans as flags for a clip that covers these frames."""
    import numpy as np

    contacts = {part: np.zeros(len(frames), bool) for part in PARTS if part in clip.skeleton.roles}
    for span in action.kinetiq.contacts:
        flags = (frames >= span.first) & (frames <= span.last)
        contact = f"The contact of the {PARTS[span.part].lower()} from frame {span.first} to {span.last}"
        if span.part not in contacts:
            raise KinetiqError(f"{contact} is for a part that this rig lacks. Remove it.")
        if not flags.any():
            raise KinetiqError(f"{contact} covers none of frames {frames[0]} to {frames[-1]}. Correct or remove it.")
        contacts[span.part] |= flags
    return contacts


def store_quality(
    action: bpy.types.Action, quality: Quality, first_frame: int, before: Mapping[str, float], unmeasured: str = ""
) -> None:
    """`before` gives the artefacts' values before refinement, by name, if the action has been refined.

    The row of an `unmeasured` artefact stays as it is, or absent.
    """
    record = editable_record(action)
    record.footing, record.has_before = quality.footing.value, bool(before)
    for index in reversed(range(len(record.artefacts))):
        if record.artefacts[index].name != unmeasured:
            record.artefacts.remove(index)
    for artefact in (each for each in quality.artefacts if each.name != unmeasured):
        row = record.artefacts.add()
        row.name, row.label, row.unit, row.shows = artefact.name, artefact.label, artefact.unit, artefact.shows
        row.before, row.after = before.get(artefact.name, artefact.value), artefact.value
        for frame in artefact.worst_frames:
            row.worst.add().frame = first_frame + frame
    if unmeasured in record.artefacts:
        record.artefacts.move(0, len(record.artefacts) - 1)


def values_of(quality: Quality) -> dict[str, float]:
    return {artefact.name: artefact.value for artefact in quality.artefacts}


def stored_before(action: bpy.types.Action) -> dict[str, float]:
    return {row.name: row.before for row in action.kinetiq.artefacts if action.kinetiq.has_before}
