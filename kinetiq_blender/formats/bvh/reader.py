"""Motion from BVH, in metres and Y up whatever the file's unit and axes."""

from dataclasses import replace

import numpy as np

from ...body.character import Character, bone_tails
from ...motion import quat
from ...motion.arrays import UP, Array, length
from ...motion.clip import Clip
from ...motion.kinematics import world_positions
from ...motion.skeleton import Skeleton
from ..conventions import Z_UP_TO_Y_UP, figure_height, guess_unit, in_other_space, is_z_up, stretch_along_z
from ..reading import Reading, refuse_action, unique_names
from .parser import Joint, parse

# In body heights.
_STANDING = (-0.03, 0.06)  # where the lowest point of a rest pose on the floor lies
_NEGLIGIBLE = 1e-5
_RAISED_ROOT = 0.25

_CLEARLY_STRETCHED = 0.5
_COLLAPSED = 0.1  # of a bone's length


def read_motion(data: bytes, action: str | None = None) -> Reading:
    refuse_action(action)
    contents = parse(data)
    joints, table, notes = contents.joints, contents.table, list(contents.notes)
    skeleton = _skeleton(joints)
    places = np.stack([_places(joint, table) for joint in joints], axis=1)
    if _count_from_offsets(joints, places):
        places += skeleton.offsets * _placed(joints) * (np.array(skeleton.parents) >= 0)[:, None]
        notes.append("Its position channels are near zero, so took them as added to the offsets.")
    if any(np.any(table[:, at] != 1) for joint in joints for name, at in joint.channels.items() if "scale" in name):
        notes.append("Left out its scale channels.")
    height = figure_height(skeleton.parents, skeleton.offsets)
    translations = places - skeleton.offsets
    translations[:, 0] = 0.0
    translations[:, np.abs(translations).max(axis=(0, 2)) <= _NEGLIGIBLE * height] = 0.0
    rotations = np.stack([_rotations(joint, table) for joint in joints], axis=1)
    clip = Clip(skeleton, contents.fps, rotations, places[:, 0], translations if translations.any() else None)

    positions = world_positions(clip)
    metres, unit_notes = guess_unit(height)
    turn = Z_UP_TO_Y_UP if is_z_up(positions, height, skeleton.rest) else quat.identity()
    notes += [*unit_notes, *(["Took Z for its up axis."] if turn is Z_UP_TO_Y_UP else [])]
    # Exporters that change the up axis often turn only the root, and leave the offsets in the old one.
    stretch = stretch_along_z(skeleton.rest)
    rest_turn = turn if abs(stretch) < _CLEARLY_STRETCHED else Z_UP_TO_Y_UP if stretch > 0 else quat.identity()
    clip = in_other_space(clip, turn, rest_turn, metres)
    if _root_counts_from_offset(clip, quat.rotate(turn, positions) * metres, height * metres):
        clip = replace(clip, root=clip.root + clip.skeleton.rest[0])
        notes.append("Its root would be under the floor, so took its position as added to its offset.")
    ends = {at: joint.end for at, joint in enumerate(joints) if joint.end is not None and joint.end.any()}
    ends = {at: quat.rotate(rest_turn, end) * metres for at, end in ends.items()}
    clip = _standing_at_rest(clip, ends, height * metres)
    tails = bone_tails(Character(clip.skeleton))
    for at, end in ends.items():
        tails[at] = clip.skeleton.rest[at] + end
    return Reading(clip, Character(clip.skeleton, name="Armature", tails=tails), tuple(notes))


def _skeleton(joints: list[Joint]) -> Skeleton:
    rest = np.array([joint.offset for joint in joints])
    for at, joint in enumerate(joints):
        if joint.parent >= 0:
            rest[at] += rest[joint.parent]
    return Skeleton(unique_names(joint.name for joint in joints), tuple(joint.parent for joint in joints), rest)


def _placed(joints: list[Joint]) -> Array:
    """(joints, 3) true where there is a position channel."""
    return np.array([[f"{axis}position" in joint.channels for axis in "xyz"] for joint in joints])


def _places(joint: Joint, table: Array) -> Array:
    """(frames, 3) in the parent's space. A position channel replaces the offset, as in Blender and MotionBuilder."""
    places = np.tile(joint.offset, (len(table), 1))
    for axis, letter in enumerate("xyz"):
        if f"{letter}position" in joint.channels:
            places[:, axis] = table[:, joint.channels[f"{letter}position"]]
    return places


def _rotations(joint: Joint, table: Array) -> Array:
    columns = {name[0].upper(): column for name, column in joint.channels.items() if name.endswith("rotation")}
    return quat.from_euler(np.radians(table[:, list(columns.values())]), "".join(columns))


def _count_from_offsets(joints: list[Joint], places: Array) -> bool:
    """Some exporters add position channels to the offsets. Read the usual way, their bones would have no length."""
    bones = [at for at in np.flatnonzero(_placed(joints).all(axis=1)) if joints[at].parent >= 0]
    shares = [length(places[:, at]).mean() / length(joints[at].offset) for at in bones if joints[at].offset.any()]
    return len(shares) > 1 and bool(np.median(shares) < _COLLAPSED)


def _root_counts_from_offset(clip: Clip, positions: Array, height: float) -> bool:
    """Whether the figure is sunk by just the root's offset, so that adding that stands it on the floor."""
    lift, lowest = clip.skeleton.rest[0, 1], np.median(positions[..., 1].min(axis=1))
    return bool(lift > _RAISED_ROOT * height and _STANDING[0] < (lowest + lift) / height < _STANDING[1])


def _standing_at_rest(clip: Clip, ends: dict[int, Array], height: float) -> Clip:
    """The same motion, with a rest pose that stands on the floor. Most files leave its root at the origin."""
    skeleton = clip.skeleton
    lowest = min([skeleton.rest[:, 1].min(), *(skeleton.rest[at, 1] + end[1] for at, end in ends.items())])
    if _STANDING[0] * height <= lowest <= _STANDING[1] * height:
        return clip
    rest = skeleton.rest.copy()
    rest[skeleton.subtree(0)] -= lowest * UP
    return replace(clip, skeleton=replace(skeleton, rest=rest))
