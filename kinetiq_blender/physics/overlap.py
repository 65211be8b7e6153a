"""Bake spring motion onto chosen chains of bones, or onto a VRM's spring bones."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..edit.declaration import Edited
from ..edit.scope import EditScope
from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import EPSILON, LEVEL, UP, Array, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import joint_path
from ..motion.resample import interpolate, sample
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..refine.contact_points import owners_of
from ..refine.contacts import GRAVITY_M_S2
from ..refine.limbs import figure_for
from ..refine.loop_seam import is_cycle, with_context
from ..rigs.extras import extra_joints
from ..rigs.reparent import from_places, places_of
from ..rigs.roles import REQUIRED_ROLES
from .colliders import ALONG, body_capsules, clearances, probes
from .overlap_settings import OverlapSettings
from .spring_bones import SpringBones
from .springs import RATE, Capsules, Spring, simulate

_LOOSE = re.compile(r"hair|tail|braid|cape|cloak|coat|skirt|dress|scarf|ribbon|antenna", re.IGNORECASE)
_SHORTEST_M, _GAP_M = 0.005, 0.01
_STIFFEST = 0.8  # of the radians that a swing may go through in a step
_SETTLING_S, _CYCLE_SETTLING_S = 1.5, 4.0
_FEWEST_SHARED = 4


def overlap(clip: Clip, body: Body | None, settings: OverlapSettings, scope: EditScope) -> Edited:
    skeleton, size = clip.skeleton, figure_for(clip, body).size
    joints = _chains(skeleton, scope.joints if settings.parts or settings.selected is not None else None)
    skins = _skins(skeleton, body, joints)
    tails = {joint: _tail(skeleton, joint, skins[joint], body is not None) for joint in joints}
    tails = {joint: tail for joint, tail in tails.items() if length(tail) > _SHORTEST_M * size}
    if not tails:
        name = skeleton.names[joints[0]]
        raise KinetiqError(f"Bone '{name}' has no skin and no bone below it, so nothing would swing. Choose another.")
    capsules, springs = body_capsules(skeleton, body), []
    weight = -settings.droop * GRAVITY_M_S2 * size / RATE**2 * UP
    for joint, tail in tails.items():
        # A chain bends at each of its joints, so each is stiffer where there are more.
        links = max(len(tails.keys() & {end, *skeleton.ancestors(end)}) for end in skeleton.subtree(joint))
        rate = min(2 * np.pi * settings.frequency_hz * np.sqrt(links) / RATE, _STIFFEST)
        drag, damping = 1 - np.exp(-np.array([settings.drag / RATE, 2 * settings.damping * rate]))
        aside, radius = probes(skins[joint], tail)
        points, radius = skeleton.rest[joint] + np.outer(ALONG, tail) + aside, radius + _GAP_M * size
        shape = radius, ALONG, aside, clearances(skeleton, capsules, points, radius, joints)
        # The rest pose already hangs as it should, so gravity counts only as far as the bone has turned from it.
        pull = rate**2 * float(length(tail))
        springs.append(Spring(joint, tail, pull, weight, -weight, drag * (1 - damping), damping, -1, *shape))
    return _baked(clip, body, springs, capsules, scope), ()


def bake_spring_bones(clip: Clip, body: Body | None, given: SpringBones, scope: EditScope) -> Edited:
    """They keep out of the file's colliders, and out of the body too."""
    skeleton = clip.skeleton
    joints = {name: joint for joint, name in enumerate(skeleton.names)}
    found = {joints[each.bone]: each for each in reversed(given.springs) if each.bone in joints}
    found = {joint: each for joint, each in found.items() if joint not in skeleton.role_carriers}
    shared = {name: place for name, place in given.bones if name in joints}
    if not found or len(shared) < _FEWEST_SHARED:
        raise KinetiqError(
            f"This rig lacks the VRM's spring bones, such as '{given.springs[0].bone}'. Choose this character's VRM."
        )
    linear, scale = _similarity(np.array(list(shared.values())), skeleton.rest[[joints[name] for name in shared]])

    def offset(bone: str, place: tuple[float, float, float]) -> Array:
        return linear @ np.subtract(place, shared[bone])

    own = {number: each for number, each in enumerate(given.colliders) if each.bone in shared}
    rows = [(joints[bone], offset(bone, a), offset(bone, b), scale * radius) for bone, a, b, radius in own.values()]
    filling, springs = body_capsules(skeleton, body), []
    capsules = Capsules(*map(np.array, zip(*zip(*filling, strict=True), *rows, strict=True)))
    for joint, each in found.items():
        tail, radius = offset(each.bone, each.tail), scale * each.hit_radius
        points, listed = skeleton.rest[joint] + np.outer(ALONG, tail), np.zeros((len(ALONG), len(own)))
        listed[0] = [(radius + scale * one.radius) * (number in each.colliders) for number, one in own.items()]
        apart = np.hstack([clearances(skeleton, filling, points, radius, found), listed])
        forces = scale * each.stiffness / RATE, linear @ each.gravity / RATE, np.zeros(3), each.drag, 0.0
        shape = radius, ALONG, np.zeros((len(ALONG), 3)), apart
        springs.append(Spring(joint, tail, *forces, joints.get(each.centre, -1), *shape))
    missing = [each.bone for each in given.springs if each.bone not in joints]
    notes = [f"This rig lacks {len(missing)} of the spring bones, such as '{name}'." for name in missing[:1]]
    return _baked(clip, body, springs, capsules, scope), notes


def _chains(skeleton: Skeleton, chosen: Array | None) -> list[int]:
    """The chosen bones with all below them."""
    tops: list[int] = np.flatnonzero(chosen).tolist() if chosen is not None else []
    if chosen is None and not (
        tops := [each for each in extra_joints(skeleton) if _LOOSE.search(skeleton.names[each])]
    ):
        raise KinetiqError("No bone is named as hair, a tail or clothes. Name or select the first bone of each chain.")
    joints = sorted({joint for top in tops for joint in skeleton.subtree(top)})
    if standing := [joint for joint in joints if joint in {skeleton.roles[role] for role in REQUIRED_ROLES}]:
        raise KinetiqError(
            f"Bone '{skeleton.names[standing[0]]}' carries the body, so it cannot swing. Choose a tail, hair or a cape."
        )
    return joints


def _skins(skeleton: Skeleton, body: Body | None, joints: Sequence[int]) -> dict[int, Array]:
    """Each joint's vertices, as offsets from it."""
    vertices, owners = (
        (body.vertices, owners_of(body.joints, body.weights)) if body else (np.zeros((0, 3)), np.zeros(0))
    )
    return {joint: vertices[owners == joint] - skeleton.rest[joint] for joint in joints}


def _tail(skeleton: Skeleton, joint: int, skin: Array, has_mesh: bool) -> Array:
    """Amid the joint's children, or at the end of its skin. With no mesh, a last bone carries straight on."""
    if children := list(skeleton.children[joint]):
        return skeleton.offsets[children].mean(axis=0)
    if len(skin):
        return unit(skin.mean(axis=0)) * (skin @ unit(skin.mean(axis=0))).max()
    return skeleton.end_sites.get(joint, skeleton.offsets[joint]) * (not has_mesh)


def _similarity(points: Array, onto: Array) -> tuple[Array, float]:
    """The turn and scale, as one matrix, that best lay one set of points on another; and that scale."""
    points, onto = points - points.mean(axis=0), onto - onto.mean(axis=0)
    left, _, right = np.linalg.svd(onto.T @ points)
    scale = float(np.linalg.norm(onto) / max(float(np.linalg.norm(points)), EPSILON))
    return scale * left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right, scale


def _baked(clip: Clip, body: Body | None, springs: Sequence[Spring], capsules: Capsules, scope: EditScope) -> Clip:
    """The springs settle before the first frame: in a cycle through earlier laps, and otherwise in its first pose."""
    plain = replace(clip, curves={}, contacts={})
    loops = clip.frames > 2 and is_cycle(figure_for(clip, body), clip)
    if loops:
        long, lead = with_context(plain, _CYCLE_SETTLING_S)
    else:
        long, lead = _with_lead_in(plain, round(_SETTLING_S * clip.fps)), round(_SETTLING_S * clip.fps)
    # A cycle is a whole number of steps, or its laps would differ.
    step = (clip.frames - 1) / max(round(clip.seconds * RATE), 1) if loops else clip.fps / RATE
    earlier = int(lead / step)
    steps = sample(long, lead + step * np.arange(-earlier, (clip.frames - 1) / step + 2))
    joints, swung = [each.joint for each in springs], simulate(steps, springs, capsules, scope.passes.ground)
    swings = quat.to_rotvec(quat.multiply(quat.inverse(steps.rotations[:, joints]), swung.rotations[:, joints]))
    swings = interpolate(swings, earlier + np.arange(clip.frames) / step)
    if loops:
        swings += np.linspace(0, 1, clip.frames)[:, None, None] * (swings[0] - swings[-1])
    rotations = clip.rotations.copy()
    rotations[:, joints] = quat.multiply(rotations[:, joints], quat.from_rotvec(swings * scope.weights[:, None, None]))
    return replace(clip, rotations=rotations)


def _with_lead_in(clip: Clip, frames: int) -> Clip:
    """The first pose, arriving at the speed at which the clip sets off."""
    hips = joint_path(clip, clip.skeleton.roles["hips"])
    at = np.arange(-frames, clip.frames)
    places = places_of(clip)[np.maximum(at, 0)]
    roots = np.flatnonzero(np.array(clip.skeleton.parents) < 0)
    places[:, roots] += np.minimum(at, 0)[:, None, None] * (hips[min(1, clip.frames - 1)] - hips[0]) * LEVEL
    return from_places(clip, clip.rotations[np.maximum(at, 0)], places)
