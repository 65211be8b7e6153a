"""What refinement needs to know of a character: its size, its limbs, and the points that can meet the ground."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ..body.appendages import appendages
from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import FORWARD, UP, Array, cross, dot, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, world_pose
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..rigs.anatomy import Anatomy, anatomy_of
from ..rigs.roles import ARM, LEG, SIDES, sided
from ..rigs.stance import ankle_height, leg_length, upright
from ..solve.two_bone_ik import Limb, bones
from .contact_points import BodyPoints, ContactPoints, fan, joint_points, owners_of, skin_points

# Lengths in settings are those of this figure, and are scaled to the character.
STANDARD_HEIGHT_M = 1.7
STANDARD_LEG_M = 0.85
_SKULL_BASE_SHARE = 1 / 1.1
_SHORTEST_BONE_SHARE = 1e-3
_BENT_AT_REST_SINE = np.sin(np.radians(30))
_CLEAR_BEND_SINE = np.sin(np.radians(15))
_ELBOW_AGREEMENT = np.cos(np.radians(100))
_TORSO_RADIUS_M = 0.03
_HIGHEST_PIVOT_M = 0.09
_KNEE_RADIUS_M = 0.04
_HAND_RADIUS_M = 0.01
_SOLE_TILTS = np.radians([2, 7, 20, 45, 80, 125])
_BETWEEN_TILTS = np.radians([15, 45, 75, 105, 135, 165])
_ALL_TILTS = np.radians([30, 60, 90, 120, 150])


@dataclass(frozen=True, eq=False)
class Extremity:
    """A hand or a foot, with the limb that places it."""

    side: str
    role: str
    limb: Limb
    points: ContactPoints

    def stance(self, contacts: Mapping[str, Array], frames: int) -> Array:
        """Flags for the frames on which a clip's contacts have any part of it planted."""
        roles = (self.role, self.role.replace("Foot", "Toes"))
        return np.any([contacts.get(role, np.zeros(frames, bool)) for role in roles], axis=0)


@dataclass(frozen=True, eq=False)
class Foot(Extremity):
    knee: ContactPoints
    toes: int | None

    @property
    def knee_role(self) -> str:
        return f"{self.side}LowerLeg"


@dataclass(frozen=True, eq=False)
class Figure:
    """`size` and `leg_scale` are the character's height and leg length, as multiples of the standard figure's.

    `up` and `forward` are the body's own at rest.
    `body_joints` are those that move with the pelvis, which leaves out a root bone on the ground.
    `arm_parts` are the forearms and hands, each with the joint that can swing it clear of the floor.
    The `torso`, the knees and the `palms`, by role, are the body alone, with no cape, tail, hair or prop.
    """

    skeleton: Skeleton
    has_skin: bool
    size: float
    leg_scale: float
    up: Array
    forward: Array
    pelvis: int
    anatomy: Anatomy
    body_joints: Array
    feet: tuple[Foot, ...]
    hands: tuple[Extremity, ...]
    arm_parts: tuple[tuple[ContactPoints, int], ...]
    torso: ContactPoints
    palms: dict[str, ContactPoints]

    @property
    def extremities(self) -> tuple[Extremity, ...]:
        return (*self.feet, *self.hands)

    @property
    def supports(self) -> dict[str, ContactPoints]:
        """The feet, hands and knees, by role."""
        return (
            {foot.role: foot.points for foot in self.feet}
            | self.palms
            | {foot.knee_role: foot.knee for foot in self.feet}
        )


def figure_for(clip: Clip, body: Body | None, pose: Pose | None = None) -> Figure:
    """The character's figure, with elbows hinged the way that this motion bends them."""
    figure = _figure_at_rest(clip.skeleton, body)
    pose = pose or world_pose(clip)
    return replace(figure, hands=tuple(_with_hinge(hand, pose) for hand in figure.hands))


def _with_hinge(extremity: Extremity, pose: Pose) -> Extremity:
    """A straight arm at rest does not show which way it folds, and rigs differ in that."""
    limb = extremity.limb
    upper, lower = bones(pose, limb)
    usual = quat.rotate(quat.inverse(pose.rotations[:, limb.upper]), cross(unit(upper), unit(lower))).mean(axis=0)
    if length(usual) < _CLEAR_BEND_SINE or dot(unit(usual), limb.hinge) < _ELBOW_AGREEMENT:
        return extremity
    return replace(extremity, limb=replace(limb, hinge=unit(usual)))


@lru_cache(maxsize=2)
def _figure_at_rest(skeleton: Skeleton, body: Body | None) -> Figure:
    builder = _Builder(skeleton, body if body is not None and len(body.vertices) else None)
    feet = tuple(builder.foot(side) for side in SIDES)
    hands = tuple(hand for side in SIDES if (hand := builder.hand(side)))
    return Figure(
        skeleton=skeleton,
        has_skin=builder.body is not None,
        size=builder.height() / STANDARD_HEIGHT_M,
        leg_scale=builder.leg_scale,
        up=builder.up,
        forward=builder.forward,
        pelvis=skeleton.roles["hips"],
        anatomy=builder.anatomy,
        body_joints=np.array(builder.anatomy.joints),
        feet=feet,
        hands=hands,
        arm_parts=(*builder.forearms(), *((hand.points, hand.limb.end) for hand in hands)),
        torso=builder.torso(),
        palms={hand.role: builder.palm(hand.limb, hand.points) for hand in hands},
    )


def check_legs(skeleton: Skeleton) -> None:
    needed = [role for side in SIDES for role in sided(side, LEG[:3])]
    if missing := [role for role in ("hips", *needed) if role not in skeleton.roles]:
        raise KinetiqError(
            f"Refinement needs hips and two legs, and no bone is mapped to {', '.join(missing)}. "
            "Set them in the bone map."
        )
    legs = np.array([skeleton.roles[role] for role in needed]).reshape(2, 3)
    lengths = length(np.diff(skeleton.rest[legs], axis=1))
    if (empty := lengths <= _SHORTEST_BONE_SHARE * lengths.max()).any():
        name = skeleton.names[legs[:, :2][empty][0]]
        raise KinetiqError(f"The leg bone '{name}' has no length. Lengthen it, or map another in its place.")


def _without(joints: Array, others: Array | list[int]) -> Array:
    return np.array(sorted(set(joints) - set(others)))


class _Builder:
    """Takes points from the skin, and makes them of joints for any part that has none."""

    def __init__(self, skeleton: Skeleton, body: Body | None) -> None:
        self.skeleton, self.body, self.anatomy = skeleton, body, anatomy_of(skeleton)
        self.up, self.forward = quat.rotate(quat.inverse(upright(skeleton)), np.array([UP, FORWARD]))
        self.leg_scale = leg_length(skeleton) / STANDARD_LEG_M
        self._vertices = body.vertices if body else np.zeros((0, 3))
        self._owners = owners_of(body.joints, body.weights) if body else np.zeros(0, int)
        self._all_round = np.vstack([fan(self.up, self.forward, _ALL_TILTS, 12), self.up, -self.up])

    def height(self) -> float:
        if self.body:
            return float(np.ptp(self._vertices @ self.up))
        return float(np.ptp(self.anatomy.skeleton.rest @ self.up)) / _SKULL_BASE_SHARE

    def foot(self, side: str) -> Foot:
        """Heels are often skinned to the shin, and some feet wholly, so the shin's lower end counts as foot."""
        skeleton, limb = self.skeleton, self._limb(sided(side, LEG[:3]), -self.forward)
        toes = skeleton.roles.get(f"{side}Toes")
        groups = self._groups([limb.end_joints, [] if toes is None else self.anatomy.carried(toes), limb.middle_joints])
        on_shin = np.flatnonzero(groups == 2)
        knee, ankle = skeleton.rest[[limb.middle, limb.end]]
        at_knee = on_shin[(self._vertices[on_shin] - (knee + ankle) / 2) @ (knee - ankle) > 0]
        knee_groups = np.full(len(groups), -1)
        groups[at_knee], knee_groups[at_knee] = -1, 0

        from_skin = self.body and skin_points(skeleton, self.body, groups, fan(self.up, self.forward, _SOLE_TILTS, 8))
        sole = from_skin or self._bare_sole(limb)
        cap = self._body_points(knee_groups, self._all_round, np.array([limb.middle]), _KNEE_RADIUS_M * self.leg_scale)
        return Foot(side, f"{side}Foot", limb, sole, cap, toes)

    def _bare_sole(self, limb: Limb) -> ContactPoints:
        """The foot's joints, at their standing heights. A high ankle is too far from the heel to pivot on."""
        joints, ankle = limb.end_joints, ankle_height(self.skeleton)
        rest = self.skeleton.rest[joints]
        radii = np.maximum((rest - self.skeleton.rest[limb.end]) @ self.up + ankle, 0.0)
        high = (radii > _HIGHEST_PIVOT_M * self.height() / STANDARD_HEIGHT_M) & (radii.min() < ankle / 2)
        lowered = rest - np.outer(radii * high, self.up)
        return ContactPoints(self.skeleton, lowered, joints[:, None], np.ones((len(joints), 1)), radii * ~high)

    def hand(self, side: str) -> Extremity | None:
        roles = sided(side, ARM[1:])
        if any(role not in self.skeleton.roles for role in roles):
            return None
        lengths = length(np.diff(self.skeleton.rest[[self.skeleton.roles[role] for role in roles]], axis=0))
        if lengths.min() <= _SHORTEST_BONE_SHARE * lengths.max():
            return None
        limb = self._limb(roles, self.forward)
        return Extremity(side, roles[-1], limb, self._hand_points(limb, False))

    def palm(self, limb: Limb, hand: ContactPoints) -> ContactPoints:
        return BodyPoints(hand, lambda: self._hand_points(limb, self._appendages))

    def _hand_points(self, limb: Limb, left_out: Array | bool) -> ContactPoints:
        groups = np.where(left_out, -1, self._groups([[joint] for joint in limb.end_joints]))
        # What a hand holds may be long and thin, so it is sought in more directions.
        directions = np.vstack([self._all_round, fan(self.up, self.forward, _BETWEEN_TILTS, 12)])
        return self._points(groups, directions, limb.end_joints, _HAND_RADIUS_M * self.leg_scale)

    def forearms(self) -> Iterator[tuple[ContactPoints, int]]:
        """Each with its shoulder joint. An arm need not have a hand."""
        for side in SIDES:
            shoulder, elbow, wrist = (self.skeleton.roles.get(role) for role in sided(side, ARM[1:]))
            if shoulder is not None and elbow is not None:
                joints = _without(self.anatomy.carried(elbow), [] if wrist is None else self.anatomy.carried(wrist))
                radius = _HAND_RADIUS_M * self.leg_scale
                yield self._points(self._groups([joints]), self._all_round, joints, radius), shoulder

    def torso(self) -> ContactPoints:
        """All above the knees and elbows, in one group for each role."""
        middles = [self.skeleton.roles.get(side + part) for side in SIDES for part in ("LowerArm", "LowerLeg")]
        in_limbs = {joint for middle in middles if middle is not None for joint in self.anatomy.carried(middle)}
        leaders = [
            joint for joint in self.anatomy.joints if joint in self.skeleton.roles.values() and joint not in in_limbs
        ]
        parts = [[joint for joint in self.anatomy.carried(leader) if joint not in in_limbs] for leader in leaders]
        return self._body_points(
            self._groups(parts), self._all_round, np.array(leaders), _TORSO_RADIUS_M * self.leg_scale
        )

    def _limb(self, roles: tuple[str, ...], flexes_toward: Array) -> Limb:
        upper, middle, end = (self.skeleton.roles[role] for role in roles)
        first, second = unit(np.diff(self.skeleton.rest[[upper, middle, end]], axis=0))
        bent = cross(first, second)
        hinge = unit(bent if length(bent) > _BENT_AT_REST_SINE else cross(first, flexes_toward))
        whole, lower, tip = (self.anatomy.carried(joint) for joint in (upper, middle, end))
        return Limb(upper, middle, end, hinge, _without(whole, lower), _without(lower, tip), tip)

    def _groups(self, parts: list) -> Array:
        """For each vertex, the last of the parts that holds its joint, or -1."""
        of_joint = np.full(len(self.skeleton), -1)
        for number, joints in enumerate(parts):
            of_joint[joints] = number
        return of_joint[self._owners]

    def _points(self, groups: Array, directions: Array, joints: Array, radii: Array | float) -> ContactPoints:
        from_skin = self.body and skin_points(self.skeleton, self.body, groups, directions)
        return from_skin or joint_points(self.skeleton, joints, radii)

    def _body_points(self, groups: Array, directions: Array, joints: Array, radii: Array | float) -> ContactPoints:
        whole = self._points(groups, directions, joints, radii)
        return BodyPoints(
            whole, lambda: self._points(np.where(self._appendages, -1, groups), directions, joints, radii)
        )

    @cached_property
    def _appendages(self) -> Array | bool:
        return appendages(self.skeleton, self.body) if self.body else False
