"""Telling a glide, as on skates or a moving platform, from foot sliding.

Sliding contradicts the steps: a foot falls behind the body to rest, and fails to. In a glide nothing tries to rest.
"""

from dataclasses import replace

import numpy as np

from ..motion.arrays import LEVEL, Array, dot, length, unit
from ..motion.kinematics import Pose
from ..motion.signals import blur, runs
from .ground_query import FLOATING_M, GroundQuery

_BLURS_S = (0.02, 0.1)
# Every foot, and any hand or knee that is down, lags by less than this share of the body's speed.
_LAG_SHARE, _JITTER_M_S = 0.5, 0.5
_SLOWEST_M_S = 0.05
# For at least this long and this far, it goes faster than drift does.
_GLIDING_M_S, _SHORTEST_S, _SHORTEST_M = 0.15, 0.5, 0.4
# It keeps to one height, as on a surface, unless it goes too far to be any generator's error.
_EVEN_M, _FAR_M = 0.04, 2.0
_BETWEEN_PUSHES_S = 0.35  # in a clip that has such a glide, shorter ones count too


def with_glides(query: GroundQuery, pose: Pose) -> GroundQuery:
    """The query, with the steps on which the pose glides."""
    figure, fps = query.figure, query.fps
    if len(pose.positions) < 2:
        return query
    roles = figure.skeleton.roles
    joints = [figure.pelvis, *(roles[role] for role in figure.supports)]
    moves = np.diff(pose.positions[:, joints] * LEVEL, axis=0) * fps / figure.leg_scale
    # Quick steps show only before blurring, and a slow glide only after it.
    (_, quick), (speed, slow) = (_lags(moves, blur_s * fps) for blur_s in _BLURS_S)
    keeps_up = (slow < _LAG_SHARE * speed[:, None]) & (quick < np.maximum(_LAG_SHARE * speed[:, None], _JITTER_M_S))
    # A clip that is yet to be carried onto a ground mesh stands on zero.
    supports = pose.positions[1:, joints[1:]]
    heights = np.minimum(query.above_ground(supports), supports[..., 1]) / figure.leg_scale
    lowest = heights.min(axis=1)
    down = heights < lowest[:, None] + 2 * FLOATING_M
    gliding = (speed > _SLOWEST_M_S) & (keeps_up | ~down).all(axis=1)
    is_sure = False
    for start, stop in runs(gliding):
        fast = start + np.flatnonzero((speed[start:stop] > _GLIDING_M_S) & (lowest[start:stop] < 3 * FLOATING_M))
        distance = speed[fast].sum() / fps
        gliding[start:stop] = len(fast) >= _BETWEEN_PUSHES_S * fps
        if len(fast) >= _SHORTEST_S * fps and distance >= _SHORTEST_M:
            is_sure |= distance > _FAR_M or np.ptp(np.percentile(lowest[fast], (20, 80))) < _EVEN_M
    return replace(query, gliding=gliding) if is_sure else query


def _lags(moves: Array, blur_frames: float) -> tuple[Array, Array]:
    """From velocities (steps, joints, 3): the first joint's speed, and how much slower the others go that way."""
    moves = blur(moves.reshape(len(moves), -1), blur_frames).reshape(moves.shape)
    return length(moves[:, 0]), dot(moves[:, :1] - moves[:, 1:], unit(moves[:, :1]))
