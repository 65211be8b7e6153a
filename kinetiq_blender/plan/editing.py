"""Correcting a plan in an editor, whose values are plain: a choice is known by its name."""

from dataclasses import replace
from typing import Any

from ..errors import KinetiqError
from ..settings import Values
from .terms import arm_track
from .types import Plan, Step, Unread


def values_of(step: Step) -> dict[str, Any]:
    """An editor shows only the first of several things that must not happen."""
    declared = Step.declared()
    values = {name: getattr(step, name) for name in declared} | {"without": "".join(step.without[:1])}
    return {name: "none" if value == "" and declared[name].choices else value for name, value in values.items()}


def with_step(plan: Plan, place: int, values: Values) -> Plan:
    """The step at this place with these values, or a new step if it is the place after the last.

    A value that is None goes back to its default.
    """
    steps = list(plan.steps)
    step = steps[place] if place < len(steps) else Step()
    shown, declared = values_of(step), Step.declared()
    changes = {
        name: declared[name].default if value is None else declared[name].parse(value)
        for name, value in values.items()
        if value != shown[name]
    }
    if "side" in changes and "arm" in step.track:  # the two say the same thing
        changes.setdefault("track", arm_track(changes["side"]))
    if "action" in changes:
        changes.setdefault("unsure", False)
    step = replace(step, **changes)
    if not step.text.strip():
        raise KinetiqError("A step needs words for the model. Say what the character does, such as 'waves'.")
    steps[place : place + 1] = [step]
    return Plan(plan.prompt, tuple(steps), _unanswered(plan, place))


def without_step(plan: Plan, place: int) -> Plan:
    return Plan(plan.prompt, plan.steps[:place] + plan.steps[place + 1 :], _unanswered(plan, place))


def with_step_earlier(plan: Plan, place: int) -> Plan:
    steps, before = list(plan.steps), max(place - 1, 0)
    steps[before : place + 1] = reversed(steps[before : place + 1])
    return replace(plan, steps=tuple(steps))


def _unanswered(plan: Plan, place: int) -> tuple[Unread, ...]:
    """Changing a step answers the warnings about its words, and adding one those about words that no step has."""

    def place_of(unread: Unread) -> int:
        return next((number for number, step in enumerate(plan.steps) if unread.words in step.text), len(plan.steps))

    return tuple(each for each in plan.not_understood if place_of(each) != place)
