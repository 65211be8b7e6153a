"""How the backend reads the sidebar's prompts, kept for the panels."""

import time
from collections.abc import Sequence
from contextlib import suppress

import bpy

from ..kinetiq_blender.blender.session.backend import chosen_backend, preferences
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.plan.types import Plan
from ..kinetiq_blender.scene.names import Scores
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
        self.scores = Scores()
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
        if self._is_free and (is_due or prompt not in self.readings):
            self.job = TimerJob(self.read(prompt), TICK_S)

    def compare(self) -> None:
        """Starts to learn the `scores` that are wanted."""
        if self._is_free and self.scores.wanted:
            self.job = TimerJob(self._compare(), TICK_S)

    @property
    def _is_free(self) -> bool:
        return not (self.job and self.job.is_running) and not OperatorJob.running

    def _compare(self) -> Steps[None]:
        yield from load_engine()
        from ..kinetiq_blender.blender.session.processes import link

        phrase, names = next(iter(self.scores.wanted.items()))
        scores: Sequence[float] = [0.0] * len(names)
        with suppress(KinetiqError):  # reading the prompt, or Generate, says what is wrong
            scores = yield from link.similarity(chosen_backend(bpy.context), phrase, names)
        self.scores.learn(phrase, names, scores)
        redraw()

    def forget(self) -> None:
        if self.job:
            self.job.close()
        self.readings, self.scores, self.job = {}, Scores(), None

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
