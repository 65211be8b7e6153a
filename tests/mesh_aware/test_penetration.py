"""Fix Penetration, as a pass of refinement and as a part of generation."""

from dataclasses import replace

import numpy as np
import pytest
from support.builds import IN_FRONT, IN_THE_BELLY, ROLES, SLIM, between_hands, depth_in_belly, gesture, stout
from support.directing import other_take, target_on, wanted_walk
from support.soles import assert_planted, jerk

from kinetiq_blender.constraints.types import KeyPoses
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.report import assess
from kinetiq_blender.pipeline.run import finish, process, refine
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.refine.settings import PenetrationSettings, RefineSettings

ALONE = PipelineSettings(refine=RefineSettings().only())
SUNK = gesture(IN_THE_BELLY)


def fixed(clip, **changes):
    return refine(clip, stout().body, PipelineSettings(refine=replace(ALONE.refine, **changes)))[0]


def moves(before, after):
    return length(world_positions(after) - world_positions(before))


@pytest.mark.parametrize("fps", [24.0, 120.0])
def test_hands_come_out_of_the_belly_and_rest_on_it(fps):
    clip = gesture(IN_THE_BELLY, fps=fps)
    result = fixed(clip)
    assert depth_in_belly(clip).max() > 0.08
    assert -0.02 < depth_in_belly(result).max() < 0.005
    assert jerk(result) < 1.4 * jerk(clip)
    assert not assess(result, stout().body)["limits"].shows
    assert moves(clip, result)[:, [ROLES["leftFoot"], ROLES["rightToes"]]].max() < 1e-6
    assert moves(result, fixed(result)).max() < 0.002


def test_clean_motion_is_left_as_it_is():
    clip = gesture(IN_FRONT)
    assert moves(clip, fixed(clip)).max() < 1e-9


@pytest.mark.parametrize("frames", [1, 2])
def test_a_pose_is_fixed_too(frames):
    assert depth_in_belly(fixed(crop(SUNK, 22, 22 + frames))).max() < 0.005


def test_hands_that_touch_go_on_touching():
    clip = gesture((0.1, 1.15, 0.2))
    result = fixed(clip)
    assert between_hands(clip, stout(), 22) < 0.02 and depth_in_belly(clip)[22] > 0.03
    assert between_hands(result, stout(), 22) < 0.02 and depth_in_belly(result)[22] < 0.005


def test_only_the_chosen_frames_and_bones_change():
    clip = gesture(IN_THE_BELLY, IN_THE_BELLY, seconds=2)
    result = fixed(clip, frames=(10, 50), joints=("LeftLowerArm",))
    moved = moves(clip, result)
    assert moved[:10].max() < 1e-9 and moved[51:].max() < 1e-9
    assert np.delete(moved, SLIM.skeleton.subtree(ROLES["leftUpperArm"]), axis=1).max() < 1e-9
    assert depth_in_belly(result, ["left"])[30] < 0.005 < depth_in_belly(result, ["right"])[30]


def test_bones_that_cannot_help_are_said_to_be_so():
    result, report = refine(SUNK, stout().body, PipelineSettings(refine=replace(ALONE.refine, joints=("Hips",))))
    assert moves(SUNK, result).max() < 1e-9
    assert any("Penetration was left" in note for note in report.notes)


def test_a_loop_stays_closed():
    result = fixed(gesture(IN_FRONT, IN_THE_BELLY))
    path = world_positions(result)
    assert np.abs(path[0] - path[-1]).max() < 1e-9 and depth_in_belly(result).max() < 0.005
    assert length(path[1] - 2 * path[0] + path[-2]).max() < 0.01


def test_a_long_clip_has_no_seams_and_reports_progress():
    clip, shares = gesture(IN_THE_BELLY, (0.2, 1.15, 0.15), seconds=10, fps=15), []
    result = process([Actor(clip, stout().body)], ALONE, shares.append)[0][0]
    assert depth_in_belly(result).max() < 0.005
    assert length(np.diff(world_positions(result), 2, axis=0)).max() < 0.003
    assert len(shares) > 10 and shares == sorted(shares) and shares[-1] == 1


def test_a_mesh_that_says_nothing_falls_back_to_the_skeleton_and_says_why():
    rigid = replace(SLIM.body, joints=np.zeros_like(SLIM.body.joints))
    result, report = refine(SUNK, rigid, ALONE)
    assert moves(SUNK, result).max() < 1e-9
    assert any("Only the skeleton was used" in note and "Weight them" in note for note in report.notes)


@pytest.mark.parametrize("setting", [{"clearance_m": -1}, {"tolerance_m": np.nan}, {"keep_contacts": 2}])
def test_settings_out_of_range_are_refused(setting):
    with pytest.raises(KinetiqError, match="Set a number from"):
        PenetrationSettings(**setting)


def test_generation_brings_arms_out_and_still_meets_its_constraints():
    walk, direction = wanted_walk(SLIM.skeleton, stout().body, seconds=2.0)
    direction = replace(direction, constraints=(KeyPoses.of(walk, [0]), target_on(walk, "rightHand", [45])))
    take = other_take(direction)
    plain, (clip, report) = finish(direction, take, PipelineSettings(skeleton_only=True))[0], finish(direction, take)
    assert not report.misses
    assert depth_in_belly(plain, ["left"])[15:].max() > 0.015 and depth_in_belly(clip, ["left"])[15:].max() < 0.005
    assert_planted(clip, stout().body)
