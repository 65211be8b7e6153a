from dataclasses import replace

import numpy as np
import pytest
from support.jumping import jump, moved, standing

from benchmarks.weight.cast import scaled
from benchmarks.weight.ragdoll import Ragdoll
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.spans import Span, with_spans
from kinetiq_blender.motion.arrays import UP
from kinetiq_blender.motion.kinematics import with_pose, world_positions
from kinetiq_blender.motion.resample import crop, sample
from kinetiq_blender.motion.signals import smoothstep
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.run import process, refine
from kinetiq_blender.pipeline.settings import PipelineSettings, only, pipeline_settings
from kinetiq_blender.plan.types import Step
from kinetiq_blender.refine.ground import Ground

FIGURE = mannequin()
RAGDOLL = Ragdoll(FIGURE)


def weighted(clip, body=FIGURE.body, is_generated=False, ground=None, **values):
    settings = pipeline_settings(only(["physics"]) | values | {"skeleton_only": True}, ground, keep_length=True)
    return process([Actor(clip, body, is_generated=is_generated)], settings)[0]


@pytest.mark.parametrize(
    ("size", "fps", "up_s"), [(1, 30, 0.8), (1, 24, 0.3), (1, 120, 1.2), (0.35, 30, 0.6), (3, 60, 0.5)]
)
def test_a_jump_falls_at_gravity_and_lands_where_it_did(size, fps, up_s):
    character = scaled(size)
    clip, ragdoll = jump(character, fps, up_s), Ragdoll(character)
    result, report = weighted(clip, character.body)
    (before,), (after,) = (ragdoll.play(each).gravity_errors() for each in (clip, result))
    assert before > 30 and after < 2
    assert report.before["gravity"].value == pytest.approx(before, abs=3) and report.after["gravity"].value < 2
    assert result.frames == clip.frames and moved(clip, result)[[0, -1]].max() < 0.002 * size
    assert report.after["slide"].value < 2 and report.after["sinking"].value < 0.5
    # No leap in speed at take-off or landing.
    pushes = np.diff(ragdoll.play(result).centre[:, 1], 2) * fps**2 / 9.81
    assert pushes.min() > -2 and pushes.max() < 8 * max(size, 1)


def test_a_flip_keeps_its_angular_momentum_and_its_turn():
    clip = jump(up_s=0.9, height=0.8, flips=1)
    result = weighted(clip, is_generated=True)[0]
    (before,), (after,) = (RAGDOLL.play(each).spin_errors() for each in (clip, result))
    assert after < before / 4 and max(RAGDOLL.play(result).gravity_errors()) < 2
    assert moved(clip, result)[-1].max() < 0.002 and RAGDOLL.play(result).skin[..., 1].min() > -0.01


def test_a_bare_skeleton_has_a_persons_masses():
    assert max(RAGDOLL.play(weighted(jump(), None)[0]).gravity_errors()) < 5


def test_keeping_the_timing_changes_the_height_instead():
    clip = jump(up_s=1.0)
    kept, free = (RAGDOLL.play(weighted(clip, keep_timing=keep)[0]) for keep in (True, False))
    assert kept.flights() == RAGDOLL.play(clip).flights() != free.flights()
    assert kept.centre[:, 1].max() > free.centre[:, 1].max() + 0.3 and max(kept.gravity_errors()) < 2


def test_gravity_can_be_set():
    assert RAGDOLL.play(weighted(jump(up_s=0.5), gravity=4.905)[0]).gravity_errors() == pytest.approx([50], abs=2)


def test_it_runs_on_takes_and_otherwise_only_when_asked():
    clip, settings = jump(), PipelineSettings(skeleton_only=True)
    take = process([Actor(clip, FIGURE.body, is_generated=True)], settings)[0][0]
    asked = refine(clip, FIGURE.body, pipeline_settings({"physics": True, "skeleton_only": True}))[0]
    errors = [
        max(RAGDOLL.play(each).gravity_errors()) for each in (take, asked, refine(clip, FIGURE.body, settings)[0])
    ]
    assert max(errors[:2]) < 2 and errors[2] > 30


def test_a_jump_that_is_nearly_right_is_left():
    clip = jump(up_s=0.52)
    assert moved(weighted(clip, use_physics=False)[0], weighted(clip)[0]).max() < 1e-9


def test_a_loop_that_starts_in_the_air_stays_closed():
    whole = jump(forward=0.0, up_s=0.7)
    cycle = sample(whole, (np.arange(91.0) + 38) % 90)
    result = weighted(cycle)[0]
    assert np.ptp(world_positions(result)[[0, -1]], axis=0).max() < 1e-6
    assert max(RAGDOLL.play(sample(result, (np.arange(91.0) - 38) % 90)).gravity_errors()) < 2


def test_only_the_range_changes():
    twice = sample(jump(forward=0.0), np.arange(170.0) % 90)
    result = weighted(twice, frame_start=0, frame_end=80)[0]
    first, second = RAGDOLL.play(result).gravity_errors()
    assert first < 2 and second > 30 and moved(twice, result)[81:].max() < 1e-9


def test_a_jump_onto_a_ledge_lands_on_it():
    clip = jump(forward=1.0)
    clip = replace(clip, root=clip.root + np.outer(0.3 * np.clip((np.arange(91) - 30) / 24, 0, 1), UP))
    ledge = Ground(0.0, np.array([[-2, 0.3, 0.7], [-2, 0.3, 4], [4, 0.3, 0.7]]), np.array([[0, 1, 2]]))
    for ground in (ledge, None):
        result, report = weighted(clip, ground=ground)
        assert report.before["gravity"].value > 30 and report.after["gravity"].value < 2
        assert moved(clip, result)[-1].max() < 0.002


def test_hovering_is_left_with_a_note():
    clip, pose, _, times = standing(seconds=5.0)
    up = smoothstep(times, 0.5, 1.5) - smoothstep(times, 3.5, 4.5)
    pose.positions[:] += (np.outer(up, UP) + np.outer(smoothstep(times, 1, 4), (0, 0, 4)))[:, None]
    result, report = weighted(flying := with_pose(clip, pose))
    assert moved(flying, result).max() < 1e-9 and "without falling freely" in " ".join(report.notes)


def test_a_step_that_swims_is_left():
    clip = with_spans(jump(), [Span(Step("swims", "swim"), 0, 91)])
    assert moved(weighted(clip, use_physics=False)[0], weighted(clip, is_generated=True)[0]).max() < 1e-9


@pytest.mark.parametrize("frames", [1, 3, 5])
def test_a_few_frames_do_no_harm(frames):
    assert weighted(crop(jump(), 28, 28 + frames), is_generated=True)[0].frames == frames
