"""Limbs found by their bones' names, and checked against the hierarchy.

The same word means different bones in different conventions: "leg" is Mixamo's shin and SOMA's thigh, and "shoulder"
is Mixamo's clavicle and SMPL's upper arm. So the knee and the elbow are found first, and the rest from them.
"""

from collections.abc import Iterable

from ..motion.skeleton import Skeleton
from .names import meaning
from .roles import ARM, LEG, sided
from .tree import coincide, distance

FOREARM_PER_UPPER_ARM = 0.9


def named(skeleton: Skeleton, joints: Iterable[int], side: str | None, *parts: str) -> list[int]:
    """Those of the joints that are named as the first of the parts that any is named as, parents first."""
    meanings = {joint: meaning(skeleton.names[joint]) for joint in sorted(joints)}
    usable = {joint: said.part for joint, said in meanings.items() if said.side == side and not said.is_marker}
    for part in parts:
        if found := [joint for joint in usable if usable[joint] == part]:
            return found
    return []


def leg_by_name(skeleton: Skeleton, side: str) -> dict[str, int]:
    """As much of the leg as is named, from the thigh down."""
    pairs = _upper_and_lower(skeleton, side, ("thigh", "leg", "hip"), ("shin", "leg"))
    if not pairs:
        return {}
    legs = [[*pair, *_foot(skeleton, side, *pair)] for pair in pairs]
    fullest = max(legs, key=lambda leg: (len(leg), -len(skeleton.names[leg[0]])))  # a duplicate's name is longer
    return dict(zip(sided(side, LEG), fullest, strict=False))


def arm_by_name(skeleton: Skeleton, side: str) -> dict[str, int]:
    pairs = _upper_and_lower(skeleton, side, ("upperarm", "arm", "shoulder"), ("forearm",))
    if not pairs:
        return {}
    upper, lower = max(pairs, key=lambda pair: len(skeleton.subtree(pair[1])))
    shoulder_role, upper_role, lower_role, hand_role = sided(side, ARM)
    roles = {upper_role: upper, lower_role: lower}
    if shoulders := named(skeleton, skeleton.ancestors(upper), side, "clavicle", "shoulder"):
        # MMD puts a parent at the clavicle's own place, and the clavicle then has the rotation of both.
        roles[shoulder_role] = next(joint for joint in shoulders[::-1] if coincide(skeleton, joint, shoulders[0]))
    hands = _named_as_any(skeleton, skeleton.subtree(lower)[1:], side, "hand", "palm")
    if hands := hands or _detached(skeleton, side, upper, lower, "hand"):
        # Where a wrist leads to a hand, either may be the one at the end of the forearm.
        first = chief(skeleton, hands)
        size = len(skeleton.subtree(first))
        choices = [
            joint for joint in hands if joint in skeleton.subtree(first) and 2 * len(skeleton.subtree(joint)) >= size
        ]
        forearm = FOREARM_PER_UPPER_ARM * distance(skeleton, upper, lower)
        roles[hand_role] = min(choices[:2], key=lambda hand: abs(distance(skeleton, lower, hand) - forearm))
    return roles


def chief(skeleton: Skeleton, namesakes: list[int]) -> int:
    """Of joints named alike, the one that carries most: a foot, and not the corrective bone beside its ankle."""
    return max(namesakes, key=lambda joint: len(skeleton.subtree(joint)))


def _named_as_any(skeleton: Skeleton, joints: list[int], side: str, *parts: str) -> list[int]:
    return sorted(joint for part in parts for joint in named(skeleton, joints, side, part))


def _upper_and_lower(
    skeleton: Skeleton, side: str, uppers: tuple[str, ...], lowers: tuple[str, ...]
) -> list[tuple[int, int]]:
    """Each lower bone with the upper bone above it. Of a limb in several segments, the first stands for it."""
    for part in lowers:
        candidates = named(skeleton, range(len(skeleton)), side, part)
        pairs = [
            (_start_of_limb(skeleton, above), lower)
            for lower in candidates
            if set(candidates).isdisjoint(skeleton.ancestors(lower))
            and (above := named(skeleton, skeleton.ancestors(lower), side, *uppers))
        ]
        if pairs:
            return pairs
    return []


def _start_of_limb(skeleton: Skeleton, segments: list[int]) -> int:
    """The first of a limb's segments, but not a link from the body's centre that shares their name (a hip, say)."""
    links = meaning(skeleton.names[segments[0]]).part in ("hip", "shoulder")
    return segments[-1] if links else segments[0]


def _foot(skeleton: Skeleton, side: str, thigh: int, shin: int) -> list[int]:
    """The foot, then the toes, as far as there are any."""
    feet = _named_as_any(skeleton, skeleton.subtree(shin), side, "ankle", "foot")
    feet = feet or _detached(skeleton, side, thigh, shin, "ankle", "foot")
    if not feet:
        return []
    foot = chief(skeleton, feet)
    below = skeleton.subtree(foot)[1:]
    # Under an ankle, "foot" is the ball of the foot (SMPL, Second Life).
    toes = named(
        skeleton, below, side, *(("foot", "toe") if meaning(skeleton.names[foot]).part == "ankle" else ("toe",))
    )
    if not toes and len(skeleton.children[foot]) == 1 and not meaning(skeleton.names[below[0]]).is_marker:
        toes = below[:1]
    # Separate toes with no common bone cannot bend as one.
    sizes = sorted(len(skeleton.subtree(toe)) for toe in toes)
    return [foot, chief(skeleton, toes)] if sizes and sizes.count(sizes[-1]) == 1 else [foot]


def _detached(skeleton: Skeleton, side: str, upper: int, lower: int, *parts: str) -> list[int]:
    """The hand or foot of a rig made for IK, which hangs from the root or from nothing."""
    outside = set(range(len(skeleton))) - {*skeleton.subtree(upper), *skeleton.ancestors(upper)}
    ends = named(skeleton, outside, side, *parts)
    return [end for end in ends if distance(skeleton, upper, end) > distance(skeleton, upper, lower)][:1]
