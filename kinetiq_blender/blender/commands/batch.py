"""Exporting or refining each of a rig's actions, as the jobs of a batch."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...batch.ledger import Ledger, fingerprint
from ...batch.report import Row, Status
from ...batch.running import FileJob, Work, export_clip, visible_artefacts
from ...errors import KinetiqError
from ...formats.export_options import ExportOptions
from ...jobs.pool import Runner
from ...jobs.steps import Steps, refusing_deletion
from ...pipeline.actor import Actor
from ...pipeline.settings import PipelineSettings
from ..action.edited_copy import revised_copy
from ..action.of_rig import keyed_transforms, named_curves
from ..action.read import SampledAction, sample_action
from ..action.stored_holds import stored
from ..io.export_action import has_meshes, read_action, read_export_input
from ..metadata import refinement
from ..rig.armature import check_readable, still_there
from ..rig.read import read_rig
from ..scene.holds import shown_instead
from ..scene.temp_data import draft
from ..scene.timeline import scene_fps
from ..scene.transforms import read_array
from . import tasks
from .refine import record_refinement

_BODY_DECIMALS = 3
_MADE_FROM, _VERSION = "kinetiq_made_from", 1


def export_jobs(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    outputs: Mapping[str, Path],
    options: ExportOptions,
    force: bool,
) -> Steps[list[FileJob]]:
    """`outputs` are by the names of the actions, and share a folder and a format."""
    first, uid = next(iter(outputs.values())), armature.session_uid
    subject = yield from read_export_input(context, armature, first.suffix, options)
    others = yield from keyed_transforms(armature, list(outputs))
    how = first.suffix, options, subject.rig.adjustments
    shared_key = fingerprint(subject.character, how)

    def work(name: str) -> Steps[Work]:
        check_readable(context, rig := still_there(context, uid))
        own, own_key, holds = subject, shared_key, stored(action := named_curves(rig, name).action)
        # A thing is recorded against the hand on screen, which is right for another action only while it is held.
        resting = [each.object for each in holds if each.left_at or not each.influences[0]]
        if resting and has_meshes(first.suffix, options) and action != getattr(rig.animation_data, "action", None):
            raise KinetiqError(f"It picks up or puts down '{resting[0]}'. Play it, press Update Holds, and export it.")
        with shown_instead(context.scene, rig, holds) as has_other_holds:
            if has_other_holds:
                own = yield from refusing_deletion(read_export_input(context, rig, first.suffix, options))
                own_key, rig = fingerprint(own.character, how), still_there(context, uid)
            clip = yield from refusing_deletion(read_action(context, rig, own, named_curves(rig, name), others))
        key = fingerprint(own_key, clip, name)
        yield None
        return Work(key, export_clip, (clip, own.character, name, own.notes, *how))

    ledger = Ledger(first.parent, lambda name: name in bpy.data.objects)
    return [
        FileJob(name, output, partial(work, name), ledger, force, armature.name) for name, output in outputs.items()
    ]


@dataclass
class Refinement:
    """A BatchJob that makes a refined copy of one action. `setting` is from `setting_key`."""

    armature_uid: int
    name: str
    copy_name: str
    settings_for: Callable[[bpy.types.Object, SampledAction], PipelineSettings]
    setting: str
    force: bool

    def row(self, status: Status, output: str = "", **facts: Any) -> Row:
        return Row(self.name, output, status, **facts)

    def run(self, runner: Runner) -> Steps[Row]:
        return refusing_deletion(self._refine(bpy.context, runner))

    def _refine(self, context: bpy.types.Context, runner: Runner) -> Steps[Row]:
        armature = still_there(context, self.armature_uid)
        action = named_curves(armature, self.name).action
        key = fingerprint(self.setting, refinement.checksum(action, armature), tuple(action.frame_range))
        copies = (each for each in bpy.data.actions if each.kinetiq.original == action)
        if not self.force and (done := next((each for each in copies if each.get(_MADE_FROM) == _stamp(key)), None)):
            return self.row(Status.SKIPPED, done.name)
        yield None
        sampled = yield from sample_action.sliced(context, armature, action)
        shots, settings = [[Actor(sampled.clip, sampled.rig.body)]], self.settings_for(armature, sampled)
        ((clip, report),) = yield from runner(self.name, tasks.processed, shots, settings)
        armature = still_there(context, self.armature_uid)
        curves, warnings = yield from revised_copy(context, armature, sampled, clip, self.copy_name)
        with draft(action := curves.action):
            yield None
            record_refinement(action, named_curves(armature, self.name).action, sampled, clip, report)
        action[_MADE_FROM], action.use_fake_user = _stamp(key), True
        message = " ".join((*report.notes, *warnings))
        facts = {"frames": clip.frames, "fps": clip.fps, "artefacts": visible_artefacts(report.after)}
        return self.row(Status.DONE, action.name, message=message, **facts)


def setting_key(context: bpy.types.Context, armature: bpy.types.Object, values: Mapping[str, Any]) -> Steps[str]:
    """Of all but the action that a refinement depends on, and that the playhead has no say in."""
    rig = yield from read_rig.sliced(context, armature)
    ground, terrain = context.scene.objects.get(values["ground"]), None
    if values["floor"] == "MESH" and ground and ground.type == "MESH":
        terrain = read_array(ground.data.vertices, "co", 3), [*map(tuple, ground.matrix_world)]
    yield None
    # Where a prop rests is worked out from the pose, and its last digits differ from frame to frame.
    body = rig.body and replace(rig.body, vertices=np.ptp(rig.body.vertices, axis=0).round(_BODY_DECIMALS)[None])
    return fingerprint(rig.skeleton, body, values, terrain, scene_fps(context.scene))


def _stamp(key: str) -> str:
    return json.dumps({"version": _VERSION, "key": key})
