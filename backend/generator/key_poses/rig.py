"""A control rig for the model's skeleton: hips, trunk and head by angles, and hands and feet by inverse kinematics.

poses.toml explains the controls. Each is an array (frames, values) here.
"""

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, LEFT, UP, Array, cross, dot, length, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, local_rotations, world_pose
from kinetiq_blender.motion.signals import envelope, gaussian
from kinetiq_blender.rigs.roles import SIDES

from ..skeleton import FPS, SKELETON

Controls = dict[str, Array]

JOINT = SKELETON.roles
SIGNS = dict(zip(SIDES, (1, -1), strict=True))
ARM, LEG = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
# For a left limb that reaches in the first direction from the trunk, the elbow or knee points in the second.
USUAL_BEND = {ARM: ((0.45, -0.35, 0.82), (0.45, -0.8, -0.5)), LEG: ((0.0, -0.7, 0.7), (0.1, 0.7, 0.7))}
_TO_BALL = SKELETON.offsets[JOINT["leftToes"]]
LONGEST_REACH, LEG_REACH_M = 0.995, 0.866
LOWEST_JOINT_M = 0.045
# How near the spine a wrist and an elbow may come.
WRIST_CLEARANCE_M, ELBOW_CLEARANCE_M = 0.14, 0.17
# The head keeps so much of its bearing and level as the trunk turns and bends.
GAZE_YAW, MOST_GAZE_YAW, GAZE_PITCH = 0.8, 65.0, 0.45
KNEE_FOLLOWS_FOOT, PALM_DOWN_DEGREES = 0.7, 70.0


def turned(angles: Array) -> Array:
    """From degrees of pitch, yaw, roll, and spin about the body's own length."""
    pitch, yaw, roll, spin = np.radians(angles).T
    turn = quat.multiply(quat.from_heading(yaw), quat.from_axis_angle(LEFT, pitch))
    return quat.multiply(turn, quat.multiply(quat.from_axis_angle(FORWARD, -roll), quat.from_heading(spin)))


def trunk_pose(controls: Controls) -> Pose:
    """The limbs are at rest."""
    pitch, yaw = (controls["pelvis"] + controls["chest"]).T[:2]
    head = controls["head"].copy()
    head[:, 0] -= GAZE_PITCH * pitch * np.maximum(np.cos(np.radians(pitch)), 0)
    head[:, 1] -= np.clip(GAZE_YAW * yaw, -MOST_GAZE_YAW, MOST_GAZE_YAW)
    rotations = quat.identity(len(head), len(SKELETON))
    rotations[:, JOINT["hips"]] = turned(controls["pelvis"])
    for roles, angles in ((("spine", "chest"), controls["chest"]), (("neck", "head"), head)):
        rotations[:, [JOINT[role] for role in roles]] = turned(angles / 2)[:, None]
    return world_pose(Clip(SKELETON, FPS, rotations, controls["hips"]))


def chest_frame(pose: Pose) -> tuple[Array, Array]:
    """The point between the shoulders, and the chest's rotation."""
    shoulders = pose.positions[:, [JOINT[f"{side}UpperArm"] for side in SIDES]]
    return shoulders.mean(axis=1), pose.rotations[:, JOINT["chest"]]


def posed(controls: Controls) -> Clip:
    """The hips give way where a foot would be out of reach, or a knee under the floor."""
    controls = dict(controls)
    controls["hips"] = controls["hips"] - np.outer(envelope(_overreach(controls), 3), UP)
    for _ in range(3):
        pose = _with_legs(controls)
        knees = pose.positions[:, [JOINT[f"{side}LowerLeg"] for side in SIDES], 1].min(axis=1)
        controls["hips"] = controls["hips"] + np.outer(envelope(np.maximum(LOWEST_JOINT_M - knees, 0), 3), UP)
    pose = _with_legs(controls)
    origin, chest = chest_frame(pose)
    for side in SIDES:
        hand, fixed = f"{side[0]}h", controls[f"{side[0]}h_fixed"]
        wrist = (1 - fixed) * (origin + quat.rotate(chest, controls[hand])) + fixed * controls[f"{hand}_at"]
        wrist += _out_of_trunk(pose, wrist, WRIST_CLEARANCE_M)
        wrist[:, 1] = np.maximum(wrist[:, 1], LOWEST_JOINT_M)
        pole = _pole(pose, side, ARM, chest, wrist, controls[f"{side[0]}e"][:, 0])
        for _ in range(3):
            reach(pose, side, ARM, wrist, pole)
            elbow = pose.positions[:, JOINT[f"{side}LowerArm"]]
            sunk = np.maximum(LOWEST_JOINT_M - elbow[:, 1], 0)
            inside = length(_out_of_trunk(pose, elbow, ELBOW_CLEARANCE_M))
            away = quat.rotate(chest, np.array([0.5 * SIGNS[side], 0, 1]))
            pole = pole + 5 * np.outer(gaussian(sunk, 2), UP) + 8 * inside[:, None] * away
            # An arm that reaches across has no bend to spare, so its hand gives way too.
            wrist = wrist + 0.7 * (1 - fixed) * inside[:, None] * quat.rotate(chest, FORWARD)
        pronation = quat.from_axis_angle(LEFT, np.radians(PALM_DOWN_DEGREES) * fixed[:, 0])
        pose.rotations[:, JOINT[f"{side}Hand"]] = quat.multiply(pose.rotations[:, JOINT[f"{side}LowerArm"]], pronation)
    return clip_of(pose)


def _out_of_trunk(pose: Pose, points: Array, clearance: float) -> Array:
    """The shift that takes each frame's point this far from the line between the hips and the chest's top."""
    hips = pose.positions[:, JOINT["hips"]]
    spine = chest_frame(pose)[0] - hips
    offset = points - hips - np.clip(dot(points - hips, spine) / dot(spine, spine), 0, 1)[:, None] * spine
    return gaussian(unit(offset) * np.maximum(clearance - length(offset), 0)[:, None], 1.5)


def clip_of(pose: Pose) -> Clip:
    return Clip(SKELETON, FPS, quat.unroll(local_rotations(SKELETON, pose.rotations)), pose.positions[:, 0])


def reach(pose: Pose, side: str, limb: tuple[str, str, str], target: Array, pole: Array) -> None:
    """Turn a limb's two bones so that it ends at `target` and bends toward `pole`, in place."""
    upper, middle, end = (JOINT[side + part] for part in limb)
    first, second = length(SKELETON.offsets[[middle, end]])
    axis = unit(target - pose.positions[:, upper])
    span = np.clip(
        length(target - pose.positions[:, upper]), 0.3 * first + 0.1 * second, LONGEST_REACH * (first + second)
    )
    pole = unit(pole - dot(pole, axis)[:, None] * axis)
    along = (span**2 + first**2 - second**2) / (2 * span)
    bone = along[:, None] * axis + np.sqrt(first**2 - along**2)[:, None] * pole
    rest = unit(SKELETON.offsets[middle])
    at_rest = _axes(rest, cross(rest, FORWARD if limb == ARM else -FORWARD))
    for joint, direction in ((upper, bone), (middle, span[:, None] * axis - bone)):
        pose.rotations[:, joint] = quat.from_matrix(_axes(unit(direction), cross(pole, axis)) @ at_rest.T)
    pose.positions[:, middle] = pose.positions[:, upper] + bone


def _axes(bone: Array, hinge: Array) -> Array:
    return np.stack([bone, hinge, cross(bone, hinge)], axis=-1)


def _pole(pose: Pose, side: str, limb: tuple[str, str, str], trunk: Array, target: Array, swivel: Array) -> Array:
    """Where the elbow or knee points: the usual way, carried to where the limb reaches, then turned outward."""
    usual, pole = (quat.rotate(trunk, unit(np.multiply(each, (SIGNS[side], 1, 1)))) for each in USUAL_BEND[limb])
    axis = unit(target - pose.positions[:, JOINT[side + limb[0]]])
    outward = quat.from_axis_angle(axis, np.radians(swivel) * SIGNS[side] * (1 if limb == ARM else -1))
    return quat.rotate(quat.multiply(outward, quat.between(usual, axis)), pole)


def _foot(controls: Controls, side: str) -> tuple[Array, Array]:
    """The ankle's place and the foot's rotation."""
    foot = controls[f"{side[0]}f"]
    rotation = turned(np.column_stack([foot[:, 4], foot[:, 3], np.zeros(len(foot)), np.zeros(len(foot))]))
    rotation = quat.multiply(quat.from_axis_angle(FORWARD, np.radians(foot[:, 5])), rotation)
    ankle = foot[:, :3] - quat.rotate(rotation, _TO_BALL)
    ankle[:, 1] = np.maximum(ankle[:, 1], -_TO_BALL[1])
    return ankle, rotation


def _overreach(controls: Controls) -> Array:
    pose, drops = trunk_pose(controls), []
    for side in SIDES:
        leg = pose.positions[:, JOINT[f"{side}UpperLeg"]] - _foot(controls, side)[0]
        highest = np.sqrt(np.maximum(LEG_REACH_M**2 - leg[:, 0] ** 2 - leg[:, 2] ** 2, 0))
        is_standing = (controls[f"{side[0]}f"][:, 1] < 0.01) & (leg[:, 1] > 0.5)
        drops.append(np.clip(leg[:, 1] - highest, 0, 0.1) * is_standing)
    return np.max(drops, axis=0)


def _with_legs(controls: Controls) -> Pose:
    pose = trunk_pose(controls)
    for side in SIDES:
        ankle, rotation = _foot(controls, side)
        toed_out = SIGNS[side] * (controls[f"{side[0]}f"][:, 3] - controls["pelvis"][:, 1])
        swivel = controls[f"{side[0]}k"][:, 0] + KNEE_FOLLOWS_FOOT * toed_out
        reach(pose, side, LEG, ankle, _pole(pose, side, LEG, pose.rotations[:, 0], ankle, swivel))
        pose.rotations[:, [JOINT[f"{side}Foot"], JOINT[f"{side}Toes"]]] = rotation[:, None]
    return pose
