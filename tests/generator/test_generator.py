import numpy as np
import pytest
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.skeleton import SKELETON

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.pipeline.run import finish
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.protocol.examples import EXAMPLE_PROMPTS


@pytest.fixture(scope="module")
def generator():
    return Generator()


def take(generator, prompt, frames=120, **settings):
    return generator.generate(Request((Segment(prompt, frames),), **settings))[0]


def heights(clip, *roles):
    return world_positions(clip)[:, [SKELETON.roles[role] for role in roles], 1]


@pytest.mark.parametrize(
    ("prompt", "shows"),
    [
        ("a person walks forward", lambda clip: 2 < clip.root[-1, 2] < 7.5 and abs(clip.root[-1, 0]) < 1),
        ("a person walks backwards", lambda clip: clip.root[-1, 2] < -1.5),
        ("a person runs", lambda clip: clip.root[-1, 2] > 7.5),
        ("a person jumps", lambda clip: heights(clip, "leftToes", "rightToes").min(axis=1).max() > 0.08),
        ("a person sits down", lambda clip: clip.root[0, 1] > 0.8 and clip.root[-1, 1] < 0.65),
        (
            "a person kicks with the left leg",
            lambda clip: (heights(clip, "leftFoot", "rightFoot") @ (1, -1)).max() > 0.4,
        ),
    ],
)
def test_the_prompt_decides_the_action(generator, prompt, shows):
    assert shows(take(generator, prompt))


def test_a_seed_repeats_its_take_and_another_gives_another(generator):
    first, again, other = (take(generator, "a person dances", 60, seed=seed) for seed in (5, 5, 6))
    np.testing.assert_array_equal(first.rotations, again.rotations)
    assert length(world_positions(first) - world_positions(other)).mean() > 0.05


def test_asking_for_more_takes_leaves_the_first_as_it_was(generator):
    takes = generator.generate(Request((Segment("a person waves", 40),), seed=2, takes=2))
    np.testing.assert_array_equal(takes[0].rotations, take(generator, "a person waves", 40, seed=2).rotations)
    assert not np.allclose(takes[0].rotations, takes[1].rotations)


@pytest.mark.parametrize("frames", [1, 15, 77, 192, 193])
def test_any_length_is_met_exactly(generator, frames):
    assert take(generator, "a person stands", frames, steps=2).frames == frames


def test_a_long_walk_keeps_going_with_no_seam(generator):
    clip = take(generator, "a person walks forward", 500)
    acceleration = length(np.diff(world_positions(clip), 2, axis=0)).max(axis=1)
    assert acceleration.max() < 2 * acceleration[:140].max()
    assert np.diff(clip.root[::60, 2]).min() > 1


def test_progress_rises_to_one_and_an_exception_from_it_cancels(generator):
    request, shares = Request((Segment("walk", 30), Segment("run", 30)), steps=3), []
    generator.generate(request, shares.append)
    assert shares == sorted(set(shares))
    assert shares[-1] == 1

    def cancel(share):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        generator.generate(request, cancel)


def test_only_a_prompt_that_is_not_understood_or_not_shown_gets_a_warning(generator):
    def warnings(prompt):
        return generator.generate(Request((Segment(prompt, 120),))).warnings

    assert not any(map(warnings, (*EXAMPLE_PROMPTS, "The knight strolls to the castle gate.", "idle", "")))
    assert "English" in warnings("Человек идёт вперёд")[0]


@pytest.mark.parametrize(("first", "second", "speeds"), [("runs", "walks", (0.7, 1.8)), ("walks", "runs", (2.2, 6))])
def test_the_pace_follows_a_change_of_prompt(generator, first, second, speeds):
    segments = (Segment(f"a person {first} forward", 60), Segment(f"a person {second} forward", 90))
    for clip in generator.generate(Request(segments, seed=1, takes=2)):
        assert speeds[0] < clip.root[135, 2] - clip.root[105, 2] < speeds[1]


def test_arms_that_brush_the_thighs_keep_their_swing_through_the_mesh_aware_stage(generator):
    figure = mannequin()
    direction = GenerationRequest(
        figure.skeleton, 30, (Prompt("a person walks forward", 90),), body=figure.body, seed=9
    )
    (walk,) = generator.generate(Request.of(direction))

    def swing(clip):
        return np.ptp(world_positions(clip)[:, figure.skeleton.roles["leftHand"], 2] - clip.root[:, 2])

    assert swing(finish(direction, walk)[0]) == pytest.approx(
        swing(finish(direction, walk, PipelineSettings(raw=True))[0]), rel=0.12
    )
