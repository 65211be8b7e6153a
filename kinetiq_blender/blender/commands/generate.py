"""From a plan to finished takes, and from those to actions."""

from contextlib import ExitStack
from dataclasses import dataclass

import bpy

from ...jobs.pool import Runner
from ...jobs.steps import Steps, shown_as
from ...motion.clip import Clip
from ...pipeline.actor import Actor
from ...pipeline.report import Report
from ...pipeline.settings import pipeline_settings
from ...plan.serialize import dumps
from ...plan.types import Plan
from ...protocol.local_backend import Link, Local, Remote
from ...retarget.twist import twist_bones
from ...rigs.extras import extra_joints
from ...rigs.roles import SIDES
from ..action.assign import play
from ..action.bake import key_clip
from ..action.edited_copy import revised_copy
from ..action.fcurves import FCurves
from ..action.original import check_same_bones, check_same_keys, kept_original
from ..action.unkeyed import remember_unkeyed, restore_unkeyed
from ..metadata import generation
from ..metadata import refinement as record
from ..metadata.generation_settings import FROM_ACTIONS
from ..metadata.marks import store_marks
from ..scene.cues import pose_curves
from ..scene.floor import carried_away
from ..scene.temp_data import draft
from ..scene.timeline import bring_into_playback, go_to
from . import tasks
from .generate_input import GenerateInput


@dataclass(frozen=True, eq=False)
class FinishedTake:
    """A finished take. `notes` are about it alone or the whole request, each with its scene frame if it has one."""

    clip: Clip
    report: Report
    notes: tuple[generation.Note, ...]
    plans: tuple[Plan, ...]


def perform(link: Link, backend: Local | Remote, plan: GenerateInput, run: Runner) -> Steps[list[FinishedTake]]:
    """It touches none of Blender's data."""
    recipe, settings = plan.recipe, pipeline_settings(plan.recipe.refinement)
    takes = yield from link.direct(backend, plan.direction)
    shots = [[Actor(take, request=plan.direction, spread_twist=plan.rig.keys_own_limbs)] for take in takes]
    performances, first = [], recipe.first_frame
    for clip, report in (yield from run("Refining", tasks.processed, shots, settings)):
        notes = [generation.Note(text) for text in (*takes.warnings, *plan.warnings, *report.notes)]
        notes += [
            generation.Note(f"{plan.cues[miss.constraint].label}: {miss.describe(first)}", first + miss.frame)
            for miss in report.misses
        ]
        performances.append(FinishedTake(clip, report, tuple(notes), takes.plans))
    return performances


def write(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    plan: GenerateInput,
    performances: list[FinishedTake],
    name: str,
) -> Steps[tuple[list[bpy.types.Action], list[str]]]:
    """An action for each, of which the first plays; and warnings about keying them. On failure nothing has changed."""
    written, warnings = list[FCurves](), list[str]()
    batch = generation.new_batch(len(performances))
    _check_unchanged(context, armature, plan)
    with ExitStack() as drafts:
        for number, performance in enumerate(performances, start=1):
            steps = _keyed(context, armature, plan, performance.clip, name)
            if batch:
                steps = shown_as(f"Keying take {number}", (number - 1) / len(performances), steps)
            curves, more = yield from steps
            drafts.enter_context(draft(curves.action))
            written.append(curves)
            warnings += more
            yield None
            _store_findings(curves.action, performance, plan)
            yield None
            generation.store(curves.action, armature, plan.recipe, None, plan.direction.start, performance.notes)
            curves.action.kinetiq.origin.plan = dumps(performance.plans, indent=None) if performance.plans else ""
        yield None
        _check_unchanged(context, armature, plan)
    source = plan.kept and kept_original(armature, plan.kept)
    if not plan.kept:
        _remember_unposed(armature, plan, written)
    for number, curves in enumerate(written, start=1):
        curves.action.use_fake_user, curves.action.kinetiq.origin.source = True, source
        curves.action.kinetiq.origin.batch, curves.action.kinetiq.origin.take = batch, number
    warnings += play(armature, written[0]) + bring_into_playback(context.scene, written[0].action)
    return [curves.action for curves in written], warnings


def _check_unchanged(context: bpy.types.Context, armature: bpy.types.Object, plan: GenerateInput) -> None:
    """The animator goes on working while the job does."""
    check_same_bones(context, armature, plan.rig.bones)
    if plan.kept:
        check_same_keys(armature, plan.kept)


def _unowned(plan: GenerateInput) -> list[int]:
    """The joints that the model knows nothing of. A hand keeps its grip, unless key poses give it another."""
    skeleton = plan.rig.skeleton
    joints = set(extra_joints(skeleton, with_roots=True)) - twist_bones(skeleton)
    if not any(cue.kind in FROM_ACTIONS for cue in plan.recipe.cues):
        hands = (skeleton.roles[role] for side in SIDES if (role := f"{side}Hand") in skeleton.roles)
        joints.update(joint for hand in hands for joint in skeleton.subtree(hand)[1:])
    return sorted(joints)


def _keyed(
    context: bpy.types.Context, armature: bpy.types.Object, plan: GenerateInput, clip: Clip, name: str
) -> Steps[tuple[FCurves, list[str]]]:
    yield None
    if plan.kept:
        return (yield from revised_copy(context, armature, plan.kept, clip, name, unowned=_unowned(plan)))
    check_same_bones(context, armature, plan.rig.bones)
    go_to(context.scene, plan.recipe.first_frame)
    carried = carried_away(context, armature, plan.rig, clip.frames)
    curves, warnings = yield from key_clip.sliced(context, armature, plan.rig, clip, plan.placement, name)
    return curves, warnings + carried


def _remember_unposed(armature: bpy.types.Object, plan: GenerateInput, written: list[FCurves]) -> None:
    """Bones that the key poses leave unkeyed must be as they are now when those poses are read again."""
    for cue in plan.recipe.cues:
        if cue.kind in FROM_ACTIONS and cue.source in bpy.data.actions and armature.animation_data:
            restore_unkeyed(armature)
            for curves in written:
                remember_unkeyed(armature, pose_curves(armature, cue), curves)


def _store_findings(action: bpy.types.Action, performance: FinishedTake, plan: GenerateInput) -> None:
    first_frame = plan.kept.first_frame if plan.kept else plan.recipe.first_frame
    if plan.recipe.loop:
        action.use_frame_range, action.use_cyclic = True, True
        action.frame_range = first_frame, first_frame + performance.clip.frames - 1
    elif plan.recipe.operator == "extend":
        action.use_cyclic = False
    # The figures from before refinement are of the new frames alone.
    before = {} if plan.kept else record.values_of(performance.report.before)
    record.store_quality(action, performance.report.after, first_frame, before)
    store_marks(action, performance.report.after, first_frame, plan.rig, performance.clip)
    record.store_contacts(action, performance.clip, performance.clip.contacts, first_frame)
