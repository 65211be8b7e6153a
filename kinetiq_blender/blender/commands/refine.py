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
from ..metadata.weight import store_weight
from ..scene.temp_data import draft
from ..scene.transforms import invert


def write(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    sampled: SampledAction,
    clip: Clip,
    report: Report,
    current: bpy.types.Action | None,
    name: str,
    rerun: str,
) -> Steps[tuple[bpy.types.Action, list[str]]]:
    """Play the refined clip in place of the `current` action.

    `rerun` has the passes and values with which its contacts can be locked again.
    An NLA stack has no `current`, and is baked to give an original.
    """
    original = current and current.kinetiq.original
    before = refinement.stored_before(current) if original else {}
    curves, warnings = yield from revised_copy(context, armature, sampled, clip, name)
    with draft(action := curves.action):
        yield None
        check_unchanged(context, armature, sampled)
        source = kept_original(armature, sampled)
        record_refinement(action, original := original or current or source, sampled, clip, report, before)
        if current and not clip.contacts:
            refinement.copy_contacts(current, action)
        if rerun:
            action.kinetiq.unlocked, action.kinetiq.recipe = source, rerun
            action.kinetiq.checksum = refinement.checksum(action, armature)
        if original == source and not original.library:  # so that its worst frames show after a flip
            record_measurement(original, sampled, report.before)
    return action, warnings + play(armature, curves)


def record_measurement(action: bpy.types.Action, sampled: SampledAction, quality: Quality) -> None:
    refinement.store_quality(
        action, quality, sampled.first_frame, refinement.stored_before(action), refinement.NEEDS_SOURCE
    )
    store_marks(action, quality, sampled.first_frame, sampled.rig, sampled.clip)
    store_weight(action, quality, sampled.rig, invert(sampled.to_engine))


def record_refinement(
    action: bpy.types.Action,
    original: bpy.types.Action,
    sampled: SampledAction,
    clip: Clip,
    report: Report,
    before: Mapping[str, float] | None = None,
) -> None:
    """`before` are the figures of the original, where an earlier refinement of it was sampled."""
    action.kinetiq.original = original
    refinement.mark_latest(action)
    refinement.store_quality(action, report.after, sampled.first_frame, before or refinement.values_of(report.before))
    store_marks(action, report.after, sampled.first_frame, sampled.rig, clip)
    store_weight(action, report.after, sampled.rig, invert(sampled.to_engine))
    if clip.contacts:
        refinement.store_contacts(action, clip, clip.contacts, sampled.first_frame)
