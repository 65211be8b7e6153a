import numpy as np
import pytest
from support.strides import strides

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.refine.limbs import figure_for
from kinetiq_blender.rigs.reparent import Reparented
from kinetiq_blender.solve.gauss_newton import SolveSettings, solve
from kinetiq_blender.solve.goals.joints import (
    AccelerationLimit,
    FixedFrames,
    HingeLimit,
    PositionGoal,
    RotationGoal,
    flexion_of,
)
from kinetiq_blender.solve.jacobians import Configuration, Dof, KinematicTree
from kinetiq_blender.solve.normal_equations import solve_banded

WALK = strides(seconds=3)
CLIP = Reparented(WALK.skeleton).apply(WALK)
HAND, ELBOW, SHOULDER, CHEST = (
    CLIP.skeleton.roles[role] for role in ("leftHand", "leftLowerArm", "leftUpperArm", "chest")
)
ARM = figure_for(CLIP, None).hands[0].limb
DOFS = [
    *(Dof(0, 0.05 * axis, shifts=True) for axis in np.eye(3)),
    *(
        Dof(joint, give * axis)
        for joint, give in ((0, 0.1), (CHEST, 0.1), (SHOULDER, 0.5), (HAND, 0.5))
        for axis in np.eye(3)
    ),
    Dof(ELBOW, 0.5 * ARM.hinge),
]
FRAMES = np.array([3, 40, 77])
TURNS = quat.from_rotvec(np.random.default_rng(1).normal(size=(3, 3)))


@pytest.mark.parametrize(
    "goal",
    [
        PositionGoal(HAND, FRAMES, np.zeros((3, 3)), np.array([0.5, 1, 2])),
        RotationGoal(HAND, FRAMES, TURNS, 0.5),
        RotationGoal(HAND, FRAMES, TURNS, 0.5, relative_to=CHEST),
        HingeLimit(ARM, FRAMES, np.full(3, 3.0), np.full(3, 3.1), 0.5),
        FixedFrames(FRAMES, 0.5),
    ],
)
def test_jacobians_agree_with_finite_differences(goal):
    tree, step = KinematicTree(CLIP, DOFS), 1e-6
    correction = np.random.default_rng(0).normal(size=(CLIP.frames, len(DOFS)))
    columns = [
        (
            goal.residuals(Configuration(tree, correction + nudge))
            - goal.residuals(Configuration(tree, correction - nudge))
        )
        for nudge in step * np.eye(len(DOFS))
    ]
    jacobian = goal.jacobian(Configuration(tree, correction))
    assert np.abs(jacobian).max() > 0.1
    assert np.allclose(jacobian, np.stack(columns, axis=-1) / (2 * step), atol=1e-5)


def test_the_acceleration_limit_has_a_jacobian_for_each_of_its_three_frames():
    tree, goal = (
        KinematicTree(CLIP, DOFS),
        AccelerationLimit(np.array([HAND, ELBOW]), FRAMES, np.full(2, 0.01), 0.5),
    )
    correction, nudge = np.random.default_rng(0).normal(size=(2, CLIP.frames, len(DOFS))) * [[[1]], [[1e-6]]]
    ahead, behind = (goal.residuals(Configuration(tree, correction + sign * nudge)) for sign in (1, -1))
    predicted = goal.jacobian(Configuration(tree, correction)) @ nudge[FRAMES[:, None] + range(3)].reshape(3, -1, 1)
    assert ahead.all() and np.allclose(predicted[..., 0], (ahead - behind) / 2, rtol=1e-4, atol=0)


def test_the_banded_solution_is_the_dense_one():
    random, count, width, size = np.random.default_rng(0), 9, 4, 3
    blocks = np.arange(count * size) // size
    dense = random.normal(size=(count * size,) * 2) * (np.abs(blocks[:, None] - blocks) < width)
    dense = dense + dense.T + 20 * np.eye(len(dense))
    tiles = np.pad(dense, (0, width * size)).reshape(count + width, size, count + width, size)
    band = np.array([[tiles[row, :, row + offset] for offset in range(width)] for row in range(count)])
    right = random.normal(size=(count, size))
    assert np.allclose(solve_banded(band, right).ravel(), np.linalg.solve(dense, right.ravel()))


def test_a_goal_on_one_frame_is_met_eased_in_and_gone_far_from_it():
    before = world_positions(CLIP)[:, HAND]
    point = before[[45]] + (0.05, 0.3, 0.2)
    after = world_positions(solve(CLIP, DOFS, [PositionGoal(HAND, np.array([45]), point, 0.002)], SolveSettings()))[
        :, HAND
    ]
    change = length(after - before)
    assert length(after[45] - point[0]) < 0.002
    assert np.abs(np.diff(change)).max() < 0.1 * change.max()
    assert change[[0, -1]].max() < 0.01


def test_still_frames_stay_beside_a_goal():
    point = world_positions(CLIP)[[45], HAND] + (0, 0.2, 0.1)
    goals = [PositionGoal(HAND, np.array([45]), point, 0.002), FixedFrames(np.arange(36))]
    after = world_positions(solve(CLIP, DOFS, goals, SolveSettings()))
    assert length(after[45, HAND] - point[0]) < 0.005
    assert np.allclose(after[:36], world_positions(CLIP)[:36], atol=1e-4)


def test_a_weak_goal_out_of_reach_neither_carries_the_body_off_nor_breaks_the_elbow():
    frames = np.arange(CLIP.frames)
    far = PositionGoal(HAND, np.array([45]), np.array([[20.0, 1.0, 0.0]]), 0.002, strength=0.1)
    bend = HingeLimit(ARM, frames, np.zeros(CLIP.frames), np.full(CLIP.frames, 2.5), 0.02)
    solved = solve(CLIP, DOFS, [far, bend], SolveSettings())
    assert length(solved.root - CLIP.root).max() < 0.2
    assert world_pose(solved).positions[45, HAND, 0] > 0.6
    assert (
        flexion_of(Configuration(KinematicTree(solved, DOFS), np.zeros((CLIP.frames, len(DOFS)))), ARM)[0].min() > -0.05
    )
