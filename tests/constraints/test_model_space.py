"""What the model is asked for is what the character was, whatever its size, place, facing and rate."""

import json
from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend.generator.request import Request
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.server.capabilities import capabilities
from kinetiq_backend.server.validation import validate_request
from support.directing import other_take, target_on, wanted_walk
from support.rigs import SHAPES, figure

from kinetiq_blender.constraints.errors import errors
from kinetiq_blender.constraints.request import Prompt
from kinetiq_blender.constraints.types import GroundPath, JointTarget, KeyPoses
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.run import finish
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.protocol.chunking import ChunkedRequest
from kinetiq_blender.protocol.messages import first_model
from kinetiq_blender.rigs.placement import ground_track

MODEL = first_model(capabilities())


def read_off(clip, frames):
    points, headings = ground_track(clip.skeleton, world_pose(clip))
    shin, names = clip.skeleton.roles["leftLowerLeg"], clip.skeleton.names
    return (
        KeyPoses.of(clip, frames),
        GroundPath(frames, points[frames, ::2], headings[frames]),
        target_on(clip, "rightFoot", frames),
        target_on(clip, "leftHand", frames, positions=None),
        JointTarget(names[shin], frames, None, clip.rotations[frames, shin], names[clip.skeleton.parents[shin]]),
    )


def through_the_server(request):
    return validate_request(json.dumps(ChunkedRequest(MODEL, request).request).encode()).request


@pytest.mark.parametrize("ask", [Request.of, through_the_server])
@pytest.mark.parametrize("shape", [name for name in SHAPES if "links" not in name and "neck" not in name])
def test_constraints_read_off_a_finished_take_describe_that_take(shape, ask):
    request = wanted_walk(SHAPES[shape](figure()), fps=60.0)[1]
    take = other_take(request)
    clip = finish(request, take, PipelineSettings(raw=True))[0]
    constraints = ask(replace(request, constraints=read_off(clip, [40, 120]))).constraints
    assert {type(each) for each in constraints} == {KeyPoses, GroundPath, JointTarget}
    assert sum(isinstance(each, JointTarget) and each.rotations is not None for each in constraints) == 3
    for constraint in constraints:
        metres, radians = errors(SKELETON, world_pose(take), constraint)
        assert list(constraint.frames) == [20, 60]
        assert metres.max() < 0.04
        assert np.degrees(radians.max()) < 6


@pytest.mark.parametrize("fps", [12.0, 24.0, 29.97, 120.0])
def test_kept_motion_reaches_the_model_as_runs_of_poses_at_its_ends(fps):
    walk, given = wanted_walk(figure(), fps=fps)
    second = round(fps)
    prompts = (Prompt("walk", second), Prompt("", second, seed=5))
    kept = {"before": crop(walk, 0, second), "after": crop(walk, 2 * second, walk.frames)}
    request = through_the_server(replace(given, prompts=prompts, steps=3, guidance=1.5, **kept))
    frames, (keys,) = sum(segment.frames for segment in request.segments), request.constraints
    assert [(each.prompt, each.seed) for each in request.segments] == [("walk", None), ("", 5)]
    assert (request.steps, request.guidance, frames) == (3, 1.5, pytest.approx(84, abs=2))
    assert (keys.frames[0], (np.diff(keys.frames) > 1).sum(), keys.frames[-1]) == (
        0,
        1,
        pytest.approx(frames - 1, abs=2),
    )


@pytest.mark.parametrize(
    ("lacks", "words"),
    [
        ({"constraints": ["root_path"]}, "no 'effector_target'"),
        ({"max_constraints": 3}, "takes 3"),
        ({"takes_segment_seeds": False}, "no seed for a single prompt"),
    ],
)
def test_what_another_server_cannot_do_is_named(lacks, words):
    walk, request = wanted_walk(figure())
    request = replace(request, prompts=(Prompt("walk", 60, seed=1),), constraints=read_off(walk, [10, 20]))
    with pytest.raises(KinetiqError, match=words):
        ChunkedRequest(replace(MODEL, **lacks), request)
