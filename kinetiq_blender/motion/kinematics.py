"""Between a clip's parent-relative channels and its joints in the world."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import quat
from .arrays import Array
from .clip import Clip
from .skeleton import Skeleton

NEGLIGIBLE_M = 1e-6


class Pose(NamedTuple):
    """World rotations away from rest (frames, joints, 4) and world positions (frames, joints, 3)."""

    rotations: Array
    positions: Array

    def at(self, frames: Array | slice) -> "Pose":
        return Pose(self.rotations[frames], self.positions[frames])

    def copy(self) -> "Pose":
        return Pose(np.array(self.rotations), np.array(self.positions))


def world_rotations(skeleton: Skeleton, local: Array) -> Array:
    """(..., joints, 4) from parent-relative to world."""
    world = np.array(local)
    for joints, parents in skeleton.levels:
        world[..., joints, :] = quat.multiply(world[..., parents, :], local[..., joints, :])
    return world


def local_rotations(skeleton: Skeleton, world: Array) -> Array:
    """(..., joints, 4) from world to parent-relative."""
    return quat.multiply(quat.inverse(_of_parents(skeleton, world, quat.identity())), world)


def world_pose(clip: Clip) -> Pose:
    skeleton = clip.skeleton
    rotations = world_rotations(skeleton, clip.rotations)
    offsets = skeleton.offsets if clip.translations is None else skeleton.offsets + clip.translations
    positions = quat.rotate(_of_parents(skeleton, rotations, quat.identity()), offsets)
    positions[:, 0] = clip.root
    for joints, parents in skeleton.levels:
        positions[:, joints] += positions[:, parents]
    return Pose(rotations, positions)


def world_positions(clip: Clip) -> Array:
    return world_pose(clip).positions


def joint_path(clip: Clip, joint: int) -> Array:
    """(frames, 3) one joint's world positions, for far less work than the whole pose."""
    skeleton = clip.skeleton
    path: Array = np.zeros((clip.frames, 3))
    for each in (joint, *skeleton.ancestors(joint)):
        offset = skeleton.offsets[each] + (0.0 if clip.translations is None else clip.translations[:, each])
        path = quat.rotate(clip.rotations[:, each], path) + (offset if each else clip.root)
    return path


def joint_rotations(clip: Clip, joint: int) -> Array:
    """(frames, 4) one joint's world rotations, for far less work than the whole pose."""
    world = clip.rotations[:, joint]
    for each in clip.skeleton.ancestors(joint):
        world = quat.multiply(clip.rotations[:, each], world)
    return world


def transforms_of(pose: Pose, joints: Array | slice = slice(None)) -> Array:
    """(frames, joints, 3, 4) from a joint's offsets at rest to the world."""
    return np.concatenate([quat.to_matrix(pose.rotations[:, joints]), pose.positions[:, joints, :, None]], axis=-1)


def clip_from_world(skeleton: Skeleton, fps: float, pose: Pose) -> Clip:
    """The clip that world_pose turns into this pose. Joints get translations only where the pose needs them."""
    to_parent = quat.inverse(_of_parents(skeleton, pose.rotations, quat.identity()))
    offsets = quat.rotate(to_parent, pose.positions - _of_parents(skeleton, pose.positions, np.zeros(3)))
    translations = offsets - skeleton.offsets
    translations[:, 0] = 0.0
    translations[:, np.abs(translations).max(axis=(0, 2)) < NEGLIGIBLE_M] = 0.0
    rotations = quat.multiply(to_parent, pose.rotations)
    return Clip(skeleton, fps, rotations, pose.positions[:, 0], translations if translations.any() else None)


def with_pose(clip: Clip, pose: Pose) -> Clip:
    """The clip in a new pose of the same length, with its contacts, loop and curves kept."""
    posed = clip_from_world(clip.skeleton, clip.fps, pose)
    return replace(clip, rotations=posed.rotations, root=posed.root, translations=posed.translations)


def rest_clip(skeleton: Skeleton, fps: float = 30.0, frames: int = 1) -> Clip:
    return Clip(skeleton, fps, quat.identity(frames, len(skeleton)), np.tile(skeleton.rest[0], (frames, 1)))


def _of_parents(skeleton: Skeleton, values: Array, for_roots: Array) -> Array:
    parents = np.array(skeleton.parents)
    gathered = values[..., parents, :]
    gathered[..., parents < 0, :] = for_roots
    return gathered
