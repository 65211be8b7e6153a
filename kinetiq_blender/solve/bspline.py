"""The smooth curve that a correction is, what it costs, and the banded equations for its knots."""

from collections.abc import Sequence

import numpy as np

from ..motion.arrays import Array

_ORDER = 4  # knots that shape each frame


def solve_banded(band: Array, right: Array) -> Array:
    """x for a symmetric positive definite matrix whose block (i, i + k) is band[i, k], of (n, width, d, d).

    `right` and x are (n, d), or (n, d, m) for m problems at once.
    """
    count, width, size, _ = band.shape
    sides = right.reshape(count, size, -1)
    last = -sides.shape[2]
    rows = np.zeros((count + width, size, width * size - last))
    rows[:count] = np.concatenate([band.swapaxes(1, 2).reshape(count, size, -1), sides], axis=-1)
    for index in range(count):
        row = rows[index]
        reduced = np.linalg.inv(row[:, :size]) @ row[:, size:]
        for below in range(1, width):
            update = row[:, below * size : (below + 1) * size].T @ reduced[:, (below - 1) * size :]
            rows[index + below, :, : (width - below) * size] -= update[:, :last]
            rows[index + below, :, last:] -= update[:, last:]
        row[:, size:] = reduced
    answer = np.zeros((count + width, *sides.shape[1:]))
    for index in reversed(range(count)):
        later = answer[index + 1 : index + width].reshape(-1, -last)
        answer[index] = rows[index, :, last:] - rows[index, :, size:last] @ later
    return answer[:count].reshape(right.shape)


class Spline:
    """A uniform cubic B-spline over some frames, with a knot every `spacing` of them."""

    def __init__(self, frames: int, spacing: int) -> None:
        self.spacing, self._frames, self._spans = spacing, frames, -(-frames // spacing)
        self.knots = self._spans + _ORDER - 1
        self._basis = _basis(np.arange(spacing) / spacing)

    def curve(self, knots: Array) -> Array:
        windows = np.lib.stride_tricks.sliding_window_view(knots, _ORDER, axis=0)
        return (windows @ self._basis).swapaxes(1, 2).reshape(-1, knots.shape[1])[: self._frames]

    def at(self, knots: Array, times: Array) -> Array:
        """The curve at fractional frames."""
        spans = np.minimum(times // self.spacing, self._spans - 1).astype(int)
        return np.einsum("kf,fkd->fd", _basis(times / self.spacing - spans), knots[spans[:, None] + np.arange(_ORDER)])

    def following(self, values: Array) -> Array:
        """Knots whose curve is near smooth values (frames, n)."""
        return values.take((np.arange(self.knots) - 1) * self.spacing, axis=0, mode="clip")

    def gathered(self, curvature: Array, slope: Array) -> tuple[Array, Array]:
        """The knots' banded normal equations, from each frame's own."""
        size = slope.shape[1]
        curvature, band = self._by_span(curvature), np.zeros((self.knots, _ORDER, size * size))
        for first, weights in enumerate(self._basis):
            band[first : first + self._spans, : _ORDER - first] += (weights * self._basis[first:]) @ curvature
        return band.reshape(self.knots, _ORDER, size, size), self.gradient(slope)

    def gradient(self, slope: Array) -> Array:
        """A sum's gradient by the knots, from its `slope` by each frame's values."""
        gradient, slope = np.zeros((self.knots, slope.shape[1])), self._by_span(slope)
        for first, weights in enumerate(self._basis):
            gradient[first : first + self._spans] += weights @ slope
        return gradient

    def _by_span(self, values: Array) -> Array:
        padded = np.pad(values.reshape(self._frames, -1), ((0, -self._frames % self.spacing), (0, 0)))
        return padded.reshape(self._spans, self.spacing, -1)


def effort_band(knots: int, weights: Sequence[float]) -> Array:
    """The band (knots, _ORDER) of a cost with these weights on the squares of size, speed, acceleration and jerk."""
    band = np.zeros((knots, _ORDER))
    for stencil, weight in zip(((1,), (1, -1), (1, -2, 1), (1, -3, 3, -1)), weights, strict=False):
        places = knots - len(stencil) + 1
        for first, value in enumerate(stencil):
            band[first : first + places, : len(stencil) - first] += weight * value * np.array(stencil[first:])
    return band


def band_times(band: Array, knots: Array) -> Array:
    product = band[:, :1] * knots
    for offset in range(1, _ORDER):
        product[:-offset] += band[:-offset, offset, None] * knots[offset:]
        product[offset:] += band[:-offset, offset, None] * knots[:-offset]
    return product


def _basis(t: Array) -> Array:
    return np.array([(1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, -3 * t**3 + 3 * t**2 + 3 * t + 1, t**3]) / 6
