"""Prompts that differ in styling, as a chain of requests."""

import json
from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.skeleton import FPS, SKELETON
from kinetiq_backend.server.app import build_app
from kinetiq_backend.server.capabilities import capabilities
from kinetiq_backend.server.generation import answer
from kinetiq_backend.server.validation import validate_request
from support.directing import wanted_walk, worst_push
from support.rigs import figure
from support.servers import HeldSource, eventually, running
from support.styles import write_style

from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.spans import Event, Span, spans_of, with_spans
from kinetiq_blender.constraints.types import GroundPath
from kinetiq_blender.edit.loop import measure_loop
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.kinematics import rest_clip, world_positions
from kinetiq_blender.motion.resample import crop, resample
from kinetiq_blender.pipeline.run import finish
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.plan.types import Plan, Step
from kinetiq_blender.protocol.chunking import ChunkedRequest
from kinetiq_blender.protocol.client import Client
from kinetiq_blender.protocol.messages import first_model
from kinetiq_blender.protocol.response import Takes, read_response, write_response
from kinetiq_blender.rigs.placement import placement
from kinetiq_blender.styles.styling import NEUTRAL, Styling

OLD, FAINT = Styling((("old", 1.0),)), Styling((("old", 0.02),))
WALK = "a person walks forward"


@pytest.fixture(scope="module")
def styles(tmp_path_factory):
    return write_style(tmp_path_factory.mktemp("styles"), "old").parent


@pytest.fixture(scope="module")
def generator(styles):
    return Generator(style_folders=[styles])


class Echo(HeldSource):
    def generate(self, request, on_progress):
        self.requests.append(request)
        return Takes([request.original])


def model_of(source):
    return first_model(capabilities(styles=source.styles()))


def made(source, generation, shares=None):
    chain, shares = ChunkedRequest(model_of(source), generation), [] if shares is None else shares
    while chain.request:
        order = validate_request(json.dumps(chain.request).encode(), styles=source.styles())
        chain.receive(read_response(answer(source, order, lambda share: shares.append(chain.progress(share)))))
    shares.append(chain.progress(0))
    return chain.takes


def sequence(*stylings, frames=45, **settings):
    return GenerationRequest(SKELETON, FPS, tuple(Prompt(WALK, frames, styling=each) for each in stylings), **settings)


def test_prompts_that_share_a_styling_share_a_request(styles):
    source = HeldSource(styles)
    made(source, sequence(None, OLD, NEUTRAL, NEUTRAL, styling=OLD))
    asked = [[(each.prompt, each.styling) for each in request.segments] for request in source.requests]
    assert asked == [[(WALK, OLD)] * 2, [("", NEUTRAL), (WALK, NEUTRAL), (WALK, NEUTRAL)]]


def test_the_join_is_as_smooth_as_the_walk_and_waypoints_are_met(generator):
    path = GroundPath(np.array([50, 89]), np.array([[0.3, 1.7], [1.0, 2.8]]))
    (take,) = made(generator, sequence(NEUTRAL, FAINT, constraints=(path,), steps=6))
    assert worst_push(crop(take, 27, 52)) < 1.3 * max(worst_push(crop(take, 0, 27)), worst_push(crop(take, 52, 90)))
    assert np.allclose([placement(take, frame)[:2] for frame in path.frames], path.points, atol=0.1)


def test_a_loop_ends_in_its_opening_pose(generator):
    generation = sequence(NEUTRAL, FAINT, steps=6)
    looped, free = (measure_loop(made(generator, replace(generation, loop=each))[0], 0, 89) for each in (True, False))
    assert looped.seam_m < 0.03 < free.seam_m


@pytest.mark.parametrize("own_seed", [None, 7])
def test_takes_differ_after_the_join_and_repeat_with_their_seed(styles, own_seed):
    def later_seeds(seed, takes):
        source = HeldSource(styles)
        prompts = (Prompt(WALK, 20), Prompt(WALK, 20, own_seed, OLD))
        assert len(made(source, GenerationRequest(SKELETON, FPS, prompts, seed=seed, takes=takes))) == takes
        return [request.segments[1].seed or request.seed for request in source.requests[1:]]

    seeds = later_seeds(1, 3)
    assert len(set(seeds)) == 3
    assert later_seeds(1, 2) == seeds[:2]
    assert (later_seeds(2, 1) == seeds[:1]) == (own_seed is not None)


@pytest.mark.parametrize(
    ("lengths", "fps", "loop"),
    [
        ((1, 60), 30, False),
        ((60, 1), 30, True),
        ((40, 2, 3, 40), 30, True),
        ((14, 16), 30, False),
        ((25, 26), 24, False),
        ((50, 70), 59.94, True),
        ((3, 1347), 30, True),
    ],
)
def test_any_lengths_give_the_frames_asked_for_with_steady_progress(styles, lengths, fps, loop):
    prompts = tuple(Prompt(WALK, frames, styling=(OLD, NEUTRAL)[n % 2]) for n, frames in enumerate(lengths))
    path = GroundPath(np.array([lengths[0]]), np.array([[0.0, 1.0]]))
    generation, shares = GenerationRequest(SKELETON, fps, prompts, (path,), loop=loop), []
    (take,) = made(HeldSource(styles), generation, shares)
    assert take.frames == pytest.approx(sum(lengths) * FPS / fps, abs=1)
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize("stylings", [(OLD,), (OLD, FAINT)])
def test_an_original_comes_back_where_and_when_it_was(styles, stylings):
    walk, generation = wanted_walk(figure(), fps=24.0)
    walk, source = crop(walk, 0, 70), Echo(styles)
    prompts = tuple(Prompt("", 70 // len(stylings), styling=each) for each in stylings)
    generation = replace(generation, prompts=prompts, original=walk, start=(0.0, 0.0, 0.0))
    clip, _ = finish(generation, made(source, generation)[0], PipelineSettings(raw=True))
    assert len(source.requests) == len(stylings)
    assert np.abs(world_positions(clip) - world_positions(walk)).max() < 0.02


def test_cancelling_stops_the_request_in_hand_and_sends_no_more(styles):
    source = HeldSource(styles)

    def on_progress(share):
        if share > 0.4:
            raise KeyboardInterrupt

    source.warnings = lambda _: source.go.clear() or []  # holds every job after the first
    with running(build_app(source)) as url:
        with pytest.raises(KeyboardInterrupt):
            Client(url).generate(sequence(OLD, NEUTRAL, OLD), on_progress)
        eventually(lambda: source.cancelled)
    assert len(source.requests) == 2


@pytest.mark.parametrize(
    ("generation", "lacks", "words"),
    [
        (sequence(NEUTRAL, Styling((("odd", 1),))), {}, "no style 'odd'. Choose from old"),
        (sequence(OLD), {"styles": {}}, "offers none"),
        (sequence(OLD), {"styles": {}, "unusable_styles": {"old": "It is damaged."}}, "It is damaged"),
        (sequence(Styling(gender=0.5)), {}, "no control for gender"),
        (sequence(OLD, NEUTRAL), {"constraints": []}, "same style"),
    ],
)
def test_what_a_server_lacks_is_named_before_anything_is_sent(styles, generation, lacks, words):
    with pytest.raises(KinetiqError, match=words):
        ChunkedRequest(replace(model_of(HeldSource(styles)), **lacks), generation)


def test_the_steps_of_chained_prompts_reach_the_finished_clip_at_its_rate(generator):
    plans = [Plan(text, (Step(text, action, lasting=True),)) for text, action in (("walks", "walk"), ("waves", "wave"))]
    prompts = tuple(Prompt(plan.prompt, 48, None, each, plan) for plan, each in zip(plans, (NEUTRAL, OLD), strict=True))
    generation = GenerationRequest(figure(), 24, prompts, steps=2)
    clip, _ = finish(generation, made(generator, generation)[0], PipelineSettings(skeleton_only=True))
    frames = {span.step.action: (span.start, span.stop) for span in spans_of(clip)}
    assert frames["walk"] == (0, 48)
    assert frames["wave"] == (48, 96)


def test_a_steps_events_keep_their_time_through_an_answer_and_another_rate():
    span = Span(Step("punches", "punch"), 10, 50, (Event(20, "left"), Event(35, "right")))
    clip = with_spans(rest_clip(SKELETON, 30, 60), [span])
    (read,) = read_response(json.dumps(write_response([clip], "model")).encode())
    assert spans_of(read) == (span,)
    assert spans_of(resample(read, 12))[0][1:] == (4, 20, ((8, "left"), (14, "right")))
    assert spans_of(crop(read, 21, 60))[0].events == ((14, "right"),)
