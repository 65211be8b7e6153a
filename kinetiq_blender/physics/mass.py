"""The mass and inertia that each joint carries, and the whole body's centre of mass and angular momentum."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, cross, dot, length, unit
from ..motion.kinematics import Pose
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..rigs.anatomy import anatomy_of
from ..rigs.roles import ARM, LEG, SIDES, SPINE, sided
from .anthropometry import segments_of
from .sections import Sections, sections_of

_MAIN_ROLES = (*SPINE, *(role for side in SIDES for role in sided(side, ARM + LEG[:3])))
_NEGLIGIBLE = 1e-5


@dataclass(frozen=True, eq=False)
class Masses:
    """Each of the `joints` carries one of the `shares` of the body, which add up to one.

    Its centre is at one of the `offsets` from the joint, and `inertias` (joints, 3, 3) are about that centre, for a
    body of unit mass. Both are in the rest pose's world axes.
    """

    joints: Array
    shares: Array
    offsets: Array
    inertias: Array

    def centres(self, pose: Pose) -> Array:
        """(frames, joints, 3)"""
        return pose.positions[:, self.joints] + quat.rotate(pose.rotations[:, self.joints], self.offsets)

    def centre(self, pose: Pose) -> Array:
        """(frames, 3) the centre of mass."""
        return self.shares @ self.centres(pose)

    def momentum(self, pose: Pose) -> tuple[Array, Array]:
        """About the centre of mass, on each step between frames: angular momentum, with time in frames, and inertia."""
        arms, rotations = self.centres(pose), pose.rotations[:, self.joints]
        arms -= (self.shares @ arms)[:, None]
        turns = quat.to_matrix(rotations)
        own = turns @ self.inertias @ turns.swapaxes(-1, -2)
        spread = (arms.swapaxes(1, 2) * self.shares) @ arms
        whole = own.sum(axis=1) + np.trace(spread, axis1=1, axis2=2)[:, None, None] * np.eye(3) - spread
        spins = quat.to_rotvec(quat.multiply(rotations[1:], quat.inverse(rotations[:-1])))
        momentum = self.shares @ cross(arms[:-1], arms[1:]) + np.einsum("fjab,fjb->fa", own[1:] + own[:-1], spins) / 2
        return momentum, (whole[1:] + whole[:-1]) / 2

    def turned(self, turns: Array) -> "Masses":
        """For another rest pose, in which each joint of the skeleton is turned by one of `turns` from this."""
        matrices = quat.to_matrix(turns[self.joints])
        offsets = quat.rotate(turns[self.joints], self.offsets)
        return Masses(self.joints, self.shares, offsets, matrices @ self.inertias @ matrices.swapaxes(1, 2))

    def on(self, joints: list[int]) -> "Masses":
        """For a skeleton whose joint i is this one's `joints[i]`."""
        return Masses(np.array([joints.index(each) for each in self.joints]), self.shares, self.offsets, self.inertias)


@lru_cache(maxsize=4)
def masses_of(skeleton: Skeleton, body: Body | None) -> Masses:
    """Of a mapped skeleton: by its meshes, as a solid of one density, or by a person's proportions without them."""
    sections = sections_of(skeleton, body)
    points, weights, joints = _of_meshes(body, sections) if body and sections else _of_segments(skeleton)
    joints, weights = _carriers(skeleton)[joints], weights / weights.sum()
    shares = np.bincount(joints, weights)
    used = np.flatnonzero(shares > _NEGLIGIBLE)

    def mean(values: Array) -> Array:
        return np.array([np.bincount(joints, weights * each)[used] for each in values]).T / shares[used, None]

    out = (points - skeleton.rest[joints]).T
    offsets = mean(out)
    spread = mean((out[:, None] * out).reshape(9, -1)).reshape(-1, 3, 3) - offsets[:, None] * offsets[..., None]
    inertias = np.trace(spread, axis1=1, axis2=2)[:, None, None] * np.eye(3) - spread
    shares = shares[used] / shares[used].sum()
    return Masses(used, shares, offsets, inertias * shares[:, None, None])


def _of_meshes(body: Body, sections: Sections) -> tuple[Array, Array, Array]:
    """Point masses and their joints. A slice's points are drawn in until the ring has a disc's inertia."""
    slices, counts = sections.slices, np.bincount(sections.slices)
    out = sections.points - (np.array([np.bincount(slices, each) for each in sections.points.T]) / counts).T[slices]
    along = dot(out, sections.axes[slices])[:, None] * sections.axes[slices]
    points = sections.centres[slices] + along + (out - along) / np.sqrt(2)
    rows, columns = np.nonzero(weights := body.weights[sections.vertices])
    masses = (sections.volumes / counts)[slices[rows]] * weights[rows, columns]
    return points[rows], masses, body.joints[sections.vertices[rows], columns]


def _of_segments(skeleton: Skeleton) -> tuple[Array, Array, Array]:
    """Six points stand for each cylinder."""
    segments, points = segments_of(skeleton), []
    for each in segments:
        span = each.end - each.start
        axes = quat.rotate(quat.between(np.eye(3)[0], unit(span)), np.eye(3))
        arms = axes * np.array([[length(span) / 2], *[[each.radius * np.sqrt(3) / 2]] * 2])
        points.append(each.start + each.centre * span + np.concatenate([arms, -arms]))
    volumes, joints = np.repeat([each.volume for each in segments], 6), np.repeat([each.joint for each in segments], 6)
    return np.concatenate(points), volumes, joints


def _carriers(skeleton: Skeleton) -> Array:
    """(joints,) the joint of the trunk or a limb with which each one's mass goes. A finger's goes with the hand."""
    anatomy = anatomy_of(skeleton)
    tree, carriers = anatomy.skeleton, np.full(len(skeleton), skeleton.roles["hips"])
    leaders = [tree.roles[role] for role in _MAIN_ROLES if role in tree.roles]
    main = {each for joint in leaders for each in (joint, *tree.ancestors(joint))}
    for joint, (own, parent) in enumerate(zip(anatomy.joints, tree.parents, strict=True)):
        carriers[own] = own if joint in main else carriers[anatomy.joints[parent]]
    return carriers
