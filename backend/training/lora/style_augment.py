"""A style's posture, laid over actions that its own clips do not show.

A few minutes of boxing hold no wave and no sitting down. So the model's own takes of such actions are augmented with
the style: they get a performer's trunk and stance, and that performer's arms wherever their own have nothing to do.
"""

from collections.abc import Sequence

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, UP, Array, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, local_rotations, world_pose
from kinetiq_blender.motion.signals import gaussian, smoothstep
from kinetiq_blender.rigs.roles import SIDES
from kinetiq_blender.solve.two_bone_ik import Limb, reach

from ...generator.features import POSITIONS, ROTATION_OF_JOINT, ROTATIONS, TURNING_JOINTS, joint_positions
from ...generator.skeleton import FPS, SKELETON
from ..captions.body import Body

_AT = SKELETON.roles
_TRUNK = [_AT[role] for role in ("hips", "spine", "chest", "neck", "head", "leftShoulder", "rightShoulder")]
_SPINE = _TRUNK[:5]
_ARMS = [[_AT[side + part] for part in ("UpperArm", "LowerArm", "Hand")] for side in SIDES]
_FEET = [_AT[side + "Foot"] for side in SIDES]
_LEGS = [
    Limb(hip, knee, ankle, LEFT, np.array([hip]), np.array([knee]), np.array([ankle, toes]))
    for hip, knee, ankle, toes in (
        [_AT[side + part] for part in ("UpperLeg", "LowerLeg", "Foot", "Toes")] for side in SIDES
    )
]
# Blows and flicks belong to an action. What is slower than this belongs to its manner.
BLUR_FRAMES = 4.0
# How far a hand is from where it would hang: as far as a walk swings it, and clearly doing something.
SWUNG_M, BUSY_M = 0.27, 0.38
HABIT_RAD = np.radians(10)
KEPT_IN_ARMS = 0.3
MAX_DROP_M, MAX_WIDENING_M = 0.1, 0.1
_HANGING = np.array([[0.22, -0.36, 0.03], [-0.22, -0.36, 0.03]])  # from the chest, in its frame


def is_upright(body: Body) -> Array:
    """For each frame, whether it can lend its posture to others."""
    return (body.at("hips")[:, 1] > 0.7) & (body.uprightness > 0.7) & ~body.on_a_prop


class Gait:
    """The pose that goes with each position of the feet, as a straight-line fit to a stretch of walking."""

    def __init__(self, clip: Clip) -> None:
        self._mean, strides = _mean(clip.rotations), _strides(clip)
        turns = _relative(self._mean, clip.rotations).reshape(clip.frames, -1)
        self._most = np.abs(strides).max(axis=0)
        self._fit = np.linalg.lstsq(strides, np.column_stack([turns, clip.root[:, 1]]), rcond=1e-3)[0]

    def in_step_with(self, clip: Clip) -> tuple[Array, Array]:
        """Local rotations, and the height of the hips."""
        values = _strides(clip).clip(-self._most, self._most) @ self._fit
        return quat.multiply(self._mean, quat.from_rotvec(values[:, :-1].reshape(clip.frames, -1, 3))), values[:, -1]


class StyleAugmenter:
    """`plain` is unstyled walking and standing, which a reference clip's posture is measured against."""

    def __init__(self, plain: Sequence[Array]) -> None:
        clip = _in_root_frame(np.concatenate(plain))
        self._gait, self._stance_m = Gait(clip), _stance_m(world_pose(clip))

    def augmented(self, features: Array, reference: Array, is_a_gait: bool, share: Array) -> Array:
        """`features` in the manner of `reference`, which is as long, by `share` (frames,).

        The sway and swing of a reference clip that is a gait follow the take's own steps, or the two would clash.
        """
        own, lent = _in_root_frame(features), _in_root_frame(reference)
        before, lent_pose = world_pose(own), world_pose(lent)
        plain, plain_height = self._gait.in_step_with(own)
        posture, height = Gait(lent).in_step_with(own) if is_a_gait else _blurred(lent)
        trunk = unit(before.positions[:, _AT["neck"]] - own.root)[:, 1]
        share = share * gaussian(smoothstep(trunk, 0.7, 0.9), BLUR_FRAMES).clip(0, 1)

        # What the take does beyond plain walking stays, less the slight lean that is its own performer's habit.
        doing, manner = _relative(plain, own.rotations), _relative(plain, posture)
        doing -= doing.mean(axis=0).clip(-HABIT_RAD, HABIT_RAD)
        # A boxer's head is turned to a target and a dancer's to a partner. Someone who walks looks ahead.
        manner[:, _SPINE, 1] -= manner[:, _SPINE, 1].mean(axis=0)
        wanted = quat.multiply(quat.multiply(plain, quat.from_rotvec(manner)), quat.from_rotvec(doing))
        shares = np.zeros(own.rotations.shape[:2])
        shares[:, _TRUNK] = share[:, None]
        for arm, busy in zip(_ARMS, _raised(before).max(axis=0), strict=True):
            wanted[:, arm] = quat.multiply(posture[:, arm], quat.from_rotvec(KEPT_IN_ARMS * doing[:, arm]))
            shares[:, arm] = (1 - busy) * share[:, None]
        rotations = quat.slerp(own.rotations, wanted, shares)

        share = share * smoothstep(own.root[:, 1], 0.72, 0.82)
        drop = share * np.clip(plain_height - height, 0, MAX_DROP_M)
        after = world_pose(Clip(SKELETON, FPS, rotations, own.root - drop[:, None] * UP))
        widening = share * np.clip(_stance_m(lent_pose) - self._stance_m, -MAX_WIDENING_M, MAX_WIDENING_M) / 2
        for leg, outward in zip(_LEGS, (LEFT, -LEFT), strict=True):
            _put_back(after, before, leg, widening[:, None] * outward)
        return features + _pose_features(after, features) - _pose_features(before, features)


def _in_root_frame(features: Array) -> Clip:
    turns = quat.from_six(features[:, ROTATIONS].astype(float).reshape(len(features), -1, 6))[:, ROTATION_OF_JOINT]
    return Clip(SKELETON, FPS, local_rotations(SKELETON, turns), joint_positions(features)[:, 0].astype(float))


def _pose_features(pose: Pose, like: Array) -> Array:
    features = np.zeros_like(like)
    features[:, POSITIONS] = pose.positions.reshape(len(like), -1)
    features[:, ROTATIONS] = quat.to_six(pose.rotations[:, TURNING_JOINTS]).reshape(len(like), -1)
    return features


def _mean(rotations: Array) -> Array:
    return quat.from_six(quat.to_six(rotations).mean(axis=0))


def _relative(start: Array, rotations: Array) -> Array:
    return quat.to_rotvec(quat.multiply(quat.inverse(start), rotations))


def _blurred(clip: Clip) -> tuple[Array, Array]:
    rotations = quat.from_six(gaussian(quat.to_six(clip.rotations), BLUR_FRAMES))
    return rotations, gaussian(clip.root[:, 1], BLUR_FRAMES)


def _strides(clip: Clip) -> Array:
    """For each frame: 1, how far the left foot is ahead of the right and above it, and how far apart that is."""
    _, above, ahead = np.subtract(*world_pose(clip).positions[:, _FEET].transpose(1, 0, 2)).T
    return np.column_stack([np.ones(clip.frames), ahead, above, ahead**2])


def _stance_m(pose: Pose) -> float:
    return float(np.median(pose.positions[:, _FEET[0], 0] - pose.positions[:, _FEET[1], 0]))


def _raised(pose: Pose) -> Array:
    """(frames, 2): 0 for an arm that hangs or swings, and 1 for one that is doing something."""
    chest = _AT["chest"]
    hands = pose.positions[:, [arm[-1] for arm in _ARMS]] - pose.positions[:, chest, None]
    away = quat.rotate(quat.inverse(pose.rotations[:, chest, None]), hands) - _HANGING
    return smoothstep(np.linalg.norm(away * (1, 1.5, 0.7), axis=-1), SWUNG_M, BUSY_M)


def _put_back(pose: Pose, before: Pose, leg: Limb, shift: Array) -> None:
    """The leg keeps its direction and its foot, whatever the hips above it now do."""
    joints = leg.joints
    pose.rotations[:, joints] = before.rotations[:, joints]
    moved = pose.positions[:, leg.upper] - before.positions[:, leg.upper]
    pose.positions[:, joints] = before.positions[:, joints] + moved[:, None]
    reach(pose, leg, before.positions[:, leg.end] + shift)
