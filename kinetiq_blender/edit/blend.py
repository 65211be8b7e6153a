"""Two clips joined or mixed by a weight curve."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.surface import Body
from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.filters import gaussian, smoothstep
from ..motion.kinematics import with_pose, world_pose
from ..motion.resample import resample, sample
from ..refine.pipeline import refine
from ..refine.settings import RefineSettings
from ..retarget.placement import ground_track, moved
from ..rigs.stance import leg_length
from .likeness import distances, features
from .rehung import Rehung

# To bring the clips' steps into phase, up to this much of each may be left out.
LONGEST_SHIFT_S = 1.2
SHIFT_COST = 0.02  # a second left out, as a share of the leg's length
# Paths are blended without the sway of the hips, which is quicker than this.
SWAY_S = 0.3
# Feet may be moved this long before and after the overlap.
SETTLING_S = 0.5


@dataclass(frozen=True)
class BlendSettings:
    """The clips overlap for `seconds`, from frame `start` of the first (counted from 0), or else at its end.

    `curve` is the second clip's weight, at even spaces through the overlap; None eases from 0 to 1. A curve that
    starts at 0 keeps the first clip before the overlap. One that ends at 1 goes on with the second clip, and one that
    ends at 0 with the first. `match_steps` shifts the clips against each other until their poses agree best.
    """

    seconds: float = 0.5
    curve: tuple[float, ...] | None = None
    start: int | None = None
    match_steps: bool = True
    plant_feet: bool = True

    def __post_init__(self) -> None:
        if not 0 < self.seconds < np.inf:
            raise KinetiqError(f"The blend lasts {self.seconds:g} s. Set a length above zero.")
        if self.curve is not None and not (self.curve and all(0 <= weight <= 1 for weight in self.curve)):
            raise KinetiqError("The blend's curve needs weights from 0 to 1. Correct the curve.")


@dataclass(frozen=True)
class BlendReport:
    """The first and last frame of the overlap in the result, and the frames of each clip at which it begins."""

    overlap: tuple[int, int]
    first_start: int
    second_start: int


_DEFAULTS = BlendSettings()


def blend(
    first: Clip, second: Clip, body: Body | None = None, settings: BlendSettings = _DEFAULTS
) -> tuple[Clip, BlendReport]:
    """The blend of two clips on one mapped rig. The second carries on from where the first is, the way it faces."""
    if first.skeleton.names != second.skeleton.names:
        raise KinetiqError("The two motions are on different rigs. Retarget one onto the other's rig first.")
    second = resample(replace(second, skeleton=first.skeleton), first.fps)
    weights = _weights(settings, first, second)
    first_start, second_start = _starts(first, second, len(weights), settings)

    before = first_start if weights[0] == 0 else 0
    tails = {0.0: first.frames - first_start - len(weights), 1.0: second.frames - second_start - len(weights)}
    after = tails.get(float(weights[-1]), 0)
    offsets = np.arange(-before, len(weights) + after)
    rehung = Rehung(first.skeleton)
    blended = rehung.give_back(
        _mixed(
            _Travel(rehung.take(first), first_start + offsets),
            _Travel(rehung.take(second), second_start + offsets),
            np.pad(weights, (before, after), mode="edge"),
        )
    )
    overlap = (before, before + len(weights) - 1)
    if settings.plant_feet:
        margin = round(SETTLING_S * first.fps)
        frames = (max(overlap[0] - margin, 0), min(overlap[1] + margin, blended.frames - 1))
        blended = refine(blended, body, RefineSettings(frames=frames).only("floor", "drift", "lock"))[0]
    return blended, BlendReport(overlap, first_start, second_start)


def _weights(settings: BlendSettings, first: Clip, second: Clip) -> Array:
    count = max(round(settings.seconds * first.fps), 1) + 1
    if settings.start is not None and not 0 <= settings.start < first.frames:
        raise KinetiqError("The blend starts outside the first motion. Choose one of its frames.")
    room = min(first.frames - (settings.start or 0), second.frames)
    if count > room:
        raise KinetiqError(
            f"The blend lasts {settings.seconds:g} s, but the motions have only {(room - 1) / first.fps:.2f} s to "
            "overlap. Shorten the blend, or start it earlier."
        )
    progress = np.linspace(0, 1, count)
    if settings.curve is None:
        return smoothstep(progress, 0.0, 1.0)
    return np.interp(progress, np.linspace(0, 1, len(settings.curve)), settings.curve)


def _starts(first: Clip, second: Clip, count: int, settings: BlendSettings) -> tuple[int, int]:
    latest = first.frames - count if settings.start is None else settings.start
    if not settings.match_steps:
        return latest, 0
    most = round(LONGEST_SHIFT_S * first.fps)
    earlier = np.arange(min(most, latest) + 1 if settings.start is None else 1)
    later = np.arange(min(most, second.frames - count) + 1)
    lowest = latest - earlier[-1]
    ours, theirs = (np.concatenate(features(clip), axis=1) for clip in (first, second))
    gaps = distances(ours[lowest : latest + count], theirs[: later[-1] + count]) / leg_length(first.skeleton)
    costs = np.mean([gaps[latest - lowest - earlier + step][:, later + step] for step in range(count)], axis=0)
    costs += SHIFT_COST * (earlier[:, None] + later) / first.fps
    back, on = np.unravel_index(costs.argmin(), costs.shape)
    return latest - int(back), int(on)


class _Travel:
    """Some frames of a clip, split into a smooth path over the floor and the pose as seen from that path."""

    def __init__(self, clip: Clip, frames: Array) -> None:
        pose = world_pose(clip)
        points, headings = (gaussian(track, SWAY_S * clip.fps) for track in ground_track(clip.skeleton, pose))
        frames = np.clip(frames, 0, clip.frames - 1)
        own = with_pose(clip, moved(pose, quat.from_heading(-headings), points, np.zeros(3)))
        self.poses = sample(own, frames.astype(float))
        self.start, self.heading = points[frames[0]], headings[frames[0]]
        self.turns = np.diff(headings[frames])
        self.steps = quat.rotate(quat.from_heading(-headings[frames[:-1]]), np.diff(points[frames], axis=0))


def _mixed(first: _Travel, second: _Travel, weights: Array) -> Clip:
    """Poses and velocities are mixed, rather than places, so that neither clip drags the other across the floor."""

    def mix(a: Array, b: Array, shares: Array) -> Array:
        return a + (b - a) * shares.reshape(-1, *[1] * (a.ndim - 1))

    a, b = first.poses, second.poses
    shifts = [np.zeros((a.frames, len(a.skeleton), 3)) if c.translations is None else c.translations for c in (a, b)]
    absent = np.zeros(a.frames, bool)
    contacts = {
        role: mix(1.0 * a.contacts.get(role, absent), 1.0 * b.contacts.get(role, absent), weights) >= 0.5
        for role in (*a.contacts, *b.contacts)
    }
    rotations = _mixed_rotations(a.rotations, b.rotations, weights)
    poses = Clip(
        a.skeleton, a.fps, rotations, mix(a.root, b.root, weights), mix(shifts[0], shifts[1], weights), contacts
    )

    between = (weights[1:] + weights[:-1]) / 2
    headings = first.heading + np.r_[0.0, np.cumsum(mix(first.turns, second.turns, between))]
    steps = quat.rotate(quat.from_heading(headings[:-1]), mix(first.steps, second.steps, between))
    path = np.cumsum(np.concatenate([first.start[None], steps]), axis=0)
    return with_pose(poses, moved(world_pose(poses), quat.from_heading(headings), np.zeros(3), path))


def _mixed_rotations(a: Array, b: Array, weights: Array) -> Array:
    """A joint keeps to one way round throughout: the shorter arc may change sides midway, which would be a jump."""
    gaps = quat.unroll(quat.multiply(quat.inverse(a), b))
    gaps *= np.where(np.tensordot(weights * (1 - weights), gaps[..., 3], 1) < 0, -1.0, 1.0)[:, None]
    sines = np.linalg.norm(gaps[..., :3], axis=-1, keepdims=True)
    turns = gaps[..., :3] / np.maximum(sines, np.finfo(float).tiny) * 2 * np.arctan2(sines, gaps[..., 3:])
    return quat.multiply(a, quat.from_rotvec(turns * weights[:, None, None]))
