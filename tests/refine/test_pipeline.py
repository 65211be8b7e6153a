from dataclasses import replace

import numpy as np
import pytest
from support import rigs
from support.refining import refine
from support.soles import BODY, apart, assert_planted, on_ground, shifted, sloppy, walk

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.registry import read_character, read_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import UP
from kinetiq_blender.motion.kinematics import rest_clip
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.report import assess
from kinetiq_blender.pipeline.run import retarget
from kinetiq_blender.pipeline.settings import PASSES, only
from kinetiq_blender.refine.settings import LockSettings, RefineSettings, SmoothSettings

CLEAN = walk(seconds=3)
RAW = sloppy(CLEAN)


def test_clean_input_stays_as_it_is():
    assert apart(refine(CLEAN, BODY)[0], CLEAN).max() < 0.005
    assert not any(artefact.shows for artefact in assess(CLEAN, BODY).artefacts)


@pytest.mark.parametrize("body", [BODY, None], ids=["skin", "bare"])
def test_refining_twice_changes_nothing(body):
    once = refine(RAW, body)[0]
    assert apart(refine(replace(once, contacts={}), body)[0], once).mean() < 0.002


@pytest.mark.parametrize(
    "passes", [tuple(PASSES)[:5], *((name,) for name in ("smooth", "floor", "drift", "lock"))], ids="+".join
)
def test_frames_outside_the_range_never_change(passes):
    refined = refine(RAW, BODY, RefineSettings(frames=(20, 70)).only(*passes))[0]
    moved = apart(refined, RAW).max(axis=1)
    assert moved[:20].max() < 1e-9 and moved[71:].max() < 1e-9 and moved[20:71].max() > 0.002


def test_a_range_is_planted_inside():
    refined = refine(RAW, BODY, RefineSettings(frames=(20, 70)))[0]
    assert_planted(crop(refined, 25, 66))


def test_only_chosen_joints_change_and_a_foot_stands_for_its_leg():
    names, roles = RAW.skeleton.names, RAW.skeleton.roles
    refined, report = refine(RAW, BODY, RefineSettings(joints=(names[roles["leftFoot"]], names[roles["head"]])))
    turned = quat.angle(quat.multiply(quat.inverse(RAW.rotations), refined.rotations)).max(axis=0) > 1e-6
    assert set(np.flatnonzero(turned)) <= {roles["head"], *RAW.skeleton.subtree(roles["leftUpperLeg"])}
    assert turned[[roles["head"], roles["leftLowerLeg"]]].all() and np.allclose(refined.root, RAW.root)
    assert "hips are not chosen" in report.notes[0]


def test_a_loop_keeps_its_seam():
    cycle = walk(seconds=1.1, cycle_s=1.1, turn_rate=0.3)
    cycle = replace(cycle, root=cycle.root * (1.2, 1, 1.2) + 0.03 * UP, loop=(0, 33))
    refined = refine(cycle, BODY)[0]
    assert_planted(refined)
    assert quat.angle(quat.multiply(quat.inverse(refined.rotations[0]), refined.rotations[-1]))[1:].max() < 1e-6
    assert refined.loop == (0, 33) and refined.root[0, 1] == pytest.approx(refined.root[-1, 1])


def test_the_report_gives_each_artefact_before_and_after_with_its_worst_frames():
    dip = -0.06 * np.exp(-(((np.arange(RAW.frames) - 40) / 6) ** 2))
    report = refine(shifted(RAW, np.outer(dip, UP)), BODY)[1]
    for name in ("slide", "sinking", "drift"):
        assert report.before[name].shows and not report.after[name].shows
    assert abs(report.before["sinking"].worst_frames[0] - 40) <= 4 and not report.after["sinking"].worst_frames
    assert report.after["jerk"].value < report.before["jerk"].value


@pytest.mark.parametrize("frames", [1, 2, 3, 4, 5])
def test_very_short_clips_are_put_on_the_floor(frames):
    refined, report = refine(shifted(crop(CLEAN, 0, frames), -0.05 * UP), BODY)
    assert refined.frames == frames and report.before["sinking"].value > 4 > 1 > report.after["sinking"].value


def test_bones_of_no_length_outside_the_legs_do_no_harm():
    skeleton = rigs.figure()
    rest = skeleton.rest.copy()
    for role, onto in (("leftLowerArm", "leftUpperArm"), ("leftToes", "leftFoot"), ("neck", "upperChest")):
        rest[skeleton.roles[role]] = rest[skeleton.roles[onto]]
    with np.errstate(all="raise", under="ignore"):
        assert on_ground(refine(replace(RAW, skeleton=replace(skeleton, rest=rest)), BODY)[0])["depth"] < 1


def test_a_leg_bone_of_no_length_is_named():
    skeleton = rigs.figure()
    rest = skeleton.rest.copy()
    rest[skeleton.roles["rightLowerLeg"]] = rest[skeleton.roles["rightUpperLeg"]]
    with pytest.raises(KinetiqError, match="'rightUpperLeg' has no length"):
        refine(rest_clip(replace(skeleton, rest=rest)))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: refine(rest_clip(rigs.without(rigs.figure(), "leftFoot", "leftToes"))), "left foot"),
        (lambda: refine(RAW, BODY, RefineSettings(frames=(200, 300))), "frame range"),
        (lambda: refine(RAW, BODY, RefineSettings(joints=("tail",))), "'tail'"),
        (lambda: refine(RAW, BODY, RefineSettings(joints=())), "No bones"),
        (lambda: only(["polish"]), "smooth, limits"),
        (lambda: SmoothSettings(cutoff_hz=0), "Cutoff is 0"),
        (lambda: LockSettings(fade_s=float("nan")), "Lock Fade Time is nan"),
    ],
)
def test_bad_input_gets_a_message(attempt, message):
    with pytest.raises(KinetiqError, match=message):
        attempt()


@pytest.mark.shared
@pytest.mark.parametrize("name", ["bunny_fat.glb", "godot_robot.glb", "quaternius_mech_mike.glb"])
def test_big_feet_and_feet_skinned_to_the_shin_are_planted(shared, name):
    character = read_character(shared / "samples/characters" / name)
    source = crop(read_motion(shared / "samples/motions/kimodo/05_root_path/motion.npz"), 0, 90)
    refined, scale = (
        retarget(source, character.skeleton, character.body)[0],
        1.7 / np.ptp(character.body.vertices[:, 1]),
    )
    small = replace(
        refined,
        skeleton=replace(refined.skeleton, rest=refined.skeleton.rest * scale),
        root=refined.root * scale,
        translations=None if refined.translations is None else refined.translations * scale,
    )
    assert_planted(small, replace(character.body, vertices=character.body.vertices * scale))
