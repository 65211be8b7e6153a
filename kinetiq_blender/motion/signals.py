"""Filters along time, the first axis."""

from functools import lru_cache

import numpy as np

from .arrays import Array, length

_RAMP_CORNER_S = 0.25
# A body that stands still takes as much of a correction as one that travels at this share of its mean speed.
_STANDING_SHARE = 0.1
_LEAST_SPEED_M_S = 1e-3


def gaussian(values: Array, sigma_frames: float) -> Array:
    """Smooth values (frames, ...). The ends are reflected through themselves, so steady motion is left as it is."""
    if sigma_frames <= 0 or len(values) < 3:
        return np.array(values, dtype=float)
    radius = int(np.ceil(3 * sigma_frames))
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma_frames) ** 2)
    padded = np.pad(values, [(radius, radius)] + [(0, 0)] * (values.ndim - 1), mode="reflect", reflect_type="odd")
    return np.lib.stride_tricks.sliding_window_view(padded, len(kernel), axis=0) @ (kernel / kernel.sum())


def runs(flags: Array) -> list[tuple[int, int]]:
    """The start and stop (one past the end) of each stretch of true flags."""
    padded = np.concatenate([[False], flags, [False]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def smoothstep(values: Array, start: float, end: float) -> Array:
    """0 up to `start`, 1 from `end`, and level at both."""
    share = np.minimum(np.maximum((values - start) / (end - start), 0.0), 1.0)
    return share * share * (3 - 2 * share)


def blur(values: Array, sigma_frames: float) -> Array:
    """A Gaussian mean of values (frames,) or (frames, n), held at the ends, so that it never overshoots."""
    kernel = _bell(sigma_frames)
    padded = _held(values, len(kernel) // 2)
    if values.ndim == 1:
        return np.convolve(padded, kernel, mode="valid")
    return np.array([np.convolve(column, kernel, mode="valid") for column in padded.T]).T


def weighted_blur(values: Array, weights: Array, sigma_frames: float) -> Array:
    """One smooth curve through several sources (sources, frames, ...) with weights (sources, frames), not all zero."""
    total = weights.sum(axis=0)
    known = total > 0
    mean = (np.einsum("sf,sf...->f...", weights, values).T / np.where(known, total, 1.0)).T
    spread = blur(total, sigma_frames)
    local = (blur((mean.T * total).T, sigma_frames).T / np.where(known, spread, 1.0)).T
    return blur(fill(local, known), sigma_frames / 2)


def inside(flags: Array, ramp_frames: float) -> Array:
    """Weights that rise from near 0 at the edges of each stretch of flags to 1, `ramp_frames` inside it."""
    frames = np.arange(len(flags))
    since = frames - np.maximum.accumulate(np.where(flags, -np.inf, frames))
    until = np.minimum.accumulate(np.where(flags, np.inf, frames)[::-1])[::-1] - frames
    return smoothstep(np.minimum(since, until), 0.0, ramp_frames + 1)


def widen(values: Array, radius: int) -> Array:
    """The largest value within `radius` frames."""
    return np.lib.stride_tricks.sliding_window_view(_held(values, radius), 2 * radius + 1, axis=0).max(axis=-1)


def envelope(values: Array, radius_frames: float) -> Array:
    """A smooth curve that is nowhere below values (frames,)."""
    if values.min() == values.max():
        return values
    radius = max(1, round(radius_frames))
    kernel = np.hanning(2 * radius + 3)[1:-1]
    return np.convolve(_held(widen(values, radius), radius), kernel / kernel.sum(), mode="valid")


def fill(values: Array, known: Array) -> Array:
    """Values (frames,) or (frames, n), with straight lines across the frames that are not known."""
    if values.ndim > 1:
        return np.stack([fill(column, known) for column in values.T], axis=-1)
    frames = np.arange(len(values))
    return np.interp(frames, frames[known], values[known])


def bridge(values: Array, known: Array, fade_frames: float) -> Array:
    """Carry corrections (frames, n) over the frames that are not known, with no jump in value or speed.

    A short gap is spanned by one cubic. In a long one the correction dies away within `fade_frames`.
    """
    bridged = np.where(known[:, None], values, 0.0)
    for start, stop in runs(~known):
        span = max(1.0, min(stop - start + 1, fade_frames))
        hold, coast = _fade(stop - start, span)
        for edge, inner, direction in ((start - 1, start - 2, 1), (stop, stop + 1, -1)):
            if 0 <= edge < len(values):
                speed = values[edge] - values[inner] if 0 <= inner < len(values) and known[inner] else 0.0
                bridged[start:stop] += (hold * values[edge] + coast * speed)[::direction]
    return bridged


def hysteresis(sure: Array, possible: Array) -> Array:
    """The stretches of possible frames that hold a sure one."""
    stretch = np.cumsum(~possible)
    return possible & (np.bincount(stretch, weights=sure & possible) > 0)[stretch]


def without_short(flags: Array, frames: float) -> Array:
    """Flags with stretches shorter than `frames` cleared, but for those that the clip's ends cut short."""
    kept = flags.copy()
    for start, stop in runs(flags):
        if stop - start < frames and start > 0 and stop < len(flags):
            kept[start:stop] = False
    return kept


def to_frames(steps: Array) -> Array:
    """From flags on the steps between frames to flags on the frames at either end of them."""
    return np.concatenate([steps, [False]]) | np.concatenate([[False], steps])


def to_steps(flags: Array) -> Array:
    """From flags on frames to flags on the steps that have one at both ends."""
    return flags[1:] & flags[:-1]


def accumulate(steps: Array) -> Array:
    """The running sum of steps (frames - 1, ...), from zero on the first frame."""
    return np.concatenate([np.zeros((1, *steps.shape[1:])), np.cumsum(steps, axis=0)])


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


@lru_cache(maxsize=64)
def _fade(frames: int, span: float) -> tuple[Array, Array]:
    """(frames, 1) the shares of a value and of its speed in a cubic that dies away over `span` frames."""
    t = np.minimum(np.arange(1, frames + 1) / span, 1.0)[:, None]
    return (1 - t) ** 2 * (1 + 2 * t), (1 - t) ** 2 * t * span


@lru_cache(maxsize=64)
def _bell(sigma_frames: float) -> Array:
    radius = max(1, int(np.ceil(3 * sigma_frames)))
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma_frames) ** 2)
    return kernel / kernel.sum()


def _held(values: Array, radius: int) -> Array:
    return values.take(np.arange(-radius, len(values) + radius), axis=0, mode="clip")
