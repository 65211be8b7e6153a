"""The bone map that is saved with an armature."""

from functools import lru_cache

import bpy

from ..errors import KinetiqError
from ..motion.skeleton import Skeleton
from ..rigs.bone_map import BoneMap
from ..rigs.mapping import role_label
from .bones import Bones
from .controls import Control, Follow, limb_of

PROPERTY = "kinetiq_bone_map"
"""A string property of objects, registered by the extension, that holds the map as versioned JSON.

It is on the object because a library override can change that, while the armature's data stays linked.
"""

_parsed = lru_cache(maxsize=8)(BoneMap.from_json)


def saved_map(armature: bpy.types.Object) -> BoneMap | None:
    """None if the rig is mapped automatically. Cheap enough for drawing."""
    text = getattr(armature, PROPERTY, "")
    return _parsed(text) if text else None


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
    controls = [Control(bones.index[name], skeleton.roles[role]) for role, name in bone_map.fk.items()]
    for role, name in bone_map.ik.items():
        joint = skeleton.roles[role]
        follows = dict(zip(limb_of(skeleton, joint) or (), (Follow.BEND, Follow.POLE), strict=False))
        controls.append(Control(bones.index[name], joint, follows.get(joint, Follow.JOINT)))
    return controls
