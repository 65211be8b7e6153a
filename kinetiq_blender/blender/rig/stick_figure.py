"""A rig's matching pose as lines, for the rigger to judge it by."""

import numpy as np

from ...motion import quat
from ...motion.arrays import FORWARD, Array
from ...motion.clip import Clip
from ...motion.kinematics import local_rotations, world_positions
from ...rigs.anatomy import anatomy_of, parent_role
from ...rigs.roles import ARM, LEG, SIDES, SPINE, sided
from ...rigs.stance import rest_heading
from ...rigs.t_pose import matching_pose
from ..scene.transforms import apply, invert
from .read import Rig

_TICK = 0.04
"""As a share of the character's height."""
_TICKED = (*SPINE, *(role for side in SIDES for role in sided(side, ARM + LEG)))


def matching_figure(rig: Rig) -> tuple[Array, Array]:
    """Lines (count, 2, 3) in the armature's space: from role to role, and ticks that show how each is rolled.

    Without an adjustment every tick points forward.
    """
    skeleton = anatomy_of(rig.skeleton).skeleton
    facing = quat.from_heading(rest_heading(rig.skeleton))
    plain, adjusted = (quat.multiply(facing, matching_pose(skeleton, None, each)) for each in ({}, rig.adjustments))
    positions = world_positions(Clip(skeleton, 1.0, local_rotations(skeleton, adjusted[None]), skeleton.rest[:1]))[0]
    roles = skeleton.roles
    sticks = positions[[(roles[above], roles[role]) for role in roles if (above := parent_role(skeleton, role))], :]
    ticked = [roles[role] for role in _TICKED if role in roles]
    forward = quat.rotate(quat.multiply(adjusted, quat.inverse(plain)), quat.rotate(facing, FORWARD))
    ticks = np.stack([positions, positions + _TICK * rig.height * forward], axis=1)[ticked]
    return apply(invert(rig.upright), sticks), apply(invert(rig.upright), ticks)
