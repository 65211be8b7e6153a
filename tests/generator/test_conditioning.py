"""What the bundled model does with constraints, before any solver."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from kinetiq_backend.generator.features import decode, encode, track_of
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.inpainting import POSE, hint_in_world, hint_on_track
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.sampler import Conditioning
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.generator.windowing import LEAD_IN_FRAMES, plan_windows
from kinetiq_backend.training.decoding import Decoder
from support.directing import target_on
from support.strides import strides

from kinetiq_blender.constraints.errors import errors
from kinetiq_blender.constraints.types import GroundPath, JointTarget, KeyPoses
from kinetiq_blender.edit.loop import measure_loop
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.placement import place

WALK = "a person walks forward"


@pytest.fixture(scope="module")
def generator():
    return Generator()


def take(generator, *constraints, prompt=WALK, frames=120, **settings):
    return generator.generate(Request((Segment(prompt, frames),), constraints=constraints, **settings))[0]


def miss_m(clip, constraint):
    return errors(SKELETON, world_pose(clip), constraint)[0].mean()


@pytest.mark.parametrize("seed", range(40))
def test_windows_cover_the_frames_fit_the_model_and_see_constraints_coming(seed):
    random, most, loop = np.random.default_rng(seed), 192, seed % 3 == 0
    lengths = random.integers(15, random.choice([60, 260, 450]), random.integers(1, 4)).tolist()
    constrained = random.random(sum(lengths)) < random.choice([0, 0.01, 1])
    windows = plan_windows(lengths, constrained, most, loop)
    assert (windows[0].start, windows[-1].stop >= sum(lengths)) == (0, True)
    assert all(each.first <= each.start < each.stop <= each.reach <= each.first + most for each in windows)
    for earlier, later in pairwise(windows):
        assert earlier.stop == later.start > later.first
        assert not constrained[earlier.reach : earlier.stop + LEAD_IN_FRAMES].any()


def test_hints_read_off_a_clip_are_the_values_that_training_gave():
    features = encode(transfer(strides(2, turn_rate=0.6), SKELETON))
    clip, frames = decode(features), np.array([25, 50])
    trained = torch.cat([torch.tensor(features), Decoder()(torch.tensor(features)[None]).world_hints[0]], 1).numpy()
    hand, track = target_on(clip, "leftHand", frames), track_of(features)
    in_world, on_track = Conditioning.none(clip.frames), Conditioning.none(clip.frames)
    hint_in_world(in_world, [hand, GroundPath(frames, track.positions[frames, ::2], track.headings[frames])])
    hint_on_track(on_track, [hand, KeyPoses.of(clip, [40])], features, 0)
    assert (in_world.known.sum(), on_track.known[25].sum(), on_track.known[40, POSE].all()) == (14, 12, True)
    for hints in (in_world, on_track):
        assert np.abs(hints.values - trained)[:-1][hints.known[:-1]].max() < 0.002


def test_key_poses_are_approached_from_where_the_first_one_stands(generator):
    keys = KeyPoses.of(place(take(generator, seed=5), (3, -2, 2)), [0, 60, 119])
    assert miss_m(take(generator, keys), keys) < 0.06


def test_a_hand_goes_to_its_target(generator):
    hand = JointTarget("rightHand", [60], [(-0.3, 1.6, 0.35)])
    free, told = (take(generator, *each, prompt="a person stands") for each in ((), (hand,)))
    assert miss_m(told, hand) < min(0.15, miss_m(free, hand) / 3)


def test_a_long_path_is_followed_across_windows(generator):
    angles = np.arange(450) / 90
    circle = GroundPath(np.arange(450), 3 * np.column_stack([1 - np.cos(angles), np.sin(angles)]))
    assert errors(SKELETON, world_pose(take(generator, circle, frames=450)), circle)[0].max() < 0.1


def test_a_waypoint_beyond_the_window_is_headed_for_from_the_start(generator):
    goal = GroundPath([449], [(-12, 0)])
    clip = take(generator, goal, frames=450)
    assert miss_m(clip, goal) < 0.06
    assert clip.root[140, 0] < -2


@pytest.mark.parametrize("frames", [40, 250])
def test_a_loop_comes_back_to_its_first_pose(generator, frames):
    clip = take(generator, frames=frames, loop=True)
    assert clip.frames == frames
    cycle = measure_loop(clip, 0, frames - 1)
    assert (cycle.seam_m < 0.04, abs(cycle.turn_rad) < 0.1) == (True, True)


def test_a_segments_seed_changes_that_segment_and_not_the_one_before(generator):
    request = Request((Segment(WALK, 40), Segment("a person dances", 40)), steps=4)
    reseeded = replace(request, segments=(request.segments[0], replace(request.segments[1], seed=9)))
    first, second = (world_positions(generator.generate(each)[0]) for each in (request, reseeded))
    assert np.allclose(first[:20], second[:20])
    assert np.abs(first[60:] - second[60:]).max() > 0.05


def test_progress_ends_at_one_when_there_are_drafts(generator):
    shares = []
    generator.generate(Request((Segment(WALK, 30),), steps=2, constraints=(GroundPath([20], [(0, 1)]),)), shares.append)
    assert (shares == sorted(set(shares)), len(shares) > 4, shares[-1]) == (True, True, 1)
