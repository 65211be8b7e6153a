"""Smoothing the few frames on which a joint accelerates more than it may."""

import numpy as np

from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.resample import crop
from ..motion.signals import widen
from ..refine.limbs import figure_for
from ..rigs.reparent import Reparented, from_places, places_of
from ..rigs.stance import leg_length
from ..solve.gauss_newton import SolveSettings, solve
from ..solve.goals.joints import AccelerationLimit, FixedFrames, Goal
from .full_body_ik import dofs_for, hold, ranges
from .pose_distance import acceleration_ratio, accelerations, role_joints

_SETTINGS = SolveSettings(ease_s=0.07, per_frame=True, most_steps=25, least_gain=1e-3, halvings=6, damping=0.0)
_INFLUENCE_S = 0.25
# The solver aims below the limit, as it gives a little on every goal.
_AIM = 0.94
_TOLERANCE = 0.02
# A joint that is still in the clips may accelerate by this much, in leg lengths a second squared.
_LEAST_LIMIT_LEGS_S2 = 2.0
# A planted foot gives a tenth of a millimetre, and a swinging one too little to reach the floor.
_PLANTED_WEIGHT, _SWINGING_WEIGHT = 80.0, 20.0


def limit_acceleration(clip: Clip, usual: Array, first: int, last: int) -> Clip:
    """Frames `first` to `last`, changed the least that keeps each joint to its `usual` acceleration.

    Planted feet stay put. It is the clip itself if no joint exceeds that.
    """
    usual = np.maximum(usual, _LEAST_LIMIT_LEGS_S2 * leg_length(clip.skeleton) / clip.fps**2)
    inside = np.zeros(clip.frames, bool)
    inside[first : last + 1] = True
    sharp = inside & (acceleration_ratio(accelerations(clip), usual) > 1)
    if not sharp.any():
        return clip
    reparented = Reparented(clip.skeleton)
    on_tree = reparented.apply(clip)
    rotations, places = on_tree.rotations.copy(), places_of(on_tree)
    for start, stop, still in ranges(widen(widen(sharp, round(_INFLUENCE_S * clip.fps)) & inside, 2), ~inside):
        solved = _solved(crop(on_tree, start, stop), usual, still)
        rotations[start:stop][~still], places[start:stop][~still] = solved.rotations[~still], places_of(solved)[~still]
    return reparented.restore(from_places(on_tree, rotations, places))


def _solved(clip: Clip, usual: Array, still: Array) -> Clip:
    figure, frames = figure_for(clip, None), np.arange(clip.frames)
    joints, most = np.array(role_joints(clip.skeleton)), _AIM * usual
    sharp = joints[accelerations(clip).max(axis=0) > most]
    dofs = dofs_for(figure, {*sharp.tolist(), *(foot.limb.end for foot in figure.feet)})
    goals: list[Goal] = [FixedFrames(frames[still]), AccelerationLimit(joints, frames[:-2], most, _TOLERANCE)]
    for foot in figure.feet:
        weight = np.where(foot.stance(clip.contacts, clip.frames), _PLANTED_WEIGHT, _SWINGING_WEIGHT)
        goals += hold(figure, clip, foot, weight)
    return solve(clip, dofs, goals, _SETTINGS)
