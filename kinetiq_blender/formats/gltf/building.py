"""Documents built afresh: the nodes of a skeleton at scale one, and the skin that binds them."""

from collections.abc import Sequence

import numpy as np

from ...body.character import Character, bone_axes
from ...motion import quat
from ...motion.arrays import Array, unit
from ...motion.skeleton import Skeleton
from ..reading import unique_names
from .document import Document
from .meshes import add_mesh
from .nodes import Transforms, inverses, node_name, read_transforms, read_tree
from .rig import Rig, inverse_binds


def built_rig(character: Character) -> Rig:
    """For a character that came from no file. Its bones hang from a node with its name."""
    skeleton = character.skeleton
    holder = unique_names((*skeleton.names, character.name))[-1]
    parents = [len(skeleton) if parent < 0 else parent for parent in skeleton.parents]
    positions, axes = np.vstack([skeleton.rest, np.zeros(3)]), np.vstack([bone_axes(character), quat.identity()])
    rig = _rig(skeleton, range(len(skeleton)), (*skeleton.names, holder), (*parents, -1), positions, axes)
    if character.body is not None:
        name = f"{character.name} Body"
        add_to_scene(rig.document, name, add_mesh(rig.document, name, character.body, character.look), skinned=True)
    return with_new_nodes(rig)


def unscaled_rig(rig: Rig, with_holders: bool = True) -> Rig:
    """The skeleton in its rest pose with no meshes, and with every node at scale one and turned as it was.

    The empty nodes around the bones stay, because engines address a bone by its path and hang things on sockets.
    Without `with_holders`, those above the bones are left out.
    """
    nodes, tree = rig.document.json["nodes"], rig.tree
    kept = dict.fromkeys(rig.chain if with_holders else rig.bones)
    copies = {node for clothes in rig.clothes for node in clothes.bones}
    for node in tree.order:
        if tree.parents[node] in kept and "mesh" not in nodes[node] and node not in copies:
            kept[node] = None
    slots = {node: slot for slot, node in enumerate(kept)}
    # Bones keep the names that the skeleton gave them, and any other node gives way.
    others = sorted(set(kept) - set(rig.bones))
    unique = unique_names((*rig.skeleton.names, *(node_name(nodes, node) for node in others)))
    names = dict(zip((*rig.bones, *others), unique, strict=True))
    axes = tree.to_world(rig.rest.axes())[list(kept)]
    return _rig(
        rig.skeleton,
        [slots[bone] for bone in rig.bones],
        [names[node] for node in kept],
        [slots.get(tree.parents[node], -1) for node in kept],
        rig.world[list(kept), :3, 3],
        quat.from_matrix(axes * np.sign(np.linalg.det(axes))[:, None, None]),
    )


def with_clothes_on_body(rig: Rig) -> Document:
    """For a viewer that poses only the main armature: the document with its clothes skinned to that."""
    document, worn = rig.document.extendable(), {bone for clothes in rig.clothes for bone in clothes.bones}
    for at, skin in enumerate(document.json["skins"] if worn else ()):
        if worn.issuperset(skin["joints"]):
            joints = [rig.bones[joint] for joint in rig.carriers[skin["joints"]]]
            binds = inverses(rig.world[joints]) @ rig.world[skin["joints"]] @ inverse_binds(document, skin)
            document.json["skins"][at] = {
                "joints": joints,
                "inverseBindMatrices": document.add_accessor(binds.swapaxes(1, 2)),
            }
    return document


def add_to_scene(document: Document, name: str, mesh: int, skinned: bool) -> None:
    node = document.add("nodes", {"name": name, "mesh": mesh} | ({"skin": 0} if skinned else {}))
    document.json["scenes"][0]["nodes"].append(node)


def with_new_nodes(rig: Rig) -> Rig:
    """A rig that was built here, after nodes were added to its document."""
    nodes = rig.document.json["nodes"]
    return Rig(rig.document, read_tree(nodes), rig.bones, rig.skeleton, read_transforms(nodes))


def _rig(
    skeleton: Skeleton,
    bones: Sequence[int],
    names: Sequence[str],
    parents: Sequence[int],
    positions: Array,
    axes: Array,
) -> Rig:
    """From the world positions and rotations of all nodes. Several top nodes get a common parent, as a skin needs."""
    if list(parents).count(-1) > 1:
        parents = [*(len(names) if parent < 0 else parent for parent in parents), -1]
        names = unique_names((*names, "Armature"))
        positions, axes = np.vstack([positions, np.zeros(3)]), np.vstack([axes, quat.identity()])
    to_parent = quat.inverse(np.vstack([axes, quat.identity()])[list(parents)])
    translations = quat.rotate(to_parent, positions - np.vstack([positions, np.zeros(3)])[list(parents)])
    document = Document()
    nodes = document.json["nodes"] = [
        {"name": name, "translation": translation, "rotation": rotation}
        for name, translation, rotation in zip(
            names, translations.tolist(), unit(quat.multiply(to_parent, axes)).clip(-1, 1).tolist(), strict=True
        )
    ]
    for node, parent in enumerate(parents):
        if parent >= 0:
            nodes[parent].setdefault("children", []).append(node)
    top, joints = list(parents).index(-1), list(bones)
    binds = np.linalg.inv(Transforms(positions[joints], axes[joints], np.ones(3)).matrices())
    skin = {"name": names[top], "joints": joints, "inverseBindMatrices": document.add_accessor(binds.swapaxes(1, 2))}
    document.add("skins", skin)
    document.json["scene"] = document.add("scenes", {"nodes": [top]})
    return Rig(document, read_tree(nodes), tuple(bones), skeleton, read_transforms(nodes))
