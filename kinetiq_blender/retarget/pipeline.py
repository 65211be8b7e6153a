"""From any clip to finished motion on a character: the one path that every host takes."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..body.surface import Body
from ..motion.clip import Clip
from ..motion.resample import resample
from ..motion.skeleton import Skeleton
from ..refine.pipeline import RefineReport, refine
from ..refine.settings import RefineSettings, check_range
from ..rigs.mapping import map_roles
from ..rigs.roles import SIDES
from .matching import Adjustments
from .placement import place, skew
from .source import prepare_source
from .transfer import transfer
from .twist import spread_twist


@dataclass(frozen=True)
class RetargetSettings:
    """`fps` is the rate of the result, and `start` its placement on the first frame; None keeps the source's.

    The adjustments are those of the target's and the source's bone maps. `spread_twist` is for twist bones that are
    keyed; a control rig turns its own. With `keep_axis`, a clip that was made along an axis has that axis turned to
    the start's heading, and not its pelvis, which may be in mid-stride.
    """

    fps: float | None = None
    raw: bool = False
    start: tuple[float, float, float] | None = None
    adjustments: Adjustments = field(default_factory=dict)
    source_adjustments: Adjustments = field(default_factory=dict)
    spread_twist: bool = True
    keep_axis: bool = False
    skeleton_only: bool = False
    keep_contacts: float = 0.75
    refine: RefineSettings = field(default_factory=RefineSettings)

    def __post_init__(self) -> None:
        check_range("balance between contacts and pose", self.keep_contacts, 0.0, 1.0)


@dataclass(frozen=True)
class RetargetReport:
    """`notes` tell the user what was left out or assumed. `refinement` is None for a raw result."""

    notes: tuple[str, ...]
    refinement: RefineReport | None


_DEFAULTS = RetargetSettings()


def retarget(
    clip: Clip,
    skeleton: Skeleton,
    body: Body | None = None,
    settings: RetargetSettings = _DEFAULTS,
    source_body: Body | None = None,
    progress: Callable[[float], None] | None = None,
) -> tuple[Clip, RetargetReport]:
    """The clip on the skeleton's own joints, standing on y = 0. Either skeleton is mapped if it has no roles."""
    target = map_roles(skeleton)
    clip, notes = prepare_source(clip)
    clip = resample(clip, clip.fps if settings.fps is None else settings.fps)
    clip = transfer(clip, target, body, settings.adjustments, settings.source_adjustments)
    if settings.start is not None:
        x, z, heading = settings.start
        clip = place(clip, (x, z, heading + (skew(clip) if settings.keep_axis else 0.0)))
    refinement = None
    if not settings.raw:
        clip, refinement = refine(clip, body, settings.refine, progress)
        notes += refinement.notes
    if settings.spread_twist:
        clip = spread_twist(clip)
    return clip, RetargetReport(notes + missing_arms(target), refinement)


def missing_arms(target: Skeleton) -> tuple[str, ...]:
    return tuple(
        f"No {side} arm was found, so it is not animated. If there is one, choose its bones in the Bone Map panel."
        for side in SIDES
        if f"{side}UpperArm" not in target.roles
    )
