"""A skinned surface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from .arrays import Array, cross, frozen, unit
from .kinematics import Pose, transforms_of
from .skeleton import Skeleton

Spot = tuple[int, float, float]
"""A place on a surface, in any pose: a triangle, and the shares of its second and third corners."""


@dataclass(frozen=True, eq=False)
class Body:
    """All of a character's meshes as one, in the skeleton's rest pose and in world space.

    `vertices` is (V, 3) and `triangles` (F, 3). Vertex v follows the skeleton's joints `joints[v]` by the shares
    `weights[v]`, which add up to one; both are (V, influences).

    `meshes` gives the name and vertex count of each mesh in turn, where known. The rest is for the mesh-aware stage:
    the names of meshes that it leaves out, key vertices that are already placed, and what it should tell the user.
    """

    vertices: Array
    triangles: Array
    joints: Array
    weights: Array
    meshes: tuple[tuple[str, int], ...] = ()
    excluded: frozenset[str] = frozenset()
    keys: Mapping[str, Spot] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, dtype in (("vertices", float), ("triangles", int), ("joints", int), ("weights", float)):
            object.__setattr__(self, name, frozen(getattr(self, name), dtype))


def joined(parts: Sequence[tuple[str, Body]]) -> Body:
    """Named meshes as one body. Parts with the same name count as one mesh."""
    bodies = [body for _, body in parts]
    width = max(body.weights.shape[1] for body in bodies)
    starts = np.cumsum([0, *(len(body.vertices) for body in bodies)])

    def widened(values: Array) -> Array:
        return np.pad(values, [(0, 0), (0, width - values.shape[1])])

    return Body(
        np.concatenate([body.vertices for body in bodies]),
        np.concatenate([body.triangles + start for body, start in zip(bodies, starts, strict=False)]),
        np.concatenate([widened(body.joints) for body in bodies]),
        np.concatenate([widened(body.weights) for body in bodies]),
        tuple((name, len(body.vertices)) for name, body in parts),
        notes=tuple(note for body in bodies for note in body.notes),
    )


def skin(body: Body, skeleton: Skeleton, pose: Pose, vertices: Array | slice = slice(None)) -> Array:
    """World positions (frames, V, 3) of the chosen vertices, by linear blend skinning."""
    joints, factors = skinning(skeleton, body.vertices[vertices], body.joints[vertices], body.weights[vertices])
    return factors @ transforms_of(pose, joints).swapaxes(-1, -2).reshape(len(pose.positions), -1, 3)


def skinning(skeleton: Skeleton, rest: Array, influences: Array, weights: Array) -> tuple[Array, Array]:
    """The joints in use, and the (V, joints * 4) factors of their transforms, so that skinning is one product."""
    joints, columns = np.unique(influences, return_inverse=True)
    shares = np.zeros((len(rest), len(joints)))
    np.add.at(shares, (np.arange(len(rest))[:, None], columns.reshape(influences.shape)), weights)
    local = np.concatenate([rest[:, None] - skeleton.rest[joints], np.ones((*shares.shape, 1))], axis=-1)
    return joints, (local * shares[..., None]).reshape(len(rest), len(joints) * 4)


def vertex_normals(vertices: Array, triangles: Array) -> Array:
    """(V, 3) unit normals, to which each triangle contributes by its area."""
    a, b, c = vertices[triangles.T]
    pulls = np.repeat(cross(b - a, c - a), 3, axis=0)
    return unit(np.stack([np.bincount(triangles.ravel(), axis, len(vertices)) for axis in pulls.T], axis=1))
