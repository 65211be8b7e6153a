from dataclasses import replace

import numpy as np
from support.files import stepping

from kinetiq_blender.edit.easing import eased
from kinetiq_blender.edit.likeness import accelerations, strain
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.refine.figure import figure_for


def test_a_jolt_is_eased_while_the_planted_foot_and_other_frames_stay():
    smooth = replace(stepping(frames=40), contacts={"leftFoot": np.ones(40, bool)})
    usual, root = accelerations(smooth).max(axis=0), smooth.root.copy()
    root[20:, 1] -= 0.02
    jolted = replace(smooth, root=root)
    result = eased(jolted, figure_for(jolted, None), usual, 12, 28)

    head, foot = (smooth.skeleton.roles[role] for role in ("head", "leftFoot"))
    before, after = world_positions(jolted), world_positions(result)
    assert strain(accelerations(jolted), usual).max() > 1
    assert np.abs(np.diff(after[:, head, 1], 2)).max() < 0.3 * np.abs(np.diff(before[:, head, 1], 2)).max()
    np.testing.assert_allclose(after[:, foot], before[:, foot], atol=1e-4)
    np.testing.assert_allclose(after[:12], before[:12], atol=1e-6)
