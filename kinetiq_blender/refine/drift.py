"""Make the body's travel agree with its steps."""

from collections.abc import Mapping

import numpy as np

from ..motion.arrays import Array, dot
from ..motion.kinematics import Pose
from .curves import accumulate, blur, fill, to_steps
from .figure import Figure
from .touch import touch

_DRIFT_S = 0.2
_STILL_M_S = 0.02


def remove_drift(figure: Figure, pose: Pose, fps: float, stances: Mapping[str, Array]) -> None:
    slips = np.array([touch(figure, foot.probes, pose, fps).slip for foot in figure.feet])
    planted = np.array([to_steps(stances[foot.role]) for foot in figure.feet])
    if not planted.any():
        return
    # Where two feet disagree, the stiller is the one that bears the weight.
    trust = planted / (dot(slips, slips) + (_STILL_M_S * figure.stride / fps) ** 2)
    slip = (trust[..., None] * slips).sum(axis=0) / np.maximum(trust.sum(axis=0), 1e-12)[:, None]
    drift = accumulate(blur(fill(slip, planted.any(axis=0)), _DRIFT_S * fps))
    pose.positions[:, figure.body_joints] -= drift[:, None]
