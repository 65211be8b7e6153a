"""A clip as Second Life holds it: few keys, of 16-bit numbers, with straight lines between them.

Its axes are X forward, Y left and Z up. A key is a time and three values; a rotation's fourth follows from them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...motion import quat
from ...motion.arrays import Array, length, unit
from ...motion.clip import Clip
from ...motion.kinematics import world_pose, world_positions
from ...motion.resample import interpolate
from ...motion.skeleton import Skeleton
from .limits import FURTHEST_M, keyed_joints, moved_joints

_TOP = 65535
_THEIRS, _OURS = [2, 0, 1], [1, 2, 0]
_LEAST_REACH_M = 0.1  # even the last bone of a chain turns some flesh
_ROUNDING = 2e-4
_STEPS = np.stack(np.meshgrid(*[(-16, -12, -8, -6, -4, -2, -1, 0, 1, 2, 4, 6, 8, 12, 16)] * 3), axis=-1).reshape(-1, 3)

Codes = Array
"""(keys, 4) 16-bit numbers."""


class JointKeys(NamedTuple):
    name: str
    rotations: Codes
    positions: Codes


class Keyed(NamedTuple):
    """`error_m` is the furthest that any joint strays from the clip when the keys are played."""

    joints: list[JointKeys]
    error_m: float


def keyed(clip: Clip, tolerance_m: float) -> Keyed:
    """Keys that each joint may stray from by about the tolerance, at the far end of what it carries."""
    skeleton, wanted = clip.skeleton, world_pose(clip)
    is_keyed, is_moved, reaches = keyed_joints(clip), moved_joints(clip), _reaches(skeleton)
    local, world = quat.identity(clip.frames, len(skeleton)), quat.identity(clip.frames, len(skeleton))
    moves, joints = np.zeros((clip.frames, len(skeleton), 3)), []
    for joint, parent in enumerate(skeleton.parents):
        above = world[:, parent] if parent >= 0 else quat.identity()
        if is_keyed[joint]:
            # Against the parent as it will be played, so that errors do not add up along a limb.
            turns = quat.unroll(quat.multiply(quat.inverse(above), wanted.rotations[:, joint]))
            rotations, local[:, joint] = _rotation_keys(turns, tolerance_m / reaches[joint])
            positions = np.zeros((0, 4), "<u2")
            if parent < 0:
                positions, moves[:, joint] = _position_keys(clip.root - skeleton.rest[joint], tolerance_m)
            elif is_moved[joint] and clip.translations is not None:
                positions, places = _position_keys(skeleton.offsets[joint] + clip.translations[:, joint], tolerance_m)
                moves[:, joint] = places - skeleton.offsets[joint]
            joints.append(JointKeys(skeleton.names[joint], rotations, positions))
        world[:, joint] = quat.multiply(above, local[:, joint])
    played = world_positions(Clip(skeleton, clip.fps, local, skeleton.rest[0] + moves[:, 0], moves))
    return Keyed(joints, float(length(played - wanted.positions)[:, is_keyed].max()))


def _reaches(skeleton: Skeleton) -> Array:
    """(joints,) the longest way from each through the bones below it."""
    reaches = np.full(len(skeleton), _LEAST_REACH_M)
    for joint, parent in reversed(list(enumerate(skeleton.parents))[1:]):
        reaches[parent] = max(reaches[parent], reaches[joint] + length(skeleton.offsets[joint]))
    return reaches


def _rotation_keys(turns: Array, tolerance_rad: float) -> tuple[Codes, Array]:
    """The keys, and the rotations (frames, 4) that they play as."""
    chosen = _thinned(turns, tolerance_rad / 2, unit)
    times, at = _times(chosen, len(turns))
    keys = unit(interpolate(turns, at))
    keys = np.where(keys[:, 3:] < 0, -keys, keys)
    codes = _encoded(keys[:, _THEIRS], 1.0)
    # Near half a turn, rounding the three values ruins the fourth, and a code some steps away does better.
    for key in np.flatnonzero(length(_rotations(codes) - keys) > _ROUNDING):
        nearby = np.clip(codes[key] + _STEPS, 0, _TOP)
        codes[key] = nearby[length(_rotations(nearby) - keys[key]).argmin()]
    return np.c_[times, codes], unit(_lines(at, quat.unroll(_rotations(codes)), len(turns)))


def _rotations(codes: Array) -> Array:
    vectors = _decoded(codes, 1.0)[:, _OURS]
    return unit(np.c_[vectors, np.sqrt(np.maximum(1 - length(vectors) ** 2, 0.0))])


def _position_keys(places: Array, tolerance_m: float) -> tuple[Codes, Array]:
    times, at = _times(_thinned(places, tolerance_m, np.asarray), len(places))
    codes = _encoded(interpolate(places, at)[:, _THEIRS], FURTHEST_M)
    return np.c_[times, codes], _lines(at, _decoded(codes, FURTHEST_M)[:, _OURS], len(places))


def _thinned(values: Array, tolerance: float, normalise: Callable[[Array], Array]) -> Array:
    """Frames to key. Each stretch between two is split where it strays most, until none strays."""
    frames = np.unique([0, len(values) - 1])
    while len(frames) < len(values):
        errors = length(normalise(_lines(frames, values[frames], len(values))) - values)[:-1]
        errors[frames[:-1]] = 0.0
        worst = np.repeat(np.maximum.reduceat(errors, frames[:-1]), np.diff(frames))
        splits = np.flatnonzero((errors == worst) & (worst > tolerance))
        if not len(splits):
            break
        frames = np.union1d(frames, splits)
    return frames


def _lines(at: Array, values: Array, count: int) -> Array:
    return np.stack([np.interp(np.arange(count), at, column) for column in values.T], axis=-1)


def _times(frames: Array, count: int) -> tuple[Array, Array]:
    """The frames' codes, and the fractional frames that those stand for."""
    last = max(count - 1, 1)
    codes = np.rint(frames / last * _TOP).astype("<u2")
    return codes, codes / _TOP * last


def _encoded(values: Array, extent: float) -> Array:
    return np.rint((np.clip(values / extent, -1, 1) + 1) / 2 * _TOP).astype("<u2")


def _decoded(codes: Array, extent: float) -> Array:
    values = (codes / _TOP * 2 - 1) * extent
    return np.where(np.abs(values) < 2 * extent / _TOP, 0.0, values)
