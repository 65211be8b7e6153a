"""A body's hierarchy for a rig that has none, as when it was baked for a game with every bone under the root."""

from ..motion.arrays import length
from ..motion.skeleton import Skeleton
from .names import FINGER_PARTS, meaning
from .roles import SIDES
from .tree import distance

_TRUNK = (("hips",), ("spine",), ("neck",), ("head",))
_ARM = (("clavicle",), ("shoulder",), ("upperarm", "arm"), ("forearm",), ("hand",))
_LEG = (("hip",), ("thigh",), ("leg", "shin"), ("ankle",), ("foot",), ("toe",))


def parents_by_name(skeleton: Skeleton) -> dict[int, int]:
    """For the bones whose names tell their parts: the one that would carry each, or -1 for the first of the trunk."""
    meanings = {joint: told for joint, name in enumerate(skeleton.names) if not (told := meaning(name)).is_marker}
    parents: dict[int, int] = {}

    def bones(side: str | None, parts: tuple[str, ...]) -> list[int]:
        return [joint for joint, told in meanings.items() if told.side == side and told.part in parts]

    if not (in_legs := [joint for side in SIDES for parts in _LEG for joint in bones(side, parts)]):
        return {}
    legs = skeleton.rest[in_legs].mean(axis=0)

    def hang(last: int, side: str | None, chain: tuple[tuple[str, ...], ...]) -> int:
        """Bones of one part follow each other outwards. Returns the chain's last."""
        for parts in chain:
            joints = bones(side, parts)
            while joints:
                start = skeleton.rest[last] if last >= 0 else legs
                nearest = min(joints, key=lambda joint: length(skeleton.rest[joint] - start))
                parents[nearest], last = last, nearest
                joints.remove(nearest)
        return last

    if hang(-1, None, _TRUNK) < 0:
        return {}
    trunk = list(parents)
    for side in SIDES:
        hang(trunk[0], side, _LEG)
        in_arm = [joint for parts in _ARM for joint in bones(side, parts)]
        # Rigify calls its neck and head "spine" too, so the chest is the last of the trunk below the arm.
        height = min((distance(skeleton, trunk[0], joint) for joint in in_arm[:1]), default=0.0)
        below = [j for j in trunk if meanings[j].part in ("hips", "spine") and distance(skeleton, trunk[0], j) < height]
        hand = hang((below or trunk)[-1], side, _ARM)
        for finger in FINGER_PARTS:
            hang(hand, side, ((finger,),))
    return parents
