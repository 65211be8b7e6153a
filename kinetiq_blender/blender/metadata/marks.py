"""The places that an action's report marks, tied to bones so that they follow the character."""

import bpy
import numpy as np

from ...body.parts import PARTS, joint_parts, spoken
from ...motion import quat
from ...motion.arrays import Array, length
from ...motion.clip import Clip
from ...motion.kinematics import Pose, world_pose
from ...pipeline.report import Quality
from ...refine.metrics import Mark
from ..rig.key_vertices import bone_move
from ..rig.read import Rig
from ..scene.transforms import apply, invert
from .refinement import editable_record

MOST_MARKS = 200  # of each artefact, the largest


def store_marks(action: bpy.types.Action, quality: Quality, first_frame: int, rig: Rig, clip: Clip) -> None:
    """After `record.store_quality`, with the clip that was measured."""
    rows, parts = editable_record(action).artefacts, joint_parts(rig.skeleton)
    to_armature = invert(rig.upright)
    for artefact in quality.artefacts:
        if not (marks := sorted(artefact.marks, key=lambda mark: -mark.size_cm)[:MOST_MARKS]):
            continue
        frames = [mark.frame for mark in marks]
        moved = None if clip.translations is None else clip.translations[frames]
        poses = world_pose(Clip(clip.skeleton, clip.fps, clip.rotations[frames], clip.root[frames], moved))
        for mark, turns, positions in zip(marks, *poses, strict=True):
            joint, at_rest = _anchor(mark, clip, parts, Pose(turns, positions))
            entry = rows[artefact.name].marks.add()
            entry.first, entry.last, entry.frame = (first_frame + at for at in (mark.first, mark.last, mark.frame))
            entry.name, entry.size = ", ".join(map(_spoken, mark.parts)).capitalize(), mark.size_cm
            entry.bone, entry.position = rig.skeleton.names[joint], apply(to_armature, at_rest)


def _spoken(part: str) -> str:
    return spoken(PARTS.index(part)) if part in PARTS else part


def _anchor(mark: Mark, clip: Clip, parts: Array, pose: Pose) -> tuple[int, Array]:
    """The nearest joint of the mark's first part, and where the mark would be if that joint were at rest."""
    turns, positions = pose
    own = np.flatnonzero(np.isin(parts, [part for part, name in enumerate(PARTS) if name == mark.parts[0]]))
    joints = own if len(own) else np.array(list(clip.skeleton.roles.values()))
    joint = int(joints[length(positions[joints] - mark.position).argmin()])
    return joint, clip.skeleton.rest[joint] + quat.rotate(quat.inverse(turns[joint]), mark.position - positions[joint])


def mark_position(armature: bpy.types.Object, entry: bpy.types.PropertyGroup) -> Array:
    """In the world, on the character as it is posed now."""
    return apply(bone_move(armature, entry.bone), np.array(entry.position))
