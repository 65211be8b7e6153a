import numpy as np
import pytest

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.motion.arrays import cross, dot, length
from kinetiq_blender.motion.surface import vertex_normals
from kinetiq_blender.rigs.roles import ROLES, mirrored


def test_stands_on_flat_soles_at_its_stated_height():
    vertices = mannequin().body.vertices
    assert vertices[:, 1].min() == 0
    assert vertices[:, 1].max() == pytest.approx(1.75)
    sole = vertices[(vertices[:, 1] == 0) & (vertices[:, 0] > 0)]
    assert np.ptp(sole[:, 2]) > 0.22
    assert np.ptp(sole[:, 0]) > 0.07


def test_has_every_role_in_a_symmetric_t_pose():
    skeleton = mannequin().skeleton
    at = {role: skeleton.rest[skeleton.roles[role]] for role in ROLES}
    for role in ROLES:
        np.testing.assert_allclose(at[role] * (-1, 1, 1), at[mirrored(role)])
    np.testing.assert_allclose(at["leftHand"][1:], at["leftUpperArm"][1:])
    assert at["leftHand"][0] > 0
    assert at["leftToes"][2] > at["leftFoot"][2]


def test_surface_is_closed_and_faces_outwards():
    body = mannequin().body
    edges = np.stack([body.triangles, np.roll(body.triangles, -1, axis=1)], axis=-1).reshape(-1, 2)
    assert set(map(tuple, edges)) == set(map(tuple, edges[:, ::-1]))
    np.testing.assert_allclose(length(vertex_normals(body.vertices, body.triangles)), 1)
    piece = np.arange(len(body.vertices))
    while (piece[edges[:, 0]] != piece[edges[:, 1]]).any():
        np.minimum.at(piece, edges[:, 0], piece[edges[:, 1]])
    a, b, c = body.vertices[body.triangles.T]
    volumes = np.bincount(piece[body.triangles[:, 0]], dot(a, cross(b, c)))
    assert (volumes[np.unique(piece)] > 0).all()


def test_vertices_follow_bones_near_them():
    character = mannequin()
    body, middles = character.body, (character.skeleton.rest + character.tails) / 2
    np.testing.assert_allclose(body.weights.sum(axis=1), 1)
    assert body.weights.min() >= 0
    assert length(body.vertices[:, None] - middles[body.joints])[body.weights > 0].max() < 0.3
