"""A hierarchy of named joints in its rest pose."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..errors import KinetiqError
from .arrays import Array, frozen


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints are listed parents first, and a root's parent is -1. Joint 0 is a root; real rigs may have more.

    `rest` (joints, 3) holds world positions. Rotations are about the world's axes, so bone roll never enters a clip.
    `roles` gives the joint that plays each humanoid role, and is empty until the rig has been mapped. `unsure`
    are the roles that were guessed, and that another joint would fit about as well. `end_sites` lead from
    a joint to the far end of its bone at rest, where a capture file states that. `axes` turn the world's axes into a
    character's bones' own at rest, and serve only to take an action pose out of that.
    """

    names: tuple[str, ...]
    parents: tuple[int, ...]
    rest: Array
    roles: Mapping[str, int] = field(default_factory=dict)
    unsure: frozenset[str] = frozenset()
    end_sites: Mapping[int, Array] = field(default_factory=dict)
    axes: Mapping[int, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))
        object.__setattr__(self, "parents", tuple(int(parent) for parent in self.parents))
        object.__setattr__(self, "rest", frozen(self.rest))
        object.__setattr__(self, "roles", dict(self.roles))
        if not self.names:
            raise KinetiqError("The skeleton has no bones. Use a rigged character.")
        if len(self.parents) != len(self) or self.rest.shape != (len(self), 3):
            raise ValueError("A skeleton needs one parent and one rest position for each name")
        if not all(-1 <= parent < joint for joint, parent in enumerate(self.parents)):
            raise ValueError("Parents must be listed before their children")
        if not np.isfinite(self.rest).all():
            name = self.names[np.argwhere(~np.isfinite(self.rest))[0, 0]]
            raise KinetiqError(f"The rest position of bone '{name}' is not a number. Repair that bone and try again.")

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def offsets(self) -> Array:
        """(joints, 3) rest position less the parent's; a root's is its own position."""
        parents = np.array(self.parents)
        return frozen(self.rest - np.where(parents[:, None] >= 0, self.rest[parents], 0.0))

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        children: list[list[int]] = [[] for _ in self.names]
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(joint)
        return tuple(map(tuple, children))

    @cached_property
    def levels(self) -> tuple[tuple[Array, Array], ...]:
        """Joints and their parents, grouped by depth below the roots, so that kinematics takes one step a level."""
        parents, depths = np.array(self.parents), np.zeros(len(self), int)
        for joint, parent in enumerate(self.parents):
            depths[joint] = depths[parent] + 1 if parent >= 0 else 0
        groups = (np.flatnonzero(depths == depth) for depth in range(1, depths.max() + 1))
        return tuple((joints, parents[joints]) for joints in groups)

    @cached_property
    def role_carriers(self) -> frozenset[int]:
        """The joints that have a role, and all above them."""
        joints = set(self.roles.values())
        for joint in reversed(range(len(self))):
            if joint in joints:
                joints.add(self.parents[joint])
        return frozenset(joints - {-1})

    def ancestors(self, joint: int) -> list[int]:
        """From the joint's parent up to its root."""
        chain = []
        while (joint := self.parents[joint]) >= 0:
            chain.append(joint)
        return chain

    def subtree(self, joint: int) -> list[int]:
        """The joint and all below it, parents first."""
        joints = [joint]
        for member in joints:
            joints.extend(self.children[member])
        return joints
