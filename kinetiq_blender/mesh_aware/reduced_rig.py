"""A clip as the solver sees it: the few joints that may turn, how far, and the skin that rides on them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..body.points import Points
from ..motion import quat
from ..motion.arrays import Array, cross, dot, unit
from ..motion.kinematics import Pose, clip_from_world, transforms_of, world_pose
from ..refine.limbs import Figure
from ..rigs.roles import ARM, LEG, SIDES, SPINE, sided
from ..rigs.tree import regrown
from ..solve.jacobians import Dof, KinematicTree


class _DofRange(NamedTuple):
    """Degrees: a unit correction, the largest, and the furthest that a correction takes the joint from rest."""

    easy: float
    most: float
    range: float = 360.0


# Limbs give first. The trunk and the head carry the gesture, and give little.
_DOF_RANGES = {
    **{"spine": _DofRange(1.6, 10, 50), "head": _DofRange(3, 18, 45)},
    **{
        "Shoulder": _DofRange(11, 35, 50),
        "UpperArm": _DofRange(25, 100),
        "LowerArm": _DofRange(30, 120),
        "Hand": _DofRange(25, 80, 65),
    },
    **{"UpperLeg": _DofRange(5, 25), "LowerLeg": _DofRange(7, 25), "Foot": _DofRange(7, 25, 50)},
}
_WRIST_TWIST_RANGE = np.radians(110)
_FLEXION_RANGE = np.radians([3, 150])
_HINGES = {"LowerArm": 1.0, "LowerLeg": -1.0}  # which way each folds: forwards or backwards
_ROLES = (*SPINE, *(role for side in SIDES for role in sided(side, ARM + LEG[:3])))


class ReducedRig:
    """`clip` has only the main joints, parented as a body's. Each joint of the rig rides on its `carriers` entry.

    `pose` is the rig's, and `main` that of the main joints, which are the rig's `joints`.
    """

    def __init__(self, figure: Figure, pose: Pose, fps: float) -> None:
        anatomy, rig = figure.anatomy, figure.skeleton
        tree, main = anatomy.skeleton, {anatomy.skeleton.roles[role] for role in _ROLES if role in rig.roles}
        leaders = [next(each for each in (joint, *tree.ancestors(joint)) if each in main) for joint in range(len(tree))]
        skeleton, kept = regrown(tree, {joint: leaders[tree.parents[joint]] if joint else -1 for joint in sorted(main)})
        self.figure, self.pose, self.joints = figure, pose, np.array(anatomy.joints)[kept]
        self.carriers = np.zeros(len(rig), int)
        self.carriers[anatomy.joints] = [kept.index(leader) for leader in leaders]

        # An upper limb in several links has its hinge true only in the last.
        frames = self.joints.copy()
        for role, joint in skeleton.roles.items():
            if role.endswith(tuple(_HINGES)):
                frames[skeleton.parents[joint]] = anatomy.joints[tree.parents[kept[joint]]]
        self.main = Pose(pose.rotations[:, frames], pose.positions[:, self.joints])
        self.clip = clip_from_world(skeleton, fps, self.main)
        back = quat.inverse(self.main.rotations[:, self.carriers])
        self._riding = Pose(
            quat.multiply(back, pose.rotations),
            quat.rotate(back, pose.positions - self.main.positions[:, self.carriers]),
        )

    def dofs(self, chosen: Array) -> tuple[list[Dof], Array, Array]:
        """Those of the joints that `chosen` flags, with their least and most corrections (frames, dofs)."""
        found = [each for role, joint in self.clip.skeleton.roles.items() if chosen[joint] for each in self._of(role)]
        bounds = np.array([each[1:] for each in found]).reshape(-1, 2, self.clip.frames)
        return [each[0] for each in found], bounds[:, 0].T, bounds[:, 1].T

    def has_dofs(self, chosen: Array) -> bool:
        """Whether any of the joints that `chosen` flags has a degree of freedom."""
        return any(chosen[joint] and _part(role) in _DOF_RANGES for role, joint in self.clip.skeleton.roles.items())

    def transforms(self, pose: Pose, frames: Array) -> Array:
        """(frames, the rig's joints, 3, 4) in the world, for a pose of the main joints on those frames."""
        main = transforms_of(pose)[:, self.carriers]
        world = main[..., :3] @ self.local[frames]
        world[..., 3] += main[..., 3]
        return world

    @cached_property
    def local(self) -> Array:
        """(frames, the rig's joints, 3, 4), each in its carrier's frame."""
        return transforms_of(self._riding)

    def terms(self, points: Points, chosen: Array, frames: Array) -> tuple[Array, Array, Array]:
        """The chosen points on their frames, as joints and weights (n, K) and offsets (n, K, 3) for Spans."""
        joints, weights = points.joints[chosen], points.weights[chosen]
        local = self.local[frames[:, None], joints]
        offsets = np.einsum("nkij,nkj->nki", local[..., :3], points.offsets[chosen]) + local[..., 3]
        return self.carriers[joints], weights, offsets * weights[..., None]

    def turned(self, turns: Array) -> Pose:
        """The rig's pose with rotation vectors (frames, main joints, 3) added, each in its parent's frame."""
        main = world_pose(replace(self.clip, rotations=quat.multiply(quat.from_rotvec(turns), self.clip.rotations)))
        rotations, positions = (part[:, self.carriers] for part in main)
        return Pose(
            quat.multiply(rotations, self._riding.rotations), positions + quat.rotate(rotations, self._riding.positions)
        )

    def _of(self, role: str) -> Iterator[tuple[Dof, Array, Array]]:
        skeleton, part = self.clip.skeleton, _part(role)
        if part not in _DOF_RANGES:
            return
        joint, (easy, most, widest) = skeleton.roles[role], np.radians(_DOF_RANGES[part])
        bone = unit(skeleton.offsets[joint])
        turn = quat.to_rotvec(self.clip.rotations[:, joint])
        if part in _HINGES:
            hinge = self._hinge(joint, bone, _HINGES[part])
            ends = skeleton.offsets[list(skeleton.children[joint])]
            lower = quat.rotate(self.clip.rotations[:, joint], ends[0] if len(ends) else bone)
            flexion = np.arctan2(dot(hinge, cross(bone, lower)), dot(bone, lower))
            axes = [(hinge, (flexion + np.pi / 2) % (2 * np.pi) - np.pi / 2, *_FLEXION_RANGE)]
        else:
            along = bone if part == "Hand" and bone.any() else self.figure.up
            side = unit(cross(along, self.figure.forward + 0.1 * cross(self.figure.up, self.figure.forward)))
            ranges = (_WRIST_TWIST_RANGE if part == "Hand" else widest, widest, widest)
            axes = [
                (axis, dot(turn, axis), -span, span)
                for axis, span in zip((along, side, cross(along, side)), ranges, strict=True)
            ]
        # A clavicle lies along the body's side axis, and a turn about that would only roll the arm.
        for axis, now, low, high in axes[::2] if part == "Shoulder" else axes:
            yield (
                Dof(joint, easy * axis),
                np.clip(low - now, -most, 0.0) / easy,
                np.clip(high - now, 0.0, most) / easy,
            )

    def _hinge(self, joint: int, bone: Array, forwards: float) -> Array:
        limbs = [each.limb for each in self.figure.extremities if each.limb.middle == self.joints[joint]]
        return limbs[0].hinge if limbs else unit(cross(bone, forwards * self.figure.forward))


def turns_of(tree: KinematicTree, correction: Array) -> Array:
    """(frames, joints, 3) as ReducedRig.turned takes them."""
    return tree.owned.astype(float) @ (correction[..., None] * tree.axes)


def _part(role: str) -> str:
    return role.removeprefix(SIDES[0]).removeprefix(SIDES[1])
