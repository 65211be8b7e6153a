"""Questions about a hierarchy of joints."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..motion.skeleton import Skeleton

COINCIDENT = 1e-4  # as a share of the skeleton's extent


def distance(skeleton: Skeleton, a: int, b: int) -> float:
    return float(np.linalg.norm(skeleton.rest[a] - skeleton.rest[b]))


def coincide(skeleton: Skeleton, a: int, b: int) -> bool:
    return distance(skeleton, a, b) <= COINCIDENT * float(np.ptp(skeleton.rest, axis=0).max())


def lineage(skeleton: Skeleton, joint: int) -> list[int]:
    """From the joint's root down to the joint itself."""
    return [*reversed(skeleton.ancestors(joint)), joint]


def fork(skeleton: Skeleton, *joints: int) -> int | None:
    """The lowest joint that all the joints are at or under, if there is one."""
    shared = set.intersection(*(set(lineage(skeleton, joint)) for joint in joints))
    return max(shared, default=None)


def path_below(skeleton: Skeleton, top: int | None, joint: int) -> list[int]:
    """The joints after `top` on the way down to `joint`, that one included; from its root if it is not under `top`."""
    chain = lineage(skeleton, joint)
    return chain[chain.index(top) + 1 :] if top in chain else chain


def parents_first(parents: Mapping[int, int]) -> list[int]:
    """The joints, level by level. A root's parent is -1."""
    children: dict[int, list[int]] = {}
    for joint, parent in parents.items():
        children.setdefault(parent, []).append(joint)
    order = list(children.get(-1, []))
    for joint in order:
        order.extend(children.get(joint, []))
    if len(order) != len(parents):
        raise ValueError("The new parents form a loop")
    return order


def regrown(skeleton: Skeleton, parents: Mapping[int, int]) -> tuple[Skeleton, list[int]]:
    """A skeleton of the given joints under new parents (-1 for none), and the old number of each of its joints."""
    order = parents_first(parents)
    new = {old: index for index, old in enumerate(order)} | {-1: -1}
    grown = Skeleton(
        tuple(skeleton.names[joint] for joint in order),
        tuple(new[parents[joint]] for joint in order),
        skeleton.rest[order],
        {role: new[joint] for role, joint in skeleton.roles.items() if joint in new},
        axes={new[joint]: axes for joint, axes in skeleton.axes.items() if joint in new},
    )
    return grown, order


def chain_length(skeleton: Skeleton, joints: Sequence[int]) -> float:
    return float(np.linalg.norm(np.diff(skeleton.rest[list(joints)], axis=0), axis=-1).sum())
