"""Takes that ignore their constraints, so that what is met here is met by the engine alone."""

from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend.generator.skeleton import SKELETON
from support.directing import other_take, target_on, wanted_walk, worst_push
from support.rigs import SHAPES, figure, turned
from support.strides import CLEAN_SLIDE_CM_S, slide_cm_s, strides

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.types import GroundPath, JointTarget, KeyPoses
from kinetiq_blender.edit.loop import measure_loop
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.report import assess
from kinetiq_blender.pipeline.run import finish
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.placement import ground_track, placement
from kinetiq_blender.rigs.stance import leg_length

RIGS = {name: shape for name, shape in SHAPES.items() if "centimetres" not in name}
RIGS["a giant, facing away"] = lambda rig: turned(rig, (0, np.pi, 0), 3)


@pytest.fixture(scope="module")
def scene():
    character = mannequin()
    return wanted_walk(character.skeleton, character.body)


def finished(request, *constraints, **changes):
    request = replace(request, constraints=constraints, **changes)
    return finish(request, other_take(request))


def degrees_between(first, second):
    return np.degrees(quat.angle(quat.multiply(quat.inverse(first), second)))


@pytest.mark.parametrize("shape", RIGS)
def test_poses_and_targets_are_met_together_on_any_rig(shape):
    walk, request = wanted_walk(RIGS[shape](figure()))
    keys, hand, foot = [0, 45, 90], target_on(walk, "rightHand", [20, 70]), target_on(walk, "leftFoot", [68])
    clip, report = finished(request, KeyPoses.of(walk, keys), hand, foot)
    got, wanted, roles = world_pose(clip), world_pose(walk), walk.skeleton.roles
    for where in (np.s_[keys], np.s_[[20, 70], roles["rightHand"]], np.s_[68, roles["leftFoot"]]):
        assert length(got.positions[where] - wanted.positions[where]).max() < 0.01
        assert degrees_between(got.rotations[where], wanted.rotations[where]).max() < 2
    assert not report.misses
    assert slide_cm_s(clip) * 0.85 / leg_length(walk.skeleton) < CLEAN_SLIDE_CM_S
    assert worst_push(clip) < 2.5 * worst_push(walk)


@pytest.mark.parametrize("fps", [24.0, 60.0])
def test_a_path_is_followed_at_any_rate_with_feet_planted(fps):
    character = mannequin()
    walk, request = wanted_walk(character.skeleton, character.body, fps)
    points, headings = ground_track(walk.skeleton, world_pose(walk))
    clip, report = finished(request, GroundPath(np.arange(walk.frames), points[:, ::2], headings))
    got, facing = ground_track(clip.skeleton, world_pose(clip))
    assert (clip.frames, clip.fps, report.misses) == (walk.frames, fps, ())
    assert length(got - points).mean() < 0.02
    assert np.abs(np.sin((facing - headings) / 2)).max() < 0.05
    assert not any(assess(clip, character.body)[name].shows for name in ("slide", "sinking", "floating"))


def test_a_waypoint_is_met_and_the_start_kept(scene):
    walk, request = scene
    end = placement(walk, -1)
    clip, _ = finished(request, GroundPath([walk.frames - 1], [end[:2]]))
    assert placement(clip, -1)[:2] == pytest.approx(end[:2], abs=0.01)
    assert placement(clip) == pytest.approx(request.start, abs=0.02)


def test_a_hand_is_held_on_a_moving_target(scene):
    walk, request = scene
    frames = np.arange(25, 65)
    points = world_positions(walk)[frames, walk.skeleton.roles["head"]] + quat.rotate(
        quat.from_heading(2.2), np.array([0.2, -0.1, 0.35])
    )
    clip, report = finished(request, JointTarget(walk.skeleton.names[walk.skeleton.roles["leftHand"]], frames, points))
    assert length(world_positions(clip)[frames, walk.skeleton.roles["leftHand"]] - points).max() < 0.01
    assert not report.misses
    assert not report.after["slide"].shows


def test_a_target_near_the_floor_is_reached_by_bowing_forward():
    character = mannequin()
    rig, point = character.skeleton, (-0.3, 0.15, 0.5)
    targets = (JointTarget("RightHand", [30], [point]), JointTarget("LeftHand", [80], [(0.5, 3, 0.3)]))
    request = GenerationRequest(rig, 30.0, (Prompt("a person stands", 90),), targets, body=character.body)
    clip, report = finish(request, transfer(strides(89 / 30, speed=0.0, arms=0.0), SKELETON))
    hips, head = world_positions(clip)[30, [rig.roles["hips"], rig.roles["head"]]]
    assert [miss.frame for miss in report.misses] == [80]
    assert head[2] > hips[2] + 0.2


def test_a_rotation_from_the_parent_is_met(scene):
    walk, request = scene
    head, turn = walk.skeleton.roles["head"], quat.from_rotvec(np.array([[0.0, 0.7, 0.0]]))
    names = walk.skeleton.names
    clip, _ = finished(request, JointTarget(names[head], [40], None, turn, names[walk.skeleton.parents[head]]))
    assert degrees_between(clip.rotations[40, head], turn[0]) < 2
    assert degrees_between(clip.rotations[0, head], quat.identity()) < 5


def test_fingers_keep_their_keyed_pose_between_keys(scene):
    walk, request = scene
    finger, rotations = walk.skeleton.roles["leftIndexProximal"], walk.rotations.copy()
    rotations[:, finger] = quat.from_rotvec(np.array([0.0, 0.0, -1.4]))
    clip, _ = finished(request, KeyPoses.of(replace(walk, rotations=rotations), [0, 90]))
    assert degrees_between(clip.rotations[:, finger], rotations[:, finger]).max() < 1


def test_a_target_out_of_reach_is_reported_and_the_body_stays_whole(scene):
    walk, request = scene
    hand = target_on(walk, "leftHand", [50], rotations=None)
    hand = replace(hand, positions=hand.positions + np.array([0, 3, 0]))
    clip, report = finished(request, hand)
    (miss,) = report.misses
    reached = world_positions(clip)[50, walk.skeleton.roles["leftHand"]]
    assert (miss.frame, miss.distance_m) == (50, pytest.approx(length(reached - hand.positions[0])))
    assert reached[1] > 1.7
    assert f"Frame 51 misses the target of '{hand.joint}' by {100 * miss.distance_m:.1f} cm" in miss.describe(1)
    assert not any(report.after[name].shows for name in ("slide", "sinking", "floating", "limits"))


@pytest.mark.parametrize("kind", [GroundPath, KeyPoses])
def test_a_place_too_far_to_walk_to_is_reported_and_not_skated_to(scene, kind):
    walk, request = scene
    far = replace(walk, root=walk.root + np.array([50, 0, 0]))
    clip, report = finished(request, KeyPoses.of(far, [60]) if kind is KeyPoses else GroundPath([60], [(54, -3)]))
    assert [(miss.frame, miss.distance_m > 40) for miss in report.misses] == [(60, True)]
    assert length(np.diff(clip.root, axis=0)).max() * clip.fps < 3


def test_of_two_constraints_that_conflict_the_pose_wins_and_the_other_is_reported(scene):
    walk, request = scene
    hand = target_on(walk, "leftHand", [40])
    hand = replace(hand, positions=hand.positions + np.array([0, 0.2, 0]))
    misses = finished(request, KeyPoses.of(walk, [40]), hand)[1].misses
    assert [(miss.constraint, round(miss.distance_m, 2)) for miss in misses] == [(hand, 0.2)]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("shape", ["T-pose", "loose feet", "limbs in two links"])
def test_a_regenerated_range_leaves_the_rest_and_joins_it_without_a_pop(shape, raw):
    walk, request = wanted_walk(SHAPES[shape](figure()), seconds=4)
    kept = {"before": crop(walk, 0, 45), "after": crop(walk, 95, walk.frames)}
    request = replace(request, prompts=(Prompt("a person walks", 50),), **kept)
    clip = finish(request, other_take(request), PipelineSettings(raw=raw))[0]
    moved = length(world_positions(clip) - world_positions(walk)).max(axis=1)
    assert np.delete(moved, np.s_[45:95]).max() < 1e-9
    assert moved[45:95].max() > 0.05
    assert worst_push(clip) < 2.5 * worst_push(walk)


@pytest.mark.parametrize("kept_frames", [1, 45])
def test_an_extension_carries_on_from_the_last_pose(scene, kept_frames):
    walk, request = scene
    before = crop(walk, 0, kept_frames)
    clip, _ = finished(request, prompts=(Prompt("", 40),), before=before, start=None)
    assert clip.frames == kept_frames + 40
    assert np.allclose(world_positions(clip)[:kept_frames], world_positions(before))
    assert worst_push(clip) < 2.5 * worst_push(walk)


def test_a_loop_stays_closed_when_its_first_pose_is_keyed(scene):
    walk, request = scene
    clip, report = finished(request, KeyPoses.of(walk, [0]), prompts=(Prompt("a person walks", 70),), loop=True)
    assert (clip.loop, report.misses) == ((0, 69), ())
    assert measure_loop(clip, 0, 69).seam_m < 0.001


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda walk, given: GroundPath([3, 3], [(0, 0), (1, 1)]), "rising order"),
        (lambda walk, given: GroundPath([0.5], [(0, 0)]), "whole numbers"),
        (lambda walk, given: GroundPath([0, 1], [(0, 0)]), "as many as"),
        (lambda walk, given: GroundPath([0], [(np.nan, 0)]), "not a number"),
        (lambda walk, given: JointTarget("Head", [0]), "Nothing is asked"),
        (lambda walk, given: JointTarget("Head", [0], rotations=[(0, 0, 0, 0)]), "all zeros"),
        (lambda walk, given: replace(given, constraints=(JointTarget("Tail", [0], [(0, 0, 0)]),)), "'Tail' is not in"),
        (lambda walk, given: replace(given, constraints=(GroundPath([91], [(0, 0)]),)), "Frame 91 .* 0 to 90"),
        (lambda walk, given: replace(given, before=walk, loop=True), "loop cannot join"),
        (lambda walk, given: replace(given, before=other_take(given)), "another rig"),
        (lambda walk, given: replace(given, prompts=(Prompt("walk", 1350),), before=walk), "44.6 s"),
        (lambda walk, given: replace(given, steps=0), "steps is 0"),
        (lambda walk, given: replace(given, guidance=np.nan), "guidance is nan"),
        (lambda walk, given: GenerationRequest(walk.skeleton, 30, ()), "no prompt"),
        (lambda walk, given: finish(given, crop(other_take(given), 0, 50)), "50 frames, not 91"),
    ],
)
def test_bad_input_is_named(scene, build, words):
    with pytest.raises(KinetiqError, match=words):
        build(*scene)
