"""From a plan to finished takes, and from those to actions."""

from dataclasses import dataclass

import bpy

from ..direct.finish import DirectionReport
from ..motion.clip import Clip
from ..protocol.link import Call, Link, Local, Remote
from . import origin, record, tasks
from .action import play
from .cues import pose_curves
from .curves import Curves
from .keying import key_clip
from .marks import store_marks
from .planning import Plan
from .playback import bring_into_playback
from .recipe import FROM_ACTIONS
from .revising import write_take
from .solving import Runner, check_same_bones, same_action
from .standing import carried_away
from .unkeyed import remember_unkeyed, restore_unkeyed


@dataclass(frozen=True, eq=False)
class Performance:
    """A finished take. `notes` are about it alone or the whole request, each with its scene frame if it has one."""

    clip: Clip
    report: DirectionReport
    notes: tuple[origin.Note, ...]


def perform(link: Link, backend: Local | Remote, plan: Plan, run: Runner) -> Call[list[Performance]]:
    """It touches none of Blender's data."""
    takes, recipe = (yield from link.direct(backend, plan.direction)), plan.recipe
    choices = plan.rig.keys_own_limbs, recipe.skeleton_only, recipe.keep_contacts
    performances, first = [], recipe.first_frame
    for clip, report in (yield from run("Refining", tasks.finished, plan.direction, list(takes), *choices)):
        notes = [origin.Note(text) for text in (*takes.advice, *plan.warnings, *report.notes)]
        notes += [
            origin.Note(f"{plan.cues[miss.constraint].label}: {miss.describe(first)}", first + miss.frame)
            for miss in report.misses
        ]
        performances.append(Performance(clip, report, tuple(notes)))
    return performances


def write(
    context: bpy.types.Context, armature: bpy.types.Object, plan: Plan, performances: list[Performance], name: str
) -> tuple[list[bpy.types.Action], list[str]]:
    """An action for each, of which the first plays; and warnings about keying them. On failure nothing has changed."""
    _check_unchanged(context, armature, plan)
    source = bpy.data.actions[plan.kept.action_name] if plan.kept else None
    clips = [each.clip for each in performances]
    written, warnings = (_revised if plan.kept else _keyed)(context, armature, plan, clips, name)
    actions = [curves.action for curves in written]
    first = plan.kept.first_frame if plan.kept else plan.recipe.first_frame
    for action, performance in zip(actions, performances, strict=True):
        record.forget(action)
        action.use_fake_user = True
        _store_findings(action, performance, first, plan)
        if plan.recipe.loop:
            action.use_frame_range, action.use_cyclic = True, True
            action.frame_range = first, first + performance.clip.frames - 1
        elif plan.recipe.operator == "extend":
            action.use_cyclic = False
    origin.store(armature, actions, plan.recipe, source, plan.direction.start, [each.notes for each in performances])
    warnings += play(armature, written[0]) + bring_into_playback(context.scene, actions[0])
    return actions, list(dict.fromkeys(warnings))


def _check_unchanged(context: bpy.types.Context, armature: bpy.types.Object, plan: Plan) -> None:
    """The animator goes on working while the backend does."""
    check_same_bones(context, armature, plan.rig)
    if plan.kept:
        same_action(armature, plan.kept.action_name, plan.checksum)


def _keyed(
    context: bpy.types.Context, armature: bpy.types.Object, plan: Plan, clips: list[Clip], name: str
) -> tuple[list[Curves], list[str]]:
    if context.scene.frame_current != plan.recipe.first_frame:
        context.scene.frame_set(plan.recipe.first_frame)
    written, warnings = [], []
    for clip in clips:
        curves, more = key_clip(context, armature, plan.rig, clip, plan.placement, name)
        written.append(curves)
        warnings += more
    # Bones that the key poses leave unkeyed must be as they are now when those poses are read again.
    for cue in plan.recipe.cues:
        if cue.kind in FROM_ACTIONS and cue.source in bpy.data.actions and armature.animation_data:
            restore_unkeyed(armature)
            for curves in written:
                remember_unkeyed(armature, pose_curves(armature, cue), curves)
    return written, warnings + carried_away(context, armature, plan.rig, clips[0].frames)


def _revised(
    context: bpy.types.Context, armature: bpy.types.Object, plan: Plan, clips: list[Clip], name: str
) -> tuple[list[Curves], list[str]]:
    assert plan.kept
    source = Curves.of(bpy.data.actions[plan.kept.action_name], armature)
    written, warnings = list[Curves](), list[str]()
    for clip in clips:
        if written:
            play(armature, source)
        action, more = write_take(context, armature, plan.kept, clip, name)
        written.append(Curves.of(action, armature))
        warnings += more
    return written, warnings


def _store_findings(action: bpy.types.Action, performance: Performance, first_frame: int, plan: Plan) -> None:
    if refinement := performance.report.refinement:
        # The figures from before refinement are of the new frames alone.
        before = {} if plan.kept else record.values_of(refinement.before)
        record.store_quality(action, refinement.after, first_frame, before)
        store_marks(action, refinement.after, first_frame, plan.rig, performance.clip)
    record.store_contacts(action, performance.clip, performance.clip.contacts, first_frame)
