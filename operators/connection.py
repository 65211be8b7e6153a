"""The preferences' connection test."""

import bpy

from ..kinetiq_blender.blender.backend import chosen_backend, link
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.protocol.link import Call
from ..kinetiq_blender.protocol.messages import Model
from .job import JobOperator


class LastTest:
    """Shown in the preferences, whose window has no status bar."""

    message = ""
    passed = False


class KINETIQ_OT_test_connection(JobOperator, bpy.types.Operator):
    """Start or reach the backend, and ask which model it has"""

    bl_idname = "kinetiq.test_connection"
    bl_label = "Test Connection"
    bl_options = {"INTERNAL"}

    def start(self, context: bpy.types.Context) -> Call[Model]:
        LastTest.message = ""
        return link.model(chosen_backend(context))

    def finish(self, context: bpy.types.Context, result: Model) -> None:
        LastTest.passed = True
        LastTest.message = f"Connected. Model '{result.id}' makes up to {result.max_seconds:g} s at {result.fps:g} fps."
        self.report({"INFO"}, LastTest.message)

    def fail(self, error: KinetiqError) -> set[str]:
        LastTest.passed, LastTest.message = False, str(error)
        return super().fail(error)


classes = (KINETIQ_OT_test_connection,)
