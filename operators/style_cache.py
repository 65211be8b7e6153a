"""The styles on offer, kept for the panels."""

import time

import bpy

from ..kinetiq_blender.blender.session.backend import generates_here, preferences
from ..kinetiq_blender.blender.session.style_library import AvailableStyle, look
from ..kinetiq_blender.jobs.steps import Steps
from .base import TICK_S, load_engine, redraw

STALE_S = 5.0  # files come and go, and a panel that is being looked at should show it


class StyleCache:
    """Panels read it, and a timer fills it, so that drawing waits for neither a disk nor a server."""

    def __init__(self) -> None:
        self._offer: AvailableStyle | None = None
        self._settings: tuple = ()
        self._steps: Steps[AvailableStyle] | None = None
        self._stale_at = 0.0
        self._timer = self.advance  # Blender knows a timer by its identity

    def offer(self, context: bpy.types.Context) -> AvailableStyle | None:
        """None until it is known."""
        chosen = preferences(context)
        settings = chosen.backend, chosen.url, chosen.model, chosen.training_python, bpy.app.online_access
        if settings != self._settings:
            self.forget()
            self._settings = settings
        if time.monotonic() > self._stale_at and not bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.register(self._timer)
        return self._offer

    def forget(self) -> None:
        if self._steps:
            self._steps.close()
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)
        self._offer, self._steps, self._stale_at = None, None, 0.0

    def advance(self) -> float | None:
        steps, self._steps = self._steps or _look(), None
        try:
            next(steps)
        except StopIteration as end:
            shown, self._offer = self._offer, end.value
            self._stale_at = float("inf") if end.value.is_remote else time.monotonic() + STALE_S
            if shown != self._offer:
                redraw()
            return None
        self._steps = steps
        return TICK_S


style_cache = StyleCache()


def _look() -> Steps[AvailableStyle]:
    if not generates_here(bpy.context):
        yield from load_engine()
    return (yield from look())


def unregister() -> None:
    style_cache.forget()
