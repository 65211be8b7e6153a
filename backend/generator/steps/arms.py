"""An arm put into a written pose."""

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import UP, Array, cross, dot, length, unit
from kinetiq_blender.motion.kinematics import Pose
from kinetiq_blender.plan.types import Step
from kinetiq_blender.rigs.roles import SIDES

from ..skeleton import SKELETON
from .poses import Arm, WrittenPose, leading_side, named_side, sign_of, written_poses

ARM_PARTS = ("Shoulder", "UpperArm", "LowerArm", "Hand")
_SHOULDER, _ELBOW, _WRIST = (SKELETON.rest[SKELETON.roles[f"left{part}"]] for part in ARM_PARTS[1:])
_UPPER_M, _LOWER_M = float(length(_ELBOW - _SHOULDER)), float(length(_WRIST - _ELBOW))
# An elbow is never locked straight.
_REACH_M = 0.99 * (_UPPER_M + _LOWER_M)
# The collarbone follows a raised or forward arm by this share of its swing.
_COLLAR_SHARE = 0.16
ELEVATIONS_DEG = {"floor": -60, "knee": -55, "waist": -35, "chest": -3, "head": 22, "overhead": 80}


def arms_of(step: Step, pose: WrittenPose) -> dict[str, Arm]:
    if pose.arm is None:
        return {}
    side, named = leading_side(step, pose), named_side(step)
    arms, other = {side: pose.arm}, SIDES[side == "left"]
    if pose.other and not (pose.one_handed and named in SIDES):
        arms[other] = pose.other
    elif not pose.other and (named in ("both", "alternate") or (pose.both and not named)):
        arms[other] = pose.arm
    return {each: _aimed(arm, step, each, len(arms) > 1) for each, arm in arms.items()} if pose.aimed else arms


def _aimed(arm: Arm, step: Step, side: str, mirrored: bool) -> Arm:
    if step.direction_deg is None and not step.height:
        return arm
    way = step.direction_deg or 0
    outward, up = (
        np.radians(abs(way) if mirrored else way * sign_of(side)),
        np.radians(ELEVATIONS_DEG.get(step.height, 0)),
    )
    outward = np.clip(outward, -1.0, 2.2) if abs(way) < 160 else 2.2
    along = np.array([np.sin(outward) * np.cos(up) + 0.08, np.sin(up), np.cos(outward) * np.cos(up)])
    if step.height == "overhead":
        return written_poses()["raise_arm"].arm or arm
    elbow = (0.6 * np.cos(outward), -1, -0.3 - np.sin(outward))
    return Arm(tuple(_SHOULDER + _REACH_M * unit(along)), elbow, tuple(along), (-0.3, -1, 0))


def arm_rotations(body: Pose, pose: WrittenPose, arm: Arm, side: str, shift: Array, tilt: Array) -> Array:
    """(frames, 4 joints, 4) against their parents. `shift` moves the wrist on each frame, and `tilt` the fingers."""
    mirror, roles = np.array([sign_of(side), 1.0, 1.0]), SKELETON.roles
    frame, origin = quat.identity(len(shift)), np.zeros(3)
    if pose.on != "floor":
        joint = roles.get(pose.on, roles.get(side + pose.on, 0))
        anchor = roles["neck"] if pose.on == "chest" else joint
        frame = quat.slerp(body.rotations[:, joint], frame, np.full(len(shift), pose.steady))
        origin = body.positions[:, anchor] - quat.rotate(frame, SKELETON.rest[anchor])
    target = origin + quat.rotate(frame, (arm.wrist + shift) * mirror)
    pole, fingers, palm = (
        quat.rotate(frame, unit(mirror * each)) for each in (arm.elbow, arm.fingers + tilt, arm.palm)
    )

    chest, collar, upper = body.rotations[:, roles["chest"]], roles[f"{side}Shoulder"], roles[f"{side}UpperArm"]
    outward = np.array([sign_of(side), 0.0, 0.0])
    towards = unit(quat.rotate(quat.inverse(chest), target - body.positions[:, upper]))
    shrug = quat.from_rotvec(_COLLAR_SHARE * cross(outward, towards * (1, 1.3, 1.6) + 0.35 * UP))
    collar_turn = quat.multiply(chest, shrug)
    shoulder = body.positions[:, collar] + quat.rotate(collar_turn, SKELETON.offsets[upper])

    along, span = unit(target - shoulder), np.clip(length(target - shoulder), 0.12, _REACH_M)
    bulge = unit(pole - along * dot(pole, along)[:, None])
    near = (_UPPER_M**2 - _LOWER_M**2 + span**2) / (2 * span)
    upper_bone = along * near[:, None] + bulge * np.sqrt(np.maximum(_UPPER_M**2 - near**2, 0))[:, None]
    lower_bone = along * span[:, None] - upper_bone
    # At rest the elbow points back and the palm down.
    hinge = sign_of(side) * cross(along, bulge)
    upper_turn, lower_turn = (_pointing(bone, hinge, side) for bone in (upper_bone, lower_bone))
    hand = _pointing(fingers, -palm, side)
    twist = quat.swing_twist(quat.multiply(quat.inverse(lower_turn), hand), outward)[1]
    lower_turn = quat.multiply(lower_turn, quat.slerp(quat.identity(len(hand)), twist, np.full(len(hand), 0.5)))
    chain = np.stack([chest, collar_turn, upper_turn, lower_turn, hand], axis=1)
    return quat.multiply(quat.inverse(chain[:, :-1]), chain[:, 1:])


def _pointing(bone: Array, top: Array, side: str) -> Array:
    """The rotation of an arm's bone that points along `bone`, with what was up at rest towards `top`."""
    return quat.from_six(np.concatenate([sign_of(side) * bone, top], axis=-1))
