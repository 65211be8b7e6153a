"""Bend a clip's travel and heading through its waypoints, paths and key poses, and to within reach of its targets."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, LEVEL, Array, cross, dot, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.signals import blur, gaussian, inside, pace_of, ramp_through, runs, unwrapped
from ..refine.limbs import STANDARD_LEG_M
from ..rigs.anatomy import anatomy_of
from ..rigs.placement import ground_track, moved
from ..rigs.stance import leg_length
from ..rigs.tree import chain_length
from .types import Constraint, GroundPath, JointTarget, KeyPoses

# Points nearer in time than this are a path, about which the pelvis may sway, but by less than _MOST_SWAY_M.
PATH_GAP_S = 0.25
_SWAY_S = 0.2
_MOST_SWAY_M = 0.04
_VEER_S = 0.4
_TURN_S = 1.0
_TRAVELLING_M_S = 0.4
# A limb reaches this share of its length to the side, and the body leans the rest of the way without a step.
_EASY_REACH = 0.8
_LEAN_M = 0.15
# Stooping to a low target carries the shoulder forward by this share of its drop.
_BOW_SHARE = 0.7


def steer(
    clip: Clip, constraints: Sequence[Constraint], start: Array, kept: Array, most_m_s: float
) -> tuple[Clip, Array]:
    """The clip bent, and how far (frames, 3) it stays short of what was asked.

    `start` is the ground point of frame 0, unless a constraint moves it. Frames flagged as `kept` are always reached.
    Other constraints are missed rather than add more speed than `most_m_s`, which is for the standard figure.
    """
    skeleton, fps, pose = clip.skeleton, clip.fps, world_pose(clip)
    points, headings = ground_track(skeleton, pose)
    leg_scale = leg_length(skeleton) / STANDARD_LEG_M
    # Later constraints overrule earlier ones, and NaN is none.
    shifts, turns = np.full((clip.frames, 3), np.nan), np.full(clip.frames, np.nan)
    shifts[0], turns[0] = start * LEVEL - points[0], 0.0
    for path in (each for each in constraints if isinstance(each, GroundPath)):
        _follow(shifts, path.frames, path.places, points, fps, _MOST_SWAY_M * min(leg_scale, 1.0))
        if path.headings is not None:
            wanted = np.unwrap(path.headings - headings[path.frames]) + headings[path.frames]
            _follow(turns[:, None], path.frames, wanted[:, None], headings[:, None], fps, np.pi)
    posed = np.zeros(clip.frames, bool)
    for keys in (each for each in constraints if isinstance(each, KeyPoses)):
        key, hips = world_pose(keys.poses), skeleton.roles["hips"]
        shifts[keys.frames] = ground_track(skeleton, key)[0] - points[keys.frames]
        away = quat.multiply(key.rotations[:, hips], quat.inverse(pose.rotations[keys.frames, hips]))
        turns[keys.frames], posed[keys.frames] = quat.heading(away), True

    faced, pace = ~np.isnan(turns), pace_of(points, fps)
    most = most_m_s * leg_scale / fps
    rough = ramp_through(_possible(shifts, posed, kept, most), ~np.isnan(shifts[:, 0]), fps, pace)
    veer = _veer(points, points + rough, fps, leg_scale) * inside(~faced, _TURN_S * fps)
    turn = quat.from_heading(veer + ramp_through(unwrapped(turns, faced)[:, None], faced, fps)[:, 0])
    steps = _steps_to_reach(clip, moved(pose, turn, points, points + rough), constraints)
    free = np.isnan(shifts[:, 0]) & ~np.isnan(steps[:, 0])
    shifts[free] = (rough + steps)[free]

    known, wanted = ~np.isnan(shifts[:, 0]), np.nan_to_num(shifts)
    possible = _possible(shifts, posed, kept, most)
    bent = moved(pose, turn, points, points + ramp_through(possible, known, fps, pace))
    return with_pose(clip, bent), wanted - possible


def displaced(keys: KeyPoses, shortfall: Array) -> KeyPoses:
    """The poses, standing where the clip could be steered to."""
    pose = world_pose(keys.poses)
    moved_back = Pose(pose.rotations, pose.positions - shortfall[keys.frames, None])
    return replace(keys, poses=with_pose(keys.poses, moved_back)) if shortfall[keys.frames].any() else keys


def _follow(targets: Array, frames: Array, wanted: Array, now: Array, fps: float, most_sway: float) -> None:
    """Write what takes `now` (all frames, n) to `wanted`. Along a path, only its slow part."""
    for stretch in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(frames) > PATH_GAP_S * fps) + 1):
        span = np.arange(frames[stretch[0]], frames[stretch[-1]] + 1)
        gap = np.column_stack([np.interp(span, frames[stretch], column) for column in wanted[stretch].T]) - now[span]
        sway = gap - gaussian(gap, _SWAY_S * fps)
        targets[span] = gap - unit(sway) * most_sway * np.tanh(length(sway) / most_sway)[:, None]


def _veer(before: Array, after: Array, fps: float, leg_scale: float) -> Array:
    """(frames,) how far the direction of travel has turned, which a body that travels turns with."""
    old, new = (blur(np.gradient(points, axis=0), _VEER_S * fps) * fps / leg_scale for points in (before, after))
    angles = np.unwrap(np.arctan2(cross(old, new)[:, 1], dot(old, new) + _TRAVELLING_M_S**2))
    return blur(angles, _VEER_S * fps / 2)


def _steps_to_reach(clip: Clip, pose: Pose, constraints: Sequence[Constraint]) -> Array:
    """(frames, 3) the travel that brings the targets within reach, and NaN where there are none."""
    anatomy = anatomy_of(clip.skeleton)
    body, leg_scale = anatomy.skeleton, leg_length(clip.skeleton) / STANDARD_LEG_M
    limb_roots = {joint for role, joint in body.roles.items() if role.endswith(("UpperArm", "UpperLeg"))}
    total, count = np.zeros((clip.frames, 3)), np.zeros(clip.frames)
    for target in constraints:
        if isinstance(target, JointTarget) and target.positions is not None:
            joint = body.names.index(target.joint)
            chain = [joint, *body.ancestors(joint)]
            chain = chain[: next((index + 1 for index, each in enumerate(chain) if each in limb_roots), 1)]
            easy = _EASY_REACH * (chain_length(body, chain[::-1]) if len(chain) > 1 else 0.0)
            out = target.positions - pose.positions[target.frames, anatomy.joints[chain[-1]]]
            reach = np.sqrt(np.maximum(easy**2 - out[:, 1] ** 2, 0.0)) + _LEAN_M * leg_scale * (joint > 0)
            reach += _BOW_SHARE * np.maximum(-out[:, 1] - easy, 0.0) * (joint > 0)
            missed = length((target.positions - pose.positions[target.frames, anatomy.joints[joint]]) * LEVEL)
            total[target.frames] += unit(out * LEVEL) * np.clip(length(out * LEVEL) - reach, 0.0, missed)[:, None]
            count[target.frames] += 1
    steps = total / np.where(count > 0, count, np.nan)[:, None]
    for first, stop in runs(count > 0):
        steps[first:stop] = gaussian(steps[first:stop], _SWAY_S * clip.fps)
    return steps


def _possible(shifts: Array, posed: Array, kept: Array, most_a_frame: float) -> Array:
    """The shifts, changing no faster than the limit, forwards from the first frame and backwards from kept ones."""
    possible, frames = np.nan_to_num(shifts), np.flatnonzero(~np.isnan(shifts[:, 0]))
    for order in (frames, frames[::-1]):
        for earlier, frame in pairwise(order):
            change = possible[frame] - possible[earlier]
            if kept[frame]:
                continue
            if abs(frame - earlier) == 1 and posed[frame] and posed[earlier]:
                possible[frame] = possible[earlier] + shifts[frame] - shifts[earlier]
            elif (size := length(change)) > (most := most_a_frame * abs(frame - earlier)) + EPSILON:
                possible[frame] = possible[earlier] + change * most / size
    return possible
