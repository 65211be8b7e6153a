"""How the backend reads the sidebar's prompts, kept for the panels."""

import time

import bpy

from ..kinetiq_blender.blender.session.backend import chosen_backend, preferences
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.plan.types import Plan
from .background import TimerJob
from .base import TICK_S, OperatorJob, load_engine, redraw

RETRY_S = 30.0
MOST_KEPT = 200

Reading = Plan | KinetiqError | None
"""None is from a backend that has no plans."""


class PlanCache:
    """Panels read it, and a timer fills it, so that drawing never waits for the backend."""

    def __init__(self) -> None:
        self.readings: dict[str, Reading] = {}
        self.job: TimerJob | None = None
        self._settings: tuple = ()
        self._retry_at = 0.0

    def ask(self, context: bpy.types.Context, prompt: str) -> None:
        """Starts to read the prompt, unless it is among the `readings`."""
        chosen = preferences(context)
        settings = chosen.backend, chosen.url, chosen.model, bpy.app.online_access
        if settings != self._settings or len(self.readings) > MOST_KEPT:
            self.forget()
            self._settings = settings
        is_due = isinstance(self.readings.get(prompt), KinetiqError) and time.monotonic() > self._retry_at
        is_free = not (self.job and self.job.is_running) and not OperatorJob.running
        if is_free and (is_due or prompt not in self.readings):
            self.job = TimerJob(self.read(prompt), TICK_S)

    def forget(self) -> None:
        if self.job:
            self.job.close()
        self.readings, self.job = {}, None

    def read(self, prompt: str) -> Steps[None]:
        yield from load_engine()
        from ..kinetiq_blender.blender.session.processes import link

        try:
            plans = yield from link.plans(chosen_backend(bpy.context), [prompt])
            self.readings[prompt] = plans[0] if plans else None
        except KinetiqError as error:
            self.readings[prompt], self._retry_at = error, time.monotonic() + RETRY_S
        redraw()


plan_cache = PlanCache()


def unregister() -> None:
    plan_cache.forget()
