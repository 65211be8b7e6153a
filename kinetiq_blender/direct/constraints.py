"""What a motion must do. Places are in the world of the character that is directed, and frames count from 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import KinetiqError
from ..motion.arrays import Array, frozen, length, unit
from ..motion.clip import Clip
from ..motion.resample import sample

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
            if length(rotations).min() < _SHORTEST_QUATERNION:
                raise KinetiqError(f"A rotation of {self.label} is all zeros. Give a unit quaternion.")
            object.__setattr__(self, "rotations", frozen(unit(rotations)))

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
