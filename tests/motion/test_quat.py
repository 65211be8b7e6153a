from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, LEFT, UP, unit

A, B = (Rotation.random(200, random_state=seed) for seed in (1, 2))
VECTORS = np.random.default_rng(3).normal(size=(200, 3))


def assert_same(a, b):
    assert quat.angle(quat.multiply(quat.inverse(a), b)).max() < 1e-7


def test_algebra_agrees_with_scipy():
    assert_same(quat.multiply(A.as_quat(), B.as_quat()), (A * B).as_quat())
    np.testing.assert_allclose(quat.rotate(A.as_quat(), VECTORS), A.apply(VECTORS), atol=1e-12)
    np.testing.assert_allclose(quat.to_matrix(A.as_quat()), A.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(quat.to_rotvec(A.as_quat()), A.as_rotvec(), atol=1e-12)


@pytest.mark.parametrize(
    ("there", "back"),
    [(quat.to_matrix, quat.from_matrix), (quat.to_rotvec, quat.from_rotvec), (quat.to_six, quat.from_six)],
)
def test_round_trips_hold_for_half_turns_and_no_turn(there, back):
    rotations = np.concatenate([A.as_quat(), np.eye(4)])
    assert_same(back(there(rotations)), rotations)
    assert_same(back(there(rotations[0])), rotations[0])


@pytest.mark.parametrize("order", ["".join(axes) for axes in permutations("XYZ")])
def test_euler_angles_agree_with_scipy_and_survive_gimbal_lock(order):
    np.testing.assert_allclose(quat.to_euler(A.as_quat(), order), A.as_euler(order), atol=1e-9)
    locked = quat.from_euler(np.array([[0.3, np.pi / 2, 0.8], [-1.0, -np.pi / 2, 2.0]]), order)
    assert_same(quat.from_euler(quat.to_euler(locked, order), order), locked)


@pytest.mark.parametrize("ends", [VECTORS[::-1], VECTORS, -VECTORS])
def test_between_takes_one_direction_to_another(ends):
    np.testing.assert_allclose(quat.rotate(quat.between(VECTORS, ends), unit(VECTORS)), unit(ends), atol=1e-7)


def test_between_a_zero_vector_is_no_turn():
    assert_same(quat.between(np.zeros(3), UP), quat.identity())


def test_slerp_takes_the_short_arc():
    assert_same(quat.slerp(quat.from_heading(0.2), -quat.from_heading(1.0), 0.25), quat.from_heading(0.4))


def test_unroll_removes_sign_flips():
    turning = quat.from_heading(np.linspace(0, 12, 50))
    np.testing.assert_allclose(quat.unroll(turning * (-1.0) ** np.arange(50)[:, None]), turning)


def test_swing_and_twist_recompose_and_the_swing_has_no_twist():
    swing, twist = quat.swing_twist(A.as_quat(), FORWARD)
    assert_same(quat.multiply(swing, twist), A.as_quat())
    np.testing.assert_allclose(swing[:, 2], 0, atol=1e-9)


@pytest.mark.parametrize("pitch", [0.0, 1.0, np.pi / 2, -np.pi / 2])
def test_heading_ignores_bending_over(pitch):
    bent = quat.multiply(quat.from_heading(2.0), quat.from_axis_angle(LEFT, pitch))
    assert quat.heading(bent) == pytest.approx(2.0)
