"""Exporting or refining every action of a rig, on all cores."""

import json
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from ..kinetiq_blender.batch.ledger import Ledger, fingerprint
from ..kinetiq_blender.batch.naming import distinct_stems, file_stem
from ..kinetiq_blender.batch.report import REPORT_NAME, Row, Status, summary, to_csv
from ..kinetiq_blender.batch.running import Batch, FileJob, Job, Work, export_clip, visible_artefacts
from ..kinetiq_blender.batch.workers import Here, Workers
from ..kinetiq_blender.blender import record, tasks
from ..kinetiq_blender.blender.armature import active_armature, check_readable, check_writable
from ..kinetiq_blender.blender.backend import python_command
from ..kinetiq_blender.blender.curves import Curves
from ..kinetiq_blender.blender.exporting import read_action, read_subject
from ..kinetiq_blender.blender.refining import record_refinement, without_calibration
from ..kinetiq_blender.blender.repertoire import actions_of, keyed_transforms, named_curves, playing_kept
from ..kinetiq_blender.blender.revising import write_take
from ..kinetiq_blender.blender.rig import read_rig
from ..kinetiq_blender.blender.solving import check_same_bones, same_action, still_there
from ..kinetiq_blender.blender.space import read_array
from ..kinetiq_blender.blender.standing import scene_fps
from ..kinetiq_blender.blender.take import read_take
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.formats import files
from ..kinetiq_blender.formats.exporting import check_options
from ..kinetiq_blender.protocol.link import Call, Progress
from .choices import body_choices, body_properties, refine_settings, sidebar_floor
from .export_choices import (
    chosen_output,
    draw_export,
    export_options,
    export_properties,
    remember_folder,
    sidebar_folder,
    take_from_sidebar,
)
from .export_motion import HIDDEN, confirm_replacing, quick_property
from .revise import named_after
from .serial_job import SerialJobOperator

_SLICE_S = 0.05  # of work, before Blender gets its turn
_MANY_PLAIN_FILES = 8  # fewer are written sooner than a process starts
_MOST_FAILURES_SHOWN = 5
_BODY_DECIMALS = 3
_MADE_FROM, _VERSION = "kinetiq_made_from", 1


def _force_property() -> Any:
    return BoolProperty(name="Again", description="Also do those that are up to date", options={"SKIP_SAVE"})


class _BatchOperator(SerialJobOperator):
    def run(self, stage: str, jobs: Sequence[Job], in_children: bool, report: Path) -> Call[None]:
        self._batch, self._report = Batch(jobs, Workers(python_command) if in_children else Here()), report
        ended, pause_at = 0, 0.0
        try:
            with closing(self._batch.steps()) as steps:
                for row in steps:
                    ended += row is not None
                    if self._batch.is_waiting or time.monotonic() > pause_at:
                        yield Progress(f"{stage} {min(ended + 1, len(jobs))} of {len(jobs)}", ended / len(jobs))
                        pause_at = time.monotonic() + _SLICE_S
        finally:
            files.write_files({report: to_csv(self._batch.rows)})

    def finish(self, context: bpy.types.Context, result: Any) -> None:
        failed = [row for row in self._batch.rows if row.status is Status.FAILED]
        if len(failed) == len(self._batch.rows):
            raise KinetiqError(f"'{failed[0].input}': {failed[0].message} All failed; see {self._report}.")
        for row in failed[:_MOST_FAILURES_SHOWN]:
            self.report({"WARNING"}, f"'{row.input}': {row.message}")
        self.report({"WARNING" if failed else "INFO"}, f"{summary(self._batch.rows)}. See {self._report}")


class KINETIQ_OT_export_all(_BatchOperator, bpy.types.Operator):
    """Write each of the selected character's actions to a file, skipping those that are up to date"""

    bl_idname = "kinetiq.export_all"
    bl_label = "Export All Actions"

    __annotations__ = export_properties(options={"SKIP_SAVE"}) | {
        "directory": StringProperty(subtype="DIR_PATH", options=HIDDEN),
        "filter_folder": BoolProperty(default=True, options=HIDDEN),
        "force": _force_property(),
        "quick": quick_property(),
    }

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        try:
            actions = actions_of(active_armature(context))
        except KinetiqError as error:
            return self.fail(error)
        take_from_sidebar(self, context)
        if self.quick and not self.properties.directory and (folder := sidebar_folder(context)):
            self.directory = str(folder)
        if not self.directory:
            context.window_manager.fileselect_add(self)
            return {"RUNNING_MODAL"}
        asked = confirm_replacing(self, context, event, self._outputs(actions))
        return asked or self.execute(context)

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        draw_export(self.layout, self)
        self.layout.prop(self, "force")

    def _outputs(self, actions: Sequence[Curves]) -> list[Path]:
        stems = distinct_stems(file_stem(curves.action.name) for curves in actions)
        return [Path(bpy.path.abspath(self.directory), stem + chosen_output(self)[0]) for stem in stems]

    def start(self, context: bpy.types.Context) -> Call[None]:
        if not self.directory:
            raise KinetiqError("No folder was given. Name one to write the files into.")
        armature, folder, suffix = (
            active_armature(context),
            Path(bpy.path.abspath(self.directory)),
            chosen_output(self)[0],
        )
        options, actions = export_options(self, suffix), actions_of(armature)
        check_options(suffix, options)
        check_readable(context, armature)
        files.check_writable(folder / REPORT_NAME)
        subject, uid = read_subject(context, armature, suffix, options), armature.session_uid
        how, others = (suffix, options, subject.rig.adjustments), keyed_transforms(armature, actions)
        shared_key = fingerprint(subject.character, how)

        def work(name: str) -> Work:
            rig = still_there(bpy.context, uid)
            check_readable(bpy.context, rig)
            if tuple(rig.pose.bones.keys()) != subject.rig.bones.names:
                raise KinetiqError(f"The bones of '{rig.name}' changed meanwhile. Try again.")
            clip, notes = read_action(bpy.context, rig, subject, named_curves(rig, name), others)
            arguments = (clip, subject.character, name, (*subject.notes, *notes), *how)
            return Work(fingerprint(shared_key, clip, name), export_clip, arguments)

        ledger, names = Ledger(folder), [curves.action.name for curves in actions]
        jobs = [
            FileJob(name, output, partial(work, name), ledger, self.force)
            for name, output in zip(names, self._outputs(actions), strict=True)
        ]
        if self.quick:
            remember_folder(context, folder)
        pays = subject.to_file is None or len(jobs) >= _MANY_PLAIN_FILES
        return self.run("Exporting", jobs, pays, folder / REPORT_NAME)


@dataclass
class _Refinement:
    """A Job that makes a refined copy of one action. `setting` is the fingerprint of the rig and the floor."""

    armature_uid: int
    name: str
    choices: dict[str, Any]
    setting: str
    force: bool

    def row(self, status: Status, output: str = "", **facts: Any) -> Row:
        return Row(self.name, output, status, **facts)

    def start(self) -> Work | Row:
        context = bpy.context
        armature = still_there(context, self.armature_uid)
        action = named_curves(armature, self.name).action
        self._checksum = record.checksum(action, armature)
        key = fingerprint(self.setting, self._checksum, tuple(action.frame_range))
        copies = (each for each in bpy.data.actions if each.kinetiq.original == action)
        if not self.force and (done := next((each for each in copies if each.get(_MADE_FROM) == _stamp(key)), None)):
            return self.row(Status.SKIPPED, done.name)
        self._take = take = read_take(context, armature, action)
        settings = refine_settings(context, armature, take, self.choices)
        clip, self._notes = without_calibration(take.clip, settings)
        return Work(key, tasks.refined, (clip, take.rig.body, settings, self.choices["floor"] != "AUTO"))

    def finish(self, key: str, result: Any) -> Row:
        context, take, (clip, report) = bpy.context, self._take, result
        del self._take  # a long list of them would fill the memory
        armature = still_there(context, self.armature_uid)
        check_same_bones(context, armature, take.rig)
        original = same_action(armature, self.name, self._checksum)
        with playing_kept(armature):
            action, warnings = write_take(context, armature, take, clip, named_after(self.name, "refined"))
        record.forget(action)
        record_refinement(action, original, take, clip, report)
        action[_MADE_FROM] = _stamp(key)
        message = " ".join((*self._notes, *report.notes, *warnings))
        facts = {"frames": clip.frames, "fps": clip.fps, "artefacts": visible_artefacts(report.after)}
        return self.row(Status.DONE, action.name, message=message, **facts)


def _stamp(key: str) -> str:
    return json.dumps({"version": _VERSION, "key": key})


class KINETIQ_OT_refine_all(_BatchOperator, bpy.types.Operator):
    """Make a refined copy of each of the selected character's actions, skipping those that have one"""

    bl_idname = "kinetiq.refine_all"
    bl_label = "Refine All Actions"
    bl_options = {"UNDO"}

    __annotations__ = {
        "filepath": StringProperty(
            name="Report", description="The CSV to write, if not beside the .blend", subtype="FILE_PATH", options=HIDDEN
        ),
        "force": _force_property(),
        **body_properties(options={"SKIP_SAVE"}),
    }

    def start(self, context: bpy.types.Context) -> Call[None]:
        armature, report = active_armature(context), self._report_path()
        choices = sidebar_floor(context) | body_choices(self, context)
        check_writable(context, armature)
        names = [curves.action.name for curves in actions_of(armature) if not curves.action.kinetiq.original]
        if not names:
            raise KinetiqError(f"All the actions of '{armature.name}' are refinements already.")
        files.check_writable(report)
        setting = fingerprint(_refinement_inputs(context, armature, choices), scene_fps(context.scene))
        jobs = [_Refinement(armature.session_uid, name, choices, setting, self.force) for name in names]
        return self.run("Refining", jobs, True, report)

    def has_changed_scene(self) -> bool:
        return hasattr(self, "_batch") and any(row.status is Status.DONE for row in self._batch.rows)

    def _report_path(self) -> Path:
        if self.filepath:
            return Path(bpy.path.abspath(self.filepath))
        blend = Path(bpy.data.filepath or Path(bpy.app.tempdir, "untitled"))
        return blend.with_name(f"{blend.stem}-{REPORT_NAME}")


def _refinement_inputs(context: bpy.types.Context, armature: bpy.types.Object, choices: dict[str, Any]) -> tuple:
    """All but the action that a refinement depends on, and that the playhead has no say in."""
    rig, ground = read_rig(context, armature), context.scene.objects.get(choices["ground"])
    terrain = None
    if choices["floor"] == "MESH" and ground and ground.type == "MESH":
        terrain = read_array(ground.data.vertices, "co", 3), [*map(tuple, ground.matrix_world)]
    # Where a prop rests is worked out from the pose, and its last digits differ from frame to frame.
    body = rig.body and replace(rig.body, vertices=np.ptp(rig.body.vertices, axis=0).round(_BODY_DECIMALS)[None])
    return rig.skeleton, body, choices, terrain


classes = (KINETIQ_OT_export_all, KINETIQ_OT_refine_all)
