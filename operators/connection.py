"""The preferences' connection test."""

import bpy

from ..kinetiq_blender.blender.session.backend import chosen_backend
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from .base import JobOperator


class LastTest:
    """Shown in the preferences, whose window has no status bar."""

    message = ""
    passed = False


class KINETIQ_OT_test_connection(JobOperator, bpy.types.Operator):
    """Start or reach the backend, and ask which model it has"""

    bl_idname = "kinetiq.test_connection"
    bl_label = "Test Connection"
    bl_options = {"INTERNAL"}

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.session.processes import link

        LastTest.message = ""
        model = yield from link.model(chosen_backend(context))
        LastTest.passed = True
        LastTest.message = f"Connected. Model '{model.id}' makes up to {model.max_seconds:g} s at {model.fps:g} fps."
        self.report({"INFO"}, LastTest.message)

    def fail(self, error: KinetiqError) -> set[str]:
        LastTest.passed, LastTest.message = False, str(error)
        return super().fail(error)


classes = (KINETIQ_OT_test_connection,)
