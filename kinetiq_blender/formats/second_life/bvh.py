"""BVH as the viewer's uploader wants it: its names, inches, and a first frame that is only a reference."""

from dataclasses import replace

import numpy as np

from ...body.character import Character, bone_tails
from ...body.platforms import Platform
from ...motion import quat
from ...motion.arrays import FORWARD
from ...motion.clip import Clip
from ...motion.kinematics import Pose, clip_from_world, world_pose
from ...rigs.tree import regrown
from ..bvh import writer as bvh_writer
from ..export_options import Exported
from .anim import body
from .keys import keyed
from .limits import LARGEST_BYTES, keyed_joints, moved_joints, too_large, within_length, within_reach

INCH_M = 0.0254

# The uploader drops a joint that never turns by about this much from the reference, and lets other animations have it.
_NOTICED_RAD = 0.001
# It thins keys by rules of its own, at about this tolerance, so the size of the upload can only be estimated.
_UPLOADER_TOLERANCE_M = 0.001
_KEY_BYTES = 8


def write_motion(clip: Clip, rig: Platform) -> Exported:
    """The clip must be on the rig's skeleton."""
    clip, notes = within_reach(within_length(clip))
    if moved := [clip.skeleton.names[joint] for joint in np.flatnonzero(moved_joints(clip))]:
        notes += (f"BVH only turns bones, so the movement of {', '.join(moved)} was left out. Use .anim to keep it.",)
    clip = replace(clip, translations=None)
    if clip.frames * keyed_joints(clip).sum() * _KEY_BYTES > LARGEST_BYTES:
        size = len(body(keyed(clip, _UPLOADER_TOLERANCE_M).joints, 0))
        if size > LARGEST_BYTES:
            raise too_large(size, clip.seconds)
    if clip.loop:
        first, last = (100 * frame / (clip.frames - 1) for frame in clip.loop) if clip.frames > 1 else (0, 100)
        notes += (f"In the upload dialog, tick Loop, and set In to {first:.3f}% and Out to {last:.3f}%.",)
    clip, character = _keyed_part(clip, rig)
    data = bvh_writer.write_motion(_after_reference(clip), character, INCH_M, root_only_positions=True)
    return Exported(data, notes)


def _keyed_part(clip: Clip, rig: Platform) -> tuple[Clip, Character]:
    """Only the joints that the clip poses, under their traditional names. The uploader ignores the hierarchy."""
    old, pose = clip.skeleton, world_pose(clip)
    is_keyed = keyed_joints(clip)
    parents = {
        int(joint): next((above for above in old.ancestors(joint) if is_keyed[above]), -1)
        for joint in np.flatnonzero(is_keyed)
    }
    skeleton, kept = regrown(old, parents)
    skeleton = replace(skeleton, names=tuple(rig.aliases.get(joint, old.names[joint]) for joint in kept))
    fewer = clip_from_world(skeleton, clip.fps, Pose(pose.rotations[:, kept], pose.positions[:, kept]))
    return fewer, Character(skeleton, tails=bone_tails(rig.bare)[kept])


def _after_reference(clip: Clip) -> Clip:
    """With the rest pose put first, and a nudge too small to see for each joint that stays in it."""
    skeleton, rotations = clip.skeleton, clip.rotations.copy()
    for joint in np.flatnonzero(quat.angle(rotations).max(axis=0) < _NOTICED_RAD):
        sign = (-1) ** len(skeleton.ancestors(joint))  # so that nudges cancel along a limb
        rotations[0, joint] = quat.from_axis_angle(FORWARD, sign * 0.6 * _NOTICED_RAD)
    rotations = np.concatenate([quat.identity(1, len(skeleton)), rotations])
    return Clip(skeleton, clip.fps, rotations, np.vstack([skeleton.rest[0], clip.root]))
