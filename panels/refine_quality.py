"""The quality report."""

import bpy

from .sidebar import ActionPanel, shown_action

LABEL_SHARE = 0.62
MARK_SHARE = 0.82
WORST_SHARE = 0.36
LISTED_MARKS = 4
LISTED_FRAMES = 3
SHORT_UNITS = {"degrees": "°"}


class KINETIQ_PT_quality(ActionPanel, bpy.types.Panel):
    bl_label = "Quality"
    bl_parent_id = "KINETIQ_PT_refine"
    bl_order = 3
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, kept = self.layout, shown_action(context).kinetiq
        top = layout.row(align=True)
        top.operator("kinetiq.measure", text="Measure Again" if kept.artefacts else "Measure", icon="DRIVER_DISTANCE")
        top.prop(context.scene.kinetiq, "show_marks", text="", icon="OVERLAY")
        if not kept.artefacts:
            return
        layout.prop(context.scene.kinetiq, "show_centre_of_mass")
        column = layout.column(align=True)
        _draw_row(column, f"Ground: {kept.footing}", "NONE", ["Before", "After"] if kept.has_before else [""])
        for row in kept.artefacts:
            values = (row.before, row.after) if kept.has_before else (row.after,)
            label = f"{row.label} ({SHORT_UNITS.get(row.unit, row.unit)})" if row.unit else row.label
            _draw_row(column, label, "ERROR" if row.shows else "BLANK1", [_rounded(value) for value in values])
            if row.marks:
                _draw_marks(column, row.marks)
            elif row.worst:
                split = column.split(factor=WORST_SHARE, align=True)
                split.label(text="Worst:", icon="BLANK1")
                frames = split.row(align=True)
                frames.alignment = "LEFT"
                for worst in row.worst[:LISTED_FRAMES]:
                    frames.operator("kinetiq.go_to_frame", text=str(worst.frame)).frame = worst.frame


def _draw_marks(layout: bpy.types.UILayout, marks: bpy.types.bpy_prop_collection) -> None:
    """They are stored largest first."""
    for mark in marks[:LISTED_MARKS]:
        split = layout.split(factor=MARK_SHARE, align=True)
        split.label(text=mark.name, icon="BLANK1")
        split.operator("kinetiq.go_to_frame", text=str(mark.frame)).frame = mark.frame
    if len(marks) > LISTED_MARKS:
        layout.label(text=f"and {len(marks) - LISTED_MARKS} more", icon="BLANK1")


def _draw_row(layout: bpy.types.UILayout, label: str, icon: str, cells: list[str]) -> None:
    split = layout.split(factor=LABEL_SHARE, align=True)
    split.label(text=label, icon=icon)
    row = split.row(align=True)
    for cell in cells:
        place = row.row()
        place.alignment = "RIGHT"
        place.label(text=cell)


def _rounded(value: float) -> str:
    return f"{value:.0f}" if value >= 10 or value.is_integer() else f"{value:.1f}"


classes = (KINETIQ_PT_quality,)
