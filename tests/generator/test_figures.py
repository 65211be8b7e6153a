import pytest
from kinetiq_backend.generator.prompt import figures
from kinetiq_backend.generator.prompt.spans import step_of


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("walks at 1.4 m/s", "speed_m_s", 1.4),
        ("walks at 1,4m/s", "speed_m_s", 1.4),
        ("walks at .5 metres a second", "speed_m_s", 0.5),
        ("walks at one point two five meters per second", "speed_m_s", 1.25),
        ("runs at 18 km/h", "speed_m_s", 5),
        ("runs at 10 mph", "speed_m_s", 4.4704),
        ("runs 1,000 m", "distance_m", 1000),
        ("runs twenty-five feet", "distance_m", 7.62),
        ("steps half a metre", "distance_m", 0.5),
        ("jumps 40 cm high", "height", 0.4),
        ("waits for two and a half seconds", "seconds", 2.5),
        ("waits for a second", "seconds", 1),
        ("turns a hundred and thirty five degrees", "degrees", 135),
        ("makes a 90° turn", "degrees", 90),
    ],
)
def test_a_figure_is_read_in_its_unit(text, kind, value):
    assert [each[:2] for each in figures.measures(text)] == [(kind, pytest.approx(value))]


@pytest.mark.parametrize("text", ["hops on one foot", "jumps with two feet", "takes a second step", "does 3 squats"])
def test_other_numbers_are_no_measures(text):
    assert not list(figures.measures(text))


@pytest.mark.parametrize(
    ("text", "labels", "fields"),
    [
        ("claps 4 times", {"action": "clap"}, {"count": 4}),
        ("jab x3", {"action": "punch"}, {"count": 3}),
        ("takes three side steps", {"action": "step"}, {"count": 3}),
        ("lifts it with two hands", {"action": "pick_up", "counted": "counted"}, {"count": None}),
        ("carries two boxes", {"action": "walk"}, {"count": None, "lasting": True}),
        ("spins twice", {"action": "turn", "angle": "360deg"}, {"count": None, "turn_deg": 720}),
        ("turn one eighty", {"action": "turn"}, {"turn_deg": 180}),
        ("walks at 30 degrees to the right", {"action": "walk", "direction": "forward_right"}, {"direction_deg": -30}),
        ("walks back at 1 m/s, for 2 s", {"action": "walk"}, {"text": "walks back", "speed_m_s": 1, "seconds": 2}),
    ],
)
def test_a_figure_sets_the_field_that_its_action_has(text, labels, fields):
    step, unread = step_of(text, labels)
    assert ({name: getattr(step, name) for name in fields}, unread) == (fields, [])


@pytest.mark.parametrize(
    ("text", "action"), [("runs at 500 m/s", "run"), ("jumps 0 times", "jump"), ("waves at 2 m/s", "wave")]
)
def test_a_figure_that_cannot_be_set_is_reported(text, action):
    step, (unread,) = step_of(text, {"action": action})
    assert (step.speed_m_s, step.count, unread.reason) == (None, None, "figure")
