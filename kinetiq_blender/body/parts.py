"""The parts that a humanoid's surface is divided into, by its skin weights and the roles of its joints."""

import numpy as np

from ..motion.arrays import Array, frozen
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..rigs.anatomy import anatomy_of
from ..rigs.roles import ARM, LEG, SIDES, sided

_LIMBS = (("trunk", "head"), *(sided(side, roles) for roles in (ARM[1:], LEG[:3]) for side in SIDES))

PARTS = tuple(part for limb in _LIMBS for part in limb)
"""A part of a limb is named after the role that moves it."""
LIMB_OF = frozen([index for index, limb in enumerate(_LIMBS) for _ in limb], int)
"""For each part: 0 for the trunk and head, 1 and 2 for the left and right arm, 3 and 4 for the legs."""
TRUNK, HEAD = 0, 1
HANDS = tuple(PARTS.index(f"{side}Hand") for side in SIDES)
FEET = tuple(PARTS.index(f"{side}Foot") for side in SIDES)
NO_PART = -1

_PART_OF_ROLE = {"hips": TRUNK, "neck": HEAD} | {part: index for index, part in enumerate(PARTS)}


def joint_parts(skeleton: Skeleton) -> Array:
    """(joints,) the part that each joint moves. A root bone or a loose control has NO_PART."""
    anatomy = anatomy_of(skeleton)
    starts = {joint: _PART_OF_ROLE[role] for role, joint in anatomy.skeleton.roles.items() if role in _PART_OF_ROLE}
    # Some rigs hang their clavicles from the neck.
    starts |= {joint: TRUNK for role, joint in anatomy.skeleton.roles.items() if role.endswith(ARM[0])}
    inherited: list[int] = []
    for joint, parent in enumerate(anatomy.skeleton.parents):
        inherited.append(starts[joint] if joint in starts else inherited[parent])
    parts = np.full(len(skeleton), NO_PART)
    parts[anatomy.joints] = inherited
    return parts


def vertex_parts(skeleton: Skeleton, body: Body) -> Array:
    """(V,) the part whose joints have most of each vertex's weight, or NO_PART if the body does not carry it."""
    of_joint, rows, slots = joint_parts(skeleton), np.arange(len(body.joints)), body.weights.argmax(axis=1)
    found, strongest = of_joint[body.joints[rows, slots]], body.weights[rows, slots]
    split = np.flatnonzero(strongest <= 0.5)
    parts, weights = of_joint[body.joints[split]], body.weights[split]
    shares = np.stack([((parts == parts[:, [slot]]) * weights).sum(axis=1) for slot in range(parts.shape[1])], axis=1)
    found[split] = parts[np.arange(len(split)), shares.argmax(axis=1)]
    return np.where(strongest > 0, found, NO_PART)


def spoken(part: int) -> str:
    """A part's name in a sentence: "left lower arm"."""
    return "".join(f" {letter.lower()}" if letter.isupper() else letter for letter in PARTS[part])
