"""Work of several minutes in another process, which a timer follows while the animator generates and opens files."""

import sys
from typing import TYPE_CHECKING, NamedTuple

import bpy

from ..kinetiq_blender.blender.session import error_log
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Pause, Steps
from .base import redraw

if TYPE_CHECKING:
    from ..kinetiq_blender.protocol.local_backend import Progress

TICK_S = 0.2


class Outcome(NamedTuple):
    message: str
    notes: tuple[str, ...] = ()
    is_success: bool = True


class BackgroundJob:
    """One at a time. Its operator has long returned when it ends, so the panels show the `outcome`."""

    def __init__(self) -> None:
        self.progress: Progress | Pause = Pause("Starting")
        self.outcome: Outcome | None = None
        self._steps: Steps[Outcome] | None = None
        self._operator = self._if_stopped = ""
        self._timer = self.advance  # Blender knows a timer by its identity

    @property
    def is_running(self) -> bool:
        return self._steps is not None

    def check_free(self) -> None:
        if self.is_running:
            raise KinetiqError("Training, or its set-up, is still running. Wait for it, or stop it under Your Styles.")

    def start(self, operator: str, steps: Steps[Outcome], if_stopped: str) -> None:
        self.check_free()
        self._operator, self._steps, self._if_stopped = operator, steps, if_stopped
        self.progress, self.outcome = Pause("Starting"), None
        bpy.app.timers.register(self._timer, persistent=True)
        redraw()

    def stop(self) -> None:
        if self._steps:
            self._steps.close()
            self._end(Outcome(self._if_stopped, is_success=False))
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)

    def advance(self) -> float | None:
        try:
            shown, self.progress = self.progress, next(self._steps or iter(())) or self.progress
        except StopIteration as end:
            self._end(end.value)
        except Exception as error:
            error_log.remember(self._operator, error)
            is_known = isinstance(error, KinetiqError)
            self._end(Outcome(str(error) if is_known else f"It failed ({error!r}). Please report this.", (), False))
        else:
            if shown != self.progress:
                redraw()
            return TICK_S
        return None

    def _end(self, outcome: Outcome) -> None:
        self._steps, self.outcome = None, outcome
        print("Kinetiq:", outcome.message, *outcome.notes, sep="\n  ", file=sys.stderr)
        redraw()


errand = BackgroundJob()


class KINETIQ_OT_stop_training(bpy.types.Operator):
    """Stop training, or its set-up. Training carries on from where it was when you next press Train Style"""

    bl_idname = "kinetiq.stop_training"
    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    def execute(self, _context: bpy.types.Context) -> set[str]:
        errand.stop()
        return {"FINISHED"}


classes = (KINETIQ_OT_stop_training,)


def unregister() -> None:
    errand.stop()
