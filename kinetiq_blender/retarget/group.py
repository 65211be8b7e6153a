"""Several characters in one take: they stay within reach of each other, and hands that meet go on meeting."""

from collections.abc import Sequence

import numpy as np

from ..body.parts import TRUNK, vertex_parts
from ..motion import quat
from ..motion.arrays import FORWARD, Array, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.signals import gaussian
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..rigs.placement import ground_track, moved, placement
from ..rigs.roles import ARM, SIDES, sided
from ..rigs.stance import leg_length, rest_heading, upright
from ..rigs.tree import chain_length

# Each keeps the sway of its own pelvis, which is quicker than this.
_SWAY_S = 0.25
_ARM_PER_LEG = 0.62
# Two who stand chest to chest have their hips this share of a leg apart.
_CLOSE_LEGS = 0.35


def place_together(
    clips: Sequence[Clip],
    bodies: Sequence[Body | None],
    sources: Sequence[Clip],
    start: tuple[float, float, float] | None,
) -> list[Clip]:
    """Each clip is from its source. The group's path scales with the legs, and its spacing with the arms."""
    skeletons = [(source.skeleton, clip.skeleton) for source, clip in zip(sources, clips, strict=True)]
    stride = np.mean([leg_length(target) / leg_length(source) for source, target in skeletons])
    reach = sum(_reach(target) for _, target in skeletons) / sum(_reach(source) for source, _ in skeletons)
    tracks = np.array([ground_track(source.skeleton, world_pose(source))[0] for source in sources])
    tracks = stride * tracks.mean(axis=0) + reach * (tracks - tracks.mean(axis=0))
    tracks += _room(
        tracks,
        np.array([_belly(clip.skeleton, body) for clip, body in zip(clips, bodies, strict=True)]),
        reach * _CLOSE_LEGS * leg_length(sources[0].skeleton),
    )

    facings = np.array([rest_heading(target) - rest_heading(source) for source, target in skeletons])
    heading = facings[0] + (0.0 if start is None else start[2] - placement(clips[0]).heading)
    tracks = quat.rotate(quat.from_heading(heading), tracks)
    if start is not None:
        tracks += np.array([start[0], 0.0, start[1]]) - tracks[0, 0]
    return [_along(clip, heading - facing, track) for clip, facing, track in zip(clips, facings, tracks, strict=True)]


def _room(tracks: Array, bellies: Array, close_m: float) -> Array:
    """Moves (characters, frames, 3) that keep one out of another's belly. Performers nearer than `close_m` meant it."""
    offsets = tracks[:, None] - tracks
    distances = length(offsets)
    needed = (bellies[:, None] + bellies)[..., None] * np.minimum(distances / close_m, 1.0)
    return (unit(offsets) * np.maximum(needed - distances, 0.0)[..., None]).sum(axis=1) / 2


def _belly(skeleton: Skeleton, body: Body | None) -> float:
    """How far the trunk stands out in front of the hips."""
    if body is None or not (is_trunk := vertex_parts(skeleton, body) == TRUNK).any():
        return 0.0
    forward = quat.rotate(quat.inverse(upright(skeleton)), FORWARD)
    return float(((body.vertices[is_trunk] - skeleton.rest[skeleton.roles["hips"]]) @ forward).max())


def _along(clip: Clip, turn: float, track: Array) -> Clip:
    pose = moved(world_pose(clip), quat.from_heading(turn), np.zeros(3), np.zeros(3))
    shift = gaussian(track - ground_track(clip.skeleton, pose)[0], _SWAY_S * clip.fps)
    return with_pose(clip, Pose(pose.rotations, pose.positions + shift[:, None]))


def _reach(skeleton: Skeleton) -> float:
    """The arms' mean length to the wrist. Where one lacks joints, the leg tells what it would be."""
    arms = [[skeleton.roles[role] for role in sided(side, ARM[1:]) if role in skeleton.roles] for side in SIDES]
    return float(
        np.mean([chain_length(skeleton, arm) if len(arm) == 3 else _ARM_PER_LEG * leg_length(skeleton) for arm in arms])
    )
