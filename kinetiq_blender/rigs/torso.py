"""The hips, spine, neck and head, found from where the limbs join."""

from ..motion import quat
from ..motion.arrays import Array
from ..motion.skeleton import Skeleton
from .by_name import chief, named
from .names import meaning
from .stance import leg_length, middle, pair, upright
from .tree import distance, fork, path_below

# As shares of the leg's length.
FARTHEST_HIPS = 0.6
CENTRE_LINE = 0.04
SAME_HEIGHT = 0.005
NECK_ABOVE_ARMS = 0.02
# A last bone this many times as far from its parent as that is from its own marks the top of the head.
SKULL_PER_NECK = 1.5


def torso_roles(limbs: Skeleton) -> dict[str, int]:
    """Roles from the hips to the head, for a skeleton whose limbs have theirs. Empty if nothing joins the legs."""
    thighs, arms = pair(limbs, "UpperLeg"), pair(limbs, "UpperArm")
    hips = _hips(limbs, thighs, arms)
    if hips is None:
        return {}
    chest = fork(limbs, *arms) if arms else None
    neck, head = _neck_and_head(limbs, hips if chest is None else chest, has_arms=chest is not None)
    top = next((limbs.parents[joint] for joint in (neck, head) if joint is not None), chest)
    column = [] if top is None or top < 0 else path_below(limbs, fork(limbs, hips, top), top)
    column = named(limbs, column, None, "spine") or column
    if len(column) > 3:
        column = [column[0], column[len(column) // 2], column[-1]]
    found = {"hips": hips, **dict(zip(("spine", "chest", "upperChest"), column, strict=False))}
    return found | {role: joint for role, joint in (("neck", neck), ("head", head)) if joint is not None}


def _hips(limbs: Skeleton, thighs: list[int], arms: list[int]) -> int | None:
    """The joint that carries both legs and trunk, unless that is a root on the floor."""
    centre, reach = middle(limbs, "UpperLeg"), FARTHEST_HIPS * leg_length(limbs)
    forks = [joint for joint in (fork(limbs, *thighs, *arms), fork(limbs, *thighs)) if joint is not None]
    near = [joint for joint in forks if ((limbs.rest[joint] - centre) ** 2).sum() < reach**2]
    if not near:
        called = named(limbs, range(len(limbs)), None, "hips", "hip")
        return next(iter(called + forks), None)
    hips, parent = near[0], limbs.parents[near[0]]
    if parent < 0 or meaning(limbs.names[hips]).part in ("hips", "hip"):
        return hips
    # A Biped's thighs hang from the first bone of its spine.
    nearer = ((limbs.rest[parent] - centre) ** 2).sum() < ((limbs.rest[hips] - centre) ** 2).sum() / 4
    return parent if named(limbs, [parent], None, "hips") or nearer else hips


def _neck_and_head(limbs: Skeleton, chest: int, has_arms: bool) -> tuple[int | None, int | None]:
    in_limbs = {joint for role in limbs.roles.values() for joint in limbs.subtree(role)}
    above = [joint for joint in limbs.subtree(chest) if joint not in in_limbs]
    places = quat.rotate(upright(limbs), limbs.rest - middle(limbs, "UpperLeg")) / leg_length(limbs)
    heads, necks = named(limbs, above, None, "head"), named(limbs, above, None, "neck")
    if heads:
        head: int | None = chief(limbs, heads)
    elif necks:
        head = _head_by_shape(limbs, necks[0], above, places, shortest=1)
    else:
        head = _head_by_shape(limbs, chest, above, places, shortest=2) if has_arms else None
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


def _head_by_shape(limbs: Skeleton, start: int, allowed: list[int], places: Array, shortest: int) -> int | None:
    """Climb the centre line until it branches into a face, or ends. `shortest` chains never end in a mere tip."""
    chain = [start]
    while len(chain) == 1 or len(limbs.children[chain[-1]]) == 1:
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
            break
        chain.append(max(rising, key=lambda child: places[limbs.subtree(child), 1].max()))
    if len(chain) > shortest + 1 and not limbs.children[chain[-1]]:
        has_tips = any(limbs.children[toes] for toes in pair(limbs, "Toes"))
        is_long = distance(limbs, *chain[-2:]) > SKULL_PER_NECK * distance(limbs, *chain[-3:-1])
        if has_tips or is_long:
            chain.pop()
    return chain[-1] if len(chain) > 1 else None
