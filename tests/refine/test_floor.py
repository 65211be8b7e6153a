from dataclasses import replace

import numpy as np
import pytest
from support.refining import refine
from support.soles import (
    BODY,
    MANNEQUIN,
    apart,
    assert_planted,
    bend,
    joint,
    on_ground,
    points,
    ramp,
    shifted,
    sloppy,
    turned,
    walk,
)

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, UP, length
from kinetiq_blender.motion.kinematics import rest_clip, world_pose
from kinetiq_blender.refine.ground import Ground
from kinetiq_blender.refine.rest import query_for
from kinetiq_blender.refine.settings import Footing, RefineSettings

WALK = walk(seconds=3)
FLOOR = RefineSettings().only("floor")


def strip(profile):
    """A ground mesh 4 m wide through points (z, y)."""
    vertices = np.array([(x, y, z) for z, y in profile for x in (-2.0, 2.0)])
    quads = 2 * np.arange(len(profile) - 1)[:, None, None] + np.array([(0, 2, 1), (1, 2, 3)])
    return Ground(vertices=vertices, triangles=quads.reshape(-1, 3))


SLOPE = strip([(-2, -0.5), (6, 1.5)])
STEPS = strip([(-2, 0.0), *((0.5 + 0.39 * (step + end), 0.15 * step) for step in range(12) for end in (0, 1))])


@pytest.mark.parametrize("error", [-0.4, -0.04, 0.04, 0.15, 1.2])
def test_a_walk_at_the_wrong_height_is_brought_to_the_floor(error):
    refined = refine(shifted(WALK, error * UP), BODY, FLOOR)[0]
    assert_planted(refined)
    assert apart(refined, WALK).max() < 0.02


def test_the_floor_may_be_at_any_height():
    refined = refine(sloppy(WALK), BODY, RefineSettings(ground=Ground(height_m=-2.5)))[0]
    assert_planted(refined, ground=lambda _: -2.5)


def test_locking_alone_leaves_a_clip_on_its_own_floor():
    refined = refine(shifted(sloppy(WALK), 2 * UP), BODY, RefineSettings().only("lock"))[0]
    assert np.median(points(refined)[..., 1].min(axis=1)) == pytest.approx(2, abs=0.03)


def test_a_body_that_lies_in_the_floor_is_laid_on_it():
    lying = turned(rest_clip(MANNEQUIN.skeleton, frames=20), "hips", (-np.pi / 2, 0, 0))
    lying = shifted(lying, (0.02 - lying.root[0, 1]) * UP)
    assert on_ground(lying)["depth"] > 5
    assert_planted(refine(lying, BODY)[0])


@pytest.mark.parametrize("ground", [SLOPE, STEPS], ids=["slope", "steps"])
def test_a_level_walk_is_carried_over_a_ground_mesh(ground):
    settings = RefineSettings(ground=ground)
    refined = refine(sloppy(WALK), BODY, settings)[0]
    assert_planted(refined, ground=ground.under)
    assert joint(refined, "hips")[-1, 1] - joint(refined, "hips")[0, 1] > 0.4
    assert np.abs(np.diff(bend(refined, "leftUpperLeg", "leftLowerLeg", "leftFoot"))).max() < 25
    assert apart(refine(refined, BODY, settings)[0], refined).mean() < 0.002


def test_feet_lie_along_a_slope():
    refined = refine(WALK, BODY, RefineSettings(ground=SLOPE))[0]
    foot = world_pose(refined).rotations[refined.contacts["leftFoot"], WALK.skeleton.roles["leftFoot"]]
    assert np.median(quat.angle(foot)) == pytest.approx(np.arctan(0.25), abs=0.02)


def test_ground_heights_are_those_of_the_top_face_and_the_floor_beyond():
    places = np.array([(0, 0, 0.2), (1, 0, 1.0), (-1, 9, 1.4), (3, 0, 1.0)])
    assert np.allclose(STEPS.under(places), (0.0, 0.15, 0.3, 0.0))
    flipped = Ground(-1.0, SLOPE.vertices, SLOPE.triangles[:, ::-1])
    assert np.allclose(flipped.under(places), (0.05, 0.25, 0.35, -1.0))


def test_ground_heights_are_exact_up_to_every_edge_where_a_slope_passes_through_a_level():
    level, slope = strip([(0, 0.5), (3, 0.5)]), strip([(1, 0.0), (5, 2.0)])
    both = Ground(-1.0, np.r_[level.vertices, slope.vertices], np.r_[level.triangles, slope.triangles + 4])
    places = np.r_[np.random.default_rng(0).uniform((-3, 0, -1), (3, 1, 6), (40_000, 3)), both.vertices]
    x, _, z = places.T
    expected = np.maximum(np.where((z >= 0) & (z <= 3), 0.5, -1), np.where((z >= 1) & (z <= 5), (z - 1) / 2, -1))
    assert np.allclose(both.under(places), np.where(np.abs(x) <= 2, expected, -1), 0, 1e-9)


@pytest.mark.parametrize(
    ("ground", "message"),
    [(strip([(50, 0), (60, 0)]), "never over"), (strip([(1, 0), (1, 2)]), "no face to stand on")],
)
def test_a_useless_ground_mesh_is_refused(ground, message):
    with pytest.raises(KinetiqError, match=message):
        refine(WALK, BODY, RefineSettings(ground=ground))


def test_an_idle_with_drift_ends_where_it_should():
    idle = walk(seconds=10, speed=0.0, cycle_s=1e3)
    idle = turned(idle, "spine", np.outer(0.1 * np.sin(np.arange(idle.frames) / 20), LEFT))
    for settings in (RefineSettings(), RefineSettings().only("drift")):
        refined = refine(shifted(idle, ramp(idle, (0.18, 0, 0.24))), BODY, settings)[0]
        assert length(refined.root[-1] - idle.root[-1]) < 0.01


def test_travel_is_made_to_agree_with_the_steps():
    refined = refine(replace(WALK, root=WALK.root * (1, 1, 1.25)), BODY, RefineSettings().only("drift"))[0]
    assert np.ptp(refined.root[:, 2]) == pytest.approx(np.ptp(WALK.root[:, 2]), rel=0.03)


def test_a_walk_made_in_place_stays_in_place():
    in_place = replace(WALK, root=WALK.root * (1, 1, 0))
    refined, report = refine(in_place, BODY)
    assert report.before.footing is Footing.IN_PLACE and "in place" in report.notes[0]
    assert apart(refined, in_place).mean() < 0.003
    travelling = refine(in_place, BODY, RefineSettings(footing=Footing.FLOOR))[0]
    assert np.ptp(travelling.root[:, 2]) > 1.5


def test_a_fall_through_the_air_is_left_alone():
    fall = shifted(WALK, np.outer(30 - 4.9 * (np.arange(WALK.frames) / 30) ** 2, UP))
    refined, report = refine(fall, BODY)
    assert report.before.footing is Footing.NONE and "no floor" in report.notes[0]
    assert apart(refined, fall).max() < 0.002


def test_a_big_head_bows_less_rather_than_lift_the_feet_off_the_floor():
    head = MANNEQUIN.skeleton.roles["head"]
    skull = BODY.vertices[:, 1] > MANNEQUIN.skeleton.rest[head, 1]
    vertices = BODY.vertices.copy()
    vertices[skull] += 6 * (vertices[skull] - MANNEQUIN.skeleton.rest[head])
    body, standing = replace(BODY, vertices=vertices), rest_clip(MANNEQUIN.skeleton, frames=45)
    bow = turned(standing, "spine", np.outer(2.3 * np.sin(np.linspace(0, np.pi, 45)), LEFT))
    assert on_ground(bow, body)["depth"] > 20
    refined = refine(bow, body, FLOOR)[0]
    assert on_ground(refined, body)["depth"] < 2
    assert np.ptp(joint(refined, "hips")[:, 1]) < 0.01


@pytest.mark.parametrize(("shift", "rise"), [(0.0, 0.15), (0.1, 0.15), (-0.15, 0.12), (0.05, 0.19)])
def test_a_clip_that_already_climbs_does_not_climb_twice(shift, rise):
    climb = replace(refine(WALK, BODY, RefineSettings(ground=STEPS))[0], contacts={})
    stairs = replace(STEPS, vertices=STEPS.vertices * (1, rise / 0.15, 1) + (0, 0, shift))
    refined = refine(sloppy(climb, size=0.3), BODY, RefineSettings(ground=stairs))[0]
    figures = on_ground(refined, ground=stairs.under)
    assert figures["supported"] > 0.85 and figures["slide"] < 4 and abs(figures["hover"]) < 0.5, figures
    assert np.ptp(refined.root[:, 1]) == pytest.approx(np.ptp(climb.root[:, 1]) * rise / 0.15, abs=0.12)


@pytest.mark.parametrize("tread", [0.17, 0.2])
def test_a_foot_on_a_short_tread_does_not_float_at_the_next_one(tread):
    skeleton, rest = WALK.skeleton, WALK.skeleton.rest.copy()
    for ankle in (skeleton.roles["leftFoot"], skeleton.roles["rightFoot"]):
        rest[skeleton.subtree(ankle), 2] = (rest[skeleton.subtree(ankle), 2] + rest[ankle, 2]) / 2
    small_feet = replace(WALK, skeleton=replace(skeleton, rest=rest))
    climb = replace(refine(small_feet, None, RefineSettings(ground=STEPS))[0], contacts={})
    stairs = strip([(-2, 0.0), *((0.5 + tread * (step + end), 0.1 * step) for step in range(24) for end in (0, 1))])
    _, query, pose = query_for(refine(climb, None, RefineSettings(ground=stairs))[0], None, stairs)
    gaps = np.min([query.lowest(foot.points, pose) for foot in query.figure.feet], axis=0)
    assert gaps.max() < 0.03


def test_a_walk_passes_under_a_roof():
    roof = strip([(1, 2.5), (1.5, 2.5)])
    vertices, triangles = np.vstack([SLOPE.vertices, roof.vertices]), np.vstack([SLOPE.triangles, roof.triangles + 4])
    roofed, plain = (
        refine(WALK, BODY, RefineSettings(ground=each))[0] for each in (Ground(0.0, vertices, triangles), SLOPE)
    )
    assert apart(roofed, plain).max() < 1e-6
