"""Fingers: the chains under a hand, told apart by name, or else by where they start."""

from ..motion.arrays import dot, length, unit
from ..motion.skeleton import Skeleton
from .names import FINGER_PARTS, meaning
from .roles import FINGERS, sided
from .tree import distance, path_below

# A bone that starts less than this share of the way from the wrist to the next joint lies within the palm.
IN_PALM = 0.5


def finger_roles(limbs: Skeleton, side: str) -> dict[str, int]:
    hand = limbs.roles.get(f"{side}Hand")
    if hand is None:
        return {}
    chains = _chains(limbs, hand, limbs.roles[f"{side}LowerArm"])
    fingers = _by_name(limbs, chains) or _by_place(limbs, hand, [chain for chain in chains if len(chain) > 1])
    roles: dict[str, int] = {}
    for part, parts in zip(FINGER_PARTS, FINGERS, strict=True):
        chain = [joint for joint in fingers.get(part, []) if meaning(limbs.names[joint]).part != "palm"]
        if part != "thumb" and len(chain) > len(parts) and _in_palm(limbs, hand, chain):
            chain = chain[1:]
        roles |= dict(zip(sided(side, parts), chain, strict=False))
    return roles


def _chains(limbs: Skeleton, hand: int, forearm: int) -> list[list[int]]:
    """Each path to a fingertip, without the joints that it shares with a longer one."""
    # Some rigs hang the thumb or the bones of the palm from the forearm, beside the hand.
    beside = [
        child
        for child in limbs.children[forearm]
        if meaning(limbs.names[child]).part in ("palm", *FINGER_PARTS) and child != hand
    ]
    tips = [joint for top in (hand, *beside) for joint in limbs.subtree(top) if not limbs.children[joint]]
    paths = [path_below(limbs, hand if hand in limbs.ancestors(tip) else forearm, tip) for tip in tips if tip != hand]
    paths = [[joint for joint in path if not meaning(limbs.names[joint]).is_marker] for path in paths]
    trunk = set.intersection(*map(set, paths)) if len(paths) > 1 else set()
    chains, taken = [], trunk
    for path in sorted(paths, key=len, reverse=True):
        if chain := [joint for joint in path if joint not in taken]:
            chains.append(chain)
            taken.update(chain)
    return chains


def _by_name(limbs: Skeleton, chains: list[list[int]]) -> dict[str, list[int]]:
    fingers: dict[str, list[int]] = {}
    for chain in chains:
        for part in FINGER_PARTS:
            if joints := [joint for joint in chain if meaning(limbs.names[joint]).part == part]:
                fingers.setdefault(part, joints)
    return fingers


def _by_place(limbs: Skeleton, hand: int, chains: list[list[int]]) -> dict[str, list[int]]:
    """The thumb points away from the others, and they follow in order across the hand."""
    if len(chains) < 2:
        return {}
    chains = chains[: len(FINGER_PARTS)]
    tips = limbs.rest[[chain[-1] for chain in chains]] - limbs.rest[hand]
    along = unit(tips.sum(axis=0))
    thumb = int(dot(tips, along).argmin())
    knuckles = [chain[1] if len(chain) > 3 and _in_palm(limbs, hand, chain) else chain[0] for chain in chains]
    others = [index for index in range(len(chains)) if index != thumb]
    apart = length(limbs.rest[knuckles] - limbs.rest[chains[thumb][-1]])
    last = max(others, key=lambda index: apart[index])
    others.sort(key=lambda index: -distance(limbs, knuckles[index], knuckles[last]))
    return dict(zip(FINGER_PARTS, (chains[index] for index in (thumb, *others)), strict=False))


def _in_palm(limbs: Skeleton, hand: int, chain: list[int]) -> bool:
    return distance(limbs, hand, chain[0]) < IN_PALM * distance(limbs, hand, chain[1])
