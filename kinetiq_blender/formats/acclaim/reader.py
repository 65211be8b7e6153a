"""Motion from an .amc and the .asf beside it."""

import numpy as np

from ...motion import quat
from ...motion.arrays import Array
from ...motion.clip import Clip
from ..conventions import HUMAN_M, figure_height
from ..options import ReadOptions
from ..reading import Folder, Reader, Reading, naming, refuse_action, skeleton_from_offsets
from ..standing import Capture, stood_up
from ..text import decode
from ..timing import find_rate, without_gaps
from . import amc, asf
from .pairing import find_asf

_CMU_FPS = 120.0


def read_motion(data: bytes, options: ReadOptions, folder: Folder) -> Reading:
    refuse_action(options.action)
    text = decode(data)
    name, notes = find_asf(text, folder, options.asf)
    skeleton_data = folder(name)
    with naming(name):
        described = asf.parse(skeleton_data)
    motion = amc.parse(text, described)
    rate, rate_notes = find_rate(options.fps, motion.fps, _CMU_FPS)
    clip, gap_notes = without_gaps(_clip(described, motion, rate.value), motion.numbers)
    notes += (*motion.notes, *rate_notes, *gap_notes)
    bones, skeleton = described.bones, clip.skeleton
    if stretching := [bone.name for bone in bones if "l" in bone.channels]:
        notes += (f"Left out the stretching of {', '.join(stretching)}.",)
    # Acclaim's unit is the inch over the file's `length`, but many programs write 1 there whatever they use.
    is_likely = HUMAN_M[0] <= figure_height(skeleton.parents, skeleton.offsets) * described.unit_m <= HUMAN_M[1]
    ends = {at: bone.span for at, bone in enumerate(bones)}
    return stood_up(Capture(clip, ends, rate.origin, notes, described.unit_m if is_likely else None), options)


READER = Reader(read_motion)


def _clip(described: asf.Asf, motion: amc.Amc, fps: float) -> Clip:
    bones = described.bones
    offsets = np.array([described.position, *(bones[bone.parent].span for bone in bones[1:])])
    skeleton = skeleton_from_offsets((bone.name for bone in bones), [bone.parent for bone in bones], offsets)
    tables = list(zip(bones, motion.tables, strict=True))
    rotations = np.stack([_rotations(bone, table, motion.degrees) for bone, table in tables], axis=1)
    moves = np.stack([_moves(bone, table, np.zeros(3)) @ quat.to_matrix(bone.axes).T for bone, table in tables], axis=1)
    moves[:, 0] = 0.0
    return Clip(skeleton, fps, rotations, _moves(*tables[0], described.position), moves if moves.any() else None)


def _rotations(bone: asf.Bone, table: Array, degrees: bool) -> Array:
    """The first channel turns first, about the bone's own axes."""
    columns = {name[1].upper(): at for at, name in reversed(list(enumerate(bone.channels))) if name[0] == "r"}
    angles = table[:, list(columns.values())]
    turn = quat.from_euler(np.radians(angles) if degrees else angles, "".join(columns))
    turn[:, :3] = turn[:, :3] @ quat.to_matrix(bone.axes).T
    return turn


def _moves(bone: asf.Bone, table: Array, otherwise: Array) -> Array:
    moves = np.tile(otherwise, (len(table), 1))
    for at, name in enumerate(bone.channels):
        if name[0] == "t":
            moves[:, "xyz".index(name[1])] = table[:, at]
    return moves
