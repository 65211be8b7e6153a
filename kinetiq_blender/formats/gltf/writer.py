"""A clip on a character, as glTF."""

from copy import deepcopy

import numpy as np

from ...body.character import Character, bone_axes
from ...motion import quat
from ...motion.clip import Clip
from .animation import add_animation, channels_of
from .document import Document
from .meshes import add_mesh
from .nodes import Transforms, read_transforms, read_tree
from .reader import GltfCharacter
from .rig import Rig


def animated_document(clip: Clip, character: Character | None, name: str) -> Document:
    """The character, or else the clip's bare skeleton, with the clip as its only animation."""
    character = character or Character(clip.skeleton, name="Armature")
    if character.skeleton.names != clip.skeleton.names:
        raise ValueError("The clip must be retargeted to the character before it is written")
    rig = character.rig if isinstance(character, GltfCharacter) else _build(character)
    document = Document(deepcopy(rig.document.json), list(rig.document.views))
    add_animation(document, name, channels_of(rig, clip))
    return document


def _build(character: Character) -> Rig:
    """A document for a character that came from none."""
    skeleton, document = character.skeleton, Document()
    axes = bone_axes(character)
    to_parent = quat.inverse(np.vstack([axes, quat.identity()])[list(skeleton.parents)])
    translations, rotations = quat.rotate(to_parent, skeleton.offsets), quat.multiply(to_parent, axes)
    for joint, name in enumerate(skeleton.names):
        node = {"name": name, "translation": translations[joint].tolist(), "rotation": rotations[joint].tolist()}
        document.add("nodes", node | ({"children": list(skeleton.children[joint])} if skeleton.children[joint] else {}))
    bones = tuple(range(len(skeleton)))
    binds = np.linalg.inv(Transforms(skeleton.rest, axes, np.ones(3)).matrices())
    binds_accessor = document.add_accessor(binds.swapaxes(1, 2))
    skin = document.add("skins", {"name": character.name, "joints": list(bones), "inverseBindMatrices": binds_accessor})
    roots = [joint for joint in bones if skeleton.parents[joint] < 0]
    scene = [document.add("nodes", {"name": character.name, "children": roots})]
    if character.body is not None:
        name = f"{character.name} Body"
        mesh = add_mesh(document, name, character.body, character.look)
        scene.append(document.add("nodes", {"name": name, "mesh": mesh, "skin": skin}))
    document.json["scene"] = document.add("scenes", {"nodes": scene})
    nodes = document.json["nodes"]
    return Rig(document, read_tree(nodes), bones, skeleton, read_transforms(nodes))
