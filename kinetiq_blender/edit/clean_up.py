"""What follows an edit: planted feet are put back, and limbs are brought out of the body."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..mesh_aware.run import Subject, fit_surfaces
from ..mesh_aware.solve import ProgressCallback
from ..motion import quat
from ..motion.arrays import Array, length
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.signals import bridge, envelope, inside, smoothstep, widen
from ..motion.surface import Body
from ..refine.ground_query import NEAR_FLOOR_M, GroundQuery, Stances
from ..refine.limbs import Extremity, Foot
from ..refine.passes.foot_lock import longest_span, lower_to_reach, reach_softly
from ..refine.rest import on_own_rest
from ..refine.settings import PenetrationSettings
from ..rigs.anatomy import anatomy_of
from ..rigs.body_parts import PARTS, joints_of_roles
from ..solve.two_bone_ik import reach, turn
from .declaration import Edited
from .scope import EditScope

_UNMOVED = 1e-5
_RELEASE_S = 0.3
_LIFT_S, _LANDING_S = 0.08, 0.035
_SWING_M = 0.04
_GRAZE_M = 0.003
_ROUNDS, _MARGIN = 3, 1.1
_HELD = "The {} had to bend to stay planted, though it is not among the parts."


def keep_planted(before: Clip, after: Clip, body: Body | None, scope: EditScope, free: Array | None = None) -> Edited:
    """An edited clip with its hands and feet where they were while planted, and no part deeper in the floor.

    An arm whose shoulder is among the `free` joints has other work, and lets go.
    """
    if not moved_joints(before, after).any():
        return after, ()
    standing, query, was = scope.query_for(before, body)
    pose = world_pose(on_own_rest(after, before, standing))
    limbs = [each for each in query.figure.extremities if np.abs(_way_back(pose, was, each)).max() > _UNMOVED]
    limbs = [each for each in limbs if isinstance(each, Foot) or query.comes_low(each.points, was)]
    stances = stances_of(query, was, limbs, scope.contacts(before, body) if limbs else {})
    limbs = [
        each
        for each in limbs
        if isinstance(each, Foot) or (stances[each.role].any() and (free is None or not free[each.limb.upper]))
    ]
    goal = pose.copy()
    for each in limbs:
        known = stances[each.role] | (scope.weights == 0)
        back = bridge(_way_back(pose, was, each), known, _RELEASE_S * before.fps)
        turn(goal, each.limb.end_joints, each.limb.end, quat.from_rotvec(back[:, 3:]))
        goal.positions[:, each.limb.end_joints] += back[:, None, :3]
    if limbs:
        place_ends(query, pose, was, goal, limbs, stances, scope)
    edited = _above_ground(query, standing, with_pose(replace(after, skeleton=standing.skeleton), pose), scope)
    unchosen = [each for each in limbs if not (scope.joints[each.limb.joints].any() or isinstance(each, Foot))]
    return on_own_rest(edited, standing, before), [_HELD.format(f"{each.side} arm") for each in unchosen]


def stances_of(query: GroundQuery, pose: Pose, limbs: Sequence[Extremity], contacts: Mapping[str, Array]) -> Stances:
    """With the frames on which a foot touches the ground as it lands or leaves."""
    stances, frames = {}, len(pose.positions)
    for each in limbs:
        stance, is_low = (
            each.stance(contacts, frames),
            query.lowest(each.points, pose) < NEAR_FLOOR_M * query.figure.size,
        )
        stances[each.role] = stance | (widen(stance, max(1, round(_LANDING_S * query.fps))) & is_low)
    return stances


def _above_ground(query: GroundQuery, before: Clip, after: Clip, scope: EditScope) -> Clip:
    """The edit gives way wherever it would push the trunk, a knee or an arm into the ground."""
    figure, was, frames = query.figure, world_pose(before), before.frames
    parts = (figure.torso, *(foot.knee for foot in figure.feet), *(points for points, _ in figure.arm_parts))
    for _ in range(_ROUNDS):
        pose, undone = world_pose(after), np.zeros(frames)
        for points in (each for each in parts if query.comes_low(each, pose)):
            then, now = query.lowest(points, was), query.lowest(points, pose)
            sunk = np.minimum(then, 0.0) - _GRAZE_M * figure.size - now
            undone = np.maximum(undone, np.maximum(sunk, 0.0) / np.maximum(then - now, _UNMOVED))
        if not undone.any():
            break
        shares = 1 - np.minimum(_MARGIN * envelope(undone, _RELEASE_S * query.fps), 1.0)
        after = replace(scope, weights=shares).blend(before, after, every_joint=True)
    return after


def place_ends(
    query: GroundQuery,
    pose: Pose,
    was: Pose,
    goal: Pose,
    limbs: Sequence[Extremity],
    stances: Stances,
    scope: EditScope,
) -> None:
    """Bring hands and feet to where `goal` has them, in place. If the hips may move, they come down to let them.

    A planted one is as high above the ground as it `was`, and a swinging one clears the ground as well as it did.
    """
    given, figure = pose.copy(), query.figure
    targets, spans = [goal.positions[:, each.limb.end] for each in limbs], [longest_span(was, e.limb) for e in limbs]
    if scope.moves_body(figure):
        lower_to_reach(query, pose, list(limbs), targets, spans, stances)
        pose.positions[:] += (given.positions - pose.positions) * (1 - smoothstep(scope.weights, 0, 0.3))[:, None, None]
    for each, target, span in zip(limbs, targets, spans, strict=True):
        limb, stance = each.limb, stances[each.role]
        reach_softly(query, pose, limb, target, span, stance)
        spin = quat.multiply(goal.rotations[:, limb.end], quat.inverse(pose.rotations[:, limb.end]))
        turn(pose, limb.end_joints, limb.end, spin)
        move = bridge(_skin_error(query, each, pose, was, target), stance, _LIFT_S * query.fps)
        least = np.minimum(query.lowest(each.points, was), _SWING_M * figure.size)
        sunk = np.maximum(least - query.lowest(each.points, pose) - move[:, 1], 0.0)
        move[:, 1] += np.maximum(envelope(sunk, _LIFT_S * query.fps) * inside(~stance, _LIFT_S * query.fps), sunk)
        reach(pose, limb, pose.positions[:, limb.end] + move)
    outside = scope.weights == 0
    pose.rotations[outside], pose.positions[outside] = given.at(outside)


def _skin_error(query: GroundQuery, extremity: Extremity, pose: Pose, was: Pose, target: Array) -> Array:
    """(frames, 3) the move that puts the lowest skin where the target would carry it. It may follow the shin."""
    then, now = extremity.points.place(was), extremity.points.place(pose)
    heights = query.above_ground(then)
    weights = np.exp((heights.min(axis=1, keepdims=True) - heights) / (_GRAZE_M * query.figure.size))
    move = np.einsum("fp,fpi->fi", weights / weights.sum(axis=1, keepdims=True), then - now)
    move += target - was.positions[:, extremity.limb.end]
    move[:, 1] = heights.min(axis=1) - query.above_ground(now).min(axis=1)
    return move


def clear_body(
    before: Clip,
    after: Clip,
    body: Body | None,
    scope: EditScope,
    settings: PenetrationSettings,
    progress: ProgressCallback | None = None,
) -> Edited:
    """An edited clip with its limbs outside the body. Only chosen joints give, of those that the edit has moved."""
    free = moved_joints(before, after) & scope.joints
    if body is None or not free[anatomy_of(after.skeleton).joints].any():
        return after, ()
    names = tuple(name for name, is_free in zip(after.skeleton.names, free, strict=True) if is_free)
    # An edit may reach beyond its range, as an arm does for what it picks up.
    changed = np.r_[scope.first, scope.last, np.flatnonzero(_moves(before, after).max(axis=1) > _UNMOVED)]
    passes = replace(scope.passes, frames=(int(changed.min()), int(changed.max())), joints=names)
    planted = replace(after, contacts=scope.contacts(after, body))
    ((cleared, notes),) = fit_surfaces([Subject(planted, body, passes, pinned=scope.pinned)], settings, progress)
    if cleared is planted:
        return after, notes
    # The solver takes an arm as a whole. So it does a leg, which must stay planted.
    kept = scope.joints | joints_of_roles(after.skeleton, PARTS["legs"])
    whole_range = replace(scope, weights=np.ones(after.frames), joints=kept)
    return whole_range.blend(after, replace(cleared, contacts=after.contacts)), notes


def moved_joints(before: Clip, after: Clip) -> Array:
    """Flags (joints,) for those that are ever turned or placed otherwise in the world."""
    return _moves(before, after).max(axis=0) > _UNMOVED


def _moves(before: Clip, after: Clip) -> Array:
    was, now = world_pose(before), world_pose(after)
    turns = quat.angle(quat.multiply(now.rotations, quat.inverse(was.rotations)))
    return np.maximum(turns, length(now.positions - was.positions))


def _way_back(pose: Pose, was: Pose, extremity: Extremity) -> Array:
    """(frames, 6) the move and the turn that take a hand or a foot to where it was."""
    end = extremity.limb.end
    spin = quat.to_rotvec(quat.multiply(was.rotations[:, end], quat.inverse(pose.rotations[:, end])))
    return np.hstack([was.positions[:, end] - pose.positions[:, end], spin])
