"""Constraints as the hints of one window, whose frames and floor they are already measured in.

A window is drafted from hints in the world. The draft's root is then bent through the constraints, and the window is
made again on that root, in whose frame poses and joints are far easier for the model to meet.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinetiq_blender.constraints.effectors import reach_targets
from kinetiq_blender.constraints.errors import errors
from kinetiq_blender.constraints.root_path import steer
from kinetiq_blender.constraints.types import Constraint, GroundPath, JointTarget, KeyPoses
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, local_rotations, world_pose, world_rotations
from kinetiq_blender.motion.resample import interpolate, sample
from kinetiq_blender.motion.signals import ease_through
from kinetiq_blender.refine.metrics import SHORTEST_FRAMES, detect_contacts
from kinetiq_blender.rigs.placement import ground_track

from .features import (
    FACING,
    FEATURES,
    FOOT_VELOCITIES,
    GROUND_POSITIONS,
    PATH,
    POSITIONS,
    ROOT,
    ROTATION_OF_JOINT,
    ROTATIONS,
    TURNING_JOINTS,
    WORLD_UNIT_M,
    Track,
    decode,
    encode,
    joint_positions,
    track_of,
)
from .sampler import Conditioning
from .skeleton import FPS, SKELETON

POSE = slice(POSITIONS.start, ROTATIONS.stop)
_STEPS = slice(FOOT_VELOCITIES.start, FEATURES)
# Training placed a joint on a few frames only, so one that is placed on every frame is told this seldom.
_JOINT_HINT_GAP_FRAMES = 6
_HEEDED_M, _HEEDED_RAD = 0.05, np.radians(20)
_RELEASE_S = 0.6
_POSE_EASE_FRAMES = 6.0
# The second pass makes new steps for whatever root it is given, up to a run.
_MOST_ADDED_M_S = 4.0
_BETWEEN_KEYS_M, _LEAST_KEY_GAP_FRAMES = 0.07, 5


def hint_in_world(hints: Conditioning, constraints: Sequence[Constraint]) -> None:
    """Frames that are already known whole stay as they are."""
    fresh = Conditioning.none(len(hints.known))
    for each in sorted(constraints, key=lambda each: isinstance(each, KeyPoses)):
        if isinstance(each, GroundPath):
            _hint_track(fresh, each.frames, each.places, each.headings)
        elif isinstance(each, KeyPoses):
            for frames, features, track in encoded_runs(each):
                channels = slice(0, FEATURES) if len(frames) >= SHORTEST_FRAMES else POSE
                fresh.tell(frames, channels, features[:, channels])
                later = frames > (frames[-1] if frames[0] == 0 else 0)
                _hint_track(fresh, frames[later], track.positions[later], track.headings[later])
        elif each.positions is not None:
            rows, joint = _thinned(each.frames), SKELETON.names.index(each.joint)
            frames, height, across = (
                each.frames[rows],
                POSITIONS.start + 3 * joint + 1,
                GROUND_POSITIONS.start + 2 * joint,
            )
            fresh.tell(frames, slice(height, height + 1), each.positions[rows, 1:2])
            fresh.tell(frames, slice(across, across + 2), each.positions[rows, ::2] / WORLD_UNIT_M)
    hints.add(fresh)


def hint_on_track(hints: Conditioning, constraints: Sequence[Constraint], draft: Array, context: int) -> None:
    """`draft` holds the features of the first pass, of which the first `context` frames are settled."""
    clip, track = _steered(draft, constraints, context)
    fresh = Conditioning.none(len(hints.known))
    for each in constraints:
        if isinstance(each, KeyPoses):
            for frames, features, _ in encoded_runs(each):
                if len(frames) >= SHORTEST_FRAMES:
                    fresh.tell(frames, _STEPS, features[:, _STEPS])
    pose, placed, turned = _wanted_pose(clip, constraints)
    to_local = quat.from_heading(-track.headings)[:, None]
    positions = quat.rotate(to_local, pose.positions - track.positions[:, None])
    rotations = quat.to_six(quat.multiply(to_local, pose.rotations[:, TURNING_JOINTS]))
    count = len(draft)
    fresh.values[:count, POSE] = np.column_stack([positions.reshape(count, -1), rotations.reshape(count, -1)])
    fresh.known[:count, POSE] = np.column_stack([placed.repeat(3, 1), turned[:, TURNING_JOINTS].repeat(6, 1)])
    hints.add(fresh)
    padded = np.arange(len(hints.known))
    hints.tell(padded, ROOT, _root_features(track)[np.minimum(padded, count - 2)])


def hints_of_guide(guide: Array, first: int) -> Conditioning:
    """Its root, and from frame `first` on the few poses between which straight lines come near to all of it."""
    joints, frames = joint_positions(guide), np.arange(len(guide))
    keys = [max(first - 1, 0), len(guide) - 1]
    while len(keys) < len(guide) / _LEAST_KEY_GAP_FRAMES:
        gaps = length(joints - interpolate(joints[keys], np.interp(frames, keys, range(len(keys))))).max(axis=1)
        if gaps[first:].max() < _BETWEEN_KEYS_M:
            break
        keys = sorted({*keys, first + int(gaps[first:].argmax())})
    hints = Conditioning.none(len(guide))
    hints.tell(frames, ROOT, guide[:, ROOT])
    hints.tell(np.array(keys), POSE, guide[keys, POSE])
    return hints


def through_known_poses(features: Array, hints: Conditioning) -> Array:
    """An estimate bent through the poses that are known whole."""
    posed = hints.known[:, POSE].all(axis=1)
    if not posed.any():
        return features
    frames, wanted = len(features), np.where(posed[:, None], hints.values[:, :FEATURES], features)
    columns, wanted_columns = (each[:, ROTATIONS].reshape(frames, -1, 6) for each in (features, wanted))
    world = quat.from_six(columns)[:, ROTATION_OF_JOINT]
    local, wanted_local = (
        local_rotations(SKELETON, each) for each in (world, quat.from_six(wanted_columns)[:, ROTATION_OF_JOINT])
    )
    # Joints are turned against their parents. A straight line between two far rotations would flip half way.
    turns = quat.to_rotvec(quat.multiply(quat.inverse(local), wanted_local)).reshape(frames, -1)
    gaps = ease_through(np.column_stack([turns, (wanted - features)[:, POSITIONS]]), posed, _POSE_EASE_FRAMES)
    turns, moves = np.split(gaps, [turns.shape[1]], axis=1)
    turned = world_rotations(SKELETON, quat.multiply(local, quat.from_rotvec(turns.reshape(frames, -1, 3))))
    change = quat.multiply(turned, quat.inverse(world))[:, TURNING_JOINTS, None]
    bent = features.copy()
    bent[:, POSITIONS] += moves
    bent[:, ROTATIONS] = quat.rotate(change, columns.reshape(frames, -1, 2, 3)).reshape(frames, -1)
    return bent


def encoded_runs(keys: KeyPoses) -> list[tuple[Array, Array, Track]]:
    """For each run of consecutive poses: its frames, its features, and the root that they are measured from."""
    encoded = []
    for rows in np.split(np.arange(len(keys.frames)), np.flatnonzero(np.diff(keys.frames) > 1) + 1):
        clip = replace(sample(keys.poses, np.resize(rows, max(len(rows), 2)).astype(float)), fps=FPS)
        if len(rows) >= SHORTEST_FRAMES:
            clip = replace(clip, contacts=detect_contacts(clip))
        features = encode(clip)[: len(rows)].astype(float)
        own = quat.from_six(features[:, ROTATIONS][:, :6])
        turn = quat.multiply(clip.rotations[: len(rows), 0], quat.inverse(own))
        positions = clip.root[: len(rows)] - quat.rotate(turn, joint_positions(features)[:, 0])
        encoded.append((keys.frames[rows], features, Track(positions, np.unwrap(quat.heading(turn)))))
    return encoded


def _hint_track(hints: Conditioning, frames: Array, places: Array, headings: Array | None) -> None:
    hints.tell(frames, PATH, places[:, ::2] / WORLD_UNIT_M)
    if headings is not None:
        hints.tell(frames, FACING, np.column_stack([np.sin(headings), np.cos(headings)]))


def _thinned(frames: Array) -> Array:
    """Flags for the first frame of each stretch of time, and for the last of all."""
    return (np.diff(frames // _JOINT_HINT_GAP_FRAMES, prepend=-1) > 0) | (frames == frames[-1])


def _steered(draft: Array, constraints: Sequence[Constraint], context: int) -> tuple[Clip, Track]:
    clip, track = decode(draft), track_of(draft)
    settled = np.arange(clip.frames) < max(context, 1)
    bent = steer(
        clip, [*constraints, KeyPoses.of(clip, np.flatnonzero(settled))], clip.root[0], settled, _MOST_ADDED_M_S
    )[0]
    turn = quat.multiply(bent.rotations[:, 0], quat.inverse(clip.rotations[:, 0]))
    before, after = (ground_track(SKELETON, world_pose(each))[0] for each in (clip, bent))
    positions = after + quat.rotate(turn, track.positions - before)
    return bent, Track(positions, track.headings + np.unwrap(quat.heading(turn)))


def _wanted_pose(clip: Clip, constraints: Sequence[Constraint]) -> tuple[Pose, Array, Array]:
    """The draft's pose with the constraints written in, and flags (frames, joints) for what they place and turn."""
    placed, turned = np.zeros((2, clip.frames, len(SKELETON)), bool)
    targets = [(SKELETON.names.index(each.joint), each) for each in constraints if isinstance(each, JointTarget)]
    pose, struck = world_pose(clip), np.zeros(clip.frames, bool)
    for _, target in targets:
        metres, radians = errors(SKELETON, pose, target)
        struck[target.frames] |= _thinned(target.frames) & ((metres > _HEEDED_M) | (radians > _HEEDED_RAD))[:, 0]
    if struck.any():
        # The model heeds a whole pose far better than one joint, so a target that the draft ignored is made into one.
        pose = world_pose(reach_targets(clip, constraints, _RELEASE_S))
        placed[struck] = turned[struck] = True
    for joint, target in sorted(targets, key=lambda pair: pair[0]):
        rows = _thinned(target.frames) & ~struck[target.frames]
        frames = target.frames[rows]
        placed[frames, joint], turned[frames, joint] = True, turned[frames, joint] | (target.rotations is not None)
        if target.positions is not None:
            pose.positions[frames, joint] = target.positions[rows]
        if target.rotations is not None:
            above = pose.rotations[frames, SKELETON.parents[joint]] if target.relative_to else quat.identity()
            pose.rotations[frames, joint] = quat.multiply(above, target.rotations[rows])
    for keys in (each for each in constraints if isinstance(each, KeyPoses)):
        key = world_pose(keys.poses)
        # A pose that the root could not be steered to is still struck, where the root is.
        short = ground_track(SKELETON, key)[0] - ground_track(SKELETON, world_pose(sample(clip, keys.frames)))[0]
        pose.rotations[keys.frames], pose.positions[keys.frames] = key.rotations, key.positions - short[:, None]
        placed[keys.frames] = turned[keys.frames] = True
    return pose, placed, turned


def _root_features(track: Track) -> Array:
    steps = quat.rotate(quat.from_heading(-track.headings[:-1]), np.diff(track.positions, axis=0))
    return np.column_stack([steps[:, 0], steps[:, 2], np.diff(track.headings)]) * FPS
