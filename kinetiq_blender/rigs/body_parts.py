"""The joints that a user means by "left arm", "upper body" or the names of bones."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

import numpy as np

from ..errors import KinetiqError
from ..motion.arrays import Array
from ..motion.skeleton import Skeleton
from .anatomy import anatomy_of
from .extras import extra_joints
from .roles import ARM, FINGERS, LEG, ROLES, SIDES, SPINE, role_label, sided

_FINGERS = tuple(part for finger in FINGERS for part in finger)
_PAIRED = {
    ("arm", "arms"): (*ARM, *_FINGERS),
    ("shoulder", "shoulders"): ARM[:1],
    ("elbow", "elbows"): ARM[2:3],
    ("hand", "hands"): (ARM[3], *_FINGERS),
    ("fingers", "fingers"): _FINGERS,
    ("leg", "legs"): LEG,
    ("foot", "feet"): LEG[2:],
}


def _parts() -> dict[str, tuple[str, ...]]:
    parts: dict[str, tuple[str, ...]] = {role_label(role): (role,) for role in ROLES}
    for (one, both), members in _PAIRED.items():
        parts |= {f"{side} {one}": sided(side, members) for side in SIDES}
        parts[both] = (*parts[f"left {one}"], *parts[f"right {one}"])
    parts |= dict.fromkeys(("spine", "torso", "back"), SPINE[1:4])
    parts |= {"chest": SPINE[2:4], "head": SPINE[4:], "pelvis": SPINE[:1]}
    parts |= {"upper body": (*SPINE[1:], *parts["arms"]), "lower body": ("hips", *parts["legs"])}
    return parts | dict.fromkeys(("body", "whole body", "all"), ROLES)


PARTS = _parts()
"""The roles of each."""


def split_names(text: str) -> list[str]:
    return [name for each in text.split(",") if (name := each.strip())]


def joints_named(rig: Skeleton, names: Iterable[str]) -> Array:
    """Flags (joints,) for parts, bones, or patterns such as "tail*". "spine" is the part, and "Spine" a bone."""
    chosen = np.zeros(len(rig), bool)
    for name in names:
        words = [re.sub(r"^(the|both) ", "", each) for each in re.sub(r"[\s_-]+", " ", name.lower()).split(" and ")]
        if all(each in PARTS for each in words) and (name in PARTS or name not in rig.names):
            chosen |= joints_of_roles(rig, [role for each in words for role in PARTS[each]])
        elif name in rig.names:
            chosen[rig.names.index(name)] = True
        elif any(matches := [fnmatchcase(bone.lower(), name.lower()) for bone in rig.names]):
            chosen |= matches
        else:
            raise KinetiqError(
                f"'{name}' is neither a part of the body nor a bone of this rig. Name bones, or parts such as arms, "
                "left arm, hands, legs, feet, hips, spine, head, upper body or lower body."
            )
    return chosen


def joints_of_roles(rig: Skeleton, roles: Iterable[str]) -> Array:
    """Flags (joints,) for these roles, with their twist bones and further links, but no hair, tail or prop."""
    anatomy, wanted = anatomy_of(rig), set(roles)
    tree, chosen = anatomy.skeleton, np.zeros(len(rig), bool)
    role_of = {joint: role for role, joint in tree.roles.items()}
    for joint, parent in enumerate(tree.parents):
        chosen[anatomy.joints[joint]] = role_of[joint] in wanted if joint in role_of else chosen[anatomy.joints[parent]]
    chosen[extra_joints(rig)] = False
    return chosen
