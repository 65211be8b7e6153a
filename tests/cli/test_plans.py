import json
from pathlib import Path

import pytest
from kinetiq_backend.cli import main
from kinetiq_backend.server.app import build_app
from support.servers import HeldSource, running

from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.plan.phases import natural_seconds
from kinetiq_blender.plan.serialize import dumps, loads
from kinetiq_blender.plan.types import Plan, Step

CLAPS = Plan("he claps", (Step("claps", "clap", count=8),))
BOWS = Plan("he bows", (Step("bows", "bow"),))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("two.json").write_text(dumps([CLAPS, BOWS]), "utf-8-sig")
    Path("one.json").write_text(dumps([CLAPS]), "utf-16")
    Path("bad.json").write_text('{"version": 1, "steps": [{"text": "hops", "sied": "left"}]}')


@pytest.fixture
def server():
    source = HeldSource()
    with running(build_app(source)) as url:
        yield source, ["--backend", url, "--raw", "-o", "out.bvh"]


def test_a_plan_is_explained_corrected_and_followed(capsys):
    assert main(["explain", "a person turns left, then qwxzzy", "--json"]) == 0
    printed = capsys.readouterr()
    assert printed.err == "warning: 'qwxzzy' was not understood. Say it in other words.\n"
    plan = json.loads(printed.out)
    plan["steps"][0]["turn_deg"] = 45
    Path("plan.json").write_text(json.dumps(plan))
    assert main(["generate", "--plan", "plan.json", "--seconds", "auto", "--raw", "-o", "out.bvh"]) == 0
    printed = capsys.readouterr()
    assert "Read as: turns left [turn, left 45°]\nwarning: 'qwxzzy'" in printed.err
    assert printed.out == "out.bvh\n"
    assert read_motion("out.bvh").frames == round(30 * natural_seconds(loads(json.dumps(plan))[0]))


def test_explain_lists_each_prompts_steps_and_length(server, capsys):
    assert main(["explain", "hops", "bows", *server[1][:2]]) == 0
    first, second = capsys.readouterr().out.split("\n\n")
    assert first.startswith("Read as:\n  1. hops [other]\nNatural length: ")
    assert "1. bows" in second


def test_each_plan_of_a_file_gets_its_own_natural_length(server):
    source, flags = server
    assert main(["generate", "--plan", "two.json", "--seconds", "auto", *flags]) == 0
    wanted = [(plan, round(30 * natural_seconds(plan))) for plan in (CLAPS, BOWS)]
    assert [(each.plan, each.frames) for each in source.requests[0].segments] == wanted


def test_a_prompt_that_a_plan_replaces_is_named(server, capsys):
    assert main(["generate", "he waves", "--plan", "one.json", *server[1]]) == 0
    assert "warning: The plan is for another prompt, so 'he waves' was not used." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plan", "bad.json"], "bad.json: Entry 1 of the plan's 'steps': A plan has no key 'sied' here"),
        (["--plan", "none.json"], "none.json: No such file"),
        (["hops", "--plan", "two.json"], "2 plans, for 1 prompts"),
        ([], "prompt is empty"),
    ],
)
def test_a_bad_plan_gives_one_message(capsys, arguments, message):
    assert main(["generate", *arguments, "-o", "out.bvh"]) == 2
    printed = capsys.readouterr().err
    assert message in printed
    assert printed.count("\n") == 1
