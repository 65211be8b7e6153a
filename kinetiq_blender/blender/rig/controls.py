"""Controls: the bones to key on a rig whose deform bones are moved by constraints."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

import bpy
import numpy as np

from ...motion.arrays import Array, cross, dot, length, unit
from ...motion.skeleton import Skeleton
from ...rigs.eyes import eye_joints
from ...rigs.roles import LIMBS
from ..scene.transforms import apply, compose, invert
from .bones import Bones

_COPYING = {"COPY_TRANSFORMS", "COPY_ROTATION", "COPY_LOCATION"}
_TRACKING = {"DAMPED_TRACK", "TRACK_TO", "IK"}
_SAME_REST = 1e-4
_STRAIGHT_SINE = 0.02
"""A limb that bends less than this has no plane of its own."""


class Follow(Enum):
    JOINT = auto()
    """Rigidly with a joint: an FK control, or the IK target of a hand or foot."""
    BEND = auto()
    """With a limb's upper bone, but rolled into the plane in which the limb bends: the start of an IK chain."""
    POLE = auto()
    """In the plane in which a limb bends, beside the line from its top to its end."""


class Control(NamedTuple):
    """A bone, the joint of the skeleton that it goes with, and how. For BEND and POLE that is any of the limb's."""

    bone: int
    joint: int
    follow: Follow = Follow.JOINT


def limb_of(skeleton: Skeleton, joint: int) -> list[int] | None:
    """The upper, lower and end joints of the whole limb that a joint is one of."""
    limbs = ([skeleton.roles.get(role, -1) for role in limb] for limb in LIMBS)
    return next((limb for limb in limbs if joint in limb and -1 not in limb), None)


def constraint_controls(armature: bpy.types.Object, bones: Bones, skeleton: Skeleton) -> list[Control]:
    """The controls found by following the IK and Copy constraints on the bones that play roles."""
    in_roles = {skeleton.names[joint] for joint in skeleton.roles.values()}

    def is_control(target: bpy.types.Object | None, name: str) -> bool:
        return target == armature and name in bones.index and name not in in_roles

    def behind(name: str, joint: int, seen: set[str]) -> Iterator[Control]:
        for constraint in armature.pose.bones[name].constraints:
            if constraint.type == "IK" and (limb := limb_of(skeleton, joint)):
                if is_control(constraint.target, constraint.subtarget):
                    yield Control(bones.index[constraint.subtarget], limb[-1])
                if is_control(constraint.pole_target, constraint.pole_subtarget):
                    yield Control(bones.index[constraint.pole_subtarget], joint, Follow.POLE)
            elif constraint.type in _COPYING and is_control(constraint.target, source := constraint.subtarget):
                # A copy in local space moves alike only if the two bones rest alike, as a duplicated limb's do.
                rests_alike = np.allclose(bones.rest[bones.index[name]], bones.rest[bones.index[source]], 0, _SAME_REST)
                if (constraint.target_space in {"WORLD", "POSE"} or rests_alike) and source not in seen:
                    yield Control(bones.index[source], joint)
                    yield from behind(source, joint, seen | {source})

    return [control for joint in skeleton.roles.values() for control in behind(skeleton.names[joint], joint, set())]


def tracked_by_eyes(armature: bpy.types.Object, bones: Bones, skeleton: Skeleton) -> list[Control]:
    """The bones that the eyes, or those between them and the head, are constrained to point at."""
    found = {}
    for eye in eye_joints(skeleton):
        below_head = takewhile(lambda joint: joint != skeleton.roles["head"], (eye, *skeleton.ancestors(eye)))
        for constraint in (
            each for joint in below_head for each in armature.pose.bones[skeleton.names[joint]].constraints
        ):
            if constraint.type in _TRACKING and constraint.target == armature and constraint.subtarget in bones.index:
                found[constraint.subtarget] = eye
    return [Control(bones.index[name], eye) for name, eye in found.items() if name not in skeleton.names]


def control_moves(control: Control, skeleton: Skeleton, heads: Array, pole: Array, moves: Array) -> Array:
    """The rigid transforms (frames, 4, 4) that take a control from rest to its place.

    `moves` (frames, joints, 4, 4) do the same for the joints, whose rest positions are `heads`. The control's own
    rest position, `pole`, tells which way a limb that is straight at rest will bend.
    """
    limb = limb_of(skeleton, control.joint)
    if control.follow is Follow.JOINT or not limb:
        return moves[:, control.joint]
    rest, posed = heads[limb], apply(moves[:, limb], heads[limb])
    rest_normal = _bend_normal(rest)
    if control.follow is Follow.POLE and length(rest_normal) < _STRAIGHT_SINE:
        rest_normal = cross(pole - rest[0], rest[2] - rest[0])
    if not rest_normal.any():
        return moves[:, limb[0]]
    hinge = moves[:, limb[0], :3, :3] @ unit(rest_normal)
    scale = length(hinge)[:, None]  # that of the root bone
    hinge = hinge / scale
    normal = _bend_normal(posed)
    # The hinge decides when the limb is straight, and keeps an overstretched one from turning the plane round.
    normal = normal + hinge * (_STRAIGHT_SINE + 2 * np.maximum(0.0, -dot(normal, hinge)))[:, None]
    towards = 1 if control.follow is Follow.BEND else 2
    plane = _plane(posed, towards, normal)
    plane[:, :3, :3] *= scale[..., None]
    return plane @ invert(_plane(rest, towards, rest_normal))


def _bend_normal(limb: Array) -> Array:
    upper, lower = np.moveaxis(unit(np.diff(limb, axis=-2)), -2, 0)
    return cross(upper, lower)


def _plane(limb: Array, towards: int, normal: Array) -> Array:
    along = unit(limb[..., towards, :] - limb[..., 0, :])
    across = unit(cross(normal, along))
    return compose(np.stack([along, across, cross(along, across)], axis=-1), limb[..., 0, :])
