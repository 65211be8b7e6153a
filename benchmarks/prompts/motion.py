"""A clip as the signals that the tests read: joint paths, facing, speed and posture on each frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from kinetiq_backend.generator.skeleton import FPS, SKELETON

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, UP, Array, cross, dot, length, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.signals import blur, gaussian
from kinetiq_blender.rigs.roles import SIDES, mirrored

GROUND = np.array([1.0, 0.0, 1.0])
REFLECTION = np.array([-1.0, 1.0, 1.0])
OTHER_SIDE = [SKELETON.roles[mirrored(role)] for role in SKELETON.names]

STRIDE_SMOOTHING_S = 0.2
JITTER_SMOOTHING_S = 0.03
FLOOR_PERCENTILE = 10

STANDING_HIPS_M = 0.74
LOW_HIPS_M = 0.66
FLOOR_HIPS_M = 0.32
LYING_HEAD_M = 0.45
UPRIGHT_DEG = 35
SEATED_THIGH_DEG = 55
SEATED_FEET_AHEAD_M = 0.2
HAND_ON_FLOOR_M = 0.25
ALL_FOURS_DEG = 55


@dataclass(frozen=True, eq=False)
class Motion:
    """World `positions` (frames, joints, 3) on SKELETON, and the direction of the face, `gaze` (frames, 3)."""

    positions: Array
    gaze: Array

    @classmethod
    def of(cls, clip: Clip) -> "Motion":
        if clip.skeleton.names != SKELETON.names or clip.fps != FPS:
            raise ValueError(f"The prompt tests need a clip on the generator's skeleton at {FPS} fps")
        pose = world_pose(clip)
        return cls(pose.positions, quat.rotate(pose.rotations[:, SKELETON.roles["head"]], FORWARD))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, frames: slice) -> "Motion":
        return Motion(self.positions[frames], self.gaze[frames])

    @cached_property
    def mirror(self) -> "Motion":
        return Motion(self.positions[:, OTHER_SIDE] * REFLECTION, self.gaze * REFLECTION)

    def at(self, role: str) -> Array:
        return self.positions[:, SKELETON.roles[role]]

    def height(self, role: str) -> Array:
        return self.at(role)[:, 1]

    def span(self, start: str, end: str) -> Array:
        return self.at(end) - self.at(start)

    def distance(self, start: str, end: str) -> Array:
        return length(self.span(start, end))

    def speed_from(self, anchor: str, role: str) -> Array:
        """How fast a joint moves as seen from another, in m/s."""
        return length(rate(self.span(anchor, role), JITTER_SMOOTHING_S))

    def facing(self, vectors: Array) -> Array:
        """(3, frames) parts of world vectors: to the body's left, up, and ahead."""
        return np.array([dot(vectors, self.left), vectors[:, 1], dot(vectors, self.forward)])

    def on_trunk(self, role: str) -> Array:
        """(3, frames) place of a joint from the hips: to the left, along the spine, and out of the chest."""
        return np.einsum("afi,fi->af", self.trunk_axes, self.span("hips", role))

    def bend_deg(self, upper: str, joint: str, lower: str) -> Array:
        """0 for a straight limb."""
        return angle_deg(self.span(upper, joint), self.span(joint, lower))

    @cached_property
    def known(self) -> dict[object, Array]:
        """Results by the state that gave them, since many tests ask for the same."""
        return {}

    @cached_property
    def trunk_axes(self) -> Array:
        up = unit(self.span("hips", "neck"))
        forward = unit(cross(self._across, up))
        return np.array([cross(up, forward), up, forward])

    @cached_property
    def _across(self) -> Array:
        return unit(self.span("rightUpperLeg", "leftUpperLeg")) + unit(self.span("rightUpperArm", "leftUpperArm"))

    @cached_property
    def left(self) -> Array:
        """The level direction to the body's left, from hips and shoulders, whose swings cancel in a stride."""
        return unit(self._across * GROUND)

    @cached_property
    def forward(self) -> Array:
        return cross(self.left, UP)

    @cached_property
    def heading_deg(self) -> Array:
        """The turn since the first frame. Positive is to the left."""
        heading = bearing_deg(self.forward)
        return heading - heading[0]

    @cached_property
    def velocity(self) -> Array:
        """Of the hips over the ground, without the surge of each step."""
        return rate(self.at("hips") * GROUND, STRIDE_SMOOTHING_S)

    @cached_property
    def speed(self) -> Array:
        return length(self.velocity)

    @cached_property
    def lean_deg(self) -> Array:
        """The trunk's angle from the vertical."""
        return angle_deg(self.span("hips", "neck"), UP)

    @cached_property
    def soles(self) -> Array:
        """(2, frames) heights of the left and right foot above the level that the clip stands on."""
        feet = [[SKELETON.roles[side + part] for part in ("Foot", "Toes")] for side in SIDES]
        heights = (self.positions[:, feet, 1] - SKELETON.rest[feet, 1]).min(axis=-1).T
        return heights - np.percentile(heights.min(axis=0), FLOOR_PERCENTILE)

    @cached_property
    def stride(self) -> Array:
        """How far the left foot is ahead of the right."""
        return dot(self.span("rightFoot", "leftFoot"), self.forward)

    @cached_property
    def standing(self) -> Array:
        return (self.height("hips") > STANDING_HIPS_M) & (self.lean_deg < UPRIGHT_DEG)

    @cached_property
    def lying(self) -> Array:
        return (self.height("hips") < FLOOR_HIPS_M) & (self.height("head") < LYING_HEAD_M)

    @cached_property
    def grounded(self) -> Array:
        """Sitting or lying on the floor."""
        return self.height("hips") < FLOOR_HIPS_M

    @cached_property
    def seated(self) -> Array:
        """At the height of a seat, with level thighs and the feet too far ahead to carry the weight."""
        thighs = sum(self.span(f"{side}LowerLeg", f"{side}UpperLeg") for side in SIDES)
        level = angle_deg(np.asarray(thighs), UP) > SEATED_THIGH_DEG
        return level & ~self.grounded & (self.height("hips") < STANDING_HIPS_M) & ~self._feet_beneath

    @cached_property
    def crouching(self) -> Array:
        """Low, over the feet, with the head above the hips."""
        return (self.height("hips") < LOW_HIPS_M) & self._feet_beneath & (self.height("head") > self.height("hips"))

    @cached_property
    def on_all_fours(self) -> Array:
        lower_hand = np.minimum(self.height("leftHand"), self.height("rightHand"))
        return (lower_hand < HAND_ON_FLOOR_M) & (self.lean_deg > ALL_FOURS_DEG)

    @cached_property
    def _feet_beneath(self) -> Array:
        feet = (self.span("hips", "leftFoot") + self.span("hips", "rightFoot")) / 2
        return dot(feet, self.forward) < SEATED_FEET_AHEAD_M


def rate(values: Array, smoothing_s: float) -> Array:
    """Change per second."""
    return np.gradient(gaussian(values, smoothing_s * FPS), axis=0) * FPS


def lately(values: Array, seconds: float) -> Array:
    """The largest value in the `seconds` up to each frame."""
    frames = round(seconds * FPS)
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, (frames, 0), mode="edge"), frames + 1).max(axis=-1)


def around(values: Array, seconds: float = 0.3) -> Array:
    """The mean near each frame."""
    return blur(values.astype(float), seconds * FPS)


def within(values: Array, low: float, high: float) -> Array:
    return (low < values) & (values < high)


def angle_deg(a: Array, b: Array) -> Array:
    return np.degrees(np.arccos(np.clip(dot(unit(a), unit(b)), -1.0, 1.0)))


def bearing_deg(directions: Array) -> Array:
    """The angle about the vertical, counted on through whole turns."""
    return np.degrees(np.unwrap(np.arctan2(directions[:, 0], directions[:, 2])))


def swings(signal: Array, size: float) -> int:
    """How many one-way moves of at least `size` a signal makes: there and back is two."""
    count, direction = 0, 0
    low = high = signal[0]
    for value in signal:
        low, high = min(low, value), max(high, value)
        if direction <= 0 and value - low >= size:
            count, direction, high = count + 1, 1, value
        elif direction >= 0 and high - value >= size:
            count, direction, low = count + 1, -1, value
    return count
