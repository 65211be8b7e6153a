"""The mannequin's surface on any humanoid skeleton, for motion that comes with no mesh."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...motion import quat
from ...motion.arrays import EPSILON, UP, Array, length
from ...motion.skeleton import Skeleton
from ...motion.surface import Body
from ...rigs.roles import ARM, LEG, PARENT_ROLE, SIDES, SPINE, sided
from ...rigs.stance import ankle_height, leg_length, pair
from ..transport import matched
from .build import mannequin

# How much wider or narrower than the mannequin's the trunk may be made to meet the shoulders and hips.
TRUNK_WIDTHS = (0.8, 1.25)
# The same for the height of a foot under its ankle, and for its length.
FOOT_SIZES = (0.4, 1.6)


@lru_cache(maxsize=4)
def fitted_mannequin(skeleton: Skeleton) -> Body:
    """Limbs run from joint to joint, and girth goes with overall size. The skeleton must be mapped and standing.

    A piece whose role the skeleton lacks rides on the one above it. An arm that it lacks altogether is left off.
    """
    figure = mannequin()
    own, body = figure.skeleton, figure.body
    assert body is not None
    stood = matched(skeleton, None)
    places = {role: stood.positions[0, joint] for role, joint in skeleton.roles.items()}
    size = _size(skeleton, places) / _size(own, {role: own.rest[joint] for role, joint in own.roles.items()}, places)
    roles = {joint: role for role, joint in own.roles.items()}

    # Each of the mannequin's joints takes its vertices into the skeleton's matching pose, and from there to rest.
    fitted = np.zeros((*body.joints.shape, 3))
    carriers = np.zeros(body.joints.shape, int)
    for joint, role in roles.items():
        vertices, slots = np.nonzero(body.joints == joint)
        if role in SPINE[:-2] or role.endswith(ARM[0]):
            points = _on_trunk(own, places, size, body.vertices[vertices])
        else:
            points = _on_bone(own, skeleton, places, size, role, body.vertices[vertices])
        carrier = skeleton.roles[_present(role, places)]
        if role in SPINE[1:-2]:
            carrier = _spine_joint(own, skeleton, stood.positions[0], places, size, role)
        turn = quat.inverse(stood.rotations[0, carrier])
        fitted[vertices, slots] = skeleton.rest[carrier] + quat.rotate(turn, points - stood.positions[0, carrier])
        carriers[vertices, slots] = carrier

    armless = [own.roles[role] for side in SIDES if (role := f"{side}UpperArm") not in places]
    is_kept = ~np.isin(body.joints[:, 0], [joint for arm in armless for joint in own.subtree(arm)])
    triangles = body.triangles[is_kept[body.triangles].all(axis=1)]
    return replace(body, vertices=np.einsum("vk,vkx->vx", body.weights, fitted), triangles=triangles, joints=carriers)


def _present(role: str, places: dict[str, Array]) -> str:
    """The role, or the nearest above it that the skeleton has."""
    while role not in places:
        role = PARENT_ROLE[role] or "hips"
    return role


def _middle(places: dict[str, Array], part: str) -> Array:
    return (places[f"left{part}"] + places[f"right{part}"]) / 2


def _has_arms(places: dict[str, Array]) -> bool:
    return all(f"{side}UpperArm" in places for side in SIDES)


def _size(skeleton: Skeleton, places: dict[str, Array], other: dict[str, Array] | None = None) -> float:
    """From the ankles to the shoulders, or to the hips if either skeleton has no arms."""
    has_arms = _has_arms(places) and _has_arms(other or places)
    trunk = length(_middle(places, "UpperArm") - _middle(places, "UpperLeg")) if has_arms else 0.0
    return leg_length(skeleton) + float(trunk)


def _on_trunk(own: Skeleton, places: dict[str, Array], size: float, points: Array) -> Array:
    """Stretched from the hips to the shoulders, which are the same places on any rig, as the spine's joints are not."""
    was, now, widths = [], [], []
    for part in ("UpperLeg", "UpperArm") if _has_arms(places) else ("UpperLeg",):
        left, right = own.rest[pair(own, part)]
        was.append((left + right) / 2)
        now.append(_middle(places, part))
        width = length(places[f"left{part}"] - places[f"right{part}"]) / length(left - right)
        widths.append(np.clip(width / size, *TRUNK_WIDTHS))
    levels = [place[1] for place in was]

    def between(values: list[Array]) -> Array:
        return np.stack([np.interp(points[:, 1], levels, column) for column in np.array(values).T], axis=-1)

    return between(now) + size * (points - between(was)) * between([np.array([width, 1, 1]) for width in widths])


def _spine_joint(
    own: Skeleton, skeleton: Skeleton, stood: Array, places: dict[str, Array], size: float, role: str
) -> int:
    """The joint of the skeleton's spine whose bone lies where the mannequin's does."""
    middle = (own.rest[own.roles[role]] + own.rest[own.roles[SPINE[SPINE.index(role) + 1]]]) / 2
    height = _on_trunk(own, places, size, middle[None])[0, 1]
    column = [skeleton.roles[each] for each in SPINE[:-2] if each in places]
    return next((joint for joint in column[::-1] if stood[joint, 1] <= height), column[0])


def _on_bone(
    own: Skeleton, skeleton: Skeleton, places: dict[str, Array], size: float, role: str, points: Array
) -> Array:
    if role in SPINE:
        return _on_head(own, places, size, points)
    side = next(side for side in SIDES if role.startswith(side))
    chain = sided(side, LEG if role in sided(side, LEG) else ARM)
    if role in chain[2:] and chain[0].endswith(LEG[0]):
        return _on_foot(own, skeleton, places, size, chain[2:], points)
    # Fingers keep the mannequin's shape about its wrist, as a capture's own are often mere stubs.
    anchor = _present(role if role in chain else chain[-1], places)
    start = own.rest[own.roles[anchor]]
    away = size * (points - start)
    if anchor in chain[:-1] and (following := chain[chain.index(anchor) + 1]) in places:
        was, now = size * (own.rest[own.roles[following]] - start), places[following] - places[anchor]
        away += np.clip(away @ was / (was @ was + EPSILON), 0, 1)[:, None] * (now - was)
    return places[anchor] + away


def _on_head(own: Skeleton, places: dict[str, Array], size: float, points: Array) -> Array:
    """Over the trunk. Riggers put the head's joint anywhere from the collar to the eyes, so it only nudges the head."""
    joint = own.rest[own.roles["head"]]
    fitted = _on_trunk(own, places, size, points * (0, 1, 1)) + size * points * (1, 0, 0)
    if "head" not in places:
        return fitted
    neck = own.rest[own.roles["neck"]]
    room = size * (joint - neck)[1] / 2
    nudge = np.clip(places["head"] - _on_trunk(own, places, size, joint[None])[0], -room, room)
    return fitted + np.clip((points - neck) @ UP / (joint - neck)[1] * 2, 0, 1)[:, None] * nudge


def _on_foot(
    own: Skeleton, skeleton: Skeleton, places: dict[str, Array], size: float, roles: tuple[str, ...], points: Array
) -> Array:
    """With its sole on the skeleton's floor, and its ball under the toes' joint."""
    ankle, ball = (own.rest[own.roles[role]] for role in roles)
    long = (places[roles[1]] - places[roles[0]])[2] / (ball - ankle)[2] if roles[1] in places else size
    scales = np.clip(np.array([size, ankle_height(skeleton) / ankle[1], long]) / size, *FOOT_SIZES) * size
    return places[roles[0]] + (points - ankle) * scales
