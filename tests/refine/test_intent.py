"""What is meant stays, what is not goes, and the notes say which."""

from dataclasses import replace

import numpy as np
import pytest
from support.refining import refine
from support.soles import (
    BODY,
    MANNEQUIN,
    apart,
    assert_planted,
    jittered,
    joint,
    on_ground,
    ramp,
    shifted,
    turned,
    walk,
)

from kinetiq_blender.constraints.exact import meet_targets
from kinetiq_blender.constraints.types import JointTarget
from kinetiq_blender.edit.loop import make_loop, measure_loop
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, LEFT, UP, length
from kinetiq_blender.motion.kinematics import rest_clip
from kinetiq_blender.motion.resample import resample
from kinetiq_blender.motion.signals import smoothstep
from kinetiq_blender.pipeline.run import retarget
from kinetiq_blender.refine.ground import Ground
from kinetiq_blender.refine.settings import Footing, RefineSettings

GENERATED, ON_THE_FLOOR = RefineSettings(is_generated=True), RefineSettings(footing=Footing.FLOOR)


def idle(fps=30, seconds=2.5):
    clip = rest_clip(MANNEQUIN.skeleton, fps, round(seconds * fps))
    return turned(clip, "spine", np.outer(0.1 * np.sin(np.arange(clip.frames) / fps * 2), LEFT))


def seated(fps=30):
    clip = idle(fps)
    for side in ("left", "right"):
        clip = turned(turned(clip, f"{side}UpperLeg", -1.5 * LEFT), f"{side}LowerLeg", 1.5 * LEFT)
    return shifted(clip, -on_ground(shifted(clip, -UP))["hover"] / 100 * UP - UP)


def scaled(clip, body, size):
    skeleton = replace(clip.skeleton, rest=clip.skeleton.rest * size)
    return replace(clip, skeleton=skeleton, root=clip.root * size), body and replace(
        body, vertices=body.vertices * size
    )


def says(report, words):
    return any(words in note for note in report.notes)


@pytest.mark.parametrize(
    ("fps", "metres", "size", "body"), [(30, 7.5, 1, None), (24, 0.8, 1, BODY), (120, -3, 0.3, BODY), (20, 20, 4, None)]
)
def test_a_glide_is_kept_and_its_height_is_still_corrected(fps, metres, size, body):
    clip = idle(fps)
    glide, body = scaled(jittered(shifted(clip, ramp(clip, metres * FORWARD) + 0.03 * UP), 0.2), body, size)
    refined, report = refine(glide, body)
    assert length((refined.root - glide.root)[:, ::2]).max() < 0.02 * size
    assert np.median((glide.root - refined.root)[:, 1]) == pytest.approx(0.03 * size, abs=0.01 * size)
    assert says(report, f"glides {abs(metres) * size:.1f} m"[:8])


@pytest.mark.parametrize("settings", [GENERATED, ON_THE_FLOOR], ids=["generated", "on the floor"])
def test_a_glide_known_to_be_an_error_is_removed_with_a_note(settings):
    refined, report = refine(shifted(idle(), ramp(idle(), 2 * FORWARD)), BODY, settings)
    assert np.ptp(refined.root[:, 2]) < 0.05 and says(report, "not 2.00")


def test_steps_before_a_glide_are_planted():
    steps = walk(seconds=2.2)
    frames = np.arange(steps.frames + 45)
    clip = replace(
        steps,
        rotations=steps.rotations.take(frames, 0, mode="clip"),
        root=steps.root.take(frames, 0, mode="clip"),
        translations=None,
    )
    clip = shifted(
        clip, np.outer(np.maximum(frames - steps.frames, 0) * 0.04 + np.minimum(frames, steps.frames) * 0.003, FORWARD)
    )
    travel = refine(clip, BODY)[0].root[:, 2]
    assert travel[55] - travel[0] == pytest.approx(steps.root[55, 2] - steps.root[0, 2], abs=0.04)
    assert travel[-1] - travel[75] == pytest.approx(clip.root[-1, 2] - clip.root[75, 2], abs=0.03)


def test_loops_and_pins_keep_a_glide():
    glide = shifted(idle(), ramp(idle(), 5 * FORWARD))
    assert np.ptp(make_loop(glide, BODY, measure_loop(glide, 0, glide.frames - 1)).root[:, 2]) > 4.9
    hand = glide.skeleton.names[glide.skeleton.roles["leftHand"]]
    pinned = meet_targets(glide, BODY, [JointTarget(hand, np.array([30]), joint(glide, "leftHand")[[30]] - 0.1 * LEFT)])
    assert length(joint(pinned, "leftFoot") - joint(glide, "leftFoot")).max() < 0.01


@pytest.mark.parametrize("body", [BODY, None], ids=["skin", "bare"])
@pytest.mark.parametrize(
    ("pose", "height", "bob"), [(seated, 0.35, 0), (seated, 0.15, 0), (idle, 0.4, 0.05), (idle, 2, 0)]
)
def test_a_stool_and_a_hover_keep_their_height(pose, height, bob, body):
    clip = shifted(pose(24), np.outer(height + bob * np.sin(np.arange(60) / 6), UP))
    for settings in (None, RefineSettings(has_floor=True)):
        refined, report = refine(clip, body, settings)
        assert apart(refined, clip).max() < 0.005 and says(report, "height was kept")
    for settings in (GENERATED, ON_THE_FLOOR):
        lowered, report = refine(clip, body, settings)
        assert abs(on_ground(lowered)["hover"]) < 1 and says(report, "lowered by")


def test_a_figure_that_stands_on_zero_goes_down_to_a_chosen_floor():
    refined = refine(idle(), BODY, RefineSettings(ground=Ground(-0.6), has_floor=True))[0]
    assert_planted(refined, ground=lambda _: -0.6)


def accented(clip, frames):
    turn = np.zeros((clip.frames, 3))
    turn[frames, 2] = 1.0
    return turned(clip, "leftUpperArm", turn)


@pytest.mark.parametrize(("base", "frames"), [(idle(), 2), (idle(60), 2), (walk(seconds=2, fps=24), 3)])
def test_an_accent_is_kept(base, frames):
    clip = accented(base, slice(30, 30 + frames))
    refined, report = refine(clip, BODY)
    reach = [length(joint(each, "leftHand") - joint(base, "leftHand"))[30:32].min() for each in (clip, refined)]
    assert reach[1] > 0.9 * reach[0] and says(report, "kept as accents")


@pytest.mark.parametrize(("degrees", "settings"), [(1.0, None), (0.0, GENERATED)], ids=["noisy", "generated"])
def test_the_same_jump_among_noise_is_a_pop(degrees, settings):
    refined = refine(accented(jittered(idle(), degrees), slice(30, 32)), BODY, settings)[0]
    assert length(joint(refined, "leftHand") - joint(idle(), "leftHand"))[30:32].max() < 0.1


def test_stepped_keys_stay_stepped():
    clip = rest_clip(MANNEQUIN.skeleton, 24, 48)
    clip = turned(clip, "leftUpperArm", np.outer(np.sin(np.arange(48) // 3 * 0.6), FORWARD))
    assert apart(refine(clip, BODY)[0], clip).max() < 0.005


def lost(clip, frames, pose):
    root, rotations = clip.root.copy(), clip.rotations.copy()
    root[frames] = 0.0
    rotations[frames] = quat.identity() if pose else rotations[frames]
    return replace(clip, root=root, rotations=rotations)


@pytest.mark.parametrize("pose", [False, True], ids=["root", "all"])
@pytest.mark.parametrize(
    ("fps", "frames"),
    [(30, np.r_[:2]), (30, np.r_[40:43]), (24, np.r_[20]), (120, np.r_[100:112]), (60, np.r_[:5, 70:74, -3:0])],
)
def test_lost_frames_are_bridged_and_reported(fps, frames, pose):
    clean = walk(seconds=2.5, fps=fps)
    refined, report = refine(lost(clean, frames, pose), BODY)
    assert np.abs(refined.root - clean.root)[:, 1].max() < 0.025 and on_ground(refined)["depth"] < 1
    assert np.delete(apart(refined, clean), frames, axis=0).mean() < 0.02 and says(report, f"{len(frames)} lost frame")


def test_lost_frames_are_bridged_before_retargeting_resamples_them():
    clean = walk(seconds=2, fps=120)
    result, report = retarget(lost(clean, np.r_[:30, 100:103], True), MANNEQUIN.skeleton)
    assert np.abs(result.root - clean.root)[:, 1].max() < 0.04 and says(report, "33 lost frames")


def test_a_cut_and_a_leap_are_not_lost_frames():
    cut = shifted(walk(), np.outer(np.arange(121) > 60, 3 * LEFT))
    leap = shifted(idle(), np.outer(1.5 * np.sin(np.pi * smoothstep(np.arange(75.0), 30, 42)), UP))
    assert not any(says(refine(clip, BODY)[1], "lost frame") for clip in (cut, leap))


@pytest.mark.parametrize(("true_fps", "stamped"), [(120, 30), (100, 24), (240, 60)])
def test_a_walk_that_plays_far_too_slowly_gets_its_likely_rate(true_fps, stamped):
    clip = walk(seconds=3, speed=1.1, fps=true_fps)
    assert says(refine(replace(clip, fps=stamped))[1], f"probably {true_fps} fps")
    assert not refine(resample(clip, stamped))[1].notes


def test_a_stroll_is_not_taken_for_a_wrong_rate():
    assert not refine(walk(seconds=8, cycle_s=2.0, speed=0.5))[1].notes


def test_a_recoil_from_a_held_pose_keeps_its_snap():
    clip, frames = rest_clip(MANNEQUIN.skeleton, 24, 40), np.arange(40)
    clip = turned(clip, "leftUpperArm", np.outer(0.8 * (frames >= 10) * np.exp((10 - frames) / 8), FORWARD))
    assert apart(refine(clip, BODY)[0], clip).max() < 0.005


def owl(clip, radians=2.0):
    return turned(clip, "head", np.outer(radians * smoothstep(np.arange(clip.frames), 10, 40), UP))


def head_turn(clip):
    return quat.angle(clip.rotations[:, clip.skeleton.roles["head"]]).max()


@pytest.mark.parametrize("clip", [idle(), walk(seconds=2), shifted(idle(), 2 * UP)], ids=["idle", "walk", "aloft"])
def test_a_pose_past_a_limit_is_kept_in_a_clean_clip(clip):
    refined, report = refine(owl(clip), BODY)
    assert head_turn(refined) > 1.95 and says(report, "kept, as the clip is clean")


@pytest.mark.parametrize(
    ("clip", "settings"),
    [
        (owl(idle()), GENERATED),
        (owl(idle()), RefineSettings().only("limits")),
        (jittered(owl(idle()), 0.5), None),
        (jittered(shifted(owl(idle()), 2 * UP), 0.2), None),
        (shifted(owl(idle()), ramp(idle(), 0.25 * FORWARD)), None),
        (owl(idle(), 3.0), None),
    ],
    ids=["generated", "asked for", "noisy", "noisy aloft", "sliding", "flipped"],
)
def test_the_same_pose_is_limited_where_it_is_not_meant(clip, settings):
    assert head_turn(refine(clip, BODY, settings)[0]) < np.radians(75)


def test_planting_keeps_a_knee_that_is_meant_to_bend_backwards():
    bird = idle()
    for side in ("left", "right"):
        for part, angle in (("UpperLeg", 0.5), ("LowerLeg", -1.0), ("Foot", 0.5)):
            bird = turned(bird, side + part, angle * LEFT)
    bird = shifted(bird, -on_ground(shifted(bird, -UP))["hover"] / 100 * UP - UP)
    bird = shifted(bird, np.outer(0.05 * smoothstep(np.arange(bird.frames), 30, 36), LEFT))
    refined = refine(bird, BODY)[0]
    assert (joint(refined, "leftLowerLeg") - joint(refined, "leftFoot"))[:, 2].max() < -0.1
    assert on_ground(refined)["slide"] < on_ground(bird)["slide"] / 4
