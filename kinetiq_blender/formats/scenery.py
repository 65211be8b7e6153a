"""The named meshes of a glTF or FBX file, for a character to move among."""

from dataclasses import replace

import numpy as np

from ..errors import KinetiqError
from ..motion.arrays import Array
from ..motion.scene_object import SceneObject, placed_object
from ..scene.scenery import Scenery
from .gltf.curves import node_names
from .gltf.meshes import placed_primitives
from .gltf.rig import scenery
from .reading import first_unusable
from .registry import File
from .scene import head_of, opened_scene

_NO_MESH = np.zeros((0, 3)), np.zeros((0, 3), int)


def read_scenery(file: File) -> Scenery:
    """As they are at rest. A node with neither a mesh nor children marks a place."""
    with opened_scene(file) as document:
        still, nodes, skins = scenery(document), document.json.get("nodes", []), document.json.get("skins", [])
        names, meshes = node_names(document.json) if nodes else (), dict[int, list[tuple[Array, Array]]]()
        for each in placed_primitives(still) if nodes else ():
            meshes.setdefault(each.node, []).append((each.positions, each.triangles))

        def placed(node: int, at: int) -> SceneObject:
            made = placed_object(names[node], 30.0, still.world[[at]], *_joined(meshes.get(node, [])))
            if first_unusable(made.vertices):
                raise KinetiqError(f"'{names[node]}' has a vertex that is not a number. Repair its mesh.")
            return replace(made, parents=tuple(names[above] for above in still.tree.lineage(node)[1:]))

        bones, found = {joint for skin in skins for joint in skin["joints"]}, {}
        for node in still.tree.order:
            if "skin" in nodes[node]:
                if (head := head_of(document, still.tree, node)) is not None and head not in found:
                    found[head] = replace(placed(node, head), is_character=True)
            elif bones.isdisjoint(still.tree.lineage(node)) and (node in meshes or not nodes[node].get("children")):
                found[node] = placed(node, node)
        if not found:
            raise KinetiqError("It has no objects. Export the scene with its meshes.")
        return Scenery(tuple(found.values()))


def _joined(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    vertices, triangles = zip(_NO_MESH, *parts, strict=True)
    starts = np.cumsum([0, *map(len, vertices)])
    return np.concatenate(vertices), np.concatenate([each + at for each, at in zip(triangles, starts, strict=False)])
