"""Bring single joints to their targets with the full-body solver, while planted feet stay where they are."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..edit.full_body_ik import dofs_for, hold, ranges
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.resample import crop
from ..motion.signals import inside, widen
from ..refine.limbs import Figure, Foot, figure_for
from ..rigs.reparent import from_places, places_of
from ..solve.gauss_newton import SolveSettings, solve
from ..solve.goals.joints import FixedFrames, Goal, HingeLimit, PositionGoal, RotationGoal, flexion_of
from ..solve.jacobians import Configuration, KinematicTree
from .types import Constraint, GroundPath, JointTarget, KeyPoses, frames_of, within

_SETTINGS = SolveSettings()
# A target changes nothing further from it than this.
_INFLUENCE_S = 1.2

# Tolerances are for the standard figure. Strengths are such that the body bends far for a target, but does not break.
_TARGET_M, _TARGET_STRENGTH = 0.002, 0.25
_TARGET_RAD, _TURN_STRENGTH = 0.01, 0.5
_ON_PATH_M = 0.01
_STRAIGHTEST_RAD, _MOST_BENT_RAD, _BEND_RAD = np.radians([4, 150, 2])


def reach_targets(clip: Clip, constraints: Sequence[Constraint], release_s: float) -> Clip:
    """The clip is on a reparented skeleton. It already meets the key poses and paths, and goes on meeting them.

    A planted limb that has a target of its own is let go within `release_s` of it.
    """
    targets = [each for each in constraints if isinstance(each, JointTarget)]
    if not targets:
        return clip
    figure = figure_for(clip, None)
    wanted, posed, on_path = (frames_of(constraints, clip.frames, kind) for kind in (JointTarget, KeyPoses, GroundPath))
    rotations, places = clip.rotations.copy(), places_of(clip)
    for start, stop, still in ranges(widen(wanted, round(_INFLUENCE_S * clip.fps)), posed):
        near = [part for target in targets if (part := within(target, start, stop))]
        solved = _solved(figure, crop(clip, start, stop), near, still, on_path[start:stop], release_s)
        rotations[start:stop], places[start:stop] = solved.rotations, places_of(solved)
    return from_places(clip, rotations, places)


def target_frames(names: Sequence[str], targets: Sequence[JointTarget], frames: int) -> Array:
    """Flags for the frames on which any of the named joints has a target."""
    flags = np.zeros(frames, bool)
    for target in targets:
        flags[target.frames] |= target.joint in names
    return flags


def _solved(
    figure: Figure, clip: Clip, targets: Sequence[JointTarget], still: Array, on_path: Array, release_s: float
) -> Clip:
    skeleton = clip.skeleton
    held = [
        each for each in figure.extremities if isinstance(each, Foot) or each.stance(clip.contacts, clip.frames).any()
    ]
    ends = {skeleton.names.index(target.joint) for target in targets} | {each.limb.end for each in held}
    turned = {skeleton.names.index(target.joint) for target in targets if target.rotations is not None}
    dofs = dofs_for(figure, ends, turned)
    now = Configuration(KinematicTree(clip, dofs), np.zeros((clip.frames, len(dofs))))
    frames = np.arange(clip.frames)
    goals: list[Goal] = [FixedFrames(frames[still])]
    goals.append(PositionGoal(0, frames[on_path], clip.root[on_path], _ON_PATH_M * figure.leg_scale, axes=(0, 2)))
    goals += [goal for target in targets for goal in _target_goals(figure, target, clip.fps)]
    for extremity in held:
        names = [skeleton.names[joint] for joint in extremity.limb.joints]
        directed = target_frames(names, targets, clip.frames)
        goals += hold(figure, clip, extremity, inside(~directed, release_s * clip.fps) ** 4)
    for limb in (each.limb for each in figure.extremities):
        if any(dof.joint == limb.middle for dof in dofs):
            flexion = flexion_of(now, limb)[0]
            least, most = np.minimum(flexion, _STRAIGHTEST_RAD), np.maximum(flexion, _MOST_BENT_RAD)
            free = ~target_frames([skeleton.names[limb.middle]], targets, clip.frames)
            goals.append(HingeLimit(limb, frames[free], least[free], most[free], _BEND_RAD))
    return solve(clip, dofs, goals, _SETTINGS)


def _target_goals(figure: Figure, target: JointTarget, fps: float) -> Iterator[Goal]:
    names, frames, span = figure.skeleton.names, target.frames, _SETTINGS.ease_s * fps
    # Neighbouring frames pull together, so they share their strength.
    share = 1 / np.sqrt(np.searchsorted(frames, frames + span, "right") - np.searchsorted(frames, frames - span))
    joint = names.index(target.joint)
    if target.positions is not None:
        yield PositionGoal(joint, frames, target.positions, _TARGET_M * figure.leg_scale, _TARGET_STRENGTH * share)
    if target.rotations is not None:
        above = None if target.relative_to is None else names.index(target.relative_to)
        yield RotationGoal(joint, frames, target.rotations, _TARGET_RAD, _TURN_STRENGTH * share, above)
