"""Where a body rests on more than its feet, and an edit would drag it over the floor or push it through."""

import numpy as np

from ..motion.arrays import Array
from ..motion.kinematics import Pose
from ..motion.signals import envelope, smoothstep
from ..refine.contact_points import ContactPoints
from ..refine.ground_query import GroundQuery

_RESTING_M = 0.03, 0.08
_EASE_S = 0.3


def clear_of_ground(query: GroundQuery, pose: Pose, *parts: ContactPoints) -> Array:
    """(frames,) 0 while any of the parts is on the ground, and easing to 1 around that."""
    lowest = np.min([query.clearance(points, pose) for points in parts], axis=0) / query.figure.leg_scale
    return np.clip(1 - envelope(1 - smoothstep(lowest, *_RESTING_M), _EASE_S * query.fps), 0.0, 1.0)


def on_feet(query: GroundQuery, pose: Pose) -> Array:
    """(frames,) 0 while the body kneels, sits or lies on the ground."""
    return clear_of_ground(query, pose, query.figure.torso, *(foot.knee for foot in query.figure.feet))
