"""The node tree, and transforms between its local and world spaces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...motion import quat
from ...motion.arrays import Array, length, unit
from .document import Json


class Transforms(NamedTuple):
    """Parent-relative transforms, each (..., nodes, width). The fields are named after glTF's animation paths."""

    translation: Array
    rotation: Array
    scale: Array

    def matrices(self) -> Array:
        matrices = np.zeros((*self.rotation.shape[:-1], 4, 4))
        matrices[..., :3, :3] = quat.to_matrix(self.rotation) * self.scale[..., None, :]
        matrices[..., :3, 3] = self.translation
        matrices[..., 3, 3] = 1.0
        return matrices

    def axes(self) -> Array:
        """(..., nodes, 3, 3) orthonormal axes, mirrored where the scale is negative."""
        return quat.to_matrix(self.rotation) * mirror_signs(self.scale)[..., None, :]


@dataclass(frozen=True, eq=False)
class Tree:
    """`order` lists every node after its parent, and a top node's parent is -1."""

    parents: tuple[int, ...]
    order: tuple[int, ...]

    def lineage(self, node: int) -> list[int]:
        """The node, then its ancestors."""
        chain = []
        while node >= 0:
            chain.append(node)
            node = self.parents[node]
        return chain

    def common_ancestor(self, nodes: Iterable[int]) -> int:
        """The deepest node that is, or is above, each of these; -1 if they are in separate trees."""
        first, *others = (self.lineage(node) for node in nodes)
        shared = set(first).intersection(*others)
        return next((node for node in first if node in shared), -1)

    def to_world(self, local: Array, nodes: Sequence[int] | None = None) -> Array:
        """Chain square matrices (..., nodes, n, n). Given `nodes`, parents first, `local` holds only those."""
        slots = {node: node for node in self.order} if nodes is None else {node: i for i, node in enumerate(nodes)}
        world = np.array(local)
        for node, slot in slots.items():
            if self.parents[node] >= 0:
                world[..., slot, :, :] = world[..., slots[self.parents[node]], :, :] @ local[..., slot, :, :]
        return world


def read_tree(nodes: list[Json]) -> Tree:
    parents = [-1] * len(nodes)
    for parent, node in enumerate(nodes):
        for child in node.get("children", ()):
            if child < 0 or parents[child] >= 0:
                raise ValueError(f"node {child} has two parents")
            parents[child] = parent
    order, pending = [], [node for node in reversed(range(len(nodes))) if parents[node] < 0]
    while pending:
        order.append(pending.pop())
        pending.extend(reversed(nodes[order[-1]].get("children", ())))
    if len(order) < len(nodes):
        raise ValueError("its nodes are parented in a circle")
    return Tree(tuple(parents), tuple(order))


def read_transforms(nodes: list[Json]) -> Transforms:
    transforms = Transforms(np.zeros((len(nodes), 3)), quat.identity(len(nodes)), np.ones((len(nodes), 3)))
    for index, node in enumerate(nodes):
        given = decompose(np.reshape(node["matrix"], (4, 4)).T)._asdict() if "matrix" in node else node
        for path, values in transforms._asdict().items():
            values[index] = given.get(path, values[index])
            if not np.isfinite(values[index]).all():
                raise ValueError(f"the {path} of node '{node.get('name', index)}' is not a number")
    return transforms._replace(rotation=unit(transforms.rotation))


def decompose(matrix: Array, signs: Array | None = None) -> Transforms:
    """Split one 4x4 matrix. `signs` says which axes are mirrored; by default all or none are."""
    columns = matrix[:3, :3].T.astype(float)
    if signs is None or np.prod(signs) * np.linalg.det(columns) < 0:
        signs = np.full(3, -1.0 if np.linalg.det(columns) < 0 else 1.0)
    return Transforms(matrix[:3, 3], quat.from_matrix(unit(columns).T * signs), length(columns) * signs)


def mirror_signs(scale: Array) -> Array:
    return np.where(scale < 0, -1.0, 1.0)
