"""Adaptive sampling in time: the solver gets more samples where the limbs move faster.

A correction that is smooth over the samples holds still where the motion does, and a quiet clip costs few samples.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, length
from ..motion.signals import envelope, gaussian
from .reduced_rig import ReducedRig

FASTEST_HZ, SLOWEST_HZ = 15.0, 4.0
# How far a joint of a figure 1.7 m tall moves, against the hips, from one sample to the next.
STEP_M = 0.045
_EASE_S, _NOISE_S = 0.3, 0.04


class Samples(NamedTuple):
    """For a run of frames: each one's `times`, counted in samples, and which of them are `chosen` as samples."""

    times: Array
    chosen: Array

    def any_of(self, flags: Array) -> Array:
        """From flags (frames, ...) to flags for the samples that stand for them."""
        found = np.zeros((len(self.chosen), *flags.shape[1:]), bool)
        np.logical_or.at(found, np.rint(self.times).astype(int), flags)
        return found


def samples_of(rigs: Sequence[ReducedRig], frames: Array) -> Samples:
    fps = rigs[0].clip.fps
    speeds = np.max([_speeds(rig)[frames] for rig in rigs], axis=0)
    rates = np.minimum(envelope(np.clip(speeds / STEP_M, SLOWEST_HZ, FASTEST_HZ), _EASE_S * fps), fps)
    times = (np.cumsum(rates) - rates[0]) / fps
    times *= min(np.ceil(times[-1]), len(frames) - 1) / max(times[-1], 1e-9)
    chosen = np.rint(np.interp(np.arange(round(times[-1]) + 1), times, np.arange(len(frames)))).astype(int)
    for claps in (np.flatnonzero(_claps(rig)[frames]) for rig in rigs):
        chosen[np.rint(times[claps]).astype(int)] = claps
    return Samples(times, chosen)


def _speeds(rig: ReducedRig) -> Array:
    rotations, positions = (part[:, rig.joints] for part in rig.pose)
    about_hips = quat.rotate(quat.inverse(rotations[:, :1]), positions - positions[:, :1])
    about_hips = gaussian(about_hips, _NOISE_S * rig.clip.fps)
    steps = length(np.diff(about_hips, axis=0, prepend=about_hips[:1])).max(axis=1)
    return steps * rig.clip.fps / rig.figure.size


def _claps(rig: ReducedRig) -> Array:
    """Flags for where the hands are nearest each other. A clap lasts a frame, and must not fall between samples."""
    ends = [hand.limb.end for hand in rig.figure.hands]
    if len(ends) < 2:
        return np.zeros(rig.clip.frames, bool)
    changes = np.diff(length(np.subtract(*rig.pose.positions[:, ends].swapaxes(0, 1))))
    return np.r_[False, changes < 0] & np.r_[changes > 0, False]
