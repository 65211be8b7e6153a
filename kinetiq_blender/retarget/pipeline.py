"""From any clip to finished motion on a character: the one path that every host takes."""

from dataclasses import dataclass, field, replace

from ..body.surface import Body
from ..motion.clip import Clip
from ..motion.resample import resample
from ..motion.skeleton import Skeleton
from ..refine.pipeline import RefineReport, refine
from ..rigs.mapping import map_roles
from .matching import Adjustments
from .placement import place
from .transfer import transfer


@dataclass(frozen=True)
class RetargetSettings:
    """`fps` is the rate of the result, and `start` its placement on the first frame; None keeps the source's.

    The adjustments are those of the target's and the source's bone maps.
    """

    fps: float | None = None
    raw: bool = False
    start: tuple[float, float, float] | None = None
    adjustments: Adjustments = field(default_factory=dict)
    source_adjustments: Adjustments = field(default_factory=dict)


@dataclass(frozen=True)
class RetargetReport:
    """`notes` tell the user what was left out or assumed. `refinement` is None for a raw result."""

    notes: tuple[str, ...]
    refinement: RefineReport | None


_DEFAULTS = RetargetSettings()


def retarget(
    clip: Clip, skeleton: Skeleton, body: Body | None = None, settings: RetargetSettings = _DEFAULTS
) -> tuple[Clip, RetargetReport]:
    """The clip on the skeleton's own joints, standing on y = 0. Either skeleton is mapped if it has no roles."""
    target = map_roles(skeleton)
    clip = replace(clip, skeleton=map_roles(clip.skeleton))
    clip = resample(clip, clip.fps if settings.fps is None else settings.fps)
    clip = transfer(clip, target, body, settings.adjustments, settings.source_adjustments)
    if settings.start is not None:
        clip = place(clip, settings.start)
    if settings.raw:
        return clip, RetargetReport((), None)
    clip, refinement = refine(clip, body)
    return clip, RetargetReport(refinement.notes, refinement)
