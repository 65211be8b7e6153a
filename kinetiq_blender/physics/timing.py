"""Give a jump the time that its height needs, and take that from the pauses around it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..motion.arrays import UP, Array, length
from ..motion.clip import Clip
from ..motion.kinematics import with_pose, world_pose
from ..motion.resample import sample
from ..motion.signals import accumulate, blur, smoothstep
from ..solve.two_bone_ik import reach
from .flight import Flight
from .support import Supported

_SHORTEST_S = 0.25  # a runner's flights keep their rhythm
# An arc is raised or lowered by up to this much before its time changes.
_MOST_RAISED_M, _MOST_LOWERED_M = 0.3, 0.03
_STRETCHES = (0.5, 2.5)
_PUSH_S, _BLEND_S = 0.15, 0.07
# The shares by which time elsewhere may change, in motion and at rest.
_MOVING_GIVE, _RESTING_GIVE = 0.1, 0.6
_RESTING_M_S = (0.1, 0.5)
_GRAZE_M = 0.003
_LEAST_FRAMES = 0.5


def flight_times(body: Supported, flights: Sequence[Flight], gravity: float) -> Array | None:
    """The old frame that each frame is to show, or None if no time need change. Ends and fixed frames stay."""
    fps, scale, steps = body.clip.fps, body.query.figure.leg_scale, body.clip.frames - 1
    fixed = body.intent.fixed | body.intent.on_path
    extra, push = np.zeros(steps), round(_PUSH_S * fps)
    for flight in flights:
        sag, seconds = flight.sag(gravity, fps), (flight.last - flight.first) / fps
        excess = sag - np.clip(sag, -_MOST_LOWERED_M * scale, _MOST_RAISED_M * scale)
        if flight.whole and seconds >= _SHORTEST_S and excess:
            stretch = np.sqrt(np.clip(1 - 8 * excess / (gravity * seconds**2), *np.square(_STRETCHES)))
            extra[max(flight.first - push, 0) : flight.last + push] = stretch - 1
    if not extra.any():
        return None
    joints = body.pose.positions[:, body.masses.joints]
    speeds = blur(length(np.diff(joints, axis=0)).mean(axis=1), _PUSH_S * fps) * fps / scale
    give = _RESTING_GIVE + (_MOVING_GIVE - _RESTING_GIVE) * smoothstep(speeds, *_RESTING_M_S)
    give, extra = blur(give * (extra == 0), _BLEND_S * fps), blur(extra, _BLEND_S * fps)
    for start, stop in pairwise(np.union1d([0, steps], np.flatnonzero(fixed))):
        away = np.minimum(np.arange(stop - start), np.arange(stop - start)[::-1])
        fade = smoothstep(away, 0, 3 * _BLEND_S * fps)
        own, room = extra[start:stop] * fade, give[start:stop] * fade
        # Where there is too little room, the height takes the rest.
        own *= min(1.0, room.sum() / abs(own.sum())) if own.sum() else 1.0
        extra[start:stop] = own - room * (own.sum() / room.sum() if room.any() else 0.0)
    if np.abs(accumulate(extra)).max() < _LEAST_FRAMES:
        return None
    frames = np.arange(steps + 1.0)
    return np.where(fixed, frames, np.interp(frames, accumulate(1 + extra), frames))


def retimed(body: Supported, times: Array) -> Clip:
    """The clip at those frames. Between two of them a foot that stops short would overshoot into the floor."""
    clip = replace(sample(body.clip, times), loop=body.clip.loop)
    pose, query = world_pose(clip), body.query
    for foot in query.figure.feet:
        least = np.minimum(np.interp(times, np.arange(clip.frames), body.heights[foot.role]), 0.0)
        sunk = np.maximum(least + body.mode.level - query.lowest(foot.points, pose), 0.0)
        if sunk.max() > _GRAZE_M * query.figure.size:
            reach(pose, foot.limb, pose.positions[:, foot.limb.end] + np.outer(sunk, UP))
            clip = with_pose(clip, pose)
    return clip
