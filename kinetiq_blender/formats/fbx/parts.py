"""A character's meshes as FBX holds them: polygons, with normals and UVs at their corners."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ...motion.arrays import Array, unit
from ..gltf.meshes import blended, distinct_influences, is_mirrored, placed
from ..gltf.nodes import inverses, node_name
from ..gltf.rig import Rig
from ..reading import first_unusable
from .basis import Basis
from .polygons import triangulate
from .scene import Mesh, Skin

_MAX_INFLUENCES = 16


@dataclass(frozen=True, eq=False)
class Target:
    """A morph target: `offsets` (n, 3) of the ascending `vertices`, and the share of them shown at rest."""

    name: str
    vertices: Array
    offsets: Array
    weight: float


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh in the engine's world, in the skeleton's rest pose. The fields are shaped as those of `scene.Mesh`.

    `joints` and `weights` are as a Body's, or None if the skeleton does not move it.
    """

    name: str
    positions: Array
    corners: Array
    face_sizes: Array
    face_materials: Array
    normals: Array | None = None
    colours: Array | None = None
    uv_sets: tuple[Array, ...] = ()
    joints: Array | None = None
    weights: Array | None = None
    targets: tuple[Target, ...] = ()

    def moved(self, matrices: Array) -> "Part":
        """With each vertex put through its own (3, 4) matrix."""
        linear = matrices[..., :3]
        normals = self.normals
        if normals is not None:
            normals = unit(np.einsum("vcr,vc->vr", inverses(linear)[self.corners], normals))
        targets = tuple(
            replace(each, offsets=np.einsum("vrc,vc->vr", linear[each.vertices], each.offsets)) for each in self.targets
        )
        part = replace(self, positions=placed(matrices, self.positions), normals=normals, targets=targets)
        if first_unusable(part.positions):
            raise ValueError(f"mesh '{self.name}' has a vertex that is not a number")
        return part._turned_over() if is_mirrored(matrices) else part

    def _turned_over(self) -> "Part":
        ends = np.cumsum(self.face_sizes)
        order = np.repeat(2 * ends - self.face_sizes - 1, self.face_sizes) - np.arange(len(self.corners))
        return replace(
            self,
            corners=self.corners[order],
            normals=None if self.normals is None else self.normals[order],
            colours=None if self.colours is None else self.colours[order],
            uv_sets=tuple(uvs[order] for uvs in self.uv_sets),
        )


def rows(values: ArrayLike, width: int) -> Array:
    return np.asarray(values, float).reshape(-1, width)


def indices(values: ArrayLike, count: int, least: int = 0) -> Array:
    found = np.asarray(values).ravel()
    if len(found) and not least <= found.min() <= found.max() < count:
        raise ValueError("an index is out of range")
    return found.astype(int)


def matrices_of(values: ArrayLike | None) -> Array:
    """(n, 4, 4) from numbers by columns."""
    return np.eye(4)[None] if values is None else rows(values, 16).reshape(-1, 4, 4).swapaxes(1, 2)


def part_of(mesh: Mesh, materials: int, rig: Rig, basis: Basis) -> Part | None:
    """`rig` has the scene's nodes, converted by `basis`. None for a mesh of another armature."""
    part = _as_stored(mesh, node_name(rig.document.json["nodes"], mesh.node), materials)
    world, count = rig.world, len(part.positions)
    if mesh.skin is not None and np.any(np.asarray(mesh.skin.weights) > 0):
        bones = indices(mesh.skin.bones, len(world))
        joints, matrices = rig.carriers[bones], world[bones] @ basis.matrices(matrices_of(mesh.skin.inverse_binds))
        if joints.min() < 0:
            return None
        slots, weights = _influences(mesh.skin, count, len(bones), int(joints.argmin()))
    else:
        joints, matrices = rig.carriers[[mesh.node]], world[mesh.node] @ basis.matrices(matrices_of(mesh.placement))
        slots, weights = np.zeros((count, 1), int), np.ones((count, 1))
    part = part.moved(blended(matrices @ basis.matrix(), slots, weights))
    if joints.min() < 0:
        return part
    joints, weights = distinct_influences(joints[slots], weights)
    return replace(part, joints=joints, weights=weights)


def bare_mesh(mesh: Mesh, name: str, materials: int) -> tuple[Array, Array]:
    """Its vertices about its node, in the file's unit and axes, and its triangles."""
    part, placement = _as_stored(mesh, name, materials), matrices_of(mesh.placement)[0]
    corners = triangulate(part.positions[part.corners], part.face_sizes)[0] if len(part.corners) else np.zeros(0, int)
    return part.positions @ placement[:3, :3].T + placement[:3, 3], part.corners[corners]


def strongest(joints: Array, weights: Array, most: int) -> tuple[Array, Array]:
    """Each vertex's `most` greatest influences, adding up to one."""
    order = np.argsort(-weights, axis=1, kind="stable")[:, :most]
    weights = np.take_along_axis(weights, order, axis=1)
    return np.take_along_axis(joints, order, axis=1), weights / weights.sum(axis=1, keepdims=True)


def _as_stored(mesh: Mesh, name: str, materials: int) -> Part:
    positions = rows(mesh.positions, 3)
    corners = np.arange(len(positions)) if mesh.corners is None else indices(mesh.corners, len(positions))
    sizes = np.full(len(corners) // 3, 3) if mesh.face_sizes is None else indices(mesh.face_sizes, len(corners) + 1)
    if sizes.sum() != len(corners):
        raise ValueError(f"the faces of mesh '{name}' do not match its corners")
    slots = np.full(len(sizes), -1) if mesh.face_materials is None else indices(mesh.face_materials, materials, -1)
    is_face = sizes >= 3  # not a loose edge or point
    in_face = np.repeat(is_face, sizes)

    def at_corners(values: ArrayLike, width: int) -> Array:
        return np.nan_to_num(rows(values, width), posinf=0.0, neginf=0.0)[in_face]

    targets = []
    for morph in mesh.morphs:
        offsets = rows(morph.offsets, 3)
        moved = np.arange(len(offsets)) if morph.vertices is None else np.asarray(morph.vertices).astype(int)
        moved, first = np.unique(moved, return_index=True)
        useful = (moved >= 0) & (moved < len(positions)) & offsets[first].any(axis=1)
        if first_unusable(np.append(offsets, morph.weight)):
            raise ValueError(f"morph target '{morph.name}' has a value that is not a number")
        targets.append(Target(morph.name, moved[useful], offsets[first[useful]], float(morph.weight)))
    return Part(
        name,
        positions,
        corners[in_face],
        sizes[is_face],
        slots[is_face],
        None if mesh.normals is None else at_corners(mesh.normals, 3),
        None if mesh.colours is None else at_corners(mesh.colours, 4),
        tuple(at_corners(uvs, 2) for uvs in mesh.uv_sets),
        targets=tuple(targets),
    )


def _influences(skin: Skin, count: int, bones: int, fallback: int) -> tuple[Array, Array]:
    """(V, n) slots and weights, the greatest first. A vertex that has none follows the slot `fallback`."""
    vertices, slots = np.asarray(skin.vertices).ravel().astype(int), indices(skin.slots, bones)
    shares = np.asarray(skin.weights, float).ravel()
    useful = np.flatnonzero((shares > 0) & (vertices >= 0) & (vertices < count))
    useful = useful[np.lexsort((-shares[useful], vertices[useful]))]
    ranks = np.arange(len(useful)) - np.searchsorted(vertices[useful], vertices[useful])
    useful, ranks = useful[ranks < _MAX_INFLUENCES], ranks[ranks < _MAX_INFLUENCES]
    weights = np.zeros((count, ranks.max(initial=0) + 1))
    table = np.full(weights.shape, fallback)
    weights[vertices[useful], ranks], table[vertices[useful], ranks] = shares[useful], slots[useful]
    weights[weights[:, 0] == 0, 0] = 1.0
    return np.where(weights > 0, table, table[:, :1]), weights / weights.sum(axis=1, keepdims=True)
