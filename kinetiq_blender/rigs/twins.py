"""Limbs that a rig has twice: once for the animator and once for the skin, as MMD's legs are."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..motion import quat
from ..motion.arrays import length
from ..motion.clip import Clip
from ..motion.skeleton import Skeleton
from .roles import ARM, LEG, SIDES, sided
from .stance import leg_length

SAME_PLACE = 0.002  # as a share of the leg's length
UNANIMATED_RAD = np.radians(1)

_CHAINS = tuple(sided(side, parts) for side in SIDES for parts in (ARM, LEG))


def duplicates(rig: Skeleton) -> dict[int, str]:
    """The role that each joint of a second limb duplicates.

    Both ends of a bone must agree, since a skirt or a corrective may start at a joint and not move with it.
    """
    is_near = length(rig.rest[:, None] - rig.rest) < SAME_PLACE * leg_length(rig)
    is_near[:, list(rig.role_carriers)] = False
    found: dict[int, str] = {}
    for chain in _CHAINS:
        for upper, lower in pairwise(chain):
            if upper in rig.roles and lower in rig.roles:
                for end in np.flatnonzero(is_near[rig.roles[lower]]).tolist():
                    starts = [joint for joint in rig.ancestors(end) if is_near[rig.roles[upper], joint]]
                    if starts:
                        found |= {starts[0]: upper, end: lower}
    return found


def on_animated_limbs(clip: Clip) -> Clip:
    """Where only the duplicate of a limb is animated, it takes the roles."""
    rig = clip.skeleton
    if not (twins := duplicates(rig)):
        return clip
    is_posed = quat.angle(clip.rotations).max(axis=0) > UNANIMATED_RAD
    roles = dict(rig.roles)
    for chain in _CHAINS:
        other = {role: joint for joint, role in twins.items() if role in chain}
        if is_posed[list(other.values())].any() and not is_posed[[roles[role] for role in other]].any():
            beyond = [role for role in chain[max(map(chain.index, other)) :] if role not in other]
            roles = {role: joint for role, joint in roles.items() if role not in beyond} | other
    return replace(clip, skeleton=replace(rig, roles=roles))
