"""Setting up the full-body solver for a humanoid: its degrees of freedom, its planted limbs and its frame ranges."""

from collections.abc import Collection, Iterator

import numpy as np

from ..motion.arrays import Array, cross
from ..motion.clip import Clip
from ..motion.kinematics import world_pose
from ..motion.signals import runs
from ..refine.limbs import Extremity, Figure, Foot
from ..rigs.roles import SIDES, SPINE
from ..solve.goals.joints import Goal, PositionGoal, RotationGoal
from ..solve.jacobians import Dof

_TRUNK = SPINE[:4]
# A trunk bows more readily than it twists, and twists more readily than it leans to the side.
_TRUNK_SHARES = np.array([[1.6], [1.0], [0.45]])
# Radians that count as a unit correction: limbs give first, then the trunk, then the whole body.
_GIVE_RAD = {
    **dict.fromkeys(_TRUNK, 0.1),
    **{"neck": 0.2, "head": 0.25},
    **{"Shoulder": 0.08, "UpperArm": 0.5, "LowerArm": 0.6, "Hand": 0.5},
    **{"UpperLeg": 0.4, "LowerLeg": 0.6, "Foot": 0.4},
}
_OTHER_GIVE_RAD = 0.4
_HIPS_GIVE_M = 0.07
_PLANTED_M, _SWINGING_M = 0.008, 0.08
_SOLE_M = 0.15  # makes an angle of a foot's tolerance


def ranges(chosen: Array, fixed: Array) -> Iterator[tuple[int, int, Array]]:
    """The start and stop of each run of chosen frames, and its `fixed` flags, with two more where the clip goes on."""
    for start, stop in runs(chosen):
        still = fixed[start:stop].copy()
        still[:2] |= start > 0
        still[-2:] |= stop < len(chosen)
        yield start, stop, still


def dofs_for(figure: Figure, ends: Collection[int], turned: Collection[int] = ()) -> list[Dof]:
    """Those of the joints that carry the `ends`. A knee or an elbow is a hinge, unless it is to be `turned`."""
    skeleton = figure.skeleton
    hinges = {each.limb.middle: each.limb.hinge for each in figure.extremities}
    parts = {joint: role.removeprefix(SIDES[0]).removeprefix(SIDES[1]) for role, joint in skeleton.roles.items()}
    trunk_axes = np.array([cross(figure.up, figure.forward), figure.up, figure.forward]) * _TRUNK_SHARES
    dofs = [Dof(0, _HIPS_GIVE_M * figure.leg_scale * axis, shifts=True) for axis in np.eye(3)]
    for joint in sorted({each for end in ends for each in (end, *skeleton.ancestors(end))}):
        if joint in turned or parts.get(joint) in _GIVE_RAD:
            axes = np.array([hinges[joint]]) if joint in hinges and joint not in turned else np.eye(3)
            axes = trunk_axes if parts.get(joint) in _TRUNK else axes
            dofs += [Dof(joint, _GIVE_RAD.get(parts.get(joint, ""), _OTHER_GIVE_RAD) * axis) for axis in axes]
    return dofs


def hold(figure: Figure, clip: Clip, extremity: Extremity, weight: Array) -> list[Goal]:
    """A swinging foot is held loosely too, lest it follow the hips into the floor."""
    stance = extremity.stance(clip.contacts, clip.frames)
    stiffness = weight * np.where(stance, 1 / _PLANTED_M, isinstance(extremity, Foot) / _SWINGING_M)
    frames, end, pose = np.flatnonzero(stiffness), extremity.limb.end, world_pose(clip)
    return [
        PositionGoal(end, frames, pose.positions[frames, end], figure.leg_scale / stiffness[frames]),
        RotationGoal(end, frames, pose.rotations[frames, end], 1 / (_SOLE_M * stiffness[frames])),
    ]
