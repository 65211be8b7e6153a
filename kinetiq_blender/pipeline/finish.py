"""From a backend's take to finished motion on the character: refined, then made to meet its direction exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..constraints.effectors import reach_targets
from ..constraints.errors import Miss, find_misses
from ..constraints.key_poses import through_poses
from ..constraints.model_space import ModelSpace, kept_poses, start_of, timeline
from ..constraints.planting import keep_planted, replant, under_floor
from ..constraints.request import GenerationRequest
from ..constraints.root_path import displaced, steer
from ..constraints.types import Constraint, JointTarget, KeyPoses, frames_of
from ..edit.loop import Loop, find_loop, make_loop, measure_loop
from ..mesh_aware.run import Source, Subject, fit_surfaces
from ..mesh_aware.solve import Progress, share_of
from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import with_pose, world_pose
from ..motion.resample import crop, sample
from ..motion.surface import Body
from ..refine.metrics import SHORTEST_FRAMES, detect_contacts
from ..refine.run import RefineReport, refine
from ..refine.settings import KEEP_CONTACTS, PenetrationSettings, RefineSettings
from ..retarget import twist
from ..rigs.placement import ground_track, moved, place
from ..rigs.prepare import with_roles
from ..rigs.reparent import Reparented, from_places, places_of
from ..rigs.stance import leg_length
from .quality import assess
from .run import missing_arms

# The time over which a key pose is eased in, and that for which a planted limb with a target is let go. Planting the
# feet disturbs the constraints a little, so a second and briefer round follows it.
_FIRST_ROUND_S = 0.2, 0.6
_SECOND_ROUND_S = 0.12, 0.25
# Steps cannot be stretched further than this without skating.
_MOST_ADDED_M_S = 1.5
_WIDEST_SEAM = 0.15  # of the leg's length
_SHORTEST_LOOP_SHARE = 0.5


@dataclass(frozen=True)
class DirectionReport:
    """`notes` tell what was left out or assumed. `refinement` is None for a raw result."""

    notes: tuple[str, ...]
    refinement: RefineReport | None
    misses: tuple[Miss, ...]


def finish(
    direction: GenerationRequest,
    take: Clip,
    raw: bool = False,
    spread_twist: bool = True,
    may_shorten: bool = True,
    skeleton_only: bool = False,
    keep_contacts: float = KEEP_CONTACTS,
    progress: Progress | None = None,
) -> tuple[Clip, DirectionReport]:
    """The kept motion before, the new frames, and the kept motion after, as one clip.

    A `raw` result is neither refined nor made exact, though it does join the kept motion and close its loop.
    `spread_twist` is for twist bones that are keyed; a control rig turns its own. With `may_shorten`, a loop from a
    take that does not end as it began is cut to its best cycle. The last three are as for `retarget`.
    """
    take, body, start = with_roles(take), direction.body, start_of(direction)
    staging = ModelSpace(direction, take.skeleton)
    clip, source = staging.on_character(take), Source(staging.timed(take))
    surface = RefineSettings(
        penetration=None if raw or skeleton_only else PenetrationSettings(keep_contacts=keep_contacts)
    )
    constraints = kept_poses(direction) if raw else timeline(direction)
    unrefined, refinement = clip, None
    if not raw:
        clip, refinement = refine(clip, body, RefineSettings(penetration=None))
    rounds = 2 if constraints else 1
    ((clip, surface_notes),) = fit_surfaces([Subject(clip, body, surface, source)], share_of(progress, 0, rounds))
    if direction.loop:
        clip = make_loop(clip, body, _cycle(clip, may_shorten and not direction.constraints), plant_feet=not raw)
    if spread_twist:
        clip = twist.spread_twist(clip)
    if constraints:
        clip = _exact(clip, direction, constraints, np.array([start.x, 0.0, start.z]), plant_feet=not raw)
        ((clip, _),) = fit_surfaces([_constrained(clip, body, surface, constraints)], share_of(progress, 1, rounds))
    elif direction.start and not direction.constraints:
        clip = place(clip, start)

    new = crop(clip, direction.lead, direction.lead + direction.frames)
    result = _joined(direction, new) if direction.before or direction.after else clip
    notes = missing_arms(direction.skeleton)
    if not raw:
        notes += under_floor(new, body, direction.constraints)
    if new.frames < direction.frames:
        notes += (f"The take did not end as it began, so its best cycle was kept, of {new.seconds:.2f} s.",)
    if refinement is not None:
        notes = refinement.notes + surface_notes + notes
        # Only a result with the take's own frames can be held against it.
        against = source if result.frames == source.clip.frames else None
        before = partial(assess, unrefined, body, source=source, skeleton_only=skeleton_only)
        after = partial(assess, result, body, source=against, skeleton_only=skeleton_only)
        refinement = RefineReport(refinement.notes + surface_notes, before, after)
    return result, DirectionReport(notes, refinement, find_misses(new, direction.constraints))


def _exact(
    clip: Clip, direction: GenerationRequest, constraints: Sequence[Constraint], start: Array, plant_feet: bool
) -> Clip:
    reparented = Reparented(direction.skeleton)
    clip, shortfall = steer(clip, constraints, start, frames_of(kept_poses(direction), clip.frames), _MOST_ADDED_M_S)
    keys = [displaced(each, shortfall) for each in constraints if isinstance(each, KeyPoses)]
    keys = [replace(each, poses=reparented.apply(each.poses)) for each in keys]
    constrained = frames_of(constraints, clip.frames)

    def met(clip: Clip, ease_s: float, release_s: float) -> Clip:
        hung = reach_targets(through_poses(reparented.apply(clip), keys, ease_s), constraints, release_s)
        if direction.loop:
            hung = through_poses(hung, [_seam(hung, constrained)], ease_s)
        return reparented.restore(hung)

    clip = met(clip, *_FIRST_ROUND_S)
    if not plant_feet:
        return clip
    targets, fixed = [each for each in constraints if isinstance(each, JointTarget)], frames_of(keys, clip.frames)
    fixed[[0, -1]] |= direction.loop
    planted = replant(clip, direction.body, fixed, targets)
    return keep_planted(met(planted, *_SECOND_ROUND_S), planted, direction.body, fixed, targets)


def _constrained(clip: Clip, body: Body | None, settings: RefineSettings, constraints: Sequence[Constraint]) -> Subject:
    """Meeting the constraints may put a limb back in the body. It is brought out wherever they leave it free."""
    targets = [each for each in constraints if isinstance(each, JointTarget)]
    pinned: dict[int, Array] = {}
    for target in targets:
        for name in filter(None, (target.joint, target.relative_to)):
            pinned.setdefault(clip.skeleton.names.index(name), np.zeros(clip.frames, bool))[target.frames] = True
    return Subject(clip, body, settings, still=frames_of(constraints, clip.frames, KeyPoses), pinned=pinned)


def _cycle(clip: Clip, may_shorten: bool) -> Loop:
    whole = measure_loop(clip, 0, clip.frames - 1)
    if not may_shorten or whole.seam_m < _WIDEST_SEAM * leg_length(clip.skeleton):
        return whole
    return find_loop(clip, _SHORTEST_LOOP_SHARE * clip.seconds)


def _seam(cycle: Clip, constrained: Array) -> KeyPoses:
    """Both ends in one pose: that of the first frame, unless only the last is constrained."""
    ends = np.array([0, cycle.frames - 1])
    points, headings = ground_track(cycle.skeleton, world_pose(sample(cycle, ends)))
    model = int(constrained[-1] and not constrained[0])
    twins = sample(cycle, ends[[model, model]])
    pose = moved(world_pose(twins), quat.from_heading(headings - headings[model]), points[model], points)
    return KeyPoses(ends, with_pose(twins, pose))


def _joined(direction: GenerationRequest, new: Clip) -> Clip:
    parts = [_with_contacts(part, direction) for part in (direction.before, new, direction.after) if part]
    roles = {role: None for part in parts for role in part.contacts}
    contacts = {
        role: np.concatenate([part.contacts.get(role, np.zeros(part.frames, bool)) for part in parts]) for role in roles
    }
    rotations = quat.unroll(np.concatenate([part.rotations for part in parts]))
    places = np.concatenate([places_of(part) for part in parts])
    return from_places(Clip(new.skeleton, new.fps, rotations, places[:, 0], contacts=contacts), rotations, places)


def _with_contacts(clip: Clip, direction: GenerationRequest) -> Clip:
    if clip.contacts or clip.frames < SHORTEST_FRAMES:
        return clip
    return replace(clip, contacts=detect_contacts(replace(clip, skeleton=direction.skeleton), direction.body))
