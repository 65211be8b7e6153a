"""Long operators: blocking from a script, and from the interface modal, in short steps, with progress and Esc."""

import importlib
import sys
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ..kinetiq_blender.blender.metadata import version
from ..kinetiq_blender.blender.scene import temp_data
from ..kinetiq_blender.blender.session import error_log
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Job, Progress, Steps, complete, refusing_deletion

if TYPE_CHECKING:
    from ..kinetiq_blender.jobs.pool import Runner

TICK_S = 0.02
SLICE_S = 0.03  # of work, after which Blender gets its turn
_ENGINE = f"{__package__.rpartition('.')[0]}.kinetiq_blender"
# Each needs those before it, and so loads only a little.
_LAYERS = (
    "numpy",
    ".rigs.mapping",
    ".body.prepared",
    ".refine.run",
    ".pipeline.report",
    ".pipeline.run",
    ".formats.registry",
    ".formats.exporting",
    ".blender.session.processes",
    ".blender.action.edited_copy",
)
_timers: list[bpy.types.Timer] = []


class OperatorJob(Job[None]):
    """The one job that a modal operator runs. `ending` is what to report if it is cancelled."""

    running: ClassVar["OperatorJob | None"] = None

    def __init__(self, operator: str, steps: Steps[None]) -> None:
        super().__init__(steps)
        self.operator, self.ending = operator, "Cancelled"


def end_job(ending: str = "Cancelled") -> None:
    """Cancel the job, if there is one. Its operator notices on the next tick."""
    job, OperatorJob.running = OperatorJob.running, None
    if job is not None:
        job.ending = ending
        try:
            job.close()
        except KinetiqError as error:  # a batch could not write its report
            job.ending = f"{ending}. {error}"
        redraw()


def refuse(operator: Any, error: KinetiqError) -> set[str]:
    _remember(operator, error)
    operator.report({"ERROR"}, str(error))
    return {"CANCELLED"}


def _remember(operator: Any, error: Exception) -> None:
    scene = bpy.context.scene
    typed = (each.kinetiq.prompt for each in (scene, *(each for each in scene.objects if each.type == "ARMATURE")))
    prompts = getattr(operator, "prompt", ""), *typed, *(entry.text for entry in scene.kinetiq.prompts)
    error_log.remember(operator.bl_idname, error, tuple(" ".join(prompt.split()) for prompt in prompts))


class JobOperator:
    """Subclasses work in `run`, which raises KinetiqError, and changes the user's data only after its last step.

    They hand the engine's long work to `runner`. One that has many parts keeps those that are done, and says so in
    `has_changed_scene`.
    """

    bl_idname: str
    options: bpy.types.OperatorOptions
    report: Any

    def run(self, context: bpy.types.Context) -> Steps[None]:
        raise NotImplementedError

    @property
    def runner(self) -> "Runner":
        from ..kinetiq_blender.blender.session import processes
        from ..kinetiq_blender.jobs.pool import here

        return processes.workers.run if self.is_interactive() else here

    def has_changed_scene(self) -> bool:
        return False

    def fail(self, error: KinetiqError) -> set[str]:
        return refuse(self, error)

    def warn(self, *warnings: str) -> None:
        for warning in dict.fromkeys(warnings):
            self.report({"WARNING"}, warning)

    def is_interactive(self) -> bool:
        """The panel that adjusts the last operation needs its result at once, as a script does."""
        return bool(self.options.is_invoke and not self.options.is_repeat and not bpy.app.background)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        return self.execute(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        """Blender also calls this when a file browser or a dialog is confirmed."""
        if self.is_interactive():
            return self._begin(context)
        try:
            complete(self._steps())
        except KinetiqError as error:
            return self.fail(error)
        return {"FINISHED"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        outcome = {"CANCELLED"}
        try:
            if OperatorJob.running is not self._job or (event.type, event.value) == ("ESC", "PRESS"):
                self.report({"INFO"}, self._job.ending)
            else:
                outcome = self._advance() if event.type == "TIMER" else {"PASS_THROUGH"}
        finally:
            if outcome != {"PASS_THROUGH"}:
                self.cancel(context)
        return {"FINISHED"} if outcome == {"CANCELLED"} and self.has_changed_scene() else outcome  # for its undo step

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender also calls this when the window closes, another file is opened, or a dialog is dismissed."""
        if (timer := getattr(self, "_timer", None)) in _timers:
            _timers.remove(timer)
            context.window_manager.event_timer_remove(timer)
        if OperatorJob.running is getattr(self, "_job", None):
            end_job()

    def _begin(self, context: bpy.types.Context) -> set[str]:
        """The first steps are taken now, so that the job is about what was selected at the click."""
        end_job()
        self._job = OperatorJob.running = OperatorJob(type(self).bl_idname, self._steps())
        outcome = {"CANCELLED"}
        try:
            outcome = self._advance()
        finally:
            if outcome != {"PASS_THROUGH"}:
                end_job()
        if outcome != {"PASS_THROUGH"}:
            return outcome
        self._timer = context.window_manager.event_timer_add(TICK_S, window=context.window)
        _timers.append(self._timer)
        context.window_manager.modal_handler_add(self)
        redraw()
        return {"RUNNING_MODAL"}

    def _advance(self) -> set[str]:
        shown = self._job.progress
        try:
            temp_data.check()
            if not self._job.advance(SLICE_S):
                return {"FINISHED"}
        except KinetiqError as error:
            return self.fail(error)
        if self._job.progress != shown:
            redraw()
        return {"PASS_THROUGH"}

    def _steps(self) -> Steps[None]:
        try:
            yield from load_engine()
            yield from refusing_deletion(self.run(bpy.context))
            self.warn(*version.newer_notes(bpy.context.scene))
        except KinetiqError:
            raise
        except Exception as error:
            _remember(self, error)
            raise


def load_engine() -> Steps[None]:
    """Enabling the add-on leaves this to the first job."""
    if _ENGINE + _LAYERS[-1] not in sys.modules:
        for done, name in enumerate(_LAYERS):
            importlib.import_module(name, _ENGINE)
            yield Progress("Loading", done / len(_LAYERS))


class KINETIQ_OT_cancel(bpy.types.Operator):
    """Stop the job and leave the scene as it is (Esc)"""

    bl_idname = "kinetiq.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    def execute(self, _context: bpy.types.Context) -> set[str]:
        end_job()
        return {"FINISHED"}


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if (area.type, region.type) in {("VIEW_3D", "UI"), ("PREFERENCES", "WINDOW")}:
                    region.tag_redraw()


@bpy.app.handlers.persistent
def _before_load(*_: Any) -> None:
    end_job()


@bpy.app.handlers.persistent
def _before_undo(*_: Any) -> None:
    """Undo reads all data anew. A job that only waits holds none, and goes on."""
    if OperatorJob.running and not OperatorJob.running.progress.is_waiting:
        end_job("Cancelled by undo or redo")


@bpy.app.handlers.persistent
def _sweep(*_: Any) -> None:
    temp_data.sweep()


_HANDLERS = {
    "load_pre": _before_load,
    "undo_pre": _before_undo,
    "redo_pre": _before_undo,
    **dict.fromkeys(("load_post", "undo_post", "redo_post"), _sweep),
}
classes = (KINETIQ_OT_cancel,)


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    end_job()
    while _timers:  # Blender drops the modal operators of a class that it unregisters, and does not tell them
        bpy.context.window_manager.event_timer_remove(_timers.pop())
    if processes := sys.modules.get(f"{_ENGINE}.blender.session.processes"):
        processes.close()
