"""Goals against the ground: what is planted stays put, nothing sinks, and hands keep their height and do not slide."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...body.prepared import Prepared
from ...motion.arrays import FORWARD, LEFT, UP, Array
from ...motion.signals import runs
from ...refine.ground import Ground
from ...solve.active_set import BoundedGoal
from ...solve.goals.joints import PositionGoal, RotationGoal
from ...solve.jacobians import KinematicTree
from ..descriptors import HAND_KEYS, HandHeights
from ..patches import PATCH, Patches, Posed
from ..reduced_rig import ReducedRig
from .rows import Penalty, RowPoints, Rows, rows_for

# Lengths are for a figure 1.7 m tall.
HEIGHT = Penalty(0.05, 0.5)
SLIDING = Penalty(0.03, 0.5)
ABOVE_GROUND = Penalty(0.002, 6.0)
HELD_M, HELD_RAD = 0.0004, 0.003
SWINGING_M, SWINGING_RAD = 0.01, 0.1
NEAR_GROUND_M, GROUND_CLEARANCE_M = 0.15, 0.015
LOWEST_PATCHES = 4


def hold_planted(rig: ReducedRig, tree: KinematicTree, held: Mapping[int, Array]) -> Iterator[BoundedGoal]:
    """`held` flags the frames on which each hand and foot stays put. A swinging foot keeps its height and its tilt."""
    feet, size = [rig.carriers[foot.limb.end] for foot in rig.figure.feet], rig.figure.size
    for joint, firm in held.items():
        frames = np.flatnonzero(firm | (joint in feet))
        if len(frames) and tree.moves[joint].any():
            (rotations, positions), on = (part[frames, joint] for part in rig.main), firm[frames]
            metres, radians = np.where(on[:, None], (HELD_M, HELD_RAD), (SWINGING_M, SWINGING_RAD)).T
            yield BoundedGoal(PositionGoal(joint, frames[on], positions[on], HELD_M * size, axes=(0, 2)))
            yield BoundedGoal(PositionGoal(joint, frames, positions, metres * size, axes=(1,)))
            yield BoundedGoal(RotationGoal(joint, frames, rotations, radians))


def above_ground(
    rig: ReducedRig, ground: Ground, patches: Patches, parts: Array, frames: Array, posed: Posed
) -> Iterator[Rows]:
    """None of the parts that `parts` flags goes into the ground, or deeper than it was."""
    size, before = rig.figure.size, None
    for part, (start, stop) in patches.ranges.items():
        span = posed.positions[:, :, start * PATCH : stop * PATCH]
        if not parts[part] or (ground.is_level and span[:, 1].min() - ground.height_m >= NEAR_GROUND_M * size):
            continue
        # Lifting only the lowest point of a long prop would tip its other end in.
        heights = span[:, 1].reshape(len(frames), -1, PATCH)
        lowest = np.argsort(heights.min(axis=2), axis=1, kind="stable")[:, :LOWEST_PATCHES]
        points = (start + lowest) * PATCH + np.take_along_axis(heights.argmin(axis=2), lowest, axis=1)
        at, points = np.repeat(np.arange(len(frames)), points.shape[1]), points.ravel()
        places = posed.positions[at, :, points]
        floor = ground.under(places)
        low = np.flatnonzero(places[:, 1] - floor < NEAR_GROUND_M * size)
        if len(low):
            before = rig.transforms(rig.main.at(frames), frames) if before is None else before
            least = np.minimum(patches.lowest(part, before)[at[low]], floor[low] + GROUND_CLEARANCE_M * size)
            ends = RowPoints(patches.points, points[low], frames[at[low]])
            yield rows_for(rig, ends, None, UP, (least, np.inf), ABOVE_GROUND)


def hands_on_ground(rig: ReducedRig, ground: Ground, character: Prepared, source: HandHeights) -> Iterator[Rows]:
    """Hands come as near the ground as the source's, and do not slide while those rest on it."""
    weights, resting = (each * character.placed[HAND_KEYS] for each in (source.weights, source.resting))
    places = character.keys.take(HAND_KEYS).posed(rig.pose)[0]

    low = frames, columns = np.nonzero(weights)
    heights = source.heights[low] * rig.figure.size + ground.under(places[low])
    ends = RowPoints(character.keys, HAND_KEYS[columns], frames)
    yield rows_for(rig, ends, None, UP, (-np.inf, heights), HEIGHT, weights[low])

    for column in range(len(HAND_KEYS)):
        for start, stop in runs(resting[:, column] > 0):
            places[start:stop, column] = np.average(places[start:stop, column], 0, resting[start:stop, column])
    still = frames, columns = np.nonzero(resting)
    ends = RowPoints(character.keys, HAND_KEYS[columns], frames)
    for axis in (LEFT, FORWARD):
        yield rows_for(rig, ends, places[still], axis, (0.0, 0.0), SLIDING, resting[still])
