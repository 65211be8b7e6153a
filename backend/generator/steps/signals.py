"""What the body does on each frame of some features. Lengths are metres on the model's skeleton."""

from functools import cached_property

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, Array, length, unit
from kinetiq_blender.motion.kinematics import Pose
from kinetiq_blender.motion.signals import blur
from kinetiq_blender.rigs.placement import ground_track, moved
from kinetiq_blender.rigs.roles import SIDES
from kinetiq_blender.rigs.stance import pair

from ..features import CONTACT_JOINTS, ROOT, pose_of, track_of
from ..skeleton import FPS, SKELETON

OFF_THE_FLOOR_M = 0.035
HIPS_M = {
    "standing": 0.89, "crouching": 0.5, "kneeling": 0.5, "sitting": 0.56, "sitting_on_floor": 0.13, "all_fours": 0.47,
    "lying": 0.12,
}  # fmt: skip


class Signals:
    """Positions are in the root's frame: to the left, up and forward. They come from the rotations, as a take's do."""

    def __init__(self, features: Array) -> None:
        self.features, self.frames = features, len(features)
        self.pose = pose_of(features)
        self.velocity = features[:, ROOT][:, :2]
        self.speed = length(self.velocity)

    def at(self, role: str) -> Array:
        return self.pose.positions[:, SKELETON.roles[role]]

    def height(self, role: str) -> Array:
        return self.at(role)[:, 1]

    def heights(self, part: str) -> Array:
        """(2, frames) for the left and the right one."""
        return np.array([self.height(side + part) for side in SIDES])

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
        across = sum(
            unit(np.subtract(*self.world.positions[:, pair(SKELETON, part)].swapaxes(0, 1)))
            for part in ("UpperLeg", "UpperArm")
        )
        return np.unwrap(np.arctan2(-across[:, 2], across[:, 0]))

    @cached_property
    def uprightness(self) -> Array:
        return unit(self.at("neck") - self.at("hips"))[:, 1]

    @cached_property
    def clearance(self) -> Array:
        """(2, frames) height of each sole's lowest point."""
        lifts = self.pose.positions[:, CONTACT_JOINTS, 1] - SKELETON.rest[CONTACT_JOINTS, 1]
        return lifts.reshape(-1, 2, 2).min(axis=-1).T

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
        feet_ahead = (self.at("leftFoot") + self.at("rightFoot"))[:, 2] / 2 - self.at("hips")[:, 2]
        return {
            "lying": (hips < 0.3) & (head < 0.45),
            "sitting_on_floor": (hips < 0.27) & (head >= 0.45),
            "all_fours": (up < 0.65)
            & (hands < 0.25)
            & (hips > 0.3)
            & (hips < 0.7)
            & ((knees < 0.25) | (feet_ahead < -0.4)),
            "kneeling": (knees < 0.17) & (hips > 0.2) & (hips < 0.68) & (up > 0.4),
            "standing": (hips > 0.72) & (up > 0.6),
            "sitting": (hips > 0.38) & (hips < 0.68) & (feet_ahead > 0.16) & (knees > 0.25) & (up > 0.5),
            "crouching": (hips > 0.2) & (hips < 0.7) & (head > 0.55),
        }

    def last_posture(self, expected: str = "") -> str:
        held = [name for name, flags in self.postures.items() if flags[-1]]
        return expected if expected in held else next(iter(held), "standing")


def speed_of(positions: Array) -> Array:
    """In m/s, from positions (frames, ..., axes)."""
    return length(np.gradient(positions, axis=0)) * FPS if len(positions) > 1 else length(0 * positions)
