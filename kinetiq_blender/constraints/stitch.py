"""One take out of pieces that a model makes in turn, each shown the end of the one before."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import with_pose, world_pose
from ..motion.resample import crop
from ..rigs.placement import moved, placement
from ..rigs.reparent import from_places, places_of
from .spans import joined_spans, spans_of, with_spans


def concatenated(parts: Sequence[Clip]) -> Clip:
    """Clips on one skeleton, end to end, with the contacts that they all have, and the steps of each."""
    first = parts[0]
    roles = (role for role in first.contacts if all(role in part.contacts for part in parts))
    contacts = {role: np.concatenate([part.contacts[role] for part in parts]) for role in roles}
    rotations = np.concatenate([part.rotations for part in parts])
    places = np.concatenate([places_of(part) for part in parts])
    whole = from_places(Clip(first.skeleton, first.fps, rotations, places[:, 0], contacts=contacts), rotations, places)
    return with_spans(whole, joined_spans(parts))


def ground_frame(motion: Clip | None, frame: int) -> tuple[Array, float]:
    """The place and heading from which a piece that opens on this frame is seen: models start at the origin."""
    if motion is None:
        return np.zeros(3), 0.0
    return motion.root[frame] * (1, 0, 1), placement(motion, frame).heading


def carried_on(motion: Clip | None, piece: Clip, repeated: int) -> Clip:
    """The piece, made in its `ground_frame`, opens with a near copy of the motion's last `repeated` frames."""
    if motion is None:
        return piece
    start = motion.frames - repeated
    place, heading = ground_frame(motion, start)
    piece = with_pose(piece, moved(world_pose(piece), quat.from_heading(heading), np.zeros(3), place))
    old, shares = crop(motion, start, motion.frames), np.linspace(0, 1, repeated + 2)[1:-1, None]
    rotations, root = piece.rotations.copy(), piece.root.copy()
    rotations[:repeated] = quat.slerp(old.rotations, rotations[:repeated], shares)
    root[:repeated] += (1 - shares) * (old.root - root[:repeated])
    spans = joined_spans([old, crop(piece, repeated, piece.frames)]) if 0 < repeated < piece.frames else spans_of(piece)
    piece = with_spans(replace(piece, rotations=rotations, root=root), spans)
    return concatenated([crop(motion, 0, start), piece]) if start else piece
