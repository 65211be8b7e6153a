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
SAME_MOVEMENT = 0.2
SAME_POSE = 0.08
_STEPS = 10_000
_BONES = [
    [SKELETON.roles[side + part] for part in parts]
    for side in SIDES
    for parts in (("UpperArm", "LowerArm"), ("LowerArm", "Hand"), ("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot"))
]
Name = TypeVar("Name")


def sketch_of(clip: Clip) -> Array:
    """Whole numbers, which do not depend on where the take is, which way it faces or how fast it plays."""
    positions = world_positions(clip)
    left, right = (positions[:, [SKELETON.roles[side + part] for part in ("UpperLeg", "UpperArm")]] for side in SIDES)
    pelvis, shoulders = np.moveaxis((left + right) / 2, 1, 0)
    up = unit(shoulders - pelvis)
    forward = unit(cross(left[:, 0] - right[:, 0], up))
    axes = np.stack([cross(up, forward), up, forward], axis=-1)
    bones = unit(np.diff(positions[:, _BONES], axis=2)[:, :, 0]) @ axes
    pose = np.concatenate([bones.reshape(clip.frames, -1), axes[:, 1]], axis=1)
    totals = interpolate(np.cumsum(pose, axis=0) - pose / 2, np.linspace(0, clip.frames - 1, PHASES + 1))
    phases = np.diff(totals, axis=0) * PHASES / (clip.frames - 1)
    mean = phases.mean(axis=0)
    return np.rint(_STEPS * np.r_[_summed(mean, POSE_SUMS), _summed((phases - mean).ravel(), MOVEMENT_SUMS)]).astype(
        int
    )


def _summed(values: Array, count: int) -> Array:
    """Their length is about the values' root mean square."""
    return _signs(count, len(values)) @ values / np.sqrt(count * len(values))


@cache
def _signs(rows: int, columns: int) -> Array:
    """From a hash, since sketches are stored and numpy's random streams may change."""
    noise = np.frombuffer(hashlib.shake_128(b"kinetiq sketch").digest(rows * columns), np.uint8)
    return np.where(noise < 128, 1.0, -1.0).reshape(rows, columns)


class Likenesses(Generic[Name]):
    """Sketches, each under a name."""

    def __init__(self) -> None:
        self._names: list[Name] = []
        self._sketches = np.zeros((1, POSE_SUMS + MOVEMENT_SUMS))

    def add(self, name: Name, sketch: Array) -> None:
        if len(self._names) == len(self._sketches):
            self._sketches = np.tile(self._sketches, (2, 1))
        self._sketches[len(self._names)] = sketch
        self._names.append(name)

    def like(self, sketch: Array) -> list[Name]:
        """Those of the same take."""
        poses, movements = np.split(self._sketches[: len(self._names)] - sketch, [POSE_SUMS], axis=1)
        size = np.linalg.norm(sketch[POSE_SUMS:])
        alike = (length(poses) <= SAME_POSE * _STEPS) & (length(movements) <= SAME_MOVEMENT * size)
        return [self._names[at] for at in np.flatnonzero(alike)]
