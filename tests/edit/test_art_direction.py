"""Retime, exaggerate, arm space, stance width, lean and regenerated parts, through the pipeline."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import rigs
from support.files import armed, stepping

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.edit.direction_settings import (
    ArmSpaceSettings,
    ExaggerateSettings,
    LeanSettings,
    RetimeSettings,
    StanceSettings,
)
from kinetiq_blender.edit.loop import find_loop, make_loop
from kinetiq_blender.edit.phase_match import warp_into_step
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.curves import source_frames, time_curve
from kinetiq_blender.motion.kinematics import rest_clip, world_positions
from kinetiq_blender.motion.resample import crop, sample
from kinetiq_blender.pipeline.regenerate_settings import RegenerateSettings
from kinetiq_blender.pipeline.report import assess
from kinetiq_blender.pipeline.run import refine, retarget
from kinetiq_blender.pipeline.settings import PipelineSettings, editing
from kinetiq_blender.rigs.body_parts import joints_named
from kinetiq_blender.rigs.mapping import map_roles
from kinetiq_blender.rigs.placement import shifted

SKELETON, BODY = mannequin().skeleton, mannequin().body
RANGE = {"frame_start": 15, "frame_end": 70}
POSE_EDITS = [
    ExaggerateSettings(amount=1.7),
    ExaggerateSettings(amount=0.4),
    ArmSpaceSettings(angle=20),
    StanceSettings(width_m=0.2),
    LeanSettings(forward=20, left=-5),
]


@cache
def walk():
    return replace(refine(stepping(frames=90), BODY, PipelineSettings(skeleton_only=True))[0], contacts={})


def edited(clip, *edits, body=BODY, skeleton_only=True):
    result, report = refine(clip, body, editing(PipelineSettings(skeleton_only=skeleton_only), edits, {}))
    return result, report.notes


def path(clip, role):
    return world_positions(clip)[:, clip.skeleton.roles[role]]


def moves(before, after):
    return length(world_positions(after) - world_positions(before))


def shown(**settings):
    clip = replace(walk(), curves=time_curve("old", np.arange(90.0)))
    return source_frames(edited(clip, RetimeSettings(**settings))[0].curves)["old"][0]


def test_a_retime_hits_its_length_and_leaves_the_other_frames():
    random = np.random.default_rng(0)
    for _ in range(8):
        first, last = sorted(random.choice(90, 2, replace=False).tolist())
        wanted = int(random.integers(2, 150))
        result = edited(walk(), RetimeSettings(first, last, length=wanted))[0]
        assert result.frames == first + wanted + 89 - last
        old, new = world_positions(walk()), world_positions(result)
        assert new[: first + 1] == pytest.approx(old[: first + 1], abs=1e-6)
        assert new[first + wanted - 1 :] == pytest.approx(old[last:], abs=1e-6)


def test_a_retimed_range_eases_from_the_speed_around_it():
    speeds = np.diff(shown(factor=3, **RANGE))
    assert speeds.min() == pytest.approx(1 / 3, abs=0.05)
    assert np.abs(np.diff(speeds)).max() < 0.15


def test_a_curve_gives_speeds_or_pairs_of_frames():
    speeds = np.diff(shown(curve="1, 0.25, 1"))
    assert (speeds[0], speeds.min(), speeds[-1]) == pytest.approx((1, 0.25, 1), abs=0.03)
    assert len(shown(curve="1 0.25 1", length=50)) == 50
    frames = shown(curve="20:40, 50:55")
    assert frames[[40, 55, -1]] == pytest.approx([20, 50, 89])
    assert len(frames) == 95
    assert np.diff(frames).min() > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"factor": 2, "length": 9}, "only one"),
        ({"length": 1}, "from 2 to"),
        ({"length": 900_000}, "from 2 to"),
        ({"curve": "fast"}, "cannot be read"),
        ({"curve": "1, 0, 1"}, "Give speeds from"),
        ({"curve": "1, nan"}, "Give speeds from"),
        ({"curve": "20:40, 30:35"}, "run forwards"),
        ({"curve": "200:300"}, "leaves the range"),
        ({"curve": "20:40, 3"}, "cannot be read"),
        ({"frame_start": 9, "frame_end": 9}, "One frame"),
        ({"frame_start": 9, "frame_end": 3}, "before its start"),
    ],
)
def test_a_retime_that_makes_no_sense_is_refused(settings, message):
    with pytest.raises(KinetiqError, match=message):
        shown(**settings)


@pytest.mark.parametrize("edit", POSE_EDITS, ids=lambda edit: edit.operator)
def test_an_edit_keeps_the_feet_planted_and_the_frames_outside_its_range(edit):
    result = edited(walk(), replace(edit, **RANGE))[0]
    moved, before, after = moves(walk(), result), *(assess(each, BODY, skeleton_only=True) for each in (walk(), result))
    assert moved.max() > 0.05
    assert max(moved[:15].max(), moved[71:].max()) < 1e-6
    assert after["slide"].value < before["slide"].value + 1
    assert not after["sinking"].shows


@pytest.mark.parametrize("edit", POSE_EDITS, ids=lambda edit: edit.operator)
def test_a_loop_stays_closed(edit):
    result = edited(make_loop(walk(), BODY, find_loop(walk())), edit)[0]
    assert (
        np.degrees(quat.angle(quat.multiply(quat.inverse(result.rotations[0, 1:]), result.rotations[-1, 1:]))).max()
        < 0.5
    )


@pytest.mark.parametrize("edit", POSE_EDITS, ids=lambda edit: edit.operator)
@pytest.mark.parametrize("frames", [1, 3])
def test_a_pose_can_be_edited_too(edit, frames):
    assert edited(crop(walk(), 0, frames), edit, skeleton_only=False)[0].frames == frames


@pytest.mark.parametrize("rig", [rigs.loose_feet, rigs.biped, rigs.segmented, rigs.rooted])
def test_the_hierarchy_of_the_rig_makes_no_difference(rig):
    skeleton = map_roles(rig(rigs.figure()))
    clip = retarget(crop(walk(), 0, 40), skeleton, settings=PipelineSettings(skeleton_only=True))[0]
    result = edited(clip, *(replace(each, frame_start=5) for each in POSE_EDITS), body=None)[0]
    shins = [length(path(each, "leftFoot") - path(each, "leftLowerLeg")) for each in (clip, result)]
    assert shins[1] == pytest.approx(shins[0], abs=1e-3)
    assert (path(result, "head") - path(clip, "head"))[20:, 2].min() > 0.05


@pytest.mark.parametrize("amount", [0.3, 1.6])
def test_exaggeration_scales_the_chosen_part_alone(amount):
    result = edited(walk(), ExaggerateSettings(amount=amount, parts="left arm"), skeleton_only=False)[0]
    joint = SKELETON.roles["leftUpperArm"]
    before, after = (np.ptp(quat.to_rotvec(each.rotations[:, joint]), axis=0).max() for each in (walk(), result))
    assert after / before == pytest.approx(amount, abs=0.12)
    assert moves(walk(), result)[:, ~joints_named(SKELETON, ["left arm"])].max() < 1e-6


def test_lean_and_stance_width_are_as_large_as_asked():
    def tilt(clip):
        trunk = path(clip, "neck") - path(clip, "hips")
        return np.degrees(np.arctan2(length(trunk[:, ::2]), trunk[:, 1])).mean()

    assert tilt(edited(walk(), LeanSettings(forward=20))[0]) == pytest.approx(20, abs=3)
    standing = rest_clip(SKELETON, frames=10)
    wide = edited(standing, StanceSettings(width_m=0.2))[0]
    before, after = (path(each, "leftFoot") - path(each, "rightFoot") for each in (standing, wide))
    assert (after - before)[:, 0] == pytest.approx(0.2, abs=0.02)


def test_a_body_that_has_no_floor_under_it_is_edited_in_full():
    falling = shifted(walk(), -np.outer(np.linspace(0.5, 6, 90), (0, 1, 0)))
    (sunk, notes), (walking, _) = (edited(each, LeanSettings(forward=20)) for each in (falling, walk()))
    assert not notes
    assert path(sunk, "head")[:, 2] == pytest.approx(path(walking, "head")[:, 2], abs=0.01)


def test_a_stance_says_what_it_cannot_do():
    standing = rest_clip(SKELETON, frames=30)
    assert "no step" in edited(standing, StanceSettings(10, 20))[1][0]
    assert "would meet" in edited(standing, StanceSettings(width_m=-0.5))[1][0]


def test_arms_that_are_pressed_in_are_brought_out_of_the_body():
    clip, edit = crop(walk(), 0, 20), ArmSpaceSettings(angle=-45)
    inside, cleared = (
        assess(edited(clip, edit, skeleton_only=only)[0], BODY)["penetration"].value for only in (True, False)
    )
    assert inside > 3
    assert cleared < inside / 2


def test_parts_are_named_by_words_bones_or_patterns():
    skeleton = armed()

    def named(*names):
        return {name for name, flag in zip(skeleton.names, joints_named(skeleton, names), strict=True) if flag}

    assert named("arms") == named("Left_Arm", "the right arm") == named("left arm and right arm")
    assert named("upper body") | named("lower body") == set(skeleton.names) - {"weapon", "jaw"}
    assert named("weapon", "j*") == {"weapon", "jaw"}
    assert named("Head") < named("head")


def test_a_part_that_the_rig_lacks_is_refused():
    clip = stepping(map_roles(rigs.fingerless(rigs.figure())))
    with pytest.raises(KinetiqError, match="no bones for 'fingers'"):
        edited(clip, ExaggerateSettings(parts="fingers"), body=None)


def test_regenerated_arms_come_into_step():
    late = sample(stepping(frames=120), 11 + 0.9 * np.arange(90))
    assert 11 + 0.9 * warp_into_step(stepping(frames=90), late)[35:60] == pytest.approx(np.arange(35, 60), abs=1.5)


def test_a_take_that_uses_the_other_hand_is_mirrored():
    def salutes_with_the_left(request):
        take = stepping(frames=request.frames)
        rotations = take.rotations.copy()
        rotations[:, SKELETON.roles["leftUpperArm"]] = quat.from_rotvec(np.array([0, 0, 1.0]))
        return replace(take, rotations=rotations), ("A warning",)

    edit = RegenerateSettings(**RANGE, prompt="salutes", parts="right arm", generate=salutes_with_the_left)
    result, notes = edited(walk(), edit)
    assert path(result, "rightHand")[40, 1] > path(result, "neck")[40, 1]
    assert moves(walk(), result)[:, ~joints_named(SKELETON, ["right arm"])].max() < 1e-6
    assert "A warning" in notes
