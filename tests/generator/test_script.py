import numpy as np
import pytest
from kinetiq_backend.generator.features import encode, track_of
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.prompt.classifier import Interpreter
from kinetiq_backend.generator.prompt.text_encoder import TextEncoder
from kinetiq_backend.generator.prompt.timing import scripted
from kinetiq_backend.generator.prompt.vocabulary import WALK, Clause
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.weights import read_weights

WALK_THEN_SIT = (Clause(WALK), Clause("sit_down"))


@pytest.fixture(scope="module")
def interpreter():
    return Interpreter(read_weights().interpreter)


@pytest.fixture(scope="module")
def encoder():
    return TextEncoder()


def script(interpreter, clauses, frames, timed=False):
    segments = scripted(Segment("as typed", frames, seed=7), clauses, interpreter.phrasebook, timed)
    assert sum(segment.frames for segment in segments) == frames
    assert {segment.seed for segment in segments} == {7}
    return [(segment.prompt.removeprefix("a person "), segment.frames) for segment in segments]


@pytest.mark.parametrize(
    ("prompt", "clauses"),
    [
        ("The lighthouse keeper walks to the boat.", [Clause(WALK)]),
        ("KICK WITH THE LEFT LEG", [Clause("kick", "left")]),
        ("a tipsy wizard walks home", [Clause(WALK, manner="drunkenly")]),
        ("she runs and turns right", [Clause("run_forward", turn="turn", turn_side="right")]),
        ("he sits down after walking forward", list(WALK_THEN_SIT)),
        ("walk while waving the right hand", [Clause(WALK), Clause("wave", "right", meanwhile=True)]),
        ("a person jumps twice", [Clause("jump_up", times=2)]),
    ],
)
def test_a_prompt_is_read_as_its_clauses(interpreter, encoder, prompt, clauses):
    assert list(interpreter.read(encoder.encode(prompt)).clauses) == clauses


def test_a_lasting_step_takes_the_spare_time(interpreter):
    assert script(interpreter, WALK_THEN_SIT, 300) == [("walks forward", 198), ("sits down on a chair", 102)]


def test_steps_share_one_caption_when_time_is_short_or_constraints_set_the_timing(interpreter):
    together = "walks forward and then sits down on a chair"
    assert script(interpreter, WALK_THEN_SIT, 40) == [(together, 40)]
    assert script(interpreter, WALK_THEN_SIT, 300, timed=True) == [(together, 300)]


def test_a_change_of_posture_is_made_once_and_kept(interpreter):
    assert [prompt for prompt, _ in script(interpreter, WALK_THEN_SIT[1:], 900)] == [
        "sits down on a chair",
        "remains seated",
    ]


def test_a_long_prompt_of_two_steps_does_each_once():
    (clip,) = Generator().generate(Request((Segment("someone walks and then sits down", 360),)))
    assert clip.root[:220, 1].min() > 0.8
    assert clip.root[240, 2] > 5
    assert clip.root[-1, 1] < 0.68


def test_someone_who_sits_on_a_chair_stops_at_its_height():
    takes = Generator().generate(Request((Segment("someone walks and then sits down", 150),), takes=3))
    assert all(0.44 < clip.root[-1, 1] < 0.68 for clip in takes)


@pytest.mark.parametrize("gait", ["runs", "walks"])
def test_a_gait_that_is_told_to_stop_stops(gait):
    for clip in Generator().generate(Request((Segment(f"a person {gait} forward and stops", 150),), takes=2)):
        assert clip.root[-1, 2] > 1.5
        assert abs(clip.root[-1, 2] - clip.root[-20, 2]) < 0.1


@pytest.mark.parametrize(
    ("prompt", "degrees"), [("turn left", 90), ("walk and turn right", -90), ("spin to the left", 360)]
)
def test_a_turn_is_as_large_as_its_name(prompt, degrees):
    (clip,) = Generator().generate(Request((Segment(prompt, 135),)))
    assert np.degrees(track_of(encode(clip)).headings[-1]) == pytest.approx(degrees, abs=20)
