"""An object of the scene that an edit names, such as a prop to hold or a target to look at."""

from dataclasses import dataclass, field, replace

import numpy as np

from . import quat
from .arrays import Array, unit
from .clip import Clip
from .resample import interpolate


@dataclass(frozen=True, eq=False)
class SceneObject:
    """Its origin's `positions` (frames, 3) and `rotations` (frames, 4) in the clip's space, from the clip's start.

    `vertices` (V, 3) are about its own axes, in metres. A character has none, and is placed between its eyes.
    `parents` are the names of what it is part of, where a whole scene is read.
    `grip` is a point at which a hand is to hold it, and the way of the thumb, where a child called Grip marks them.
    """

    name: str
    fps: float
    positions: Array
    rotations: Array
    vertices: Array = field(default_factory=lambda: np.zeros((0, 3)))
    triangles: Array = field(default_factory=lambda: np.zeros((0, 3), int))
    is_character: bool = False
    grip: tuple[Array, Array] | None = None
    parents: tuple[str, ...] = ()

    @property
    def placed(self) -> Array:
        """Its vertices where it is at first."""
        return self.vertices @ quat.to_matrix(self.rotations[0]).T + self.positions[0]

    def during(self, clip: Clip) -> "SceneObject":
        """On the clip's frames. It stays where it last was."""
        at = np.arange(clip.frames) * self.fps / clip.fps
        rotations = unit(interpolate(quat.unroll(self.rotations), at))
        return replace(self, fps=clip.fps, positions=interpolate(self.positions, at), rotations=rotations)


def is_grip(name: str) -> bool:
    """Blender numbers a second one: "Grip.001"."""
    return name.partition(".")[0].lower() == "grip"


def placed_object(name: str, fps: float, matrices: Array, vertices: Array, triangles: Array) -> SceneObject:
    """From its world matrices (frames, 4, 4). The scale of the first goes into the vertices."""
    linear = matrices[:, :3, :3]
    rotations = quat.from_six(np.concatenate([linear[..., 0], linear[..., 1]], axis=-1))
    scale = quat.to_matrix(rotations[0]).T @ linear[0]
    triangles = triangles[:, ::-1] if np.linalg.det(scale) < 0 else triangles
    return SceneObject(name, fps, matrices[:, :3, 3], rotations, vertices @ scale.T, triangles)
