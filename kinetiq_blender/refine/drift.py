"""Make the body's travel agree with its steps, so that an idle stays where it is."""

import numpy as np

from ..motion.arrays import EPSILON, Array, dot, length
from ..motion.kinematics import Pose
from .curves import accumulate, inside, to_steps, weighted_blur
from .settings import DriftSettings
from .stage import LEVEL, Stage, Stances

_EDGE_S = 0.12
_STILL_M_S = 0.02
_DOUBTFUL_M_S = 0.15
_TRAVELLING_ROOT_M = 0.01


def find_drift(stage: Stage, pose: Pose, stances: Stances, settings: DriftSettings) -> Array:
    """(frames, 3) how far the body has been carried by sliding on what bears it."""
    bearers = {role: probes for role, probes in stage.figure.bearers.items() if to_steps(stances[role]).any()}
    if not bearers:
        return np.zeros((len(pose.positions), 3))
    slips = np.array([stage.touch(probes, pose).slip for probes in bearers.values()])
    planted = np.array([inside(to_steps(stances[role]), _EDGE_S * stage.fps) for role in bearers])
    # The stillest part bears the weight, and a foot that is landing or leaving says little about travel.
    squares = dot(slips, slips) * (stage.fps / stage.figure.stride) ** 2
    shares = planted / (squares + _STILL_M_S**2)
    weights = planted * shares / np.maximum(shares.max(axis=0), EPSILON) / (squares + _DOUBTFUL_M_S**2)
    return accumulate(weighted_blur(slips, weights, settings.ease_s * stage.fps))


def remove_drift(stage: Stage, pose: Pose, drift: Array) -> None:
    """A root bone that carries the travel gives up the drift. One that stays behind is left there."""
    figure, joints = stage.figure, stage.figure.body_joints
    for joint in figure.skeleton.ancestors(figure.pelvis):
        if length(np.ptp(pose.positions[:, joint], axis=0) * LEVEL) > _TRAVELLING_ROOT_M * figure.size:
            joints = np.union1d(joints, figure.skeleton.subtree(joint))
    pose.positions[:, joints] -= drift[:, None]
