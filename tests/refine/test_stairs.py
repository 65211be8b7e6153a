"""A level walk fitted to stairs and slopes, measured on its skin by the benchmark's code."""

import numpy as np
import pytest
from support.refining import refine
from support.soles import BODY, bend, joint, walk

from benchmarks.scenes import furniture
from benchmarks.scenes.footing import feet_of, footing, missteps
from benchmarks.scenes.furniture import Piece
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.resample import resample
from kinetiq_blender.motion.surface import skin
from kinetiq_blender.refine.ground import Ground
from kinetiq_blender.refine.settings import RefineSettings

WALK = walk(seconds=5)


def fitted(parts, clip=WALK, **settings):
    piece = Piece("Ground", parts)
    refined = refine(clip, BODY, RefineSettings(ground=Ground(0.0, *piece.mesh), **settings))[0]
    points = skin(BODY, refined.skeleton, world_pose(refined))
    figures = footing([piece], [points[:, each] for each in feet_of(BODY.vertices)], clip.fps)
    assert figures.gap < 0.01 and figures.slide < 0.02 and figures.depth < 0.01, figures
    return refined, figures.floors


def flight(riser, going, count=5):
    """From 1 m ahead. A negative riser leads down."""
    edges = [-2, *(1 + going * np.arange(count)), 9]
    return [furniture.box((-2, 2), (-3, riser * at), edges[at : at + 2]) for at in range(count + 1)]


@pytest.mark.parametrize(("riser", "going", "fps"), [(0.12, 0.33, 30), (0.22, 0.26, 24), (-0.17, 0.29, 60)])
def test_each_tread_gets_one_footfall(riser, going, fps):
    refined, floors = fitted(flight(riser, going), resample(WALK, fps))
    assert missteps(floors, riser * np.arange(1, 5), 5 * riser) == 0, floors
    assert np.abs(np.diff(bend(refined, "leftUpperLeg", "leftLowerLeg", "leftFoot"))).max() * fps < 750
    assert np.abs(np.diff(joint(refined, "hips")[:, 1], 2)).max() * fps**2 < 9.81


def test_a_walk_that_must_keep_its_path_does():
    refined = fitted(flight(0.13, 0.3, 4), drift=None)[0]
    assert joint(refined, "hips")[-1, 2] == pytest.approx(joint(WALK, "hips")[-1, 2], abs=0.1)


def test_a_steep_slope_is_climbed_with_a_lean():
    refined = fitted([*furniture.ramp(8 * np.tan(np.radians(25)), 8), *furniture.floor()])[0]
    leans = [(joint(each, "head") - joint(each, "hips"))[60:120, 2].mean() for each in (WALK, refined)]
    assert 0.04 < leans[1] - leans[0] < 0.15


def test_a_foot_is_not_left_on_the_edge_of_a_kerb_that_it_walks_along():
    edge = abs(joint(WALK, "leftFoot")[0, 0]) + 0.03
    refined, floors = fitted([furniture.box((edge, 2), (0, 0.12), (-2, 9)), *furniture.floor()])
    assert np.allclose(floors, 0) and np.ptp(joint(refined, "hips")[:, 1]) < 0.1
