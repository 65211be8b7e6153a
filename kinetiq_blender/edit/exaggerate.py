"""Movement made bigger or calmer: each joint's turn away from its running mean is scaled."""

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, cross, dot, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.signals import blur, gaussian, smoothstep
from ..motion.surface import Body
from ..refine.limbs import Figure
from ..refine.rest import on_own_rest
from ..rigs.body_parts import PARTS, joints_of_roles
from ..rigs.reparent import Reparented, from_places, places_of
from ..rigs.roles import SPINE
from ..solve.two_bone_ik import Limb, bones, turn
from .declaration import Edited
from .resting import on_feet
from .scope import EditScope

# What changes more slowly is posture, and for the hips the path.
_POSTURE_S, _PATH_S = 1.0, 0.35
# The most that is added to a joint's turn, and to the sway of the hips.
_MOST_LIMB, _MOST_END, _MOST_SPINE, _MOST_SWAY_M = np.radians(45), np.radians(15), np.radians(12), 0.05
_ENDS = ("shoulders", "hands", "feet")
# A joint that is this far from its mean spins, and has no mean to be scaled about.
_SPINNING = np.radians([120, 175])
_STRAIGHT, _FOLDED = np.radians([3, 150])
_NO_HINGE = np.radians([40, 80])
_SUPPORT_S = 0.3


def exaggerate(clip: Clip, body: Body | None, amount: float, scope: EditScope) -> Edited:
    standing, query, was = scope.query_for(clip, body)
    figure, tree = query.figure, Reparented(standing.skeleton)
    anatomical, gains = tree.apply(standing), (amount - 1) * scope.weights[:, None] * scope.joints
    if amount > 1 and (scope.joints & ~joints_of_roles(figure.skeleton, PARTS["fingers"])).any():
        gains[:, joints_of_roles(figure.skeleton, PARTS["fingers"])] = 0.0  # a fist would close through itself
    gains[:, figure.anatomy.grounded] = 0.0
    for limb in (foot.limb for foot in figure.feet):  # toes bend as the floor makes them
        gains[:, np.setdiff1d(limb.end_joints, limb.end)] = 0.0
    gains[:, joints_of_roles(figure.skeleton, PARTS["lower body"])] *= on_feet(query, was)[:, None]
    gains = gains[:, tree.joints]

    rotations, places = quat.unroll(anatomical.rotations), places_of(anatomical)
    means = unit(_running_mean(rotations, _POSTURE_S * clip.fps))
    means[:, 0] = unit(gaussian(rotations[:, 0], _PATH_S * clip.fps))
    away = quat.to_rotvec(quat.multiply(quat.inverse(means), rotations))
    added = away * (gains * (1 - smoothstep(length(away), *_SPINNING)))[..., None]
    added = _capped(added, _caps(figure)[tree.joints, None]) if amount > 1 else added
    if gains[:, 0].any():
        sway = gains[:, :1] * (places[:, 0] - gaussian(places[:, 0], _PATH_S * clip.fps))
        places[:, 0] += _capped(sway, _MOST_SWAY_M * figure.leg_scale) * _supported(standing, body, scope)[:, None]
    edited = from_places(anatomical, quat.multiply(anatomical.rotations, quat.from_rotvec(added)), places)
    pose = world_pose(tree.restore(edited))
    if amount > 1:
        _keep_hinges(figure, pose, was, scope.joints)
    return on_own_rest(with_pose(standing, pose), standing, clip), ()


def _running_mean(values: Array, sigma_frames: float) -> Array:
    """Over the frames that there are, so that in a short clip it is nearly the mean of them all."""
    flat = np.pad(np.c_[values.reshape(len(values), -1), np.ones(len(values))], [(1, 1), (0, 0)])
    sums = blur(flat, sigma_frames)[1:-1]
    return (sums[:, :-1] / sums[:, -1:]).reshape(values.shape)


def _caps(figure: Figure) -> Array:
    caps = np.full(len(figure.skeleton), _MOST_LIMB)
    caps[joints_of_roles(figure.skeleton, [role for part in _ENDS for role in PARTS[part]])] = _MOST_END
    caps[joints_of_roles(figure.skeleton, SPINE)] = _MOST_SPINE
    return caps


def _capped(vectors: Array, most: Array | float) -> Array:
    return unit(vectors) * most * np.tanh(length(vectors)[..., None] / most)


def _supported(clip: Clip, body: Body | None, scope: EditScope) -> Array:
    """(frames,) 1 where the body stands or walks, and 0 where it runs or jumps, as a flight must keep its arc."""
    down = np.any([np.zeros(clip.frames, bool), *scope.contacts(clip, body).values()], axis=0)
    return smoothstep(blur(1.0 * down, _SUPPORT_S * clip.fps), 0.8, 1.0)


def _keep_hinges(figure: Figure, pose: Pose, was: Pose, chosen: Array) -> None:
    """Ease knees and elbows into their limits, or into their old bend where that was beyond them."""
    for limb in (each.limb for each in figure.extremities if chosen[each.limb.middle]):
        (old, was_clear, _), (new, is_clear, axis) = (_flexion(each, limb) for each in (was, pose))
        change = (new - old + np.pi) % (2 * np.pi) - np.pi
        room = np.maximum(np.where(change < 0, old - _STRAIGHT, _FOLDED - old), EPSILON)
        back = (room * np.tanh(change / room) - change) * was_clear * is_clear
        turn(pose, np.r_[limb.middle_joints, limb.end_joints], limb.middle, quat.from_axis_angle(axis, back))


def _flexion(pose: Pose, limb: Limb) -> tuple[Array, Array, Array]:
    """The bend about the hinge; 0 where the joint is no hinge, being bent sideways or far backwards; and the axis."""
    upper, lower = (unit(bone) for bone in bones(pose, limb))
    ahead = unit(cross(quat.rotate(pose.rotations[:, limb.upper], limb.hinge), upper))
    bend, axis = (
        (np.arctan2(dot(lower, ahead), dot(lower, upper)) + np.pi / 2) % (2 * np.pi) - np.pi / 2,
        cross(upper, ahead),
    )
    astray = np.maximum(np.arcsin(np.minimum(np.abs(dot(lower, axis)), 1.0)), np.maximum(-bend, bend - np.pi))
    return bend, 1 - smoothstep(astray, *_NO_HINGE), axis
