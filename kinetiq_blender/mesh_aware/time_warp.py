"""The solver's clock, which runs as fast as the limbs move.

A correction that is smooth by this clock holds still where the motion does, and a quiet clip costs few samples.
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
    """For a run of frames: each one's time on the `clock`, in samples, and which of them are `chosen` as samples."""

    clock: Array
    chosen: Array

    def any_of(self, flags: Array) -> Array:
        """From flags (frames, ...) to flags for the samples that stand for them."""
        found = np.zeros((len(self.chosen), *flags.shape[1:]), bool)
        np.logical_or.at(found, np.rint(self.clock).astype(int), flags)
        return found


def samples_of(puppets: Sequence[ReducedRig], frames: Array) -> Samples:
    fps = puppets[0].clip.fps
    speeds = np.max([_speeds(puppet)[frames] for puppet in puppets], axis=0)
    rates = np.minimum(envelope(np.clip(speeds / STEP_M, SLOWEST_HZ, FASTEST_HZ), _EASE_S * fps), fps)
    clock = (np.cumsum(rates) - rates[0]) / fps
    clock *= min(np.ceil(clock[-1]), len(frames) - 1) / max(clock[-1], 1e-9)
    chosen = np.rint(np.interp(np.arange(round(clock[-1]) + 1), clock, np.arange(len(frames)))).astype(int)
    for claps in (np.flatnonzero(_claps(puppet)[frames]) for puppet in puppets):
        chosen[np.rint(clock[claps]).astype(int)] = claps
    return Samples(clock, chosen)


def _speeds(puppet: ReducedRig) -> Array:
    rotations, positions = (part[:, puppet.joints] for part in puppet.pose)
    about_hips = quat.rotate(quat.inverse(rotations[:, :1]), positions - positions[:, :1])
    about_hips = gaussian(about_hips, _NOISE_S * puppet.clip.fps)
    steps = length(np.diff(about_hips, axis=0, prepend=about_hips[:1])).max(axis=1)
    return steps * puppet.clip.fps / puppet.figure.size


def _claps(puppet: ReducedRig) -> Array:
    """Flags for where the hands are nearest each other. A clap lasts a frame, and must not fall between samples."""
    ends = [hand.limb.end for hand in puppet.figure.hands]
    if len(ends) < 2:
        return np.zeros(puppet.clip.frames, bool)
    changes = np.diff(length(np.subtract(*puppet.pose.positions[:, ends].swapaxes(0, 1))))
    return np.r_[False, changes < 0] & np.r_[changes > 0, False]
