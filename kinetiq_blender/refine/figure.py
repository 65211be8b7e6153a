"""What refinement needs to know of a character: its size, its limbs, and the points that can meet the ground."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..body.surface import Body
from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import UP, Array, cross, dot, length, unit
from ..motion.kinematics import Pose
from ..motion.skeleton import Skeleton
from ..rigs.roles import LEG, SIDES, sided
from ..solve.limb import Limb, bones, make_limb

# Lengths in settings are those of this figure, and are scaled to the character.
STANDARD_HEIGHT_M = 1.7
STANDARD_LEG_M = 0.85
_SKULL_BASE_SHARE = 1 / 1.1
_UPRIGHT_COSINE = np.cos(np.radians(12))
_REST_FOOT_HEIGHTS_M = (-0.02, 0.14)
_TELLING_BEND_SINE = np.sin(np.radians(15))
_ELBOW_AGREEMENT = np.cos(np.radians(100))
_STANDING_LEG_COSINE = np.cos(np.radians(35))
_TORSO_RADIUS_M = 0.03
_KNEE_RADIUS_M = 0.04
_HAND_RADIUS_M = 0.01
_SOLE_TILTS = np.radians([2, 7, 20, 45, 80, 125])
_ALL_TILTS = np.radians([25, 65, 115, 155])


@dataclass(frozen=True, eq=False)
class Probes:
    """Points that stand for part of the surface: vertices of the skin, or joints with a radius."""

    points: Body
    radii: Array

    @property
    def owners(self) -> Array:
        return _owners(self.points)


@dataclass(frozen=True, eq=False)
class Extremity:
    """A foot or a hand, with the limb that places it. `middle` probes its knee or elbow."""

    side: str
    role: str
    limb: Limb
    probes: Probes
    middle: Probes
    toes: int | None

    @property
    def is_foot(self) -> bool:
        return self.role.endswith("Foot")

    @property
    def middle_role(self) -> str:
        return self.side + ("LowerLeg" if self.is_foot else "LowerArm")


@dataclass(frozen=True, eq=False)
class Figure:
    """`size` and `stride` are the character's height and leg length, as multiples of the standard figure's.

    `up` and `forward` are the body's own at rest. `flat_feet` tells whether its soles are level there.
    `body_joints` are those that move with the pelvis, which leaves out a root bone on the ground.
    """

    skeleton: Skeleton
    has_skin: bool
    size: float
    stride: float
    up: Array
    forward: Array
    rest_stands: bool
    flat_feet: bool
    pelvis: int
    body_joints: Array
    feet: tuple[Extremity, ...]
    hands: tuple[Extremity, ...]
    torso: Probes

    @property
    def extremities(self) -> tuple[Extremity, ...]:
        return (*self.feet, *self.hands)

    @property
    def bearers(self) -> dict[str, Probes]:
        """The feet, hands and knees, by role."""
        ends = {each.role: each.probes for each in self.extremities}
        return ends | {foot.middle_role: foot.middle for foot in self.feet}


def figure_for(skeleton: Skeleton, body: Body | None, pose: Pose) -> Figure:
    """The character's figure, with hinges that suit how this motion bends its limbs."""
    figure = _figure_at_rest(skeleton, body)
    feet = tuple(_with_hinge(foot, pose, -np.inf) if not figure.rest_stands else foot for foot in figure.feet)
    agreement = _ELBOW_AGREEMENT if figure.rest_stands else -np.inf
    return replace(figure, feet=feet, hands=tuple(_with_hinge(hand, pose, agreement) for hand in figure.hands))


def _with_hinge(extremity: Extremity, pose: Pose, least_agreement: float) -> Extremity:
    """A straight limb at rest does not show which way it folds, and rigs differ in that, above all at the elbow."""
    limb = extremity.limb
    upper, lower = bones(pose, limb)
    usual = quat.rotate(quat.inverse(pose.rotations[:, limb.upper]), cross(unit(upper), unit(lower))).mean(axis=0)
    if length(usual) < _TELLING_BEND_SINE or dot(unit(usual), limb.hinge) < least_agreement:
        return extremity
    return replace(extremity, limb=replace(limb, hinge=unit(usual)))


@lru_cache(maxsize=2)
def _figure_at_rest(skeleton: Skeleton, body: Body | None) -> Figure:
    roles, rest = skeleton.roles, skeleton.rest
    legs = _leg_joints(skeleton)
    hips, knees, ankles = rest[legs.T]
    leg = float(np.mean(length(knees - hips) + length(ankles - knees)))
    stride = leg / STANDARD_LEG_M
    up = unit((hips - ankles).mean(axis=0))
    up = UP if up[1] > _UPRIGHT_COSINE else up
    forward = unit(cross(hips[0] - hips[1], up))
    body = body if body is not None and len(body.vertices) else None

    pelvis = _common_ancestor(skeleton, [*legs[:, 0], roles.get("hips", legs[0, 0])])
    body_joints = np.array(sorted({joint for top in {pelvis, *roles.values()} for joint in skeleton.subtree(top)}))
    leg_limbs = [_limb(skeleton, sided(side, LEG), -forward) for side in SIDES]
    lowest = min(float(rest[limb.end_joints, 1].min()) for limb in leg_limbs if limb)
    stands = up is UP and _REST_FOOT_HEIGHTS_M[0] < lowest / stride < _REST_FOOT_HEIGHTS_M[1]
    surface = _Surface(skeleton, body, up, forward, stride)

    feet, hands = [], []
    for side, limb in zip(SIDES, leg_limbs, strict=True):
        assert limb is not None
        toes = roles.get(f"{side}Toes")
        heights = dot(rest[limb.end_joints], up)
        radii = np.maximum(heights - (0.0 if stands else heights.min()), 0.0)
        at_toes = np.isin(limb.end_joints, [] if toes is None else skeleton.subtree(toes))
        sole = surface.probes([limb.end_joints[~at_toes], limb.end_joints[at_toes]], _SOLE_TILTS)
        sole = sole or surface.joint_probes(limb.end_joints, radii)
        feet.append(Extremity(side, f"{side}Foot", limb, sole, surface.middle_probes(limb), toes))
        if arm := _limb(skeleton, sided(side, ("UpperArm", "LowerArm", "Hand")), forward):
            palm = surface.probes([np.array([joint]) for joint in arm.end_joints], _ALL_TILTS, around=3)
            palm = palm or surface.joint_probes(arm.end_joints, _HAND_RADIUS_M * stride)
            hands.append(Extremity(side, f"{side}Hand", arm, palm, surface.middle_probes(arm), None))

    limbs = [extremity.limb for extremity in (*feet, *hands)]
    trunk = np.setdiff1d(body_joints, np.concatenate([[*limb.middle_joints, *limb.end_joints] for limb in limbs]))
    trunk_roles = np.intersect1d(trunk, list(roles.values()))
    torso = surface.probes(_by_role(skeleton, trunk), _ALL_TILTS)
    torso = torso or surface.joint_probes(trunk_roles, _TORSO_RADIUS_M * stride)
    height = np.ptp(dot(body.vertices, up)) if body else _joint_height(skeleton, body_joints, up, leg)
    size = float(height) / STANDARD_HEIGHT_M
    flat_feet = body is not None or stands
    trunk_axis = unit(rest[trunk_roles].mean(axis=0) - hips.mean(axis=0))
    rest_stands = bool(body) or min(*dot(unit(hips - ankles), up), dot(trunk_axis, up)) > _STANDING_LEG_COSINE
    return Figure(
        skeleton,
        bool(body),
        size,
        stride,
        up,
        forward,
        bool(rest_stands),
        flat_feet,
        pelvis,
        body_joints,
        (*feet,),
        (*hands,),
        torso,
    )


def _leg_joints(skeleton: Skeleton) -> Array:
    """(sides, 3) hip, knee and ankle."""
    needed = [role for side in SIDES for role in sided(side, LEG[:3])]
    if missing := [role for role in needed if role not in skeleton.roles]:
        raise KinetiqError(
            f"Refinement needs two legs, and no bone is mapped to {', '.join(missing)}. Set them in the bone map."
        )
    legs = np.array([skeleton.roles[role] for role in needed]).reshape(2, 3)
    lengths = length(np.diff(skeleton.rest[legs], axis=1))
    if (empty := lengths <= 1e-3 * lengths.max()).any():
        name = skeleton.names[legs[:, :2][empty][0]]
        raise KinetiqError(f"The leg bone '{name}' has no length. Lengthen it, or map another in its place.")
    return legs


def _limb(skeleton: Skeleton, roles: tuple[str, ...], flexes_toward: Array) -> Limb | None:
    if any(role not in skeleton.roles for role in roles[:3]):
        return None
    upper, middle, *ends = (skeleton.roles[role] for role in roles if role in skeleton.roles)
    first, second = np.diff(skeleton.rest[[upper, middle, ends[0]]], axis=0)
    if min(length(first), length(second)) <= 1e-3 * length(first + second):
        return None
    bent = cross(unit(first), unit(second))
    hinge = bent if length(bent) > 2 * _TELLING_BEND_SINE else cross(first, flexes_toward)
    return make_limb(skeleton, upper, middle, ends, unit(hinge))


def _common_ancestor(skeleton: Skeleton, joints: list[int]) -> int:
    lines = [{joint, *skeleton.ancestors(joint)} for joint in joints]
    return int(max(set.intersection(*lines), default=joints[-1]))


def _by_role(skeleton: Skeleton, joints: Array) -> list[Array]:
    """The joints in groups, each under its nearest ancestor that has a role."""
    with_roles, leaders = set(skeleton.roles.values()), list(range(len(skeleton)))
    for joint, parent in enumerate(skeleton.parents):
        if joint not in with_roles and parent >= 0:
            leaders[joint] = leaders[parent]
    led_by = np.array(leaders)[joints]
    return [joints[led_by == leader] for leader in np.unique(led_by)]


def _joint_height(skeleton: Skeleton, joints: Array, up: Array, leg: float) -> float:
    """A rest pose may be collapsed, and nobody is shorter than one and a half of their legs."""
    return max(float(np.ptp(dot(skeleton.rest[joints], up))) / _SKULL_BASE_SHARE, 1.5 * leg)


def _owners(body: Body) -> Array:
    """The joint that each vertex follows most."""
    return body.joints[np.arange(len(body.joints)), body.weights.argmax(axis=1)]


class _Surface:
    """Picks probes from a skin, or makes them of joints."""

    def __init__(self, skeleton: Skeleton, body: Body | None, up: Array, forward: Array, stride: float) -> None:
        self._skeleton, self._body, self._up, self._forward, self._stride = skeleton, body, up, forward, stride
        self._owners = _owners(body) if body else np.zeros(0, int)

    def probes(self, parts: list[Array], tilts: Array, around: int = 8) -> Probes | None:
        """The outermost vertices of each group of joints, in directions tilted from straight down by `tilts`."""
        turns = (np.arange(around) + np.arange(len(tilts))[:, None] / 2) * 2 * np.pi / around
        level = quat.rotate(quat.from_axis_angle(self._up, turns), self._forward)
        directions = (np.sin(tilts)[:, None, None] * level - np.cos(tilts)[:, None, None] * self._up).reshape(-1, 3)
        owned = [np.flatnonzero(np.isin(self._owners, joints)) for joints in parts]
        if self._body is None or not any(map(len, owned)):
            return None
        body = self._body
        outermost = [part[(directions @ body.vertices[part].T).argmax(axis=1)] for part in owned if len(part)]
        chosen = np.unique(np.concatenate(outermost))
        points = Body(body.vertices[chosen], np.zeros((0, 3)), body.joints[chosen], body.weights[chosen])
        return Probes(points, np.zeros(len(chosen)))

    def joint_probes(self, joints: Array, radii: Array | float) -> Probes:
        points = Body(self._skeleton.rest[joints], np.zeros((0, 3)), joints[:, None], np.ones((len(joints), 1)))
        return Probes(points, np.broadcast_to(radii, len(joints)))

    def middle_probes(self, limb: Limb) -> Probes:
        knee = self.probes([limb.middle_joints], _ALL_TILTS)
        return knee or self.joint_probes(np.array([limb.middle]), _KNEE_RADIUS_M * self._stride)
