"""Stand the body on the floor: no sinking and no floating, while a jump keeps its flight."""

from collections.abc import Mapping

import numpy as np

from ..motion.arrays import Array
from ..motion.kinematics import Pose
from .curves import envelope, inside, weighted_blur
from .figure import Figure

_SETTLE_S = 0.25
_EDGE_S = 0.1
_LIFT_S = 0.15


def settle(figure: Figure, pose: Pose, fps: float, stances: Mapping[str, Array]) -> None:
    """Raise or lower the body until its planted feet are, on the whole, at the floor."""
    heights = np.array([figure.place(foot.probes, pose)[..., 1].min(axis=1) for foot in figure.feet])
    weights = np.array([inside(stances[foot.role], _EDGE_S * fps) for foot in figure.feet])
    if weights.any():
        pose.positions[:, figure.body_joints, 1] -= weighted_blur(heights, weights, _SETTLE_S * fps)[:, None]
    sunk = np.maximum(-figure.place(figure.torso, pose)[..., 1].min(axis=1), 0.0)
    pose.positions[:, figure.body_joints, 1] += envelope(sunk, _LIFT_S * fps)[:, None]
