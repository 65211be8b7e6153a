"""Bend a clip through key poses. A whole pose leaves nothing to solve for, so what it differs by is eased in."""

from collections.abc import Sequence

import numpy as np

from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.signals import ease_through, ramp_through
from ..motion.skeleton import Skeleton
from ..rigs.reparent import from_places, places_of
from ..rigs.roles import ARM, LEG, SIDES, SPINE, sided
from .types import KeyPoses

GENERATED_ROLES = (*SPINE, *(role for side in SIDES for role in sided(side, ARM + LEG)))


def through_poses(clip: Clip, keys: Sequence[KeyPoses], ease_s: float) -> Clip:
    """The clip and the poses are on one reparented skeleton. Of two poses on a frame, the later one is taken."""
    if not keys:
        return clip
    known, places = np.zeros(clip.frames, bool), places_of(clip)
    gaps = np.zeros((clip.frames, len(clip.skeleton), 6))
    for each in keys:
        turns = quat.multiply(quat.inverse(clip.rotations[each.frames]), each.poses.rotations)
        gaps[each.frames] = np.concatenate(
            [quat.to_rotvec(turns), places_of(each.poses) - places[each.frames]], axis=-1
        )
        known[each.frames] = True
    # A fist or a face has no generated motion to go back to, so it goes from key to key and is held.
    held, carried = np.zeros_like(gaps), _not_generated(clip.skeleton)
    if carried.any():
        ramps = ramp_through(gaps[:, carried].reshape(clip.frames, -1), known, clip.fps)
        held[:, carried] = ramps.reshape(clip.frames, -1, 6)
    change = held + ease_through((gaps - held).reshape(clip.frames, -1), known, ease_s * clip.fps).reshape(gaps.shape)
    return from_places(clip, quat.multiply(clip.rotations, quat.from_rotvec(change[..., :3])), places + change[..., 3:])


def _not_generated(skeleton: Skeleton) -> Array:
    flags = np.ones(len(skeleton), bool)
    for joint in (skeleton.roles[role] for role in GENERATED_ROLES if role in skeleton.roles):
        flags[[joint, *skeleton.ancestors(joint)]] = False
    return flags
