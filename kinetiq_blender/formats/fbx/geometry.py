"""Writing meshes, with their materials, skins and morph targets."""

from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from ...motion.arrays import Array
from .basis import Basis
from .objects import SCENE, Objects, animatable, doubles, integers, plain, properties
from .parts import Part
from .records import Label, Long, Record, fields
from .scene import Surface, Texture
from .to_gltf import distinct_rows

_TEXTURED = {"colour": "DiffuseColor", "normal": "NormalMap", "emission": "EmissiveColor"}


class Bone(NamedTuple):
    """`world` is its matrix at rest in the file's space, and `holder` that of the node above the skeleton."""

    name: str
    model: Long
    world: Array
    holder: Array


def add_meshes(
    objects: Objects,
    parts: Sequence[Part],
    surfaces: Sequence[Surface],
    bones: Sequence[Bone],
    basis: Basis,
) -> dict[Long, list[Long]]:
    """`bones` are in the order of the joints. Returns each mesh's model, with the channels of its morph targets."""
    materials: dict[int, Long] = {}
    textures: dict[tuple[str, bytes], Long] = {}
    models = {}
    for part in parts:
        model = objects.add_model(part.name, "Mesh", SCENE)
        slots, face_slots = np.unique(part.face_materials, return_inverse=True)
        geometry = objects.add("Geometry", part.name, "Mesh", _polygons(part, face_slots, basis))
        objects.connect(geometry, model)
        for slot in slots.tolist():
            if slot not in materials:
                materials[slot] = _add_material(objects, surfaces[slot] if slot >= 0 else Surface("Default"), textures)
            objects.connect(materials[slot], model)
        if part.joints is not None and part.weights is not None:
            skin = objects.add("Deformer", part.name, "Skin", fields(Version=101, Link_DeformAcuracy=50.0))
            _add_clusters(objects, objects.connect(skin, geometry), part.joints, part.weights, bones)
        models[model] = list(_add_targets(objects, geometry, part, basis)) if part.targets else []
    return models


def _polygons(part: Part, face_slots: Array, basis: Basis) -> list[Record]:
    corners, ends = np.array(part.corners, np.int32), np.cumsum(part.face_sizes) - 1
    corners[ends] = ~corners[ends]
    elements = [
        # Unreal warns of a mesh that has no smoothing groups, even when it has normals.
        _element("Smoothing", 0, "ByPolygon", "Direct", Smoothing=np.ones(len(ends), np.int32)),
        _element("Material", 0, "ByPolygon", "IndexToDirect", Materials=integers(face_slots)),
    ]
    if part.normals is not None:
        elements.append(_element("Normal", 0, "ByPolygonVertex", "Direct", Normals=basis.directions(part.normals)))
    if part.colours is not None:
        elements.append(_indexed("Color", 0, "Colors", "ColorIndex", part.colours))
    elements += [_indexed("UV", layer, "UV", "UVIndex", uvs) for layer, uvs in enumerate(part.uv_sets)]
    layers = []
    for layer in range(max(len(part.uv_sets), 1)):
        members = (fields(Type=each.name, TypedIndex=layer) for each in elements if each.values == (layer,))
        layers.append(
            Record("Layer", (layer,), [*fields(Version=100), *(Record("LayerElement", (), m) for m in members)])
        )
    shape = fields(Vertices=basis.points(part.positions), PolygonVertexIndex=corners, GeometryVersion=124)
    return [*shape, *elements, *layers]


def _element(kind: str, layer: int, mapping: str, reference: str, name: str = "", **arrays: Array) -> Record:
    version = 102 if kind == "Smoothing" else 101
    header = fields(Version=version, Name=name, MappingInformationType=mapping, ReferenceInformationType=reference)
    return Record(f"LayerElement{kind}", (layer,), [*header, *fields(**arrays)])


def _indexed(kind: str, layer: int, values_key: str, index_key: str, values: Array) -> Record:
    first, inverse = distinct_rows(values)
    arrays = {values_key: doubles(values[first]), index_key: integers(inverse)}
    return _element(kind, layer, "ByPolygonVertex", "IndexToDirect", f"{kind}Map{layer or ''}", **arrays)


def _add_clusters(objects: Objects, skin: Long, joints: Array, weights: Array, bones: Sequence[Bone]) -> None:
    vertices, columns = np.nonzero(weights > 0)
    followed = joints[vertices, columns]
    for joint in np.unique(followed):
        (name, model, world, holder), own = bones[joint], followed == joint
        content = fields(
            Indexes=integers(vertices[own]),
            Weights=weights[vertices[own], columns[own]],
            Transform=np.linalg.inv(world).T,
            TransformLink=world.T,
            TransformAssociateModel=holder.T,
        )
        cluster = objects.add(
            "Deformer", name, "Cluster", [*fields(Version=100), Record("UserData", ("", "")), *content]
        )
        objects.connect(model, objects.connect(cluster, skin))


def _add_targets(objects: Objects, geometry: Long, part: Part, basis: Basis) -> Iterator[Long]:
    deformer = objects.connect(objects.add("Deformer", part.name, "BlendShape", fields(Version=100)), geometry)
    for target in part.targets:
        percent = 100.0 * target.weight
        settings = [properties(animatable("DeformPercent", "Number", percent))]
        settings += fields(Version=100, DeformPercent=percent, FullWeights=np.array([100.0]))
        channel = objects.connect(objects.add("Deformer", target.name, "BlendShapeChannel", settings), deformer)
        is_empty = not len(target.vertices)  # importers drop a shape that names no vertex
        vertices, offsets = (np.zeros(1), np.zeros((1, 3))) if is_empty else (target.vertices, target.offsets)
        shape = fields(Version=100, Indexes=integers(vertices), Vertices=basis.points(offsets), Normals=0.0 * offsets)
        objects.connect(objects.add("Geometry", target.name, "Shape", shape), channel)
        yield channel


def _add_material(objects: Objects, surface: Surface, textures: dict[tuple[str, bytes], Long]) -> Long:
    shininess = (10 * (1 - surface.roughness)) ** 2  # as Blender and ufbx relate the two
    settings = properties(
        animatable("DiffuseColor", "Color", *surface.colour),
        animatable("DiffuseFactor", "Number", 1),
        animatable("EmissiveColor", "Color", *surface.emission),
        animatable("EmissiveFactor", "Number", 1),
        animatable("TransparentColor", "Color", 1, 1, 1),
        animatable("TransparencyFactor", "Number", 1 - (surface.opacity or 1)),
        plain("Opacity", "double", float(surface.opacity or 1)),
        animatable("SpecularColor", "Color", 0.2, 0.2, 0.2),
        animatable("SpecularFactor", "Number", 0.25),
        animatable("ShininessExponent", "Number", shininess),
        plain("Shininess", "double", float(shininess)),
        animatable("ReflectionFactor", "Number", surface.metalness),
    )
    material = objects.add(
        "Material", surface.name, "", [*fields(Version=102, ShadingModel="phong", MultiLayer=0), settings]
    )
    for texture in surface.textures:
        key = texture.path, texture.content
        if key not in textures:
            textures[key] = _add_texture(objects, texture)
        objects.connect(textures[key], material, _TEXTURED[texture.use])
    return material


def _add_texture(objects: Objects, texture: Texture) -> Long:
    name = PureWindowsPath(texture.path).name
    path = name if texture.content else texture.path
    image = fields(Type="Clip", UseMipMap=0, Filename=path, RelativeFilename=path)
    video = objects.add("Video", name, "Clip", image + (fields(Content=texture.content) if texture.content else []))
    content = fields(Type="TextureVideoClip", Version=202, TextureName=Label("Texture", name))
    content += [properties(plain("UseMaterial", "bool", 1))]
    content += fields(Media=Label("Video", name), FileName=path, RelativeFilename=path)
    identifier = objects.add("Texture", name, "", content)
    objects.connect(video, identifier)
    return identifier
