"""Motion for a figure with no knees, elbows or waist, from that of a stand-in which has them.

A leg points from the hip to the stand-in's foot. It cannot bend, so it slides up into the trunk, and stands on
whichever edge of its sole is lowest. A pose that bends none of the stand-in's joints stays as it is.
"""

from dataclasses import replace

import numpy as np

from ..body.character import Character, bone_tails
from ..motion import quat
from ..motion.arrays import UP, Array, dot
from ..motion.clip import Clip
from ..motion.filters import gaussian, smoothstep
from ..motion.kinematics import Pose, clip_from_world, with_pose, world_pose
from ..motion.skeleton import Skeleton
from ..rigs.platforms import Platform
from ..rigs.roles import ARM, LEG, SIDES, sided
from ..rigs.tree import regrown

# As a foot rises through these heights its leg slides back out of the trunk, but for this share.
LIFTED_M = (0.02, 0.16)
TUCKED_SHARE = 0.4
# The weight passes from one edge of a sole to the other within about this slope.
ROCKING_SLOPE = 0.03
SINK_SMOOTHING_S = 0.06


def stiffened(clip: Clip, rig: Platform) -> Clip:
    """The clip, on the rig's skeleton, with each stand-in joint at rest."""
    skeleton, bent = rig.skeleton, world_pose(clip)
    stiff = Pose(bent.rotations.copy(), bent.positions.copy())
    hips, chest, head = (skeleton.roles[role] for role in ("hips", "chest", "head"))
    midway = quat.slerp(bent.rotations[:, hips], bent.rotations[:, chest], 0.5)
    _place(skeleton, stiff, [hips, chest], _aimed(skeleton, bent, hips, head, midway), bent.positions[:, hips])
    stiff.positions[:, head] = _hinge(skeleton, bent, stiff, head)
    gaps = []
    for side in SIDES:
        arm = [skeleton.roles[role] for role in sided(side, ARM[1:])]
        turn = _aimed(skeleton, bent, arm[0], arm[-1], bent.rotations[:, arm[0]])
        _place(skeleton, stiff, arm, turn, _hinge(skeleton, bent, stiff, arm[0]))
        gaps.append(_stand(rig, bent, stiff, [skeleton.roles[role] for role in sided(side, LEG[:3])]))
    # On tiptoe the stand-in's leg is the longer, and the trunk comes down to meet the rigid one.
    legs = [joint for side in SIDES for joint in skeleton.subtree(skeleton.roles[f"{side}UpperLeg"])]
    trunk = [joint for joint in skeleton.subtree(hips) if joint not in legs]
    sink = np.maximum(gaussian(np.maximum(np.max(gaps, axis=0), 0.0), SINK_SMOOTHING_S * clip.fps), 0.0)
    if clip.loop == (0, clip.frames - 1):
        sink[-1] = sink[0]
    stiff.positions[:, trunk] -= sink[:, None, None] * UP
    return with_pose(clip, stiff)


def without_stand_ins(clip: Clip, character: Character, stand_ins: tuple[int, ...]) -> tuple[Clip, Character]:
    """A stiffened clip and its character, with only the joints that the platform has."""
    old = character.skeleton
    owners = list(range(len(old)))
    tails = bone_tails(character).copy()
    for joint in stand_ins:
        owners[joint] = owners[old.parents[joint]]
        tails[owners[joint]] = tails[joint]
    parents = {joint: owners[parent] if parent >= 0 else -1 for joint, parent in enumerate(old.parents)}
    skeleton, kept = regrown(old, {joint: parent for joint, parent in parents.items() if joint not in stand_ins})
    body = character.body
    if body is not None:
        body = replace(body, joints=np.array([kept.index(owner) for owner in owners])[body.joints])
    pose = world_pose(clip)
    fewer = clip_from_world(skeleton, clip.fps, Pose(pose.rotations[:, kept], pose.positions[:, kept]))
    return replace(fewer, loop=clip.loop), replace(character, skeleton=skeleton, body=body, tails=tails[kept])


def _aimed(skeleton: Skeleton, pose: Pose, start: int, end: int, turn: Array) -> Array:
    """The rotations nearest to `turn` that point a straight limb from one posed joint at another."""
    straight = quat.rotate(turn, skeleton.rest[end] - skeleton.rest[start])
    return quat.multiply(quat.between(straight, pose.positions[:, end] - pose.positions[:, start]), turn)


def _hinge(skeleton: Skeleton, bent: Pose, stiff: Pose, joint: int) -> Array:
    """Where a joint is once the part that it hangs from has been stiffened."""
    parent = skeleton.parents[joint]
    turn = quat.multiply(stiff.rotations[:, parent], quat.inverse(bent.rotations[:, parent]))
    return stiff.positions[:, parent] + quat.rotate(turn, bent.positions[:, joint] - bent.positions[:, parent])


def _place(skeleton: Skeleton, pose: Pose, joints: list[int], turn: Array, start: Array) -> None:
    pose.rotations[:, joints] = turn[:, None]
    offsets = skeleton.rest[joints] - skeleton.rest[joints[0]]
    pose.positions[:, joints] = start[:, None] + quat.rotate(turn[:, None], offsets)


def _stand(rig: Platform, bent: Pose, stiff: Pose, leg: list[int]) -> Array:
    """Place a leg, and return how far (frames,) its top falls short of the hip."""
    skeleton, hip, foot = rig.skeleton, leg[0], leg[-1]
    centre, size = rig.boxes[foot]
    sole, half = centre - size * UP / 2, size * (0.5, 0.0, 0.5)
    flat = bent.rotations[:, foot]
    turn = _aimed(skeleton, bent, hip, foot, flat)

    def lowest(rotations: Array, origin: Array, joint: int) -> Array:
        reach = np.abs(quat.rotate(quat.inverse(rotations), UP)) @ half
        return (origin + quat.rotate(rotations, sole - skeleton.rest[joint]))[:, 1] - reach

    edge = sole - half * np.tanh(quat.rotate(quat.inverse(turn), UP) / ROCKING_SLOPE)
    footprint = bent.positions[:, foot] + quat.rotate(flat, edge - skeleton.rest[foot])
    planted = footprint - quat.rotate(turn, edge - skeleton.rest[hip])
    height = lowest(flat, bent.positions[:, foot], foot)
    planted[:, 1] += height - lowest(turn, planted, hip)

    hinge = _hinge(skeleton, bent, stiff, hip)
    held = 1 - (1 - TUCKED_SHARE) * smoothstep(height, *LIFTED_M)
    top = hinge + held[:, None] * (planted - hinge)
    top[:, 1] += np.maximum(np.minimum(height, TUCKED_SHARE * height) - lowest(turn, top, hip), 0.0)
    _place(skeleton, stiff, leg, turn, top)
    return dot(hinge - top, quat.rotate(turn, UP))
