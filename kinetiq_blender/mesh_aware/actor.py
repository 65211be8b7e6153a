"""One character in the solve: the goals that stand, and those that are found afresh on its posed surface."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..body.parts import FEET, LIMB_OF, PARTS
from ..body.prepared import Prepared
from ..motion import quat
from ..motion.arrays import FORWARD, LEFT, UP, Array, cross, dot, length, unit
from ..motion.filters import runs, smoothstep
from ..motion.kinematics import Pose
from ..refine.ground import Ground
from ..refine.settings import PenetrationSettings
from ..solve.whole_body.bounded import Descent, Smoothness, Within
from ..solve.whole_body.goals import Place, Turn
from ..solve.whole_body.posture import Linkage, Posture
from .descriptors import HAND_KEYS, TOUCHING_M, Footing, Relations
from .detector import FRAMES_AT_ONCE, Detector, Meetings, own_detector, partner_detector
from .opening import opening
from .patches import PATCH, Patches, Posed, patches_of
from .puppet import Puppet
from .rows import Ends, Pull, Rows, as_goal, measured, stacked

SMOOTHNESS = Smoothness(steady_s=0.3, ease_s=0.12, knot_s=0.13, step_s=0.6)
# Tolerances are for a figure 1.7 m tall. Staying outside comes first, then touching, then touching at the right place.
OUTSIDE = Pull(0.01, 0.4)
TOUCH = Pull(0.012, 0.3)
DISTANCE = Pull(0.10, 0.6)
DIRECTION = Pull(0.10, 0.6)
SIDE = Pull(0.08, 0.6)
HEIGHT = Pull(0.05, 0.5)
SLIDING = Pull(0.03, 0.5)
ABOVE_GROUND = Pull(0.002, 2.0)
HELD_M, HELD_RAD = 0.0004, 0.003
SWINGING_M, SWINGING_RAD = 0.01, 0.1
# Skin this near is watched, lest the next step drive it in.
WATCHED_M = 0.02
MOST_ROWS = 6  # for two parts on one frame
NEAR_GROUND_M, GROUND_CLEARANCE_M = 0.15, 0.015
FIRM_GAP_M, GAP_ROOM_M = 0.009, 0.003
CLOSING, HOPELESS_M = 2.0, (0.04, 0.12)


@dataclass(frozen=True, eq=False)
class Brief:
    """What is asked of a character, on the frames of its puppet.

    `chosen` flags the main joints that may give, and `still` (frames, main joints) those that may not on a frame.
    `held` gives the frames on which a main joint stays where it is in the world. `insistence` weighs the contacts.
    `is_buried` says that an arm is deep inside something.
    """

    character: Prepared
    chosen: Array
    still: Array
    held: Mapping[int, Array]
    ground: Ground
    settings: PenetrationSettings
    insistence: float
    is_buried: bool
    own: Relations | None = None
    footing: Footing | None = None
    partners: Mapping[int, Relations] = field(default_factory=dict)


class Actor:
    def __init__(self, puppet: Puppet, brief: Brief) -> None:
        self.puppet, self.brief, self.size = puppet, brief, puppet.figure.size
        freedoms, least, most = puppet.freedoms(brief.chosen)
        self.linkage = Linkage(puppet.clip, freedoms)
        free = ~brief.still[:, self.linkage.joints]
        least, most, self._frames = least * free, most * free, np.arange(puppet.clip.frames)
        self._start = Posture(self.linkage, np.zeros(least.shape)).pose
        self.descent = Descent(self.linkage, least, most, SMOOTHNESS)
        self._holds, self._standing = list(self._holding()), list(self._ground_rows())
        if brief.is_buried:
            self.descent.start_from(opening(puppet, brief.character, self.linkage, least, most))

    def step(self, thinning: int, damping: float, cast: "list[Actor]") -> None:
        """Find what is inside or out of touch on the surface as it is now, and move to mend it."""
        patches, rows = patches_of(self.brief.character, thinning), list(self._standing)
        for start in range(0, len(self._frames), FRAMES_AT_ONCE * thinning):
            some = self._frames[start : start + FRAMES_AT_ONCE * thinning]
            posed = self.posed(patches, some)
            rows += self._meeting_rows(own_detector(patches), some, posed, posed, self.brief.own)
            rows += self._floor_rows(patches, some, posed)
            for number, relations in self.brief.partners.items():
                other = patches_of(cast[number].brief.character, thinning)
                rows += self._meeting_rows(
                    partner_detector(patches, other), some, posed, cast[number].posed(other, some), relations
                )
        if self.brief.own:
            rows += self._key_rows(self.brief.own, self)
        for number, relations in self.brief.partners.items():
            rows += self._key_rows(relations, cast[number])
        self.descent.step([as_goal(stacked(rows)), *self._holds], damping)

    def posed(self, patches: Patches, frames: Array) -> Posed:
        return patches.posed(
            self.puppet.transforms(Pose(*(part[frames] for part in self.descent.posture.pose)), frames)
        )

    def keys(self, frames: Array, chosen: Array) -> tuple[Array, Array]:
        """The positions and normals (n, 3) of key vertices, each on its own frame."""
        keys, pose = self.brief.character.keys, self.descent.posture.pose
        joints, weights, offsets = self.puppet.terms(keys, chosen, frames)
        turns, places = (part[frames[:, None], joints] for part in pose)
        leading = self.puppet.local[frames, keys.joints[chosen, 0], :, :3]
        normals = quat.rotate(turns[:, 0], np.einsum("nij,nj->ni", leading, keys.normals[chosen]))
        return (weights[..., None] * places + quat.rotate(turns, offsets)).sum(axis=1), normals

    def _meeting_rows(
        self, detector: Detector, frames: Array, posed: Posed, other: Posed, relations: Relations | None
    ) -> Iterator[Rows]:
        weights = None if relations is None else relations.weights[frames] * self.brief.insistence
        found = detector.meetings(posed, other, WATCHED_M * self.size, None if weights is None else weights > 0)
        clearance = self.brief.settings.clearance_m * self.size

        def rows(some: Meetings, least: Array | float, most: Array | float, pull: Pull, weight: Array | float) -> Rows:
            there = other.positions[some.frames, :, some.others].astype(float)
            spare = dot(posed.positions[some.frames, :, some.points] - there, some.directions) - some.gaps
            ends, others = Ends(detector.patches.points, some.points), Ends(detector.other.points, some.others)
            return measured(
                self.puppet,
                frames[some.frames],
                ends,
                others if other is posed else there,
                some.directions,
                (least + spare, most + spare),
                pull,
                weight,
            )

        pairs = (found.frames * len(PARTS) + detector.parts_of(found)[0]) * len(PARTS) + detector.parts_of(found)[1]
        order = np.lexsort((found.gaps, pairs))
        ranks = np.arange(len(order)) - np.searchsorted(pairs[order], pairs[order])
        watched = order[(ranks < MOST_ROWS) & (found.gaps[order] < WATCHED_M * self.size)]
        yield rows(found.take(watched), clearance, np.inf, OUTSIDE, 1.0)
        if relations is not None and weights is not None:
            nearest = order[ranks == 0]
            nearest = nearest[weights.ravel()[pairs[nearest]] > 0]
            gaps = np.minimum(relations.gaps[frames].ravel()[pairs[nearest]], 1.0)
            most = (np.minimum(gaps, FIRM_GAP_M) + 1.5 * np.maximum(gaps - TOUCHING_M, 0.0)) * self.size
            most = np.maximum(most, clearance + GAP_ROOM_M * self.size)
            # A contact that is nearly made is worth closing. One far out of reach would only wrench the pose.
            hope = 1 + CLOSING * (1 - smoothstep((found.gaps[nearest] - most) / self.size, *HOPELESS_M))
            yield rows(found.take(nearest), -np.inf, most, TOUCH, weights.ravel()[pairs[nearest]] * hope)

    def _key_rows(self, relations: Relations, other: "Actor") -> Iterator[Rows]:
        """Distance along the source's direction, direction across it, and penetration along the other key's normal."""
        pairs, character = relations.pairs, self.brief.character
        placed = character.placed[pairs.keys] & other.brief.character.placed[pairs.others]
        if not (placed.any() and self.brief.insistence):
            return
        frames, keys, others, offsets, weights = (column[placed] for column in pairs)
        places, normals = other.keys(frames, others)
        ends = Ends(character.keys, keys), Ends(character.keys, others) if other is self else places
        along = np.where(length(offsets)[:, None] > 0, unit(offsets), UP)
        across = unit(cross(along, np.where(np.abs(along[:, :1]) < np.abs(along[:, 2:]), LEFT, FORWARD)))
        distances, weights = length(offsets) * self.size, weights * self.brief.insistence
        yield measured(self.puppet, frames, *ends, along, (distances, distances), DISTANCE, weights)
        for direction in (across, cross(along, across)):
            yield measured(self.puppet, frames, *ends, direction, (0.0, 0.0), DIRECTION, weights)
        yield measured(self.puppet, frames, *ends, normals, (0.0, np.inf), SIDE, weights)

    def _floor_rows(self, patches: Patches, frames: Array, posed: Posed) -> Iterator[Rows]:
        """No part goes into the ground, or deeper than it was."""
        moves = ~np.isin(LIMB_OF, LIMB_OF[list(FEET)]) | self._moves_legs()
        for part, (start, stop) in patches.ranges.items():
            if not moves[part]:
                continue
            points = start * PATCH + posed.positions[:, 1, start * PATCH : stop * PATCH].argmin(axis=1)
            places = posed.positions[np.arange(len(frames)), :, points]
            floor = self.brief.ground.under(places)
            low = np.flatnonzero(places[:, 1] - floor < NEAR_GROUND_M * self.size)
            if len(low):
                was = patches.lowest(
                    part, self.puppet.transforms(Pose(*(each[frames[low]] for each in self._start)), frames[low])
                )
                least = np.minimum(was, floor[low] + GROUND_CLEARANCE_M * self.size)
                yield measured(
                    self.puppet, frames[low], Ends(patches.points, points[low]), None, UP, (least, np.inf), ABOVE_GROUND
                )

    def _moves_legs(self) -> bool:
        return any(self.brief.chosen[self.puppet.carriers[foot.limb.upper]] for foot in self.puppet.figure.feet)

    def _ground_rows(self) -> Iterator[Rows]:
        """Hands come as near the ground as the source's, and do not slide while those rest on it."""
        footing, character, ground = self.brief.footing, self.brief.character, self.brief.ground
        if footing is None or not self.brief.insistence:
            return
        weights, resting = (each * self.brief.insistence * character.placed[HAND_KEYS] for each in footing[1:])
        frames, columns = np.nonzero(weights)
        places = np.zeros((*weights.shape, 3))
        places[frames, columns] = self.keys(frames, HAND_KEYS[columns])[0]
        heights = footing.heights[frames, columns] * self.size + ground.under(places[frames, columns])
        yield measured(
            self.puppet,
            frames,
            Ends(character.keys, HAND_KEYS[columns]),
            None,
            UP,
            (-np.inf, heights),
            HEIGHT,
            weights[frames, columns],
        )
        for column in range(len(HAND_KEYS)):
            for start, stop in runs(resting[:, column] > 0):
                places[start:stop, column] = np.average(places[start:stop, column], 0, resting[start:stop, column])
        frames, columns = np.nonzero(resting)
        for axis in (LEFT, FORWARD):
            yield measured(
                self.puppet,
                frames,
                Ends(character.keys, HAND_KEYS[columns]),
                places[frames, columns],
                axis,
                (0.0, 0.0),
                SLIDING,
                resting[frames, columns],
            )

    def _holding(self) -> Iterator[Within]:
        """What is held stays put, and a swinging foot keeps its height and its tilt."""
        pose, feet = self._start, [self.puppet.carriers[foot.limb.end] for foot in self.puppet.figure.feet]
        for joint in sorted({*self.brief.held, *feet}):
            held = self.brief.held.get(joint, np.zeros(len(self._frames), bool))
            frames = np.flatnonzero(held | (joint in feet))
            if len(frames) and self.linkage.moves[joint].any():
                firm = held[frames]
                yield Within(
                    Place(joint, frames[firm], pose.positions[frames[firm], joint], HELD_M * self.size, axes=(0, 2))
                )
                yield Within(
                    Place(
                        joint,
                        frames,
                        pose.positions[frames, joint],
                        np.where(firm, HELD_M, SWINGING_M) * self.size,
                        axes=(1,),
                    )
                )
                yield Within(Turn(joint, frames, pose.rotations[frames, joint], np.where(firm, HELD_RAD, SWINGING_RAD)))
