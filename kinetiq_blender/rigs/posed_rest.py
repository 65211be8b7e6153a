"""Taking an action pose out of a trunk, head and toes, by their left-right symmetry and their bones' own axes.

Each function changes `turns`, the world rotations (joints, 4) of an anatomical skeleton, in place.
"""

from itertools import pairwise

import numpy as np

from ..motion import quat
from ..motion.arrays import LEFT, UP, Array, dot, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import local_rotations, world_positions
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from .own_axes import ALONG_AXIS_RAD, SAME_AXES_RAD, rest_axes, squared, turn_to
from .roles import SPINE
from .stance import pair, skin_of, upright
from .tree import coincide, fork, lineage

# A trunk may be modelled to lean forwards or back by this much.
USUAL_LEAN_RAD = np.radians(10)
ITERATIONS = 4
# A plane is the head's own if the skin's mirror image misses it by less than this share of what it does in the chest's.
CLEARLY_BETTER = 0.5
FURTHEST_HEAD_TURN = np.cos(np.radians(60))
MOST_POINTS = 2000
POINTS_MIRRORED = 200
BENT_TOES_RAD = np.radians(10)

_MIRROR = np.array([-1.0, 1.0, 1.0])


def turn_branch(skeleton: Skeleton, turns: Array, joint: int, turn: Array) -> None:
    """Add a turn to the world rotations of a joint and all it carries."""
    carried = skeleton.subtree(joint)
    turns[carried] = quat.multiply(turn, turns[carried])


def positions_of(skeleton: Skeleton, turns: Array) -> Array:
    """(joints, 3) relative to the hips."""
    return world_positions(Clip(skeleton, 1.0, local_rotations(skeleton, turns)[None], np.zeros((1, 3))))[0]


def square_shoulders(skeleton: Skeleton, turns: Array, spine: list[int], ends: list[int]) -> None:
    """Twist the spine evenly until the line between a left and a right joint faces +Z."""
    x, _, z = np.subtract(*positions_of(skeleton, turns)[ends])
    for joint in spine:
        turn_branch(skeleton, turns, joint, quat.from_heading(np.arctan2(z, x) / len(spine)))


def straighten_trunk(skeleton: Skeleton, turns: Array, body: Body | None) -> None:
    """Symmetry shows twist and side bend exactly. A forward bend is taken out evenly, which keeps the spine's curve."""
    roles, arms = skeleton.roles, pair(skeleton, "UpperArm")
    column = lineage(skeleton, next(roles[role] for role in SPINE[::-1] if role in roles))
    chest = fork(skeleton, *arms) if arms else None
    if chest not in column[1:]:
        return
    clavicles = pair(skeleton, "Shoulder")
    ends = clavicles if clavicles and not coincide(skeleton, *clavicles) else arms
    top = column.index(chest)
    spine, neck = column[1 : top + 1], column[top + 1 : top + 2] or arms
    is_bent = abs(_lean(skeleton, turns, neck)) > USUAL_LEAN_RAD
    for _ in range(ITERATIONS):
        square_shoulders(skeleton, turns, spine, ends)
        bend = quat.from_axis_angle(LEFT, -_lean(skeleton, turns, neck) / len(spine) if is_bent else 0.0)
        for joint in spine:
            turn_branch(skeleton, turns, joint, bend)
        _centre(skeleton, turns, spine)
        turn_branch(skeleton, turns, chest, quat.between(np.subtract(*positions_of(skeleton, turns)[ends]), LEFT))
    _centre(skeleton, turns, column[top + 1 :])
    if clavicles:
        _even_clavicles(skeleton, turns, clavicles, arms)
    if "head" in roles:
        _level_head(skeleton, turns, roles["head"])
        if body is not None:
            _face_forward(skeleton, turns, roles["head"], body)


def flatten_toes(skeleton: Skeleton, turns: Array, toes: int) -> None:
    """For a foot that is flat and points along +Z. Riggers lay the toes' bone about level."""
    if (axes := rest_axes(skeleton)) is None:
        return
    signed = np.vstack([np.eye(3), -np.eye(3)])
    _, rises, reaches = quat.rotate(quat.multiply(turns[toes], axes[toes]), signed).T
    # Where the foot lies along one of its own axes, the toes lie along the same one of theirs.
    on_foot = signed @ quat.rotate(quat.inverse(axes[skeleton.parents[toes]]), unit(skeleton.offsets[toes]))
    is_alike = on_foot.max() > np.cos(ALONG_AXIS_RAD) and reaches[on_foot.argmax()] > np.cos(SAME_AXES_RAD)
    along = (on_foot if is_alike else reaches).argmax()
    if abs(bend := np.arctan2(rises[along], reaches[along])) > BENT_TOES_RAD:
        turn_branch(skeleton, turns, toes, quat.from_axis_angle(LEFT, bend))


def _lean(skeleton: Skeleton, turns: Array, top: list[int]) -> float:
    positions = positions_of(skeleton, turns)
    _, y, z = positions[top].mean(axis=0) - positions[pair(skeleton, "UpperLeg")].mean(axis=0)
    return float(np.arctan2(z, y))


def _centre(skeleton: Skeleton, turns: Array, chain: list[int]) -> None:
    for joint, above in pairwise(chain):
        bone = quat.rotate(turns[joint], skeleton.offsets[above])
        turn_branch(skeleton, turns, joint, quat.between(bone, bone + bone * _MIRROR))


def _even_clavicles(skeleton: Skeleton, turns: Array, clavicles: list[int], arms: list[int]) -> None:
    left, right = quat.rotate(turns[clavicles], skeleton.rest[arms] - skeleton.rest[clavicles])
    turn_branch(skeleton, turns, clavicles[0], quat.between(left, left + right * _MIRROR))
    turn_branch(skeleton, turns, clavicles[1], quat.between(right, right + left * _MIRROR))


def _level_head(skeleton: Skeleton, turns: Array, head: int) -> None:
    """Its own axes show how far it nods. Without them it is taken to be level, as people keep it when they lean."""
    if (axes := rest_axes(skeleton)) is not None:
        chest = skeleton.parents[skeleton.roles.get("neck", head)]
        own, chests = quat.multiply(turns[[head, chest]], axes[[head, chest]])
        turn_branch(skeleton, turns, head, turn_to(own, squared(chests)))
    else:
        up = quat.rotate(turns[head], quat.rotate(quat.inverse(upright(skeleton)), UP))
        turn_branch(skeleton, turns, head, quat.between(up, UP))


def _face_forward(skeleton: Skeleton, turns: Array, head: int, body: Body) -> None:
    """The normal of a symmetric shape's mirror plane is one of its principal axes."""
    points = quat.rotate(turns[head], skin_of(body, skeleton.subtree(head)) - skeleton.rest[head])
    if not len(points):
        return
    axes = np.linalg.eigh(points.T @ points)[1].T
    normal = axes[np.abs(axes[:, 0]).argmax()]
    if abs(normal[0]) > FURTHEST_HEAD_TURN and _asymmetry(points, normal) < CLEARLY_BETTER * _asymmetry(points, LEFT):
        turn_branch(skeleton, turns, head, quat.between(unit(normal * normal[0]), LEFT))


def _asymmetry(points: Array, normal: Array) -> float:
    some, others = (points[:: 1 + len(points) // most] for most in (POINTS_MIRRORED, MOST_POINTS))
    mirrored = some - 2 * dot(some, normal)[:, None] * normal
    return float(length(mirrored[:, None] - others).min(axis=1).mean())
