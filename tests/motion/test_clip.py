from dataclasses import replace

import numpy as np
import pytest

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import clip_from_world, rest_clip, world_pose, world_positions
from kinetiq_blender.motion.resample import crop, resample
from kinetiq_blender.motion.signals import gaussian, runs
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.motion.surface import Body, skin

ARM = Skeleton(
    ("base", "elbow", "tip", "loose"), (-1, 0, 1, -1), np.array([[0, 1, 0], [0, 1, 1], [0, 1, 2], [5, 0, 0]])
)


def waving(fps, seconds=2):
    time = np.arange(seconds * fps + 1) / fps
    rotations = quat.from_rotvec(np.sin(3 * time[:, None, None] + np.arange(12).reshape(4, 3)))
    return Clip(ARM, fps, rotations, np.outer(time, [1, 0, 2]), contacts={"leftFoot": time < 1})


def test_rest_clip_stands_in_the_rest_pose():
    np.testing.assert_allclose(world_positions(rest_clip(ARM))[0], ARM.rest)


def test_a_turn_carries_the_children_but_not_another_root():
    rotations = quat.identity(1, 4)
    rotations[0, :2] = quat.from_heading(np.pi / 2)
    positions = world_positions(replace(rest_clip(ARM), rotations=rotations))[0]
    np.testing.assert_allclose(positions, [[0, 1, 0], [1, 1, 0], [1, 1, -1], [5, 0, 0]], atol=1e-12)


def test_world_pose_round_trips_with_translations_only_where_needed():
    pose = world_pose(waving(30))
    assert clip_from_world(ARM, 30, pose).translations is None
    pose.positions[:, 2:] += 0.1
    moved = clip_from_world(ARM, 30, pose)
    assert not moved.translations[:, :2].any()
    np.testing.assert_allclose(world_positions(moved), pose.positions, atol=1e-12)


@pytest.mark.parametrize("fps", [24, 60])
def test_resampling_matches_the_motion_recorded_at_that_rate(fps):
    resampled, recorded = resample(replace(waving(30), loop=(0, 60)), fps), waving(fps)
    np.testing.assert_allclose(world_positions(resampled), world_positions(recorded), atol=3e-3)
    assert resampled.loop == (0, 2 * fps)
    assert (resampled.contacts["leftFoot"] != recorded.contacts["leftFoot"]).sum() <= 1


@pytest.mark.parametrize("loop", [(0, 37), (3, 29)])
@pytest.mark.parametrize("fps", [24, 25, 29.97, 50])
def test_a_loop_keeps_its_end_poses_at_a_rate_that_does_not_divide_it(loop, fps):
    cycle = replace(crop(waving(30), 0, 38), loop=loop)
    resampled = resample(cycle, fps)
    ends = world_positions(resampled)[list(resampled.loop)]
    np.testing.assert_allclose(ends, world_positions(cycle)[list(loop)], atol=1e-9)
    assert abs(resampled.seconds - cycle.seconds) < 1 / fps


def test_one_frame_resamples_to_itself():
    still = crop(waving(30), 7, 8)
    np.testing.assert_allclose(world_positions(resample(still, 120)), world_positions(still))


def test_a_value_that_is_no_number_is_named_by_bone_and_frame():
    rotations = quat.identity(5, 4)
    rotations[3, 1] = np.nan
    with pytest.raises(KinetiqError, match=r"'elbow'.* 3 frames"):
        Clip(ARM, 30, rotations, np.zeros((5, 3)))


def test_clips_cannot_be_changed_in_place():
    with pytest.raises(ValueError, match="read-only"):
        waving(30).root[0] = 1


def test_skin_blends_between_its_joints():
    body = Body(ARM.rest[[2, 2]], np.zeros((0, 3)), np.array([[1, 0], [1, 3]]), np.array([[1, 0], [0.5, 0.5]]))
    pose = world_pose(waving(30))
    pose.rotations[:, 3] = quat.identity()
    posed = skin(body, ARM, pose)
    np.testing.assert_allclose(posed[:, 0], pose.positions[:, 2], atol=1e-12)
    np.testing.assert_allclose(posed[:, 1], (pose.positions[:, 2] + ARM.rest[2]) / 2, atol=1e-12)


def test_smoothing_removes_jitter_and_keeps_steady_motion_to_the_ends():
    ramp = np.arange(41.0)
    np.testing.assert_allclose(gaussian(ramp, 3), ramp, atol=1e-9)
    assert np.abs(gaussian(ramp + np.sin(ramp * np.pi / 2), 3) - ramp).max() < 0.01


def test_runs_include_both_ends():
    assert runs(np.array([1, 1, 0, 0, 1, 0, 1], bool)) == [(0, 2), (4, 5), (6, 7)]
