"""A glTF document's meshes and materials, as FBX holds them."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import count, groupby, takewhile

import numpy as np

from ...motion.arrays import Array
from ...motion.surface import Body, joined, vertex_normals
from ..gltf.document import Document, fetch
from ..gltf.meshes import Placed, distinct_influences, morph_targets, placed_primitives
from ..gltf.nodes import node_name
from ..gltf.playing import listed
from ..gltf.reader import image_type
from ..gltf.rig import Rig
from ..reading import unique_names
from .parts import Part, Target
from .scene import Surface, Texture

_SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg"}
_MAPS = {"colour": "baseColorTexture", "normal": "normalTexture", "emission": "emissiveTexture"}


def parts_of(rig: Rig, nodes: Container[int] | None = None) -> Iterator[Part]:
    """One for each mesh node, and another for any of its primitives that the skeleton does not move."""
    chosen = (each for each in placed_primitives(rig) if nodes is None or each.node in nodes)
    for _, primitives in groupby(chosen, lambda each: (each.node, each.joints is None)):
        yield _part(rig.document, list(primitives))


def surfaces_of(document: Document) -> tuple[list[Surface], list[str]]:
    """The materials, and notes on what FBX has no place for."""
    images, surfaces, lost = _images(document), [], []
    for index, material in enumerate(document.json.get("materials", ())):
        name, pbr = str(material.get("name") or f"Material_{index}"), material.get("pbrMetallicRoughness", {})
        maps = {key: each for key, each in (material | pbr).items() if key.endswith("Texture")}
        sources = {key: document.json["textures"][each["index"]].get("source") for key, each in maps.items()}
        kept = {use: key for use, key in _MAPS.items() if sources.get(key) in images}
        if len(kept) < len(maps) or any(each.get("extensions") or each.get("texCoord") for each in maps.values()):
            lost.append(name)
        *colour, opacity = pbr.get("baseColorFactor", (1.0,) * 4)
        surfaces.append(
            Surface(
                name,
                colour,
                opacity if material.get("alphaMode") == "BLEND" else 1.0,
                pbr.get("roughnessFactor", 1.0),
                0.0 if "metallicRoughnessTexture" in pbr else pbr.get("metallicFactor", 1.0),
                material.get("emissiveFactor", (0.0,) * 3),
                [Texture(use, *images[sources[key]]) for use, key in kept.items()],
            )
        )
    note = "FBX keeps only colour, normal and emission textures that are PNG or JPEG and lie plainly on the first UVs"
    return surfaces, [f"{note}, so these materials look simpler: {listed(lost)}."] if lost else []


def _images(document: Document) -> dict[int, tuple[str, bytes]]:
    """A file name and any content for each image that FBX can hold. Importers unpack them under those names."""
    images, found = document.json.get("images", ()), {}
    stems = (re.sub(r"\.(png|jpe?g)$|[^\w -]", "", str(image.get("name", "")), flags=re.I) for image in images)
    for index, (image, stem) in enumerate(zip(images, unique_names(stem or "Image" for stem in stems), strict=True)):
        if "bufferView" not in image and not image["uri"].startswith("data:"):
            found[index] = image["uri"], b""
            continue
        content = bytes(document.views[image["bufferView"]]) if "bufferView" in image else fetch(image["uri"], None)
        if suffix := _SUFFIXES.get(image_type(content) or ""):
            found[index] = stem + suffix, content
    return found


def _part(document: Document, primitives: Sequence[Placed]) -> Part:
    node, attributes = primitives[0].node, [each.primitive["attributes"] for each in primitives]
    body = joined([("", _body(each)) for each in primitives])
    corners = body.triangles.ravel()

    def at_corners(name: str, defaults: Array) -> Array:
        """`defaults` has a row for each vertex, and fills in what a primitive lacks."""
        start = 0
        for each, own in zip(primitives, attributes, strict=True):
            if name in own:
                stored = document.accessor(own[name])
                defaults[start : start + len(each.positions), : stored.shape[1]] = np.nan_to_num(stored)
            start += len(each.positions)
        return defaults[corners]

    def has(name: str) -> bool:
        return any(name in own for own in attributes)

    vertices, uv_names = len(body.vertices), takewhile(has, (f"TEXCOORD_{n}" for n in count()))
    joints, weights = (None, None) if primitives[0].joints is None else distinct_influences(body.joints, body.weights)
    part = Part(
        node_name(document.json["nodes"], node),
        body.vertices,
        corners,
        np.full(len(body.triangles), 3),
        np.concatenate([np.full(len(each.triangles), each.primitive.get("material", -1)) for each in primitives]),
        at_corners("NORMAL", vertex_normals(body.vertices, body.triangles)),
        at_corners("COLOR_0", np.ones((vertices, 4))) if has("COLOR_0") else None,
        tuple(at_corners(name, np.zeros((vertices, 2))) * (1, -1) + (0, 1) for name in uv_names),
        joints,
        weights,
        tuple(_targets(document, primitives)),
    )
    return part.moved(np.concatenate([each.matrices for each in primitives]))


def _body(placed: Placed) -> Body:
    if placed.joints is not None and placed.weights is not None:
        return Body(placed.positions, placed.triangles, placed.joints, placed.weights)
    unbound = np.zeros((len(placed.positions), 1))
    return Body(placed.positions, placed.triangles, unbound, unbound)


def _targets(document: Document, primitives: Sequence[Placed]) -> Iterator[Target]:
    for index, (name, weight) in enumerate(morph_targets(document.json, primitives[0].node)):
        tables = [each.primitive["targets"][index] for each in primitives]
        offsets = np.concatenate(
            [
                document.accessor(table["POSITION"]) if "POSITION" in table else 0.0 * each.positions
                for each, table in zip(primitives, tables, strict=True)
            ]
        )
        moved = np.flatnonzero(offsets.any(axis=1))
        yield Target(name, moved, offsets[moved], weight)
