"""Making a refined clip meet its constraints exactly, while its feet stay planted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import with_pose, world_pose, world_positions
from ..motion.resample import sample
from ..motion.surface import Body
from ..refine.ground import Ground
from ..refine.metrics import SHORTEST_FRAMES, detect_contacts, with_contacts
from ..rigs.placement import ground_track, moved
from ..rigs.reparent import Reparented, from_places, places_of
from .effectors import balance_for, reach_targets
from .key_poses import through_poses
from .model_space import kept_poses, start_of
from .planting import keep_planted, replant
from .request import GenerationRequest
from .root_path import displaced, steer
from .spans import joined_spans, with_spans
from .types import Constraint, JointTarget, KeyPoses, frames_of

# The time over which a key pose is eased in, and that for which a planted limb with a target is let go. Planting the
# feet disturbs the constraints a little, so a second and briefer round follows it.
_FIRST_ROUND_S = 0.2, 0.6
_SECOND_ROUND_S = 0.12, 0.25
# Steps cannot be stretched further than this without skating.
_MOST_ADDED_M_S = 1.5


@dataclass(frozen=True)
class Pin:
    """A joint is moved by `offset` on frames `first` to `last`: from its place on `frame`, if it is `held`."""

    role: str
    first: int
    last: int
    frame: int
    offset: tuple[float, float, float]
    held: bool


def targets_of(pins: Sequence[Pin], clip: Clip, shown: Clip) -> tuple[list[JointTarget], list[str]]:
    """A held joint stays still in `shown`, which is the clip with its final root motion. Also gives notes."""
    own, seen = world_positions(clip), world_positions(shown)

    def target(pin: Pin) -> JointTarget:
        joint, frames = clip.skeleton.roles[pin.role], np.arange(pin.first, pin.last + 1)
        hold = seen[min(pin.frame, clip.frames - 1), joint] - seen[frames, joint] if pin.held else 0.0
        return JointTarget(clip.skeleton.names[joint], frames, own[frames, joint] + hold + pin.offset)

    targets = [target(pin) for pin in pins if pin.role in clip.skeleton.roles and pin.last < clip.frames]
    note = "A pin is on a bone that this character lacks, or is past the motion's end, and was left out."
    return targets, [note] * (len(targets) < len(pins))


def meet_targets(clip: Clip, body: Body | None, targets: Sequence[JointTarget]) -> Clip:
    """The whole body is bent as little as will bring the joints to their targets."""
    return _met(with_contacts(clip, body), body, targets, [], may_glide=True) if targets else clip


def meet_request(
    clip: Clip,
    request: GenerationRequest,
    constraints: Sequence[Constraint],
    plant_feet: bool,
    ground: Ground | None = None,
) -> Clip:
    """The clip and the constraints are on the request's whole timeline."""
    start, kept = start_of(request), frames_of(kept_poses(request), clip.frames)
    clip, shortfall = steer(clip, constraints, np.array([start.x, 0.0, start.z]), kept, _MOST_ADDED_M_S)
    keys = [displaced(each, shortfall) for each in constraints if isinstance(each, KeyPoses)]
    return _met(clip, request.body, constraints, keys, request.loop, plant_feet, ground=ground)


def held_by(constraints: Sequence[Constraint], clip: Clip) -> tuple[Array, dict[int, Array]]:
    """The frames on which the whole pose is given, and for each joint with a target the frames of that."""
    pinned: dict[int, Array] = {}
    for target in (each for each in constraints if isinstance(each, JointTarget)):
        for name in filter(None, (target.joint, target.relative_to)):
            pinned.setdefault(clip.skeleton.names.index(name), np.zeros(clip.frames, bool))[target.frames] = True
    return frames_of(constraints, clip.frames, KeyPoses), pinned


def _met(
    clip: Clip,
    body: Body | None,
    constraints: Sequence[Constraint],
    keys: Sequence[KeyPoses],
    loops: bool = False,
    plant_feet: bool = True,
    may_glide: bool = False,
    ground: Ground | None = None,
) -> Clip:
    reparented, constrained = Reparented(clip.skeleton), frames_of(constraints, clip.frames)
    keys = [replace(each, poses=reparented.apply(each.poses)) for each in keys]

    def bent(clip: Clip, ease_s: float, release_s: float) -> Clip:
        posed = through_poses(reparented.apply(clip), keys, ease_s)
        if balance := balance_for(reparented.restore(posed) if keys else clip, body, constraints):
            balance = replace(balance, masses=balance.masses.on(reparented.joints))
        anatomical = reach_targets(posed, constraints, release_s, balance)
        return reparented.restore(
            through_poses(anatomical, [_seam(anatomical, constrained)], ease_s) if loops else anatomical
        )

    clip = bent(clip, *_FIRST_ROUND_S)
    if not plant_feet:
        return clip
    targets, fixed = [each for each in constraints if isinstance(each, JointTarget)], frames_of(keys, clip.frames)
    fixed[[0, -1]] |= loops
    planted = replant(clip, body, fixed, targets, may_glide, ground)
    return keep_planted(bent(planted, *_SECOND_ROUND_S), planted, body, fixed, targets, ground)


def _seam(cycle: Clip, constrained: Array) -> KeyPoses:
    """Both ends in one pose: that of the first frame, unless only the last is constrained."""
    ends = np.array([0, cycle.frames - 1])
    points, headings = ground_track(cycle.skeleton, world_pose(sample(cycle, ends)))
    model = int(constrained[-1] and not constrained[0])
    twins = sample(cycle, ends[[model, model]])
    pose = moved(world_pose(twins), quat.from_heading(headings - headings[model]), points[model], points)
    return KeyPoses(ends, with_pose(twins, pose))


def with_kept_motion(request: GenerationRequest, new: Clip) -> Clip:
    parts = [_with_contacts(part, request) for part in (request.before, new, request.after) if part]
    roles = {role: None for part in parts for role in part.contacts}
    contacts = {
        role: np.concatenate([part.contacts.get(role, np.zeros(part.frames, bool)) for part in parts]) for role in roles
    }
    rotations = quat.unroll(np.concatenate([part.rotations for part in parts]))
    places = np.concatenate([places_of(part) for part in parts])
    whole = from_places(Clip(new.skeleton, new.fps, rotations, places[:, 0], contacts=contacts), rotations, places)
    return with_spans(whole, joined_spans(parts))


def _with_contacts(clip: Clip, request: GenerationRequest) -> Clip:
    if clip.contacts or clip.frames < SHORTEST_FRAMES:
        return clip
    return replace(clip, contacts=detect_contacts(replace(clip, skeleton=request.skeleton), request.body))
