"""The bone map that is saved with an armature, or that a studio's build has for it."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING

import bpy

from ...errors import KinetiqError
from ...rigs.roles import role_label
from ..session import studio

if TYPE_CHECKING:
    from ...motion.skeleton import Skeleton
    from ...rigs.bone_map import BoneMap
    from .bones import Bones
    from .controls import Control

PROPERTY = "kinetiq_bone_map"
"""A string property of objects, registered by the extension, that holds the map as versioned JSON.

It is on the object because a library override can change that, while the armature's data stays linked.
"""


def saved_map(armature: bpy.types.Object) -> BoneMap | None:
    """Its own, or else the studio's for it. None if the rig is mapped automatically. Cheap enough for drawing."""
    if text := getattr(armature, PROPERTY, ""):
        return _parsed(text)
    return _studio_map(tuple(armature.data.bones.keys())) if studio.installed().bone_maps else None


def has_own_map(armature: bpy.types.Object) -> bool:
    return bool(getattr(armature, PROPERTY, ""))


@lru_cache(maxsize=8)
def _parsed(text: str | bytes) -> BoneMap:
    from ...rigs.bone_map import BoneMap

    return BoneMap.from_json(text)


@lru_cache(maxsize=8)
def _studio_map(names: tuple[str, ...]) -> BoneMap | None:
    """Of those whose bones are all there, the one that names the most."""

    def named(bone_map: BoneMap) -> set[str]:
        return {*bone_map.bones.values(), *bone_map.fk.values(), *bone_map.ik.values()}

    renamed = (bone_map.renamed_for(names) for bone_map in _studio_maps())
    fitting = [bone_map for bone_map in renamed if named(bone_map).issubset(names)]
    return max(fitting, key=lambda bone_map: len(named(bone_map)), default=None)


@cache
def _studio_maps() -> list[BoneMap]:
    return [_parsed((studio.ROOT / name).read_bytes()) for name in studio.installed().bone_maps]


def save_map(armature: bpy.types.Object, bone_map: BoneMap | None) -> None:
    setattr(armature, PROPERTY, bone_map.to_json() if bone_map else "")


def check_names(bone_map: BoneMap, bones: Bones) -> None:
    for kind, table in (("bone", bone_map.bones), ("FK control", bone_map.fk), ("IK control", bone_map.ik)):
        for role, name in table.items():
            if name not in bones.index:
                raise KinetiqError(
                    f"The bone map gives '{name}' as the {role_label(role)}'s {kind}, but the rig has no such bone. "
                    "Choose another in the Bone Map panel."
                )
            if role not in bone_map.bones:
                raise KinetiqError(
                    f"The bone map gives the {role_label(role)} an {kind} but no bone. "
                    "Choose its bone in the Bone Map panel, or clear the control."
                )


def mapped_controls(bone_map: BoneMap, bones: Bones, skeleton: Skeleton) -> list[Control]:
    from .controls import Control, Follow, limb_of

    controls = [Control(bones.index[name], skeleton.roles[role]) for role, name in bone_map.fk.items()]
    for role, name in bone_map.ik.items():
        joint = skeleton.roles[role]
        follows = dict(zip(limb_of(skeleton, joint) or (), (Follow.BEND, Follow.POLE), strict=False))
        controls.append(Control(bones.index[name], joint, follows.get(joint, Follow.JOINT)))
    return controls
