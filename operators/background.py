"""Jobs that a timer advances with no operator running, so the animator can generate and open files meanwhile."""

import sys
from typing import NamedTuple

import bpy

from ..kinetiq_blender.blender.session import error_log
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Job, Steps
from .base import redraw

TRAINING_TICK_S = 0.2


class TimerJob(Job[None]):
    def __init__(self, steps: Steps[None], tick_s: float) -> None:
        super().__init__(steps)
        self.is_running, self._tick_s = True, tick_s
        self.timer = self._tick  # Blender knows a timer by its identity
        bpy.app.timers.register(self.timer, persistent=True)

    def close(self) -> None:
        self.is_running = False
        super().close()
        if bpy.app.timers.is_registered(self.timer):
            bpy.app.timers.unregister(self.timer)

    def _tick(self) -> float | None:
        shown, self.is_running = self.progress, False  # which it stays if the step raises
        self.is_running = self.advance()
        if self.progress != shown:
            redraw()
        return self._tick_s if self.is_running else None


class Outcome(NamedTuple):
    message: str
    notes: tuple[str, ...] = ()
    is_success: bool = True


class Training:
    """Training a style, or its set-up. Its operator has long returned when it ends, so panels show the `outcome`."""

    def __init__(self) -> None:
        self.job: TimerJob | None = None
        self.outcome: Outcome | None = None
        self._if_stopped = ""

    def check_free(self) -> None:
        if self.job:
            raise KinetiqError("Training, or its set-up, is still running. Wait for it, or stop it under Your Styles.")

    def start(self, operator: str, steps: Steps[Outcome], if_stopped: str) -> None:
        self.check_free()
        self.job, self.outcome = TimerJob(self._run(operator, steps), TRAINING_TICK_S), None
        self._if_stopped = if_stopped
        redraw()

    def stop(self) -> None:
        if self.job:
            self.job.close()
            self._end(Outcome(self._if_stopped, is_success=False))

    def _run(self, operator: str, steps: Steps[Outcome]) -> Steps[None]:
        try:
            self._end((yield from steps))
        except Exception as error:
            error_log.remember(operator, error)
            is_known = isinstance(error, KinetiqError)
            self._end(Outcome(str(error) if is_known else f"It failed ({error!r}). Please report this.", (), False))

    def _end(self, outcome: Outcome) -> None:
        self.job, self.outcome = None, outcome
        print("Kinetiq:", outcome.message, *outcome.notes, sep="\n  ", file=sys.stderr)
        redraw()


training = Training()


class KINETIQ_OT_stop_training(bpy.types.Operator):
    """Stop training, or its set-up. Training carries on from where it was when you next press Train Style"""

    bl_idname = "kinetiq.stop_training"
    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    def execute(self, _context: bpy.types.Context) -> set[str]:
        training.stop()
        return {"FINISHED"}


classes = (KINETIQ_OT_stop_training,)


def unregister() -> None:
    training.stop()
