"""Prompts' plans, as the page shows and corrects them."""

from kinetiq_blender.plan import editing
from kinetiq_blender.plan.describe import heading, summary
from kinetiq_blender.plan.phases import natural_seconds
from kinetiq_blender.plan.serialize import from_json, to_json
from kinetiq_blender.plan.types import Plan
from kinetiq_blender.protocol.response import read_plans

from .host import Json


def read(answer: str, count: int) -> Json:
    """From the backend's answer."""
    return {"plans": [_shown(plan) for plan in read_plans(answer, count)]}


def correct(plan: Json, change: str, place: int, values: Json) -> Json:
    if change == "set":
        return _shown(editing.with_step(from_json(plan), place, values))
    return _shown(
        {"remove": editing.without_step, "earlier": editing.with_step_earlier}[change](from_json(plan), place)
    )


def _shown(plan: Plan) -> Json:
    steps = [
        {"heading": heading(plan, step), "summary": summary(step), "values": editing.values_of(step)}
        for step in plan.steps
    ]
    return {"plan": to_json(plan), "steps": steps, "warnings": plan.warnings, "seconds": natural_seconds(plan)}
