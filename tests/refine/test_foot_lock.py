from dataclasses import replace

import numpy as np
import pytest
from support import rigs
from support.refining import refine
from support.soles import (
    BODY,
    MANNEQUIN,
    apart,
    assert_planted,
    bend,
    jerk,
    joint,
    on_ground,
    points,
    ramp,
    shifted,
    sloppy,
    turned,
    walk,
)
from support.strides import slide_cm_s, strides

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.registry import read_character, read_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, UP, length
from kinetiq_blender.motion.kinematics import rest_clip, with_pose, world_pose, world_positions
from kinetiq_blender.motion.signals import smoothstep
from kinetiq_blender.refine.limbs import figure_for
from kinetiq_blender.refine.metrics import detect_contacts
from kinetiq_blender.refine.run import plant_feet
from kinetiq_blender.refine.settings import ContactSettings, RefineSettings
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.placement import moved
from kinetiq_blender.rigs.prepare import with_roles
from kinetiq_blender.solve.two_bone_ik import reach

LOCK = RefineSettings().only("lock")
STANDING = rest_clip(MANNEQUIN.skeleton, frames=60)


@pytest.mark.parametrize(("seed", "fps"), [(0, 30), (1, 30), (2, 24), (3, 60), (4, 120)])
def test_a_sloppy_walk_comes_out_planted_and_no_jerkier(seed, fps):
    raw = sloppy(walk(seconds=3, fps=fps, turn_rate=0.2 * seed), seed)
    refined = refine(raw, BODY)[0]
    assert on_ground(raw)["slide"] > 5
    assert_planted(refined)
    assert jerk(refined) < jerk(raw)


def test_knees_do_not_pop():
    clean = walk(speed=1.0)
    refined = refine(sloppy(clean), BODY)[0]
    for side in ("left", "right"):
        leg = (f"{side}UpperLeg", f"{side}LowerLeg", f"{side}Foot")
        worst, natural = (np.abs(np.diff(bend(clip, *leg), 2)).max() for clip in (refined, clean))
        assert worst < 1.5 * natural


@pytest.mark.parametrize("scale", [0.05, 40.0])
def test_the_result_is_the_same_at_any_size(scale):
    raw = sloppy(walk(seconds=2))
    large = replace(raw, skeleton=replace(raw.skeleton, rest=raw.skeleton.rest * scale), root=raw.root * scale)
    refined = refine(large, replace(BODY, vertices=BODY.vertices * scale))[0]
    assert np.allclose(world_positions(refined) / scale, world_positions(refine(raw, BODY)[0]), atol=0.002)


@pytest.mark.parametrize(
    "shape",
    [rigs.segmented, rigs.loose_feet, rigs.biped, rigs.rooted, lambda rig: rigs.turned(rig, (0, 2.0, 0))],
)
def test_any_shape_of_rig_is_planted_and_keeps_its_bone_lengths(shape):
    raw = transfer(sloppy(strides(seconds=3)), shape(rigs.fingerless(rigs.figure())))
    refined = refine(raw)[0]
    assert slide_cm_s(raw) > 5 and slide_cm_s(refined) < 2
    for upper, lower in (("leftUpperLeg", "leftLowerLeg"), ("leftLowerLeg", "leftFoot")):
        before, after = (length(joint(clip, upper) - joint(clip, lower)) for clip in (raw, refined))
        assert np.allclose(after, before, atol=1e-5)


def test_a_rest_pose_that_is_no_standing_pose_is_kept_and_does_no_harm():
    raw = sloppy(strides(seconds=3))
    folded = rigs.bent(rigs.bent(raw.skeleton, "leftUpperLeg", (-1.5, 0, 0)), "rightUpperLeg", (1.0, 0, 0))
    same = turned(turned(replace(raw, skeleton=folded), "leftUpperLeg", (1.5, 0, 0)), "rightUpperLeg", (-1.0, 0, 0))
    refined = refine(same)[0]
    assert refined.skeleton is folded
    assert slide_cm_s(refined) < 2 and apart(refined, refine(raw)[0]).mean() < 0.04


def test_a_foot_may_pivot_on_its_ball():
    ball = MANNEQUIN.skeleton.rest[MANNEQUIN.skeleton.roles["leftToes"]]
    angle = np.pi / 2 * smoothstep(np.arange(60.0), 20, 40)
    lifted = turned(STANDING, "rightLowerLeg", (1.2, 0, 0))
    spin = with_pose(lifted, moved(world_pose(lifted), quat.from_heading(angle), ball, ball))
    refined = refine(shifted(spin, ramp(spin, (0.08, 0, 0))), BODY)[0]
    foot = world_pose(refined).rotations[:, spin.skeleton.roles["leftFoot"]]
    assert quat.heading(foot[-1]) - quat.heading(foot[0]) == pytest.approx(np.pi / 2, abs=0.15)
    assert_planted(refined)


def test_toes_bend_as_the_heel_lifts():
    skeleton, pitch = MANNEQUIN.skeleton, 0.6 * smoothstep(np.arange(60.0), 15, 40)
    raised = STANDING
    for side in ("left", "right"):
        raised = turned(raised, f"{side}Foot", np.outer(pitch, LEFT))
    raised = shifted(raised, skeleton.rest[skeleton.roles["leftToes"]] - joint(raised, "leftToes"))
    refined = refine(raised, BODY)[0]
    assert on_ground(raised)["depth"] > 2
    assert_planted(refined)
    assert quat.angle(refined.rotations[-1, skeleton.roles["leftToes"]]) > 0.4
    assert abs(joint(refined, "hips")[-1, 1] - joint(raised, "hips")[-1, 1]) < 0.015


def test_a_jump_keeps_its_flight():
    seconds = np.arange(60) / 30 - 1
    height = np.maximum(0.3 - 9.81 / 2 * seconds**2, 0.0)
    jump = shifted(STANDING, np.outer(height, UP) + ramp(STANDING, (0.1, 0, 0)))
    refined = refine(jump, BODY)[0]
    assert points(refined)[30, :, 1].min() == pytest.approx(0.3, abs=0.02)
    assert not refined.contacts["leftToes"][26:35].any() and refined.contacts["leftToes"][:20].all()


def test_a_foot_that_slides_far_takes_a_step():
    apart_angle = np.outer(np.linspace(0, 0.45, 120), (0, 0, 1))
    splits = turned(
        turned(rest_clip(MANNEQUIN.skeleton, frames=120), "leftUpperLeg", apart_angle), "leftFoot", -apart_angle
    )
    splits = shifted(
        turned(splits, "rightUpperLeg", -apart_angle), np.outer(0.85 * (np.cos(apart_angle[:, 2]) - 1), UP)
    )
    refined = refine(turned(splits, "rightFoot", apart_angle), BODY)[0]
    assert_planted(refined)
    assert length(joint(refined, "leftFoot") - joint(refined, "rightFoot"))[-1] > 0.7


def crawling():
    """On hands and knees, rocking from side to side, and gliding."""
    clip = turned(STANDING, "hips", (np.pi / 2 - 0.12, 0, 0))
    for side, sign in (("left", 1), ("right", -1)):
        clip = turned(turned(clip, f"{side}UpperLeg", (-1.45, 0, 0)), f"{side}LowerLeg", (1.7, 0, 0))
        clip = turned(turned(clip, f"{side}UpperArm", (0, -1.5 * sign, 0)), f"{side}Foot", (1.0, 0, 0))
        clip = turned(turned(clip, f"{side}LowerArm", (0, -0.5 * sign, 0)), f"{side}Hand", (0, 0, 1.3 * sign))
    clip = shifted(clip, -points(clip)[0, :, 1].min() * UP)
    return shifted(clip, np.outer(0.02 * np.sin(np.arange(60) / 5), LEFT) + ramp(clip, (0, 0, 0.1)))


def test_hands_and_knees_hold_when_they_carry_the_body():
    raw = crawling()
    refined = refine(raw, BODY)[0]
    for role in ("leftHand", "rightHand", "leftLowerLeg", "rightLowerLeg"):
        assert refined.contacts[role].all()
        assert np.ptp(joint(raw, role), axis=0).max() > 0.09
        assert np.ptp(joint(refined, role), axis=0).max() < 0.015
    assert_planted(refined)


def test_corrected_contacts_are_locked_exactly_as_given():
    raw = sloppy(walk(seconds=2))
    found = detect_contacts(raw, BODY)
    start, frames = int(np.flatnonzero(np.diff(found["leftToes"] * 1) < 0)[0]), np.arange(raw.frames)
    longer = found | {"leftToes": found["leftToes"] | ((frames >= start) & (frames <= start + 4))}
    given = replace(LOCK, contacts=ContactSettings(given=True))
    usual, held = (refine(replace(raw, contacts=contacts), BODY, given)[0] for contacts in (found, longer))
    moves = [length(np.diff(joint(clip, "leftToes")[[start, start + 4], ::2], axis=0))[0] for clip in (usual, held)]
    assert moves[0] > 0.05 and moves[1] < 0.01
    assert np.array_equal(held.contacts["leftToes"], longer["leftToes"])
    with pytest.raises(KinetiqError, match="no contacts"):
        refine(raw, BODY, given)


def test_planting_capture_marks_four_contacts_and_leaves_the_upper_body_alone():
    raw = sloppy(strides(seconds=3))
    planted = plant_feet(raw)
    assert set(planted.contacts) == {"leftFoot", "leftToes", "rightFoot", "rightToes"}
    assert 0.5 < planted.contacts["leftToes"].mean() < 0.75 and slide_cm_s(planted) < 2
    arm = raw.skeleton.roles["leftUpperArm"]
    assert np.allclose(planted.rotations[:, arm], raw.rotations[:, arm])


def test_a_trailing_foot_that_is_out_of_reach_lifts_its_heel_before_the_pelvis_comes_down():
    lunge = shifted(STANDING, np.outer(smoothstep(np.arange(60), 5, 40), (0, 0, 0.3)))
    pose, figure = world_pose(lunge), figure_for(lunge, BODY)
    for foot in figure.feet:
        reach(pose, foot.limb, world_positions(STANDING)[:, foot.limb.end])
    down = dict.fromkeys(("leftFoot", "rightFoot"), np.ones(60, bool))
    raw = replace(with_pose(lunge, pose), contacts=down)
    refined = refine(raw, BODY, replace(LOCK, contacts=ContactSettings(given=True)))[0]
    assert_planted(refined)
    assert joint(refined, "leftFoot")[-1, 1] > joint(STANDING, "leftFoot")[-1, 1] + 0.025
    assert joint(refined, "hips")[-1, 1] > joint(raw, "hips")[-1, 1] - 0.015


@pytest.mark.shared
def test_an_artists_sprint_keeps_its_seam_and_is_not_changed_by_refining_again(shared):
    file = shared / "samples/characters/quaternius_mannequin/AnimationLibrary_Godot_Standard.gltf"
    body, settings = read_character(file).body, RefineSettings()
    once = refine(with_roles(read_motion(file, "Sprint_Loop")), body, settings)[0]
    assert length(world_positions(once)[0] - world_positions(once)[-1]).max() < 0.001
    assert apart(refine(replace(once, contacts={}), body, settings)[0], once).mean() < 0.002


def skimming_jog(fps):
    """On a bare skeleton, with flights in which neither foot gets 2 cm off the floor."""
    return sloppy(strides(seconds=3, cycle_s=0.7, speed=2.2, fps=fps, stance=0.35, lift=0.02), size=0.3)


@pytest.mark.parametrize("fps", [20, 30])
def test_a_jog_that_skims_the_floor_stops_sliding_and_a_second_run_is_no_worse(fps):
    raw = skimming_jog(fps)
    once = refine(raw)[0]
    twice = refine(replace(once, contacts={}))[0]
    before, after = (slide_near_floor_cm_s(clip) for clip in (raw, once))
    assert before > 20 and after < 3 and apart(twice, once).max() < 0.001


def slide_near_floor_cm_s(clip):
    """Of the joints that are within 2.5 cm of where the toes stand."""
    positions = world_positions(clip)
    low = positions[..., 1] < clip.skeleton.rest[:, 1].min() + 0.025
    near = low[1:] & low[:-1]
    speeds = np.where(near, length(np.diff(positions[..., ::2], axis=0)), np.inf).min(axis=1)
    return 100 * clip.fps * speeds[near.any(axis=1)].mean()


@pytest.mark.parametrize("fps", [20, 30])
def test_a_low_jog_stays_low(fps):
    raw = skimming_jog(fps)
    assert (joint(refine(raw)[0], "leftFoot") - joint(raw, "leftFoot"))[:, 1].max() < 0.045


@pytest.mark.parametrize("seed", range(3))
def test_firm_feet_are_not_planted_again_for_nothing(seed):
    # A hand near the floor keeps the clip from passing for clean at a glance.
    run = sloppy(strides(seconds=2, cycle_s=0.7, speed=3, fps=30, stance=0.3, lift=0.1), seed)
    once = replace(refine(run)[0], contacts={})
    hand = once.skeleton.roles["leftHand"]
    pose = world_pose(once)
    pose.positions[:, once.skeleton.subtree(hand), 1] += 0.07 - pose.positions[:, hand, 1].min()
    low = with_pose(once, pose)
    again = refine(low, None, RefineSettings(smooth=None, limits=None))[0]
    assert length(joint(again, "leftFoot") - joint(low, "leftFoot")).max() < 1e-6 and again.contacts["leftToes"].any()


def test_one_slip_among_firm_steps_is_mended():
    firm = replace(refine(walk(seconds=6), BODY)[0], contacts={})
    slipped = shifted(firm, np.outer(0.04 * smoothstep(np.arange(firm.frames), 90, 96), LEFT))
    before, after = (
        on_ground(clip)["slide"] - on_ground(firm)["slide"] for clip in (slipped, refine(slipped, BODY)[0])
    )
    assert after < before / 4


def test_the_report_of_a_run_gives_the_slide_that_its_skin_shows():
    refined, report = refine(transfer(skimming_jog(30), MANNEQUIN.skeleton, BODY), BODY)
    assert report.after["slide"].value == pytest.approx(on_ground(refined)["slide"], abs=0.5)
