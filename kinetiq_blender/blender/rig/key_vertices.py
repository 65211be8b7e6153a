"""The key vertices that are saved with an armature."""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...body.key_vertices import KEY_NAMES
from ...body.placing import nearest_spot, spot_position
from ...body.prepared import Prepared
from ...errors import KinetiqError
from ...motion.arrays import Array, length
from ...motion.skeleton import Skeleton
from ...motion.surface import Body, Spot
from ..scene.transforms import apply, invert

PROPERTY = "kinetiq_key_vertices"
"""A string property of objects, registered by the extension, that holds them as versioned JSON."""
VERSION = 1
OUT_OF_DATE = "The character has changed since its key vertices were saved. Press Find Key Vertices to update them."
_SAME_PLACE = 1e-4
"""As a share of the body's size."""

_Vector = tuple[float, float, float]


class Key(NamedTuple):
    """`position` and `normal` are at rest, in the armature's space. With `weights`, by bone, it can be drawn."""

    spot: Spot
    position: _Vector
    normal: _Vector
    weights: Mapping[str, float]
    is_moved: bool


@dataclass(frozen=True)
class SavedKeys:
    """What they were found on: `topology` sums up the faces, and `binding` the roles, weights and excluded meshes.

    `outline` is the mean and the spread of the vertices, which unlike a checksum can allow for rounding.
    """

    topology: int
    binding: int
    outline: tuple[float, ...]
    keys: Mapping[str, Key]

    def to_json(self) -> str:
        return json.dumps({"version": VERSION, **vars(self)})


@lru_cache(maxsize=8)
def _parsed(text: str) -> SavedKeys:
    try:
        fields = json.loads(text)
        if fields["version"] > VERSION:
            raise KinetiqError(
                "A newer Kinetiq saved this character's key vertices. Update Kinetiq, or clear them in the Body panel."
            )
        keys = {name: _key(*row) for name, row in fields["keys"].items() if name in KEY_NAMES}
        return SavedKeys(fields["topology"], fields["binding"], _numbers(fields["outline"], 6), keys)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise KinetiqError("The character's saved key vertices are damaged. Clear them in the Body panel.") from None


def _key(spot: list, position: list, normal: list, weights: dict, is_moved: bool) -> Key:
    triangle, b, c = _numbers(spot, 3)
    shares = {bone: float(weight) for bone, weight in weights.items()}
    return Key((int(triangle), b, c), _numbers(position, 3), _numbers(normal, 3), shares, bool(is_moved))


def _numbers(values: list, count: int) -> Any:
    if len(values) != count or not np.isfinite(values).all():
        raise ValueError
    return tuple(map(float, values))


def saved_keys(armature: bpy.types.Object) -> SavedKeys | None:
    """None if they are found anew each time. Cheap enough for drawing."""
    text = getattr(armature, PROPERTY, "")
    return _parsed(text) if text else None


def save_keys(armature: bpy.types.Object, prepared: Prepared, upright: Array, moved: Iterable[str]) -> None:
    """`upright` takes the armature's space to that of the prepared body."""
    points, names, to_armature, moved = prepared.keys, prepared.skeleton.names, invert(upright), set(moved)
    positions = apply(to_armature, points.positions).tolist()
    normals = (points.normals @ upright[:3, :3] / length(upright[0, :3])).tolist()
    keys = {}
    for name, spot in prepared.spots.items():
        at = KEY_NAMES.index(name)
        pulls = zip(points.joints[at], points.weights[at].tolist(), strict=True)
        keys[name] = Key(spot, positions[at], normals[at], {names[j]: w for j, w in pulls if w}, name in moved)
    setattr(armature, PROPERTY, SavedKeys(*_identity(prepared.skeleton, prepared.body, to_armature), keys).to_json())


def with_saved_keys(armature: bpy.types.Object, skeleton: Skeleton, body: Body, upright: Array) -> Body:
    """On a surface that has changed, only the keys that the rigger moved stay, as near as can be to where they were."""
    if not (saved := saved_keys(armature)):
        return body
    topology, binding, outline = _identity(skeleton, body, invert(upright))
    has_same_faces = topology == saved.topology and all(
        0 <= key.spot[0] < len(body.triangles) for key in saved.keys.values()
    )
    if has_same_faces and binding == saved.binding and _has_same_shape(saved, outline, body, upright):
        return replace(body, keys={name: key.spot for name, key in saved.keys.items()})
    spots = {
        name: key.spot if has_same_faces else nearest_spot(skeleton, body, name, apply(upright, np.array(key.position)))
        for name, key in saved.keys.items()
        if key.is_moved
    }
    return replace(body, keys={name: spot for name, spot in spots.items() if spot}, notes=(*body.notes, OUT_OF_DATE))


def _has_same_shape(saved: SavedKeys, outline: tuple[float, ...], body: Body, upright: Array) -> bool:
    drifts = [apply(invert(upright), spot_position(body, key.spot)) - key.position for key in saved.keys.values()]
    largest = np.abs(np.r_[np.subtract(outline, saved.outline), np.ravel(drifts)]).max()
    return bool(largest < _SAME_PLACE * max(outline[3:]))


def _identity(skeleton: Skeleton, body: Body, to_armature: Array) -> tuple[int, int, tuple[float, ...]]:
    left_out = [name in body.excluded for name, _ in body.meshes]
    strongest = body.joints[np.arange(len(body.joints)), body.weights.argmax(axis=1)]
    binding = zlib.crc32(repr((sorted(skeleton.roles.items()), left_out)).encode() + strongest.astype("<i4").tobytes())
    vertices = apply(to_armature, body.vertices)
    outline = tuple(np.r_[vertices.mean(axis=0), vertices.std(axis=0)].tolist())
    return zlib.crc32(body.triangles.astype("<i4").tobytes()), binding, outline


def bone_move(armature: bpy.types.Object, name: str) -> Array:
    """(4, 4) from the armature's space at rest to the world, for what a bone carries as it is posed now."""
    bone = armature.pose.bones.get(name)
    move = bone.matrix @ bone.bone.matrix_local.inverted_safe() if bone else np.eye(4)
    return np.array(armature.matrix_world) @ np.array(move)


def posed_keys(armature: bpy.types.Object, saved: SavedKeys) -> dict[str, tuple[Array, Array]]:
    """The world position and normal of each, on the character as it is posed now."""
    moves = {bone: bone_move(armature, bone) for bone in {bone for key in saved.keys.values() for bone in key.weights}}
    posed = {}
    for name, key in saved.keys.items():
        move = sum((weight * moves[bone] for bone, weight in key.weights.items()), np.zeros((4, 4)))
        posed[name] = apply(move, np.array(key.position)), move[:3, :3] @ key.normal
    return posed
