"""What the body does on each frame of some features. Lengths are metres on the model's skeleton."""

from functools import cached_property

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, Array, length, unit
from kinetiq_blender.motion.kinematics import Pose
from kinetiq_blender.motion.signals import blur
from kinetiq_blender.rigs.placement import ground_track, moved
from kinetiq_blender.rigs.stance import pair

from ..features import pose_of, track_of
from ..joints import Joints
from ..skeleton import FPS, SKELETON

OFF_THE_FLOOR_M = 0.035
HIPS_M = {
    "standing": 0.89, "crouching": 0.5, "kneeling": 0.5, "sitting": 0.56, "sitting_on_floor": 0.13, "all_fours": 0.47,
    "lying": 0.12,
}  # fmt: skip


class Signals(Joints):
    """Its positions come from the rotations, as a take's do."""

    def __init__(self, features: Array) -> None:
        self.pose = pose_of(features)
        super().__init__(features, self.pose.positions)

    def arm(self, side: str) -> Array:
        """From the shoulder to the wrist."""
        return self.at(f"{side}Hand") - self.at(f"{side}UpperArm")

    def forward(self, role: str) -> Array:
        return quat.rotate(self.pose.rotations[:, SKELETON.roles[role]], FORWARD)

    def yaw(self, role: str) -> Array:
        return np.degrees(quat.heading(self.pose.rotations[:, SKELETON.roles[role]]) + np.pi) % 360 - 180

    @cached_property
    def world(self) -> Pose:
        track = track_of(self.features)
        return moved(self.pose, quat.from_heading(track.headings), np.zeros(3), track.positions)

    @cached_property
    def ground(self) -> tuple[Array, Array]:
        """The point under the pelvis, and the way that it faces."""
        return ground_track(SKELETON, self.world)

    @cached_property
    def facing(self) -> Array:
        """The heading of the hips and the shoulders together, in radians."""
        left, right = (
            self.world.positions[:, list(each)]
            for each in zip(pair(SKELETON, "UpperLeg"), pair(SKELETON, "UpperArm"), strict=True)
        )
        across = unit(left - right).sum(axis=1)
        return np.unwrap(np.arctan2(-across[:, 2], across[:, 0]))

    @cached_property
    def lowest(self) -> Array:
        return np.minimum(self.clearance.min(axis=0), self.pose.positions[..., 1].min(axis=1))

    @cached_property
    def energy(self) -> Array:
        """The mean speed of the joints in m/s, travel included."""
        return blur(speed_of(self.world.positions).mean(axis=1), 2)

    @cached_property
    def slide_m_s(self) -> float:
        """The median speed of the slowest joint near the floor, over the frames that have one."""
        joints = self.world.positions
        speeds = np.where(joints[1:, :, 1] < 0.1, length(np.diff(joints[..., ::2], axis=0)) * FPS, np.inf).min(axis=1)
        return float(np.median(speeds[np.isfinite(speeds)])) if np.isfinite(speeds).any() else 0.0

    @cached_property
    def postures(self) -> dict[str, Array]:
        """Flags for each posture. They overlap, and the more particular ones come first."""
        hips, head, up = self.height("hips"), self.height("head"), self.uprightness
        knees, hands = self.heights("LowerLeg").min(axis=0), self.heights("Hand").min(axis=0)
        return {
            "lying": (hips < 0.3) & (head < 0.45),
            "sitting_on_floor": (hips < 0.27) & (head >= 0.45),
            "all_fours": (up < 0.65)
            & (hands < 0.25)
            & (hips > 0.3)
            & (hips < 0.7)
            & ((knees < 0.25) | (self.feet_ahead < -0.4)),
            "kneeling": (knees < 0.17) & (hips > 0.2) & (hips < 0.68) & (up > 0.4),
            "standing": (hips > 0.72) & (up > 0.6),
            "sitting": (hips > 0.38) & (hips < 0.68) & (self.feet_ahead > 0.16) & (knees > 0.25) & (up > 0.5),
            "crouching": (hips > 0.2) & (hips < 0.7) & (head > 0.55),
        }

    def last_posture(self, expected: str = "") -> str:
        held = [name for name, flags in self.postures.items() if flags[-1]]
        return expected if expected in held else next(iter(held), "standing")


def speed_of(positions: Array) -> Array:
    """In m/s, from positions (frames, ..., axes)."""
    return length(np.gradient(positions, axis=0)) * FPS if len(positions) > 1 else length(0 * positions)
