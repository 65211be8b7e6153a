"""Steps that are drawn through key poses, and instructions to the limbs. The plans are written out."""

import re
from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.generator.steps.guides import guide_for, guides
from kinetiq_backend.generator.steps.poses import written_poses

from kinetiq_blender.constraints.types import KeyPoses
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.motion.signals import runs
from kinetiq_blender.plan.terms import ACTIONS
from kinetiq_blender.plan.types import Plan, Step

WALK = Step("walks forward", "walk", lasting=True)


@pytest.fixture(scope="module")
def make():
    generator = Generator()

    def make(*steps, seconds=3, **settings):
        takes = generator.generate(
            Request((Segment("planned", 30 * seconds, plan=Plan("planned", steps)),), **settings)
        )
        assert takes.warnings == ()
        return dict(zip(SKELETON.names, world_positions(takes[0]).swapaxes(0, 1), strict=True))

    return make


def arm(joints, side):
    return joints[f"{side}Hand"] - joints[f"{side}UpperArm"]


def reversals(values, least):
    """How often they go from well below their middle to well above it."""
    middle = np.median(values)
    sides = np.sign(values - middle)[np.abs(values - middle) > least]
    return np.count_nonzero(np.diff(sides) > 0)


def test_the_tables_name_only_actions_that_a_plan_has():
    kinds = {kind for each in guides() for kind in each.kinds}
    kinds |= {kind for each in written_poses().values() for kind in (*each.actions, *each.over)}
    assert kinds - {"mime"} <= set(ACTIONS)
    assert all(re.compile(each.words) for each in (*guides(), *written_poses().values()))


@pytest.mark.parametrize(("text", "action"), [("saws a plank", "handle"), ("scrunches his face", "gesture")])
def test_a_word_in_another_sense_names_no_exercise(text, action):
    assert guide_for(Step(text, action)) is None


def test_a_named_exercise_is_done_as_often_as_asked_in_its_own_posture(make):
    chest = make(Step("does push-ups", "exercise", count=3), seconds=6)["neck"][:, 1]
    assert len(runs(chest < 0.4)) == 3 and chest.max() < 0.8


@pytest.mark.parametrize(("side", "other"), [("left", "right"), ("right", "left")])
def test_a_technique_is_mirrored_for_its_side_and_lands_with_a_straight_limb(make, side, other):
    joints = make(Step("a front kick", "kick", side=side), Step("a jab", "punch", side=other), seconds=4)
    foot = joints[f"{side}Foot"]
    assert length(foot - joints[f"{side}UpperLeg"])[foot[:, 1] > 0.7].max() > 0.8
    assert joints[f"{other}Foot"][:, 1].max() < 0.25
    assert length(arm(joints, other)[:, ::2]).max() > 0.5


def test_takes_through_the_same_key_poses_differ_by_seed(make):
    first, second = (make(Step("swings a golf club", "swing"), seed=seed)["rightHand"] for seed in (0, 1))
    assert min(first[:, 1].max(), second[:, 1].max()) > 1.4 and length(first - second).mean() > 0.04


def test_a_loop_through_key_poses_ends_as_it_began(make):
    joints = make(Step("digs with a shovel", "handle", lasting=True), seconds=4, loop=True)
    assert np.ptp(joints["rightHand"], axis=0).max() > 0.25
    assert max(length(each[-1] - each[0]) for each in joints.values()) < 0.12


def test_key_poses_go_on_through_a_take_of_several_windows(make):
    hand = make(Step("waits", "idle", seconds=1), Step("chops wood", "swing", lasting=True), seconds=15)["rightHand"]
    assert all(np.ptp(hand[start : start + 75, 1]) > 0.5 for start in range(60, 375, 60))


def test_key_poses_start_from_an_opening_pose(make):
    (posed,) = Generator().generate(Request((Segment("a person stands with both arms out to the sides", 30),)))
    joints = make(Step("throws an uppercut", "punch"), constraints=(KeyPoses.of(crop(posed, 29, 30), [0]),))
    assert length(joints["leftHand"][0] - world_positions(posed)[29, SKELETON.roles["leftHand"]]) < 0.15


def test_key_poses_carry_on_from_the_motion_before_without_a_jump(make):
    joints = make(WALK, Step("kneels on the left knee", "kneel", side="left"), seconds=5)
    assert joints["leftLowerLeg"][-1, 1] < 0.15 < 0.35 < joints["rightLowerLeg"][-1, 1]
    assert max(length(np.diff(each, 2, axis=0)).max() for each in joints.values()) < 0.1


@pytest.mark.parametrize(
    ("text", "way"),
    [
        ("raises the left arm to the side", (1, 0, 0)),
        ("raises the left arm in front of him", (0, 0, 1)),
        ("raises the left arm above his head", (0, 1, 0)),
        ("moves the left arm across the body", (-0.75, 0, 0.66)),
    ],
)
def test_an_arm_goes_the_way_that_it_is_told_and_the_other_stays_down(make, text, way):
    joints = make(Step(text, "raise_arm", "left_arm", side="left"))
    assert (arm(joints, "left") @ way).max() > 0.48 and arm(joints, "right")[:, 1].max() < -0.3


def test_a_motion_is_made_at_its_height_as_often_as_asked(make):
    step = Step("moves the right hand in circles at head height", "move_arm", "right_arm", count=3)
    hand = make(step, seconds=5)["rightHand"]
    assert reversals(hand[hand[:, 1] > 1.4, 1], 0.07) in (3, 4)


def test_a_reach_to_the_floor_bends_the_body_over_planted_feet(make):
    joints = make(Step("puts it on the floor to the left", "put_down"))
    lowest = joints["leftHand"][joints["leftHand"][:, 1].argmin()]
    assert lowest[1] < 0.3 and lowest[0] > 0.3 and joints["head"][-1, 1] > 1.4
    assert np.ptp(joints["leftFoot"], axis=0).max() < 0.12


def test_mime_is_done_seated_by_someone_who_sits(make):
    sitting = {"start_posture": "sitting", "end_posture": "sitting", "lasting": True}
    joints = make(Step("brushes his teeth", "wipe", side="left", **sitting))
    assert joints["hips"][:, 1].max() < 0.7 and length(joints["leftHand"] - joints["head"]).max() < 0.3
    assert reversals(np.diff(joints["leftHand"][:, 0]), 0.01) > 5


def test_a_held_thing_is_held_at_the_height_that_is_named(make):
    torch = Step("holding a torch above her head", "hold", "left_arm", "during", True, pose="hold_object")
    joints = make(WALK, torch)
    assert (joints["leftHand"] - joints["head"])[:, 1].min() > 0.15


def test_a_raised_arm_stays_up_until_a_later_step_lowers_it(make):
    raising, lowering = (
        Step("raises an arm", "raise_arm", "left_arm", side="left"),
        Step("lowers it", "lower_arm", "arms"),
    )
    height = arm(make(raising, Step("waits", "idle", seconds=2), lowering, seconds=6), "left")[:, 1]
    assert height[45:100].min() > 0.4 and height[-1] < -0.4


def test_whoever_goes_back_ends_where_they_began(make):
    hips = make(replace(WALK, lasting=False, distance_m=2), Step("walks back to the start", "walk"), seconds=9)["hips"]
    assert length(hips[:, ::2]).max() > 1.8 and length(hips[-1, ::2] - hips[0, ::2]) < 0.5


def test_words_in_passing_set_the_stance_and_the_stride(make):
    joints = make(Step("stands with knees bent and feet apart", "idle", lasting=True))
    assert joints["hips"][:, 1].max() < 0.83 and (joints["leftFoot"] - joints["rightFoot"])[:, 0].min() > 0.5
    joints = make(replace(WALK, text="limps on the left leg"))
    assert np.ptp(joints["leftFoot"][:, 1]) < 0.6 * np.ptp(joints["rightFoot"][:, 1])
