"""Looking where one is going. Only the head's slow drift is corrected, so its bob and its glances stay."""

import numpy as np

from ..motion import quat
from ..motion.arrays import FORWARD, LEFT, LEVEL, UP, Array, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import joint_path, joint_rotations
from ..motion.signals import blur, smoothstep
from ..motion.surface import Body
from ..rigs.reparent import with_joints_turned
from ..rigs.t_pose import Adjustments
from .face import NECK_SHARE, Face, angles_to
from .intent import Freedom
from .settings import GazeSettings

_SLOW_S = 0.25
_CORRECTED = 0.8  # of the drift
# The pitch of captured walkers' heads is about -6 degrees.
_LOWEST, _HIGHEST_ON_THE_MOVE = np.radians(-5), np.radians(3)
# A leaning trunk takes the head down with it by this share, and past the second angle is left to itself.
_WITH_THE_TRUNK, _UPRIGHT, _BENT_OVER = 0.4, np.radians(15), np.radians([50, 75])
_MOST_LIFT, _MOST_LEAD, _MOST_ON_THE_CHEST = np.radians(40), np.radians(35), np.radians(65)
_MOVING_M_S = 0.2, 0.5
_TURNING_RAD_S = 0.2, 0.6
# One who goes further from straight ahead than this steps sideways or backwards, and faces another way on purpose.
_SIDEWAYS = np.radians([35, 60])
_NEGLIGIBLE = 1e-4


def look_ahead(
    clip: Clip, body: Body | None, settings: GazeSettings, freedom: Freedom, adjustments: Adjustments | None = None
) -> Clip:
    """Only the neck and the head turn."""
    face, fps, hips = Face(clip.skeleton, body, adjustments), clip.fps, clip.skeleton.roles["hips"]
    if not face.can_turn or clip.frames < 3 or not np.any(freedom):
        return clip

    def slow(values: Array) -> Array:
        return blur(values, _SLOW_S * fps)

    pelvis, chest, head = (face.axes(joint_rotations(clip, joint), joint) for joint in (hips, face.chest, face.head))
    heading = slow(np.unwrap(quat.heading(pelvis)))
    body_axes, rate = quat.from_heading(heading), np.gradient(heading) * fps
    velocity = slow(np.gradient(joint_path(clip, hips), axis=0)) * fps
    course, slope = angles_to(body_axes, velocity).T
    moving = smoothstep(length(velocity[:, ::2]) / face.scale, *_MOVING_M_S)
    ahead = moving * (1 - smoothstep(np.abs(course), *_SIDEWAYS))
    yaw, pitch = slow(angles_to(body_axes, quat.rotate(head, FORWARD))).T
    lean = np.arccos(np.clip(quat.rotate(chest, UP)[:, 1], -1, 1))
    upright = 1 - smoothstep(lean, *_BENT_OVER)

    lowest = _LOWEST - _WITH_THE_TRUNK * np.maximum(slow(lean) - _UPRIGHT, 0) + ahead * np.minimum(slope, 0)
    drop = ahead * freedom.to_steer * np.maximum(pitch - _HIGHEST_ON_THE_MOVE - np.maximum(slope, 0), 0)
    lift = np.minimum(_CORRECTED * (np.maximum(lowest - pitch, 0) - drop), _MOST_LIFT) * freedom.to_lift

    wanted = np.clip(settings.lead_s * rate + ahead * course, -_MOST_LEAD, _MOST_LEAD)
    steering = np.maximum(ahead, (1 - moving) * smoothstep(np.abs(rate), *_TURNING_RAD_S)) * freedom.to_steer
    on_chest = angles_to(chest, quat.rotate(head, FORWARD))[:, 0]
    room = np.minimum(-_MOST_ON_THE_CHEST - on_chest, 0), np.maximum(_MOST_ON_THE_CHEST - on_chest, 0)
    steer = np.clip(_CORRECTED * (wanted - yaw) * steering, *room)

    steer, lift = blur(np.column_stack([steer, lift]) * upright[:, None], _SLOW_S * fps / 2).T
    if max(np.abs(steer).max(), np.abs(lift).max()) < _NEGLIGIBLE:
        return clip
    across = unit(quat.rotate(head, LEFT) * LEVEL)
    whole = quat.to_rotvec(quat.multiply(quat.from_heading(steer), quat.from_axis_angle(across, -lift)))
    shares = {joint: NECK_SHARE / len(face.neck) for joint in face.neck}
    shares[face.head] = 1 - sum(shares.values())
    return with_joints_turned(clip, {joint: quat.from_rotvec(whole * share) for joint, share in shares.items()})
