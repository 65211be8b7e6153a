"""Filters along time, the first axis."""

import numpy as np

from .arrays import Array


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
    edges = np.flatnonzero(np.diff(np.concatenate([[False], flags, [False]]).astype(np.int8)))
    return [(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def smoothstep(values: Array, start: float, end: float) -> Array:
    """0 up to `start`, 1 from `end`, and level at both."""
    share = np.clip((values - start) / (end - start), 0.0, 1.0)
    return share * share * (3 - 2 * share)
