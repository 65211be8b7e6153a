"""One character in the solve: its constant goals, and those found on its posed surface in each round."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...body.prepared import Prepared
from ...motion import quat
from ...motion.arrays import FORWARD, LEFT, UP, Array, cross, length, unit
from ...refine.ground import Ground
from ...refine.settings import PenetrationSettings
from ...solve.active_set import ActiveSetSolver, BoundedGoal, Smoothness
from ...solve.goals.joints import RotationGoal
from ...solve.jacobians import KinematicTree
from ..collision import FRAMES_AT_ONCE, IS_LEG, CollisionDetector, own_detector, partner_detector
from ..descriptors import HandHeights, KeyPairs, Relations
from ..initial_guess import initial_guess
from ..patches import Posed, patches_of
from ..reduced_rig import ReducedRig
from ..schedule import Round
from .contact import ContactGoals
from .ground import above_ground, hands_on_ground, hold_planted
from .motion_energy import MotionEnergy
from .rows import Bounds, Penalty, RowPoints, Rows, as_goal, rows_for, scaled, stacked

SMOOTHNESS = Smoothness(steady_s=0.3, ease_s=0.12, knot_s=0.13, step_s=0.6)
# Touching at the right place comes after touching. Lengths are for a figure 1.7 m tall.
DISTANCE = DIRECTION = Penalty(0.07, 0.85)
SIDE = Penalty(0.057, 0.85)
PALM_RAD, PALM_STRENGTH = 0.4, 1.0
# The collision weight follows the contact weight, within these limits.
COLLISION_WEIGHTS = (0.5, 2.0)
# Going round a body takes a share of extra travel. More than that is flailing, and the correction is made steadier.
EXTRA_TRAVEL, SMOOTHING_GAIN, STEADIEST_S = 0.08, 4.0, 2.0


@dataclass(frozen=True, eq=False)
class SolveInput:
    """What is asked of a character, on the frames of its reduced rig.

    `chosen` flags the main joints that may turn, and `still` (frames, main joints) those that may not on a frame.
    `held` flags the frames on which each hand and foot stays put. `is_buried` says that an arm is deep in something.
    Only a clip with a source has `hands`. `partners` are keyed by their index in the shot.
    """

    character: Prepared
    settings: PenetrationSettings
    ground: Ground
    chosen: Array
    still: Array
    held: Mapping[int, Array]
    is_buried: bool
    own: Relations
    hands: HandHeights | None = None
    partners: Mapping[int, Relations] = field(default_factory=dict)


class CharacterGoals:
    def __init__(self, rig: ReducedRig, inputs: SolveInput) -> None:
        self.rig, self.inputs, self._size = rig, inputs, rig.figure.size
        dofs, least, most = rig.dofs(inputs.chosen)
        self.tree = KinematicTree(rig.clip, dofs)
        least, most = (bound * ~inputs.still[:, self.tree.joints] for bound in (least, most))
        self.solver, self._steady_s = ActiveSetSolver(self.tree, least, most, SMOOTHNESS), SMOOTHNESS.steady_s
        if inputs.is_buried:
            self.solver.start_from(initial_guess(rig, inputs.character, self.tree, least, most))

        self._contact_weight = contact_weight = (inputs.settings.keep_contacts / PenetrationSettings.keep_contacts) ** 5
        self._collision_weight = float(np.clip(contact_weight, *COLLISION_WEIGHTS))
        self._moving = ~IS_LEG | any(inputs.chosen[rig.carriers[foot.limb.upper]] for foot in rig.figure.feet)
        self._holds, self._standing = list(hold_planted(rig, self.tree, inputs.held)), list[Rows]()
        self._holds += self._palms()
        self._energy, self._own_places = MotionEnergy(rig), list(self._place_rows(inputs.own, self))
        if inputs.hands:
            heights, weights, resting = inputs.hands
            source = HandHeights(heights, weights * contact_weight, resting * contact_weight)
            self._standing += hands_on_ground(rig, inputs.ground, inputs.character, source)

    def step(self, round_: Round, characters: Sequence["CharacterGoals"]) -> None:
        """Find what is inside or out of touch on the surface as it is now, and take one step."""
        inputs, count, at_once = self.inputs, self.rig.clip.frames, FRAMES_AT_ONCE * round_.thinning
        patches = patches_of(inputs.character, round_.thinning)
        keyed, rows = [*self._own_places, *self._side_rows(inputs.own, self)], [*self._standing]
        contacts = {self: self._contact_goals(own_detector(patches).only(self._moving), inputs.own, round_)}
        for number, relations in inputs.partners.items():
            partner = characters[number]
            keyed += [*self._place_rows(relations, partner), *self._side_rows(relations, partner)]
            detector = partner_detector(patches, patches_of(partner.inputs.character, round_.thinning))
            contacts[partner] = self._contact_goals(detector, relations, round_)
        for frames in np.split(np.arange(count), range(at_once, count, at_once)):
            posed = {each: each._posed(round_.thinning, frames) for each in contacts}
            rows += above_ground(self.rig, inputs.ground, patches, self._moving, frames, posed[self])
            for other, contact in contacts.items():
                contact.collect(frames, posed[self], posed[other])
        for contact in contacts.values():
            rows += contact.rows(inputs.settings.clearance_m, self._collision_weight, round_)
        rows += [scaled(each, round_.keys) for each in keyed]
        energy = self._energy.goal(self.solver.config) if inputs.hands else None
        self.solver.step([as_goal(stacked(rows)), *self._holds], round_.damping, round_.reweightings, energy)

        gain = np.clip(1 + SMOOTHING_GAIN * (self._energy.change(self.solver.config.pose) - EXTRA_TRAVEL), 1.0, 2.0)
        self._steady_s = min(self._steady_s * gain, STEADIEST_S)
        self.solver.steady(self._steady_s)

    def _palms(self) -> Iterator[BoundedGoal]:
        """A hand keeps facing as it did while its arm swings, for that is much of a gesture."""
        frames, rotations = np.arange(self.rig.clip.frames), self.rig.main.rotations
        for joint in (self.rig.carriers[hand.limb.end] for hand in self.rig.figure.hands):
            yield BoundedGoal(RotationGoal(joint, frames, rotations[:, joint], PALM_RAD), strength=PALM_STRENGTH)

    def _posed(self, thinning: int, frames: Array) -> Posed:
        transforms = self.rig.transforms(self.solver.config.pose.at(frames), frames)
        return patches_of(self.inputs.character, thinning).posed(transforms)

    def _contact_goals(self, detector: CollisionDetector, relations: Relations, round_: Round) -> ContactGoals:
        weights = relations.weights * self._contact_weight * round_.contact
        return ContactGoals(self.rig, detector, weights, relations.gaps)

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
        placed = self.inputs.character.placed[pairs.keys] & other.inputs.character.placed[pairs.others]
        return KeyPairs(*(column[placed & (self._contact_weight > 0)] for column in pairs))

    def _key_rows(
        self, pairs: KeyPairs, other: "CharacterGoals", directions: Array, bounds: Bounds, penalty: Penalty
    ) -> Rows:
        keys, frames = self.inputs.character.keys, pairs.frames
        others = RowPoints(keys, pairs.others, frames) if other is self else other._keys(frames, pairs.others)[0]
        ends = RowPoints(keys, pairs.keys, frames)
        return rows_for(self.rig, ends, others, directions, bounds, penalty, pairs.weights * self._contact_weight)

    def _keys(self, frames: Array, chosen: Array) -> tuple[Array, Array]:
        """The positions and normals (n, 3) of key vertices, each on its own frame."""
        keys = self.inputs.character.keys
        joints, weights, offsets = self.rig.terms(keys, chosen, frames)
        turns, places = (part[frames[:, None], joints] for part in self.solver.config.pose)
        leading = self.rig.local[frames, keys.joints[chosen, 0], :, :3]
        normals = quat.rotate(turns[:, 0], np.einsum("nij,nj->ni", leading, keys.normals[chosen]))
        return (weights[..., None] * places + quat.rotate(turns, offsets)).sum(axis=1), normals
