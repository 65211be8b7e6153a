"""What tells a joint from a helper bone when names do not: whether it ever bends, and the skin that it moves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array, cross, dot, length, unit
from ..motion.skeleton import Skeleton
from ..motion.surface import Body

# A twist bone is made by subdividing its limb, so the limb runs straight through it to within this angle.
STRAIGHT_RAD = np.radians(0.7)


class Guess(NamedTuple):
    """Roles, and those of them for which another bone would fit about as well."""

    roles: dict[str, int]
    unsure: frozenset[str] = frozenset()


class Evidence(NamedTuple):
    """`poses` (poses, joints, 3) start with the rest pose. Each of `vertices` mostly follows its joint in `owners`."""

    poses: Array
    vertices: Array
    owners: Array

    @classmethod
    def of(cls, skeleton: Skeleton, body: Body | None = None, motion: Array | None = None) -> "Evidence":
        """`motion` holds joint positions (frames, joints, 3)."""
        poses = skeleton.rest[None] if motion is None else np.concatenate([skeleton.rest[None], motion])
        if body is None:
            return cls(poses, np.zeros((0, 3)), np.zeros(0, int))
        return cls(poses, body.vertices, body.joints[np.arange(len(body.joints)), body.weights.argmax(axis=1)])

    def renumbered(self, joints: Sequence[int]) -> "Evidence":
        """For a skeleton whose joint i is `joints[i]`."""
        numbers = np.full(self.poses.shape[1], -1)
        numbers[list(joints)] = np.arange(len(joints))
        return Evidence(self.poses[:, list(joints)], self.vertices, numbers[self.owners])

    def skin(self, *joints: int) -> Array:
        return self.vertices[np.isin(self.owners, joints)]

    def bends(self, path: Sequence[int]) -> list[bool]:
        """For each joint of a chain, whether the chain changes direction there in any pose. Its two ends do not."""
        bones = unit(np.diff(self.poses[:, list(path)], axis=1))
        angles = np.arctan2(length(cross(bones[:, :-1], bones[:, 1:])), dot(bones[:, :-1], bones[:, 1:]))
        return [False, *(angles.max(axis=0) > STRAIGHT_RAD).tolist(), False][: len(path)]
