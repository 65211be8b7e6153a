"""Two clips joined or mixed by a weight curve."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.curves import mixed_curves
from ..motion.kinematics import with_pose, world_pose
from ..motion.resample import crop, interpolate, resample, sample
from ..motion.signals import gaussian, smoothstep
from ..motion.surface import Body
from ..refine.metrics import footing_to_keep, is_planted, with_contacts
from ..refine.run import run_passes
from ..refine.settings import ContactSettings, RefineSettings
from ..rigs.placement import ground_track, moved
from ..rigs.reparent import Reparented, from_places, places_of
from .acceleration_limit import limit_acceleration
from .phase_match import timings_in_step
from .pose_distance import acceleration_ratio, accelerations
from .settings import BlendSettings

# Paths are blended without the sway of the hips, which is quicker than this.
SWAY_S = 0.3
# Feet may be moved this long before and after the overlap.
SETTLING_S = 0.5

AUTOMATIC_S = (0.5, 0.8, 1.2)  # the lengths of overlap that are tried
MOST_FINISHED = 8
GENTLE = 0.97  # an acceleration ratio that leaves room for planting the feet
MOST_EASED = 2.5  # a greater ratio is the mark of a poor join, which another will better
ROUNDING = 1e-6


@dataclass(frozen=True)
class BlendReport:
    """The first and last frame of the overlap in the result.

    `acceleration_ratio` is the blend's greatest acceleration of any joint, over that joint's greatest in the clips.
    """

    overlap: tuple[int, int]
    acceleration_ratio: float


_DEFAULTS = BlendSettings()


def blend(
    first: Clip, second: Clip, body: Body | None = None, settings: BlendSettings = _DEFAULTS
) -> tuple[Clip, BlendReport]:
    """The blend of two clips on one mapped rig. The second carries on from where the first is, the way it faces."""
    if first.skeleton.names != second.skeleton.names:
        raise KinetiqError("The two motions are on different rigs. Retarget one onto the other's rig first.")
    second = resample(replace(second, skeleton=first.skeleton), first.fps)
    if settings.plant_feet:
        first, second = with_contacts(first, body), with_contacts(second, body)
    reparented = Reparented(first.skeleton)
    travels = _Travel(reparented.apply(first)), _Travel(reparented.apply(second))
    usual = np.maximum(accelerations(first).max(axis=0), accelerations(second).max(axis=0))

    def unplanted_ratio(join: _Join) -> float:
        offsets = np.arange(-min(1, join.before), len(join.weights) + min(1, join.after))
        return float(acceleration_ratio(accelerations(_mixed(*travels, join, offsets)), usual).max())

    def finished(join: _Join) -> Iterator[tuple[Clip, BlendReport]]:
        mixed = reparented.restore(_mixed(*travels, join, np.arange(-join.before, len(join.weights) + join.after)))
        overlap = (join.before, join.before + len(join.weights) - 1)
        margin = round(SETTLING_S * mixed.fps) if settings.plant_feet else 0
        start, end = max(overlap[0] - margin, 0), min(overlap[1] + margin, mixed.frames - 1)
        for clip in _plantings(mixed, body, start, end) if settings.plant_feet else [mixed]:
            for each in chain([clip], gentler(clip, start, end)):
                peak = acceleration_ratio(accelerations(each), usual)[start : end + 1].max()
                yield each, BlendReport(overlap, float(peak))

    def gentler(clip: Clip, start: int, end: int) -> Iterator[Clip]:
        """The clip with its sharpest frames eased, if there are any and the feet stay planted."""
        if settings.plant_feet and acceleration_ratio(accelerations(clip), usual)[start : end + 1].max() < MOST_EASED:
            soft = limit_acceleration(clip, usual, start, end)
            if soft is not clip and is_planted(crop(soft, start, end + 1), body):
                yield soft

    # Joins come shortest and best matched first. Planting the feet is slow, so few are taken that far.
    joins = [join for count in _counts(first, second, settings) for join in _joins(first, second, count, settings)]
    joins.sort(key=lambda join: max(unplanted_ratio(join), GENTLE))
    results = []
    for result in chain.from_iterable(map(finished, joins[:MOST_FINISHED])):
        results.append(result)
        if result[1].acceleration_ratio <= 1 + ROUNDING:
            break
    return min(results, key=lambda result: result[1].acceleration_ratio)


def _plantings(clip: Clip, body: Body | None, first: int, last: int) -> Iterator[Clip]:
    """Ways to plant the feet over a range: on contacts found anew, and on the clips' own if those leave no slide.

    Travel is first made to agree with the steps, which moves all that follows.
    """
    stretch, pose = crop(clip, first, last + 1), world_pose(clip)
    steady = run_passes(stretch, body, RefineSettings().only("drift"))[0]
    drift = np.subtract(*(ground_track(clip.skeleton, world_pose(each))[0] for each in (stretch, steady)))
    pose.positions[:] -= np.pad(drift - drift[0], [(first, clip.frames - 1 - last), (0, 0)], mode="edge")[:, None]
    clip, settings = with_pose(clip, pose), RefineSettings(frames=(first, last))
    yield run_passes(clip, body, settings.only("floor", "lock"))[0]
    if clip.contacts:
        settings = replace(settings, contacts=ContactSettings(given=True), footing=footing_to_keep(stretch, body))
        held = run_passes(clip, body, settings.only("lock"))[0]
        if is_planted(crop(held, first, last + 1), body):
            yield held


class _Join(NamedTuple):
    """Each clip's frame and the weight on every frame of the overlap, and how many frames are kept around it."""

    ours: Array
    theirs: Array
    weights: Array
    before: int
    after: int


def _counts(first: Clip, second: Clip, settings: BlendSettings) -> list[int]:
    """The numbers of frames that the overlap may have."""
    if settings.start is not None and not 0 <= settings.start < first.frames:
        raise KinetiqError("The blend starts outside the first motion. Choose one of its frames.")
    room = min(first.frames - (settings.start or 0), second.frames)
    lengths = AUTOMATIC_S if settings.seconds is None else (settings.seconds,)
    counts = [max(round(seconds * first.fps), 1) + 1 for seconds in lengths]
    if room < (2 if settings.seconds is None else counts[0]):
        raise KinetiqError(
            f"The motions have only {(room - 1) / first.fps:.2f} s to overlap, which is too little for this blend. "
            "Shorten the blend, start it earlier, or use longer motions."
        )
    return sorted({min(count, room) for count in counts})


def _joins(first: Clip, second: Clip, count: int, settings: BlendSettings) -> list[_Join]:
    """The ways to overlap the clips for `count` frames that are worth trying, the best matched first."""
    progress = np.linspace(0, 1, count)
    if settings.curve is None:
        weights = smoothstep(progress, 0.0, 1.0)
    else:
        weights = np.interp(progress, np.linspace(0, 1, len(settings.curve)), settings.curve)
    if settings.match_steps:
        timings = timings_in_step(first, second, weights, settings.start)
    else:
        start = first.frames - count if settings.start is None else settings.start
        timings = [(start + np.arange(count), np.arange(count))]
    joins = []
    for ours, theirs in timings:
        tails = {0.0: first.frames - 1 - ours[-1], 1.0: second.frames - 1 - theirs[-1]}
        before, after = ours[0] if weights[0] == 0 else 0, tails.get(float(weights[-1]), 0)
        joins.append(_Join(ours, theirs, weights, round(before), round(after)))
    return joins


class _Travel:
    """A reparented clip, split into a smooth path over the floor and the poses as seen from that path."""

    def __init__(self, clip: Clip) -> None:
        pose = world_pose(clip)
        self.points, self.headings = (gaussian(track, SWAY_S * clip.fps) for track in ground_track(clip.skeleton, pose))
        self.poses = with_pose(clip, moved(pose, quat.from_heading(-self.headings), self.points, np.zeros(3)))

    def at(self, frames: Array) -> tuple[Clip, Array, Array]:
        """The poses at some times, and the steps and turns from each to the next. The ends are held."""
        points, headings = interpolate(self.points, frames), interpolate(self.headings, frames)
        steps = quat.rotate(quat.from_heading(-headings[:-1]), np.diff(points, axis=0))
        return sample(self.poses, frames), steps, np.diff(headings)


def _mixed(first: _Travel, second: _Travel, join: _Join, offsets: Array) -> Clip:
    """The blend at some frames, counted from the start of the overlap.

    Poses and velocities are mixed, rather than places, so that neither clip drags the other across the floor.
    """

    def mix(a: Array, b: Array, shares: Array) -> Array:
        return a + (b - a) * shares.reshape(-1, *[1] * (a.ndim - 1))

    within = np.clip(offsets, 0, len(join.weights) - 1)
    weights, beyond = join.weights[within], offsets - within
    ours, theirs = join.ours[within] + beyond, join.theirs[within] + beyond
    (a, a_steps, a_turns), (b, b_steps, b_turns) = first.at(ours), second.at(theirs)
    absent = np.zeros(a.frames, bool)
    contacts = {
        role: np.where(weights < 0.5, a.contacts.get(role, absent), b.contacts.get(role, absent))
        for role in (*a.contacts, *b.contacts)
    }
    places = mix(places_of(a), places_of(b), weights)
    poses = replace(a, contacts=contacts, curves=mixed_curves(a.curves, b.curves, weights))
    poses = from_places(poses, _mixed_rotations(a.rotations, b.rotations, weights), places)

    between, start = (weights[1:] + weights[:-1]) / 2, round(ours[0])
    headings = first.headings[start] + np.r_[0.0, np.cumsum(mix(a_turns, b_turns, between))]
    steps = quat.rotate(quat.from_heading(headings[:-1]), mix(a_steps, b_steps, between))
    path = np.cumsum(np.concatenate([first.points[[start]], steps]), axis=0)
    return with_pose(poses, moved(world_pose(poses), quat.from_heading(headings), np.zeros(3), path))


def _mixed_rotations(a: Array, b: Array, weights: Array) -> Array:
    """A joint keeps to one way round throughout: the shorter arc may change sides midway, which would be a jump."""
    gaps = quat.unroll(quat.multiply(quat.inverse(a), b))
    gaps *= np.where(np.tensordot(weights * (1 - weights), gaps[..., 3], 1) < 0, -1.0, 1.0)[:, None]
    sines = np.linalg.norm(gaps[..., :3], axis=-1, keepdims=True)
    turns = gaps[..., :3] / np.maximum(sines, np.finfo(float).tiny) * 2 * np.arctan2(sines, gaps[..., 3:])
    return quat.multiply(a, quat.from_rotvec(turns * weights[:, None, None]))
