"""Make the body's travel agree with its steps, so that an idle stays where it is."""

import numpy as np

from ...motion.arrays import EPSILON, LEVEL, Array, dot, length
from ...motion.kinematics import Pose
from ...motion.signals import accumulate, blur, inside, smoothstep, to_steps, weighted_blur, without_short
from ..ground_query import GroundQuery, Stances
from ..settings import DriftSettings

_EDGE_S = 0.12
_SHORTEST_STANCE_S = 0.13
_STILL_M_S = 0.02
_UNRELIABLE_M_S = 0.15
_NEGLIGIBLE_M_S = (0.003, 0.008)
_LYING_M = (0.2, 0.35)
_LEAST_TRAVEL_M = 0.25
_MOST_SHARE_KEPT = 0.12
_ENOUGH_STANCE = (0.06, 0.22)
_TRAVELLING_ROOT_M = 0.01


def find_drift(query: GroundQuery, pose: Pose, stances: Stances, settings: DriftSettings | None = None) -> Array:
    """(frames, 3) how far the body has been carried by sliding on what bears it."""
    supports, shortest = query.figure.supports, _SHORTEST_STANCE_S * query.fps
    lasting = {role: without_short(np.pad(to_steps(stances[role]), 1), shortest)[1:-1] for role in supports}
    roles = [role for role in supports if lasting[role].any()]
    if not roles:
        return np.zeros((len(pose.positions), 3))
    planted = np.array([inside(lasting[role], _EDGE_S * query.fps) for role in roles])
    # A body that lies on the floor may be pulled along by any part of it, with its feet dragging.
    hips = query.above_ground(pose.positions[1:, query.figure.pelvis]) / query.figure.leg_scale
    planted *= smoothstep(hips, *_LYING_M)
    if not planted.any():
        return np.zeros((len(pose.positions), 3))
    slips = np.array([query.contact(supports[role], pose).slip for role in roles])
    # The stillest part bears the weight, and a foot that is landing or leaving says little about travel.
    squares = dot(slips, slips) * (query.fps / query.figure.leg_scale) ** 2
    shares = planted / (squares + _STILL_M_S**2)
    weights = planted * shares / np.maximum(shares.max(axis=0), EPSILON) / (squares + _UNRELIABLE_M_S**2)
    ease = (settings or DriftSettings()).ease_s * query.fps
    steps = weighted_blur(slips, weights, ease) * smoothstep(blur(planted.max(axis=0), ease), *_ENOUGH_STANCE)[:, None]
    return accumulate(steps * smoothstep(length(steps) * query.fps / query.figure.leg_scale, *_NEGLIGIBLE_M_S)[:, None])


def remove_drift(query: GroundQuery, pose: Pose, drift: Array) -> None:
    pose.positions[:, travelling_joints(query, pose)] -= drift[:, None]


def travelling_joints(query: GroundQuery, pose: Pose) -> Array:
    """The body's, with a root bone that carries the travel. One that stays behind is left there."""
    figure, joints = query.figure, query.figure.body_joints
    for joint in figure.skeleton.ancestors(figure.pelvis):
        if length(np.ptp(pose.positions[:, joint], axis=0) * LEVEL) > _TRAVELLING_ROOT_M * figure.size:
            joints = np.union1d(joints, figure.skeleton.subtree(joint))
    return joints


def lacks_root_motion(query: GroundQuery, pose: Pose, drift: Array) -> bool:
    """Whether the steps go somewhere while the body ends exactly where it began, as in a lunge made in place."""
    pelvis, stepped = pose.positions[:, query.figure.pelvis], length(drift[-1])
    travelled = length((pelvis[-1] - pelvis[0]) * LEVEL)
    stays = length((pelvis - pelvis[0]) * LEVEL).max() < stepped
    return bool(stays and stepped > _LEAST_TRAVEL_M * query.figure.leg_scale and travelled < _MOST_SHARE_KEPT * stepped)


def translate(pose: Pose, path: Array) -> None:
    """Move everything along a path (frames, 3): on a floor that stands still, a clip made in place travels."""
    pose.positions[:] += path[:, None]
