"""How much a pose slides on the ground, judged from what is near the ground and not from any contacts."""

import numpy as np

from ..motion.arrays import Array, length
from ..motion.kinematics import Pose
from ..motion.signals import runs, to_steps
from .ground_query import FLOATING_M, NEAR_FLOOR_M, GroundQuery

_SLIDING_M_S, _MOST_SLIDING_SHARE = 0.1, 0.03
# A sole that rolls between two frames seems to slip, the more so the faster the body goes.
_MOST_MEAN_M_S, _ROLLING_SHARE = 0.007, 0.008
TOUCHING_M, MOST_SLIP_M = 0.006, 0.015
_LONGEST_FLIGHT_S, _LONGEST_HOVER_S = 0.7, 0.35


def support_speeds(query: GroundQuery, pose: Pose, near_m: float = NEAR_FLOOR_M) -> Array:
    """(steps,) the level speed of the slowest point near the ground, or NaN where none is."""
    figure = query.figure
    low = [each.place(pose) for each in (figure.torso, *figure.supports.values()) if query.comes_low(each, pose)]
    positions = np.concatenate([np.zeros((len(pose.positions), 0, 3)), *low], axis=1)
    heights = query.above_ground(positions) / figure.size
    moves, near = length(np.diff(positions[..., ::2], axis=0)) * query.fps, to_steps(heights < near_m)
    # Bare joints say little of where the sole is, so a still one may be the support from higher up.
    counted = near if figure.has_skin else to_steps(heights < FLOATING_M)
    return np.where(near.any(axis=1), moves.min(axis=1, where=counted, initial=np.inf), np.nan)


def hovers(lowest: Array, fps: float) -> list[slice]:
    """From a standard figure's heights (frames,), the times off the ground that are too long to be flights."""
    found = []
    for start, stop in runs(lowest > TOUCHING_M):
        longest = _LONGEST_FLIGHT_S if lowest[start:stop].max() > FLOATING_M else _LONGEST_HOVER_S
        if stop - start > min(longest * fps, len(lowest) - 1):
            found.append(slice(start, stop))
    return found


def is_clean(query: GroundQuery, pose: Pose) -> bool:
    """Whether the pose stands on its feet alone, and they neither slide, sink nor float."""
    figure, size = query.figure, query.figure.size
    lowest = np.full(len(pose.positions), np.inf)
    for foot in figure.feet:
        sole = query.contact(foot.points, pose)
        lowest = np.minimum(lowest, sole.lowest / size)
        touching = runs(to_steps(sole.lowest < TOUCHING_M * size))
        if any(length(sole.slip[start:stop].sum(axis=0)) > MOST_SLIP_M * size for start, stop in touching):
            return False
    if hovers(lowest, query.fps):
        return False
    others = (figure.torso, *(foot.knee for foot in figure.feet), *(points for points, _ in figure.arm_parts))
    if lowest.min() < -TOUCHING_M or any(query.comes_low(points, pose) for points in others):
        return False
    most = (
        _MOST_MEAN_M_S
        + _ROLLING_SHARE * length(np.diff(pose.positions[:, figure.pelvis], axis=0)).mean() * query.fps / size
    )
    # Bare joints say little of a sole's height in flight, so only those that touch are held to anything.
    speeds = support_speeds(query, pose, NEAR_FLOOR_M if figure.has_skin else TOUCHING_M) / size
    speeds = speeds[np.isfinite(speeds)]
    return len(speeds) > 0 and bool(speeds.mean() < most and (speeds > _SLIDING_M_S).mean() <= _MOST_SLIDING_SHARE)
