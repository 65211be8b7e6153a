"""Humanoid skeletons in many shapes, made from one figure whose joints are named after their roles."""

from dataclasses import replace

import numpy as np

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.rigs.roles import LEG, SIDES, sided
from kinetiq_blender.rigs.tree import regrown


def figure():
    """The mannequin's skeleton: a T-pose with fingers."""
    skeleton = mannequin().skeleton
    roles = {joint: role for role, joint in skeleton.roles.items()}
    return replace(skeleton, names=[roles[joint] for joint in range(len(skeleton))])


def at(skeleton, name):
    return skeleton.rest[skeleton.names.index(name)]


def reparented(skeleton, **parents):
    new = dict(enumerate(skeleton.parents))
    new |= {skeleton.names.index(name): skeleton.names.index(to) if to else -1 for name, to in parents.items()}
    return regrown(skeleton, new)[0]


def added(skeleton, name, parent, position):
    parents = (*skeleton.parents, skeleton.names.index(parent) if parent else -1)
    return Skeleton((*skeleton.names, name), parents, np.vstack([skeleton.rest, position]), skeleton.roles)


def without(skeleton, *words):
    """Without the joints whose names hold any of the words. Their children hang from what is left."""
    kept = [joint for joint, name in enumerate(skeleton.names) if not any(word in name for word in words)]
    return regrown(skeleton, {j: next((a for a in skeleton.ancestors(j) if a in kept), -1) for j in kept})[0]


def fingerless(skeleton):
    return without(skeleton, "Thumb", "Index", "Middle", "Ring", "Little")


def bent(skeleton, name, rotvec):
    """With a joint turned in the rest pose."""
    joint, rest = skeleton.names.index(name), skeleton.rest.copy()
    below = skeleton.subtree(joint)
    rest[below] = rest[joint] + quat.rotate(quat.from_rotvec(np.array(rotvec, float)), rest[below] - rest[joint])
    return replace(skeleton, rest=rest)


def a_posed(skeleton):
    """Arms lowered, with the elbows bent."""
    for side, sign in zip(SIDES, (1, -1), strict=True):
        skeleton = bent(bent(skeleton, f"{side}LowerArm", (0, -0.7 * sign, 0)), f"{side}UpperArm", (0, 0, -0.8 * sign))
    return skeleton


def turned(skeleton, rotvec, scale=1.0, shift=(0, 0, 0)):
    return replace(skeleton, rest=scale * quat.rotate(quat.from_rotvec(np.array(rotvec, float)), skeleton.rest) + shift)


def rooted(skeleton):
    return reparented(added(skeleton, "base", None, (0, 0, 0)), hips="base")


def loose_feet(skeleton):
    """Feet under the root bone, as rigs made for IK have them."""
    return reparented(rooted(without(skeleton, "Toes")), leftFoot="base", rightFoot="base")


def biped(skeleton):
    return reparented(skeleton, leftUpperLeg="spine", rightUpperLeg="spine", leftShoulder="neck", rightShoulder="neck")


def segmented(skeleton):
    """Each bone of the limbs in two links."""
    for side in SIDES:
        for start, end in (
            ("UpperArm", "LowerArm"),
            ("LowerArm", "Hand"),
            ("UpperLeg", "LowerLeg"),
            ("LowerLeg", "Foot"),
        ):
            middle = (at(skeleton, side + start) + at(skeleton, side + end)) / 2
            skeleton = added(skeleton, f"{side}{start}2", side + start, middle)
            skeleton = reparented(skeleton, **{side + end: f"{side}{start}2"})
    return skeleton


def doubled_legs(skeleton):
    """With a second pair of legs in the same place, as MMD has for its skin."""
    for side in SIDES:
        parent = "hips"
        for role in sided(side, LEG):
            skeleton, parent = added(skeleton, role + "Copy", parent, at(skeleton, role)), role + "Copy"
    return skeleton


def anonymous(skeleton, seed=0):
    """With names that say nothing, no roles, and siblings in another order. Also returns each joint's old name."""
    order = np.random.default_rng(seed).permutation(len(skeleton))
    shuffled = regrown(skeleton, {int(joint): skeleton.parents[joint] for joint in order})[0]
    return replace(shuffled, names=[f"Bone.{number:03}" for number in order], roles={}), shuffled.names


SHAPES = {
    "T-pose": lambda rig: rig,
    "A-pose with bent elbows": a_posed,
    "facing away, in centimetres": lambda rig: turned(rig, (0, np.pi, 0), 100),
    "facing askew, off the origin": lambda rig: turned(rig, (0, 1.1, 0), 0.4, (3, 2, -1)),
    "lying on its back": lambda rig: turned(rig, (-np.pi / 2, 0, 0)),
    "root bone": rooted,
    "loose feet": loose_feet,
    "biped": biped,
    "limbs in two links": lambda rig: segmented(a_posed(rig)),
    "no neck, clavicles or fingers": lambda rig: fingerless(without(rig, "neck", "Shoulder")),
}
