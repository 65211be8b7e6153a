"""A refined clip as a copy of its action, with its quality report and contacts."""

from collections.abc import Mapping

import bpy

from ...jobs.steps import Steps
from ...motion.clip import Clip
from ...pipeline.report import Quality, Report
from ..action.assign import play
from ..action.edited_copy import revised_copy
from ..action.original import check_unchanged, kept_original
from ..action.read import SampledAction
from ..metadata import refinement
from ..metadata.marks import store_marks
from ..scene.temp_data import draft


def write(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    take: SampledAction,
    clip: Clip,
    report: Report,
    current: bpy.types.Action | None,
    name: str,
    recipe: str,
) -> Steps[tuple[bpy.types.Action, list[str]]]:
    """Play the refined clip in place of the `current` action. With a `recipe`, its contacts can be locked again.

    An NLA stack has no `current`, and is baked to give an original.
    """
    original = current and current.kinetiq.original
    before = refinement.stored_before(current) if original else {}
    curves, warnings = yield from revised_copy(context, armature, take, clip, name)
    with draft(action := curves.action):
        yield None
        check_unchanged(context, armature, take)
        source = kept_original(armature, take)
        record_refinement(action, original := original or current or source, take, clip, report, before)
        if current and not clip.contacts:
            refinement.copy_contacts(current, action)
        if recipe:
            action.kinetiq.unlocked, action.kinetiq.recipe = source, recipe
            action.kinetiq.checksum = refinement.checksum(action, armature)
        if original == source and not original.library:  # so that its worst frames show after a flip
            record_measurement(original, take, report.before)
    return action, warnings + play(armature, curves)


def record_measurement(action: bpy.types.Action, take: SampledAction, quality: Quality) -> None:
    refinement.store_quality(
        action, quality, take.first_frame, refinement.stored_before(action), refinement.NEEDS_SOURCE
    )
    store_marks(action, quality, take.first_frame, take.rig, take.clip)


def record_refinement(
    action: bpy.types.Action,
    original: bpy.types.Action,
    take: SampledAction,
    clip: Clip,
    report: Report,
    before: Mapping[str, float] | None = None,
) -> None:
    """`before` are the figures of the original, where the take is of an earlier refinement of it."""
    action.kinetiq.original = original
    refinement.mark_latest(action)
    refinement.store_quality(action, report.after, take.first_frame, before or refinement.values_of(report.before))
    store_marks(action, report.after, take.first_frame, take.rig, clip)
    if clip.contacts:
        refinement.store_contacts(action, clip, clip.contacts, take.first_frame)
