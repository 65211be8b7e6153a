"""Operators that wait for a child process: blocking from a script, modal with progress from the interface."""

from dataclasses import dataclass
from typing import Any, ClassVar

import bpy

from ..kinetiq_blender.blender.backend import link
from ..kinetiq_blender.blender.solving import Runner, here, workers
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.protocol.link import Call, Progress, wait

TICK_S = 0.02


@dataclass
class Job:
    """It holds no reference to Blender's data, which undo would invalidate."""

    call: Call[Any]
    progress: Progress

    running: ClassVar["Job | None"] = None


def end_job() -> None:
    """Cancel the job, if there is one. Its operator notices on the next tick."""
    job, Job.running = Job.running, None
    if job is not None:
        job.call.close()
        _redraw()


class JobOperator:
    """Subclasses check their input in `start`, and change the scene only in `finish`. Both raise KinetiqError.

    They hand the engine's long work to `runner`.
    """

    report: Any
    runner: Runner

    def start(self, context: bpy.types.Context) -> Call[Any]:
        raise NotImplementedError

    def finish(self, context: bpy.types.Context, result: Any) -> None:
        raise NotImplementedError

    def fail(self, error: KinetiqError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        self.runner = here
        try:
            self.finish(context, wait(self.start(context)))
        except KinetiqError as error:
            return self.fail(error)
        return {"FINISHED"}

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self.runner = workers.run
        try:
            call = self.start(context)
        except KinetiqError as error:
            return self.fail(error)
        end_job()
        self._job = Job.running = Job(call, Progress("Starting"))
        self._timer = context.window_manager.event_timer_add(TICK_S, window=context.window)
        context.window_manager.modal_handler_add(self)
        _redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        outcome = {"CANCELLED"}
        try:
            outcome = self._step(context, event)
        except KinetiqError as error:
            self.fail(error)
        finally:
            if outcome != {"PASS_THROUGH"}:
                self.cancel(context)
        return outcome

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender also calls this when the window closes or another file is opened."""
        context.window_manager.event_timer_remove(self._timer)
        if Job.running is self._job:
            end_job()

    def _step(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if Job.running is not self._job or (event.type, event.value) == ("ESC", "PRESS"):
            self.report({"INFO"}, "Cancelled")
            return {"CANCELLED"}
        if event.type == "TIMER":
            try:
                progress = next(self._job.call)
            except StopIteration as end:
                self.finish(context, end.value)
                return {"FINISHED"}
            if progress != self._job.progress:
                self._job.progress = progress
                _redraw()
        return {"PASS_THROUGH"}


class KINETIQ_OT_cancel(bpy.types.Operator):
    """Stop the job and leave the scene as it is (Esc)"""

    bl_idname = "kinetiq.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    def execute(self, _context: bpy.types.Context) -> set[str]:
        end_job()
        return {"FINISHED"}


def _redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if (area.type, region.type) in {("VIEW_3D", "UI"), ("PREFERENCES", "WINDOW")}:
                    region.tag_redraw()


@bpy.app.handlers.persistent
def _before_load(*_: Any) -> None:
    end_job()


classes = (KINETIQ_OT_cancel,)


def register() -> None:
    bpy.app.handlers.load_pre.append(_before_load)


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(_before_load)
    end_job()
    link.close()
    workers.close()
