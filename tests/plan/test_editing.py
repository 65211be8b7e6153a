from dataclasses import replace

import pytest

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.plan.editing import values_of, with_step, with_step_earlier, without_step
from kinetiq_blender.plan.types import Plan, Step, Unread

WALK = Step("walks", "walk", speed_m_s=1.4, side="left", without=("arms", "turn"))
PLAY = Step("plays the theremin", "play")
UNTAUGHT, UNREAD = Unread("plays the theremin", "untaught"), Unread("xqz")
PLAN = Plan("a prompt", (WALK, PLAY), (UNTAUGHT, UNREAD))


def test_only_the_values_that_were_changed_change_the_step():
    values = values_of(WALK) | {"speed_m_s": None, "side": "none", "count": 3, "pose": "salute"}
    assert with_step(PLAN, 0, values_of(WALK)) == PLAN
    assert with_step(PLAN, 0, values).steps == (replace(WALK, speed_m_s=None, side="", count=3, pose="salute"), PLAY)


def test_an_object_is_set_and_cleared_as_text():
    plan = with_step(PLAN, 0, {"object": "the chair", "relation": "go_to"})
    assert (values_of(WALK)["object"], plan.steps[0].object) == ("", "the chair")
    assert with_step(plan, 0, {"object": "", "relation": "none"}) == PLAN


def test_choosing_an_action_ends_the_doubt():
    plan = Plan("", (Step("yeets it", unsure=True),))
    assert [with_step(plan, 0, values).steps[0].unsure for values in ({"action": "throw"}, {"count": 2})] == [
        False,
        True,
    ]


def test_an_arms_track_follows_its_side():
    plan = Plan("", (Step("waves", "wave", "left_arm", side="left"),))
    assert [with_step(plan, 0, {"side": side}).steps[0].track for side in ("right", "both")] == ["right_arm", "arms"]


def test_steps_are_added_moved_and_removed():
    assert with_step(PLAN, 2, {"text": "bows"}).steps == (WALK, PLAY, Step("bows"))
    assert with_step_earlier(PLAN, 1).steps == (PLAY, WALK)
    assert with_step_earlier(PLAN, 0) == PLAN
    assert without_step(PLAN, 0).steps == (PLAY,)


def test_a_warning_stays_until_a_correction_answers_it():
    assert without_step(PLAN, 0).not_understood == (UNTAUGHT, UNREAD)
    assert with_step(PLAN, 1, {"text": "plays the piano"}).not_understood == (UNREAD,)
    assert with_step(PLAN, 2, {"text": "bows"}).not_understood == (UNTAUGHT,)


@pytest.mark.parametrize(("values", "message"), [({"text": " "}, "needs words"), ({"count": 0}, "from 1 to 1000")])
def test_a_bad_value_is_refused(values, message):
    with pytest.raises(KinetiqError, match=message):
        with_step(PLAN, 0, values)
