"""Jobs that begin in a file browser or a dialog, and may have many parts."""

import bpy

from .job import JobOperator


class SerialJobOperator(JobOperator):
    """Esc keeps the parts that are done. A subclass whose parts change the scene says so in `has_changed_scene`."""

    options: bpy.types.OperatorOptions

    def has_changed_scene(self) -> bool:
        return False

    def is_interactive(self) -> bool:
        return bool(self.options.is_invoke and not bpy.app.background)

    def execute(self, context: bpy.types.Context) -> set[str]:
        """Blender calls this when a browser or a dialog is confirmed, and the job must still not block."""
        return JobOperator.invoke(self, context, None) if self.is_interactive() else super().execute(context)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        outcome = super().modal(context, event)
        return {"FINISHED"} if outcome == {"CANCELLED"} and self.has_changed_scene() else outcome  # for its undo step
