"""Any motion onto an armature, as a new action: read and keyed in Blender, and solved wherever the caller likes."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...jobs.pool import Runner, here
from ...jobs.steps import Steps, complete
from ...motion.arrays import Array
from ...motion.clip import Clip
from ...pipeline.actor import Actor, Target
from ...pipeline.report import Report
from ...pipeline.settings import PipelineSettings, pipeline_settings
from ...settings import Values
from ..action.assign import play
from ..action.bake import key_clip
from ..action.fcurves import FCurves
from ..action.original import check_same_bones
from ..metadata import refinement
from ..metadata.marks import store_marks
from ..metadata.weight import store_weight
from ..rig.armature import check_writable, still_there
from ..rig.read import Rig, read_rig
from ..rig.skinned_mesh import unweighted_notes
from ..scene.floor import carried_away, present_start
from ..scene.temp_data import draft
from ..scene.timeline import bring_into_playback, go_to, scene_fps
from ..scene.transforms import invert
from . import tasks

Solved = list[tuple[Clip, Report]]


@dataclass(frozen=True)
class Retargeted:
    action: bpy.types.Action
    clip: Clip
    report: Report
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class RetargetJob:
    """A motion for an armature. It holds no reference to Blender's data, which undo would invalidate.

    `placement` (4, 4) takes the armature's space to the engine's, and `world` to Blender's.
    """

    session_uid: int
    name: str
    rig: Rig
    placement: Array
    world: Array
    first_frame: int
    actor: Actor
    settings: PipelineSettings
    notes: tuple[str, ...]

    def beside(self, lead: "RetargetJob") -> "RetargetJob":
        """In the other's space, where the motion puts it as it stands in the shot."""
        return replace(self, first_frame=lead.first_frame, placement=lead.placement @ invert(lead.world) @ self.world)


def check(context: bpy.types.Context, armature: bpy.types.Object) -> None:
    """Raise now what `animate` would raise about this armature, before time is spent on making a motion."""
    check_writable(context, armature)
    read_rig(context, armature, with_body=False)


def read_job(
    context: bpy.types.Context, armature: bpy.types.Object, source: Actor, name: str, values: Values
) -> Steps[RetargetJob]:
    """To start at the playhead, from where the character stands and faces."""
    check_writable(context, armature)
    rig = yield from read_rig.sliced(context, armature)
    yield None
    check_same_bones(context, armature, rig.bones)
    start, placement = present_start(context, armature, rig, keep_axis=True)
    settings = pipeline_settings(values, fps=scene_fps(context.scene), start=start, keep_axis=True)
    actor = replace(source, target=Target(rig.skeleton, rig.body, rig.adjustments), spread_twist=rig.keys_own_limbs)
    notes = () if settings.raw or settings.skeleton_only else unweighted_notes(context, armature, rig.body)
    world, frame = np.array(armature.matrix_world), context.scene.frame_current
    return RetargetJob(armature.session_uid, name, rig, placement, world, frame, actor, settings, notes)


def solve(run: Runner, jobs: Sequence[RetargetJob]) -> Steps[Solved]:
    """Several jobs are the characters of one shot, which the first places."""
    return run("Retargeting", tasks.processed, [[each.actor for each in jobs]], jobs[0].settings)


def deliver(context: bpy.types.Context, jobs: Sequence[RetargetJob], solved: Solved) -> Steps[list[Retargeted]]:
    """Play each clip as a new action, with its quality report. On failure nothing has changed."""
    armatures = [still_there(context, each.session_uid) for each in jobs]
    keyed: list[tuple[FCurves, list[str]]] = []
    with ExitStack() as drafts:
        for armature, each, (clip, report) in zip(armatures, jobs, solved, strict=True):
            check_same_bones(context, armature, each.rig.bones)
            go_to(context.scene, each.first_frame)
            warnings = carried_away(context, armature, each.rig, clip.frames)
            curves, more = yield from key_clip.sliced(context, armature, each.rig, clip, each.placement, each.name)
            drafts.enter_context(draft(curves.action))
            keyed.append((curves, more + warnings))
            # Scripts may use the engine without the extension, which is what gives actions their record.
            if report.is_refined and hasattr(curves.action, "kinetiq"):
                before, after = refinement.values_of(report.before), report.after
                refinement.store_quality(curves.action, after, each.first_frame, before)
                store_marks(curves.action, after, each.first_frame, each.rig, clip)
                store_weight(curves.action, after, each.rig, each.world @ invert(each.placement))
        yield None
        for armature, each in zip(armatures, jobs, strict=True):
            check_same_bones(context, armature, each.rig.bones)
    results = []
    for armature, each, (clip, report), (curves, warnings) in zip(armatures, jobs, solved, keyed, strict=True):
        warnings += play(armature, curves) + bring_into_playback(context.scene, curves.action)
        results.append(Retargeted(curves.action, clip, report, (*each.notes, *report.notes, *warnings)))
    return results


def animate(
    context: bpy.types.Context, armature: bpy.types.Object, source: Clip, name: str, **values: Any
) -> Retargeted:
    """All three steps at once, in this process."""
    jobs = [complete(read_job(context, armature, Actor(source), name, values))]
    return complete(deliver(context, jobs, complete(solve(here, jobs))))[0]
