"""The hips, spine, neck and head, found from where the limbs join."""

import numpy as np

from ..motion import quat
from ..motion.arrays import Array
from ..motion.skeleton import Skeleton
from .by_name import chief, named
from .evidence import Evidence
from .names import meaning
from .stance import leg_length, middle, pair, upright
from .tree import distance, fork, path_below

# As shares of the leg's length.
FARTHEST_HIPS = 0.6
CENTRE_LINE = 0.04
SAME_HEIGHT = 0.005
NECK_ABOVE_ARMS = 0.02
FACE_ABOVE_HEAD = 0.03
# A last bone this many times as far from its parent as that is from its own marks the top of the head.
SKULL_PER_NECK = 1.5
# Widths of skin: a head is usually wider than its neck by the first ratio, and an antenna narrower by the second.
HEAD_PER_NECK = 1.3
ANTENNA_PER_HEAD = 0.5


def torso_roles(limbs: Skeleton, evidence: Evidence) -> dict[str, int]:
    """Roles from the hips to the head, for a skeleton whose limbs have theirs. Empty if nothing joins the legs."""
    thighs, arms = pair(limbs, "UpperLeg"), pair(limbs, "UpperArm")
    hips = _hips(limbs, thighs, arms)
    if hips is None:
        return {}
    chest = fork(limbs, *arms) if arms else None
    neck, head = _neck_and_head(limbs, evidence, hips if chest is None else chest, has_arms=chest is not None)
    top = next((limbs.parents[joint] for joint in (neck, head) if joint is not None), chest)
    column = [] if top is None or top < 0 else path_below(limbs, fork(limbs, hips, top), top)
    column = named(limbs, column, None, "spine") or column
    if len(column) > 3:
        column = [column[0], column[len(column) // 2], column[-1]]
    found = {"hips": hips, **dict(zip(("spine", "chest", "upperChest"), column, strict=False))}
    return found | {role: joint for role, joint in (("neck", neck), ("head", head)) if joint is not None}


def _hips(limbs: Skeleton, thighs: list[int], arms: list[int]) -> int | None:
    """The joint that carries both legs, unless that is a root on the floor. The trunk may hang beside it."""
    centre, reach = middle(limbs, "UpperLeg"), FARTHEST_HIPS * leg_length(limbs)
    forks = [joint for joint in (fork(limbs, *thighs), fork(limbs, *thighs, *arms)) if joint is not None]
    near = [joint for joint in forks if ((limbs.rest[joint] - centre) ** 2).sum() < reach**2]
    if not near:
        called = named(limbs, range(len(limbs)), None, "hips", "hip")
        return next(iter(called + forks), None)
    hips, parent = near[0], limbs.parents[near[0]]
    if parent < 0 or hips != forks[-1] or meaning(limbs.names[hips]).part in ("hips", "hip"):
        return hips
    # A Biped's thighs hang from the first bone of its spine.
    nearer = ((limbs.rest[parent] - centre) ** 2).sum() < ((limbs.rest[hips] - centre) ** 2).sum() / 4
    return parent if named(limbs, [parent], None, "hips") or nearer else hips


def _neck_and_head(limbs: Skeleton, evidence: Evidence, chest: int, has_arms: bool) -> tuple[int | None, int | None]:
    in_limbs = {joint for role in limbs.roles.values() for joint in limbs.subtree(role)}
    above = [joint for joint in limbs.subtree(chest) if joint not in in_limbs]
    places = quat.rotate(upright(limbs), limbs.rest - middle(limbs, "UpperLeg")) / leg_length(limbs)
    heads, necks = named(limbs, above, None, "head"), named(limbs, above, None, "neck")
    if heads:
        head: int | None = chief(limbs, heads)
    elif necks:
        head = _head_by_shape(limbs, evidence, necks[0], above, places, shortest=1)
    else:
        head = _head_by_shape(limbs, evidence, chest, above, places, shortest=2) if has_arms else None
    necks = [neck for neck in necks if head is None or neck in limbs.ancestors(head)]
    if necks or head is None or not has_arms:
        return next(iter(necks), None), head
    between = path_below(limbs, chest, head)[:-1]
    if between:
        return between[0], head
    # The clavicles may hang from the neck itself, which then starts above the arms.
    over_arms = places[chest, 1] > places[pair(limbs, "UpperArm"), 1].mean() + NECK_ABOVE_ARMS
    is_neck = over_arms and chest != head and meaning(limbs.names[chest]).part is None
    return (chest if is_neck else None), head


def _head_by_shape(
    limbs: Skeleton, evidence: Evidence, start: int, allowed: list[int], places: Array, shortest: int
) -> int | None:
    """Climb the centre line until it branches into a face, or ends. `shortest` chains never end in a mere tip."""
    chain = _centre_line(limbs, start, allowed, places)
    widths = [_width(limbs, evidence.skin(joint)) for joint in chain]
    faces = [index for index in range(1, len(chain) - 1) if _has_face(limbs, chain, index, places)]
    if faces[:1] == [1] and HEAD_PER_NECK * widths[1] < min(widths[0], max(widths[2:])):
        del faces[0]  # a collar, on a neck that is narrower than the chest and the head
    chain = chain[: min(faces, default=len(chain)) + 1]
    top = _width(limbs, evidence.skin(*limbs.subtree(chain[-1])))
    if len(chain) > 2 and top < ANTENNA_PER_HEAD * widths[len(chain) - 2]:
        return chain[-2]
    if len(chain) > shortest + 1 and not limbs.children[chain[-1]]:
        has_tips = any(limbs.children[toes] for toes in pair(limbs, "Toes"))
        is_long = distance(limbs, *chain[-2:]) > SKULL_PER_NECK * distance(limbs, *chain[-3:-1])
        if has_tips or is_long:
            chain.pop()
    return chain[-1] if len(chain) > 1 else None


def _width(limbs: Skeleton, skin: Array) -> float:
    return float(np.sqrt(np.ptp(quat.rotate(upright(limbs), skin), axis=0)[::2].prod())) if len(skin) else 0.0


def _has_face(limbs: Skeleton, chain: list[int], index: int, places: Array) -> bool:
    """Eyes, ears and hair start above the head's joint, but a pendant or a scarf only hangs from the neck."""
    joint, next_up = chain[index : index + 2]
    others = [child for child in limbs.children[joint] if child != next_up]
    if not others:
        return False
    if len(others) > 2 and len(others) >= len(limbs.children[next_up]):
        return True
    is_top = not limbs.children[next_up] and distance(limbs, joint, next_up) > distance(limbs, chain[0], joint)
    return is_top or bool(places[others, 1].max() > places[joint, 1] + FACE_ABOVE_HEAD)


def _centre_line(limbs: Skeleton, start: int, allowed: list[int], places: Array) -> list[int]:
    chain = [start]
    while True:
        rising = [
            child
            for child in limbs.children[chain[-1]]
            if child in allowed
            and abs(places[child, 0] - places[chain[-1], 0]) < CENTRE_LINE
            and places[limbs.subtree(child), 1].max() > places[chain[-1], 1] - SAME_HEIGHT
            and not meaning(limbs.names[child]).tip
            and (len(chain) == 1 or distance(limbs, child, chain[-1]) > 0)
        ]
        if not rising:
            return chain
        chain.append(max(rising, key=lambda child: places[limbs.subtree(child), 1].max()))
