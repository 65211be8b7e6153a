"""Refuses a document whose references lead nowhere, or whose counts would fill the memory, before any is followed."""

from collections.abc import Iterator
from typing import Any

from ...errors import KinetiqError
from ..reading import MAX_FILE_BYTES
from .document import Document, Json

MAX_NODES = 50_000
MAX_VERTICES = 5_000_000
_MAX_INDICES = 6 * MAX_VERTICES
_MAX_KEYS = 50_000_000


def check_document(document: Document) -> None:
    json = document.json
    for kind, index in _references(json):
        if type(index) is not int or not 0 <= index < len(json.get(kind, ())):
            raise ValueError(f"it refers to item {index} of its {kind}, which does not exist")
    counts = [accessor["count"] for accessor in json.get("accessors", ())]
    if min(counts, default=0) < 0:
        raise ValueError("an accessor has a negative count")
    # Accessors can be used again and again, so a small file can unfold into any size.
    nodes = json.get("nodes", ())
    sizes = [_mesh_size(mesh, counts) for mesh in json.get("meshes", ())]
    shown = [sizes[node["mesh"]] for node in nodes if "mesh" in node]
    check_count(len(nodes), MAX_NODES, "nodes")
    check_count(sum(vertices for vertices, _ in shown), MAX_VERTICES, "vertices")
    check_count(sum(indices for _, indices in shown), _MAX_INDICES, "corners of faces")
    check_count(sum(map(len, document.views)), MAX_FILE_BYTES, "bytes of data")
    for animation in json.get("animations", ()):
        samplers = [animation["samplers"][channel["sampler"]] for channel in animation["channels"]]
        check_count(sum(counts[each["input"]] + counts[each["output"]] for each in samplers) // 2, _MAX_KEYS, "keys")


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise KinetiqError(f"It has {count:,} {things}; the limit is {limit:,}. Simplify it, or export less.")


def _mesh_size(mesh: Json, counts: list[int]) -> tuple[int, int]:
    vertices = indices = 0
    for primitive in mesh["primitives"]:
        tables = (primitive["attributes"], *primitive.get("targets", ()))
        vertices += max((counts[accessor] for table in tables for accessor in table.values()), default=0)
        indices += counts[primitive["indices"]] if "indices" in primitive else 0
    return vertices, indices


def _references(json: Json) -> Iterator[tuple[str, Any]]:
    """The collection and the index of each reference that Kinetiq follows."""

    def optional(holder: Json, **kinds: str) -> Iterator[tuple[str, Any]]:
        return ((kind, holder[key]) for key, kind in kinds.items() if key in holder)

    for node in json.get("nodes", ()):
        yield from optional(node, mesh="meshes", skin="skins")
        yield from (("nodes", child) for child in node.get("children", ()))
    for skin in json.get("skins", ()):
        yield from optional(skin, inverseBindMatrices="accessors", skeleton="nodes")
        yield from (("nodes", joint) for joint in skin["joints"])
    for primitive in (each for mesh in json.get("meshes", ()) for each in mesh["primitives"]):
        yield from optional(primitive, indices="accessors", material="materials")
        tables = (primitive["attributes"], *primitive.get("targets", ()))
        yield from (("accessors", accessor) for table in tables for accessor in table.values())
    for holder in (*json.get("accessors", ()), *json.get("images", ())):
        yield from optional(holder, bufferView="bufferViews")
    for animation in json.get("animations", ()):
        yield from (("accessors", sampler[key]) for sampler in animation["samplers"] for key in ("input", "output"))
        for channel in animation["channels"]:
            yield from optional(channel["target"], node="nodes")
