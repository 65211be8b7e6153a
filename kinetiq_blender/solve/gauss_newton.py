"""The whole-body solver: damped Gauss-Newton over all frames at once.

It solves for a correction to the clip, not for the poses, and the correction is a cubic B-spline that pays for its
size, speed and acceleration. So the detail of the motion survives, and a goal on one frame is eased in and out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..motion.arrays import EPSILON, Array, length
from ..motion.clip import Clip
from .bspline import Spline, band_times, effort_band, solve_banded
from .goals.joints import Goal
from .jacobians import Configuration, Dof, KinematicTree

_LEAST_GAIN = 2e-4  # of the cost, for a step to be worth another
_FIRST_DAMPING = 1.0
_DAMPING_RISE, _DAMPING_FALL = 6.0, 0.4


@dataclass(frozen=True)
class SolveSettings:
    """A correction dies away within a few times `ease_s`, and holds no detail finer than `knot_s`."""

    ease_s: float = 0.2
    knot_s: float = 0.07
    most_steps: int = 60


def solve(clip: Clip, freedoms: Sequence[Dof], goals: Sequence[Goal], settings: SolveSettings) -> Clip:
    """The clip with the least correction that meets the goals. Its joints hang from the hips, at joint 0."""
    linkage, spline = KinematicTree(clip, freedoms), Spline(clip.frames, max(1, round(settings.knot_s * clip.fps)))
    ease = settings.ease_s * clip.fps / spline.spacing
    # A critically damped spring's cost, which is 1 for an eased bump 1 high.
    effort = effort_band(spline.knots, (1.0, 2 * ease**2, ease**4)) / (4 * ease)

    def tried(knots: Array) -> tuple[Configuration, float]:
        posture = Configuration(linkage, spline.curve(knots))
        return posture, float((knots * band_times(effort, knots)).sum()) + sum(_cost(goal, posture) for goal in goals)

    knots, damping = np.zeros((spline.knots, len(freedoms))), _FIRST_DAMPING
    posture, cost = tried(knots)
    band, gradient = spline.gathered(*_normal_equations(goals, posture))
    for _ in range(settings.most_steps):
        damped = band + ((1 + damping) * effort)[..., None, None] * np.eye(len(freedoms))
        step = solve_banded(damped, -gradient - band_times(effort, knots))
        new_posture, new_cost = tried(knots + step)
        if abs(cost - new_cost) <= _LEAST_GAIN * cost + EPSILON:
            return new_posture.clip
        if new_cost < cost:
            knots, posture, cost, damping = knots + step, new_posture, new_cost, damping * _DAMPING_FALL
            band, gradient = spline.gathered(*_normal_equations(goals, posture))
        else:
            damping = max(damping, _FIRST_DAMPING) * _DAMPING_RISE
    return posture.clip


def _cost(goal: Goal, posture: Configuration) -> float:
    """Huber's: quadratic up to the goal's strength, and linear beyond."""
    size = length(goal.residuals(posture))
    within = np.minimum(size, goal.strength)
    return float((within * (2 * size - within)).sum())


def _normal_equations(goals: Sequence[Goal], posture: Configuration) -> tuple[Array, Array]:
    frames, size = posture.correction.shape
    curvature, slope = np.zeros((frames, size, size)), np.zeros((frames, size))
    for goal in goals:
        residuals, jacobian = goal.residuals(posture), goal.jacobian(posture)
        weights = np.minimum(1.0, goal.strength / np.maximum(length(residuals), EPSILON))
        weighted = jacobian.swapaxes(1, 2) * weights[:, None, None]
        curvature[goal.frames] += weighted @ jacobian
        slope[goal.frames] += (weighted @ residuals[..., None])[..., 0]
    return curvature, slope
