"""The default character: a jointed studio figure, 1.75 m tall, in a T-pose with its soles on the floor."""

from functools import cache

import numpy as np

from ...motion.arrays import Array, dot, frozen, length, unit
from ...motion.signals import smoothstep
from ...motion.skeleton import Skeleton
from ...motion.surface import Body
from ...rigs.roles import FINGERS, PARENT_ROLE, ROLES, mirrored, sided
from ..character import Character, Look, Material
from .parts import CHAINS, DIGITS, JOINT, SHELL, Part, left_parts, middle_parts

_MATERIALS = {
    SHELL: Material("Mannequin Shell", (0.80, 0.62, 0.42), 0.45),
    JOINT: Material("Mannequin Joints", (0.085, 0.045, 0.028), 0.4),
}
_SOCKET_M = (0.02, 0.19)  # a socket's pull is whole within the first distance, and gone at the second


@cache
def mannequin() -> Character:
    """Its bones are named after their humanoid roles, as Unity's and Godot's are: Hips, LeftUpperArm."""
    skeleton, tails = _bones()
    left = left_parts()
    right = [part._replace(shape=part.shape.mirrored(), roles=tuple(map(mirrored, part.roles))) for part in left]
    parts = [*middle_parts(), *left, *right]
    starts = np.cumsum([0, *(len(part.shape.vertices) for part in parts)])
    joints, weights = zip(*(_influences(part, skeleton, tails) for part in parts), strict=True)
    body = Body(
        np.concatenate([part.shape.vertices for part in parts]),
        np.concatenate([part.shape.triangles + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate(joints),
        np.concatenate(weights),
    )
    materials = np.concatenate([np.full(len(part.shape.triangles), part.material) for part in parts])
    look = Look(tuple(_MATERIALS[slot] for slot in sorted(_MATERIALS)), frozen(materials, int))
    return Character(skeleton, body, "Mannequin", look, tails)


def _bones() -> tuple[Skeleton, Array]:
    chains = CHAINS | {sided("left", roles): digit.points for roles, digit in zip(FINGERS, DIGITS, strict=True)}
    ends = {role: np.array(points[at : at + 2]) for roles, points in chains.items() for at, role in enumerate(roles)}
    ends = {mirrored(role): pair * (-1, 1, 1) for role, pair in ends.items()} | ends
    order = _depth_first("hips")  # the order of BVH and of Blender
    heads, tails = np.stack([ends[role] for role in order], axis=1)
    roles = {role: joint for joint, role in enumerate(order)}
    parents = tuple(roles.get(PARENT_ROLE[role] or "", -1) for role in order)
    return Skeleton(tuple(role[0].upper() + role[1:] for role in order), parents, heads, roles), frozen(tails)


def _depth_first(role: str) -> list[str]:
    return [role, *(below for child in ROLES if PARENT_ROLE[child] == role for below in _depth_first(child))]


def _influences(part: Part, skeleton: Skeleton, tails: Array) -> tuple[Array, Array]:
    """Each vertex follows the bone that it lies along, and hands over smoothly to the next at their joint."""
    chain = np.array([skeleton.roles[role] for role in part.roles])
    place = np.zeros(len(part.shape.vertices))
    for joint in chain[1:]:
        along = tails[joint] - skeleton.rest[joint]
        past = dot(part.shape.vertices - skeleton.rest[joint], unit(along))
        place += smoothstep(past, -part.blend_m / 2, part.blend_m / 2)
    first = place.astype(int)
    socket: Array = chain[first]
    pull: Array = np.zeros(len(place))
    if part.sockets:
        sockets = np.array([skeleton.roles[role] for role in part.sockets])
        distances = length(part.shape.vertices[:, None] - tails[sockets])
        socket, pull = sockets[distances.argmin(axis=1)], 1 - smoothstep(distances.min(axis=1), *_SOCKET_M)
    joints = np.stack([chain[first], chain[np.minimum(first + 1, len(chain) - 1)], socket], axis=-1)
    return joints, np.stack([(1 - pull) * (1 - (place - first)), (1 - pull) * (place - first), pull], axis=-1)
