"""Keep the seam of a loop, by refining it with its own end before it and its own start after it."""

from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.arrays import length
from ..motion.clip import Clip
from ..motion.kinematics import Pose, clip_from_world, world_pose
from ..motion.resample import crop, sample
from ..rigs.placement import ground_track, moved
from ..rigs.reparent import from_places, places_of
from .limbs import Figure

_CONTEXT_S = 1.0
# An artist closes a loop by eye, and an exporter's resampling opens it a little more.
_SEAM_TURN = np.radians(1.5)
_SEAM_M = 0.01


def is_cycle(figure: Figure, clip: Clip) -> bool:
    """Whether the last pose repeats the first. Most formats cannot say that a clip loops, so the poses tell."""
    first, last = clip.rotations[[0, -1]][:, [each.limb.middle for each in figure.extremities]]
    if quat.angle(quat.multiply(quat.inverse(first), last)).max() > _SEAM_TURN:
        return False
    ends = world_pose(sample(clip, np.array([0.0, clip.frames - 1.0])))
    gaps = length(_seam(clip, ends).positions[0] - ends.positions[1])
    return bool(gaps[figure.body_joints].max() < _SEAM_M * figure.size)


def with_context(cycle: Clip, seconds: float = _CONTEXT_S) -> tuple[Clip, int]:
    """The cycle played on before and after itself, and the frame on which it now starts."""
    pose, steps = world_pose(cycle), cycle.frames - 1
    margin = round(seconds * cycle.fps)
    laps, frames = np.divmod(np.arange(-margin, cycle.frames + margin), steps)
    long = pose.at(frames)
    points, headings = ground_track(cycle.skeleton, pose)
    for lap in range(1, np.abs(laps).max() + 1):
        for chosen, start, end in ((laps >= lap, 0, -1), (laps <= -lap, -1, 0)):
            turn = quat.from_heading(headings[end] - headings[start])
            long.rotations[chosen], long.positions[chosen] = moved(long.at(chosen), turn, points[start], points[end])
    contacts = {role: flags[frames] for role, flags in cycle.contacts.items()}
    return replace(clip_from_world(cycle.skeleton, cycle.fps, long), contacts=contacts), margin


def without_context(long: Clip, start: int, cycle: Clip, figure: Figure) -> Clip:
    """The cycle's frames, from where it began, with what little remains of a seam spread over all of them."""
    clip = crop(long, start, start + cycle.frames)
    pose, share = world_pose(clip), np.linspace(0.0, 1.0, cycle.frames)
    began = ground_track(cycle.skeleton, world_pose(crop(cycle, 0, 1)))[0][0]
    pose.positions[:, figure.body_joints] += began - ground_track(clip.skeleton, pose)[0][0]
    ends = _seam(clip, Pose(pose.rotations[[0, -1]], pose.positions[[0, -1]]))
    loose = np.setdiff1d(np.arange(len(clip.skeleton)), figure.body_joints)
    ends.rotations[0, loose], ends.positions[0, loose] = pose.rotations[-1, loose], pose.positions[-1, loose]
    closed, wanted = clip_from_world(clip.skeleton, clip.fps, pose), clip_from_world(clip.skeleton, clip.fps, ends)
    turn = quat.to_rotvec(quat.multiply(quat.inverse(closed.rotations[-1]), wanted.rotations[0]))
    places = places_of(closed) + share[:, None, None] * (places_of(wanted)[0] - places_of(closed)[-1])
    rotations = quat.multiply(closed.rotations, quat.from_rotvec(share[:, None, None] * turn))
    return from_places(replace(clip, loop=cycle.loop), rotations, places)


def _seam(clip: Clip, ends: Pose) -> Pose:
    """The first of two poses, carried to where the second stands."""
    points, headings = ground_track(clip.skeleton, ends)
    return moved(ends.at(slice(1)), quat.from_heading(headings[1] - headings[0]), points[0], points[1])
