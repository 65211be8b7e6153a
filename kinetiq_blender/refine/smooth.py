"""Take out jitter and pops, and keep the snap of a punch.

Jitter is everywhere and small; a snap is brief and stands far above it. So what a least-jerk curve leaves out is
put back where it is much larger than is usual for its joint.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..motion import quat
from ..motion.arrays import EPSILON, Array, length, unit
from ..motion.clip import Clip
from ..motion.filters import gaussian, smoothstep
from ..motion.kinematics import local_rotations, world_rotations
from .curves import accumulate, widen
from .settings import SmoothSettings

# Errors of position count as the turn that would cause them at the end of a bone this long.
_LEVER_M = 0.4
_KERNEL_CYCLES = 2.0
_SNAP_S = 0.05
_SNAP_OVER_JITTER = (3.0, 6.0)
_VISIBLE_JITTER = np.radians([0.06, 0.12])
_QUIETEST_JITTER = np.radians(0.15)
_STILL = 1e-6
_HISS_OVER_CUTOFF = 1.6
_HISS_OF_A_BODY = (0.24, 0.3)
_HISS_OF_A_JOINT = (0.45, 0.55)
_SMALLEST_POP = np.radians(5)
_POP_OVER_USUAL = 5.0
_POP_OVER_NEXT = 5.0
_POP_EASE_S = 0.07


def smooth(clip: Clip, size: float, settings: SmoothSettings, always: bool = False) -> Clip:
    """The clip itself if it has neither pops nor, unless `always`, the hiss that tells noise from quick movement."""
    channels = _channels(clip, size)
    moving = np.flatnonzero(np.ptp(channels, axis=0).max(axis=-1) > _STILL)
    if not len(moving):
        return clip
    given = channels[:, moving]
    values = _without_pops(given, clip.fps)
    detail = values - _least_jerk(values, settings.cutoff_hz / clip.fps)
    loudness = gaussian(widen(length(detail), max(1, round(_SNAP_S * clip.fps))), _SNAP_S * clip.fps)
    jitter = np.maximum(np.median(loudness, axis=0), EPSILON)
    usual = np.maximum(jitter, _QUIETEST_JITTER)
    shares = np.ones(len(moving)) if always else _noisiness(detail, jitter, settings.cutoff_hz / clip.fps)
    if values is given and not shares.any():
        return clip
    snap = settings.snap * smoothstep(loudness / usual, *_SNAP_OVER_JITTER)
    channels[:, moving] = values - detail * ((1 - snap) * shares)[..., None]
    return _with_channels(clip, channels, size)


def _noisiness(detail: Array, jitter: Array, cutoff_per_frame: float) -> Array:
    """From 0 to 1 for each channel. Movement fades quickly above the cutoff, and noise does not."""
    hiss = detail - _least_jerk(detail, _HISS_OVER_CUTOFF * cutoff_per_frame)
    shares = np.median(length(hiss), axis=0) / np.maximum(np.median(length(detail), axis=0), EPSILON)
    weights = smoothstep(jitter, *_VISIBLE_JITTER)
    overall = np.array((shares @ weights) / max(weights.sum(), 1.0))
    return np.maximum(smoothstep(overall, *_HISS_OF_A_BODY), weights * smoothstep(shares, *_HISS_OF_A_JOINT))


def pop_sizes(clip: Clip, size: float) -> Array:
    """(frames,) the largest jump into each frame, in radians, that is no part of a movement."""
    steps = np.diff(_channels(clip, size), axis=0)
    return np.concatenate([[0.0], (length(steps) * _pops(steps)).max(axis=1)])


def _channels(clip: Clip, size: float) -> Array:
    """(frames, channels, 4) world rotations, then the root and any translations, all in about radians.

    In the world, a head that is held steady over a shaking body stays steady, whatever is done to the body.
    """
    moves = clip.root[:, None]
    if clip.translations is not None:
        moves = np.concatenate([moves, clip.translations], axis=1)
    moves = np.pad(moves / (_LEVER_M * size), ((0, 0), (0, 0), (0, 1)))
    return np.concatenate([2 * quat.unroll(world_rotations(clip.skeleton, clip.rotations)), moves], axis=1)


def _with_channels(clip: Clip, channels: Array, size: float) -> Clip:
    joints = len(clip.skeleton)
    moves = channels[:, joints:, :3] * (_LEVER_M * size)
    translations = None if clip.translations is None else moves[:, 1:]
    return replace(
        clip,
        rotations=local_rotations(clip.skeleton, unit(channels[:, :joints])),
        root=moves[:, 0],
        translations=translations,
    )


def _least_jerk(values: Array, cutoff_per_frame: float) -> Array:
    """The curve with the least squared error plus jerk: a filter that passes 1 / (1 + (f / cutoff)^6)."""
    radius = int(np.ceil(_KERNEL_CYCLES / cutoff_per_frame))
    taps = 2 * radius + 1
    kernel = np.fft.fftshift(np.fft.irfft(1 / (1 + (np.fft.rfftfreq(taps) / cutoff_per_frame) ** 6), taps))
    padded = np.pad(values, ((radius, radius), (0, 0), (0, 0)), mode="reflect", reflect_type="odd")
    return sliding_window_view(padded, taps, axis=0) @ kernel


def _pops(steps: Array) -> Array:
    """(steps, channels) true for a lone jump. One that is undone at once is a pop too; two in a row are a move."""
    sizes = length(steps)
    pops = sizes > _SMALLEST_POP
    at, channel = np.nonzero(pops)
    if len(steps) < 5:
        return pops & False
    around = np.abs(at[:, None] + (-3, -2, -1, 1, 2, 3))
    around = np.where(around < len(steps), around, 2 * (len(steps) - 1) - around)
    size, others = sizes[at, channel], (around, channel[:, None])
    onward = np.einsum("nki,ni->nk", steps[others][:, 2:4], steps[at, channel]).max(axis=1) / size
    pops[at, channel] = (size > _POP_OVER_USUAL * np.median(sizes[others], axis=1)) & (size > _POP_OVER_NEXT * onward)
    return pops


def _without_pops(values: Array, fps: float) -> Array:
    """A spike is cut out, and a jump to a new pose is spread over a moment."""
    steps = np.diff(values, axis=0)
    pops = _pops(steps)
    if not (hit := pops.any(axis=0)).any():
        return values
    jumps = accumulate((steps[:, hit] - _running_median(steps[:, hit])) * pops[:, hit, None])
    mended = values.copy()
    mended[:, hit] += gaussian(_running_median(jumps), _POP_EASE_S * fps) - jumps
    return mended


def _running_median(values: Array) -> Array:
    padded = np.pad(values, ((2, 2), (0, 0), (0, 0)), mode="reflect")
    return np.median(sliding_window_view(padded, 5, axis=0), axis=-1)
