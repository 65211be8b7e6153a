"""Stand the body on the floor: no sinking and no floating, while a jump keeps its flight."""

import numpy as np

from ..motion.arrays import Array
from ..motion.kinematics import Pose
from .curves import blur, fill
from .figure import Figure
from .touch import touch

GRAVITY_M_S2 = 9.81
_SETTLE_S = 0.25
_FLOAT_M = 0.10


def falling(figure: Figure, pose: Pose, fps: float) -> Array:
    """(frames,) the body's downward acceleration as a share of gravity."""
    height = blur(pose.positions[:, figure.pelvis, 1], 0.03 * fps)
    if len(height) < 3:
        return np.zeros(len(height))
    return np.pad(-np.diff(height, 2), 1, mode="edge") * fps**2 / (GRAVITY_M_S2 * figure.stride)


def settle(figure: Figure, pose: Pose, fps: float) -> None:
    lowest = np.min([touch(figure, foot.probes, pose, fps).lowest for foot in figure.feet], axis=0)
    borne = (lowest < _FLOAT_M * figure.stride) & (falling(figure, pose, fps) < 0.3)
    if borne.any():
        pose.positions[:, figure.body_joints, 1] -= blur(fill(lowest, borne), _SETTLE_S * fps)[:, None]
