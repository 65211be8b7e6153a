"""Stand the body on the floor: no sinking and no floating, while a jump keeps its flight."""

import numpy as np

from ..motion.kinematics import Pose
from .curves import envelope, inside, weighted_blur
from .settings import FloorSettings
from .stage import FLOATING_M, Stage, Stances

_EDGE_S = 0.1
_LIFT_S = 0.2


def settle(stage: Stage, pose: Pose, stances: Stances, settings: FloorSettings) -> None:
    """Raise or lower the body until what carries it is, on the whole, at the floor."""
    bearers = {role: probes for role, probes in stage.figure.bearers.items() if stances[role].any()}
    if bearers:
        heights = np.array([stage.lowest(probes, pose) for probes in bearers.values()])
        weights = np.array([inside(stances[role], _EDGE_S * stage.fps) for role in bearers])
        weights *= heights < 2 * FLOATING_M * stage.figure.stride
        if weights.any():
            stage.raise_body(pose, -weighted_blur(heights, weights, settings.ease_s * stage.fps))
    lift_trunk(stage, pose)


def lift_trunk(stage: Stage, pose: Pose) -> None:
    """Raise the body wherever a part that no limb can move is under the floor."""
    stage.raise_body(pose, envelope(np.maximum(-stage.lowest(stage.figure.torso, pose), 0.0), _LIFT_S * stage.fps))
