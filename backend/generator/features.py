"""The numbers that the model sees for each frame, and the way between them and a clip.

The body is described in the frame of a smoothed root that glides over the floor, so that a step looks the same
wherever it happens. Heights stay absolute.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, LEFT, UP, Array, cross
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, local_rotations, world_pose
from kinetiq_blender.motion.signals import gaussian
from kinetiq_blender.rigs.roles import mirrored

from .skeleton import FPS, SKELETON

CONTACT_ROLES = ("leftFoot", "leftToes", "rightFoot", "rightToes")
CONTACT_JOINTS = [SKELETON.roles[role] for role in CONTACT_ROLES]
# Most of the corpus has no toes, so they follow the foot here and the refiner bends them.
TURNING_JOINTS = [joint for role, joint in SKELETON.roles.items() if not role.endswith("Toes")]
ROTATION_OF_JOINT = [
    TURNING_JOINTS.index(joint if joint in TURNING_JOINTS else parent) for joint, parent in enumerate(SKELETON.parents)
]

LAYOUT = {
    "root": 3,  # velocity to the left and forward in m/s, and turn rate in rad/s, on the way to the next frame
    "positions": 3 * len(SKELETON),
    "rotations": 6 * len(TURNING_JOINTS),  # away from rest, not relative to the parent
    "foot_velocities": 3 * len(CONTACT_ROLES),
    "contacts": len(CONTACT_ROLES),
}
# A hint is a feature known beforehand, or one of these, which are measured from the root of the window's first frame.
WORLD_LAYOUT = {"path": 2, "facing": 2, "ground_positions": 2 * len(SKELETON)}

_EDGES = list(accumulate([0, *LAYOUT.values(), *WORLD_LAYOUT.values()]))
ROOT, POSITIONS, ROTATIONS, FOOT_VELOCITIES, CONTACTS, PATH, FACING, GROUND_POSITIONS = (
    slice(start, stop) for start, stop in pairwise(_EDGES)
)
HEIGHTS = slice(POSITIONS.start + 1, POSITIONS.stop, 3)
FEATURES = CONTACTS.stop
HINTS = GROUND_POSITIONS.stop
WORLD_UNIT_M = 2.0

ROOT_SMOOTHING_FRAMES = 6.0
HEADING_SMOOTHING_FRAMES = 4.5
_OTHER_SIDE = [SKELETON.roles[mirrored(name)] for name in SKELETON.names]


class Track(NamedTuple):
    """The smoothed root: positions on the floor (frames, 3) and unwrapped headings (frames,)."""

    positions: Array
    headings: Array


def encode(clip: Clip) -> Array:
    """(frames, FEATURES) for a clip of two frames or more, on SKELETON at FPS."""
    rotations, positions = world_pose(clip)
    track = _smoothed_track(rotations, positions)
    to_local = quat.from_heading(-track.headings)[:, None]
    features = np.zeros((clip.frames, FEATURES), np.float32)
    velocity = quat.rotate(to_local[:, 0], _rate(track.positions))
    features[:, ROOT] = np.column_stack([velocity[:, 0], velocity[:, 2], _rate(track.headings)])
    features[:, POSITIONS] = quat.rotate(to_local, positions - track.positions[:, None]).reshape(clip.frames, -1)
    turns = quat.multiply(to_local, rotations[:, TURNING_JOINTS])
    features[:, ROTATIONS] = quat.to_six(turns).reshape(clip.frames, -1)
    features[:, FOOT_VELOCITIES] = quat.rotate(to_local, _rate(positions[:, CONTACT_JOINTS])).reshape(clip.frames, -1)
    for column, role in enumerate(CONTACT_ROLES, CONTACTS.start):
        features[:, column] = clip.contacts.get(role, False)
    return features


def decode(features: Array) -> Clip:
    """The clip, starting at the origin and facing +Z. Only rotations move the limbs, so bones keep their lengths."""
    features = features.astype(float)
    track = track_of(features)
    to_world = quat.from_heading(track.headings)
    turns = quat.from_six(features[:, ROTATIONS].reshape(len(features), -1, 6))[:, ROTATION_OF_JOINT]
    rotations = local_rotations(SKELETON, quat.multiply(to_world[:, None], turns))
    root = track.positions + quat.rotate(to_world, joint_positions(features)[:, 0])
    contacts = dict(zip(CONTACT_ROLES, features[:, CONTACTS].T > 0.5, strict=True))
    return Clip(SKELETON, FPS, quat.unroll(rotations), root, contacts=contacts)


def pose_of(features: Array) -> Pose:
    """In the root's frame."""
    on_the_spot = features.copy()
    on_the_spot[:, ROOT] = 0
    return world_pose(decode(on_the_spot))


def in_pose(features: Array, pose: Pose) -> Array:
    """The features with another pose, which is in the root's frame."""
    features = features.copy()
    features[:, POSITIONS] = pose.positions.reshape(len(features), -1)
    features[:, ROTATIONS] = quat.to_six(pose.rotations[:, TURNING_JOINTS]).reshape(len(features), -1)
    return features


def mirrored_features(features: Array) -> Array:
    features = features.copy()
    features[:, ROOT] *= (-1, 1, -1)
    for block, joints, signs in (
        (POSITIONS, list(range(len(SKELETON))), (-1, 1, 1)),
        (ROTATIONS, TURNING_JOINTS, (1, -1, -1, -1, 1, 1)),
        (FOOT_VELOCITIES, CONTACT_JOINTS, (-1, 1, 1)),
        (CONTACTS, CONTACT_JOINTS, (1,)),
    ):
        swapped = [joints.index(_OTHER_SIDE[joint]) for joint in joints]
        values = features[:, block].reshape(len(features), len(joints), -1)
        features[:, block] = (values[:, swapped] * signs).reshape(len(features), -1)
    return features


def joint_positions(features: Array) -> Array:
    """(frames, joints, 3) in the root's frame."""
    return features[:, POSITIONS].reshape(len(features), -1, 3)


def track_of(features: Array) -> Track:
    left, forward, turn = features[:, ROOT].T / FPS
    headings = np.cumsum(turn) - turn
    steps = quat.rotate(quat.from_heading(headings), left[:, None] * LEFT + forward[:, None] * FORWARD)
    return Track(np.cumsum(steps, axis=0) - steps, headings)


def _rate(values: Array) -> Array:
    steps = np.diff(values, axis=0) * FPS
    return np.concatenate([steps, steps[-1:]])


def _smoothed_track(rotations: Array, positions: Array) -> Track:
    torso = rotations[:, [SKELETON.roles["hips"], SKELETON.roles["chest"]]]
    # Two estimates of the facing: their sum fades while the body is upside down, where smoothing then bridges it.
    facing = (quat.rotate(torso, FORWARD) + cross(quat.rotate(torso, LEFT), UP)).sum(axis=1)
    facing = gaussian(facing, HEADING_SMOOTHING_FRAMES)
    headings = gaussian(np.unwrap(np.arctan2(facing[:, 0], facing[:, 2])), HEADING_SMOOTHING_FRAMES)
    return Track(gaussian(positions[:, 0] * (1, 0, 1), ROOT_SMOOTHING_FRAMES), headings)
