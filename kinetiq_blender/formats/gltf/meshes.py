"""A document's meshes as one Body, and a Body as a mesh."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...body.character import Look, Material
from ...motion.arrays import UP, Array
from ...motion.surface import Body, joined, vertex_normals
from ..reading import first_unusable, unique_names
from .document import INDEX_BUFFER, VERTEX_BUFFER, Document, Json
from .nodes import node_name
from .rig import Rig, inverse_binds

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_SET_WIDTH = 4  # influences in one JOINTS_n attribute
_SAME_MATRIX = 1e-5
_PLAIN = Material("Body", (0.6, 0.6, 0.6), 0.6)


class Placed(NamedTuple):
    """A primitive as it is stored, and for each vertex the matrix (3, 4) that puts it in the world at rest.

    `joints` and `weights` are as a Body's, or None if the skeleton does not move it.
    """

    node: int
    primitive: Json
    positions: Array
    matrices: Array
    triangles: Array
    joints: Array | None
    weights: Array | None


def read_body(rig: Rig) -> Body | None:
    """Every surface that the bones move, skinned or parented to them, at rest. None if there is none."""
    json, parts = rig.document.json, []
    for node, primitive, positions, matrices, triangles, joints, weights in placed_primitives(rig):
        if joints is not None and weights is not None:
            name = node_name(json["nodes"], node)
            vertices = placed(matrices, _morphed(rig.document, primitive, positions, morph_weights(json, node)))
            if first_unusable(vertices):
                raise ValueError(f"mesh '{name}' has a vertex that is not a number")
            parts.append(
                (name, Body(vertices, triangles[:, ::-1] if is_mirrored(matrices) else triangles, joints, weights))
            )
    return joined(parts) if parts else None


def placed_primitives(rig: Rig) -> Iterator[Placed]:
    """Those made of triangles, but for any that another character's armature moves."""
    document = rig.document
    world, carriers = rig.world, rig.carriers
    for index, node in enumerate(document.json["nodes"]):
        for primitive in document.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
            attributes = primitive["attributes"]
            if "POSITION" not in attributes or primitive.get("mode", _TRIANGLES) < _TRIANGLES:
                continue
            is_skinned = "skin" in node and "JOINTS_0" in attributes
            if is_skinned:
                skin = document.json["skins"][node["skin"]]
                joints, matrices = carriers[skin["joints"]], world[skin["joints"]] @ inverse_binds(document, skin)
            else:
                joints, matrices = carriers[[index]], world[[index]]
            if is_skinned and joints.min() < 0:
                continue
            positions = document.accessor(attributes["POSITION"]).astype(float, copy=False)
            count = len(positions)
            slots, weights = _influences(document, attributes if is_skinned else {}, count)
            triangles = _triangles(document, primitive, count)
            if not len(triangles):
                continue
            blend = blended(matrices, slots, weights)
            binding = (joints[slots], weights) if joints.min() >= 0 else (None, None)
            yield Placed(index, primitive, positions, blend, triangles, *binding)


def blended(matrices: Array, slots: Array, weights: Array) -> Array:
    """(V, 3, 4) each vertex's mix of these 4x4 matrices."""
    used = matrices[np.bincount(slots.ravel(), minlength=len(matrices)) > 0, :3]
    if np.ptp(used, axis=0).max() < _SAME_MATRIX * np.abs(used[0, :, :3]).max():  # as in the pose of binding
        return np.broadcast_to(used[0], (len(slots), 3, 4))
    shares = (matrices[slot, :3] * weight[:, None, None] for slot, weight in zip(slots.T, weights.T, strict=True))
    return sum(shares, np.zeros((len(slots), 3, 4)))


def placed(matrices: Array, points: Array) -> Array:
    return np.einsum("vrc,vc->vr", matrices[..., :3], points) + matrices[..., 3]


def is_mirrored(matrices: Array) -> bool:
    return bool(np.median(np.linalg.det(matrices[:: len(matrices) // 50 + 1, :, :3])) < 0)


def morph_weights(json: Json, node: int) -> list[float]:
    return json["nodes"][node].get("weights", json["meshes"][json["nodes"][node]["mesh"]].get("weights", []))


def morph_targets(json: Json, node: int) -> list[tuple[str, float]]:
    """The name and the weight at rest of each morph target of a node's mesh, if it has one."""
    if "mesh" not in json["nodes"][node]:
        return []
    mesh = json["meshes"][json["nodes"][node]["mesh"]]
    first: Json = next(iter(mesh["primitives"]), {})
    listed = (each["extras"].get("targetNames") for each in (mesh, first) if isinstance(each.get("extras"), dict))
    names, weights = dict(enumerate(next(filter(None, listed), ()))), dict(enumerate(morph_weights(json, node)))
    count = range(len(first.get("targets", ())))
    distinct = unique_names(str(names.get(index, f"Target_{index}")) for index in count)
    return [(name, float(weights.get(index, 0.0))) for index, name in enumerate(distinct)]


def _morphed(document: Document, primitive: Json, positions: Array, shares: list[float]) -> Array:
    for share, target in zip(shares, primitive.get("targets", ()), strict=False):
        if share and "POSITION" in target:
            positions = positions + share * document.accessor(target["POSITION"])
    return positions


def _influences(document: Document, attributes: Json, count: int) -> tuple[Array, Array]:
    """Indices into the skin's joints, and their weights. A mesh with no skin has one joint: its own node."""
    sets = range(sum(name.startswith("JOINTS_") for name in attributes))
    if not sets:
        return np.zeros((count, 1), int), np.ones((count, 1))
    slots = np.hstack([document.accessor(attributes[f"JOINTS_{n}"]) for n in sets]).astype(int)
    weights = np.hstack([document.accessor(attributes[f"WEIGHTS_{n}"]) for n in sets]).astype(float)
    if slots.shape != weights.shape or len(slots) != count:
        raise ValueError("a mesh has not as many weights as vertices")
    weights = np.maximum(weights, 0.0)
    weights[weights.sum(axis=1) == 0, 0] = 1.0  # as Blender does
    return np.where(weights > 0, slots, slots[:, :1]), weights / weights.sum(axis=1, keepdims=True)


def _triangles(document: Document, primitive: Json, count: int) -> Array:
    corners = document.accessor(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(count)
    if corners.dtype.kind == "f" or not 0 <= corners.min(initial=0) <= corners.max(initial=0) < max(count, 1):
        raise ValueError("a face names a vertex that does not exist")
    mode, steps = primitive.get("mode", _TRIANGLES), np.arange(len(corners) - 2)
    if mode == _STRIP:
        return corners[np.stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2], axis=1)]
    if mode == _FAN:
        return corners[np.stack([steps + 1, steps + 2, 0 * steps], axis=1)]
    return corners.reshape(-1, 3)


def add_mesh(document: Document, name: str, body: Body, look: Look | None) -> int:
    """Add a smooth skinned mesh with one primitive for each material, and return its index."""
    look = look or Look((_PLAIN,), np.zeros(len(body.triangles), int))
    normals = vertex_normals(body.vertices, body.triangles)
    normals[~normals.any(axis=1)] = UP
    joints, weights = distinct_influences(body.joints, body.weights)
    primitives = []
    for slot in np.unique(look.triangle_materials):
        triangles = body.triangles[look.triangle_materials == slot]
        used = np.bincount(triangles.ravel(), minlength=len(normals)) > 0
        attributes = {
            "POSITION": document.add_accessor(body.vertices[used], VERTEX_BUFFER, bounds=True),
            "NORMAL": document.add_accessor(normals[used], VERTEX_BUFFER),
            **add_influences(document, joints[used], weights[used]),
        }
        indices = add_indices(document, (np.cumsum(used) - 1)[triangles])
        material = _add_material(document, look.materials[slot])
        primitives.append({"attributes": attributes, "indices": indices, "material": material})
    return document.add("meshes", {"name": name, "primitives": primitives})


def distinct_influences(joints: Array, weights: Array) -> tuple[Array, Array]:
    """With the shares of a joint that a vertex names twice added up, as glTF and FBX require."""
    weights = np.array(weights)
    for first, later in combinations(range(joints.shape[1]), 2):
        repeated = weights[:, later] * (joints[:, first] == joints[:, later])
        weights[:, first] += repeated
        weights[:, later] -= repeated
    return joints, weights


def add_influences(document: Document, joints: Array, weights: Array) -> Json:
    """The attributes of a skinned primitive."""
    padding = [(0, 0), (0, -weights.shape[1] % _SET_WIDTH)]
    weights = np.pad(weights, padding).astype(np.float32)
    joints = np.where(weights > 0, np.pad(joints, padding), 0).astype(np.uint16)
    attributes = {}
    for n, start in enumerate(range(0, weights.shape[1], _SET_WIDTH)):
        attributes[f"JOINTS_{n}"] = document.add_accessor(joints[:, start : start + _SET_WIDTH], VERTEX_BUFFER)
        attributes[f"WEIGHTS_{n}"] = document.add_accessor(weights[:, start : start + _SET_WIDTH], VERTEX_BUFFER)
    return attributes


def add_indices(document: Document, triangles: Array) -> int:
    is_short = triangles.max() < np.iinfo(np.uint16).max
    return document.add_accessor(triangles.ravel().astype(np.uint16 if is_short else np.uint32), INDEX_BUFFER)


def _add_material(document: Document, material: Material) -> int:
    surface = {"baseColorFactor": [*material.colour, 1.0], "metallicFactor": 0.0, "roughnessFactor": material.roughness}
    return document.add("materials", {"name": material.name, "pbrMetallicRoughness": surface})
