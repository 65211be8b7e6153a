"""Where the joints are on each frame of some features. Lengths are metres on the model's skeleton."""

from functools import cached_property

import numpy as np

from kinetiq_blender.motion.arrays import Array, length, unit
from kinetiq_blender.rigs.roles import SIDES

from .features import CONTACT_JOINTS, ROOT
from .skeleton import SKELETON


class Joints:
    """`positions` (frames, joints, 3) are in the root's frame: to the left, up and forward."""

    def __init__(self, features: Array, positions: Array) -> None:
        self.features, self.positions, self.frames = features, positions, len(features)
        self.velocity = features[:, ROOT][:, :2]
        self.speed = length(self.velocity)

    def at(self, role: str) -> Array:
        return self.positions[:, SKELETON.roles[role]]

    def height(self, role: str) -> Array:
        return self.at(role)[:, 1]

    def heights(self, part: str) -> Array:
        """(2, frames) for the left and the right one."""
        return np.array([self.height(side + part) for side in SIDES])

    @cached_property
    def uprightness(self) -> Array:
        return unit(self.at("neck") - self.at("hips"))[:, 1]

    @cached_property
    def clearance(self) -> Array:
        """(2, frames) height of each sole's lowest point."""
        lifts = self.positions[:, CONTACT_JOINTS, 1] - SKELETON.rest[CONTACT_JOINTS, 1]
        return lifts.reshape(-1, 2, 2).min(axis=-1).T

    @cached_property
    def feet_ahead(self) -> Array:
        """Of the hips."""
        return (self.at("leftFoot") + self.at("rightFoot"))[:, 2] / 2 - self.at("hips")[:, 2]
