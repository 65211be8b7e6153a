"""How a planted foot is turned: flat and steady while all of it is down, with toes that bend as the heel lifts."""

import numpy as np

from ..motion import quat
from ..motion.arrays import UP, Array, cross, dot, length
from ..motion.filters import runs
from ..motion.kinematics import Pose
from ..solve.limb import turn
from .curves import accumulate, blur, bridge, envelope, hysteresis, smoothstep, to_frames, without_short
from .figure import Extremity, Figure
from .touch import FIRM_SHARE, touch

_FLAT_TILT = np.radians(9)
_FLAT_TILT_RATE = np.radians(60)
_SHORTEST_FLAT_S = 0.1
_MOST_BIAS = np.radians(16)
_RESTING_HEIGHT_M = 0.06
_RESTING_SPEED_M_S = 0.3
_ALREADY_STEADY = 0.9
_FADE_S = 0.2
_PIVOT_RATES = np.radians([25, 70])
_MOST_HELD_TURN = np.radians(12)
_MOST_TOE_BEND = np.radians(60)
_TOE_EASE_S = 0.07


def level_sole(figure: Figure, foot: Extremity, pose: Pose, fps: float) -> None:
    """Take out a tilt that the foot has whenever it rests: the mark of a rest pose that was matched badly."""
    sole, rotation = touch(figure, foot.probes, pose, fps), pose.rotations[:, foot.limb.end]
    floor_up = quat.rotate(quat.inverse(rotation), UP)
    steady = length(np.diff(blur(floor_up, 0.03 * fps), axis=0)) * fps < _FLAT_TILT_RATE
    low = sole.lowest[1:] < _RESTING_HEIGHT_M * figure.stride
    resting = steady & low & (length(sole.slip) * fps < _RESTING_SPEED_M_S * figure.stride)
    if not figure.flat_feet or resting.sum() < _SHORTEST_FLAT_S * fps or sole.firm[resting].mean() > FIRM_SHARE:
        return
    bias = quat.between(figure.up, np.median(floor_up[1:][resting], axis=0))
    if quat.angle(bias) < _MOST_BIAS:
        in_world = quat.multiply(quat.multiply(rotation, bias), quat.inverse(rotation))
        turn(pose, foot.limb.end_joints, foot.limb.end, in_world)


def steady_foot(figure: Figure, foot: Extremity, pose: Pose, fps: float, stance: Array) -> None:
    """Level the sole and stop it wavering where it is nearly flat. A deliberate pivot stays."""
    rotation = pose.rotations[:, foot.limb.end]
    tilt = quat.to_rotvec(quat.between(quat.rotate(rotation, figure.up), UP))
    rate = length(np.gradient(blur(tilt, 0.03 * fps), axis=0)) * fps
    doubt = np.maximum(length(tilt) / _FLAT_TILT, rate / _FLAT_TILT_RATE)
    flat = without_short(hysteresis(doubt < 0.7, stance & (doubt < 1)), _SHORTEST_FLAT_S * fps)
    if not figure.flat_feet or not flat.any():
        return
    ahead = quat.rotate(rotation, figure.forward)
    turning = np.diff(np.unwrap(np.arctan2(ahead[:, 0], ahead[:, 2])))
    meant = blur(turning, 0.05 * fps)
    waver = accumulate(turning - meant * smoothstep(np.abs(meant) * fps, *_PIVOT_RATES))
    firm = to_frames(touch(figure, foot.probes, pose, fps).firm)
    tilt[:, 1] = 0.0
    for start, stop in runs(flat):
        if firm[start:stop].mean() > _ALREADY_STEADY:
            tilt[start:stop] = 0.0
            continue
        held = waver[start:stop] - waver[start:stop].mean()
        tilt[start:stop, 1] = -held * _MOST_HELD_TURN / max(np.abs(held).max(), _MOST_HELD_TURN)
    turn(pose, foot.limb.end_joints, foot.limb.end, quat.from_rotvec(bridge(tilt, flat, _FADE_S * fps)))


def bend_toes(figure: Figure, foot: Extremity, pose: Pose, fps: float) -> None:
    """Bend the toes up where their tips would be under both the floor and the rest of the foot."""
    if foot.toes is None:
        return
    joints, rest = np.array(figure.skeleton.subtree(foot.toes)), figure.skeleton.rest
    ahead = dot(foot.probes.points.vertices - rest[foot.toes], figure.forward)
    tips = np.isin(foot.probes.owners, joints) & (ahead > max(ahead.max() / 2, 1e-3 * figure.size))
    if not tips.any() or tips.all():
        return
    heights = figure.place(foot.probes, pose)[..., 1]
    ball = pose.positions[:, foot.toes, 1] - (dot(rest[foot.toes], figure.up) - _sole_level(figure, foot))
    sunk = np.minimum(ball, 0.0)[:, None] - heights[:, tips]
    along = quat.rotate(pose.rotations[:, foot.toes], figure.forward)
    dip = np.arcsin(np.clip(-along[:, 1], 0.0, 1.0))
    bend = np.clip(dip - np.arcsin(np.clip(np.sin(dip) - (sunk / ahead[tips]).max(axis=1), 0.0, 1.0)), 0.0, None)
    upright = quat.rotate(pose.rotations[:, foot.toes], figure.up)[:, 1] > -0.5
    bend = blur(envelope(np.minimum(bend * upright, _MOST_TOE_BEND), 0.03 * fps), 0.02 * fps)
    axis = quat.rotate(pose.rotations[:, foot.limb.end], cross(figure.forward, figure.up))
    turn(pose, joints, foot.toes, quat.from_axis_angle(axis, np.minimum(bend, dip)))


def _sole_level(figure: Figure, foot: Extremity) -> float:
    return float((dot(foot.probes.points.vertices, figure.up) - foot.probes.radii).min())
