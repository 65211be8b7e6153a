"""One character in the solve: the goals that stand, and those that are found afresh on its posed surface."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..body.parts import PARTS
from ..body.prepared import Prepared
from ..motion import quat
from ..motion.arrays import EPSILON, FORWARD, LEFT, UP, Array, cross, dot, length, unit
from ..motion.filters import smoothstep
from ..motion.kinematics import Pose
from ..refine.ground import Ground
from ..refine.settings import KEEP_CONTACTS, PenetrationSettings
from ..solve.whole_body.bounded import Descent, Smoothness, Within
from ..solve.whole_body.goals import Turn
from ..solve.whole_body.posture import Linkage
from .descriptors import TOUCHING_M, Grounding, Relations
from .detector import FRAMES_AT_ONCE, IS_LEG, Detector, own_detector, partner_detector
from .footing import above_ground, holding, like_the_source
from .opening import opening
from .patches import Patches, Posed, patches_of
from .puppet import Puppet
from .rows import Ends, Pull, Rows, as_goal, measured, stacked

SMOOTHNESS = Smoothness(steady_s=0.3, ease_s=0.12, knot_s=0.13, step_s=0.6)
# Lengths are for a figure 1.7 m tall. Staying outside comes first, then touching, then touching at the right place.
OUTSIDE = Pull(0.007, 0.5)
TOUCH = Pull(0.012, 0.3)
DISTANCE = DIRECTION = Pull(0.10, 0.6)
SIDE = Pull(0.08, 0.6)
PALM_RAD, PALM_STRENGTH = 0.4, 1.0
# Skin this near, in spacings of the proxy, is watched, lest the next step drive it in.
WATCHED = 0.8
MOST_ROWS = 6  # for two parts on one frame
# What touches in the source is brought this near, but is left some room beyond the clearance.
FIRM_GAP_M, GAP_ROOM_M = 0.009, 0.003
FADING_GAP = 1.5
# A contact that is nearly made pulls this many times harder. One far out of reach would only wrench the pose.
CLOSING, HOPELESS_M = 3.0, (0.04, 0.12)
# Going round a body takes a share of extra travel. More than that is flailing, and the correction is made steadier.
EXTRA_TRAVEL, CALMING, STEADIEST_S = 0.08, 4.0, 2.0


@dataclass(frozen=True, eq=False)
class Brief:
    """What is asked of a character, on the frames of its puppet.

    `chosen` flags the main joints that may give, and `still` (frames, main joints) those that may not on a frame.
    `held` flags the frames on which each hand and foot stays put. `is_buried` says that an arm is deep in something.
    `partners` are by their numbers in the cast.
    """

    character: Prepared
    settings: PenetrationSettings
    ground: Ground
    chosen: Array
    still: Array
    held: Mapping[int, Array]
    is_buried: bool
    own: Relations
    grounding: Grounding | None = None
    partners: Mapping[int, Relations] = field(default_factory=dict)


class Actor:
    def __init__(self, puppet: Puppet, brief: Brief) -> None:
        self.puppet, self.brief, self._size = puppet, brief, puppet.figure.size
        freedoms, least, most = puppet.freedoms(brief.chosen)
        self.linkage = Linkage(puppet.clip, freedoms)
        least, most = (bound * ~brief.still[:, self.linkage.joints] for bound in (least, most))
        self.descent, self._steady_s = Descent(self.linkage, least, most, SMOOTHNESS), SMOOTHNESS.steady_s
        if brief.is_buried:
            self.descent.start_from(opening(puppet, brief.character, self.linkage, least, most))

        self._insistence = insistence = (brief.settings.keep_contacts / KEEP_CONTACTS) ** 3
        self._moving = ~IS_LEG | any(brief.chosen[puppet.carriers[foot.limb.upper]] for foot in puppet.figure.feet)
        self._holds, self._standing = list(holding(puppet, self.linkage, brief.held)), list[Rows]()
        self._holds += self._palms()
        if brief.grounding:
            heights, weights, resting = brief.grounding
            source = Grounding(heights, weights * insistence, resting * insistence)
            self._standing += like_the_source(puppet, brief.ground, brief.character, source)

    def step(self, thinning: int, damping: float, cast: Sequence["Actor"]) -> None:
        """Find what is inside or out of touch on the surface as it is now, and move to mend it."""
        brief, count, at_once = self.brief, self.puppet.clip.frames, FRAMES_AT_ONCE * thinning
        patches, rows = patches_of(brief.character, thinning), [*self._standing, *self._key_rows(brief.own, self)]
        for number, relations in brief.partners.items():
            rows += self._key_rows(relations, cast[number])
        for frames in np.split(np.arange(count), range(at_once, count, at_once)):
            posed = self._posed(patches, frames)
            rows += self._meeting_rows(own_detector(patches), frames, posed, posed, brief.own)
            rows += above_ground(self.puppet, brief.ground, patches, self._moving, frames, posed)
            for number, relations in brief.partners.items():
                detector = partner_detector(patches, patches_of(cast[number].brief.character, thinning))
                other = cast[number]._posed(detector.other, frames)
                rows += self._meeting_rows(detector, frames, posed, other, relations)
        self.descent.step([as_goal(stacked(rows)), *self._holds], damping)

        added = self._travel(self.descent.posture.pose) / max(self._travel(self.puppet.main), EPSILON) - 1
        self._steady_s = min(self._steady_s * np.clip(1 + CALMING * (added - EXTRA_TRAVEL), 1.0, 2.0), STEADIEST_S)
        self.descent.steady(self._steady_s)

    def _palms(self) -> Iterator[Within]:
        """A hand keeps facing as it did while its arm swings, for that is much of a gesture."""
        frames = np.arange(self.puppet.clip.frames)
        for joint in (self.puppet.carriers[hand.limb.end] for hand in self.puppet.figure.hands):
            yield Within(Turn(joint, frames, self.puppet.main.rotations[:, joint], PALM_RAD), strength=PALM_STRENGTH)

    def _posed(self, patches: Patches, frames: Array) -> Posed:
        return patches.posed(self.puppet.transforms(self.descent.posture.pose, frames))

    def _travel(self, pose: Pose) -> float:
        """How far the elbows and wrists go in all, against the hips."""
        roles = self.puppet.clip.skeleton.roles
        joints = [joint for role, joint in roles.items() if role.endswith(("Hand", "LowerArm"))]
        return float(length(np.diff(pose.positions[:, joints] - pose.positions[:, :1], axis=0)).sum())

    def _meeting_rows(
        self, detector: Detector, frames: Array, posed: Posed, other: Posed, relations: Relations
    ) -> Iterator[Rows]:
        """The deepest points of each pair of parts keep out, and the nearest of those that should touch do."""
        weights, watched_m = relations.weights[frames] * self._insistence, WATCHED * detector.patches.spacing_m
        found = detector.meetings(posed, other, watched_m, weights > 0)
        places = other.positions[found.frames, :, found.others].astype(float)
        spare = dot(posed.positions[found.frames, :, found.points] - places, found.directions) - found.gaps

        def rows(some: Array, least: Array | float, most: Array | float, pull: Pull, weight: Array | float) -> Rows:
            at, bounds = frames[found.frames[some]], (least + spare[some], most + spare[some])
            ends = Ends(detector.patches.points, found.points[some], at)
            others = Ends(detector.other.points, found.others[some], at) if other is posed else places[some]
            return measured(self.puppet, ends, others, found.directions[some], bounds, pull, weight)

        parts, other_parts = detector.parts_of(found)
        pairs = (found.frames * len(PARTS) + parts) * len(PARTS) + other_parts
        order = np.lexsort((found.gaps, pairs))
        ranks = np.arange(len(order)) - np.searchsorted(pairs[order], pairs[order])
        clearance = self.brief.settings.clearance_m * self._size
        yield rows(order[(ranks < MOST_ROWS) & (found.gaps[order] < watched_m)], clearance, np.inf, OUTSIDE, 1.0)

        nearest = order[(ranks == 0) & (weights.take(pairs[order]) > 0)]
        gaps = np.minimum(relations.gaps[frames].take(pairs[nearest]), 1.0)
        most = (np.minimum(gaps, FIRM_GAP_M) + FADING_GAP * np.maximum(gaps - TOUCHING_M, 0.0)) * self._size
        most = np.maximum(most, clearance + GAP_ROOM_M * self._size)
        hope = CLOSING - (CLOSING - 1) * smoothstep((found.gaps[nearest] - most) / self._size, *HOPELESS_M)
        yield rows(nearest, -np.inf, most, TOUCH, weights.take(pairs[nearest]) * hope)

    def _key_rows(self, relations: Relations, other: "Actor") -> Iterator[Rows]:
        """Distance along the source's direction, direction across it, and penetration along the other key's normal."""
        pairs, character = relations.pairs, self.brief.character
        placed = character.placed[pairs.keys] & other.brief.character.placed[pairs.others]
        if not (placed.any() and self._insistence):
            return
        frames, keys, other_keys, offsets, weights = (column[placed] for column in pairs)
        places, normals = other._keys(frames, other_keys)
        ends = Ends(character.keys, keys, frames)
        others = Ends(character.keys, other_keys, frames) if other is self else places
        along = np.where(length(offsets)[:, None] > 0, unit(offsets), UP)
        across = unit(cross(along, np.where(np.abs(along[:, :1]) < np.abs(along[:, 2:]), LEFT, FORWARD)))
        distances = length(offsets) * self._size
        for direction, bounds, pull in (
            (along, (distances, distances), DISTANCE),
            (across, (0.0, 0.0), DIRECTION),
            (cross(along, across), (0.0, 0.0), DIRECTION),
            (normals, (0.0, np.inf), SIDE),
        ):
            yield measured(self.puppet, ends, others, direction, bounds, pull, weights * self._insistence)

    def _keys(self, frames: Array, chosen: Array) -> tuple[Array, Array]:
        """The positions and normals (n, 3) of key vertices, each on its own frame."""
        keys = self.brief.character.keys
        joints, weights, offsets = self.puppet.terms(keys, chosen, frames)
        turns, places = (part[frames[:, None], joints] for part in self.descent.posture.pose)
        leading = self.puppet.local[frames, keys.joints[chosen, 0], :, :3]
        normals = quat.rotate(turns[:, 0], np.einsum("nij,nj->ni", leading, keys.normals[chosen]))
        return (weights[..., None] * places + quat.rotate(turns, offsets)).sum(axis=1), normals
