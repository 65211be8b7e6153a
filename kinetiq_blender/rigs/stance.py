"""How a mapped skeleton stands in its rest pose: which way is up and forward, its size, and where its floor is."""

import numpy as np

from ..motion import quat
from ..motion.arrays import FORWARD, LEFT, UP, Array, cross, dot, length, unit
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from .own_axes import least_turn, rest_axes
from .roles import LEG, SIDES, SPINE, mirrored, sided
from .sole import FEWEST_POINTS, Sole, find_sole
from .tree import chain_length

# A body that leans less than this from an axis stands along it, and the lean is its posture.
POSTURE_RAD = np.radians(15)
# Limits of a standing pose. Lengths are shares of the leg's.
STANDING_LEGS = np.cos(np.radians(30))
STANDING_TRUNK = np.cos(np.radians(25))
STANDING_ASYMMETRY = 0.15
# A rest pose is an action pose if its trunk or legs miss their mirror image by this share of the leg's length.
POSED_ASYMMETRY = 0.1
# An action pose may lean, or turn its pelvis, by this much from the axes along which it stands and faces.
ACTION_RAD = np.radians(40)
TWISTED_RAD = np.radians(5)
# A pelvis is tilted if the spine, this many leg lengths above the thighs, leans by more than this.
WAIST_HEIGHT = 0.25
TILTED_RAD = np.radians(25)
# A pelvis this near to level and square was not posed.
UNPOSED_RAD = np.radians(1)
# The share of its bone's tilt that is put down to the pose. Riggers tilt that bone more than most poses do.
HIPS_AXES_TRUST = 0.35
# Heights above the sole, as shares of the leg's length.
USUAL_ANKLE_HEIGHT = 0.09
USUAL_TOE_HEIGHT = 0.02
HIGHEST_ANKLE = 0.45
LOWEST_FOOT = -0.03


def pair(skeleton: Skeleton, part: str) -> list[int]:
    """The left and the right joint of a part, or neither."""
    joints = [skeleton.roles[side + part] for side in SIDES if side + part in skeleton.roles]
    return joints if len(joints) == len(SIDES) else []


def middle(skeleton: Skeleton, part: str) -> Array:
    return skeleton.rest[pair(skeleton, part)].mean(axis=0)


def leg_length(skeleton: Skeleton) -> float:
    """From hip to ankle with the knee straight."""
    legs = ([skeleton.roles[role] for role in sided(side, LEG[:3])] for side in SIDES)
    return float(np.mean([chain_length(skeleton, leg) for leg in legs]))


def body_axis(skeleton: Skeleton) -> Array:
    """The direction from the ankles to the shoulders."""
    return unit(middle(skeleton, "UpperArm" if pair(skeleton, "UpperArm") else "UpperLeg") - middle(skeleton, "Foot"))


def is_posed(skeleton: Skeleton) -> bool:
    """Whether the character was bound in an action pose. Arms may be anywhere without making it one."""
    girdles = [joints for part in ("UpperLeg", "UpperArm") if (joints := pair(skeleton, part))]
    others = [pair(skeleton, part) for part in LEG[1:3]]
    others += [[skeleton.roles[role]] * 2 for role in ("neck", "head") if role in skeleton.roles]
    left, right = skeleton.rest[np.array(girdles + others).T]
    # Either girdle's mirror plane will do, since a rigger may have placed the other unevenly.
    normals, centres = unit(left - right)[: len(girdles), None], (left + right)[: len(girdles), None] / 2
    misses = length(left - 2 * dot(left - centres, normals)[..., None] * normals - right)
    return bool(misses.max(axis=1).min() > POSED_ASYMMETRY * leg_length(skeleton))


def is_standing(skeleton: Skeleton) -> bool:
    """Whether the rest pose is a symmetric one with its legs under its trunk, whichever way it is turned."""
    places = quat.rotate(upright(skeleton), skeleton.rest - middle(skeleton, "UpperLeg")) / leg_length(skeleton)
    legs = places[pair(skeleton, "UpperLeg")] - places[pair(skeleton, "Foot")]
    trunk = [skeleton.roles[role] for role in ("neck", "head") if role in skeleton.roles]
    toes = places[pair(skeleton, "Toes")] - places[pair(skeleton, "Foot")[: len(pair(skeleton, "Toes"))]]
    twins = [(joint, skeleton.roles.get(mirrored(role))) for role, joint in skeleton.roles.items()]
    asymmetry = max(length(places[a] * (-1, 1, 1) - places[b]) for a, b in twins if b is not None)
    return bool(
        legs[:, 1].min() > STANDING_LEGS
        and (dot(unit(places[trunk]), UP) > STANDING_TRUNK).all()
        and (toes[:, 2] >= np.abs(toes[:, 0]) / 2).all()
        and asymmetry < STANDING_ASYMMETRY
    )


def upright(skeleton: Skeleton) -> Array:
    """The rotation that stands the rest pose up, facing +Z."""
    posed = is_posed(skeleton)
    up = _snapped(body_axis(skeleton), ACTION_RAD if posed else POSTURE_RAD)
    pairs = [joints for part in ("UpperLeg", "UpperArm") if (joints := pair(skeleton, part))]
    lines = np.array([skeleton.rest[left] - skeleton.rest[right] for left, right in pairs])
    fronts = unit(cross(lines, up))
    if posed and dot(fronts[0], fronts[-1]) < np.cos(TWISTED_RAD):
        return _frame(cross(up, _snapped(fronts[0], ACTION_RAD)), up)
    return _frame(lines.sum(axis=0), up)


def pelvis_upright(skeleton: Skeleton) -> Array:
    """The same for the pelvis alone, which an action pose may have turned or tilted."""
    turn = upright(skeleton)
    if not is_posed(skeleton):
        return turn
    left, right = skeleton.rest[pair(skeleton, "UpperLeg")]
    up = quat.rotate(quat.inverse(turn), UP)
    spine = skeleton.rest[[skeleton.roles[role] for role in SPINE[1:] if role in skeleton.roles]] - (left + right) / 2
    waist = unit(spine[length(spine) > WAIST_HEIGHT * leg_length(skeleton)][:1])
    if (dot(waist, up) < np.cos(TILTED_RAD)).any():
        up = waist[0]
    frame = _frame(left - right, unit(cross(cross(left - right, up), left - right)))
    if (axes := rest_axes(skeleton)) is None or quat.angle(quat.multiply(frame, quat.inverse(turn))) < UNPOSED_RAD:
        return frame
    tilt = least_turn(quat.multiply(frame, axes[skeleton.roles["hips"]]), quat.identity())
    return quat.multiply(quat.from_axis_angle(LEFT, quat.to_rotvec(tilt)[0] * HIPS_AXES_TRUST), frame)


def _snapped(direction: Array, within_rad: float) -> Array:
    axis = int(np.abs(direction).argmax())
    return np.eye(3)[axis] * np.sign(direction[axis]) if abs(direction[axis]) > np.cos(within_rad) else direction


def _frame(across: Array, up: Array) -> Array:
    forward = unit(cross(across, up))
    if not forward.any():
        return quat.between(up, UP)
    return quat.from_matrix(np.stack([cross(up, forward), up, forward]))


def stands_up(skeleton: Skeleton) -> bool:
    return bool(dot(body_axis(skeleton), UP) > np.cos(ACTION_RAD if is_posed(skeleton) else POSTURE_RAD))


def rest_heading(skeleton: Skeleton) -> float:
    """The way the rest pose faces, as in quat.from_heading."""
    left = quat.rotate(quat.inverse(upright(skeleton)), LEFT)
    return float(np.arctan2(-dot(left, FORWARD), dot(left, LEFT))) if length(left[::2]) > 0 else 0.0


def foot_joints(skeleton: Skeleton) -> list[int]:
    return [joint for foot in pair(skeleton, "Foot") for joint in skeleton.subtree(foot)]


def skin_of(body: Body, joints: list[int]) -> Array:
    """The vertices that mostly follow these joints."""
    return body.vertices[(np.isin(body.joints, joints) * body.weights).sum(axis=1) > 0.5]


def posed_sole(skeleton: Skeleton, side: str, body: Body) -> Sole | None:
    """The sole of a foot in an action pose, if it has skin. Its toes may be bent, so they count only if they must."""
    knee, foot = (skeleton.roles[role] for role in sided(side, LEG[1:3]))
    joints, toes = skeleton.subtree(foot), skeleton.roles.get(f"{side}Toes")
    skin = skin_of(body, [joint for joint in joints if toes is None or joint not in skeleton.subtree(toes)])
    if len(skin) < FEWEST_POINTS and len(skin := skin_of(body, joints)) < FEWEST_POINTS:
        return None
    up, left = quat.rotate(quat.inverse(upright(skeleton)), UP), np.subtract(*skeleton.rest[pair(skeleton, "UpperLeg")])
    return find_sole(skin - skeleton.rest[foot], unit(skeleton.rest[knee] - skeleton.rest[foot]), left, up)


def stands_on_origin(skeleton: Skeleton) -> bool:
    """Whether the plane y = 0 can be the floor of the rest pose."""
    heights = skeleton.rest[pair(skeleton, "Foot") + pair(skeleton, "Toes"), 1] / leg_length(skeleton)
    return stands_up(skeleton) and bool(heights.min() > LOWEST_FOOT and heights.max() < HIGHEST_ANKLE)


def ankle_height(skeleton: Skeleton, body: Body | None = None) -> float:
    """How far the ankles are above the floor when the character stands: by its soles, its origin or its toes."""
    up = quat.rotate(quat.inverse(upright(skeleton)), UP)
    ankles = float(dot(middle(skeleton, "Foot"), up))
    if is_posed(skeleton):
        ankles = float((skeleton.rest[pair(skeleton, "Foot")] @ up).min())
        if body is not None and (soles := [sole for side in SIDES if (sole := posed_sole(skeleton, side, body))]):
            return min(sole.depth for sole in soles)
    elif body is not None and len(skin := skin_of(body, foot_joints(skeleton))):
        return ankles - float((skin @ up).min())
    if stands_on_origin(skeleton):
        return ankles
    if pair(skeleton, "Toes"):
        above_toes = float(dot(middle(skeleton, "Foot") - middle(skeleton, "Toes"), up))
        return max(0.0, above_toes) + USUAL_TOE_HEIGHT * leg_length(skeleton)
    return USUAL_ANKLE_HEIGHT * leg_length(skeleton)
