from dataclasses import replace

import numpy as np
from support.strides import strides

from kinetiq_blender.edit.acceleration_limit import limit_acceleration
from kinetiq_blender.edit.pose_distance import acceleration_ratio, accelerations
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.refine.metrics import with_contacts

WALK = with_contacts(strides(2), None)
USUAL = np.maximum(accelerations(WALK).max(axis=0), 0.003)


def test_a_jolt_is_eased_while_planted_feet_and_other_frames_stay():
    rotations = WALK.rotations.copy()
    rotations[30:, WALK.skeleton.roles["spine"]] = np.sin(0.02), 0, 0, np.cos(0.02)
    jolted = replace(WALK, rotations=rotations)
    result = limit_acceleration(jolted, USUAL, 20, 40)

    assert acceleration_ratio(accelerations(jolted), USUAL).max() > 2
    assert acceleration_ratio(accelerations(result), USUAL).max() < 1.05
    before, after = world_positions(jolted), world_positions(result)
    for role in ("leftFoot", "rightFoot"):
        down = WALK.contacts[role], WALK.skeleton.roles[role]
        np.testing.assert_allclose(after[down], before[down], atol=2e-4)
    np.testing.assert_allclose(after[:20], before[:20], atol=1e-6)
    np.testing.assert_allclose(after[41:], before[41:], atol=1e-6)


def test_a_clip_within_its_limits_is_returned_as_it_is():
    assert limit_acceleration(WALK, USUAL, 20, 40) is WALK
