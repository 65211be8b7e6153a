"""A skeleton with the surface that it moves."""

from dataclasses import dataclass, field

import numpy as np

from ..motion import quat
from ..motion.arrays import UP, Array, length
from ..motion.skeleton import Skeleton
from ..motion.surface import Body

_SHORTEST_BONE_M = 0.005


@dataclass(frozen=True)
class Material:
    """A plain surface. The colour is linear RGB."""

    name: str
    colour: tuple[float, float, float]
    roughness: float


@dataclass(frozen=True, eq=False)
class Look:
    """How to draw a body that has no file of its own: smooth-shaded, with one of `materials` for each triangle."""

    materials: tuple[Material, ...]
    triangle_materials: Array


@dataclass(frozen=True)
class Space:
    """The unit and the up axis, "y" or "z", in which a character is written to formats that allow a choice."""

    unit_m: float = 0.01
    up: str = "y"


@dataclass(frozen=True, eq=False)
class Character:
    """`tails` (joints, 3), where known, are the far ends of the bones at rest, in world space.

    `notes` say what was assumed or left out in reading it.

    `axes` (joints, 4), where a target demands them, turn the world's axes into each bone's own at rest. Both sets are
    named as the engine names them: a Z-up rig's rotation (x, y, z, w) becomes (x, z, -y, w), as its positions do.
    """

    skeleton: Skeleton
    body: Body | None = None
    name: str = "Character"
    look: Look | None = None
    tails: Array | None = None
    notes: tuple[str, ...] = ()
    axes: Array | None = None
    space: Space = field(default_factory=Space)


def bone_tails(character: Character) -> Array:
    """The character's tails, or a guess: each bone ends amid its children, and a last one carries straight on."""
    if character.tails is not None:
        return character.tails
    skeleton = character.skeleton
    parents, spans = np.array(skeleton.parents), np.zeros((len(skeleton) + 1, 3))
    np.add.at(spans, parents, skeleton.offsets)
    spans = spans[:-1] / np.maximum(np.bincount(parents + 1, minlength=len(spans))[1:, None], 1)
    for joint in np.flatnonzero(length(spans) <= _SHORTEST_BONE_M):
        onwards = spans[parents[joint]] / 2 * (parents[joint] >= 0)
        spans[joint] = onwards if length(onwards) > _SHORTEST_BONE_M else _SHORTEST_BONE_M * UP
    return skeleton.rest + spans


def bone_axes(character: Character) -> Array:
    """The character's axes, or else those that Blender expects, with +Y along each bone."""
    if character.axes is not None:
        return character.axes
    return quat.between(UP, bone_tails(character) - character.skeleton.rest)
