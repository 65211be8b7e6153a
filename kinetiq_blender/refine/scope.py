"""The frames and joints that a run of the passes may change."""

from dataclasses import dataclass

import numpy as np

from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.signals import inside
from ..rigs.reparent import from_places, places_of
from .limbs import Extremity, Figure
from .settings import RefineSettings

_FADE_S = 0.15


@dataclass(frozen=True, eq=False)
class Scope:
    """`weights` (frames,) fade from 1 to 0 just inside the range. `joints` (joints,) flags those chosen."""

    weights: Array
    joints: Array

    @property
    def is_whole(self) -> bool:
        return bool(self.joints.all() and self.weights.min() == 1)

    def limbs(self, figure: Figure) -> tuple[Extremity, ...]:
        """A limb is solved as one, so choosing any part of it chooses it all."""
        return tuple(each for each in figure.extremities if self.joints[each.limb.joints].any())

    def moves_body(self, figure: Figure) -> bool:
        hips = figure.skeleton.roles.get("hips", figure.pelvis)
        return bool(self.joints[[hips, figure.pelvis, *figure.skeleton.ancestors(figure.pelvis)]].any())

    def within_range(self, drift: Array) -> Array:
        """Drift (frames, 3) that starts from nothing, and ends at nothing if frames that must not move follow."""
        frames = np.flatnonzero(self.weights)
        first, last = frames[0], frames[-1]
        at = np.clip(np.arange(len(drift)), first, last)
        drift = drift[at] - drift[first]
        if last < len(drift) - 1:
            drift -= drift[last] * ((at - first) / max(last - first, 1))[:, None]
        return drift

    def blend(self, before: Clip, after: Clip, every_joint: bool = False) -> Clip:
        """`after` within the scope, and `before` outside it."""
        if self.is_whole:
            return after
        shares = self.weights[:, None] * (self.joints | every_joint)
        places = places_of(before) + shares[..., None] * (places_of(after) - places_of(before))
        return from_places(after, quat.slerp(before.rotations, after.rotations, shares), places)


def scope_of(clip: Clip, settings: RefineSettings) -> Scope:
    first, last = settings.frames or (0, clip.frames - 1)
    frames = np.arange(clip.frames)
    chosen = (frames >= first) & (frames <= last)
    if not chosen.any():
        raise KinetiqError("The frame range holds none of the motion's frames. Choose a range within the motion.")
    names = clip.skeleton.names if settings.joints is None else settings.joints
    if unknown := set(names) - set(clip.skeleton.names):
        raise KinetiqError(f"The skeleton has no bone called '{min(unknown)}'. Choose bones of this rig.")
    if not names:
        raise KinetiqError("No bones are chosen. Choose at least one, or refine them all.")
    return Scope(inside(chosen, min(_FADE_S * clip.fps, chosen.sum() // 4)), np.isin(clip.skeleton.names, names))
