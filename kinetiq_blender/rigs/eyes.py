"""A rig's eye bones, which have no humanoid role."""

import re

from ..motion import quat
from ..motion.skeleton import Skeleton
from .anatomy import anatomy_of
from .names import without_namespace
from .stance import upright

_EYE = re.compile(r"(?i:eye(?:ball)?(?:left|right|l|r)?)(?![a-z])|目")
_NO_EYEBALL = re.compile(
    r"(?i)lid|lash|brow|blink|corner|socket|bag|inner|outer|upper|lower|top|bottom|iris|pupil|light|glass|patch"
    r"|target|track|aim|look|ctrl|master|mch|end|nub|先|光|両"
)


def eye_joints(rig: Skeleton) -> tuple[int, ...]:
    """The left eyeball and the right, or neither. Of several on one side, that with the plainest name."""
    names = [without_namespace(name) for name in rig.names]
    named = [joint for joint, name in enumerate(names) if _EYE.search(name) and not _NO_EYEBALL.search(name)]
    if not named or "head" not in rig.roles:
        return ()
    head = rig.roles["head"]
    on_head = sorted(set(named) & set(anatomy_of(rig).carried(head)[1:].tolist()), key=lambda j: (len(names[j]), j))
    across = quat.rotate(upright(rig), rig.rest[on_head] - rig.rest[on_head].mean(axis=0))[:, 0] if on_head else ()
    sides = [[joint for joint, x in zip(on_head, across, strict=True) if x * sign > 0] for sign in (1, -1)]
    return tuple(side[0] for side in sides) if all(sides) else ()
