"""Make the body's travel agree with its steps."""

from collections.abc import Mapping

import numpy as np

from ..motion.arrays import Array, dot
from ..motion.kinematics import Pose
from .curves import accumulate, inside, to_steps, weighted_blur
from .figure import Figure
from .touch import touch

_DRIFT_S = 0.25
_EDGE_S = 0.12
_STILL_M_S = 0.02
_DOUBTFUL_M_S = 0.15


def remove_drift(figure: Figure, pose: Pose, fps: float, stances: Mapping[str, Array]) -> None:
    slips = np.array([touch(figure, foot.probes, pose, fps).slip for foot in figure.feet])
    planted = np.array([inside(to_steps(stances[foot.role]), _EDGE_S * fps) for foot in figure.feet])
    if not planted.any():
        return
    # The stiller of two feet bears the weight, and a foot that is landing or leaving says little about travel.
    squares = dot(slips, slips) * (fps / figure.stride) ** 2
    shares = planted / (squares + _STILL_M_S**2)
    weights = planted * shares / np.maximum(shares.max(axis=0), 1e-12) / (squares + _DOUBTFUL_M_S**2)
    pose.positions[:, figure.body_joints] -= accumulate(weighted_blur(slips, weights, _DRIFT_S * fps))[:, None]
