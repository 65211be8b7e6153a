"""Pieces of layout that several panels draw."""

import textwrap

import bpy

from ..operators.base import OperatorJob

LETTER_PX = 6.5
MARGIN_PX = 70
MIN_LETTERS = 12
MAIN_BUTTON_SCALE = 1.4


def settings_column(layout: bpy.types.UILayout) -> bpy.types.UILayout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


def draw_job_button(layout: bpy.types.UILayout, operator: str, icon: str, is_main: bool = False) -> None:
    """The operator's button, or its progress. A main button shows that of any job, as many have no such button."""
    row, job = layout.row(align=True), OperatorJob.running
    row.scale_y = MAIN_BUTTON_SCALE if is_main else 1
    if job and (is_main or job.operator == operator):
        row.progress(factor=job.progress.share, type="BAR", text=job.progress.stage)
        row.operator("kinetiq.cancel", text="", icon="X")
    else:
        row.enabled = job is None
        row.operator(operator, icon=icon)


def draw_paragraph(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str = "NONE") -> None:
    """Labels do not wrap by themselves."""
    width_px = context.region.width / (context.preferences.system.ui_scale or 1) - MARGIN_PX
    column = layout.column(align=True)
    for index, line in enumerate(textwrap.wrap(text, max(MIN_LETTERS, int(width_px / LETTER_PX)))):
        column.label(text=line, icon="BLANK1" if index and icon != "NONE" else icon)
