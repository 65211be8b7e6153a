"""A prompt's plan, as it is drawn under the prompt."""

import bpy

from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.plan.describe import heading, summary
from ..kinetiq_blender.plan.types import Plan
from ..operators.plan_cache import Reading, plan_cache
from ..operators.plans import corrections
from .widgets import draw_paragraph


def draw_plan(layout: bpy.types.UILayout, context: bpy.types.Context, prompt: str) -> None:
    if not prompt.strip():
        return
    try:
        corrected = corrections(context.scene).get(prompt)
    except KinetiqError as error:
        draw_paragraph(layout.box(), context, str(error), "ERROR")
        layout.operator("kinetiq.reset_plan").prompt = prompt
        return
    reading: Reading | str = corrected
    if not corrected:
        plan_cache.ask(context, prompt)
        reading = plan_cache.readings.get(prompt, "Reading…")
    if isinstance(reading, Plan):
        _draw_steps(layout.box().column(), context, prompt, reading, bool(corrected))
    elif reading:
        column = layout.column()
        column.active = False
        draw_paragraph(column, context, str(reading))


def draw_natural_length(layout: bpy.types.UILayout, context: bpy.types.Context, prompt: str) -> None:
    if isinstance(plan_cache.readings.get(prompt), Plan) or context.scene.kinetiq.corrected_plans:
        layout.operator("kinetiq.natural_length", text="", icon="TIME")


def _draw_steps(
    layout: bpy.types.UILayout, context: bpy.types.Context, prompt: str, plan: Plan, is_corrected: bool
) -> None:
    row = layout.row(align=True)
    row.label(text="Corrected to" if is_corrected else "Read as")
    if is_corrected:
        row.operator("kinetiq.reset_plan", text="", icon="LOOP_BACK", emboss=False).prompt = prompt
    row.operator("kinetiq.edit_step", text="", icon="ADD", emboss=False).prompt = prompt
    for place, step in enumerate(plan.steps):
        column = layout.column(align=True)
        row = column.row(align=True)
        buttons = [row.operator("kinetiq.edit_step", text=heading(plan, step), translate=False)]
        if place:
            buttons.append(row.operator("kinetiq.move_step", text="", icon="TRIA_UP"))
        buttons.append(row.operator("kinetiq.remove_step", text="", icon="X"))
        for button in buttons:
            button.prompt, button.place = prompt, place
        details = column.column()
        details.active, details.scale_y = False, 0.8
        draw_paragraph(details, context, summary(step))
    for warning in plan.warnings:
        draw_paragraph(layout, context, warning, "ERROR")
