"""A skinned surface."""

from dataclasses import dataclass

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, cross, frozen, unit
from ..motion.kinematics import Pose
from ..motion.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Body:
    """All of a character's meshes as one, in the skeleton's rest pose and in world space.

    `vertices` is (V, 3) and `triangles` (F, 3). Vertex v follows the skeleton's joints `joints[v]` by the shares
    `weights[v]`, which add up to one; both are (V, influences).
    """

    vertices: Array
    triangles: Array
    joints: Array
    weights: Array

    def __post_init__(self) -> None:
        for name, dtype in (("vertices", float), ("triangles", int), ("joints", int), ("weights", float)):
            object.__setattr__(self, name, frozen(getattr(self, name), dtype))


def skin(body: Body, skeleton: Skeleton, pose: Pose, vertices: Array | slice = slice(None)) -> Array:
    """World positions (frames, V, 3) of the chosen vertices, by linear blend skinning."""
    rest, influences, weights = body.vertices[vertices], body.joints[vertices], body.weights[vertices]
    joints, columns = np.unique(influences, return_inverse=True)
    shares = np.zeros((len(rest), len(joints)))
    np.add.at(shares, (np.arange(len(rest))[:, None], columns.reshape(influences.shape)), weights)
    # Written as one matrix product: (V, joints * 4) weighted local coordinates, times each frame's transforms.
    local = np.concatenate([rest[:, None] - skeleton.rest[joints], np.ones((*shares.shape, 1))], axis=-1)
    turns = quat.to_matrix(pose.rotations[:, joints]).swapaxes(-1, -2)
    transforms = np.concatenate([turns, pose.positions[:, joints, None]], axis=-2)
    return (local * shares[..., None]).reshape(len(rest), len(joints) * 4) @ transforms.reshape(len(turns), -1, 3)


def vertex_normals(vertices: Array, triangles: Array) -> Array:
    """(V, 3) unit normals, to which each triangle contributes by its area."""
    a, b, c = vertices[triangles.T]
    normals = np.zeros_like(vertices)
    np.add.at(normals, triangles, cross(b - a, c - a)[:, None])
    return unit(normals)
