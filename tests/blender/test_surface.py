"""What a release has offered keeps working. `pytest tests/blender/test_surface.py --record` adds what is new."""

import re

import pytest
from support import surface

RECORD = surface.ROOT / "tests" / "promises" / "surface.txt"


@pytest.fixture
def current(preferences):
    parts = (
        surface.operators(),
        surface.commands(),
        surface.routes(),
        surface.variables(),
        surface.settings(preferences),
    )
    return {line for part in parts for line in part}


@pytest.fixture
def recorded(current, request):
    lines = set(RECORD.read_text(encoding="utf-8").splitlines()) if RECORD.exists() else set()
    if request.config.getoption("record"):
        lines |= current
        RECORD.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8")
    return lines


def test_nothing_that_was_promised_is_gone(current, recorded):
    assert not sorted(recorded - current)


def test_all_that_is_offered_is_recorded(current, recorded):
    assert not sorted(current - recorded), "If these are to stay for ever, run this file with --record"


def test_all_that_is_offered_is_in_the_manual(current):
    """An argument or a flag must be on one row of a table with its operator or its command."""
    page = (surface.ROOT / "docs" / "scripting.md").read_text(encoding="utf-8")
    rows = {}
    for section in page.split("\n## "):
        quoted = (re.findall("`(.+?)`", row) for row in section.splitlines() if row.startswith("|"))
        rows[section.partition("\n")[0]] = [{*row, *(word for text in row for word in text.split())} for row in quoted]
    sections = {"operator": "Operators", "command": "Commands", "route": "Routes", "variable": "Environment variables"}

    def is_documented(kind, owner, *member):
        wanted = {owner.replace("_", " ") if kind == "command" else owner, *member[:1]}
        return any(wanted <= row for row in rows[sections[kind]])

    offered = {tuple(line.split()[:3]) for line in current if not line.startswith("setting")}
    assert not sorted(" ".join(words) for words in offered if not is_documented(*words))
