"""From any clip to finished motion on a character: the one path that every host takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from ..mesh_aware.run import Source, Subject, fit_surfaces
from ..mesh_aware.solve import Progress
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.resample import crop, resample
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..refine.run import RefineReport, refine, with_stances
from ..refine.settings import KEEP_CONTACTS, RefineSettings, check_range
from ..retarget.transfer import transfer
from ..retarget.twist import spread_twist
from ..rigs.mapping import map_roles
from ..rigs.placement import place, skew
from ..rigs.prepare import prepare_source
from ..rigs.roles import SIDES
from ..rigs.t_pose import Adjustments
from .quality import assess


@dataclass(frozen=True)
class RetargetSettings:
    """`fps` is the rate of the result, and `start` its placement on the first frame; None keeps the source's.

    The adjustments are those of the target's and the source's bone maps. `spread_twist` is for twist bones that are
    keyed; a control rig turns its own. With `keep_axis`, a clip that was made along an axis has that axis turned to
    the start's heading, and not its pelvis, which may be in mid-stride.

    `skeleton_only` leaves out the mesh-aware stage, as do `raw` and a `refine` without its penetration pass.
    `keep_contacts` takes the place of that pass's own.
    """

    fps: float | None = None
    raw: bool = False
    start: tuple[float, float, float] | None = None
    adjustments: Adjustments = field(default_factory=dict)
    source_adjustments: Adjustments = field(default_factory=dict)
    spread_twist: bool = True
    keep_axis: bool = False
    skeleton_only: bool = False
    keep_contacts: float = KEEP_CONTACTS
    refine: RefineSettings = field(default_factory=RefineSettings)

    def __post_init__(self) -> None:
        check_range("balance between contacts and pose", self.keep_contacts, 0.0, 1.0)


@dataclass(frozen=True)
class RetargetReport:
    """`notes` tell the user what was left out or assumed. `refinement` is None for a raw result."""

    notes: tuple[str, ...]
    refinement: RefineReport | None


class Transferred(NamedTuple):
    """A raw clip on its character, and what the rest of the way needs. With no `source`, it keeps its own contacts."""

    clip: Clip
    body: Body | None
    settings: RetargetSettings
    source: Source | None = None
    notes: tuple[str, ...] = ()


_DEFAULTS = RetargetSettings()


def retarget(
    clip: Clip,
    skeleton: Skeleton,
    body: Body | None = None,
    settings: RetargetSettings = _DEFAULTS,
    source_body: Body | None = None,
    progress: Progress | None = None,
) -> tuple[Clip, RetargetReport]:
    """The clip on the skeleton's own joints, standing on y = 0. Either skeleton is mapped if it has no roles.

    `source_body` is the mesh that the clip came with. `progress` is told the share done, and may raise to cancel.
    """
    return fit_all([transferred(clip, skeleton, body, settings, source_body)], progress)[0]


def transferred(
    clip: Clip, skeleton: Skeleton, body: Body | None, settings: RetargetSettings, source_body: Body | None = None
) -> Transferred:
    """The first half of `retarget`, which takes the arguments of that."""
    target = map_roles(skeleton)
    given, notes = prepare_source(clip)
    source = given if source_body is None else _on_bound_rest(given, clip)
    given, source = (each if settings.fps is None else resample(each, settings.fps) for each in (given, source))
    result = transfer(given, target, body, settings.adjustments, settings.source_adjustments)
    if settings.start is not None:
        x, z, heading = settings.start
        result = place(result, (x, z, heading + (skew(result) if settings.keep_axis else 0.0)))
    return Transferred(result, body, settings, Source(source, source_body), notes)


def fit_all(parts: Sequence[Transferred], progress: Progress | None = None) -> list[tuple[Clip, RetargetReport]]:
    """The second half, for the characters of one take: refinement, then the mesh-aware stage."""
    subjects, notes = zip(*(_refined(part) for part in parts), strict=True)
    results = []
    for part, subject, own, (clip, more) in zip(parts, subjects, notes, fit_surfaces(subjects, progress), strict=True):
        clip, refinement = spread_twist(clip) if part.settings.spread_twist else clip, None
        if not part.settings.raw:
            before, after = (
                partial(assess, each, part.body, subject.settings, part.source, part.settings.skeleton_only)
                for each in (part.clip, clip)
            )
            refinement = RefineReport(own + more, before, after)
        results.append((clip, RetargetReport(part.notes + own + more + missing_arms(clip.skeleton), refinement)))
    return results


def _refined(part: Transferred) -> tuple[Subject, tuple[str, ...]]:
    clip, body, settings = part.clip, part.body, part.settings
    passes = replace(settings.refine, penetration=None)
    if settings.raw:
        return Subject(clip, body, passes), ()
    clip, report = refine(clip, body, passes)
    if settings.refine.penetration and not settings.skeleton_only and body is not None:
        passes = replace(passes, penetration=replace(settings.refine.penetration, keep_contacts=settings.keep_contacts))
        clip = with_stances(clip, body, passes)
    return Subject(clip, body, passes, part.source), report.notes


def _on_bound_rest(prepared: Clip, original: Clip) -> Clip:
    """The prepared source on the rest pose that its mesh is bound to, which need not be a standing one."""
    own = replace(
        crop(original, original.frames - prepared.frames, original.frames),
        skeleton=replace(original.skeleton, roles=prepared.skeleton.roles),
    )
    return with_pose(own, Pose(world_pose(own).rotations, world_pose(prepared).positions))


def missing_arms(target: Skeleton) -> tuple[str, ...]:
    return tuple(
        f"No {side} arm was found, so it is not animated. If there is one, choose its bones in the Bone Map panel."
        for side in SIDES
        if f"{side}UpperArm" not in target.roles
    )
