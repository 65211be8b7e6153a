"""A style's posture, laid over actions that its own clips do not show.

A few minutes of boxing hold no wave and no sitting down. So the model's own takes of such actions are augmented with
the style: they get a performer's trunk and stance, and that performer's arms wherever their own have nothing to do.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, LEFT, UP, Array, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, local_rotations, world_pose
from kinetiq_blender.motion.signals import gaussian, smoothstep
from kinetiq_blender.rigs.roles import SIDES
from kinetiq_blender.solve.two_bone_ik import Limb, reach

from ...generator.features import POSITIONS, ROOT, ROTATION_OF_JOINT, ROTATIONS, TURNING_JOINTS, joint_positions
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
# What a walker does more slowly than this, and not in step, is a sway.
SWAY_FRAMES = 5.0
HABIT_RAD = np.radians(10)
KEPT_IN_ARMS = 0.3
MAX_DROP_M, MAX_NARROWING_M, MAX_TURN_OUT_RAD = 0.12, 0.1, np.radians(20)
# A boxer stands half a metre wide. To walk like that would be to waddle.
MAX_WIDENING_M, MAX_WIDENING_UNDER_WAY_M, UNDER_WAY_M_S = 0.32, 0.2, (0.2, 0.8)
_HANGING = np.array([[0.22, -0.36, 0.03], [-0.22, -0.36, 0.03]])  # from the chest, in its frame


def is_upright(body: Body) -> Array:
    """For each frame, whether it can lend its posture to others."""
    return (body.at("hips")[:, 1] > 0.7) & (body.uprightness > 0.7) & ~body.on_a_prop


class Gait:
    """The pose that goes with each position of the feet, as a straight-line fit to a stretch of walking."""

    def __init__(self, clip: Clip) -> None:
        self._mean, strides = _mean(clip.rotations), _strides(clip)
        turns = _relative(self._mean, clip.rotations).reshape(clip.frames, -1)
        values, self._most = np.column_stack([turns, clip.root[:, 1]]), np.abs(strides).max(axis=0)
        self._fit = np.linalg.lstsq(strides, values, rcond=1e-3)[0]
        self._unexplained = values - strides @ self._fit

    def in_step_with(self, clip: Clip) -> tuple[Array, Array]:
        """Local rotations, and the height of the hips."""
        return self._posed(_strides(clip).clip(-self._most, self._most) @ self._fit)

    def in_place_of(self, plain: "Gait", clip: Clip) -> tuple[Array, Array]:
        """The same for a clip as long as its own, with its sway. A full stride of `plain` gets its whole swing."""
        strides = (_strides(clip) / plain._most).clip(-1, 1) * self._most
        return self._posed(strides @ self._fit + gaussian(self._unexplained, SWAY_FRAMES))

    def _posed(self, values: Array) -> tuple[Array, Array]:
        turns = quat.from_rotvec(values[:, :-1].reshape(len(values), -1, 3))
        return quat.multiply(self._mean, turns), values[:, -1]


class Stance(NamedTuple):
    """How far apart the feet are, and how far each points outward."""

    width_m: float
    turn_out_rad: float

    @classmethod
    def of(cls, pose: Pose) -> "Stance":
        pointing = quat.rotate(pose.rotations[:, _FEET], FORWARD)
        outward = np.arcsin(pointing[..., 0].clip(-1, 1)) @ (0.5, -0.5)
        return cls(float(np.median(pose.positions[:, _FEET, 0] @ (1, -1))), float(np.median(outward)))


class StyleAugmenter:
    """`plain` is unstyled walking and standing, which a reference clip's posture is measured against."""

    def __init__(self, plain: Sequence[Array]) -> None:
        clip = _in_root_frame(np.concatenate(plain))
        self._gait, self._stance = Gait(clip), Stance.of(world_pose(clip))

    def augmented(self, features: Array, reference: Array, is_a_gait: bool, share: Array) -> Array:
        """`features` in the manner of `reference`, which is as long, by `share` (frames,).

        The swing of a reference clip that is a gait follows the take's own steps, or the two would clash.
        """
        own, lent = _in_root_frame(features), _in_root_frame(reference)
        before = world_pose(own)
        plain, plain_height = self._gait.in_step_with(own)
        posture, height = Gait(lent).in_place_of(self._gait, own) if is_a_gait else _blurred(lent)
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
        stance = Stance.of(world_pose(lent))
        widening = share * self._widening_m(stance, Stance.of(before), features) / 2
        turn_out = share * np.clip(stance.turn_out_rad - self._stance.turn_out_rad, 0, MAX_TURN_OUT_RAD)
        drop = np.maximum(share * np.clip(plain_height - height, 0, MAX_DROP_M), _drop_to_reach(before, widening))
        after = world_pose(Clip(SKELETON, FPS, rotations, own.root - drop[:, None] * UP))
        for leg, outward in zip(_LEGS, (1, -1), strict=True):
            _put_back(after, before, leg, outward * widening, outward * turn_out)
        return features + _pose_features(after, features) - _pose_features(before, features)

    def _widening_m(self, lent: Stance, own: Stance, features: Array) -> Array:
        """For each frame. A take that already stands wide is widened by that much less."""
        more = lent.width_m - self._stance.width_m
        more = min(more, max(lent.width_m - own.width_m, 0))
        speed = gaussian(np.abs(features[:, ROOT][:, 1]), 2 * BLUR_FRAMES)
        most = np.interp(speed, UNDER_WAY_M_S, (MAX_WIDENING_M, MAX_WIDENING_UNDER_WAY_M))
        return np.clip(more, -MAX_NARROWING_M, most)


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


def _drop_to_reach(pose: Pose, widening: Array) -> Array:
    """How far the hips must sink for legs that are no straighter to reach feet that are each `widening` further out."""
    legs = pose.positions[:, _FEET] - pose.positions[:, [leg.upper for leg in _LEGS]]
    out, down = (legs[..., 0] @ (0.5, -0.5)), np.abs(legs[..., 1]).max(axis=1)
    return (down - np.sqrt(np.maximum(down**2 + out**2 - (out + widening) ** 2, 0))).clip(0, MAX_DROP_M)


def _raised(pose: Pose) -> Array:
    """(frames, 2): 0 for an arm that hangs or swings, and 1 for one that is doing something."""
    chest = _AT["chest"]
    hands = pose.positions[:, [arm[-1] for arm in _ARMS]] - pose.positions[:, chest, None]
    away = quat.rotate(quat.inverse(pose.rotations[:, chest, None]), hands) - _HANGING
    return smoothstep(np.linalg.norm(away * (1, 1.5, 0.7), axis=-1), SWUNG_M, BUSY_M)


def _put_back(pose: Pose, before: Pose, leg: Limb, leftward: Array, turn: Array) -> None:
    """Apart from that shift and turn, the leg keeps its direction and its foot, whatever the hips above it now do."""
    joints, turned = leg.joints, quat.from_heading(turn)[:, None]
    pose.rotations[:, joints] = quat.multiply(turned, before.rotations[:, joints])
    from_hip = before.positions[:, joints] - before.positions[:, leg.upper, None]
    pose.positions[:, joints] = pose.positions[:, leg.upper, None] + quat.rotate(turned, from_hip)
    reach(pose, leg, before.positions[:, leg.end] + leftward[:, None] * LEFT)
