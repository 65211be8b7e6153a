"""A clip at other times: another frame rate, or a range of its frames."""

from dataclasses import replace

import numpy as np

from . import quat
from .arrays import Array, unit
from .clip import Clip
from .curves import mapped


def interpolate(values: Array, at: Array) -> Array:
    """Values (frames, ...) at fractional frame numbers, held beyond the ends.

    The curve is a Catmull-Rom spline, because straight lines put a spike of acceleration on every old frame.
    """
    if len(values) == 1:
        return np.repeat(values, len(at), axis=0)
    at = np.clip(at, 0, len(values) - 1)
    before = np.minimum(at.astype(int), len(values) - 2)
    t = (at - before).reshape(-1, *[1] * (values.ndim - 1))
    slopes = np.gradient(values, axis=0)
    start, rise = values[before], values[before + 1] - values[before]
    return start + t * rise + t * (1 - t) * ((1 - t) * (slopes[before] - rise) - t * (slopes[before + 1] - rise))


def _without_overshoot(values: Array, at: Array) -> Array:
    """A weight that steps from 0 to 1 stays between them."""
    ends = values[np.clip([np.floor(at), np.ceil(at)], 0, len(values) - 1).astype(int)]
    return np.clip(interpolate(values, at), ends.min(axis=0), ends.max(axis=0))


def sample(clip: Clip, at: Array) -> Clip:
    """The clip's poses at fractional frame numbers, as a clip of the same rate with no loop."""
    nearest = np.clip(np.rint(at).astype(int), 0, clip.frames - 1)
    return Clip(
        clip.skeleton,
        clip.fps,
        unit(interpolate(quat.unroll(clip.rotations), at)),
        interpolate(clip.root, at),
        None if clip.translations is None else interpolate(clip.translations, at),
        {role: flags[nearest] for role, flags in clip.contacts.items()},
        curves=mapped(clip.curves, lambda values: _without_overshoot(values, at)),
    )


def resample(clip: Clip, fps: float) -> Clip:
    """The same motion at another rate, to within one new frame of its old length.

    A loop is retimed by under a frame so that both its ends fall on new frames. Otherwise it would no longer close.
    """
    if fps == clip.fps:
        return clip
    ratio = fps / clip.fps
    last = int((clip.frames - 1) * ratio + 1e-3)  # rates read from files are rounded
    at, loop = np.arange(last + 1) / ratio, None
    if clip.loop is not None:
        loop = min(round(clip.loop[0] * ratio), last), min(round(clip.loop[1] * ratio), last)
        at += np.interp(np.arange(last + 1), loop, np.subtract(clip.loop, at[list(loop)]))
    return replace(sample(clip, at), fps=fps, loop=loop)


def crop(clip: Clip, start: int, stop: int) -> Clip:
    """Frames start to stop - 1, with no loop."""
    return Clip(
        clip.skeleton,
        clip.fps,
        clip.rotations[start:stop],
        clip.root[start:stop],
        None if clip.translations is None else clip.translations[start:stop],
        {role: flags[start:stop] for role, flags in clip.contacts.items()},
        curves=mapped(clip.curves, lambda values: values[start:stop]),
    )
