"""What follows an edit: planted feet are put back, and limbs are brought out of the body."""

from dataclasses import replace

import numpy as np

from ..mesh_aware.run import Subject, fit_surfaces
from ..mesh_aware.solve import ProgressCallback
from ..motion import quat
from ..motion.arrays import UP, Array, length
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.signals import bridge, envelope
from ..motion.surface import Body
from ..refine.ground_query import GroundQuery
from ..refine.limbs import Extremity, Foot
from ..refine.metrics import detect_contacts
from ..refine.passes.foot_lock import longest_span, lower_to_reach
from ..refine.rest import on_own_rest, query_for
from ..refine.settings import PenetrationSettings
from ..rigs.anatomy import anatomy_of
from ..solve.two_bone_ik import reach, turn
from .declaration import Edited
from .scope import EditScope

_UNMOVED = 1e-7
_RELEASE_S = 0.3
_LIFT_S = 0.08
_HELD = "The {} had to bend to stay planted, though it is not among the parts."


def keep_planted(before: Clip, after: Clip, body: Body | None, scope: EditScope) -> Edited:
    """An edited clip with its hands and feet where they were while planted, and its feet no deeper in the floor."""
    if not moved_joints(before, after).any():
        return after, ()
    standing, query, was = query_for(before, body, scope.passes.ground)
    pose = world_pose(on_own_rest(after, before, standing))
    limbs = [each for each in query.figure.extremities if np.abs(_way_back(pose, was, each)).max() > _UNMOVED]
    contacts = before.contacts or (detect_contacts(before, body, scope.passes) if limbs else {})
    stances = {each.role: each.stance(contacts, before.frames) for each in limbs}
    if not (limbs := [each for each in limbs if isinstance(each, Foot) or stances[each.role].any()]):
        return after, ()
    goal = Pose(*map(np.array, pose))
    for each in limbs:
        known = stances[each.role] | (scope.weights == 0)
        back = bridge(_way_back(pose, was, each), known, _RELEASE_S * before.fps)
        turn(goal, each.limb.end_joints, each.limb.end, quat.from_rotvec(back[:, 3:]))
        goal.positions[:, each.limb.end_joints] += back[:, None, :3]
    place_ends(query, pose, was, goal, limbs, stances, scope)
    unchosen = [each for each in limbs if not (scope.joints[each.limb.joints].any() or isinstance(each, Foot))]
    result = on_own_rest(with_pose(replace(after, skeleton=standing.skeleton), pose), standing, before)
    return result, [_HELD.format(f"{each.side} arm") for each in unchosen]


def place_ends(
    query: GroundQuery,
    pose: Pose,
    was: Pose,
    goal: Pose,
    limbs: list[Extremity],
    stances: dict[str, Array],
    scope: EditScope,
) -> None:
    """Bring hands and feet to where `goal` has them, in place. If the hips may move, they come down to let them."""
    targets, in_range = [goal.positions[:, each.limb.end] for each in limbs], scope.weights > 0
    if scope.moves_body(query.figure):
        lowered = Pose(pose.rotations, pose.positions.copy())
        lower_to_reach(query, lowered, limbs, targets, [longest_span(was, each.limb) for each in limbs], stances)
        pose.positions[in_range] = lowered.positions[in_range]
    for each, target in zip(limbs, targets, strict=True):
        limb = each.limb
        reach(pose, limb, target)
        spin = quat.multiply(goal.rotations[:, limb.end], quat.inverse(pose.rotations[:, limb.end]))
        turn(pose, limb.end_joints, limb.end, spin)
        sunk = np.maximum(query.lowest(each.points, was) - query.lowest(each.points, pose), 0.0)
        if isinstance(each, Foot) and sunk.max() > _UNMOVED:
            lift = np.where(stances[each.role], sunk, envelope(sunk, _LIFT_S * query.fps)) * in_range
            reach(pose, limb, pose.positions[:, limb.end] + np.outer(lift, UP))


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
    passes = replace(scope.passes, frames=(scope.first, scope.last), joints=names)
    planted = replace(after, contacts=after.contacts or detect_contacts(after, body, scope.passes))
    ((cleared, notes),) = fit_surfaces([Subject(planted, body, passes)], settings, progress)
    return replace(cleared, contacts=after.contacts), notes


def moved_joints(before: Clip, after: Clip) -> Array:
    """Flags (joints,) for those that are ever turned or placed otherwise in the world."""
    was, now = world_pose(before), world_pose(after)
    turns = quat.angle(quat.multiply(now.rotations, quat.inverse(was.rotations)))
    return np.maximum(turns, length(now.positions - was.positions)).max(axis=0) > _UNMOVED


def _way_back(pose: Pose, was: Pose, extremity: Extremity) -> Array:
    """(frames, 6) the move and the turn that take a hand or a foot to where it was."""
    end = extremity.limb.end
    spin = quat.to_rotvec(quat.multiply(was.rotations[:, end], quat.inverse(pose.rotations[:, end])))
    return np.hstack([was.positions[:, end] - pose.positions[:, end], spin])
