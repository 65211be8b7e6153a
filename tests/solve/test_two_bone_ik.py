import numpy as np
import pytest
from support import rigs

from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import Pose, clip_from_world, rest_clip, world_pose
from kinetiq_blender.refine.limbs import figure_for
from kinetiq_blender.solve.two_bone_ik import bones, reach


@pytest.fixture
def leg():
    """A straight leg with twist bones, for 200 frames."""
    clip = rest_clip(rigs.segmented(rigs.figure()), frames=200)
    return clip.skeleton, world_pose(clip), figure_for(clip, None).feet[0].limb


def test_targets_within_reach_are_met_by_rotations_alone(leg):
    skeleton, pose, limb = leg
    targets = pose.positions[:, limb.end] + np.random.default_rng(0).uniform(
        (-0.2, 0.1, -0.2), (0.2, 0.5, 0.2), (200, 3)
    )
    reach(pose, limb, targets)
    assert np.allclose(pose.positions[:, limb.end], targets)
    assert clip_from_world(skeleton, 30, pose).translations is None
    assert (np.cross(*bones(pose, limb))[:, 0] > 0).all()


def test_a_target_out_of_reach_is_pointed_at(leg):
    _, pose, limb = leg
    hip, full = pose.positions[:, limb.upper].copy(), sum(length(bone) for bone in bones(pose, limb))
    reach(pose, limb, hip + np.array([0, 0, 5.0]))
    assert np.allclose(pose.positions[:, limb.end] - hip, np.outer(full, (0, 0, 1)), atol=1e-4)


def test_a_limb_already_there_does_not_move(leg):
    _, pose, limb = leg
    before = Pose(pose.rotations.copy(), pose.positions.copy())
    reach(pose, limb, before.positions[:, limb.end])
    assert np.allclose(pose.positions, before.positions, atol=1e-6)
