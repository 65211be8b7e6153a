"""The whole-body solver: damped Gauss-Newton over all frames at once.

It solves for a correction to the clip, not for the poses, and the correction is a cubic B-spline that pays for its
size, speed and acceleration. So the detail of the motion survives, and a goal on one frame is eased in and out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...motion.arrays import EPSILON, Array, length
from ...motion.clip import Clip
from .goals import Goal
from .posture import Freedom, Linkage, Posture

_ORDER = 4  # knots that shape each frame
_LEAST_GAIN = 2e-4  # of the cost, for a step to be worth another
_FIRST_DAMPING = 1.0
_DAMPING_RISE, _DAMPING_FALL = 6.0, 0.4


@dataclass(frozen=True)
class SolveSettings:
    """A correction dies away within a few times `ease_s`, and holds no detail finer than `knot_s`."""

    ease_s: float = 0.2
    knot_s: float = 0.07
    most_steps: int = 60


def solve(clip: Clip, freedoms: Sequence[Freedom], goals: Sequence[Goal], settings: SolveSettings) -> Clip:
    """The clip with the least correction that meets the goals. Its joints hang from the hips, at joint 0."""
    linkage, spline = Linkage(clip, freedoms), _Spline(clip.frames, max(1, round(settings.knot_s * clip.fps)))
    effort = _effort(spline.knots, settings.ease_s * clip.fps / spline.spacing)

    def tried(knots: Array) -> tuple[Posture, float]:
        posture = Posture(linkage, spline.curve(knots))
        return posture, float((knots * _times(effort, knots)).sum()) + sum(_cost(goal, posture) for goal in goals)

    knots, damping = np.zeros((spline.knots, len(freedoms))), _FIRST_DAMPING
    posture, cost = tried(knots)
    band, gradient = spline.gathered(*_normal_equations(goals, posture))
    for _ in range(settings.most_steps):
        damped = band + ((1 + damping) * effort)[..., None, None] * np.eye(len(freedoms))
        step = solve_banded(damped, -gradient - _times(effort, knots))
        new_posture, new_cost = tried(knots + step)
        if abs(cost - new_cost) <= _LEAST_GAIN * cost + EPSILON:
            return new_posture.clip
        if new_cost < cost:
            knots, posture, cost, damping = knots + step, new_posture, new_cost, damping * _DAMPING_FALL
            band, gradient = spline.gathered(*_normal_equations(goals, posture))
        else:
            damping = max(damping, _FIRST_DAMPING) * _DAMPING_RISE
    return posture.clip


def solve_banded(band: Array, right: Array) -> Array:
    """x (n, d) for a symmetric positive definite matrix whose block (i, i + k) is band[i, k], of (n, width, d, d)."""
    count, width, size, _ = band.shape
    rows = np.zeros((count + width, size, width * size + 1))
    rows[:count] = np.concatenate([band.swapaxes(1, 2).reshape(count, size, -1), right[..., None]], axis=-1)
    for index in range(count):
        row = rows[index]
        reduced = np.linalg.inv(row[:, :size]) @ row[:, size:]
        for below in range(1, width):
            update = row[:, below * size : (below + 1) * size].T @ reduced[:, (below - 1) * size :]
            rows[index + below, :, : (width - below) * size] -= update[:, :-1]
            rows[index + below, :, -1] -= update[:, -1]
        row[:, size:] = reduced
    answer = np.zeros((count + width, size))
    for index in reversed(range(count)):
        answer[index] = rows[index, :, -1] - rows[index, :, size:-1] @ answer[index + 1 : index + width].ravel()
    return answer[:count]


class _Spline:
    """A uniform cubic B-spline over some frames, with a knot every `spacing` of them."""

    def __init__(self, frames: int, spacing: int) -> None:
        self.spacing, self._frames, self._spans = spacing, frames, -(-frames // spacing)
        self.knots = self._spans + _ORDER - 1
        t = np.arange(spacing) / spacing
        self._basis = np.array([(1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, -3 * t**3 + 3 * t**2 + 3 * t + 1, t**3]) / 6

    def curve(self, knots: Array) -> Array:
        windows = np.lib.stride_tricks.sliding_window_view(knots, _ORDER, axis=0)
        return (windows @ self._basis).swapaxes(1, 2).reshape(-1, knots.shape[1])[: self._frames]

    def gathered(self, curvature: Array, slope: Array) -> tuple[Array, Array]:
        """The knots' banded normal equations, from each frame's own."""
        size = slope.shape[1]
        curvature, slope = self._by_span(curvature), self._by_span(slope)
        band, gradient = np.zeros((self.knots, _ORDER, size * size)), np.zeros((self.knots, size))
        for first, weights in enumerate(self._basis):
            gradient[first : first + self._spans] += weights @ slope
            band[first : first + self._spans, : _ORDER - first] += (weights * self._basis[first:]) @ curvature
        return band.reshape(self.knots, _ORDER, size, size), gradient

    def _by_span(self, values: Array) -> Array:
        padded = np.pad(values.reshape(self._frames, -1), ((0, -self._frames % self.spacing), (0, 0)))
        return padded.reshape(self._spans, self.spacing, -1)


def _effort(knots: int, ease: float) -> Array:
    """The band (knots, _ORDER) of a critically damped spring's cost, which is 1 for an eased bump 1 high."""
    band = np.zeros((knots, _ORDER))
    for stencil, weight in (((1,), 1.0), ((1, -1), 2 * ease**2), ((1, -2, 1), ease**4)):
        places = knots - len(stencil) + 1
        for first, value in enumerate(stencil):
            band[first : first + places, : len(stencil) - first] += weight * value * np.array(stencil[first:])
    return band / (4 * ease)


def _times(band: Array, knots: Array) -> Array:
    product = band[:, :1] * knots
    for offset in range(1, _ORDER):
        product[:-offset] += band[:-offset, offset, None] * knots[offset:]
        product[offset:] += band[:-offset, offset, None] * knots[:-offset]
    return product


def _cost(goal: Goal, posture: Posture) -> float:
    """Huber's: quadratic up to the goal's strength, and linear beyond."""
    size = length(goal.residuals(posture))
    within = np.minimum(size, goal.strength)
    return float((within * (2 * size - within)).sum())


def _normal_equations(goals: Sequence[Goal], posture: Posture) -> tuple[Array, Array]:
    frames, size = posture.correction.shape
    curvature, slope = np.zeros((frames, size, size)), np.zeros((frames, size))
    for goal in goals:
        residuals, jacobian = goal.residuals(posture), goal.jacobian(posture)
        weights = np.minimum(1.0, goal.strength / np.maximum(length(residuals), EPSILON))
        weighted = jacobian.swapaxes(1, 2) * weights[:, None, None]
        curvature[goal.frames] += weighted @ jacobian
        slope[goal.frames] += (weighted @ residuals[..., None])[..., 0]
    return curvature, slope
