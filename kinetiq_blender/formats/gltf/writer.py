"""A clip on a character, as glTF."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from ...body.character import Character, bone_tails
from ...motion import quat
from ...motion.arrays import UP
from ...motion.clip import Clip
from .animation import add_animation, channels_of
from .document import Document, Json
from .meshes import add_mesh
from .nodes import Transforms, read_transforms, read_tree
from .reader import GltfCharacter
from .rig import Rig


def animated_document(clip: Clip, character: Character | None, name: str) -> Document:
    """The character, or else the clip's bare skeleton, with the clip as its only animation."""
    character = character or Character(clip.skeleton, name="Armature")
    if character.skeleton.names != clip.skeleton.names:
        raise ValueError("The clip must be retargeted to the character before it is written")
    rig = _without_animations(character.rig) if isinstance(character, GltfCharacter) else _build(character)
    add_animation(rig.document, name, channels_of(rig, clip))
    return rig.document


def _build(character: Character) -> Rig:
    """A document for a character that came from none. Each node's +Y runs along its bone, as Blender expects."""
    skeleton, document = character.skeleton, Document()
    axes = quat.between(UP, bone_tails(character) - skeleton.rest)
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


def _without_animations(rig: Rig) -> Rig:
    """A copy whose document has lost its animations, and the data that only they used."""
    json = deepcopy({key: value for key, value in rig.document.json.items() if key not in ("animations", "accessors")})
    accessors = _compact(list(_accessor_references(json)))
    json["accessors"] = [deepcopy(rig.document.json["accessors"][index]) for index in accessors]
    views = _compact(list(_references(json, "bufferView")))
    json["bufferViews"] = [json["bufferViews"][index] for index in views]
    unkeyed = read_transforms(json["nodes"])
    for bone in rig.bones:
        if json["nodes"][bone].pop("matrix", None):  # an animated node may not have a matrix
            json["nodes"][bone] |= {path: values[bone].tolist() for path, values in unkeyed._asdict().items()}
    if not json.get("skins"):  # importers make an armature only of a skin's joints
        json["skins"] = [{"joints": list(rig.bones)}]
    return replace(rig, document=Document(json, [rig.document.views[index] for index in views]))


def _compact(references: list[tuple[Json, str]]) -> list[int]:
    """Renumber the references from zero, and return the old index for each new one."""
    kept = sorted({holder[key] for holder, key in references})
    new = {old: index for index, old in enumerate(kept)}
    for holder, key in references:
        holder[key] = new[holder[key]]
    return kept


def _accessor_references(json: Json) -> Iterator[tuple[Json, str]]:
    yield from _references(json.get("skins"), "inverseBindMatrices")
    yield from _references(json.get("meshes"), "indices")
    primitives = [primitive for mesh in json.get("meshes", []) for primitive in mesh["primitives"]]
    tables = [table for primitive in primitives for table in (primitive["attributes"], *primitive.get("targets", ()))]
    tables += [holder[key]["attributes"] for holder, key in _references(json["nodes"], "EXT_mesh_gpu_instancing")]
    yield from ((table, key) for table in tables for key in table)


def _references(value: Any, key: str) -> Iterator[tuple[Json, str]]:
    """Every object within the value that has this key. Extras are the user's own, and are not looked into."""
    if isinstance(value, dict):
        if key in value:
            yield value, key
        value = [member for name, member in value.items() if name != "extras"]
    if isinstance(value, list):
        for member in value:
            yield from _references(member, key)
