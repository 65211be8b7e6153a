"""A file's motion as an action: on an armature built for it, or as it is on one that has the file's skeleton."""

from dataclasses import replace

import bpy
import numpy as np

from ..errors import KinetiqError
from ..formats.reading import Reading, check_size
from ..motion import quat
from ..motion.arrays import Array, length
from ..motion.clip import Clip
from ..motion.kinematics import world_pose
from ..motion.resample import resample
from ..motion.skeleton import Skeleton
from .action import action_name, object_holds, play
from .bones import Bones, basis_for, read_bones
from .channels import bone_channels
from .curves import Curves
from .keying import discarded_on_failure, key_clip
from .mannequin import add_character
from .playback import bring_into_playback
from .rig import read_rig
from .space import apply, compose, invert
from .standing import scene_fps
from .units import rest_in_file, world_to_file

_MOST_NAMES = 0.75
"""Exporters add end bones and drop controls, so this share of the smaller skeleton's names is enough."""
_SAME_PLACE = 0.003
"""A share of the skeleton's extent."""
_TIE_BREAK = 1e-6
_STILL_RAD = 1e-3


def on_new_armature(
    context: bpy.types.Context, reading: Reading, name: str, owner: str
) -> tuple[bpy.types.Action, list[str]]:
    """The armature is named `owner`, stands where the file has it, and becomes the active object."""
    if context.mode.startswith("EDIT"):
        raise KinetiqError("Kinetiq cannot work in Edit Mode. Press Tab to leave it, and try again.")
    character, clip = reading.character, _at_scene_rate(context, reading.clip)
    armature, names = add_character(context, replace(character, name=owner, skeleton=clip.skeleton))
    clip = replace(clip, skeleton=replace(clip.skeleton, names=names))
    bones = read_bones(armature)
    poses = _poses(bones, clip, world_to_file(context.scene))
    curves = _key_bones(context, armature, bones, poses, name)
    notes = _start(context, armature, curves, clip)
    if character.body and not character.look:
        notes.append("Its mesh came in plain. For materials and shape keys, use Blender's own importer.")
    return curves.action, notes


def fit_of(context: bpy.types.Context, armature: bpy.types.Object, skeleton: Skeleton) -> Array | None:
    """If the armature has this very skeleton, in any unit and axes, the transform (4, 4) from its space to that one."""
    bones = read_bones(armature)
    shared = [(bones.index[name], joint) for joint, name in enumerate(skeleton.names) if name in bones.index]
    if len(shared) < _MOST_NAMES * min(len(bones), len(skeleton)):
        return None
    own, other = (np.array(each) for each in zip(*shared, strict=True))
    heads, rest = bones.heads[own], skeleton.rest[other]
    as_placed = world_to_file(context.scene) @ np.array(armature.matrix_world)
    fit = _similarity(apply(as_placed, heads), rest) @ as_placed
    extent = max(float(np.ptp(rest, axis=0).max()), _SAME_PLACE)
    return fit if length(apply(fit, heads) - rest).max() < _SAME_PLACE * extent else None


def on_same_skeleton(
    context: bpy.types.Context, armature: bpy.types.Object, clip: Clip, fit: Array, name: str
) -> tuple[bpy.types.Action, list[str]]:
    """The motion unchanged, relative to the object. The skeleton need not be a humanoid's."""
    bones = read_bones(armature)
    clip = _at_scene_rate(context, clip)
    poses = _poses(bones, clip, fit)
    try:
        rig = read_rig(context, armature, with_body=False)
    except KinetiqError:
        curves, notes = _key_bones(context, armature, bones, poses, name), list[str]()
    else:  # which knows how to key a control rig
        on_rig = rig.to_clip(poses, rig.upright, clip.fps)
        placed = world_to_file(context.scene) @ np.array(armature.matrix_world)
        placement = rig.upright @ invert(rest_in_file(rig, placed)) @ placed
        curves, notes = key_clip(context, armature, rig, on_rig, placement, name)
    turns = quat.angle(clip.rotations).max(axis=0)
    lost = [bone for bone, turn in zip(clip.skeleton.names, turns, strict=True) if turn > _STILL_RAD]
    if lost := [bone for bone in lost if bone not in bones.index]:
        notes.append(f"'{armature.name}' has no bones named {', '.join(lost)}; those below them move as in the file.")
    return curves.action, notes + _start(context, armature, curves, clip)


def mark_range(action: bpy.types.Action, clip: Clip) -> list[str]:
    """A cycle is marked as one, and a held pose, which has a single key, keeps its length. Returns any note."""
    first, last = action.frame_range
    is_cycle = clip.loop == (0, clip.frames - 1)
    if is_cycle or last - first < clip.frames - 1:
        action.use_frame_range, action.use_cyclic, action.frame_range = True, is_cycle, (first, first + clip.frames - 1)
    if clip.loop and not is_cycle:
        return [f"The part that loops is frames {first + clip.loop[0]:g} to {first + clip.loop[1]:g}."]
    return []


def _at_scene_rate(context: bpy.types.Context, clip: Clip) -> Clip:
    """Blender keeps its rate in single precision, and a file rounds it, so 29.97 is not quite itself."""
    fps = scene_fps(context.scene)
    check_size(round(clip.seconds * fps), len(clip.skeleton))
    is_same = abs(clip.seconds * fps - (clip.frames - 1)) < 0.5
    return replace(clip, fps=fps) if is_same else resample(clip, fps)


def _similarity(points: Array, goals: Array) -> Array:
    """The best turn, even scale and shift (Umeyama's). Points that do not settle the turn are left unturned."""
    centred, centred_goals = points - points.mean(axis=0), goals - goals.mean(axis=0)
    spread = float(np.square(centred).sum())
    if not spread or not centred_goals.any():
        return compose(np.eye(3), goals.mean(axis=0) - points.mean(axis=0))
    covariance = centred_goals.T @ centred
    left, _, right = np.linalg.svd(covariance + _TIE_BREAK * np.abs(covariance).max() * np.eye(3))
    turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    linear = turn * np.sqrt(np.square(centred_goals).sum() / spread)
    return compose(linear, goals.mean(axis=0) - linear @ points.mean(axis=0))


def _poses(bones: Bones, clip: Clip, fit: Array) -> Array:
    """(frames, bones, 4, 4) in the armature's space. A bone that the clip lacks goes with the nearest above it."""
    pose, joint_of = world_pose(clip), {name: joint for joint, name in enumerate(clip.skeleton.names)}
    moves = compose(quat.to_matrix(pose.rotations), pose.positions)
    moves[..., :3, 3] = apply(moves, -clip.skeleton.rest)
    shared = np.array([bone for bone, name in enumerate(bones.names) if name in joint_of])
    moves = invert(fit) @ moves[:, [joint_of[bones.names[bone]] for bone in shared]] @ fit
    moves = np.concatenate([moves, np.broadcast_to(np.eye(4), (clip.frames, 1, 4, 4))], axis=1)
    return moves[:, bones.nearest(shared)] @ bones.rest


def _key_bones(context: bpy.types.Context, armature: bpy.types.Object, bones: Bones, poses: Array, name: str) -> Curves:
    every, frames = np.arange(len(bones)), context.scene.frame_current + np.arange(len(poses))
    basis = basis_for(bones, every, poses, poses[:, bones.parents])
    with discarded_on_failure(Curves.new(action_name(name), armature)) as curves:
        curves.add([*object_holds(armature, frames), *bone_channels(bones, basis, every, frames)])
    return curves


def _start(context: bpy.types.Context, armature: bpy.types.Object, curves: Curves, clip: Clip) -> list[str]:
    return mark_range(curves.action, clip) + play(armature, curves) + bring_into_playback(context.scene, curves.action)
