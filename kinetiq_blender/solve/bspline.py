"""The curves that a correction can be: a cubic B-spline, or one value a frame."""

import numpy as np

from ..motion.arrays import Array

_ORDER = 4  # knots that shape each frame


class Spline:
    """A uniform cubic B-spline over some frames, with a knot every `spacing` of them."""

    span = 1  # the most frames that a goal's residual may depend on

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

    def fit(self, values: Array) -> Array:
        """Knots whose curve is near smooth values (frames, n)."""
        return values.take((np.arange(self.knots) - 1) * self.spacing, axis=0, mode="clip")

    def banded(self, hessian: Array, slope: Array) -> tuple[Array, Array]:
        """The knots' normal equations, from each frame's own."""
        size = slope.shape[1]
        hessian, band = self._by_span(hessian), np.zeros((self.knots, _ORDER, size * size))
        for first, weights in enumerate(self._basis):
            band[first : first + self._spans, : _ORDER - first] += (weights * self._basis[first:]) @ hessian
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


class PerFrame:
    """A knot on every frame, with no smoothing between them."""

    spacing, span = 1, 3

    def __init__(self, frames: int) -> None:
        self.knots = frames

    def curve(self, knots: Array) -> Array:
        return knots

    def banded(self, hessian: Array, gradient: Array) -> tuple[Array, Array]:
        return hessian, gradient


def _basis(t: Array) -> Array:
    return np.array([(1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, -3 * t**3 + 3 * t**2 + 3 * t + 1, t**3]) / 6
