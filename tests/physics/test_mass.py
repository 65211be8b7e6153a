from dataclasses import replace

import numpy as np
import pytest

from benchmarks.weight.cast import with_chains
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.body.parts import HEAD, joint_parts, vertex_parts
from kinetiq_blender.motion.kinematics import rest_clip, world_pose
from kinetiq_blender.motion.surface import joined, vertex_normals
from kinetiq_blender.physics.mass import masses_of

SKELETON, BODY = mannequin().skeleton, mannequin().body


def shares(body, skeleton=SKELETON):
    masses = masses_of(skeleton, body)
    return np.bincount(joint_parts(skeleton)[masses.joints], masses.shares)


def centre(body):
    return masses_of(SKELETON, body).centre(world_pose(rest_clip(SKELETON)))[0]


def test_the_mannequin_weighs_as_a_person_does():
    assert shares(BODY) == pytest.approx(shares(None), abs=0.04)
    assert centre(BODY) == pytest.approx(centre(None), abs=0.03)


def test_a_big_head_raises_the_centre():
    skull, on_head = SKELETON.rest[SKELETON.roles["head"]], vertex_parts(SKELETON, BODY)[:, None] == HEAD
    big = replace(BODY, vertices=np.where(on_head, skull + 2 * (BODY.vertices - skull), BODY.vertices))
    assert shares(big)[HEAD] > 4 * shares(BODY)[HEAD] and centre(big)[1] > centre(BODY)[1] + 0.15


def test_holes_wrong_winding_and_clothes_change_little():
    torn = replace(BODY, triangles=BODY.triangles[np.arange(len(BODY.triangles)) % 3 > 0, ::-1])
    on_trunk = (vertex_parts(SKELETON, BODY)[BODY.triangles] == 0).all(axis=1)
    outside = BODY.vertices + 0.002 * vertex_normals(BODY.vertices, BODY.triangles)
    dressed = joined([("body", BODY), ("shirt", replace(BODY, vertices=outside, triangles=BODY.triangles[on_trunk]))])
    for body in (torn, dressed):
        assert shares(body) == pytest.approx(shares(BODY), abs=0.025)


def test_a_cape_weighs_nothing():
    caped = with_chains("Cape")
    assert shares(caped.body, caped.skeleton) == pytest.approx(shares(BODY), abs=0.01)


def test_a_mesh_that_is_only_a_head_gives_way_to_a_persons_masses():
    on_head = (vertex_parts(SKELETON, BODY)[BODY.triangles] == HEAD).all(axis=1)
    assert shares(replace(BODY, triangles=BODY.triangles[on_head])) == pytest.approx(shares(None))
