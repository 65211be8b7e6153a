"""Held objects in written files. Each hangs from a bone of its own under the hand, which is keyed with its path."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..body.character import Character
from ..hands.held import Held, held_in
from ..hands.rigid import Rigid
from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.scene_object import SceneObject
from ..rigs.roles import SIDES
from .export_options import ExportOptions
from .exporting import checked_output, platform_name
from .fbx.parts import Part
from .fbx.reader import FbxCharacter
from .fbx.to_gltf import add_parts
from .gltf.curves import node_names
from .gltf.document import Document
from .gltf.nodes import Transforms, decompose, inverses, node_name, read_transforms, read_tree
from .gltf.reader import GltfCharacter
from .gltf.rig import Rig
from .gltf.writer import rig_of
from .reading import Reading, unique_names
from .scene import FileObject

_WITH_MESHES = (".glb", ".gltf", ".fbx")


def with_held_objects(
    result: Reading, objects: Mapping[str, SceneObject], suffix: str, options: ExportOptions
) -> Reading:
    """The result as it is to be written to this kind of file."""
    named = {each.name: each for each in objects.values()}
    for name, held in held_in(result.clip).items():
        thing = named[name]
        if suffix.lower() not in _WITH_MESHES or platform_name(suffix, options):
            holder = "a platform's skeleton" if options.skeleton else checked_output(suffix, options).label
            note = f"Left out '{name}', for which {holder} has no place. Attach it to the hand where the motion plays."
            result = replace(result, notes=(*result.notes, note))
        elif isinstance(thing, FileObject):
            clip, character = _attached(result.clip, result.character, thing, held)
            result = replace(result, clip=clip, character=character)
    return result


def _attached(clip: Clip, character: Character, thing: FileObject, held: Held) -> tuple[Clip, Character]:
    rig, (frame, side) = rig_of(character), np.unravel_index(held.shares.argmax(), held.shares.shape)
    hand = clip.skeleton.roles[f"{SIDES[side]}Hand"]
    at_rest = held.grip.at(int(frame)).shifted(clip.skeleton.rest[hand])
    document = _without(rig.document, thing.parts if thing.is_own else ())
    nodes, holder, matrix = document.json["nodes"], rig.bones[hand], _matrix(at_rest)
    names = unique_names([*node_names(document.json), f"{thing.name} Bone", *(part.name for part in thing.parts)])
    bone_name, *part_names = names[len(nodes) :]
    local = decompose(inverses(rig.world[[holder]]) @ matrix)
    bone = document.add(
        "nodes", {"name": bone_name} | {path: each[0].tolist() for path, each in local._asdict().items()}
    )
    nodes[holder] = nodes[holder] | {"children": [*nodes[holder].get("children", ()), bone]}
    parts = [replace(part, name=name) for part, name in zip(thing.parts, part_names, strict=True)]
    add_parts(document, parts, thing.materials, parent=bone)

    added = (values[bone:] for values in read_transforms(nodes))
    rest = Transforms(*map(np.concatenate, zip(rig.rest, added, strict=True)))
    old = clip.skeleton
    skeleton = replace(
        old, names=(*old.names, bone_name), parents=(*old.parents, hand), rest=np.vstack([old.rest, at_rest.position])
    )
    longer = Rig(document, read_tree(nodes), (*rig.bones, bone), skeleton, rest, rig.clothes)
    path, pose = held.path(clip), world_pose(clip)
    columns = quat.multiply(path.rotation, quat.inverse(at_rest.rotation)), path.position
    pose = Pose(*(np.concatenate([own, more[:, None]], axis=1) for own, more in zip(pose, columns, strict=True)))
    clip = with_pose(replace(clip, skeleton=skeleton, rotations=pose.rotations, translations=None), pose)

    if isinstance(character, FbxCharacter):
        gone = {part.name for part in thing.parts if thing.is_own}
        bound = (_bound(part, matrix, len(old), len(character.materials)) for part in parts)
        whole = (*(part for part in character.parts if part.name not in gone), *bound)
        character = replace(character, parts=whole, materials=(*character.materials, *thing.materials))
    if isinstance(character, GltfCharacter):
        return clip, replace(character, skeleton=skeleton, rig=longer)
    return clip, GltfCharacter(skeleton, character.body, character.name, space=character.space, rig=longer)


def _without(document: Document, parts: Sequence[Part]) -> Document:
    """An extendable copy. An object of the character's own file is not to be in two places."""
    document, gone = document.extendable(), {part.name for part in parts}
    nodes = document.json["nodes"]
    for at, node in enumerate(nodes):
        if node_name(nodes, at) in gone:
            nodes[at] = {key: value for key, value in node.items() if key not in ("name", "mesh", "weights")}
    return document


def _matrix(place: Rigid) -> Array:
    return Transforms(place.position[None], place.rotation[None], np.ones((1, 3))).matrices()


def _bound(part: Part, matrix: Array, joint: int, first_material: int) -> Part:
    count, slots = len(part.positions), part.face_materials
    return replace(
        part.moved(np.broadcast_to(matrix[:, :3], (count, 3, 4))),
        joints=np.full((count, 1), joint),
        weights=np.ones((count, 1)),
        face_materials=np.where(slots < 0, slots, slots + first_material),
    )
