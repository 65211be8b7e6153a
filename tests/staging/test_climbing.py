"""Where a plan puts the feet on stairs and slopes, before the model is asked."""

from dataclasses import replace

import numpy as np
import pytest
from support.furnished import directed, scenery_of, stage

from benchmarks.scenes import furniture
from benchmarks.scenes.footing import floor_under
from benchmarks.scenes.furniture import Piece
from benchmarks.scenes.grounds import KINDS, course
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.plan.types import Step

UP = directed("climb", "the stairs", "climbs the stairs", "stairs_up")
DOWN = replace(UP, text="walks down the stairs", action="stairs_down")
BARE = Step("goes upstairs", "stairs_up", lasting=True)
WALK = Step("walks forward", "walk", lasting=True)
ONTO = directed("step_onto", "the crate", "steps onto the crate", "step")
STEPS = {"up": UP, "down": DOWN, "counted": replace(UP, object="stairs", count=3), "landing": BARE}
FLOOR = Piece("Floor", furniture.floor())


def floors_at(pieces, points):
    return floor_under(pieces, np.insert(points, 1, 99.0, axis=1))


def end_of(request, pieces):
    return floors_at(pieces, request.staging.guides[0].points[-1:])[0]


def footfalls(request, pieces):
    """The heights under the places where an ankle's guide rests."""
    heights = []
    for guide in request.staging.guides[1:]:
        rests = np.linalg.norm(np.diff(guide.positions, axis=0), axis=1) < 1e-6
        heights += list(set(floors_at(pieces, guide.positions[1:][rests, ::2]).round(3)))
    return np.array(heights)


@pytest.mark.parametrize("kind", STEPS)
@pytest.mark.parametrize("round_", range(3))
def test_each_tread_gets_one_footfall_and_the_walk_ends_where_it_should(kind, round_):
    way = course(len(KINDS) * round_ + KINDS.index(kind))
    request = stage(scenery_of(*way.pieces), STEPS[kind])
    assert end_of(request, way.pieces) == pytest.approx(way.height)
    heights = footfalls(request, way.pieces)
    assert [np.isclose(heights, tread, atol=0.002).sum() for tread in way.treads] == [1] * len(way.treads)
    assert not any("stair" in each.text for each in request.prompts)


def test_a_plain_walk_slows_for_stairs_and_keeps_its_length():
    way = course(KINDS.index("crossed"))
    request = stage(scenery_of(*way.pieces), WALK, seconds=4)
    assert request.frames == 120 and 0 < end_of(request, way.pieces) <= way.treads[-1]
    assert np.linalg.norm(request.staging.guides[0].points[-1]) < 3.2


def test_stairs_are_climbed_and_then_gone_down():
    way = course(KINDS.index("up"))
    request = stage(scenery_of(*way.pieces), UP, DOWN)
    floors = floors_at(way.pieces, request.staging.guides[0].points)
    assert (floors.max(), floors[-1]) == pytest.approx((way.height, 0))


def test_boxes_named_as_steps_are_one_flight_and_two_flights_are_ambiguous():
    boxes = [Piece(f"Step.{at:03}", [part], (0, 0, 2)) for at, part in enumerate(furniture.stairs(4, 0.18, 0.3))]
    assert end_of(stage(scenery_of(*boxes), UP), boxes) == pytest.approx(0.72)
    flights = [Piece(name, furniture.stairs(4, 0.18, 0.3), (x, 0, 2)) for name, x in (("Stairs", -2), ("Stairs2", 2))]
    with pytest.raises(KinetiqError, match="could be 'Stairs' or 'Stairs2'"):
        stage(scenery_of(*flights), replace(UP, object="the staircase"))


def test_more_stairs_than_there_are_is_noted():
    stairs = Piece("Stairs", furniture.stairs(3, 0.18, 0.3), (0, 0, 2))
    request = stage(scenery_of(stairs), replace(UP, count=8))
    assert "has 3 steps" in request.staging.notes[0] and end_of(request, [stairs]) == pytest.approx(0.54)


def test_with_no_stairs_they_are_left_to_the_model():
    assert not stage(scenery_of(FLOOR, Piece("Table", furniture.table(), (3, 0, 0))), BARE).staging.moves


def test_a_ramp_is_walked_to_its_top():
    way = course(KINDS.index("slope"))
    assert end_of(stage(scenery_of(*way.pieces), replace(UP, object="the ramp")), way.pieces) == pytest.approx(
        way.height
    )


@pytest.mark.parametrize(("height", "heading"), [(0.12, 0.0), (0.3, 0.7), (0.5, 2.0)])
def test_step_onto_ends_on_top_and_a_walk_steps_off_again(height, heading):
    pieces = [Piece("Crate", furniture.crate(height), (1, 0, 2), heading), FLOOR]
    request = stage(scenery_of(*pieces), ONTO)
    assert np.linalg.norm(request.staging.guides[0].points[-1] - (1, 2)) < 0.25
    assert np.isclose(footfalls(request, pieces), height).sum() == 2
    request = stage(scenery_of(*pieces), ONTO, WALK)
    assert end_of(request, pieces) == 0 and not request.staging.notes


@pytest.mark.parametrize(
    ("piece", "step", "message"),
    [
        (Piece("Crate", furniture.crate(0.9), (0, 0, 2)), ONTO, "step onto 'Crate' is 0.90 m high"),
        (Piece("Stairs", furniture.stairs(3, 0.8, 0.5), (0, 0, 2)), UP, "step onto 'Stairs' is 0.80 m high"),
        (Piece("Stairs", furniture.stairs(4, 0.18, 0.3), (0, 0, 2)), DOWN, "already at the foot of 'Stairs'"),
    ],
)
def test_what_cannot_be_climbed_is_named(piece, step, message):
    with pytest.raises(KinetiqError, match=message):
        stage(scenery_of(piece, FLOOR), step)
