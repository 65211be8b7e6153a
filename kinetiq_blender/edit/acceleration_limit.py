"""Taking the edge off the few frames on which a joint accelerates more than it may."""

import numpy as np

from ..constraints.effectors import freedoms_for, hold, stance_of
from ..motion.arrays import Array, length, unit
from ..motion.clip import Clip
from ..motion.resample import crop
from ..motion.signals import runs, widen
from ..refine.limbs import figure_for
from ..rigs.reparent import Reparented, from_places, places_of
from ..rigs.stance import leg_length
from ..solve.bspline import band_times, effort_band, solve_banded
from ..solve.goals.joints import Goal, Still
from ..solve.jacobians import Configuration, KinematicTree
from .pose_distance import accelerations, role_joints, strain

_EASE_S = 0.07
_MOST_STEPS = 25
_STEP_SHARES = 0.5 ** np.arange(7)
_LEAST_GAIN = 1e-3
_INFLUENCE_S = 0.25
# The solver aims below the limit, as it gives a little on every goal.
_AIM = 0.94
_TOLERANCE = 0.02
# A joint that is still in the clips may accelerate by this much, in leg lengths a second squared.
_UNFELT_LEGS_S2 = 2.0
# A planted foot gives a tenth of a millimetre, and a swinging one too little to reach the floor.
_PLANTED_GRIP, _SWINGING_GRIP = 80.0, 20.0


def eased(clip: Clip, usual: Array, first: int, last: int) -> Clip:
    """Frames `first` to `last`, changed the least that keeps each joint to its `usual` acceleration.

    Planted feet stay put. It is the clip itself if no joint exceeds that.
    """
    usual = np.maximum(usual, _UNFELT_LEGS_S2 * leg_length(clip.skeleton) / clip.fps**2)
    inside = np.zeros(clip.frames, bool)
    inside[first : last + 1] = True
    sharp = inside & (strain(accelerations(clip), usual) > 1)
    if not sharp.any():
        return clip
    reparented = Reparented(clip.skeleton)
    hung = reparented.apply(clip)
    rotations, places = hung.rotations.copy(), places_of(hung)
    for start, stop in runs(widen(widen(sharp, round(_INFLUENCE_S * clip.fps)) & inside, 2)):
        still = ~inside[start:stop]
        still[:2] |= start > 0
        still[-2:] |= stop < clip.frames
        solved = _solved(crop(hung, start, stop), usual, still)
        rotations[start:stop][~still], places[start:stop][~still] = solved.rotations[~still], places_of(solved)[~still]
    return reparented.restore(from_places(hung, rotations, places))


def _solved(clip: Clip, usual: Array, still: Array) -> Clip:
    """Gauss-Newton on a correction for each frame. The whole-body solver's goals cannot tie three frames together."""
    figure, frames = figure_for(clip, None), np.arange(clip.frames)
    joints, most = np.array(role_joints(clip.skeleton)), _AIM * usual
    sharp = joints[accelerations(clip).max(axis=0) > most]
    linkage = KinematicTree(clip, freedoms_for(figure, {*sharp.tolist(), *(foot.limb.end for foot in figure.feet)}))
    goals: list[Goal] = [Still(frames[still])]
    for foot in figure.feet:
        goals += hold(figure, clip, foot, np.where(stance_of(clip, foot), _PLANTED_GRIP, _SWINGING_GRIP))
    effort = effort_band(clip.frames, (1.0, (_EASE_S * clip.fps) ** 2))

    def cost(posture: Configuration) -> float:
        misses = (_excess(posture, joints, most)[0], *(goal.residuals(posture) for goal in goals))
        return float((posture.correction * band_times(effort, posture.correction)).sum()) + sum(
            float((each**2).sum()) for each in misses
        )

    posture = Configuration(linkage, np.zeros((clip.frames, len(linkage.joints))))
    for _ in range(_MOST_STEPS):
        band = effort[..., None, None] * np.eye(len(linkage.joints))
        slope = band_times(effort, posture.correction)
        for goal in goals:
            rows = goal.jacobian(posture)
            band[goal.frames, 0] += rows.swapaxes(1, 2) @ rows
            slope[goal.frames] += np.einsum("frn,fr->fn", rows, goal.residuals(posture))
        _add_excess(band, slope, posture, joints, most)
        step, before = solve_banded(band, -slope), cost(posture)
        tries = (Configuration(linkage, posture.correction + share * step) for share in _STEP_SHARES)
        if (better := next((each for each in tries if cost(each) < (1 - _LEAST_GAIN) * before), None)) is None:
            break
        posture = better
    return posture.clip


def _excess(posture: Configuration, joints: Array, most: Array) -> tuple[Array, Array]:
    """(frames - 2, joints) acceleration over the `most`, in tolerances, and its gradient."""
    pushes = np.diff(posture.pose.positions[:, joints], 2, axis=0)
    excess = np.maximum(length(pushes) / most - 1, 0.0) / _TOLERANCE
    return excess, unit(pushes) * ((excess > 0) / (most * _TOLERANCE))[..., None]


def _add_excess(band: Array, slope: Array, posture: Configuration, joints: Array, most: Array) -> None:
    """Add its normal equations, in place."""
    (excess, gradient), positions = _excess(posture, joints, most), posture.pose.positions
    frames, count, over = np.arange(len(positions)), len(excess), np.flatnonzero(excess.any(axis=0))
    if not len(over):
        return
    moves = np.stack([posture.point_jacobian(frames, joint, positions[:, joint]) for joint in joints[over]], axis=1)
    rows = [
        weight * np.einsum("fji,fjin->fjn", gradient[:, over], moves[lag : lag + count])
        for lag, weight in enumerate((1, -2, 1))
    ]
    for lag, own in enumerate(rows):
        slope[lag : lag + count] += np.einsum("fjn,fj->fn", own, excess[:, over])
        for gap, later in enumerate(rows[lag:]):
            band[lag : lag + count, gap] += own.swapaxes(1, 2) @ later
