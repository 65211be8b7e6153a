"""A few points that stand for a part of the surface wherever it can meet the ground."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, length
from ..motion.kinematics import Pose, transforms_of
from ..motion.skeleton import Skeleton
from ..motion.surface import Body, skinning


class ContactPoints:
    """Vertices of the skin, or joints with `radii`. They are placed dozens of times a clip, so the blend is kept.

    `rest` is (points, 3), and `owners` are the joints that they follow most.
    """

    def __init__(self, skeleton: Skeleton, rest: Array, joints: Array, weights: Array, radii: Array | float) -> None:
        self.rest, self.radii, self.owners = rest, np.broadcast_to(radii, len(rest)), owners_of(joints, weights)
        self._skin = skeleton, rest, np.where(weights > 0, joints, self.owners[:, None]), weights
        self._leaders = np.unique(self.owners)
        distances = length(rest - skeleton.rest[self.owners]) + self.radii
        self._reaches = ((self.owners == self._leaders[:, None]) * distances).max(axis=1)

    @cached_property
    def _blend(self) -> tuple[Array, Array]:
        return skinning(*self._skin)

    def place(self, pose: Pose) -> Array:
        """Where the points' undersides are, (frames, points, 3)."""
        joints, factors = self._blend
        transforms = transforms_of(pose, joints).transpose(2, 0, 1, 3).reshape(-1, factors.shape[1])
        positions = (transforms @ factors.T).reshape(3, len(pose.positions), -1)
        positions[1] -= self.radii
        return positions.transpose(1, 2, 0)

    def filled(self, pairs: Array, spacing: float) -> "ContactPoints":
        """With more points on the lines between pairs (n, 2) of them."""
        skeleton, rest, joints, weights = self._skin
        counts = (length(rest[pairs[:, 0]] - rest[pairs[:, 1]]) // spacing).astype(int)
        shares = np.concatenate([np.zeros(len(rest)), *(np.arange(1, n + 1) / (n + 1) for n in counts)])[:, None]
        first, second = np.r_[np.arange(len(rest)).repeat(2).reshape(-1, 2), pairs.repeat(counts, axis=0)].T
        return ContactPoints(
            skeleton,
            rest[first] + shares * (rest[second] - rest[first]),
            np.hstack([joints[first], joints[second]]),
            np.hstack([weights[first] * (1 - shares), weights[second] * shares]),
            self.radii[first] + shares[:, 0] * (self.radii[second] - self.radii[first]),
        )

    def bounds(self, pose: Pose) -> Array:
        """(frames, n, 3) the bottoms of spheres that hold the points, which cost far less to place."""
        bottoms = pose.positions[:, self._leaders]
        bottoms[..., 1] -= self._reaches
        return bottoms


class BodyPoints(ContactPoints):
    """Those of a part without its appendages. Finding these takes time, so it waits until the bounds will not do."""

    def __init__(self, whole: ContactPoints, bare: Callable[[], ContactPoints]) -> None:
        self._whole, self._bare = whole, cache(bare)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._bare(), name)

    def bounds(self, pose: Pose) -> Array:
        return self._whole.bounds(pose)


def owners_of(joints: Array, weights: Array) -> Array:
    """The joint that each vertex follows most."""
    return joints[np.arange(len(joints)), weights.argmax(axis=1)]


def joint_points(skeleton: Skeleton, joints: Array, radii: Array | float) -> ContactPoints:
    return ContactPoints(skeleton, skeleton.rest[joints], joints[:, None], np.ones((len(joints), 1)), radii)


def skin_points(skeleton: Skeleton, body: Body, groups: Array, directions: Array) -> ContactPoints | None:
    """The outermost vertex of each group in each direction. `groups` numbers the vertices, with -1 to leave one out."""
    members = np.flatnonzero(groups >= 0)
    if not len(members):
        return None
    members = members[np.argsort(groups[members], kind="stable")]
    parts = np.split(members, np.flatnonzero(np.diff(groups[members])) + 1)
    # Rounded, so that ties on a flat sole fall alike on every machine.
    chosen = np.unique([part[(directions @ body.vertices[part].T).round(9).argmax(axis=1)] for part in parts])
    return ContactPoints(skeleton, body.vertices[chosen], body.joints[chosen], body.weights[chosen], 0.0)


def fan(up: Array, forward: Array, tilts: Array, around: int) -> Array:
    """Directions (tilts * around, 3) in rings, each tilted from straight down by one of `tilts`."""
    turns = (np.arange(around) + np.arange(len(tilts))[:, None] / 2) * 2 * np.pi / around
    level = quat.rotate(quat.from_axis_angle(up, turns), forward)
    return (np.sin(tilts)[:, None, None] * level - np.cos(tilts)[:, None, None] * up).reshape(-1, 3)
