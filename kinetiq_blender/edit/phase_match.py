"""Bringing two clips into step through an overlap: the same phase, and one cadence that eases from one to the other."""

import numpy as np

from ..motion import quat
from ..motion.arrays import FORWARD, Array, dot
from ..motion.clip import Clip
from ..motion.kinematics import world_pose
from ..motion.resample import crop
from ..motion.signals import gaussian
from ..rigs.placement import ground_track
from ..rigs.stance import leg_length, pair
from .pose_distance import distances, features

# Up to this much of each clip may be left out to find the same phase.
LONGEST_SHIFT_S = 1.2
# Frames of the second clip for each of the first, where they are in step.
CADENCES = (1.0, 0.82, 1.22, 0.67, 1.5)
# As shares of the leg's length: the cost of a second left out, and of a unit of the cadence's logarithm.
SHIFT_COST = 0.02
CADENCE_COST = 0.02
TIMINGS_A_CADENCE = 3
SAME_PHASE_S = 0.07
MOST_TIMINGS = 8
FEWEST_STEPS, MOST_RATE = 3, 2.5
STRIDE = 0.15  # of the leg's length


def timings_in_step(first: Clip, second: Clip, weights: Array, start: int | None) -> list[tuple[Array, Array]]:
    """A few ways to overlap two clips, the best first: each clip's fractional frame on every frame of the overlap.

    The overlap begins at frame `start` of the first clip, or else near its end. It must fit in both at equal cadence.
    """
    most, longest = round(LONGEST_SHIFT_S * first.fps), int(len(weights) * max(CADENCES)) + 1
    earliest = max(first.frames - longest - most, 0) if start is None else start
    ends = crop(first, earliest, earliest + longest + most), crop(second, 0, longest + most)
    gaps = distances(*(np.concatenate(features(clip), axis=1) for clip in ends)) / leg_length(first.skeleton)

    found = []
    for cadence in CADENCES:
        ours, theirs = _progress(weights, cadence)
        rows, columns = (
            clip.frames - int(np.ceil(frames[-1])) for clip, frames in zip(ends, (ours, theirs), strict=True)
        )
        if min(rows, columns) < 1:
            continue
        pairs = np.rint([ours, theirs]).astype(int).T
        costs = np.mean([gaps[row : row + rows, column : column + columns] for row, column in pairs], axis=0)
        costs += SHIFT_COST * np.arange(columns) / first.fps + CADENCE_COST * abs(np.log(cadence))
        costs = costs[:1] if start is not None else costs + SHIFT_COST * np.arange(rows)[::-1, None] / first.fps
        found += [(cost, earliest + row + ours, column + theirs) for cost, row, column in _dips(costs, first.fps)]
    return [(ours, theirs) for _, ours, theirs in sorted(found, key=lambda timing: timing[0])[:MOST_TIMINGS]]


def warp_into_step(leader: Clip, follower: Clip) -> Array:
    """For each frame, the one of a clip as long that has the same foot ahead. The ends stay as they are."""
    frames, last = np.arange(leader.frames, dtype=float), leader.frames - 1
    (ours, we_lead), (theirs, they_lead) = _passings(leader), _passings(follower)
    if min(len(ours), len(theirs)) < FEWEST_STEPS:
        return frames
    middle = len(ours) // 2
    alike = np.flatnonzero((np.arange(len(theirs)) - middle) % 2 == (we_lead != they_lead))
    shift = alike[np.abs(theirs[alike] - ours[middle]).argmin()] - middle
    pairs = np.array([(at, theirs[n + shift]) for n, at in enumerate(ours) if 0 <= n + shift < len(theirs)])
    rates = np.c_[pairs[:, 1] / pairs[:, 0], (last - pairs[:, 1]) / (last - pairs[:, 0])]
    pairs = np.r_[[(0, 0)], pairs[(np.abs(np.log(rates)) < np.log(MOST_RATE)).all(axis=1)], [(last, last)]]
    return gaussian(np.interp(frames, *pairs.T), SAME_PHASE_S * leader.fps)


def _passings(clip: Clip) -> tuple[Array, bool]:
    """The frames on which one foot passes the other in a stride, and whether the left does so first."""
    pose = world_pose(clip)
    ahead = quat.rotate(quat.from_heading(ground_track(clip.skeleton, pose)[1]), FORWARD)
    gaps = dot(np.subtract(*pose.positions[:, pair(clip.skeleton, "Foot")].swapaxes(0, 1)), ahead)
    apart = np.flatnonzero(np.abs(gaps) > STRIDE * leg_length(clip.skeleton))
    turns = np.flatnonzero(np.diff(gaps[apart] > 0))
    return (apart[turns] + apart[turns + 1]) / 2, bool(len(apart) and gaps[apart[0]] < 0)


def _progress(weights: Array, cadence: float) -> tuple[Array, Array]:
    """Frames of each clip since the overlap began. Whichever has all the weight plays at its own speed."""
    between = (weights[1:] + weights[:-1]) / 2
    ours = np.r_[0.0, np.cumsum(1 + between * (1 / cadence - 1))]
    if weights[-1] == 0:  # the clip that plays on must do so from a whole frame
        ours *= max(round(ours[-1]), 1) / ours[-1]
    theirs = cadence * ours
    return ours, np.ceil(theirs[-1]) - (theirs[-1] - theirs)


def _dips(costs: Array, fps: float) -> list[tuple[float, int, int]]:
    """The least costs that are not next to each other, with their rows and columns."""
    dips: list[tuple[float, int, int]] = []
    near, costs = round(SAME_PHASE_S * fps), costs.copy()
    while len(dips) < TIMINGS_A_CADENCE and np.isfinite(costs.min()):
        row, column = divmod(int(costs.argmin()), costs.shape[1])
        dips.append((float(costs[row, column]), row, column))
        costs[max(row - near, 0) : row + near + 1, max(column - near, 0) : column + near + 1] = np.inf
    return dips
