"""A character's document, made ready for a new animation."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

from .document import Document, Json
from .nodes import read_transforms
from .rig import Rig


def without_animations(rig: Rig) -> Rig:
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
