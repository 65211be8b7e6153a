"""Finding the best cycle in a clip, and making it seamless."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import Array, dot, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import with_pose, world_pose
from ..motion.resample import crop
from ..motion.scale import with_scale_offsets, without_scale_offsets
from ..motion.signals import smoothstep
from ..motion.surface import Body
from ..refine.metrics import footing_to_keep, is_planted, with_contacts
from ..refine.run import run_passes
from ..refine.settings import ContactSettings, RefineSettings
from ..rigs.extras import extra_joints, with_joints_of
from ..rigs.placement import ground_track, moved
from ..rigs.reparent import Reparented, from_places, places_of
from ..rigs.stance import leg_length
from .pose_distance import acceleration_ratio, accelerations, distances, features
from .settings import LoopSettings

FEWEST_STEPS = 4
NARROW_SEAM = 0.15  # of the leg's length
# A cycle that turns less than this is meant to go straight, and is straightened. One that turns more keeps its turn.
WIDEST_VEER_RAD = np.radians(45)
# A jump in velocity at the seam is eased away over this long on either side.
EASE_S = 0.3

# Candidates are ranked by their seam over the motion that they hold, so that a pause does not beat a stride.
# Lengths are shares of the leg's.
UNSEEN_SEAM = 0.015
VEER_COST = 0.05  # a radian
ACCELERATION_COST = 0.5
LENGTH_PREFERENCE = 0.15
MOST_CANDIDATES = 1200

_AROUND_SEAM = [-3, -2, 0, 1, 2]


@dataclass(frozen=True)
class Loop:
    """A cycle from frame `first` to frame `last`, counted from 0, and the seam that playing it as it is would show.

    `seam_m` is how far joints jump (RMS), and `turn_rad` how far the character turns in one cycle.
    """

    first: int
    last: int
    seam_m: float
    turn_rad: float


def find_loop(clip: Clip, shortest_s: float = LoopSettings.declared()["shortest"].default) -> Loop:
    """The cycle of at least this length that closes best, in a clip on a mapped skeleton."""
    if not 0 <= shortest_s < np.inf:
        raise KinetiqError(f"The shortest loop is {shortest_s:g} s. Set a length of zero or more.")
    shortest = max(FEWEST_STEPS, round(shortest_s * clip.fps))
    if clip.frames <= shortest:
        raise KinetiqError(
            f"The motion has {clip.frames} frames, too few for a loop of {shortest + 1}. "
            "Use a longer clip, or allow a shorter loop."
        )
    ranking = _Ranking(clip, shortest)
    stride = -(-clip.frames // MOST_CANDIDATES)
    frames = np.union1d(np.arange(0, clip.frames, stride), [clip.frames - 1])
    first, last = ranking.best(frames, frames)
    near = np.arange(-stride, stride + 1)
    return measure_loop(clip, *ranking.best(*(np.clip(frame + near, 0, clip.frames - 1) for frame in (first, last))))


def is_narrow(loop: Loop, clip: Clip) -> bool:
    """Whether the seam can be closed unseen."""
    return loop.seam_m < NARROW_SEAM * leg_length(clip.skeleton)


def measure_loop(clip: Clip, first: int, last: int) -> Loop:
    """The seam of a chosen cycle."""
    if first < 0 or last >= clip.frames or last - first < FEWEST_STEPS:
        raise KinetiqError(
            f"A loop needs {FEWEST_STEPS + 1} or more of the motion's {clip.frames} frames, and none outside it. "
            "Choose another range."
        )
    cycle = crop(clip, first, last + 1)
    poses, headings = features(cycle)[0], ground_track(clip.skeleton, world_pose(cycle))[1]
    return Loop(first, last, float(length(poses[-1] - poses[0])), float(headings[-1] - headings[0]))


def make_loop(clip: Clip, body: Body | None = None, loop: Loop | None = None, plant_feet: bool = True) -> Clip:
    """One cycle, the best by default, whose last frame repeats its first. It starts where the clip does.

    With `plant_feet`, the sliding that closing the seam would cause is taken out again.
    """
    loop = loop or find_loop(clip)
    if plant_feet:
        clip = with_contacts(clip, body)
    reparented = Reparented(clip.skeleton)
    cut = crop(clip, loop.first, loop.last + 1)
    cycle = _with_extras_closed(reparented.restore(_closed(_straightened(reparented.apply(cut)))), cut)
    if plant_feet:
        cycle = _planted(cycle, body)
    pose = world_pose(cycle)
    here, start = (ground_track(clip.skeleton, each)[0][0] for each in (pose, world_pose(crop(clip, 0, 1))))
    return with_pose(cycle, moved(pose, quat.identity(), here, start))


def _planted(cycle: Clip, body: Body | None) -> Clip:
    """The clip's own contacts change it least. They are found anew only if they leave the cycle sliding."""
    settings = RefineSettings(footing=footing_to_keep(cycle, body)).only("floor", "drift", "lock")
    if cycle.contacts:
        given = replace(settings, floor=None, contacts=ContactSettings(given=True))
        if is_planted(planted := run_passes(cycle, body, given)[0], body, given):
            return planted
    return run_passes(cycle, body, settings)[0]


class _Ranking:
    def __init__(self, clip: Clip, shortest: int) -> None:
        self._shortest = shortest
        self._states = np.concatenate(features(clip), axis=1) / leg_length(clip.skeleton)
        self._headings = ground_track(clip.skeleton, world_pose(clip))[1]
        values = accelerations(clip)
        self._ratios = np.pad(acceleration_ratio(values, values.max(axis=0))[1:-1], 1, mode="edge")
        self._sums = np.cumsum(self._states, axis=0)
        self._squares = np.cumsum((self._states**2).sum(axis=1))

    def best(self, firsts: Array, lasts: Array) -> tuple[int, int]:
        steps = lasts - firsts[:, None]
        count = np.maximum(steps, 1)
        seam = distances(self._states[firsts], self._states[lasts])
        seam += VEER_COST * np.abs(_within_half_turn(self._headings[lasts] - self._headings[firsts, None]))
        mean_square = (self._squares[lasts] - self._squares[firsts, None]) / count
        variance = mean_square - (distances(self._sums[firsts], self._sums[lasts]) / count) ** 2
        cost = (seam + UNSEEN_SEAM) / (np.sqrt(np.maximum(variance, 0.0)) + UNSEEN_SEAM) / count**LENGTH_PREFERENCE
        cost *= 1 + ACCELERATION_COST * np.maximum(self._ratios[lasts], self._ratios[firsts, None]) ** 2
        first, last = np.unravel_index(np.where(steps >= self._shortest, cost, np.inf).argmin(), cost.shape)
        return int(firsts[first]), int(lasts[last])


def _within_half_turn(radians: Array) -> Array:
    return (radians + np.pi) % (2 * np.pi) - np.pi


def _straightened(cycle: Clip) -> Clip:
    """A slight veer taken out of the heading and the path alike, so that the steps still agree with the travel."""
    pose = world_pose(cycle)
    points, headings = ground_track(cycle.skeleton, pose)
    veer = _within_half_turn(headings[-1] - headings[0])
    if abs(veer) > WIDEST_VEER_RAD:
        return cycle
    back = -veer * np.linspace(0, 1, cycle.frames)
    steps = quat.rotate(quat.from_heading((back[1:] + back[:-1]) / 2), np.diff(points, axis=0))
    path = np.cumsum(np.concatenate([points[:1], steps]), axis=0)
    return with_pose(cycle, moved(pose, quat.from_heading(back), points, path))


def _closed(cycle: Clip) -> Clip:
    """A reparented cycle bent so that its end runs into its start, in pose and in velocity.

    The work is done in a frame that travels and turns steadily with the cycle, in which the motion should repeat.
    """
    pose, progress = world_pose(cycle), np.linspace(0, 1, cycle.frames)
    points, headings = ground_track(cycle.skeleton, pose)
    turn = headings[-1] - headings[0]
    veer = _within_half_turn(turn)
    turn -= veer if abs(veer) < WIDEST_VEER_RAD else 0.0
    turning, path = quat.from_heading(turn * progress), _arc(points[0], points[-1], turn, progress)
    still = with_pose(cycle, moved(pose, quat.inverse(turning), path, points[0]))

    rotations = quat.unroll(still.rotations)
    gap = quat.to_rotvec(quat.multiply(quat.inverse(rotations[-1]), rotations[0]))
    rotations = quat.multiply(rotations, quat.from_rotvec(gap * (progress[:, None, None] - 0.5)))
    around = quat.to_rotvec(quat.multiply(quat.inverse(rotations[0]), rotations[_AROUND_SEAM]))
    rotations = quat.multiply(rotations, quat.from_rotvec(_easing(around, cycle.frames, EASE_S * cycle.fps)))

    places = places_of(still)
    places += (places[0] - places[-1]) * (progress[:, None, None] - 0.5)
    places += _easing(places[_AROUND_SEAM], cycle.frames, EASE_S * cycle.fps)

    contacts = {role: np.r_[flags[:-1], flags[0]] for role, flags in cycle.contacts.items()}
    still = from_places(replace(cycle, contacts=contacts, loop=(0, cycle.frames - 1)), rotations, places)
    return with_pose(still, moved(world_pose(still), turning, points[0], path))


def _with_extras_closed(cycle: Clip, cut: Clip) -> Clip:
    """A weapon or a tail has no part in choosing the cycle, so its seam may be of any size and speed.

    It keeps its motion in the `cut`, but for easing back to its first pose at the end, within the range that it had.
    """
    if not (joints := extra_joints(cycle.skeleton)):
        return cycle
    cut, last = without_scale_offsets(cut), cut.frames - 1
    share = smoothstep(np.arange(cut.frames), max(last - max(EASE_S * cut.fps, 1), 0), last)[:, None, None]

    def eased(values: Array, end: Array) -> Array:
        low, high = np.minimum(values.min(axis=0), end), np.maximum(values.max(axis=0), end)
        return np.clip(values + share * (end - values[-1]), low, high)

    rotations, places = quat.unroll(cut.rotations), places_of(cut)
    rotations = unit(eased(rotations, rotations[0] * np.where(dot(rotations[0], rotations[-1]) < 0, -1, 1)[:, None]))
    closed = from_places(cut, rotations, eased(places, places[0]))
    return with_scale_offsets(with_joints_of(without_scale_offsets(cycle), closed, joints))


def _arc(start: Array, end: Array, turn: float, progress: Array) -> Array:
    """The steady path (frames, 3) from one point to another that turns by an angle, less any whole turns."""
    bend = _within_half_turn(np.asarray(turn))
    chords = progress * np.sinc(bend * progress / (2 * np.pi)) / np.sinc(bend / (2 * np.pi))
    return start + chords[:, None] * quat.rotate(quat.from_heading(bend * (progress - 1) / 2), end - start)


def _easing(around: Array, frames: int, ease_frames: float) -> Array:
    """What to add to a channel whose ends meet, so that it accelerates at the seam as it does on either side."""
    before, at_seam, after = np.diff(around, 2, axis=0)
    reach = np.clip(ease_frames, 2, (frames - 1) / 2)
    away = np.minimum(np.arange(frames), np.arange(frames)[::-1])
    bump = away * np.maximum(1 - away / reach, 0.0) ** 2
    at_seam_of_bump, beside = 2 * bump[1], bump[2] - 2 * bump[1]
    return bump[:, None, None] * ((before + after) / 2 - at_seam) / (at_seam_of_bump - beside)
