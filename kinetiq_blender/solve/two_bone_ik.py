"""Analytic two-bone inverse kinematics, for all frames at once. Bones between a limb's joints ride along."""

from dataclasses import dataclass

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, cross, dot, length, unit
from ..motion.kinematics import Pose
from ..motion.signals import runs

# The plane that a limb is bent in outweighs its hinge from a bend of about 13 degrees: 1 / sin(13)^2.
_BEND_PLANE_TRUST = 20.0
_UNCHANGED_BEND = np.radians(1.5)


@dataclass(frozen=True, eq=False)
class Limb:
    """Hip, knee and ankle, or shoulder, elbow and wrist, and the joints that each of the three carries.

    The end need not descend from the other two. `hinge` is the axis, at rest, about which the middle joint flexes.
    """

    upper: int
    middle: int
    end: int
    hinge: Array
    upper_joints: Array
    middle_joints: Array
    end_joints: Array

    @property
    def joints(self) -> Array:
        return np.concatenate([self.upper_joints, self.middle_joints, self.end_joints])


def bones(pose: Pose, limb: Limb) -> tuple[Array, Array]:
    """The upper and the lower bone, as vectors (frames, 3)."""
    middle = pose.positions[:, limb.middle]
    return middle - pose.positions[:, limb.upper], pose.positions[:, limb.end] - middle


def turn(pose: Pose, joints: Array, about: int, rotation: Array) -> None:
    """Turn joints rigidly about the joint `about` by world rotations (frames, 4), in place."""
    centre = pose.positions[:, about, None]
    pose.positions[:, joints] = centre + (pose.positions[:, joints] - centre) @ quat.to_matrix(quat.inverse(rotation))
    pose.rotations[:, joints] = quat.multiply(rotation[:, None], pose.rotations[:, joints])


def reach(pose: Pose, limb: Limb, target: Array, meant_backward: float = np.inf) -> None:
    """Bring the limb's end to the target (frames, 3), or as near as it reaches, in place. The end does not turn.

    A joint that is bent backwards by more than `meant_backward` radians stays on that side.
    """
    upper, lower = bones(pose, limb)
    to_target = target - pose.positions[:, limb.upper]
    axis = _flexion_axis(quat.rotate(pose.rotations[:, limb.upper], limb.hinge), upper, lower)

    along = dot(upper, axis) * dot(lower, axis)
    sine = dot(axis, cross(upper, lower))
    cosine: Array = dot(upper, lower) - along
    wanted = (dot(to_target, to_target) - dot(upper, upper) - dot(lower, lower)) / 2 - along
    bend = np.arccos(np.clip(wanted / np.maximum(np.hypot(sine, cosine), EPSILON), -1.0, 1.0))
    bend *= _kept_backward(np.arctan2(sine, cosine), bend, meant_backward)
    flex = quat.from_axis_angle(axis, bend - np.arctan2(sine, cosine))
    span = upper + quat.rotate(flex, lower)
    swing = quat.between(span, to_target)

    pose.positions[:, limb.end_joints] += (unit(to_target) * length(span)[:, None] - upper - lower)[:, None]
    turn(pose, limb.middle_joints, limb.middle, flex)
    turn(pose, np.concatenate([limb.upper_joints, limb.middle_joints]), limb.upper, swing)


def _kept_backward(bend: Array, wanted: Array, meant: float) -> Array:
    """-1 through each stretch in which a joint is bent backwards, on purpose or with no change asked; 1 elsewhere."""
    signs = np.ones(len(bend))
    for start, stop in runs(bend < 0):
        if np.abs(wanted + bend)[start:stop].max() < _UNCHANGED_BEND or -bend[start:stop].min() > meant:
            signs[start:stop] = -1.0
    return signs


def _flexion_axis(hinge: Array, upper: Array, lower: Array) -> Array:
    """The normal of the plane that the limb is bent in, giving way to the hinge as the limb straightens."""
    normal = cross(unit(upper), unit(lower))
    return unit(hinge + _BEND_PLANE_TRUST * dot(normal, hinge)[:, None] * normal)
