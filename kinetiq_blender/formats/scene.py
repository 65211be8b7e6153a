"""The objects that edits name, from a glTF or FBX file."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import KinetiqError
from ..gaze.face import Face
from ..motion import quat
from ..motion.arrays import Array
from ..motion.scene_object import SceneObject, is_grip, placed_object
from ..rigs.mapping import with_guessed_roles
from ..rigs.roles import REQUIRED_ROLES
from .fbx.from_gltf import parts_of, surfaces_of
from .fbx.parts import Part
from .fbx.scene import Surface
from .gltf.animation import Channel, channels_of, frame_rate, key_times, read_channels
from .gltf.checks import check_document
from .gltf.curves import curve_channels, node_names
from .gltf.document import Document
from .gltf.meshes import placed, placed_primitives, read_body
from .gltf.nodes import Transforms, Tree, inverses, read_tree
from .gltf.playing import listed
from .gltf.reader import READER, GltfCharacter, following
from .gltf.rig import Rig, read_rig, scenery
from .reading import Reading, check_size
from .registry import File, opened

_STILL_FPS = 30.0


@dataclass(frozen=True, eq=False)
class FileObject(SceneObject):
    """With its meshes about its own axes, for writing it again. It `is_own` if it is in the character's file."""

    parts: tuple[Part, ...] = ()
    materials: tuple[Surface, ...] = ()
    is_own: bool = False


def read_whole(path: Path) -> SceneObject:
    """All the meshes of a file as one object, which has the file's name and stays where the file has it."""
    with opened_scene(path, with_looks=True) as document:
        tree = read_tree(document.json.setdefault("nodes", []))
        tops = [node for node, parent in enumerate(tree.parents) if parent < 0]
        if len(tops) != 1:
            tops = [document.add("nodes", {"children": tops})]
        still = scenery(document)
        return _with_looks(
            placed_object(path.stem, _STILL_FPS, still.world[tops], *_mesh(still, tops[0])), still, tops[0]
        )


def points_among(names: Collection[str]) -> dict[str, SceneObject]:
    """Those that are no names, but places such as "0,1.5,2"."""
    found = {}
    for name in names:
        try:
            place = np.array([name.split(",")], float)
        except ValueError:
            continue
        if place.shape == (1, 3) and np.isfinite(place).all():
            found[name] = SceneObject(name, _STILL_FPS, place, quat.identity(1))
    return found


@contextmanager
def opened_scene(file: File, with_looks: bool = False) -> Iterator[Document]:
    with opened(file) as (reader, data, folder), following("glTF" if reader is READER else "FBX"):
        if not reader.scene:
            raise KinetiqError("A scene is read from glTF or FBX. Export it as .glb.")
        check_document(document := reader.scene(data, folder, with_looks))
        yield document


def read_objects(file: File, names: Collection[str]) -> dict[str, SceneObject]:
    """From a file of their own, in which each moves as its first animation has it."""
    with opened_scene(file, with_looks=True) as document:
        animations = reversed(range(len(document.json.get("animations", ()))))
        channels = [each for index in animations for each in read_channels(document, index)]
        times = key_times(channels) if channels else np.zeros(1)
        fps = frame_rate(times)
        check_size(frames := round((times[-1] - times[0]) * fps) + 1, 1)
        return _objects(document, channels, names, times[0] + np.arange(frames) / fps, fps)


def objects_beside(source: Reading, names: Collection[str]) -> dict[str, SceneObject]:
    """From the file that a motion was read from."""
    if not names:
        return {}
    if not isinstance(source.character, GltfCharacter):
        raise KinetiqError(f"It holds no objects, and so no '{min(names)}'. Give a scene, or a place such as 0,1.5,2.")
    rig, clip = source.character.rig, source.clip
    channels = [*channels_of(rig, clip), *curve_channels(rig.document.json, clip)]
    with following("glTF"):
        found = _objects(rig.document, channels, names, np.arange(clip.frames) / clip.fps, clip.fps)
    return {name: replace(each, is_own=True) if isinstance(each, FileObject) else each for name, each in found.items()}


def _objects(
    document: Document, channels: Sequence[Channel], names: Collection[str], times: Array, fps: float
) -> dict[str, SceneObject]:
    still, found = scenery(document), {}
    known = node_names(document.json) if still.tree.parents else ()
    for name in names:
        if name not in known:
            held = [known[node] for node in still.tree.order if len(still.tree.lineage(node)) < 3]
            raise KinetiqError(f"It has no object called '{name}'. Name one that it has: {listed(held) or 'none'}.")
        node = known.index(name)
        head, on_head = _eyes_of(document, still.tree, node) or (None, np.eye(4))
        matrices = _played(still, channels, node if head is None else head, times) @ on_head
        made = placed_object(name, fps, matrices, *_mesh(still, node if head is None else -1))
        found[name] = _with_looks(made, still, node) if head is None else replace(made, is_character=True)
    return found


def _with_looks(made: SceneObject, still: Rig, node: int) -> FileObject:
    below = {each for each in still.tree.order if node in still.tree.lineage(each)}
    rests = placed_object("", made.fps, still.world[[node]], made.vertices[:0], made.triangles[:0])
    to_own = inverses(Transforms(rests.positions, rests.rotations, np.ones((1, 3))).matrices())[0]
    parts = [part.moved(np.broadcast_to(to_own[:3], (len(part.positions), 3, 4))) for part in parts_of(still, below)]
    used = sorted({slot for part in parts for slot in np.unique(part.face_materials).tolist() if slot >= 0})
    slots, surfaces = np.array([-1, *used]), surfaces_of(still.document)[0] if used else []
    parts = [replace(part, face_materials=np.searchsorted(slots, part.face_materials) - 1) for part in parts]
    names = node_names(still.document.json)
    marks = [to_own @ still.world[each] for each in sorted(below - {node}) if is_grip(names[each])]
    grip = (marks[0][:3, 3], marks[0][:3, 1]) if marks else None  # an empty's Z in Blender is its Y here
    return FileObject(
        **vars(replace(made, grip=grip)), parts=tuple(parts), materials=tuple(surfaces[at] for at in used)
    )


def _character_of(document: Document, tree: Tree, node: int) -> Rig | None:
    """The mapped rig, if the node is a humanoid's armature or one of its meshes."""
    skins, own = document.json.get("skins", []), document.json["nodes"][node].get("skin")
    if any(node in skin["joints"] for skin in skins):
        return None
    held = [skins[own]] if own is not None else [skin for skin in skins if node in tree.lineage(skin["joints"][0])]
    if not held:
        return None
    rig, joints = read_rig(document), set(held[0]["joints"])
    if joints.isdisjoint(rig.bones):
        rig = rig.on_bones(tuple(each for each in tree.order if each in joints))
    skeleton = rig.skeleton if rig.skeleton.roles else with_guessed_roles(rig.skeleton)
    return replace(rig, skeleton=skeleton) if {"head", *REQUIRED_ROLES} <= skeleton.roles.keys() else None


def head_of(document: Document, tree: Tree, node: int) -> int | None:
    rig = _character_of(document, tree, node)
    return rig.bones[rig.skeleton.roles["head"]] if rig else None


def _eyes_of(document: Document, tree: Tree, node: int) -> tuple[int, Array] | None:
    """A character's head, and the eyes' place (4, 4) on that."""
    if not (rig := _character_of(document, tree, node)):
        return None
    face = Face(rig.skeleton, read_body(rig))
    head, place = rig.bones[face.head], np.eye(4)
    place[:, 3] = inverses(rig.world[head]) @ (*face.eyes_at_rest, 1.0)
    return head, place


def _played(still: Rig, channels: Sequence[Channel], node: int, times: Array) -> Array:
    """(frames, 4, 4) in the world. Of several channels for one property, the last counts."""
    chain = still.tree.lineage(node)[::-1]
    local = Transforms(*(np.tile(values[chain], (len(times), 1, 1)) for values in still.rest))
    for channel in channels:
        if channel.node in chain and channel.path != "weights":
            getattr(local, channel.path)[:, chain.index(channel.node)] = channel.sample(times)
    matrices = still.tree.to_world(local.matrices(), chain)[:, -1]
    if not np.isfinite(matrices).all():
        raise ValueError("an object has a key that is not a number")
    return matrices


def _mesh(still: Rig, node: int) -> tuple[Array, Array]:
    """The vertices and triangles of a node and of all below it, about its own axes."""
    vertices, triangles = np.zeros((0, 3)), np.zeros((0, 3), int)
    for each in placed_primitives(still):
        if node in still.tree.lineage(each.node):
            own = inverses(still.world[node]) @ still.world[each.node]
            faces = each.triangles[:, ::-1] if np.linalg.det(own) < 0 else each.triangles
            triangles = np.r_[triangles, faces + len(vertices)]
            vertices = np.r_[vertices, placed(np.broadcast_to(own[:3], (len(each.positions), 3, 4)), each.positions)]
    return vertices, triangles
