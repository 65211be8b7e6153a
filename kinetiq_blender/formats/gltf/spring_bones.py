"""The spring bones and colliders of VRM 0.x and 1.0."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...edit.declaration import EditSettings
from ...errors import KinetiqError
from ...motion.arrays import Array, length, unit
from ...physics.overlap_settings import SpringBoneSettings
from ...physics.spring_bones import Collider, SpringBone, SpringBones, Vector
from ..registry import opened
from .checks import check_document
from .document import Json, parse
from .reader import READER, following
from .rig import Rig, read_rig

_LAST_BONE_M = 0.07  # VRM 0.x lets the last bone of a chain swing too, as if it were this long
_NONE = "It has no spring bones. Choose the chains that are to swing instead, with Overlap."


def with_spring_bones(edit: EditSettings) -> EditSettings:
    """An edit that names a VRM, with that file's spring bones. Any other is left as it is."""
    if not isinstance(edit, SpringBoneSettings):
        return edit
    if not edit.vrm:
        raise KinetiqError("No VRM file is chosen. Choose the one that the character came from.")
    with opened(Path(edit.vrm)) as (reader, data, folder), following("VRM"):
        if reader is not READER:
            raise KinetiqError("Spring bones are read from a VRM. Choose a .vrm file.")
        check_document(document := parse(data, folder))
        return replace(edit, spring_bones=spring_bones_of(read_rig(document)))


def spring_bones_of(rig: Rig) -> SpringBones:
    """A spring or a collider on a node that the skeleton does not move is left out."""
    extensions = rig.document.json.get("extensions", {})
    if current := extensions.get("VRMC_springBone"):
        colliders = [_collider(rig, each) for each in current.get("colliders", ())]
        springs = list(_current_springs(rig, current))
    else:
        old = extensions.get("VRM", {}).get("secondaryAnimation") or {}
        groups = [(at, each) for at, group in enumerate(old.get("colliderGroups", ())) for each in _spheres(rig, group)]
        colliders, springs = [each for _, each in groups], list(_old_springs(rig, old, [at for at, _ in groups]))
    if not (usable := tuple(each for each in springs if each)):
        raise KinetiqError(_NONE)
    bones = tuple(zip(rig.skeleton.names, map(_vector, rig.skeleton.rest), strict=True))
    return SpringBones(bones, usable, tuple(colliders))


def _current_springs(rig: Rig, extension: Json) -> Iterator[SpringBone | None]:
    for spring in extension.get("springs", ()):
        groups = (extension["colliderGroups"][at] for at in spring.get("colliderGroups", ()))
        colliders = [at for group in groups for at in group["colliders"]]
        for joint, after in pairwise(spring["joints"]):
            tail = _place(rig, after["node"])
            yield _spring(rig, joint["node"], tail, joint | {"center": spring.get("center")}, colliders)


def _old_springs(rig: Rig, extension: Json, groups: list[int]) -> Iterator[SpringBone | None]:
    """A group lists the first bone of each chain, and all below those swing."""
    for group in extension.get("boneGroups", ()):
        values = group | {"stiffness": group.get("stiffiness", 1.0)}  # so it is spelt
        if "gravityDir" in group:
            values["gravityDir"] = [group["gravityDir"].get(axis, 0.0) for axis in "xyz"]
        colliders = [at for at, owner in enumerate(groups) if owner in group.get("colliderGroups", ())]
        tops = set(group.get("bones", ()))
        for node in (node for node in rig.bones if tops.intersection(rig.tree.lineage(node))):
            head, children = _place(rig, node), rig.document.json["nodes"][node].get("children")
            onward = unit(head - _place(rig, max(rig.tree.parents[node], 0))) * _LAST_BONE_M
            yield _spring(rig, node, _place(rig, children[0]) if children else head + onward, values, colliders)


def _spring(rig: Rig, node: int, tail: Array, values: Json, colliders: list[int]) -> SpringBone | None:
    if node not in rig.bones or not length(tail - _place(rig, node)):
        return None
    gravity = np.array(_vector(values.get("gravityDir", (0, -1, 0)))) * _number(values.get("gravityPower", 0.0))
    stiffness, drag = _number(values.get("stiffness", 1.0)), min(_number(values.get("dragForce", 0.5)), 1.0)
    radius, centre = _number(values.get("hitRadius", 0.0)), _bone(rig, values.get("center"))
    name = _bone(rig, node)
    return SpringBone(name, _vector(tail), stiffness, _vector(gravity), drag, radius, centre, tuple(colliders))


def _collider(rig: Rig, collider: Json) -> Collider:
    shape = collider["shape"].get("sphere") or collider["shape"].get("capsule", {})
    start = shape.get("offset", (0, 0, 0))
    end = shape.get("tail", (0, 0, 0)) if "capsule" in collider["shape"] else start
    return _capsule(rig, collider["node"], start, end, shape.get("radius", 0.0))


def _spheres(rig: Rig, group: Json) -> Iterator[Collider]:
    """VRM 0.x gives offsets in Unity's axes, with Z reversed."""
    for sphere in group.get("colliders", ()):
        x, y, z = (sphere.get("offset", {}).get(axis, 0.0) for axis in "xyz")
        yield _capsule(rig, group["node"], (x, y, -z), (x, y, -z), sphere.get("radius", 0.0))


def _capsule(rig: Rig, node: int, start: Any, end: Any, radius: float) -> Collider:
    first, last = (_vector(_place(rig, node, _vector(each))) for each in (start, end))
    return Collider(_bone(rig, node), first, last, _number(radius) * float(length(rig.world[node, :3, 0])))


def _bone(rig: Rig, node: int | None) -> str:
    joint = -1 if node is None or node < 0 else rig.carriers[node]
    return rig.skeleton.names[joint] if joint >= 0 else ""


def _place(rig: Rig, node: int, offset: Vector = (0, 0, 0)) -> Array:
    return rig.world[node, :3] @ (*offset, 1.0)


def _vector(values: Any) -> Vector:
    x, y, z = map(float, values)
    if not np.isfinite([x, y, z]).all():
        raise ValueError("a spring bone has a value that is not a number")
    return x, y, z


def _number(value: float) -> float:
    return max(_vector((value, 0, 0))[0], 0.0)
