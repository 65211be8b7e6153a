"""The spring bones that a VRM declares. They go by names and rest positions, so that they fit any copy of its rig."""

from typing import NamedTuple

Vector = tuple[float, float, float]


class Collider(NamedTuple):
    """A capsule that a bone carries, or a sphere if its ends are one point."""

    bone: str
    start: Vector
    end: Vector
    radius: float


class SpringBone(NamedTuple):
    """The parameters are VRM's. `colliders` are indices, and inertia is measured against the bone `centre`, if any."""

    bone: str
    tail: Vector
    stiffness: float
    gravity: Vector
    drag: float
    hit_radius: float
    centre: str
    colliders: tuple[int, ...]


class SpringBones(NamedTuple):
    """All places are in the file's world at rest, where its `bones` are."""

    bones: tuple[tuple[str, Vector], ...]
    springs: tuple[SpringBone, ...]
    colliders: tuple[Collider, ...]
