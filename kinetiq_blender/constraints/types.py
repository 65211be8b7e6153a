"""What a motion must do. Places are in the world of the character, and frames count from 0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import UnionType
from typing import TypeVar

import numpy as np

from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import Array, frozen, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import with_pose, world_pose
from ..motion.resample import crop, sample
from ..rigs.placement import moved

FARTHEST_M = 1e5
_SHORTEST_QUATERNION = 1e-6


@dataclass(frozen=True, eq=False)
class KeyPoses:
    """The whole body takes the poses of a clip, one on each of `frames`, just where they stand."""

    frames: Array
    poses: Clip

    def __post_init__(self) -> None:
        _check_frames(self)
        _checked(self, "root position", self.poses.root, (3,))

    @classmethod
    def of(cls, clip: Clip, frames: Sequence[int] | Array) -> "KeyPoses":
        """Some frames of a clip, each kept on its own frame."""
        return cls(np.array(frames), sample(clip, np.array(frames, float)))

    @property
    def label(self) -> str:
        return "the key pose"


@dataclass(frozen=True, eq=False)
class JointTarget:
    """A joint's `positions` (frames, 3), its `rotations` (frames, 4) away from rest, or both.

    Rotations are in the world, or measured from those of the joint named by `relative_to`.
    """

    joint: str
    frames: Array
    positions: Array | None = None
    rotations: Array | None = None
    relative_to: str | None = None

    def __post_init__(self) -> None:
        _check_frames(self)
        if self.positions is None and self.rotations is None:
            raise KinetiqError(f"Nothing is asked of {self.label}. Give it a position, a rotation or both.")
        if self.positions is not None:
            object.__setattr__(self, "positions", _checked(self, "position", self.positions, (3,)))
        if self.rotations is not None:
            rotations = _checked(self, "rotation", self.rotations, (4,))
            object.__setattr__(self, "rotations", frozen(unit_rotations(rotations, self.label)))

    @property
    def label(self) -> str:
        return f"the target of '{self.joint}'"


@dataclass(frozen=True, eq=False)
class GroundPath:
    """The `points` (frames, 2), as x and z, that the pelvis is over. A few make waypoints, and one a frame a path.

    `headings` (frames,) are radians, as in a Placement: 0 faces +Z, and a quarter turn +X.
    """

    frames: Array
    points: Array
    headings: Array | None = None

    def __post_init__(self) -> None:
        _check_frames(self)
        object.__setattr__(self, "points", _checked(self, "point", self.points, (2,)))
        if self.headings is not None:
            object.__setattr__(self, "headings", _checked(self, "heading", self.headings, ()))

    @property
    def label(self) -> str:
        return "the path"

    @property
    def places(self) -> Array:
        """The points on the floor, (frames, 3)."""
        return np.insert(self.points, 1, 0.0, axis=1)


Constraint = KeyPoses | JointTarget | GroundPath
Each = TypeVar("Each", bound=Constraint)


def frames_of(constraints: Sequence[Constraint], frames: int, kind: type | UnionType = Constraint) -> Array:
    """Flags (frames,) for those that have a constraint of this kind."""
    flags = np.zeros(frames, bool)
    for constraint in constraints:
        flags[constraint.frames] |= isinstance(constraint, kind)
    return flags


def within(constraint: Each, start: int, stop: int) -> Each | None:
    """Its part on frames start to stop - 1, counted from `start`. None if it has none there."""
    first, last = np.searchsorted(constraint.frames, (start, stop))
    if first == last:
        return None
    parts: dict = {"frames": constraint.frames[first:last] - start}
    for name, values in vars(constraint).items():
        if isinstance(values, Clip):
            parts[name] = crop(values, first, last)
        elif isinstance(values, np.ndarray):
            parts.setdefault(name, values[first:last])
    return replace(constraint, **parts)


def seen_from(constraint: Constraint, place: Array, heading: float) -> Constraint:
    """In a world whose origin is at a place on the floor, and whose +Z lies along a heading."""
    back = quat.from_heading(-heading)
    if isinstance(constraint, KeyPoses):
        pose = moved(world_pose(constraint.poses), back, place, np.zeros(3))
        return replace(constraint, poses=with_pose(constraint.poses, pose))
    if isinstance(constraint, GroundPath):
        headings = None if constraint.headings is None else constraint.headings - heading
        return GroundPath(constraint.frames, quat.rotate(back, constraint.places - place)[:, ::2], headings)
    positions, rotations = constraint.positions, constraint.rotations
    return replace(
        constraint,
        positions=None if positions is None else quat.rotate(back, positions - place),
        rotations=rotations if rotations is None or constraint.relative_to else quat.multiply(back, rotations),
    )


def unit_rotations(rotations: Array, owner: str) -> Array:
    if length(rotations).min() < _SHORTEST_QUATERNION:
        raise KinetiqError(f"A rotation of {owner} is all zeros. Give a unit quaternion.")
    return unit(rotations)


def _check_frames(constraint: Constraint) -> None:
    frames = np.asarray(constraint.frames)
    if frames.ndim != 1 or not len(frames) or frames.dtype.kind not in "iu" or (frames[1:] <= frames[:-1]).any():
        raise KinetiqError(
            f"The frames of {constraint.label} cannot be used. Give one or more whole numbers, in rising order."
        )
    object.__setattr__(constraint, "frames", frozen(frames, int))


def _checked(constraint: Constraint, what: str, values: Array, shape: tuple[int, ...]) -> Array:
    array = frozen(values)
    if array.shape != (len(constraint.frames), *shape):
        size = f" of {shape[0]} numbers" if shape else ""
        raise KinetiqError(f"Each frame of {constraint.label} needs a {what}{size}. Give as many as it has frames.")
    if not (np.abs(array) <= FARTHEST_M).all():
        raise KinetiqError(f"A {what} of {constraint.label} is not a number, or is beyond {FARTHEST_M:g}. Correct it.")
    return array
