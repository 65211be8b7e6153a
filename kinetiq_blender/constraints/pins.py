"""Pin joints of a finished clip, while its feet stay planted."""

from collections.abc import Sequence

import numpy as np

from ..motion.clip import Clip
from ..motion.surface import Body
from ..refine.metrics import with_contacts
from ..rigs.reparent import Reparented
from .effectors import reach_targets
from .planting import keep_planted, replant
from .types import JointTarget

# For so long around its pin, a planted limb is let go. Planting disturbs the pins, so a briefer round follows it.
_FIRST_RELEASE_S, _SECOND_RELEASE_S = 0.6, 0.25


def pin(clip: Clip, body: Body | None, targets: Sequence[JointTarget]) -> Clip:
    """The clip, on a mapped skeleton, with the whole body bent as little as will bring the joints to their targets."""
    if not targets:
        return clip
    reparented, no_key_poses = Reparented(clip.skeleton), np.zeros(clip.frames, bool)

    def reached(clip: Clip, release_s: float) -> Clip:
        return reparented.restore(reach_targets(reparented.apply(clip), targets, release_s))

    planted = replant(reached(with_contacts(clip, body), _FIRST_RELEASE_S), body, no_key_poses, targets)
    return keep_planted(reached(planted, _SECOND_RELEASE_S), planted, body, no_key_poses, targets)
