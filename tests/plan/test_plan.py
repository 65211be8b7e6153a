import subprocess
import sys

import pytest

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.plan.describe import describe
from kinetiq_blender.plan.serialize import dumps, from_json, loads, to_json
from kinetiq_blender.plan.types import Plan, Step, Unread

WALK = Step("walks at 1.4 m/s", "walk", lasting=True, speed_m_s=1.4, direction_deg=0, without=("turn",))
WAVE = Step("waves twice", "wave", "left_arm", "during", side="left", count=2)
SIT = Step("sits down", "sit_down", start_posture="standing", end_posture="sitting")
FOLD = Step("arms folded", "hold", "arms", "throughout", True, pose="arms_folded")
GUARD = Step("in a boxing stance", "idle", timing="stance", pose="guard")
PLAN = Plan("a prompt", (WALK, WAVE, SIT), (Unread("xqz"),))


def test_a_plan_survives_json_and_lists_only_what_is_set():
    assert loads(dumps([PLAN])) == (PLAN,)
    assert loads(dumps([PLAN, Plan("é")]).encode("utf-16")) == (PLAN, Plan("é"))
    assert to_json(Plan("", (Step("hops", count=2),)))["steps"] == [{"text": "hops", "count": 2}]


def test_numbers_and_spaces_can_be_written_as_other_programs_write_them():
    stored = {"version": 1.0, "steps": [{"text": " hops\u00a0twice\n", "count": 2.0, "side": None}]}
    assert from_json(stored).steps == (Step("hops twice", count=2),)
    assert dumps([Plan("é")]).isascii()  # a shell may redirect it in any code page


def test_a_plan_reads_as_one_line():
    assert describe(PLAN) == (
        "walks at 1.4 m/s [walk, 1.4 m/s, forward, without turn]; meanwhile waves twice "
        "[wave, left arm, twice, hand: open]; then sits down [sit down, standing to sitting]"
    )
    assert PLAN.warnings == ["'xqz' was not understood. Say it in other words."]


def test_steps_are_grouped_by_when_they_happen():
    plan = Plan("", (GUARD, FOLD, WALK, WAVE, SIT))
    assert plan.sequence == [(WALK, WAVE, FOLD), (SIT, FOLD)]
    assert plan.stances == (GUARD,)
    assert Plan("", (FOLD,)).sequence == [(FOLD,)]
    assert Plan("", (GUARD,)).sequence == []


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"text": "x", "cuont": 2}, "Did you mean 'count'"),
        ({"text": "x", "count": 1.5}, "'count' must be a whole number from 1"),
        ({"text": "x", "count": True}, "'count' must be a whole number"),
        ({"text": "x", "speed_m_s": float("nan")}, "'speed_m_s' must be a number"),
        ({"text": "x", "side": "port"}, "one of left, right"),
        ({"text": "x", "without": "arms"}, "a list of any of arms"),
        ({"text": "x", "in_place": "yes"}, "true or false"),
        ({"text": 3}, "'text' must be printable text"),
        ({"count": 2}, "an object with 'text'"),
    ],
)
def test_a_bad_step_is_named_with_its_remedy(step, message):
    with pytest.raises(KinetiqError, match=f"Entry 2 of the plan's 'steps'.*{message}"):
        from_json({"version": 1, "steps": [{"text": "walks"}, step]})


@pytest.mark.parametrize(
    ("text", "message"), [("{", "not valid JSON"), ("[]", "JSON object"), ('{"version": 2}', "newer Kinetiq")]
)
def test_a_bad_file_is_refused(text, message):
    with pytest.raises(KinetiqError, match=message):
        loads(text)


def test_plans_need_no_numpy():
    modules = ", ".join(f"kinetiq_blender.plan.{name}" for name in ("describe", "serialize"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('numpy' in sys.modules)"], check=True)
