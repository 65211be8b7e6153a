"""Frame rates that a file may leave out, and frames that it may skip."""

from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from .options import FPS_RANGE, AmbiguousError, Origin, Taken
from .reading import check_size

USUAL_RATES = ("30", "24", "60", "120")


def find_rate(given: float | None, stated: float | None, usual: float) -> tuple[Taken[float], tuple[str, ...]]:
    """The user's rate, or else the file's, or else the usual one for its kind, with a note."""
    if given is not None:
        return Taken(given, Origin.GIVEN), ()
    if stated is None:
        return Taken(usual, Origin.GUESSED), (f"It states no frame rate; took {usual:g} fps.",)
    if not FPS_RANGE[0] <= stated <= FPS_RANGE[1]:
        raise AmbiguousError(f"It gives its frame rate as {stated:g}. Set the frame rate.", "fps", USUAL_RATES)
    return Taken(stated, Origin.STATED), ()


def without_gaps(clip: Clip, numbers: Array) -> tuple[Clip, tuple[str, ...]]:
    """A clip whose frames bear these rising numbers, with the skipped ones put in, so that it keeps its speed."""
    frames = int(numbers[-1]) - int(numbers[0]) + 1
    if frames == clip.frames:
        return clip, ()
    check_size(frames, len(clip.skeleton))
    at = np.interp(np.arange(frames), numbers - numbers[0], np.arange(clip.frames))
    before = np.minimum(at.astype(int), clip.frames - 2)
    share = (at - before)[:, None]

    def between(values: Array) -> Array:
        return values[before] + share[..., None] * (values[before + 1] - values[before])

    filled = replace(
        clip,
        rotations=quat.slerp(clip.rotations[before], clip.rotations[before + 1], share),
        root=between(clip.root[:, None])[:, 0],
        translations=None if clip.translations is None else between(clip.translations),
    )
    return filled, (f"It skips {frames - clip.frames} frames; filled them in from those on either side.",)
