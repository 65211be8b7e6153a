"""Smoothing and joint limits."""

from dataclasses import replace

import numpy as np
import pytest
from support.refining import refine
from support.rigs import without
from support.soles import MANNEQUIN, apart, bend, jerk, jittered, joint, turned, walk

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, UP, length
from kinetiq_blender.motion.kinematics import rest_clip
from kinetiq_blender.motion.signals import smoothstep
from kinetiq_blender.refine.settings import LimitSettings, RefineSettings, SmoothSettings

SMOOTH, LIMITS = RefineSettings().only("smooth"), RefineSettings().only("limits")
STANDING = rest_clip(MANNEQUIN.skeleton, frames=60)
LEG = ("leftUpperLeg", "leftLowerLeg", "leftFoot")


@pytest.mark.parametrize("fps", [24, 30, 60])
def test_jitter_goes_and_the_motion_stays(fps):
    clean = walk(seconds=3, fps=fps)
    noisy = jittered(clean)
    smoothed = refine(noisy, None, SMOOTH)[0]
    assert jerk(smoothed) < 0.25 * jerk(noisy)
    assert apart(smoothed, clean).mean() < 0.75 * apart(noisy, clean).mean()


def test_a_punch_keeps_its_snap():
    punch = turned(STANDING, "leftLowerArm", np.outer(-2.0 * (1 - smoothstep(np.arange(60.0), 28, 31)), UP))

    def peak_speed(clip):
        return length(np.diff(joint(clip, "leftHand"), axis=0)).max()

    noisy = jittered(punch, 0.3)
    kept, blurred = (refine(noisy, None, replace(SMOOTH, smooth=SmoothSettings(snap=snap)))[0] for snap in (1, 0))
    assert peak_speed(kept) > 0.95 * peak_speed(punch) > 1.1 * peak_speed(blurred)
    assert jerk(kept) < 0.6 * jerk(noisy)


@pytest.mark.parametrize("frames", [slice(30, 31), slice(30, None)], ids=["spike", "jump"])
def test_a_pop_is_taken_out(frames):
    clean, pop = walk(seconds=2), np.zeros((61, 3))
    pop[frames, 2] = 0.6
    popped = turned(clean, "leftUpperArm", pop)
    smoothed, report = refine(popped, None, SMOOTH)
    before, after = (length(np.diff(joint(clip, "leftHand"), 2, axis=0)).max() for clip in (popped, smoothed))
    assert after < 0.2 * before
    assert report.before["pops"].worst_frames[0] in (30, 31, 32) and report.after["pops"].value == 0


def test_an_elbow_is_limited_where_the_forearm_ends_in_an_end_site():
    whole = MANNEQUIN.skeleton
    elbow, hand = whole.roles["leftLowerArm"], whole.roles["leftHand"]
    short = without(whole, *(whole.names[each] for each in whole.subtree(hand)))
    elbow_at = short.roles["leftLowerArm"]
    short = replace(short, end_sites={elbow_at: whole.rest[hand] - whole.rest[elbow]})
    wrong = turned(rest_clip(short, frames=60), "leftLowerArm", np.outer(np.linspace(0, 0.8, 60), UP))
    fixed = refine(wrong, None, LIMITS)[0]
    assert fixed.skeleton.names == short.names and "leftHand" not in short.roles
    assert quat.to_rotvec(fixed.rotations[:, elbow_at])[:, 1].max() < np.radians(6)


def test_a_knee_bent_backwards_is_bent_forwards_and_the_ankle_stays():
    wrong = turned(STANDING, "leftLowerLeg", np.outer(np.linspace(0.5, -0.8, 60), LEFT))
    fixed, report = refine(wrong, None, LIMITS)
    hip, knee, ankle = (joint(fixed, role) for role in LEG)
    assert (np.cross(knee - hip, ankle - knee)[:, 0] > -0.02).all()
    assert length(ankle - joint(wrong, "leftFoot")).max() < 0.015
    assert report.before["limits"].worst_frames == (59,) and report.after["limits"].value < 0.1


def test_an_elbow_bent_backwards_is_bent_forwards():
    wrong = turned(STANDING, "leftLowerArm", np.outer(np.linspace(0.0, 1.2, 60), UP))
    fixed = refine(wrong, None, LIMITS)[0]
    assert quat.to_rotvec(fixed.rotations[:, wrong.skeleton.roles["leftLowerArm"]])[:, 1].max() < np.radians(6)


def test_a_knee_bent_sideways_becomes_a_hinge_without_moving():
    skewed = turned(STANDING, "leftLowerLeg", (0.9, 0, 0.6))
    fixed, report = refine(skewed, None, LIMITS)
    assert report.before["limits"].shows and report.after["limits"].value < 0.1
    assert np.allclose(bend(fixed, *LEG), bend(skewed, *LEG)) and apart(fixed, skewed).max() < 1e-6


def test_a_head_turned_backwards_is_stopped_unless_given_slack():
    owl, head = turned(STANDING, "head", (0, 2.6, 0)), MANNEQUIN.skeleton.roles["head"]
    assert quat.angle(refine(owl, None, LIMITS)[0].rotations[0, head]) < np.radians(71)
    loose = replace(LIMITS, limits=LimitSettings(slack_deg=90))
    assert quat.angle(refine(owl, None, loose)[0].rotations[0, head]) == pytest.approx(2.6)


def test_a_pelvis_left_upright_in_a_crawl_is_tipped_and_the_trunk_stays_down():
    crawl = turned(STANDING, "spine", 1.9 * LEFT)
    for side in ("left", "right"):
        crawl = turned(crawl, f"{side}UpperLeg", 1.3 * LEFT)
    fixed, report = refine(crawl, None, LIMITS)
    assert report.before["limits"].shows and report.after["limits"].value < 0.1
    assert length(joint(fixed, "head") - joint(crawl, "head")).max() < 0.08
    assert length(joint(fixed, "leftFoot") - joint(crawl, "leftFoot")).max() < 0.001
