"""Taking out the habits that a capture's skeleton, not its performer, put into every clip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, Array, dot, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import local_rotations, world_pose, world_positions
from kinetiq_blender.motion.signals import gaussian
from kinetiq_blender.rigs.roles import SIDES

from ...generator.features import CONTACT_JOINTS
from ...generator.skeleton import SKELETON

COLLARS, THIGHS, SHINS, FEET = (
    [SKELETON.roles[side + part] for side in SIDES] for part in ("Shoulder", "UpperLeg", "LowerLeg", "Foot")
)
# On a tenth of all frames a person's straighter knee is bent by no more than this.
STRAIGHT_KNEE = np.radians(7)
STRAIGHT_PERCENTILE = 10
MAX_STRAIGHTENING = np.radians(17)
# Between these bends the correction fades out, so that squats and seats keep their depth.
DEEP_BEND = np.radians([55, 100])
LIFT_SMOOTHING_FRAMES = 2.5


def corrected(clips: Sequence[Clip]) -> list[Clip]:
    """The clips of one performer, on the model's skeleton."""
    straighter = np.concatenate([_knee_bends(world_positions(clip)).min(axis=1) for clip in clips])
    excess = np.clip(np.percentile(straighter, STRAIGHT_PERCENTILE) - STRAIGHT_KNEE, 0, MAX_STRAIGHTENING)
    return [_with_straighter_knees(_with_level_collars(clip), excess) for clip in clips]


def _with_level_collars(clip: Clip) -> Clip:
    """Some rigs shrug in their T-pose, so their collars droop. Each is centred on its usual angle."""
    usual = np.median(quat.to_rotvec(clip.rotations[:, COLLARS]), axis=0)
    turns = world_pose(clip).rotations
    turns[:, COLLARS] = quat.multiply(turns[:, COLLARS], quat.from_rotvec(-usual))
    return replace(clip, rotations=local_rotations(SKELETON, turns))


def _knee_bends(positions: Array) -> Array:
    thighs, shins = positions[:, SHINS] - positions[:, THIGHS], positions[:, FEET] - positions[:, SHINS]
    return np.arccos(np.clip(dot(unit(thighs), unit(shins)), -1, 1))


def _with_straighter_knees(clip: Clip, excess: float) -> Clip:
    """Most of the corpus never straightens its knees, and a model that learned that would always slouch."""
    turns, positions = world_pose(clip)
    bends = _knee_bends(positions)
    less = excess * np.tanh(0.8 * bends / max(excess, 1e-6)) * np.interp(bends, DEEP_BEND, (1, 0))
    hinges = quat.rotate(turns[:, THIGHS], LEFT)
    for joints, share in ((THIGHS, 0.5), (SHINS, -0.5)):
        turns[:, joints] = quat.multiply(quat.from_axis_angle(hinges, share * less), turns[:, joints])
    straighter = replace(clip, rotations=quat.unroll(local_rotations(SKELETON, turns)))
    before, after = (each[:, CONTACT_JOINTS, 1].min(axis=1) for each in (positions, world_positions(straighter)))
    return replace(straighter, root=clip.root + np.outer(gaussian(before - after, LIFT_SMOOTHING_FRAMES), (0, 1, 0)))
