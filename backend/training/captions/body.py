"""What the body is doing on each frame. Lengths are metres on the model's skeleton, whose hips rest at 0.9."""

from functools import cached_property

import numpy as np

from kinetiq_blender.motion.arrays import Array, cross, length
from kinetiq_blender.motion.signals import gaussian, runs

from ...generator.features import ROTATIONS, joint_positions, track_of
from ...generator.joints import Joints
from ...generator.skeleton import FPS, SKELETON

DIRECTIONS = ("forward", "left", "backward", "right")
MOVING_M_S = 0.25
RUNNING_M_S = 2.05
OFF_THE_FLOOR_M = 0.12
LONGEST_FLIGHT_FRAMES = 28


class Body(Joints):
    """Signals of one clip, from its features. `label` is its text in lower case, which settles look-alike poses."""

    def __init__(self, features: Array, label: str) -> None:
        super().__init__(features, joint_positions(features))
        self.label, self.track = label, track_of(features)

    def speed_of(self, role: str) -> Array:
        """Relative to the root."""
        return length(np.gradient(self.at(role), axis=0)) * FPS

    def calmest(self, start: int, stop: int) -> int:
        """The frame of least energy in a range, which may reach beyond the clip. An empty range gives its start."""
        start = max(start, 0)
        return start + int(self.energy[start:stop].argmin()) if len(self.energy[start:stop]) else start

    def labelled(self, *words: str) -> bool:
        return any(word in self.label for word in words)

    @cached_property
    def chest_upward(self) -> Array:
        """1 lying on the back, and -1 face down."""
        six = self.features[:, ROTATIONS].reshape(len(self.features), -1, 2, 3)[:, SKELETON.roles["chest"]]
        return cross(six[:, 0], six[:, 1])[:, 1]

    @cached_property
    def energy(self) -> Array:
        """Mean joint speed in m/s, travel included."""
        limbs = length(np.gradient(self.positions, axis=0)).mean(axis=1) * FPS
        return gaussian(limbs + 0.5 * self.speed, 3)

    @cached_property
    def on_a_prop(self) -> Array:
        """Off the floor for longer than any jump: on stairs, a stool or a ladder that the clip does not hold."""
        raised = np.zeros(len(self.features), bool)
        for start, stop in runs(self.positions[..., 1].min(axis=1) > OFF_THE_FLOOR_M):
            raised[start:stop] = stop - start > LONGEST_FLIGHT_FRAMES
        return raised

    @cached_property
    def posture(self) -> Array:
        hips, head, up = self.at("hips"), self.at("head")[:, 1], self.uprightness
        low, knees, hands = hips[:, 1], self.heights("LowerLeg").min(axis=0), self.heights("Hand").min(axis=0)
        seated = self.labelled("sit", "chair", "stool", "seat", "driving")
        postures = {
            "inverted": (up < -0.3) & (self.heights("Foot").max(axis=0) > 0.9),
            "lying": (low < 0.33) & (head < 0.45),
            "floor_sitting": (low < 0.15)
            | ((low < 0.25) & (self.feet_ahead > 0.3) & (self.heights("LowerLeg").min(axis=0) < 0.42)),
            "all_fours": (up < 0.55) & (hands < 0.22) & (knees < 0.2),
            "kneeling": (knees < 0.14) & (low < 0.62),
            "sitting": seated & (low < 0.72) & (self.feet_ahead > 0.12) & (self.speed < 1.5 * MOVING_M_S),
            "crouching": low < 0.64,
            "bent": up < 0.55,
            "standing": (low > 0.78) & (up > 0.8),
        }
        return np.select(list(postures.values()), list(postures), "between")

    @cached_property
    def activity(self) -> Array:
        """What lasts: a posture, or a gait and its direction, as "walk forward"."""
        velocity = gaussian(self.velocity, 4)
        speed = length(velocity)
        course = gaussian(self.velocity, 20) if self.labelled("crawl") else velocity
        quarter = np.arctan2(course[:, 0], course[:, 1]) / (np.pi / 2)
        direction = np.array(DIRECTIONS)[np.rint(quarter).astype(int) % 4]
        airborne = gaussian((self.clearance.min(axis=0) > 0.025).astype(float), 8) > 0.15
        runs_slowly = self.labelled("run", "jog") & (airborne | (not self.labelled("walk"))) & (speed > 1.1)
        upright = np.isin(self.posture, ("standing", "between"))
        gaits = {
            "run ": upright & ((speed > RUNNING_M_S) | runs_slowly),
            "walk ": upright & (speed > MOVING_M_S),
            "crawl ": (self.posture == "all_fours") & (speed > 0.1),
            "crawl_prone ": (self.posture == "lying") & self.labelled("crawl") & (gaussian(speed, 12) > 0.04),
            "crouch_walk ": (self.posture == "crouching") & (speed > MOVING_M_S),
        }
        moving = [np.char.add(gait, direction) for gait in gaits]
        return np.select(list(gaits.values()), moving, np.where(upright, "standing", self.posture))
