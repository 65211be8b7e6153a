"""Taking the edge off the few frames on which a joint accelerates more than it may, with the whole-body solver."""

from dataclasses import dataclass

import numpy as np

from ..direct.reaching import freedoms_for, hold
from ..motion.arrays import Array, length, unit
from ..motion.clip import Clip
from ..motion.filters import runs
from ..motion.resample import crop
from ..refine.curves import widen
from ..refine.figure import figure_for
from ..rigs.stance import leg_length
from ..solve.whole_body.goals import Goal, Still
from ..solve.whole_body.posture import Posture
from ..solve.whole_body.solver import SolveSettings, solve
from .likeness import accelerations, role_joints, strain
from .rehung import Rehung, from_places, places_of

_SETTINGS = SolveSettings(ease_s=0.05, knot_s=0.0, most_steps=25)
_INFLUENCE_S = 0.25
# The solver aims below the limit, as it gives a little on every goal.
_AIM = 0.94
_TOLERANCE = 0.02
_WATCHED_FROM = 0.7
# A joint that is still in the clips may accelerate by this much, in leg lengths a second squared.
_UNFELT_LEGS_S2 = 2.0
_GRIP = 40.0  # so that a planted foot gives a fraction of a millimetre


@dataclass(frozen=True, eq=False)
class _Gentle:
    """No joint accelerates by more than its `most`, in metres a frame squared.

    An acceleration depends on three frames, and a goal's rows on one, so each frame has a row for all three.
    """

    joints: Array
    most: Array
    frames: Array
    strength: float = np.inf

    def residuals(self, posture: Posture) -> Array:
        return np.concatenate(self._thrice(self._excess(posture)[0]), axis=1)

    def jacobian(self, posture: Posture) -> Array:
        positions = posture.pose.positions
        moves = np.stack([posture.point_jacobian(self.frames, each, positions[:, each]) for each in self.joints], 1)
        slopes = zip((1, -2, 1), self._thrice(self._excess(posture)[1]), strict=True)
        return np.concatenate([weight * np.einsum("fji,fjin->fjn", slope, moves) for weight, slope in slopes], axis=1)

    def _excess(self, posture: Posture) -> tuple[Array, Array]:
        """(frames - 2, joints) in tolerances, and how it grows with the acceleration."""
        pushes = np.diff(posture.pose.positions[:, self.joints], 2, axis=0)
        excess = np.maximum(length(pushes) / self.most - 1, 0.0) / _TOLERANCE
        return excess, unit(pushes) * ((excess > 0) / (self.most * _TOLERANCE))[..., None]

    def _thrice(self, values: Array) -> list[Array]:
        rest = [(0, 0)] * (values.ndim - 1)
        return [np.pad(values, [(before, 2 - before), *rest]) for before in range(3)]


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
    rehung = Rehung(clip.skeleton)
    hung = rehung.take(clip)
    rotations, places = hung.rotations.copy(), places_of(hung)
    for start, stop in runs(widen(widen(sharp, round(_INFLUENCE_S * clip.fps)) & inside, 2)):
        still = ~inside[start:stop]
        still[:2] |= start > 0
        still[-2:] |= stop < clip.frames
        solved = _solved(crop(hung, start, stop), usual, still)
        rotations[start:stop][~still], places[start:stop][~still] = solved.rotations[~still], places_of(solved)[~still]
    return rehung.give_back(from_places(hung, rotations, places))


def _solved(clip: Clip, usual: Array, still: Array) -> Clip:
    figure, frames = figure_for(clip, None), np.arange(clip.frames)
    watched = accelerations(clip).max(axis=0) > _WATCHED_FROM * usual
    joints, most = np.array(role_joints(clip.skeleton))[watched], _AIM * usual[watched]
    goals: list[Goal] = [Still(frames[still]), _Gentle(joints, most, frames)]
    goals += [goal for foot in figure.feet for goal in hold(figure, clip, foot, np.full(clip.frames, _GRIP))]
    return solve(
        clip, freedoms_for(figure, {*joints.tolist(), *(foot.limb.end for foot in figure.feet)}), goals, _SETTINGS
    )
