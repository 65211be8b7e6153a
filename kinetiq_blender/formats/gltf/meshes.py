"""A document's meshes as one Body, and a Body as a mesh."""

from collections.abc import Iterator

import numpy as np

from ...body.character import Look, Material
from ...body.surface import Body, vertex_normals
from ...motion.arrays import Array
from .document import INDEX_BUFFER, VERTEX_BUFFER, Document, Json
from .rig import Rig, inverse_binds

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_SET_WIDTH = 4  # influences in one JOINTS_n attribute
_PLAIN = Material("Body", (0.6, 0.6, 0.6), 0.6)


def read_body(rig: Rig) -> Body | None:
    """Every surface that the bones move, skinned or parented to them, at rest. None if there is none."""
    parts = list(_parts(rig))
    if not parts:
        return None
    width = max(part.weights.shape[1] for part in parts)
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])

    def widened(values: Array) -> Array:
        return np.pad(values, [(0, 0), (0, width - values.shape[1])])

    return Body(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate([widened(part.joints) for part in parts]),
        np.concatenate([widened(part.weights) for part in parts]),
    )


def _parts(rig: Rig) -> Iterator[Body]:
    document = rig.document
    world = rig.tree.to_world(rig.rest.matrices())
    carriers = np.full(len(world), -1)  # the joint that moves each node
    carriers[list(rig.bones)] = range(len(rig.bones))
    for index in rig.tree.order:
        if carriers[index] < 0 <= rig.tree.parents[index]:
            carriers[index] = carriers[rig.tree.parents[index]]
    for index, node in enumerate(document.json["nodes"]):
        if "mesh" not in node:
            continue
        mesh = document.json["meshes"][node["mesh"]]
        for primitive in mesh["primitives"]:
            attributes = primitive["attributes"]
            if "skin" in node and "JOINTS_0" in attributes:
                skin = document.json["skins"][node["skin"]]
                joints, matrices = carriers[skin["joints"]], world[skin["joints"]] @ inverse_binds(document, skin)
            else:
                joints, matrices = carriers[[index]], world[[index]]
            if joints.min() < 0 or "POSITION" not in attributes or primitive.get("mode", _TRIANGLES) < _TRIANGLES:
                continue
            positions = _morphed(document, primitive, node.get("weights", mesh.get("weights", ())))
            slots, weights = _influences(document, attributes if "skin" in node else {}, len(positions))
            blended = np.einsum("vi,virc->vrc", weights, matrices[slots, :3])
            vertices = np.einsum("vrc,vc->vr", blended[..., :3], positions) + blended[..., 3]
            if not np.isfinite(vertices).all():
                raise ValueError(f"mesh '{mesh.get('name', node['mesh'])}' has a vertex that is not a number")
            triangles = _triangles(document, primitive, len(positions))
            mirrored = np.median(np.linalg.det(blended[:, :, :3])) < 0
            yield Body(vertices, triangles[:, ::-1] if mirrored else triangles, joints[slots], weights)


def _morphed(document: Document, primitive: Json, shares: list[float]) -> Array:
    positions = document.accessor(primitive["attributes"]["POSITION"]).astype(float)
    for share, target in zip(shares, primitive.get("targets", ()), strict=False):
        if share and "POSITION" in target:
            positions += share * document.accessor(target["POSITION"])
    return positions


def _influences(document: Document, attributes: Json, count: int) -> tuple[Array, Array]:
    """Indices into the skin's joints, and their weights. A mesh with no skin has one joint: its own node."""
    sets = range(sum(name.startswith("JOINTS_") for name in attributes))
    if not sets:
        return np.zeros((count, 1), int), np.ones((count, 1))
    slots = np.hstack([document.accessor(attributes[f"JOINTS_{n}"]) for n in sets]).astype(int)
    weights = np.hstack([document.accessor(attributes[f"WEIGHTS_{n}"]) for n in sets]).astype(float)
    weights[weights.sum(axis=1) == 0, 0] = 1.0  # as Blender does
    return np.where(weights > 0, slots, slots[:, :1]), weights / weights.sum(axis=1, keepdims=True)


def _triangles(document: Document, primitive: Json, count: int) -> Array:
    corners = document.accessor(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(count)
    if corners.max(initial=0) >= count:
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
    padding = [(0, 0), (0, -body.weights.shape[1] % _SET_WIDTH)]
    weights = np.pad(body.weights, padding)
    joints = np.where(weights > 0, np.pad(body.joints, padding), 0).astype(np.uint16)
    primitives = []
    for slot in np.unique(look.triangle_materials):
        used, corners = np.unique(body.triangles[look.triangle_materials == slot], return_inverse=True)
        attributes = {
            "POSITION": document.add_accessor(body.vertices[used], VERTEX_BUFFER, bounds=True),
            "NORMAL": document.add_accessor(normals[used], VERTEX_BUFFER),
        }
        for n, start in enumerate(range(0, weights.shape[1], _SET_WIDTH)):
            attributes[f"JOINTS_{n}"] = document.add_accessor(joints[used, start : start + _SET_WIDTH], VERTEX_BUFFER)
            attributes[f"WEIGHTS_{n}"] = document.add_accessor(weights[used, start : start + _SET_WIDTH], VERTEX_BUFFER)
        indices = document.add_accessor(corners.ravel().astype(np.uint32), INDEX_BUFFER)
        material = _add_material(document, look.materials[slot])
        primitives.append({"attributes": attributes, "indices": indices, "material": material})
    return document.add("meshes", {"name": name, "primitives": primitives})


def _add_material(document: Document, material: Material) -> int:
    surface = {"baseColorFactor": [*material.colour, 1.0], "metallicFactor": 0.0, "roughnessFactor": material.roughness}
    return document.add("materials", {"name": material.name, "pbrMetallicRoughness": surface})
