"""Looking at a target with the eyes, the head, the neck and the spine. The hips and the legs never move."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import FORWARD, LEFT, UP, Array, dot, length, stacked, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.signals import envelope, gaussian, runs, smoothstep
from ..motion.surface import Body
from ..refine.rest import on_own_rest, on_standing_rest
from ..rigs.anatomy import anatomy_of
from ..rigs.t_pose import Adjustments
from ..solve.two_bone_ik import turn
from .attainable import in_front, unhurried, within
from .face import NECK_SHARE, Face, angles_to, direction_of
from .hands import HeldHand, held_hands, put_back, share_in_reach
from .settings import LookAtSettings

ON_TARGET = np.radians(5)
# The least yaw and pitch, and the most: of the eyes in the head, the head on the chest, and what the spine adds.
EYE_RANGE = np.radians([[-35, -30], [35, 25]])
HEAD_RANGE = np.radians([[-78, -58], [78, 52]])
SPINE_RANGE = np.radians([[-35, -25], [35, 15]])
_MOST_TWIST = np.radians(50)
"""Of the chest on the hips, with what the motion already has."""
# The spine takes a share of a look beyond the first angle, and all of it beyond the second.
_SPINE_SHARE, _SPINE_FROM, _NECK_COMFORT = 0.25, np.radians(15), np.radians([60, 40])
_NECK_STRAINS, _SAME_ENDS = 0.88, np.radians(0.5)
_SPINE_S, _LIFE_S, _EYE_LEAD_S = 0.2, 0.3, 0.25
# In a held look the eyes come back nearly to the middle of the head.
_EYES_KEEP, _EYES_SHARE = np.radians(2), 0.1
_OPEN_SEAM = np.radians(2)
_MOST_ROLL = np.radians(25)
_NEAREST = 1.2  # times the distance from the head's joint to the eyes
_DEFAULTS = LookAtSettings()


class Looked(NamedTuple):
    """`errors` (frames,) are the radians by which the gaze misses the target, and 0 while it is eased in or out."""

    clip: Clip
    errors: Array
    is_behind: Array
    can_turn: bool = True
    opens_loop: bool = False

    def notes(self, target: str, first_frame: int = 0) -> list[str]:
        if not self.can_turn:
            return ["This rig has no head or neck bone to look with. If it has one, choose it in the Bone Map panel."]
        opened = f"The loop no longer closes, as '{target}' is seen elsewhere at its end. End the look sooner."
        return self._missed(target, first_frame) + [opened] * self.opens_loop

    def _missed(self, target: str, first_frame: int) -> list[str]:
        if not (missed := runs(self.errors > ON_TARGET)):
            return []
        worst = int(self.errors.argmax())
        start, stop = next(each for each in missed if each[0] <= worst < each[1])
        frames = f"frames {first_frame + start} to {first_frame + stop - 1}" + " and others" * (len(missed) > 1)
        cause = "is behind the character" if self.is_behind[worst] else "cannot be followed all the way"
        return [
            f"'{target}' {cause} on {frames}. It looks as far as it can, up to "
            f"{np.degrees(self.errors[worst]):.0f} degrees short. Move the target, or turn the character."
        ]


class _Aim(NamedTuple):
    """The head's target. The `life` (frames, 2) is added to its yaw and pitch."""

    points: Array
    life: Array
    has_eyes: bool


def look_at(
    clip: Clip,
    body: Body | None,
    points: Array,
    weights: Array | float = 1.0,
    settings: LookAtSettings = _DEFAULTS,
    pinned: Mapping[int, Array] | None = None,
    adjustments: Adjustments | None = None,
) -> Looked:
    """A mapped clip looking at `points` (frames, 3) or (3,), such as another character's `eye_path`.

    `weights` (frames,) ease the look in and out, and a frame of weight 0 stays as it is. `pinned` has, for joints of
    the arms, flags for the frames on which their hand must stay, whatever it seems to be doing.
    """
    standing = on_standing_rest(clip, body)
    face, frames = Face(standing.skeleton, body, adjustments), clip.frames
    if not face.can_turn:
        return Looked(clip, np.zeros(frames), np.zeros(frames, bool), can_turn=False)
    was, weights = world_pose(standing), np.broadcast_to(weights, frames)
    pose, chest, pivot = Pose(*map(np.array, was)), face.facing(was, face.chest), was.positions[:, face.head]
    eyes, has_spine = face.eyes * settings.turn_eyes, bool(face.spine) and settings.turn_spine
    asked = angles_to(chest, points - pivot)
    wanted = in_front(asked, HEAD_RANGE + has_spine * SPINE_RANGE + bool(eyes) * EYE_RANGE, clip.fps)
    distance = np.maximum(length(points - pivot), _NEAREST * length(face.between_eyes))[:, None]
    seen = pivot + distance * direction_of(chest, wanted)

    hands = held_hands(standing, face, was, pinned or {})
    if has_spine:
        _turn_spine(face, pose, unhurried(wanted, clip.fps), weights, hands, clip.fps)
    aim = _Aim(seen, _life(face, was, settings.head_motion, clip.fps), bool(eyes))
    _turn_head(face, pose, was, aim, weights, clip.fps)
    for eye in eyes:
        _turn_eye(face, pose, was, eye, seen, weights, clip.fps)
    for hand in hands:
        put_back(hand, face, pose, was, weights > 0)

    sights = [quat.rotate(face.axes(pose.rotations[:, joint], face.head), FORWARD) for joint in eyes or [face.head]]
    errors = np.arccos(np.clip(dot(unit(np.sum(sights, axis=0)), unit(points - face.eyes_in(pose))), -1, 1))
    looking = on_own_rest(with_pose(standing, pose), standing, clip)
    seam = angles_to(face.facing(pose, face.chest), quat.rotate(face.facing(pose, face.head), FORWARD))[
        [*(clip.loop or (0, 0))]
    ]
    is_open = bool(np.ptp(seam, axis=0).max() > _OPEN_SEAM)
    return Looked(looking, errors * (weights == 1), np.abs(asked[:, 0]) > np.pi / 2, opens_loop=is_open)


def _turn_spine(face: Face, pose: Pose, angles: Array, weights: Array, hands: list[HeldHand], fps: float) -> None:
    """As far as the neck allows it follows only the slow part of the look, so the chest keeps its own swing."""
    chest, slow = face.facing(pose, face.chest), gaussian(angles, _SPINE_S * fps)
    taken = np.maximum(_SPINE_SHARE * (np.abs(slow) - _SPINE_FROM), np.abs(slow) - _NECK_COMFORT).clip(0)
    taken = gaussian(np.clip(np.sign(slow) * taken, *SPINE_RANGE), _SPINE_S * fps / 2)
    twist, bend = np.clip(taken + _beyond_the_neck(angles - taken, fps), *SPINE_RANGE).T
    own = quat.heading(quat.multiply(quat.inverse(face.facing(pose, face.skeleton.roles["hips"])), chest))
    twist = np.clip(twist, np.minimum(-_MOST_TWIST - own, 0), np.maximum(_MOST_TWIST - own, 0))
    towards = np.clip(slow[:, 0], -np.pi / 2, np.pi / 2)
    across = quat.rotate(quat.from_heading(towards), LEFT)
    each = quat.rotate(chest, twist[:, None] * UP - bend[:, None] * across) * weights[:, None] / len(face.spine)

    joints = [*face.spine, *(hand.limb.upper for hand in hands)]
    tried = Pose(pose.rotations[:, joints], pose.positions[:, joints])
    for place in range(len(face.spine)):
        turn(tried, np.arange(place, len(joints)), place, quat.from_rotvec(each))
    shoulders = tried.positions[:, len(face.spine) :].swapaxes(0, 1)
    shares = [share_in_reach(hand, pose, shoulder, fps) for hand, shoulder in zip(hands, shoulders, strict=True)]
    each *= np.min([np.ones(len(each)), *shares], axis=0)[:, None]
    for joint in face.spine:
        _turn(face, pose, joint, quat.from_rotvec(each))


def _beyond_the_neck(angles: Array, fps: float) -> Array:
    """A smooth curve (frames, 2) that covers what the neck cannot reach. For a loop it closes too."""
    over = np.hstack([angles - _NECK_STRAINS * HEAD_RANGE[1], _NECK_STRAINS * HEAD_RANGE[0] - angles]).clip(0)
    laps = 3 if np.abs(angles[0] - angles[-1]).max() < _SAME_ENDS else 1
    around, start = np.vstack([over[:-1]] * laps + [over[-1:]]), laps // 2 * (len(over) - 1)
    covered = np.column_stack([envelope(each, 2 * _SPINE_S * fps) for each in around.T])[start : start + len(over)]
    return covered[:, :2] - covered[:, 2:]


def _life(face: Face, pose: Pose, most_deg: float, fps: float) -> Array:
    """(frames, 2) the head's own quick moves in the world. They are zero at both ends, which keeps a loop closed."""
    head = face.facing(pose, face.head)
    quick = -angles_to(head, gaussian(quat.rotate(head, FORWARD), _LIFE_S * fps))
    return unit(quick) * np.radians(most_deg) * np.tanh(length(quick) / np.radians(most_deg or 1))[:, None]


def _turn_head(face: Face, pose: Pose, was: Pose, aim: _Aim, weights: Array, fps: float) -> None:
    """Yaw and pitch on the chest are what is eased, so the head never takes the short way round the back."""
    chest, head = face.facing(pose, face.chest), face.facing(was, face.head)
    own = quat.to_euler(quat.multiply(quat.inverse(face.facing(was, face.chest)), head), "YXZ")
    (tilt, is_level), (_, above, ahead) = _tilt(head), face.between_eyes

    def axes(euler: Array) -> Array:
        return quat.multiply(chest, quat.from_euler(euler, "YXZ"))

    def with_roll(angles: Array) -> Array:
        euler = stacked(angles[:, 0], -angles[:, 1], own[:, 2])
        new_tilt, stays_level = _tilt(axes(euler))
        euler[:, 2] += np.clip(tilt - new_tilt, -_MOST_ROLL, _MOST_ROLL) * is_level * stays_level
        return euler

    def still_to_turn() -> Array:
        towards = aim.points - pose.positions[:, face.head]
        # The eyes are above and ahead of the joint that the head turns about, which tells when the target is near.
        dip = np.arcsin(np.clip(above / length(towards), -1, 1))
        nearness = np.clip(1 - ahead / length(towards), 0, 1)[:, None]
        dipped = direction_of(axes(with_roll(angles_to(chest, towards))), stacked(0 * dip, -dip))
        angles = angles_to(chest, dipped)
        angles += nearness * (aim.life - aim.has_eyes * _EYES_KEEP * np.tanh(_EYES_SHARE * angles / _EYES_KEEP))
        goal = with_roll(
            unhurried(within(in_front(angles, HEAD_RANGE + EYE_RANGE + SPINE_RANGE, fps), HEAD_RANGE), fps)
        )
        return quat.multiply(axes(own + weights[:, None] * (goal - own)), quat.inverse(face.facing(pose, face.head)))

    share = quat.from_rotvec(quat.to_rotvec(still_to_turn()) * NECK_SHARE / max(len(face.neck), 1))
    for joint in face.neck:
        _turn(face, pose, joint, share)
    _turn(face, pose, face.head, still_to_turn())


def _tilt(axes: Array) -> tuple[Array, Array]:
    """A head's roll from the horizon, which people keep as they look round, and how far it is upright enough to."""
    up = quat.rotate(quat.inverse(axes), UP)
    return np.arctan2(up[:, 0], up[:, 1]), smoothstep(up[:, 1], 0.3, 0.6)


def _turn_eye(face: Face, pose: Pose, was: Pose, eye: int, point: Array, weights: Array, fps: float) -> None:
    """It sets out before the head does, to the target and back."""
    leading = np.clip(weights + _EYE_LEAD_S * fps * np.diff(weights, prepend=weights[0]), 0, 1)[:, None]
    before, now = (quat.rotate(face.axes(each.rotations[:, eye], face.head), FORWARD) for each in (was, pose))
    chest, head = face.facing(pose, face.chest), face.facing(pose, face.head)
    start, end = angles_to(chest, before), angles_to(chest, point - pose.positions[:, eye])
    wanted = angles_to(head, direction_of(chest, start + leading * (end - start)))
    sight = np.where(weights[:, None] > 0, direction_of(head, within(wanted, EYE_RANGE)), now)
    _turn(face, pose, eye, quat.between(now, sight))


def _turn(face: Face, pose: Pose, joint: int, rotation: Array) -> None:
    turn(pose, anatomy_of(face.skeleton).carried(joint), joint, rotation)
