"""How far a clip is from its constraints."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, length
from ..motion.clip import Clip
from ..motion.kinematics import Pose, world_pose
from ..motion.signals import runs
from ..motion.skeleton import Skeleton
from ..refine.limbs import STANDARD_LEG_M
from ..rigs.placement import ground_track
from ..rigs.stance import leg_length
from .types import Constraint, GroundPath, KeyPoses

# Within these a constraint is met. The pelvis sways and swivels about a path, whose lengths grow with the character.
EXACT_M, EXACT_RAD = 0.01, np.radians(2)
ON_PATH_M, ALONG_PATH_RAD = 0.05, np.radians(25)


@dataclass(frozen=True, eq=False)
class Miss:
    """The worst frame of a stretch on which a constraint is not met. For a key pose, its worst joint."""

    constraint: Constraint
    frame: int
    distance_m: float
    angle_rad: float

    def describe(self, first_frame: int = 0) -> str:
        """`first_frame` is the number that the reader knows frame 0 by."""
        sizes = {f"{100 * self.distance_m:.1f} cm": self.distance_m / EXACT_M}
        sizes[f"{np.degrees(self.angle_rad):.0f} degrees"] = self.angle_rad / EXACT_RAD
        amounts = [words for words, size in sizes.items() if size > 1]
        return (
            f"Frame {self.frame + first_frame} misses {self.constraint.label} by {' and '.join(amounts)}. "
            "Bring it nearer, allow more time, or remove what conflicts with it."
        )


def find_misses(clip: Clip, constraints: Sequence[Constraint]) -> tuple[Miss, ...]:
    """In the order of their frames."""
    pose, misses = world_pose(clip), []
    on_path = ON_PATH_M * max(1.0, leg_length(clip.skeleton) / STANDARD_LEG_M), ALONG_PATH_RAD
    for constraint in constraints:
        most_m, most_rad = on_path if isinstance(constraint, GroundPath) else (EXACT_M, EXACT_RAD)
        distances, angles = (each.max(axis=1) for each in errors(clip.skeleton, pose, constraint))
        # A path's points are one thing to an animator, while each key is its own.
        excess = np.zeros(clip.frames)
        excess[constraint.frames] = np.maximum(distances / most_m, angles / most_rad)
        for start, stop in runs(excess > 1):
            frame = start + int(excess[start:stop].argmax())
            row = np.searchsorted(constraint.frames, frame)
            misses.append(Miss(constraint, frame, float(distances[row]), float(angles[row])))
    return tuple(sorted(misses, key=lambda miss: miss.frame))


def errors(skeleton: Skeleton, pose: Pose, constraint: Constraint) -> tuple[Array, Array]:
    """Metres and radians, each (the constraint's frames, its joints), and zero for what it leaves free."""
    now = pose.at(constraint.frames)
    distances, angles = np.zeros((2, len(constraint.frames)))
    if isinstance(constraint, KeyPoses):
        key = world_pose(constraint.poses)
        return length(now.positions - key.positions), _between(now.rotations, key.rotations)
    if isinstance(constraint, GroundPath):
        points, headings = ground_track(skeleton, now)
        distances = length(points - constraint.places)
        if constraint.headings is not None:
            angles = quat.angle(quat.from_heading(headings - constraint.headings))
    else:
        joint = skeleton.names.index(constraint.joint)
        if constraint.positions is not None:
            distances = length(now.positions[:, joint] - constraint.positions)
        if (wanted := constraint.rotations) is not None:
            if constraint.relative_to is not None:
                wanted = quat.multiply(now.rotations[:, skeleton.names.index(constraint.relative_to)], wanted)
            angles = _between(now.rotations[:, joint], wanted)
    return distances[:, None], angles[:, None]


def _between(first: Array, second: Array) -> Array:
    return quat.angle(quat.multiply(quat.inverse(first), second))
