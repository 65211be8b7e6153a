"""The Python for training styles, in the preferences, and how training or setting up is going."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ..operators.background import training
from .widgets import draw_paragraph

MOST_NOTES = 6


def training_python_property() -> Any:
    return StringProperty(
        name="Python",
        description="A Python 3.11 or later that has torch, for Train Style. Set Up Training makes one",
        subtype="FILE_PATH",
    )


def training_index_property() -> Any:
    return StringProperty(
        name="Torch Index",
        description=(
            "The package index that Set Up Training takes torch from, if not that of pip's configuration. On Linux, "
            "PyTorch's own index of CPU builds saves several gigabytes"
        ),
    )


def draw_trainer(layout: bpy.types.UILayout, context: bpy.types.Context, preferences: Any) -> None:
    box = layout.box()
    box.label(text="Training Styles")
    box.prop(preferences, "training_python", placeholder="Needed only to train styles")
    box.prop(preferences, "training_index", placeholder="As pip is configured")
    draw_training(box, context, "kinetiq.set_up_training", "IMPORT")


def draw_training(layout: bpy.types.UILayout, context: bpy.types.Context, operator: str, icon: str) -> None:
    """The operator's button, or a progress bar; and how the last run ended."""
    row = layout.row(align=True)
    if job := training.job:
        row.progress(factor=job.progress.share, type="BAR", text=job.progress.stage)
        row.operator("kinetiq.stop_training", text="", icon="X")
    else:
        row.operator(operator, icon=icon)
    if outcome := training.outcome:
        draw_paragraph(layout, context, outcome.message, "CHECKMARK" if outcome.is_success else "ERROR")
        for note in outcome.notes[:MOST_NOTES]:
            draw_paragraph(layout, context, note, "INFO")
        if len(outcome.notes) > MOST_NOTES:
            draw_paragraph(layout, context, f"{len(outcome.notes) - MOST_NOTES} more notes went to the console.")
