"""One take, made window by window."""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from math import ceil

import numpy as np

from kinetiq_blender.constraints.types import Constraint, GroundPath, KeyPoses, frames_of, seen_from, within
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import with_pose, world_pose
from kinetiq_blender.motion.signals import gaussian
from kinetiq_blender.rigs.placement import moved, placement

from .features import FEATURES, POSITIONS, ROOT, decode, track_of
from .inpainting import POSE, encoded_runs, hint_in_world, hint_on_track, through_known_poses
from .pacing import is_moving, needs_pacing, root_into
from .prompt.root_priors import Outline
from .request import Request, Segment
from .sampler import Conditioning, Sampler
from .skeleton import FPS
from .weights import Weights
from .windowing import Window, plan_windows, seam_frames

MIN_WINDOW_FRAMES = 32
# A draft settles only where the body goes and which way it faces, and those are decided in the first steps.
DRAFT_STEPS = 4
# The body heads for a joint's target only until it is this near.
_WITHIN_REACH_M = 0.6
_ON_THE_SPOT_M_S = 0.2
# This leaves a raw take about the jerk of real capture. More would blunt a punch, which the refiner's smoothing spares.
JITTER_FRAMES = 0.5
POSTURE_FRAMES = 10
_WHOLE, _HIPS = slice(0, FEATURES), slice(POSITIONS.start, POSITIONS.start + 3)


class Sequencer:
    """Features are in their own units here, and are standardised only on their way to the sampler."""

    def __init__(self, request: Request, weights: Weights) -> None:
        self._request, self._mean, self._spread = request, weights.mean, weights.spread
        self._patch, lengths = weights.architecture["patch"], [segment.frames for segment in request.segments]
        self._ends, self._frames = list(accumulate(lengths)), sum(lengths)
        self._constrained = frames_of(request.constraints, self._frames)
        self._windows = plan_windows(lengths, self._constrained, weights.architecture["window_frames"], request.loop)
        self._origin, self._opening = _opening(request.constraints)

    @property
    def steps(self) -> int:
        """How many steps of the sampler a take needs."""
        drafts = sum(
            self._needs_draft(each) or self._changes_prompt(each) or self._turns(each) for each in self._windows
        )
        return drafts * min(DRAFT_STEPS, self._request.steps) + len(self._windows) * self._request.steps

    def take(self, number: int, sampler_for: Callable[[Segment], Sampler], words: dict[str, Array]) -> Clip:
        request, motion = self._request, np.zeros((0, FEATURES), np.float32)
        randoms = [
            np.random.default_rng([request.seed if segment.seed is None else segment.seed, number, index])
            for index, segment in enumerate(request.segments)
        ]
        for window in self._windows:
            segment, random = request.segments[window.segment], randoms[window.segment]
            motion = self._extended(motion, window, sampler_for(segment), words[segment.prompt], random)
        clip = decode(_steadied(motion)[: self._frames])
        place, heading = self._origin
        if place.any() or heading:
            return with_pose(clip, moved(world_pose(clip), quat.from_heading(heading), np.zeros(3), place))
        return clip

    def _needs_draft(self, window: Window) -> bool:
        """An opening pose or waypoint needs none: it is where the root starts."""
        horizon = max(window.reach, self._ends[window.segment])
        return self._closes(window) or bool(self._constrained[max(window.start, self._opening) : horizon].any())

    def _changes_prompt(self, window: Window) -> bool:
        segments, number = self._request.segments, window.segment
        if not number or window.start != self._ends[number - 1]:
            return False
        return segments[number].prompt not in ("", segments[number - 1].prompt)

    def _outline(self, window: Window) -> Outline:
        """It gives way to constraints, and to a loop's need to end as it began."""
        if self._needs_draft(window) or self._request.loop:
            return Outline()
        return self._request.segments[window.segment].outline

    def _turns(self, window: Window) -> bool:
        return bool(self._outline(window).degrees)

    def _closes(self, window: Window) -> bool:
        return self._request.loop and window is self._windows[-1]

    def _extended(
        self, motion: Array, window: Window, sampler: Sampler, words: Array, random: np.random.Generator
    ) -> Array:
        frames, context = window.reach - window.first, motion[window.first :]
        noise = random.standard_normal(
            (self._patch * ceil(max(frames, MIN_WINDOW_FRAMES) / self._patch), FEATURES), "f"
        )
        place, heading = self._root_at(motion, window.first)
        near = (within(each, window.first, window.reach) for each in self._request.constraints)
        constraints = [seen_from(each, place, heading) for each in near if each]
        constraints += self._look_ahead(window, place, heading)

        hints = self._known_whole(motion, window, len(noise))
        hint_in_world(hints, constraints)
        self._hint_postures(hints, window)
        quick = replace(sampler, steps=min(DRAFT_STEPS, sampler.steps))
        if self._needs_draft(window):
            draft = self._sampled(quick, words, hints, noise)[:frames]
            draft[: len(context)] = context
            hints = self._known_whole(motion, window, len(noise))
            if self._closes(window) and not self._request.constraints:
                constraints = [seen_from(self._homecoming(motion, draft, window), place, heading)]
            hint_on_track(hints, constraints, draft, len(context))
        elif self._changes_prompt(window) or self._turns(window):
            self._hint_root(hints, window, context, lambda given: self._sampled(quick, words, given, noise))
        outline, kept = self._outline(window), window.stop - window.first
        made = self._sampled(sampler, words, hints, noise, lambda estimate: outline.seated(estimate, kept - 1))
        made = outline.straightened(made[:kept], len(context))
        # The model repeats its context closely but not exactly, so the two are cross-faded.
        old_share = np.linspace(1, 0, len(context) + 2, dtype=np.float32)[1:-1, None]
        made[: len(context)] += old_share * (context - made[: len(context)])
        return np.concatenate([motion[: window.first], made])

    def _hint_postures(self, hints: Conditioning, window: Window) -> None:
        """A take opens in the posture that its action starts from, and an action ends in the one that it leads to."""
        outline, ends = self._outline(window), window.stop == self._ends[window.segment]
        first, last = outline.first_hips_m if window.start == 0 else None, outline.last_hips_m if ends else None
        frames = window.stop - window.first
        held = np.arange(min(POSTURE_FRAMES, frames // 8))
        for where, height in ((held, first), (frames - 1 - held, last)):
            if height is not None:
                hints.tell(where, _HIPS, np.array([0, height, 0]))

    def _hint_root(
        self, hints: Conditioning, window: Window, context: Array, drafted: Callable[[Conditioning], Array]
    ) -> None:
        frames, afresh = len(hints.values), self._changes_prompt(window) and is_moving(context)
        draft = drafted(Conditioning.none(frames) if afresh else hints)
        root = root_into(context, draft) if afresh else draft[:, ROOT]
        if self._turns(window):
            kept = window.stop - window.first
            root[:kept] = self._outline(window).turned(root[:kept], len(context))
        elif not (afresh and (self._outline(window).stays or needs_pacing(context, draft))):
            return
        hints.tell(np.arange(len(context), frames), ROOT, root[len(context) :])

    def _sampled(
        self,
        sampler: Sampler,
        words: Array,
        hints: Conditioning,
        noise: Array,
        seat: Callable[[Array], Array] = np.asarray,
    ) -> Array:
        """Where the root is known it is taken as it is, since a small error in its speed would add up."""

        def amend(estimate: Array) -> Array:
            features = through_known_poses(seat(estimate * self._spread + self._mean), hints)
            return (features - self._mean) / self._spread

        values = hints.values.copy()
        values[:, _WHOLE] = (values[:, _WHOLE] - self._mean) / self._spread
        features = sampler.sample(words, Conditioning(values, hints.known), noise, amend) * self._spread + self._mean
        features[:, ROOT] = np.where(hints.known[:, ROOT], hints.values[:, ROOT], features[:, ROOT])
        return features

    def _known_whole(self, motion: Array, window: Window, frames: int) -> Conditioning:
        """The motion so far, and at the end of a loop its opening."""
        hints = Conditioning.none(frames)
        hints.tell(np.arange(window.start - window.first), _WHOLE, motion[window.first :])
        if self._closes(window):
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

    def _look_ahead(self, window: Window, place: Array, heading: float) -> list[Constraint]:
        """A waypoint on the window's last frame, on the way to the next constraint of its segment."""
        last, end = window.reach - 1, self._ends[window.segment]
        marks = [mark for each in self._request.constraints for mark in _marks(seen_from(each, place, heading))]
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


def _steadied(features: Array) -> Array:
    """Without the model's jitter. The root is smooth already, and contacts are flags."""
    steadied = features.copy()
    steadied[:, POSE] = gaussian(features[:, POSE], JITTER_FRAMES)
    return steadied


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


def _opening(constraints: tuple[Constraint, ...]) -> tuple[tuple[Array, float], int]:
    """The root's place and heading on frame 0, and how many frames from there are settled."""
    origin, settled = (np.zeros(3), 0.0), 0
    for each in (each for each in constraints if each.frames[0] == 0):
        if isinstance(each, KeyPoses):
            frames, _, track = encoded_runs(each)[0]
            return (track.positions[0] * (1, 0, 1), float(track.headings[0])), len(frames)
        if isinstance(each, GroundPath):
            origin, settled = (each.places[0], 0.0 if each.headings is None else float(each.headings[0])), 1
    return origin, settled
