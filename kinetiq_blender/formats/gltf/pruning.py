"""A character's document, made ready for a new animation."""

import marshal
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .document import Document, Json
from .nodes import read_transforms
from .rig import Rig, keyed_nodes

_INSTANCING = "EXT_mesh_gpu_instancing"


def without_animations(rig: Rig) -> Rig:
    """A copy whose document has lost its animations, and the data that only they used."""
    json = _copied({key: value for key, value in rig.document.json.items() if key not in ("animations", "accessors")})
    accessors = _compact(list(_accessor_references(json)))
    json["accessors"] = _copied([rig.document.json["accessors"][index] for index in accessors])
    extensions = [node["extensions"] for node in json["nodes"] if "extensions" in node]
    holders = [extensions, *(part for key, part in json.items() if key not in ("nodes", "bufferViews", "extras"))]
    views = _compact(list(_references(holders, "bufferView")))
    json["bufferViews"] = [json["bufferViews"][index] for index in views]
    keyed = {*rig.bones, *(bone for clothes in rig.clothes for bone in clothes.bones)}
    for node in (json["nodes"][at] for at in keyed | keyed_nodes(rig.document.json.get("animations", ()))):
        if "matrix" in node:  # an animated node may not have a matrix
            node |= {path: values[0].tolist() for path, values in read_transforms([node])._asdict().items()}
            del node["matrix"]
    if not json.get("skins"):  # importers make an armature only of a skin's joints
        json["skins"] = [{"joints": list(rig.bones)}]
    return replace(rig, document=Document(json, [rig.document.views[index] for index in views]))


def _copied(json: Any) -> Any:
    """Ten times as quick as deepcopy. Version 2 keeps no shared references."""
    return marshal.loads(marshal.dumps(json, 2))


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
    tables += [
        node["extensions"][_INSTANCING]["attributes"]
        for node in json["nodes"]
        if _INSTANCING in node.get("extensions", ())
    ]
    yield from ((table, key) for table in tables for key in table)


def _references(value: Any, key: str) -> Iterator[tuple[Json, str]]:
    """Every object within the value that has this key. Extras are the user's own, and are not looked into."""
    pending = [value]
    while pending:
        members = holder = pending.pop()
        if isinstance(holder, dict):
            if key in holder:
                yield holder, key
            members = [member for name, member in holder.items() if name != "extras"]
        pending += [member for member in members or () if type(member) in (dict, list)]
