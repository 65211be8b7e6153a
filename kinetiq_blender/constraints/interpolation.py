"""Smooth corrections (frames, n) through values that are known on some frames only."""

import numpy as np

from ..motion.arrays import Array, length
from ..motion.signals import blur, widen

_RAMP_CORNER_S = 0.25
# A body that stands still takes as much of a correction as one that travels at this share of its mean speed.
_STANDING_SHARE = 0.1
_LEAST_SPEED_M_S = 1e-3


def ease_through(values: Array, known: Array, ease_frames: float) -> Array:
    """The curve of a critically damped spring: it meets the values and their speed, and dies away from them."""
    if not known.any():
        return np.zeros_like(values)
    # The spring's state is a value and a speed, so the inside of a run of known frames adds nothing.
    edges = np.flatnonzero(known & widen(~known, 2))
    curve = np.zeros_like(values)
    if len(edges):
        apart = np.abs(np.arange(len(known))[:, None] - edges) / ease_frames
        kernel = (1 + apart) * np.exp(-apart)
        curve = kernel @ np.linalg.solve(kernel[edges], values[edges])
    return np.where(known[:, None], values, curve)


def ramp_through(values: Array, known: Array, fps: float, pace: Array | None = None) -> Array:
    """A curve that changes steadily between the values and is held beyond them, faster where `pace` (frames,) is."""
    if not known.any():
        return np.zeros_like(values)
    progress = np.cumsum(np.ones(len(known)) if pace is None else pace)
    lines = np.column_stack([np.interp(progress, progress[known], column[known]) for column in values.T])
    rounded = blur(lines, _RAMP_CORNER_S * fps / 2)
    return rounded + ease_through(values - rounded, known, _RAMP_CORNER_S * fps)


def pace_of(points: Array, fps: float) -> Array:
    """Where a change of travel shows least: steps can be lengthened, but a standing body would slide."""
    speed = length(blur(np.gradient(points, axis=0), _RAMP_CORNER_S * fps)) * fps
    return speed + _STANDING_SHARE * speed.mean() + _LEAST_SPEED_M_S


def unwrapped(angles: Array, known: Array) -> Array:
    """Angles (frames,) with the first known one within half a turn of zero, and each next within half a turn of it."""
    angles = np.where(known, angles, 0.0)
    angles[known] = np.unwrap(np.r_[0.0, angles[known]])[1:]
    return angles
