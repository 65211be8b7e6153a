"""Pieces of layout that several panels draw."""

import textwrap
from collections.abc import Iterable

import bpy

from ..operators.base import OperatorJob

LETTER_PX = 5.8
MARGIN_PX = 60
ICON_PX = 22
POPUP_PX = 240
LINE_SCALE = 0.8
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


def draw_buttons(layout: bpy.types.UILayout, rows: Iterable[Iterable[str]]) -> None:
    """Kinetiq's operators, by their names."""
    column = layout.column(align=True)
    for names in rows:
        row = column.row(align=True)
        for name in names:
            row.operator(f"kinetiq.{name}")


def wrapped(context: bpy.types.Context, text: str, taken_px: int = 0) -> list[str]:
    """Labels do not wrap by themselves. `taken_px` is the width of what stands beside the text."""
    # A panel that a script opens as a popup has no region.
    width_px = context.region.width / (context.preferences.system.ui_scale or 1) if context.region else POPUP_PX
    return textwrap.wrap(text, max(MIN_LETTERS, int((width_px - MARGIN_PX - taken_px) / LETTER_PX)))


def draw_paragraph(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str = "NONE") -> None:
    column = layout.column(align=True)
    column.scale_y = LINE_SCALE
    for index, line in enumerate(wrapped(context, text, ICON_PX * (icon != "NONE"))):
        column.label(text=line, icon="BLANK1" if index and icon != "NONE" else icon)
