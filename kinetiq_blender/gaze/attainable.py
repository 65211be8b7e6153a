"""From where a target is to where a body can look: within its range, and never round the back."""

import numpy as np

from ..motion.arrays import Array
from ..motion.signals import blur, envelope, runs, smoothstep

_KNEE = np.radians(6)
_SWEEP_RAD_S = np.radians(240)
_FASTEST_RAD_S = np.radians(400)
_CORNER_S = 0.06
# Straight above or below, a target has no side.
_AT_THE_POLE = np.radians([80, 89])


def within(angles: Array, limits: Array) -> Array:
    """Angles (frames, 2) slowed to a stop just inside the limits: their least (2,), and their most."""
    low, high = limits[0] + _KNEE, limits[1] - _KNEE
    kept = np.clip(angles, low, high)
    return kept + _KNEE * np.tanh((angles - kept) / _KNEE)


def in_front(angles: Array, limits: Array, fps: float) -> Array:
    """While the target is behind, the gaze waits on its side. It crosses in front, in time to meet it on the other."""
    yaw, pitch, most = angles[:, 0].copy(), angles[:, 1], limits[1, 0]
    yaw *= 1 - smoothstep(np.abs(pitch), *_AT_THE_POLE)
    sweep = 2 * most / _SWEEP_RAD_S * fps
    for start, stop in runs(np.abs(yaw) > most):
        entered, left = np.sign(yaw[[start, stop - 1]])
        if start == 0:
            entered = left = left if stop < len(yaw) else np.copysign(1.0, np.sin(yaw).sum())
        elif stop == len(yaw):
            left = entered
        share = smoothstep(np.arange(start, stop), max(start - 1, stop - sweep), stop)
        yaw[start:stop] = most * (entered + (left - entered) * share)
    return np.clip(np.column_stack([yaw, pitch]), *limits)


def unhurried(angles: Array, fps: float) -> Array:
    """No faster than a head turns. Away from any faster move, the angles stay exactly as they are."""
    step = _FASTEST_RAD_S / fps
    if len(angles) < 2 or np.abs(np.diff(angles, axis=0)).max() <= step:
        return angles
    limited = angles.copy()
    for frame in range(1, len(angles)):
        limited[frame] = np.clip(angles[frame], limited[frame - 1] - step, limited[frame - 1] + step)
    near = envelope((limited != angles).any(axis=1).astype(float), 3 * _CORNER_S * fps)
    return limited + near[:, None] * (blur(limited, _CORNER_S * fps) - limited)
