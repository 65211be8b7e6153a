import numpy as np
import pytest
from support.furnished import scenery_of

from benchmarks.scenes import furniture
from benchmarks.scenes.furniture import Piece
from kinetiq_blender.formats.scenery import read_scenery
from kinetiq_blender.scene.bvh import BVH
from kinetiq_blender.scene.paths import Paths, distances_along
from kinetiq_blender.scene.walk_map import Disc, Walker, WalkMap

WALKER = Walker(0.24, 1.7, 0.3)


def test_the_nearest_point_is_that_of_a_dense_sampling():
    random = np.random.default_rng(0)
    corners = random.uniform(-1, 1, (300, 1, 3)) + random.uniform(-0.1, 0.1, (300, 3, 3))
    shares = np.array([(a, b, 40 - a - b) for a in range(41) for b in range(41 - a)]) / 40
    samples, points = (shares @ corners).reshape(-1, 3), random.uniform(-1, 1, (40, 3))
    expected = np.array([np.linalg.norm(samples - each, axis=1).min() for each in points])
    assert BVH(corners).nearest(points, 5.0).distances == pytest.approx(expected, abs=2e-3)
    assert (np.isfinite(BVH(corners).nearest(points, 0.1).distances) == (expected < 0.1)).all()


def test_heights_are_of_the_first_surface_below():
    scenery = scenery_of(Piece("Table", furniture.table(0.76)), Piece("Floor", furniture.floor(4)))
    heights = scenery.heights(np.array([(0, 2, 0), (0, 0.5, 0), (1.5, 2, 0), (9, 2, 0)], float))
    assert heights == pytest.approx([0.76, 0, 0, -np.inf], abs=1e-5)


@pytest.mark.parametrize("faces", [slice(None), np.s_[:, ::-1], [0, 1, 2, 3, 4, 5, 6, 7, 9, 11]])
def test_a_box_has_an_inside_when_it_is_flipped_or_has_no_bottom(faces):
    vertices, triangles = furniture.box((-1, 1), (0, 1), (-1, 1))
    scenery = scenery_of(Piece("Box", [(vertices, triangles[faces])]))
    assert scenery.enclosing(np.array([(0, 0.5, 0), (0, 1.5, 0), (0, -0.5, 0), (2, 0.5, 0)]))[0].tolist() == [0]


def way(pieces, goal, discs=()):
    goals = np.array([goal], float)
    paths = Paths(WalkMap(scenery_of(*pieces), WALKER, np.zeros(3), goals, 3.0, discs), np.zeros(2), goals)
    return paths.to(0) if np.isfinite(paths.costs[0]) else None


def test_a_path_is_straight_where_nothing_is_in_the_way():
    assert distances_along(way([Piece("Floor", furniture.floor())], (1.5, 4)))[-1] == pytest.approx(4.272, abs=0.01)


def test_a_path_goes_round_a_table_and_a_character():
    points = way([Piece("Table", furniture.table(), (0, 0, 2))], (0, 6), [Disc(np.array([(0.3, 4.5)]), 0.3)])
    assert np.linalg.norm(np.maximum(np.abs(points - (0, 2)) - (0.65, 0.4), 0), axis=1).min() > WALKER.radius
    assert np.linalg.norm(points - (0.3, 4.5), axis=1).min() > 0.3 + WALKER.radius
    assert distances_along(points)[-1] < 7


@pytest.mark.parametrize(("width", "height", "passes"), [(0.7, 2, True), (0.35, 2, False), (0.9, 1.2, False)])
def test_a_doorway_must_be_wide_and_high_enough(width, height, passes):
    points = way([Piece("Wall", furniture.doorway(width, height, 30), (1, 0, 2), 0.2)], (0, 4))
    assert (points is not None) == passes


def test_a_file_gives_its_objects_where_they_stand(tmp_path):
    pieces = [Piece("Crate", furniture.crate(0.5, 1, 2), (3, 0, 1), np.pi / 2), Piece("Floor", furniture.floor())]
    scenery = read_scenery(furniture.write_glb(tmp_path / "set.glb", pieces))
    assert scenery.only("Crate").box == pytest.approx(np.array([(2, 0, 0.5), (4, 0.5, 1.5)]), abs=1e-5)
    assert scenery.is_floor.tolist() == [False, True]
