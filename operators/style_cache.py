"""The available styles, kept for the panels."""

import time

import bpy

from ..kinetiq_blender.blender.session.backend import generates_here, preferences
from ..kinetiq_blender.blender.session.style_library import AvailableStyles, find_styles
from ..kinetiq_blender.jobs.steps import Steps
from .background import TimerJob
from .base import TICK_S, load_engine, redraw

STALE_S = 5.0  # files come and go, and a panel that is being looked at should show it


class StyleCache:
    """Panels read it, and a timer fills it, so that drawing waits for neither a disk nor a server."""

    def __init__(self) -> None:
        self._available: AvailableStyles | None = None
        self._settings: tuple = ()
        self.job: TimerJob | None = None
        self._stale_at = 0.0

    def available(self, context: bpy.types.Context) -> AvailableStyles | None:
        """None until it is known."""
        chosen = preferences(context)
        settings = chosen.backend, chosen.url, chosen.model, chosen.training_python, bpy.app.online_access
        if settings != self._settings:
            self.forget()
            self._settings = settings
        if time.monotonic() > self._stale_at and not (self.job and self.job.is_running):
            self.job = TimerJob(self._refresh(), TICK_S)
        return self._available

    def forget(self) -> None:
        if self.job:
            self.job.close()
        self._available, self.job, self._stale_at = None, None, 0.0

    def _refresh(self) -> Steps[None]:
        if not generates_here(bpy.context):
            yield from load_engine()
        shown, self._available = self._available, (yield from find_styles())
        self._stale_at = float("inf") if self._available.is_remote else time.monotonic() + STALE_S
        if shown != self._available:
            redraw()


style_cache = StyleCache()


def unregister() -> None:
    style_cache.forget()
