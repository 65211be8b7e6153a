"""Playing features faster or slower."""

import numpy as np

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.resample import interpolate
from kinetiq_blender.motion.signals import blur, smoothstep, widen

from ..features import FOOT_VELOCITIES, ROOT
from .signals import Signals

# A body whose joints are slower than the first of these is waiting, and one faster than the second is in action.
_CALM_M_S = (0.1, 0.6)
# A wait is shortened this many times as much as an action.
_WAIT_SHARE = 6.0
_SETTLING_FRAMES = 3.0
_CALMED_SHARE = 0.2


def shortened(features: Array, frames: int) -> Array:
    """The time is taken from where little happens, so that a jump or a blow keeps its speed."""
    if len(features) <= frames:
        return features
    calm = 1 - smoothstep(blur(widen(Signals(features).energy, 3), 3), *_CALM_M_S)
    haste = (1 + (_WAIT_SHARE - 1) * calm)[1:]
    efforts = np.geomspace(1e-3, 1e2, 200)
    spans = (1 / (1 + efforts[:, None] * haste)).sum(axis=1)
    return _resampled(features, 1 / (1 + np.interp(-frames, -spans, efforts) * haste), frames)


def stretched(features: Array, frames: int) -> Array:
    return features if len(features) == frames else _resampled(features, np.ones(len(features) - 1), frames)


def _resampled(features: Array, durations: Array, frames: int) -> Array:
    """The root covers the same ground, and turns as far."""
    times = np.r_[0, np.cumsum(durations)]
    at = np.interp(np.linspace(0, times[-1], frames), times, np.arange(len(features)))
    made = interpolate(features, at).astype(np.float32)
    covered = np.cumsum(features[:, ROOT], axis=0) - features[:, ROOT]
    if frames > 1:
        made[:-1, ROOT] = np.diff(interpolate(covered, at), axis=0)
        made[-1, ROOT] = made[-2, ROOT]
        made[:, FOOT_VELOCITIES] *= np.gradient(at)[:, None]
    return made


def settled(before: Array, frames: int) -> Array:
    """The motion so far comes to rest within a few frames, and nothing moves after that."""
    last, speed = before[-1], before[-1] - before[max(len(before) - 2, 0)]
    fading = np.exp(-np.arange(1, frames + 1) / _SETTLING_FRAMES)[:, None]
    made = (last + 0.5 * speed * _SETTLING_FRAMES * (1 - fading)).astype(np.float32)
    for rates in (ROOT, FOOT_VELOCITIES):
        made[:, rates] = last[rates] * fading
    return made


def calmed(features: Array, first: int) -> Array:
    """From frame `first` on, only a little is left of the motion."""
    if len(features) <= first + 1:
        return features
    still = settled(features[: first + 1], len(features) - first - 1)
    return np.concatenate([features[: first + 1], still + _CALMED_SHARE * (features[first + 1 :] - still)])
