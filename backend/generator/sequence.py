"""Motion made window by window, each given the end of the last, the constraints, and the hints of its step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from kinetiq_blender.constraints.types import (
    Constraint,
    GroundPath,
    JointTarget,
    KeyPoses,
    frames_of,
    seen_from,
    within,
)
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import with_pose, world_pose
from kinetiq_blender.motion.signals import gaussian
from kinetiq_blender.refine.metrics import SHORTEST_FRAMES
from kinetiq_blender.rigs.placement import moved, placement

from .features import FEATURES, HEIGHTS, POSITIONS, ROOT, decode, track_of
from .inpainting import POSE, encoded_runs, hint_in_world, hint_on_track, hints_of_guide, through_known_poses
from .sampler import Conditioning, Sampler
from .skeleton import FPS, SKELETON
from .weights import Weights
from .windowing import CONTEXT_FRAMES, LEAD_IN_FRAMES, Window, plan_windows, seam_frames

MIN_WINDOW_FRAMES = 32
BRIDGE_FRAMES = 10
# A draft settles only where the body goes and which way it faces, and those are decided in the first steps.
DRAFT_STEPS = 4
# Constraints are met more nearly with this many times the steps.
STEERED_STEPS = 1.5
# So many key poses in a row at the start are kept motion, which the take carries on from.
KEPT_FRAMES = range(SHORTEST_FRAMES, 17)
# The body heads for a joint's target only until it is this near.
_WITHIN_REACH_M = 0.6
_ON_THE_SPOT_M_S = 0.2
# This leaves a raw take about the jerk of real capture. More would blunt a punch, which the refiner's smoothing spares.
JITTER_FRAMES = 0.5
_WHOLE, _HIPS = slice(0, FEATURES), slice(POSITIONS.start, POSITIONS.start + 3)
_ABOVE_THE_KNEES = np.array([not name.endswith(("LowerLeg", "Foot", "Toes")) for name in SKELETON.names])
NO_MOTION = np.zeros((0, FEATURES), np.float32)


@dataclass(frozen=True, eq=False)
class Draw:
    """One try at some new frames, from which `root` (frames, 3), the hips' heights and the `poses` count.

    The hips sink no lower than `seat_m` by the last frame. The model tends to carry on with the motion so far,
    whatever the words. `afresh`, it is shown that motion, like the poses, only once the action is decided.
    A `guide` is a rough version of the new frames, whose root and extreme poses the draw keeps.
    """

    sampler: Sampler
    words: Array
    random: np.random.Generator
    root: Array | None = None
    hips_m: Mapping[int, float] = field(default_factory=dict)
    poses: Mapping[int, Array] = field(default_factory=dict)
    seat_m: float | None = None
    afresh: bool = False
    guide: Array | None = None

    @property
    def rough(self) -> "Draw":
        return replace(self, sampler=replace(self.sampler, steps=min(DRAFT_STEPS, self.sampler.steps)))


class Sequencer:
    """Features are in their own units here, and are standardised only on their way to the sampler."""

    def __init__(
        self, weights: Weights, frames: int = 0, constraints: Sequence[Constraint] = (), loop: bool = False
    ) -> None:
        self._weights, self._mean, self._spread = weights, weights.mean, weights.spread
        self._frames, self._constraints, self._loop = frames, constraints, loop
        self._constrained = frames_of(constraints, frames)
        self._origin, self._settled, self.opening = _opening(constraints)

    @property
    def kept(self) -> Array:
        """The motion that there is before anything is made."""
        return self.opening if len(self.opening) in KEPT_FRAMES else NO_MOTION

    @property
    def bare(self) -> "Sequencer":
        return Sequencer(self._weights)

    def cycle(self, frames: int) -> "Sequencer":
        return Sequencer(self._weights, frames, loop=True)

    @property
    def unconstrained(self) -> "Sequencer":
        """For motion that may be cut or retimed. Only the opening is still told."""
        opening = [part for each in self._constraints if (part := within(each, 0, self._settled))]
        return Sequencer(self._weights, self._settled, opening if self._settled else ())

    def is_steered(self, start: int, stop: int) -> bool:
        """An opening pose or waypoint steers nothing: it is where the root starts."""
        return bool(self._constrained[max(start, self._settled) : stop + LEAD_IN_FRAMES].any())

    def is_timed(self, start: int, stop: int) -> bool:
        """Kept motion at either end says nothing about when things happen in between."""
        return bool(self._constrained[max(start, self._settled) : max(stop - KEPT_FRAMES[-1], 0)].any())

    def is_posed(self, start: int, stop: int) -> bool:
        """A path says where the body goes, and nothing of its posture."""
        flags = frames_of(self._constraints, self._frames, KeyPoses | JointTarget)
        return bool(flags[max(start, self._settled) : stop].any())

    def closes_loop(self, stop: int) -> bool:
        return self._loop and stop >= self._frames

    def extended(self, motion: Array, frames: int, draw: Draw) -> Array:
        start, stop = len(motion), len(motion) + frames
        most, closes = self._weights.architecture["window_frames"], self.closes_loop(stop)
        windows = plan_windows([start, frames] if start else [frames], self._constrained, most, closes)
        for window in (each for each in windows if each.start >= start):
            motion = self._window(motion, window, draw, range(start, stop), closes and window is windows[-1])
        return motion[:stop]

    def bridged(self, motion: Array, following: Array, draw: Draw) -> Array:
        """The motion, a few frames that lead from it into `following`, and that."""
        context, ahead = motion[-CONTEXT_FRAMES:], following[:CONTEXT_FRAMES]
        frames = len(context) + BRIDGE_FRAMES + len(ahead)
        noise = self._noise(frames, draw)
        hints = Conditioning.none(len(noise))
        hints.tell(np.arange(len(context)), _WHOLE, context)
        hints.tell(np.arange(frames - len(ahead), frames), _WHOLE, ahead)
        made = _faded_in(self._sampled(draw, hints, noise)[:frames], context)
        made = _faded_in(made[::-1], ahead[::-1])[::-1]
        return np.concatenate([motion[: -len(context)], made, following[len(ahead) :]])

    def _noise(self, frames: int, draw: Draw) -> Array:
        patch = self._weights.architecture["patch"]
        return draw.random.standard_normal((patch * ceil(max(frames, MIN_WINDOW_FRAMES) / patch), FEATURES), "f")

    def clip(self, features: Array) -> Clip:
        clip, (place, heading) = decode(features), self._origin
        if place.any() or heading:
            return with_pose(clip, moved(world_pose(clip), quat.from_heading(heading), np.zeros(3), place))
        return clip

    def _window(self, motion: Array, window: Window, draw: Draw, new: range, closes: bool) -> Array:
        frames, context = window.reach - window.first, motion[window.first :]
        noise, kept = self._noise(frames, draw), window.stop - window.first
        place, heading = self._root_at(motion, window.first)
        near = (within(each, window.first, window.reach) for each in self._constraints)
        constraints = [seen_from(each, place, heading) for each in near if each]
        constraints += self._look_ahead(window, new.stop, place, heading)

        told = _told(draw, window.first - new.start, len(noise))
        if draw.guide is not None:
            rows = np.minimum(np.arange(len(noise) - len(context)) + window.start - new.start, len(draw.guide) - 1)
            guide = np.concatenate([context, draw.guide[rows]])
            draw = replace(draw, guide=guide)
            told.add(hints_of_guide(guide, len(context)))

        hints = self._known_whole(motion, window, len(noise), closes)
        hint_in_world(hints, constraints)
        is_steered = self._constrained[max(window.start, self._settled) : max(window.reach, new.stop)].any()
        if is_steered:
            draw = replace(draw, sampler=replace(draw.sampler, steps=round(STEERED_STEPS * draw.sampler.steps)))
        hints.add(told)
        if is_steered or (closes and draw.root is None):
            draft = self._sampled(draw.rough, hints, noise)[:frames]
            draft[: len(context)] = context
            hints = self._known_whole(motion, window, len(noise), closes)
            hints.add(told)
            if closes and not self._constraints:
                constraints = [seen_from(self._homecoming(motion, draft, window), place, heading)]
            hint_on_track(hints, constraints, draft, len(context))
        seat_m = draw.seat_m if window.stop == new.stop else None
        hidden = [*range(len(context) * (draw.afresh and window.start == new.start))]
        hidden += [frame + new.start - window.first for frame in draw.poses]
        made = self._sampled(draw, hints, noise, lambda estimate: _seated(estimate, kept - 1, seat_m), hidden)[:kept]
        return np.concatenate([motion[: window.first], _faded_in(made, context)])

    def _sampled(
        self,
        draw: Draw,
        hints: Conditioning,
        noise: Array,
        seat: Callable[[Array], Array] = np.asarray,
        hidden: Sequence[int] = (),
    ) -> Array:
        """Where the root is known it is taken as it is, since a small error in its speed would add up."""

        def amend(estimate: Array) -> Array:
            features = through_known_poses(seat(estimate * self._spread + self._mean), hints)
            return (features - self._mean) / self._spread

        values = hints.values.copy()
        values[:, _WHOLE] = (values[:, _WHOLE] - self._mean) / self._spread
        unseen = (
            Conditioning(values, hints.known & ~np.isin(np.arange(len(values)), hidden)[:, None]) if hidden else None
        )
        guide = None if draw.guide is None else (draw.guide - self._mean) / self._spread
        features = draw.sampler.sample(draw.words, Conditioning(values, hints.known), noise, amend, unseen, guide)
        features = features * self._spread + self._mean
        features = features if guide is None else through_known_poses(features, hints)
        features[:, ROOT] = np.where(hints.known[:, ROOT], hints.values[:, ROOT], features[:, ROOT])
        return features

    def _known_whole(self, motion: Array, window: Window, frames: int, closes: bool) -> Conditioning:
        """The motion so far, and at the end of a loop its opening."""
        hints = Conditioning.none(frames)
        hints.tell(np.arange(window.start - window.first), _WHOLE, motion[window.first :])
        if closes:
            opening = motion[: seam_frames(self._frames)]
            hints.tell(np.arange(len(opening)) + self._frames - 1 - window.first, _WHOLE, opening)
        return hints

    def _homecoming(self, motion: Array, draft: Array, window: Window) -> GroundPath:
        """A loop ends facing as it began, and one that hardly travels ends where it began."""
        whole = decode(np.concatenate([motion[: window.first], draft]))
        first, last = placement(whole), placement(whole, self._frames - 1)
        stays = np.hypot(last.x - first.x, last.z - first.z) < _ON_THE_SPOT_M_S * self._frames / FPS
        end = first if stays else last
        return GroundPath(np.array([self._frames - 1 - window.first]), np.array([end[:2]]), np.array([first.heading]))

    def _root_at(self, motion: Array, frame: int) -> tuple[Array, float]:
        place, heading = self._origin
        if not frame:
            return place, heading
        track = track_of(motion[: frame + 1].astype(float))
        return place + quat.rotate(quat.from_heading(heading), track.positions[-1]), heading + track.headings[-1]

    def _look_ahead(self, window: Window, end: int, place: Array, heading: float) -> list[Constraint]:
        """A waypoint on the window's last frame, on the way to the next constraint before `end`."""
        last = window.reach - 1
        marks = [mark for each in self._constraints for mark in _marks(seen_from(each, place, heading))]
        ahead = [mark for mark in marks if last < mark[0] < end]
        if not ahead or self._constrained[max(last - MIN_WINDOW_FRAMES, 0) : last + 1].any():
            return []
        passed = [mark for mark in marks if window.first < mark[0] <= last]
        since, origin, _ = max(passed, key=lambda mark: mark[0], default=(window.first, np.zeros(2), 0.0))
        frame, goal, near_enough = min(ahead, key=lambda mark: mark[0])
        distance = float(length(goal - origin))
        if distance <= near_enough and near_enough:
            return []
        share = (last - since) / (frame - since) * (1 - near_enough / distance if near_enough else 1.0)
        return [GroundPath(np.array([last - window.first]), (origin + share * (goal - origin))[None])]


def steadied(features: Array) -> Array:
    """Without the model's jitter. The root is smooth already, and contacts are flags."""
    features = features.copy()
    features[:, POSE] = gaussian(features[:, POSE], JITTER_FRAMES)
    return features


def _faded_in(made: Array, context: Array) -> Array:
    """The model repeats its context closely but not exactly, so the two are cross-faded."""
    old_share = np.linspace(1, 0, len(context) + 2, dtype=np.float32)[1:-1, None]
    return np.concatenate([made[: len(context)] + old_share * (context - made[: len(context)]), made[len(context) :]])


def _told(draw: Draw, first: int, frames: int) -> Conditioning:
    """The draw's own hints, for a window that begins on frame `first` of its new ones."""
    hints, rows = Conditioning.none(frames), np.arange(frames)
    if draw.root is not None:
        hints.tell(rows, ROOT, draw.root[np.clip(rows + first, 0, len(draw.root) - 1)])
    for frame, height in draw.hips_m.items():
        if 0 <= frame - first < frames:
            hints.tell(rows[frame - first], _HIPS, np.array([0, height, 0]))
    for frame, features in draw.poses.items():
        if 0 <= frame - first < frames:
            hints.tell(rows[frame - first], POSE, features[POSE])
    return hints


def _seated(estimate: Array, last: int, seat_m: float | None) -> Array:
    """The corpus has many low stools."""
    hips = estimate[:, HEIGHTS.start]
    if seat_m is None or hips[last] >= seat_m:
        return estimate
    standing, lifted = SKELETON.rest[0, 1], estimate.copy()
    descent = np.clip((standing - hips) / (standing - hips[last]), 0, 1)
    lifted[:, HEIGHTS] += (seat_m - hips[last]) * descent[:, None] * _ABOVE_THE_KNEES
    return lifted


def _marks(constraint: Constraint) -> list[tuple[int, Array, float]]:
    """Frames, the point on the floor (x, z) that the body is wanted at on each, and how near to it is enough."""
    if isinstance(constraint, GroundPath):
        points, near = constraint.points, 0.0
    elif isinstance(constraint, KeyPoses):
        points, near = constraint.poses.root[:, ::2], 0.0
    elif constraint.positions is not None:
        points, near = constraint.positions[:, ::2], _WITHIN_REACH_M
    else:
        return []
    return [(frame, point, near) for frame, point in zip(constraint.frames.tolist(), points, strict=True)]


def _opening(constraints: Sequence[Constraint]) -> tuple[tuple[Array, float], int, Array]:
    """The root's place and heading on frame 0, how many frames from there are settled, and any poses on those."""
    origin, settled = (np.zeros(3), 0.0), 0
    for each in (each for each in constraints if each.frames[0] == 0):
        if isinstance(each, KeyPoses):
            frames, features, track = encoded_runs(each)[0]
            return (track.positions[0] * (1, 0, 1), float(track.headings[0])), len(frames), features.astype("f")
        if isinstance(each, GroundPath):
            origin, settled = (each.places[0], 0.0 if each.headings is None else float(each.headings[0])), 1
    return origin, settled, NO_MOTION
