"""Knowing a take again in another format, at another rate or on another rig, without keeping its motion.

A sketch is a few dozen random sums over the whole take. Distances between takes survive in it, and the take does not,
so the sketch of withdrawn motion can be kept in order to refuse it.
"""

import hashlib
from functools import cache
from typing import Generic, TypeVar

import numpy as np

from kinetiq_blender.motion.arrays import Array, cross, length, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import interpolate
from kinetiq_blender.rigs.roles import SIDES

from ..generator.skeleton import SKELETON

PHASES = 32
POSE_SUMS, MOVEMENT_SUMS = 16, 48
# Two takes are one if their movements differ by this share at most, and their mean poses by this much.
SAME_MOVEMENT = 0.17
SAME_POSE = 0.08
_STEPS = 10_000
# Resampling and calibration poses move a take's first and last frame, by about so much.
_SHIFTS = ((0, 0), (0, -0.6), (0, 0.6), (0, -1.2), (0, 1.2), (1, 0), (-1, 0))
_MARGIN_FRAMES = 2
_BONES = [
    [SKELETON.roles[side + part] for part in parts]
    for side in SIDES
    for parts in (("UpperArm", "LowerArm"), ("LowerArm", "Hand"), ("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot"))
]
Name = TypeVar("Name")


def sketches_of(clip: Clip) -> Array:
    """The take's sketch, and then those that it would have if its ends were cut a little otherwise.

    They are whole numbers, and do not depend on where the take is, which way it faces or how fast it plays.
    """
    positions = world_positions(clip)
    left, right = (positions[:, [SKELETON.roles[side + part] for part in ("UpperLeg", "UpperArm")]] for side in SIDES)
    pelvis, shoulders = np.moveaxis((left + right) / 2, 1, 0)
    up = unit(shoulders - pelvis)
    forward = unit(cross(left[:, 0] - right[:, 0], up))
    axes = np.stack([cross(up, forward), up, forward], axis=-1)
    bones = unit(np.diff(positions[:, _BONES], axis=2)[:, :, 0]) @ axes
    pose = np.concatenate([bones.reshape(clip.frames, -1), axes[:, 1]], axis=1)
    pose = np.pad(pose, ((_MARGIN_FRAMES, _MARGIN_FRAMES), (0, 0)), "edge")
    totals, sketches = np.cumsum(pose, axis=0) - pose / 2, []
    for first, last in _SHIFTS:
        edges, step = np.linspace(first, clip.frames - 1 + last, PHASES + 1, retstep=True)
        phases = np.diff(interpolate(totals, edges + _MARGIN_FRAMES), axis=0) / step
        mean = phases.mean(axis=0)
        sketches.append(np.r_[_summed(mean, POSE_SUMS), _summed((phases - mean).ravel(), MOVEMENT_SUMS)])
    return np.rint(_STEPS * np.array(sketches)).astype(int)


def _summed(values: Array, count: int) -> Array:
    """Their length is about the values' root mean square."""
    return _signs(count, len(values)) @ values / np.sqrt(count * len(values))


@cache
def _signs(rows: int, columns: int) -> Array:
    """From a hash, since sketches are stored and numpy's random streams may change."""
    noise = np.frombuffer(hashlib.shake_128(b"kinetiq sketch").digest(rows * columns), np.uint8)
    return np.where(noise < 128, 1.0, -1.0).reshape(rows, columns)


class Fingerprints(Generic[Name]):
    """Sketches, each under a name."""

    def __init__(self) -> None:
        self._names: list[Name] = []
        self._sketches = np.zeros((1, POSE_SUMS + MOVEMENT_SUMS))

    def add(self, name: Name, sketch: Array) -> None:
        if len(self._names) == len(self._sketches):
            self._sketches = np.tile(self._sketches, (2, 1))
        self._sketches[len(self._names)] = sketch
        self._names.append(name)

    def like(self, sketches: Array) -> list[Name]:
        """Those of the same take, from all its sketches."""
        known = self._sketches[: len(self._names)]
        near = np.flatnonzero(length(known[:, :POSE_SUMS] - sketches[0, :POSE_SUMS]) <= SAME_POSE * _STEPS)
        gaps = length(known[near, None, POSE_SUMS:] - sketches[:, POSE_SUMS:]).min(axis=1)
        return [self._names[at] for at in near[gaps <= SAME_MOVEMENT * length(sketches[0, POSE_SUMS:])]]
