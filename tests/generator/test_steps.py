"""Plans are written out here, so that these tests do not depend on how a sentence is read."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from kinetiq_backend.generator.features import encode
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.generator.steps.checks import find_faults
from kinetiq_backend.generator.steps.faults import Setting
from kinetiq_backend.generator.steps.poses import written_poses
from kinetiq_backend.generator.steps.unchecked import doubts
from kinetiq_backend.server.app import build_app
from support.servers import running

from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.types import GroundPath, JointTarget, KeyPoses
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.motion.signals import runs
from kinetiq_blender.pipeline.run import finish
from kinetiq_blender.plan import terms
from kinetiq_blender.plan.types import Plan, Step, Unread
from kinetiq_blender.protocol.client import Client
from kinetiq_blender.rigs.placement import ground_track

WALK = Step("walks forward", "walk", lasting=True)


@pytest.fixture(scope="module")
def generator():
    return Generator()


def request_of(*steps, seconds=4, **settings):
    return Request((Segment("as planned", round(30 * seconds), plan=Plan("as planned", steps)),), **settings)


def take(generator, *steps, **settings):
    takes = generator.generate(request_of(*steps, **settings))
    assert takes.warnings == ()
    return takes[0]


def at(clip, role):
    return world_positions(clip)[:, SKELETON.roles[role]]


def held(pose, **more):
    return Step(pose, "hold", **{"track": "arms", "timing": "during", "lasting": True, "pose": pose} | more)


@pytest.mark.parametrize("size", [0.5, 1.3])
@pytest.mark.parametrize(
    ("step", "metres"),
    [
        (replace(WALK, speed_m_s=1.4), (0, 1.4 * 119 / 30)),
        (Step("runs sideways", "run", speed_m_s=2, direction_deg=-90), (-2 * 119 / 30, 0)),
        (Step("walks backwards", "walk", distance_m=1.5, direction_deg=180), (0, -1.5)),
        (Step("jumps forward", "jump", distance_m=0.7, direction_deg=0), (0, 0.7)),
    ],
)
def test_metres_hold_on_a_refined_character_of_any_size(generator, step, metres, size):
    request = GenerationRequest(replace(SKELETON, rest=size * SKELETON.rest), 30, (Prompt("as planned", 120),))
    (made,) = generator.generate(replace(Request.of(request), segments=request_of(step).segments))
    root = finish(request, made)[0].root
    assert length((root[-1] - root[0])[::2] - metres) < 0.05 * np.hypot(*metres)


@pytest.mark.parametrize(
    ("action", "side", "degrees"), [("turn", "left", 45), ("turn", "right", 270), ("jump", "left", 180)]
)
def test_a_turn_is_as_large_as_stated(generator, action, side, degrees):
    headings = ground_track(
        SKELETON, world_pose(take(generator, Step(f"{action}s", action, turn=side, turn_deg=degrees)))
    )[1]
    assert np.degrees(headings[-1] - headings[0]) == pytest.approx(degrees if side == "left" else -degrees, abs=5)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_jumps_are_counted_and_the_take_starts_and_ends_on_the_floor(generator, count):
    lowest = world_positions(take(generator, Step("jumps", "jump", count=count), seconds=7))[..., 1].min(axis=1)
    assert (len(runs(lowest > 0.06)), lowest[0] < 0.04, lowest[-1] < 0.04) == (count, True, True)


def test_a_corpse_lies_still(generator):
    joints = world_positions(take(generator, Step("dies", "die"), seconds=8))
    assert joints[120:, :, 1].max() < 0.5
    assert np.ptp(joints[120:], axis=0).max() < 0.005


def test_steps_come_in_order_and_a_seat_is_kept(generator):
    clip = take(generator, WALK, Step("sits down", "sit_down"), Step("claps", "clap", "arms"), seconds=9)
    assert clip.root[:110, 1].min() > 0.8 and clip.root[130, 2] > 3
    assert 0.44 < clip.root[-50:, 1].min() <= clip.root[-50:, 1].max() < 0.68
    assert length(at(clip, "leftHand") - at(clip, "rightHand"))[-60:].min() < 0.17


def test_a_run_sets_off_from_rest_and_halts(generator):
    clip = take(generator, Step("runs", "run", from_standstill=True, to_standstill=True), seconds=5)
    speeds = 30 * length(np.diff(clip.root[:, ::2], axis=0))
    assert max(speeds[:4].max(), speeds[-4:].max()) < 0.4 and speeds[75] > 2


def test_a_run_in_place_lifts_its_feet_and_stays(generator):
    clip = take(generator, Step("runs in place", "run", in_place=True))
    assert np.ptp(clip.root[:, ::2], axis=0).max() < 0.25
    assert len(runs(at(clip, "leftFoot")[:, 1] > 0.18)) >= 4


def test_stairs_rise_and_what_follows_stays_up_there(generator):
    clip = take(generator, Step("walks upstairs", "stairs_up"), Step("waits", "idle", seconds=1))
    assert world_positions(clip)[0, :, 1].min() < 0.1 and world_positions(clip)[-20:, :, 1].min() > 0.5


def test_arms_hold_a_pose_while_the_legs_walk(generator):
    plain, posed = take(generator, WALK), take(generator, WALK, held("hands_on_head"))
    np.testing.assert_allclose(at(posed, "leftFoot"), at(plain, "leftFoot"), atol=1e-4)
    assert all(length(at(posed, hand) - at(posed, "head")).max() < 0.25 for hand in ("leftHand", "rightHand"))


def test_a_brief_pose_is_struck_on_its_side_and_let_go(generator):
    clip = take(generator, Step("salutes", "hold", "left_arm", pose="salute"))
    left, right = at(clip, "leftHand")[:, 1], at(clip, "rightHand")[:, 1]
    assert left.max() > 1.5 and max(left[0], left[-1], right.max()) < 1.1
    assert np.abs(np.diff(left)).max() < 0.15


def test_a_target_overrules_a_pose(generator):
    target = JointTarget("rightHand", [60], [(-0.3, 1.0, 0.3)])
    clip = take(generator, held("hands_on_head", timing="after"), constraints=(target,))
    assert at(clip, "rightHand")[60, 1] < 1.2 < 1.55 < at(clip, "leftHand")[60, 1]


def test_every_pose_of_a_plan_is_written():
    assert set(terms.POSES) <= set(written_poses())


def test_what_does_not_fit_the_time_is_named_with_the_time_that_it_needs(generator):
    (warning,) = generator.generate(request_of(Step("walks 20 m", "walk", distance_m=20), seconds=3)).warnings
    assert "'walks 20 m'" in warning and "about 18 s" in warning


def test_checks_tell_one_action_from_another(generator):
    steps = [replace(WALK, direction_deg=0), replace(WALK, text="walks backwards", direction_deg=180)]
    steps += [Step(f"kicks with the {side} leg", "kick", side=side) for side in ("left", "right")]
    steps += [Step("jumps", "jump"), Step("sits down", "sit_down", start_posture="standing", end_posture="sitting")]
    motions = [encode(take(generator, step, seconds=2.5)) for step in steps]
    passes = [[not any(f.reason for f in find_faults(each, step, Setting())) for each in motions] for step in steps]
    np.testing.assert_array_equal(passes, np.eye(len(steps), dtype=bool))


WORDS = (
    "a burpee", "jabs", "climbs down", "limps on the left leg", "a hand above the head", "knees bent and legs apart",
    "digs", "on both knees", "arms up and down", "to the left on the floor", "a front kick", "holds it there",
)  # fmt: skip


def any_step(random):
    values = {}
    for name, about in Step.declared().items():
        if name == "action" or (name not in ("text", "prop", "object") and random.random() < 0.15):
            if about.kind in (int, float):
                values[name] = about.kind(np.clip(random.choice([0.1, 1, 2, 3, 90, -90, 1e4]), *about.limits))
            else:
                values[name] = random.choice([each.value for each in about.choices.values()]) if about.choices else True
    return Step(random.choice(["moves", "rubs the chin", "goes back", "swings the arms", "stomps", *WORDS]), **values)


@pytest.mark.parametrize("seed", range(30))
def test_any_plan_gives_a_sound_take_of_the_length_asked(generator, seed):
    random = Random(seed)
    frames = random.choice([2, 15, 40, 70])
    steps = [any_step(random) for _ in range(random.choice([1, 1, 2, 4]))]
    request = request_of(*steps, seconds=frames / 30, steps=1, guidance=1, loop=frames > 2 and random.random() < 0.25)
    if frames > 20 and random.random() < 0.4:
        ends = random.choice([[0], [*range(12)], [*range(8), *range(frames - 8, frames)]])
        kept = KeyPoses.of(generator.generate(Request((Segment("", frames),), steps=1))[0], ends)
        request = replace(request, constraints=(random.choice([kept, kept, GroundPath([20], [(0, 1)])]),))
    (clip,) = generator.generate(request)
    assert clip.frames == frames and np.isfinite(world_positions(clip)).all()


def test_a_server_is_told_the_characters_size(generator):
    plan = Plan("as planned", (replace(WALK, speed_m_s=1.0),))
    request = GenerationRequest(replace(SKELETON, rest=0.7 * SKELETON.rest), 30, (Prompt(plan.prompt, 61, plan=plan),))
    with running(build_app(generator)) as url:
        (made,) = Client(url).generate(request)
    assert np.ptp(finish(request, made)[0].root[:, 2]) == pytest.approx(2, rel=0.05)


def test_a_ladder_is_climbed_from_the_floor(generator):
    lowest = world_positions(take(generator, Step("climbs a ladder", "climb")))[..., 1].min(axis=1)
    assert lowest[0] < 0.05 and lowest[-1] > 0.4


def test_what_no_check_can_see_is_said():
    steps = [Step("tunes a harp", "handle"), replace(WALK, text="walks with loose hips")]
    steps += [Step("stirs a pot", "handle"), replace(WALK, text="walks with bent knees"), Step("a burpee", "exercise")]
    mime, hips = doubts(Plan("", tuple(steps), (Unread("a burpee", "untaught"),)))
    assert "'tunes a harp'" in mime and "of the hips" in hips
