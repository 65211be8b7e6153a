"""Plans as JSON. A step lists only the fields that are set."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from difflib import get_close_matches
from typing import Any

from ..errors import KinetiqError
from .types import Plan, Step, Unread

VERSION = 1


def to_json(plan: Plan) -> dict[str, Any]:
    return {
        "version": VERSION,
        "prompt": plan.prompt,
        "steps": [step_to_json(step) for step in plan.steps],
        "not_understood": [asdict(each) for each in plan.not_understood],
    }


def step_to_json(step: Step) -> dict[str, Any]:
    values = {each.name: value for each in fields(step) if (value := getattr(step, each.name)) != each.default}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def step_from_json(stored: Any) -> Step:
    return _entries({"steps": [stored]}, "steps", Step, "text")[0]


def from_json(stored: Any) -> Plan:
    if not isinstance(stored, dict) or type(_plain(stored.get("version"))) is not int:
        raise KinetiqError("A plan is a JSON object with a 'version' and 'steps', as `kinetiq explain --json` prints.")
    if stored["version"] > VERSION:
        raise KinetiqError("This plan was made by a newer Kinetiq. Update Kinetiq to use it.")
    _check_keys(stored, ["version", *(each.name for each in fields(Plan))])
    steps = _entries(stored, "steps", Step, "text")
    prompt = stored.get("prompt", ", ".join(step.text for step in steps))
    return Plan(prompt, steps, _entries(stored, "not_understood", Unread, "words"))


def _entries(stored: dict[str, Any], key: str, kind: type, needed: str) -> tuple[Any, ...]:
    listed, entries = stored.get(key, []), []
    if not isinstance(listed, list):
        raise KinetiqError(f"A plan's '{key}' must be a list.")
    for number, entry in enumerate(listed, 1):
        try:
            if not isinstance(entry, dict) or not entry.get(needed):
                raise KinetiqError(f"It must be an object with '{needed}'.")
            _check_keys(entry, [each.name for each in fields(kind)])
            entries.append(kind(**{name: _plain(value) for name, value in entry.items() if value is not None}))
        except KinetiqError as error:
            raise KinetiqError(f"Entry {number} of the plan's '{key}': {error}") from error
    return tuple(entries)


def _plain(value: Any) -> Any:
    """JSON has one kind of number, and many writers spell 3 as 3.0."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return " ".join(value.split()) if isinstance(value, str) else tuple(value) if isinstance(value, list) else value


def _check_keys(stored: dict[str, Any], known: list[str]) -> None:
    for key in stored:
        if key not in known:
            near = get_close_matches(str(key)[:60], known, 1)
            remedy = f"Did you mean '{near[0]}'?" if near else f"The keys are {', '.join(known)}."
            raise KinetiqError(f"A plan has no key {key!r:.60} here. {remedy}")


def dumps(plans: Sequence[Plan], indent: int | None = 2) -> str:
    """A plan file: one plan, or a list of them for prompts that play one after another."""
    stored = [to_json(plan) for plan in plans]
    return json.dumps(stored[0] if len(stored) == 1 else stored, indent=indent)


def loads(text: str | bytes) -> tuple[Plan, ...]:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise KinetiqError(f"The plan is not valid JSON: {error}.") from error
    return tuple(map(from_json, stored if isinstance(stored, list) and stored else [stored]))
