"""One character in the solve: the goals that stand, and those that are found afresh on its posed surface."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...body.prepared import Prepared
from ...motion import quat
from ...motion.arrays import FORWARD, LEFT, UP, Array, cross, length, unit
from ...refine.ground import Ground
from ...refine.settings import KEEP_CONTACTS, PenetrationSettings
from ...solve.active_set import ActiveSetSolver, BoundedGoal, Smoothness
from ...solve.goals.joints import Turn
from ...solve.jacobians import KinematicTree
from ..collision import FRAMES_AT_ONCE, IS_LEG, CollisionDetector, own_detector, partner_detector
from ..descriptors import Grounding, KeyPairs, Relations
from ..initial_guess import opening
from ..patches import Posed, patches_of
from ..reduced_rig import ReducedRig
from ..schedule import Round
from .contact import ContactGoals
from .ground import above_ground, holding, like_the_source
from .motion_energy import MotionEnergy
from .rows import Bounds, Ends, Pull, Rows, as_goal, measured, scaled, stacked

SMOOTHNESS = Smoothness(steady_s=0.3, ease_s=0.12, knot_s=0.13, step_s=0.6)
# Touching at the right place comes after touching. Lengths are for a figure 1.7 m tall.
DISTANCE = DIRECTION = Pull(0.07, 0.85)
SIDE = Pull(0.057, 0.85)
PALM_RAD, PALM_STRENGTH = 0.4, 1.0
# Skin keeps out as firmly as contacts press it in, within these shares of the usual.
FIRMNESS = (0.5, 2.0)
# Going round a body takes a share of extra travel. More than that is flailing, and the correction is made steadier.
EXTRA_TRAVEL, CALMING, STEADIEST_S = 0.08, 4.0, 2.0


@dataclass(frozen=True, eq=False)
class SolveInput:
    """What is asked of a character, on the frames of its puppet.

    `chosen` flags the main joints that may give, and `still` (frames, main joints) those that may not on a frame.
    `held` flags the frames on which each hand and foot stays put. `is_buried` says that an arm is deep in something.
    Only a clip with a source has `grounding`. `partners` are by their numbers in the cast.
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


class CharacterGoals:
    def __init__(self, puppet: ReducedRig, brief: SolveInput) -> None:
        self.puppet, self.brief, self._size = puppet, brief, puppet.figure.size
        freedoms, least, most = puppet.freedoms(brief.chosen)
        self.linkage = KinematicTree(puppet.clip, freedoms)
        least, most = (bound * ~brief.still[:, self.linkage.joints] for bound in (least, most))
        self.descent, self._steady_s = ActiveSetSolver(self.linkage, least, most, SMOOTHNESS), SMOOTHNESS.steady_s
        if brief.is_buried:
            self.descent.start_from(opening(puppet, brief.character, self.linkage, least, most))

        insistence = (brief.settings.keep_contacts / KEEP_CONTACTS) ** 5
        self._insistence, self._firmness = insistence, float(np.clip(insistence, *FIRMNESS))
        self._moving = ~IS_LEG | any(brief.chosen[puppet.carriers[foot.limb.upper]] for foot in puppet.figure.feet)
        self._holds, self._standing = list(holding(puppet, self.linkage, brief.held)), list[Rows]()
        self._holds += self._palms()
        self._liveliness, self._own_places = MotionEnergy(puppet), list(self._place_rows(brief.own, self))
        if brief.grounding:
            heights, weights, resting = brief.grounding
            source = Grounding(heights, weights * insistence, resting * insistence)
            self._standing += like_the_source(puppet, brief.ground, brief.character, source)

    def step(self, round_: Round, cast: Sequence["CharacterGoals"]) -> None:
        """Find what is inside or out of touch on the surface as it is now, and move to mend it."""
        brief, count, at_once = self.brief, self.puppet.clip.frames, FRAMES_AT_ONCE * round_.thinning
        patches = patches_of(brief.character, round_.thinning)
        keyed, rows = [*self._own_places, *self._side_rows(brief.own, self)], [*self._standing]
        encounters = {self: self._encounter(own_detector(patches).only(self._moving), brief.own, round_)}
        for number, relations in brief.partners.items():
            partner = cast[number]
            keyed += [*self._place_rows(relations, partner), *self._side_rows(relations, partner)]
            detector = partner_detector(patches, patches_of(partner.brief.character, round_.thinning))
            encounters[partner] = self._encounter(detector, relations, round_)
        for frames in np.split(np.arange(count), range(at_once, count, at_once)):
            posed = {each: each._posed(round_.thinning, frames) for each in encounters}
            rows += above_ground(self.puppet, brief.ground, patches, self._moving, frames, posed[self])
            for other, encounter in encounters.items():
                encounter.look(frames, posed[self], posed[other])
        for encounter in encounters.values():
            rows += encounter.rows(brief.settings.clearance_m, self._firmness * round_.outside, round_.hope)
        rows += [scaled(each, round_.place) for each in keyed]
        lively = self._liveliness.goal(self.descent.posture) if brief.grounding else None
        self.descent.step([as_goal(stacked(rows)), *self._holds], round_.damping, round_.reweightings, lively)

        added = self._liveliness.change(self.descent.posture.pose)
        self._steady_s = min(self._steady_s * np.clip(1 + CALMING * (added - EXTRA_TRAVEL), 1.0, 2.0), STEADIEST_S)
        self.descent.steady(self._steady_s)

    def _palms(self) -> Iterator[BoundedGoal]:
        """A hand keeps facing as it did while its arm swings, for that is much of a gesture."""
        frames = np.arange(self.puppet.clip.frames)
        for joint in (self.puppet.carriers[hand.limb.end] for hand in self.puppet.figure.hands):
            yield BoundedGoal(
                Turn(joint, frames, self.puppet.main.rotations[:, joint], PALM_RAD), strength=PALM_STRENGTH
            )

    def _posed(self, thinning: int, frames: Array) -> Posed:
        transforms = self.puppet.transforms(self.descent.posture.pose, frames)
        return patches_of(self.brief.character, thinning).posed(transforms)

    def _encounter(self, detector: CollisionDetector, relations: Relations, round_: Round) -> ContactGoals:
        return ContactGoals(self.puppet, detector, relations.weights * self._insistence * round_.touch, relations.gaps)

    def _place_rows(self, relations: Relations, other: "CharacterGoals") -> Iterator[Rows]:
        """Distance along the source's direction, and direction across it."""
        pairs = self._placed(relations.pairs, other)
        along = np.where(length(pairs.offsets)[:, None] > 0, unit(pairs.offsets), UP)
        across = unit(cross(along, np.where(np.abs(along[:, :1]) < np.abs(along[:, 2:]), LEFT, FORWARD)))
        distances = length(pairs.offsets) * self._size
        yield self._key_rows(pairs, other, along, (distances, distances), DISTANCE)
        for direction in (across, cross(along, across)):
            yield self._key_rows(pairs, other, direction, (0.0, 0.0), DIRECTION)

    def _side_rows(self, relations: Relations, other: "CharacterGoals") -> Iterator[Rows]:
        """Penetration along the other key's normal."""
        pairs = self._placed(relations.pairs, other)
        yield self._key_rows(pairs, other, other._keys(pairs.frames, pairs.others)[1], (0.0, np.inf), SIDE)

    def _placed(self, pairs: KeyPairs, other: "CharacterGoals") -> KeyPairs:
        placed = self.brief.character.placed[pairs.keys] & other.brief.character.placed[pairs.others]
        return KeyPairs(*(column[placed & (self._insistence > 0)] for column in pairs))

    def _key_rows(
        self, pairs: KeyPairs, other: "CharacterGoals", directions: Array, bounds: Bounds, pull: Pull
    ) -> Rows:
        keys, frames = self.brief.character.keys, pairs.frames
        others = Ends(keys, pairs.others, frames) if other is self else other._keys(frames, pairs.others)[0]
        ends = Ends(keys, pairs.keys, frames)
        return measured(self.puppet, ends, others, directions, bounds, pull, pairs.weights * self._insistence)

    def _keys(self, frames: Array, chosen: Array) -> tuple[Array, Array]:
        """The positions and normals (n, 3) of key vertices, each on its own frame."""
        keys = self.brief.character.keys
        joints, weights, offsets = self.puppet.terms(keys, chosen, frames)
        turns, places = (part[frames[:, None], joints] for part in self.descent.posture.pose)
        leading = self.puppet.local[frames, keys.joints[chosen, 0], :, :3]
        normals = quat.rotate(turns[:, 0], np.einsum("nij,nj->ni", leading, keys.normals[chosen]))
        return (weights[..., None] * places + quat.rotate(turns, offsets)).sum(axis=1), normals
