"""Blender's 4x4 transforms as arrays (..., 4, 4), and the step from its Z-up world to the engine's Y-up one."""

from typing import Any

import numpy as np

from ...motion import quat
from ...motion.arrays import Array, cross, dot, frozen, length, unit

BLENDER_UP = frozen((0.0, 0.0, 1.0))
TO_Y_UP = frozen([(1, 0, 0), (0, 0, 1), (0, -1, 0)])


def read_array(collection: Any, attribute: str, *shape: int, dtype: type = np.float32) -> Array:
    """One attribute of every member of a Blender collection, as (members, *shape)."""
    values: Array = np.empty((len(collection), *shape), dtype)
    collection.foreach_get(attribute, values.reshape(-1))
    return values


def read_matrices(collection: Any, attribute: str) -> Array:
    """Blender stores its matrices column by column."""
    return read_array(collection, attribute, 4, 4).swapaxes(1, 2).astype(float)


def compose(linear: Array, translation: Array) -> Array:
    matrices = np.zeros((*np.broadcast_shapes(linear.shape[:-2], translation.shape[:-1]), 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, translation, 1.0
    return matrices


def apply(matrices: Array, points: Array) -> Array:
    return np.einsum("...ij,...j->...i", matrices[..., :3, :3], points) + matrices[..., :3, 3]


def invert(matrices: Array) -> Array:
    """Quicker than np.linalg.inv on many small matrices. A transform scaled to nothing inverts to zeros."""
    x, y, z = (matrices[..., :3, column] for column in range(3))
    rows = np.stack([cross(y, z), cross(z, x), cross(x, y)], axis=-2)
    volume = dot(rows[..., 0, :], x)[..., None, None]
    linear = np.divide(rows, volume, out=np.zeros_like(rows), where=volume != 0)
    return compose(linear, -np.einsum("...ij,...j->...i", linear, matrices[..., :3, 3]))


def rotations_of(matrices: Array) -> Array:
    """Quaternions, without scale or shear. The Y axis, along which a bone points, is kept exactly."""
    y = unit(matrices[..., :3, 1])
    z = unit(cross(matrices[..., :3, 0], y))
    return quat.from_matrix(np.stack([cross(y, z), y, z], axis=-1))


def to_engine(up: Array, height: float) -> Array:
    """From an armature's own space to the engine's, such that a point p gets y = up . p + height.

    It only turns and scales evenly. Whatever else the object does (heading, uneven or mirrored scale) Blender
    applies to the motion as it does to the rest pose, and that keeps a planted foot planted on a level floor.
    """
    turn = TO_Y_UP @ quat.to_matrix(quat.between(up, BLENDER_UP))
    return compose(length(up) * turn, np.array([0.0, height, 0.0]))
