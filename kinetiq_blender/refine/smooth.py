"""Take jitter out of the motion."""

from dataclasses import replace

from ..motion import quat
from ..motion.arrays import unit
from ..motion.clip import Clip
from ..motion.filters import gaussian


def smooth(clip: Clip) -> Clip:
    sigma = 0.03 * clip.fps
    return replace(
        clip,
        rotations=unit(gaussian(quat.unroll(clip.rotations), sigma)),
        root=gaussian(clip.root, sigma),
        translations=None if clip.translations is None else gaussian(clip.translations, sigma),
    )
