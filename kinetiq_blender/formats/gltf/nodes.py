"""The node tree, and transforms between its local and world spaces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...motion import quat
from ...motion.arrays import Array, length, unit
from ..reading import first_unusable
from .document import Json

_MAX_DEPTH = 1000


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

    def with_ancestors(self, nodes: Iterable[int]) -> set[int]:
        found = {-1}
        for node in nodes:
            while node not in found:
                found.add(node)
                node = self.parents[node]
        return found - {-1}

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
    depths = {-1: 0}
    for index in order:
        depths[index] = depths[parents[index]] + 1
    if max(depths.values()) > _MAX_DEPTH:
        raise ValueError(f"its nodes are nested more than {_MAX_DEPTH:,} deep")
    return Tree(tuple(parents), tuple(order))


def node_name(nodes: list[Json], node: int) -> str:
    return str(nodes[node].get("name") or f"Node_{node}")


def read_transforms(nodes: list[Json]) -> Transforms:
    given = [decompose(np.reshape(node["matrix"], (4, 4)).T)._asdict() if "matrix" in node else node for node in nodes]

    def stacked(path: str, default: tuple[float, ...]) -> Array:
        values = np.array([node.get(path, default) for node in given], float).reshape(len(nodes), len(default))
        if bad := first_unusable(values):
            raise ValueError(f"the {path} of node '{node_name(nodes, bad[0])}' is not a number, or is far too large")
        return values

    rotation = stacked("rotation", (0, 0, 0, 1))
    rotation[~rotation.any(axis=1), 3] = 1.0
    return Transforms(stacked("translation", (0, 0, 0)), unit(rotation), stacked("scale", (1, 1, 1)))


def decompose(matrices: Array, signs: Array | None = None) -> Transforms:
    """Split matrices (..., 4, 4). `signs` says which axes are mirrored; by default all or none are."""
    columns = matrices[..., :3, :3].swapaxes(-1, -2).astype(float)
    handedness = mirror_signs(np.linalg.det(columns))[..., None]
    if signs is None:
        signs = handedness * np.ones(3)
    signs = np.where(np.prod(signs, axis=-1, keepdims=True) == handedness, signs, handedness)
    axes = (unit(columns) * signs[..., None]).swapaxes(-1, -2)
    return Transforms(matrices[..., :3, 3], quat.from_matrix(axes), length(columns) * signs)


def mirror_signs(scale: Array) -> Array:
    return np.where(scale < 0, -1.0, 1.0)


def inverses(matrices: Array) -> Array:
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:  # a node scaled to nothing, to hide what it carries
        return np.linalg.pinv(matrices)
