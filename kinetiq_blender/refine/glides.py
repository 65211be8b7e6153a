"""Telling a glide, as on skates or a moving platform, from foot sliding.

Sliding contradicts the steps: a foot falls behind the body to rest, and fails to. In a glide nothing tries to rest.
"""

from dataclasses import replace

import numpy as np

from ..motion.arrays import EPSILON, LEVEL, dot, length
from ..motion.kinematics import Pose
from ..motion.signals import blur, runs
from .ground_query import FLOATING_M, GroundQuery

_BLUR_S = 0.02
# Every foot, and any hand or knee that is down, keeps up with this share of the body's speed.
_KEEPING_UP = 0.5
_SLOWEST_M_S = 0.05
# For at least this long and this far, it goes faster than drift does.
_GLIDING_M_S, _SHORTEST_S, _SHORTEST_M = 0.15, 0.5, 0.4
# It keeps to one height, as on a surface, unless it goes too far to be any generator's error.
_EVEN_M, _FAR_M = 0.04, 2.0


def with_glides(query: GroundQuery, pose: Pose) -> GroundQuery:
    """The query, with the steps on which the pose glides."""
    figure, fps = query.figure, query.fps
    if len(pose.positions) < 2:
        return query
    roles = figure.skeleton.roles
    joints = [figure.pelvis, *(roles[role] for role in figure.supports)]
    moves = np.diff(pose.positions[:, joints] * LEVEL, axis=0) * fps / figure.leg_scale
    moves = blur(moves.reshape(len(moves), -1), _BLUR_S * fps).reshape(moves.shape)
    speed = length(moves[:, 0])
    shares = dot(moves[:, 1:], moves[:, :1]) / np.maximum(speed**2, EPSILON)[:, None]
    # A clip that is yet to be carried onto a ground mesh stands on zero.
    supports = pose.positions[1:, joints[1:]]
    heights = np.minimum(query.above_ground(supports), supports[..., 1]) / figure.leg_scale
    lowest = heights.min(axis=1)
    down = heights < lowest[:, None] + 2 * FLOATING_M
    gliding = (speed > _SLOWEST_M_S) & ((shares > _KEEPING_UP) | ~down).all(axis=1)
    for start, stop in runs(gliding):
        fast = start + np.flatnonzero((speed[start:stop] > _GLIDING_M_S) & (lowest[start:stop] < 3 * FLOATING_M))
        distance = speed[fast].sum() / fps
        if len(fast) < _SHORTEST_S * fps or distance < _SHORTEST_M:
            gliding[start:stop] = False
        else:
            gliding[start:stop] = distance > _FAR_M or np.ptp(np.percentile(lowest[fast], (20, 80))) < _EVEN_M
    return replace(query, gliding=gliding) if gliding.any() else query
