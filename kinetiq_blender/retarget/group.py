"""Several characters in one take: they stay within reach of each other, and hands that meet go on meeting."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..body.parts import TRUNK, vertex_parts
from ..errors import KinetiqError
from ..mesh_aware.solve import Progress
from ..motion import quat
from ..motion.arrays import FORWARD, Array, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.resample import crop
from ..motion.signals import gaussian
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..pipeline.run import RetargetReport, RetargetSettings, Transferred, fit_all, transferred
from ..rigs.placement import ground_track, moved, placement
from ..rigs.roles import ARM, SIDES, sided
from ..rigs.stance import leg_length, rest_heading, upright
from ..rigs.tree import chain_length

# Each keeps the sway of its own pelvis, which is quicker than this.
_SWAY_S = 0.25
_ARM_PER_LEG = 0.62
# Two who stand chest to chest have their hips this share of a leg apart.
_CLOSE_LEGS = 0.35


@dataclass(frozen=True, eq=False)
class RetargetInput:
    """One performer's clip, and the character that plays it. The fields are the arguments of `retarget`."""

    clip: Clip
    skeleton: Skeleton
    body: Body | None = None
    source_body: Body | None = None
    settings: RetargetSettings = field(default_factory=RetargetSettings)


def retarget_together(
    cast: Sequence[RetargetInput], progress: Progress | None = None
) -> list[tuple[Clip, RetargetReport]]:
    """The clips are in one world and start together, and so do the results. The first gives the rate and the start."""
    if len(cast) < 2:
        raise KinetiqError("A take together needs two clips or more. Give one for each character.")
    first = cast[0].settings
    parts = []
    for each in cast:
        settings = replace(each.settings, fps=first.fps or cast[0].clip.fps, start=None)
        # Removing drift would take each back to the path that its own legs make, so the steps stretch instead.
        settings = replace(settings, refine=replace(settings.refine, drift=None))
        parts.append(transferred(each.clip, each.skeleton, each.body, settings, each.source_body))
    return fit_all(_placed(_of_one_length(parts), first.start), progress)


def _of_one_length(parts: Sequence[Transferred]) -> list[Transferred]:
    frames = min(part.clip.frames for part in parts)

    def cut(part: Transferred) -> Transferred:
        assert part.source
        note = f"The clip was cut from {part.clip.frames} frames to the {frames} of its partner's."
        source = part.source._replace(clip=crop(part.source.clip, 0, frames))
        return part._replace(clip=crop(part.clip, 0, frames), source=source, notes=(*part.notes, note))

    return [part if part.clip.frames == frames else cut(part) for part in parts]


def _placed(parts: Sequence[Transferred], start: tuple[float, float, float] | None) -> list[Transferred]:
    """The group's travel scales with the legs, and the distances within it with the arms."""
    sources = [part.source.clip for part in parts if part.source]
    skeletons = [(source.skeleton, part.clip.skeleton) for source, part in zip(sources, parts, strict=True)]
    stride = np.mean([leg_length(target) / leg_length(source) for source, target in skeletons])
    reach = sum(_reach(target) for _, target in skeletons) / sum(_reach(source) for source, _ in skeletons)
    tracks = np.array([ground_track(source.skeleton, world_pose(source))[0] for source in sources])
    tracks = stride * tracks.mean(axis=0) + reach * (tracks - tracks.mean(axis=0))
    tracks += _room(
        tracks,
        np.array([_belly(part.clip.skeleton, part.body) for part in parts]),
        reach * _CLOSE_LEGS * leg_length(sources[0].skeleton),
    )

    facings = np.array([rest_heading(target) - rest_heading(source) for source, target in skeletons])
    heading = facings[0] + (0.0 if start is None else start[2] - placement(parts[0].clip).heading)
    tracks = quat.rotate(quat.from_heading(heading), tracks)
    if start is not None:
        tracks += np.array([start[0], 0.0, start[1]]) - tracks[0, 0]
    return [
        part._replace(clip=_along(part.clip, heading - facing, track))
        for part, facing, track in zip(parts, facings, tracks, strict=True)
    ]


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
