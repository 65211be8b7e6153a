"""A place and an orientation, on one frame or on many."""

from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import Array
from ..motion.kinematics import Pose


class Rigid(NamedTuple):
    """`rotation` (..., 4) and then `position` (..., 3) take a thing's own points to the space around it."""

    rotation: Array
    position: Array

    @classmethod
    def of_joint(cls, pose: Pose, joint: int) -> "Rigid":
        """From offsets to the joint in the rest pose."""
        return cls(pose.rotations[:, joint].copy(), pose.positions[:, joint].copy())

    def __matmul__(self, inner: "Rigid") -> "Rigid":
        return Rigid(quat.multiply(self.rotation, inner.rotation), self.carry(inner.position))

    def carry(self, points: Array) -> Array:
        return self.position + quat.rotate(self.rotation, points)

    def inverse(self) -> "Rigid":
        back = quat.inverse(self.rotation)
        return Rigid(back, -quat.rotate(back, self.position))

    def at(self, frames: int | Array | slice) -> "Rigid":
        return Rigid(self.rotation[frames], self.position[frames])

    def shifted(self, offset: Array) -> "Rigid":
        return Rigid(self.rotation, self.position + offset)

    def towards(self, other: "Rigid", shares: Array, pivot: Array | None = None) -> "Rigid":
        """The `pivot`, one of its own points, goes in a straight line. `shares` are (frames,)."""
        pivot = np.zeros(3) if pivot is None else pivot
        start, end = (np.broadcast_to(each.rotation, (len(shares), 4)) for each in (self, other))
        # The way round is settled where the two are most mixed, and kept, lest it flip between frames.
        turns = quat.unroll(quat.multiply(end, quat.inverse(start)))
        turns = turns * np.copysign(1, turns[np.abs(shares - 0.5).argmin(), 3])
        sines = np.linalg.norm(turns[:, :3], axis=-1)
        part = quat.from_axis_angle(
            turns[:, :3] / np.maximum(sines, 1e-12)[:, None], 2 * np.arctan2(sines, turns[:, 3]) * shares
        )
        rotation = np.where(shares[:, None] < 1, quat.multiply(part, start), end)
        places = self.carry(pivot) + shares[:, None] * (other.carry(pivot) - self.carry(pivot))
        return Rigid(rotation, places - quat.rotate(rotation, pivot))
