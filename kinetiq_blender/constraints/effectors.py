"""Bring single joints to their targets with the full-body solver, while planted feet stay where they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..edit.full_body_ik import dofs_for, hold, ranges
from ..motion import quat
from ..motion.arrays import EPSILON, Array, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import with_pose, world_pose, world_rotations
from ..motion.resample import crop
from ..motion.signals import ease_through, inside, widen
from ..motion.surface import Body
from ..physics.balance_goal import BalanceGoal
from ..physics.support import Supported
from ..refine.limbs import Figure, Foot, figure_for
from ..refine.metrics import SHORTEST_FRAMES
from ..refine.settings import RefineSettings
from ..rigs.reparent import from_places, places_of
from ..rigs.roles import LEG
from ..solve.gauss_newton import SolveSettings, solve
from ..solve.goals.joints import FixedFrames, Goal, HingeLimit, PositionGoal, RotationGoal, flexion_of
from ..solve.jacobians import Configuration, KinematicTree
from ..solve.two_bone_ik import bones, reach, turn
from .intent import intent_of
from .types import Constraint, GroundPath, JointTarget, KeyPoses, frames_of, within

_SETTINGS = SolveSettings()
# A target changes nothing further from it than this.
_INFLUENCE_S = 1.2

# Tolerances are for the standard figure. Strengths are such that the body bends far for a target, but does not break.
_TARGET_M, _TARGET_STRENGTH = 0.002, 0.25
_TARGET_RAD, _TURN_STRENGTH = 0.01, 0.5
_ON_PATH_M = 0.01
_EASY_SPAN, _LEAST_EXTENSION_M, _ELBOW_EASE_S = 0.96, 0.03, 0.1
_LEAST_SWING_RAD, _SWING_SHARE = np.radians(25), 0.9
_TOLD_S = 0.4
_STRAIGHTEST_RAD, _MOST_BENT_RAD, _BEND_RAD = np.radians([4, 150, 2])


def balance_for(clip: Clip, body: Body | None, constraints: Sequence[Constraint]) -> BalanceGoal | None:
    """Where the hips or a leg are told where to be, that says how the body stands."""
    legs = {joint for role, joint in clip.skeleton.roles.items() if role == "hips" or role.endswith(LEG)}
    targets = [each for each in constraints if isinstance(each, JointTarget)]
    told = target_frames([clip.skeleton.names[joint] for joint in legs], targets, clip.frames)
    reaching = frames_of([each for each in targets if each.positions is not None], clip.frames) & ~told
    if not reaching.any() or clip.frames < SHORTEST_FRAMES:
        return None
    intent = intent_of(clip)
    intent.leans[:] |= widen(told, round(_TOLD_S * clip.fps))
    supported = Supported.of(clip, body, RefineSettings(), intent)
    # The masses are those of a standing rest pose, which the clip's own need not be.
    turns = quat.multiply(quat.inverse(world_rotations(clip.skeleton, clip.rotations[0])), supported.pose.rotations[0])
    return replace(BalanceGoal.of(supported, reaching), masses=supported.masses.turned(turns))


def reach_targets(
    clip: Clip, constraints: Sequence[Constraint], release_s: float, balance: BalanceGoal | None = None
) -> Clip:
    """The clip is on a reparented skeleton. It already meets the key poses and paths, and goes on meeting them.

    A planted limb that has a target of its own is let go within `release_s` of it.
    Without a `balance`, the body has a person's masses.
    """
    targets = [each for each in constraints if isinstance(each, JointTarget)]
    if not targets:
        return clip
    figure, balance = figure_for(clip, None), balance or balance_for(clip, None, targets)
    wanted, posed, on_path = (frames_of(constraints, clip.frames, kind) for kind in (JointTarget, KeyPoses, GroundPath))
    clip = _arms_first(figure, clip, targets, posed)
    rotations, places = clip.rotations.copy(), places_of(clip)
    for start, stop, still in ranges(widen(wanted, round(_INFLUENCE_S * clip.fps)), posed):
        near = [part for target in targets if (part := within(target, start, stop))]
        more = [balance.within(start, stop)] if balance else []
        solved = _solved(figure, crop(clip, start, stop), near, still, on_path[start:stop], release_s, more)
        rotations[start:stop], places[start:stop] = solved.rotations, places_of(solved)
    return from_places(clip, rotations, places)


def target_frames(names: Sequence[str], targets: Sequence[JointTarget], frames: int) -> Array:
    """Flags for the frames on which any of the named joints has a target."""
    flags = np.zeros(frames, bool)
    for target in targets:
        flags[target.frames] |= target.joint in names
    return flags


def _arms_first(figure: Figure, clip: Clip, targets: Sequence[JointTarget], posed: Array) -> Clip:
    """Straighten each arm and swing it most of the way to its hand's targets.

    The solver shares a long way out among all joints, so it would leave the arm bent and tilt the body after the hand.
    """
    names, pose, is_changed = clip.skeleton.names, world_pose(clip), False
    for hand in figure.hands:
        limb, (upper, lower) = hand.limb, bones(pose, hand.limb)
        shoulder, arm = pose.positions[:, limb.upper], upper + lower
        held = posed | target_frames([names[limb.middle]], targets, clip.frames)
        held |= hand.stance(clip.contacts, clip.frames)
        wanted, known = arm.copy(), held.copy()
        for target in targets:
            if target.joint == names[limb.end] and target.positions is not None:
                wanted[target.frames], known[target.frames] = target.positions - shoulder[target.frames], True
        wanted[held] = arm[held]
        spare = np.maximum(_EASY_SPAN * (length(upper) + length(lower)) - length(arm), EPSILON)
        more, swings = np.clip(length(wanted) - length(arm), 0.0, spare), quat.to_rotvec(quat.between(arm, wanted))
        swings = unit(swings) * _SWING_SHARE * np.maximum(length(swings) - _LEAST_SWING_RAD, 0.0)[:, None]
        if more.max() > _LEAST_EXTENSION_M * figure.leg_scale or swings.any():
            shares = np.clip(ease_through((more / spare)[:, None], known, _ELBOW_EASE_S * clip.fps), 0.0, 1.0)
            forearm = pose.rotations[:, limb.middle].copy()
            reach(pose, limb, shoulder + arm + unit(arm) * shares * spare[:, None])
            turn(pose, limb.end_joints, limb.end, quat.multiply(pose.rotations[:, limb.middle], quat.inverse(forearm)))
            swings = ease_through(swings, known, _SETTINGS.ease_s * clip.fps)
            turn(pose, limb.joints, limb.upper, quat.from_rotvec(swings))
            is_changed = True
    return with_pose(clip, pose) if is_changed else clip


def _solved(
    figure: Figure,
    clip: Clip,
    targets: Sequence[JointTarget],
    still: Array,
    on_path: Array,
    release_s: float,
    more: Sequence[Goal],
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
    goals: list[Goal] = [FixedFrames(frames[still]), *more]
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
