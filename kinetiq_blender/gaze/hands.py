"""Hands that touch something stay on it while the spine and the head turn."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, dot, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose
from ..motion.signals import envelope, smoothstep, without_short
from ..refine.limbs import figure_for
from ..solve.two_bone_ik import Limb, bones, reach, turn
from .face import Face

# Lengths are the standard figure's.
_STEADY_M_S, _STEADY_S = 0.15, 0.3
_PALM_M = 0.08
_ON_THE_HEAD_M, _ON_THE_CHEST_M = 0.07, 0.24
_HANGING = 0.85  # of the arm's length, straight down
_STRAIGHTEST = 0.995
_RELEASE_S = 0.3


class HeldHand(NamedTuple):
    """Weights (frames,) for how far it stays in the world, and how far on the head. Otherwise the chest carries it.

    The elbow bends for it only as far as it `touches` something; a free arm just swings back. Where it is `firm`, the
    spine gives way sooner than the hand.
    """

    limb: Limb
    in_world: Array
    on_head: Array
    touches: Array
    firm: Array


def held_hands(clip: Clip, face: Face, pose: Pose, pinned: Mapping[int, Array]) -> list[HeldHand]:
    """The scene is unknown, so a hand touches something if it is planted, pinned, or steady against a body or room."""
    hands, found = figure_for(clip, face.body, pose).hands if clip.frames > 1 else (), []
    for hand in hands:
        limb, (upper, lower) = hand.limb, bones(pose, hand.limb)
        wrist = pose.positions[:, limb.end]
        palm = wrist + _PALM_M * face.scale * unit(lower)
        on_hips, on_chest, on_head = (
            quat.rotate(quat.inverse(face.facing(pose, joint)), palm - pose.positions[:, joint])
            for joint in (clip.skeleton.roles["hips"], face.chest, face.head)
        )
        fixed = hand.stance(clip.contacts, clip.frames)
        for joint in set(pinned).intersection(limb.joints.tolist()):
            fixed = fixed | pinned[joint]
        at_head = length(on_head - np.clip(on_head, *face.skull)) < _ON_THE_HEAD_M * face.scale
        at_head &= _is_steady(on_head, face, clip.fps) & ~fixed
        steady = (_is_steady(wrist, face, clip.fps) | _is_steady(on_hips, face, clip.fps)) & ~at_head
        at_chest = length(on_chest) < _ON_THE_CHEST_M * face.scale
        at_chest &= _is_steady(on_chest, face, clip.fps)
        hangs = -(upper + lower)[:, 1] > _HANGING * (length(upper) + length(lower))
        found.append((limb, fixed, steady, at_chest, at_head, hangs))
    # Two hands on one thing stay together, though one of them is at the chest.
    either_held = np.any([fixed | (steady & ~at_chest & ~hangs) for _, fixed, steady, at_chest, _, hangs in found], 0)
    held = []
    for limb, fixed, steady, at_chest, at_head, hangs in found:
        stays = fixed | (steady & (~at_chest | either_held))
        carried = at_head | (at_chest & ~stays)
        staying, on_head, on_body = (
            envelope(flags.astype(float), _RELEASE_S * clip.fps) for flags in (stays, at_head, carried)
        )
        in_world, on_head = 1 - on_body * (1 - staying), on_head * (1 - staying)
        held.append(HeldHand(limb, in_world, on_head, np.maximum(staying, on_head), fixed | (stays & ~hangs)))
    return held


def _is_steady(points: Array, face: Face, fps: float) -> Array:
    slow = length(np.gradient(points, axis=0)) * fps < _STEADY_M_S * face.scale
    return without_short(np.pad(slow, 1), min(_STEADY_S * fps, len(slow)))[1:-1]


def share_in_reach(hand: HeldHand, pose: Pose, shoulder: Array, fps: float) -> Array:
    """How much of a turn of the spine, which would bring the shoulder to these places, leaves the hand in reach."""
    upper, lower = bones(pose, hand.limb)
    span, shift = upper + lower, shoulder - pose.positions[:, hand.limb.upper]
    spare = np.maximum((_STRAIGHTEST * (length(upper) + length(lower))) ** 2 - dot(span, span), 0.0)
    along, squared = dot(span, shift), dot(shift, shift) + EPSILON
    share = (along + np.sqrt(along**2 + squared * spare)) / squared
    too_far = np.where(hand.firm, 1 - np.minimum(share, 1.0), 0.0) * smoothstep(length(shift), 0.0, 0.002)
    return 1 - envelope(too_far, _RELEASE_S * fps)


def put_back(hand: HeldHand, face: Face, pose: Pose, was: Pose, changed: Array) -> None:
    """In place, on the frames that have `changed`."""
    limb, head = hand.limb, face.head
    if not (frames := np.flatnonzero(changed & (hand.in_world + hand.on_head > 0))).size:
        return
    now, was = pose.at(frames), was.at(frames)
    head_turn = quat.multiply(now.rotations[:, head], quat.inverse(was.rotations[:, head]))
    on_head = now.positions[:, head] + quat.rotate(head_turn, was.positions[:, limb.end] - was.positions[:, head])
    place, rotation = now.positions[:, limb.end].copy(), now.rotations[:, limb.end].copy()
    for weights, goal, goal_rotation in (
        (hand.on_head[frames], on_head, quat.multiply(head_turn, was.rotations[:, limb.end])),
        (hand.in_world[frames], was.positions[:, limb.end], was.rotations[:, limb.end]),
    ):
        place, rotation = place + weights[:, None] * (goal - place), quat.slerp(rotation, goal_rotation, weights)
    shoulder = now.positions[:, limb.upper]
    swung = shoulder + unit(place - shoulder) * length(now.positions[:, limb.end] - shoulder)[:, None]
    reach(now, limb, swung + hand.touches[frames, None] * (place - swung))
    turn(now, limb.end_joints, limb.end, quat.multiply(rotation, quat.inverse(now.rotations[:, limb.end])))
    pose.rotations[frames], pose.positions[frames] = now
