"""Motion from BVH, in metres and Y up whatever the file's unit and axes."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...body.character import Character
from ...motion import quat
from ...motion.arrays import Array, length
from ...motion.clip import Clip
from ...motion.scale import UNSCALED, with_scales
from ...motion.skeleton import Skeleton
from ..conventions import figure_height
from ..options import AS_FOUND, Origin, ReadOptions
from ..reading import NotAnimatedError, Reader, Reading, refuse_action, skeleton_from_offsets
from ..standing import Capture, stood_up
from .frame_time import frame_rate, loop_in
from .parser import Contents, Joint, parse

_NEGLIGIBLE = 1e-5  # of the body's height
_COLLAPSED = 0.1  # of a bone's length


def read_motion(data: bytes, options: ReadOptions = AS_FOUND) -> Reading:
    refuse_action(options.action)
    contents = parse(data)
    if not len(contents.table):
        raise NotAnimatedError("It holds a skeleton, but no frames. Export it with at least one frame.")
    return stood_up(_capture(contents, options.fps), options)


def read_character(data: bytes, options: ReadOptions = AS_FOUND) -> Character:
    contents = parse(data)
    if not len(contents.table):
        at_rest = [
            joint.offset["xyz".index(name[0])] if name.endswith("position") else float(name.endswith("scale"))
            for joint in contents.joints
            for name in joint.channels
        ]
        contents = replace(contents, table=np.array([at_rest]))
    return stood_up(_capture(contents, fps=30.0), options).character


READER = Reader(
    lambda data, options, _: read_motion(data, options), lambda data, options, _: read_character(data, options)
)


def _capture(contents: Contents, fps: float | None) -> Capture:
    joints, table, notes = contents.joints, contents.table, list(contents.notes)
    names, parents = [joint.name for joint in joints], [joint.parent for joint in joints]
    offsets = np.array([joint.offset for joint in joints])
    columns = np.array([[joint.channels.get(f"{axis}position", -1) for axis in "xyz"] for joint in joints])
    # A position channel replaces the offset, as in Blender and MotionBuilder.
    places = np.where(columns >= 0, table[:, columns], offsets)
    if not offsets[1:].any():
        offsets[1:] = places[0, 1:]
    skeleton = skeleton_from_offsets(names, parents, offsets)
    if _count_from_offsets(skeleton, columns >= 0, places):
        places += offsets * (columns >= 0) * (np.array(parents) >= 0)[:, None]
        notes.append("Its position channels are near zero, so took them as added to the offsets.")
    scale_columns = np.array([[joint.channels.get(f"{axis}scale", -1) for axis in "xyz"] for joint in joints])
    factors = {at: np.where(each >= 0, table[:, each], 1.0) for at, each in enumerate(scale_columns) if each.max() >= 0}
    scales = {at: each[..., None] * np.eye(3) for at, each in factors.items() if np.ptp(each, axis=0).max() > UNSCALED}
    if any(np.abs(each - 1).max() > UNSCALED for at, each in factors.items() if at not in scales):
        notes.append("Left out its scale channels that never change.")
    moves = places - offsets
    moves[:, 0] = 0.0
    moves[:, np.abs(moves).max(axis=0).max(axis=1) <= _NEGLIGIBLE * figure_height(skeleton.parents, offsets)] = 0.0
    loop = loop_in(contents.frame_time)
    if loop and not loop[0] < loop[1] < len(table):
        notes.append(f"Left out its loop, from frame {loop[0] + 1} to {loop[1] + 1}, which does not fit its frames.")
        loop = None
    rate = fps or frame_rate(contents.frame_time)
    clip = Clip(skeleton, rate, _rotations(joints, table), places[:, 0], moves if moves.any() else None, loop=loop)
    ends = {at: np.array(joint.end) for at, joint in enumerate(joints) if joint.end}
    return Capture(with_scales(clip, scales), ends, Origin.GIVEN if fps else Origin.STATED, tuple(notes))


def _rotations(joints: list[Joint], table: Array) -> Array:
    """Joints that share an order are turned together."""
    groups: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for at, joint in enumerate(joints):
        columns = {name[0].upper(): column for name, column in joint.channels.items() if name.endswith("rotation")}
        groups["".join(columns)][at] = list(columns.values())
    rotations = quat.identity(len(table), len(joints))
    for order, members in groups.items():
        if order:
            rotations[:, list(members)] = quat.from_euler(np.radians(table[:, list(members.values())]), order)
    return rotations


def _count_from_offsets(skeleton: Skeleton, placed: Array, places: Array) -> bool:
    """Some exporters add position channels to the offsets. Read the usual way, their bones would have no length."""
    sizes = length(skeleton.offsets)
    bones = np.flatnonzero(placed.all(axis=1) & (np.array(skeleton.parents) >= 0) & (sizes > 0))
    return len(bones) > 1 and bool(np.median(length(places[:, bones]).mean(axis=0) / sizes[bones]) < _COLLAPSED)
