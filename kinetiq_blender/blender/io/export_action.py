"""An armature and its actions, ready for the engine's writers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...batch.running import Made, export_clip
from ...body.character import Character
from ...formats.export_options import ExportOptions
from ...formats.exporting import PLAIN, check_options, target_character
from ...jobs.pool import Runner
from ...jobs.steps import Steps
from ...motion.arrays import Array, length
from ...motion.clip import Clip
from ...motion.skeleton import Skeleton
from ..action.assign import is_animated, on_screen
from ..action.chunks import in_parts
from ..action.fcurves import FCurves
from ..action.read import check_numbers, sound_samples, whole_frames
from ..metadata.refinement import playing
from ..rig.armature import check_readable
from ..rig.bound_meshes import shown_meshes
from ..rig.read import Rig
from ..scene.floor import find_floor, world_to_engine
from ..scene.temp_scene import Samples, open_stage, sample
from ..scene.timeline import scene_fps
from ..scene.transforms import apply, rotations_of
from ..scene.units import rest_in_file, world_to_file
from .export_meshes import dressed, read_skins
from .source import rig_to_play

_WITH_MESHES = (".glb", ".gltf", ".fbx")
_RESCALED = 0.02
_AT_REST = {"rotation_quaternion": (1, 0, 0, 0), "rotation_axis_angle": (0, 0, 1, 0), "scale": (1, 1, 1)}


@dataclass(frozen=True, eq=False)
class ExportInput:
    """What all of an armature's exports share. It holds no reference to Blender's data.

    `to_file` (4, 4) takes the world to the file's space. It is None for motion that goes onto another skeleton, which
    is taken relative to the object, on the floor where it stands.
    """

    rig: Rig
    character: Character
    to_file: Array | None
    notes: tuple[str, ...] = ()


def export_playing(
    context: bpy.types.Context, armature: bpy.types.Object, suffix: str, options: ExportOptions, runner: Runner
) -> Steps[Made]:
    """What the armature does on screen, through its action, NLA strips or constraints."""
    check_options(suffix, options)
    check_readable(context, armature)
    name, *span = on_screen(context, armature)
    frames, action = whole_frames(armature, *span), playing(armature)
    is_cyclic = bool(action and action.use_cyclic)
    subject = yield from read_subject(context, armature, suffix, options)
    samples = yield from sound_samples(context.scene, armature, subject.rig, frames)
    clip, notes = yield from _clip_of(context, subject, samples, is_cyclic)
    how = suffix, options, subject.rig.adjustments
    return (yield from runner("Exporting", export_clip, clip, subject.character, name, (*subject.notes, *notes), *how))


def glb_of(context: bpy.types.Context, armature: bpy.types.Object, runner: Runner) -> Steps[Made]:
    """The character with what it is playing, or else in its present pose."""
    if is_animated(armature):
        return (yield from export_playing(context, armature, ".glb", PLAIN, runner))
    check_readable(context, armature)
    name, now = armature.name, sample(armature)
    subject = yield from read_subject(context, armature, ".glb", PLAIN)
    check_numbers(armature, subject.rig, now, [context.scene.frame_current])
    clip, _ = yield from _clip_of(context, subject, now, False)
    return (yield from runner("Exporting", export_clip, clip, subject.character, name, subject.notes, ".glb"))


def read_subject(
    context: bpy.types.Context, armature: bpy.types.Object, suffix: str, options: ExportOptions
) -> Steps[ExportInput]:
    if target_character(suffix, options):
        yield None
        rig = yield from rig_to_play(context, armature)
        return ExportInput(rig, Character(rig.skeleton, rig.body, armature.name), None)
    rig, to_file = (yield from rig_to_play(context, armature, with_body=False)), world_to_file(context.scene)
    world = _first_world(context, armature)
    if suffix.lower() == ".anim":  # Unity plays a clip relative to the object
        to_file[::2, 3] -= apply(to_file, world[:3, 3])[::2]
    rest = rest_in_file(rig, to_file @ world)
    owners = shown_meshes(context, armature) if suffix.lower() in _WITH_MESHES else []
    notes = _mesh_notes(armature, owners) if owners else []
    skins = (yield from read_skins(context, armature, owners, rig.bones, rest)) if owners else None
    rig = _placed(rig, rest, skins.bones_used() if skins else ())
    matrices = rest @ rig.bones.rest[rig.joints]
    tails = apply(rest, rig.bones.tails[rig.joints])
    character = Character(rig.skeleton, name=armature.name, tails=tails, axes=rotations_of(matrices))
    if not skins:
        return ExportInput(rig, character, to_file)
    if skins.weights:
        character = yield from dressed(character, skins, np.maximum(rig.bones.nearest(rig.joints), 0))
        rig = _in_order_of(rig, character.skeleton)
    return ExportInput(rig, replace(character, skeleton=rig.skeleton), to_file, (*skins.notes, *notes))


def read_action(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    subject: ExportInput,
    curves: FCurves,
    others: Collection[str],
) -> Steps[tuple[Clip, tuple[str, ...]]]:
    """One action, played alone. `others` are the properties that the rig's other actions key."""
    subject.rig.check_names(armature)
    frames = whole_frames(armature, *curves.action.frame_range)
    with open_stage(context.scene) as stage:
        yield from stage.give(copy := stage.add(armature), curves)
        # Blender leaves a property where the last action to key it did, which is no part of this one.
        for path in set(others) - {curve.data_path for curve in curves.all()}:
            attribute = path.rpartition("].")[2]
            copy.path_resolve(path)[:] = _AT_REST.get(attribute, (0, 0, 0))
        samples = yield from stage.playing(copy, frames)
    check_numbers(armature, subject.rig, samples, frames)
    return (yield from _clip_of(context, subject, samples, curves.action.use_cyclic))


def _clip_of(
    context: bpy.types.Context, subject: ExportInput, samples: Samples, is_cyclic: bool
) -> Steps[tuple[Clip, tuple[str, ...]]]:
    rig, to_file = subject.rig, subject.to_file
    notes: tuple[str, ...] = ()
    if to_file is None:
        to_file = world_to_engine(samples.worlds[0], find_floor(rig, samples) if rig.skeleton.roles else 0.0)
    else:
        notes = yield from _scale_notes(rig, to_file @ samples.worlds, samples.poses)
    clip = yield from rig.to_long_clip(samples.poses, to_file @ samples.worlds, scene_fps(context.scene))
    return replace(clip, loop=(0, clip.frames - 1) if is_cyclic and clip.frames > 1 else None), notes


def _first_world(context: bpy.types.Context, armature: bpy.types.Object) -> Array:
    """Where the object is as its action starts, so that the playhead has no say in a file."""
    curves = FCurves.used_by(armature.animation_data)
    start = curves.action.frame_range[0] if curves else context.scene.frame_start
    with open_stage(context.scene) as stage:
        world = stage.play(stage.add(armature), [start]).worlds[0]
    return world if np.isfinite(world).all() and np.linalg.det(world) else np.array(armature.matrix_world)


def _placed(rig: Rig, rest: Array, also: Collection[int]) -> Rig:
    """The rig with its rest pose in the file's space, and with any other bone that a mesh follows."""
    extra = sorted(set(also) - set(rig.joints.tolist()))
    joints, carriers = np.array([*rig.joints, *extra]), rig.bones.nearest(rig.joints)
    parents = (*rig.skeleton.parents, *np.maximum(carriers[extra], 0))
    names = tuple(rig.bones.names[bone] for bone in joints)
    skeleton = Skeleton(names, parents, apply(rest, rig.bones.heads[joints]), rig.skeleton.roles)
    return Rig(rig.bones, joints, skeleton, rest)


def _in_order_of(rig: Rig, skeleton: Skeleton) -> Rig:
    """A document lists its joints in an order of its own."""
    place = {name: joint for joint, name in enumerate(skeleton.names)}
    roles = {role: place[rig.skeleton.names[joint]] for role, joint in rig.skeleton.roles.items()}
    joints = np.array([rig.bones.index[name] for name in skeleton.names])
    return replace(rig, joints=joints, skeleton=replace(skeleton, roles=roles))


def _scale_notes(rig: Rig, placements: Array, poses: Array) -> Steps[tuple[str, ...]]:
    """`placements` (frames, 4, 4) take the armature's space to the file's."""

    def sizes(matrices: Array) -> Array:
        return length(matrices[..., :3, :3].swapaxes(-1, -2))

    posed = yield from in_parts(
        len(poses), len(rig.joints), lambda part: sizes(placements[part, None] @ poses[part, rig.joints])
    )
    changes = np.abs(posed / sizes(rig.upright @ rig.bones.rest[rig.joints]) - 1).max(axis=(0, 2))
    if (count := int((changes > _RESCALED).sum())) == 0:
        return ()
    worst = f"'{rig.skeleton.names[changes.argmax()]}' by {changes.max():.0%}"
    return (f"{count} of the bones change in scale, {worst}. The file keeps their places and turns, but no scale.",)


def _mesh_notes(armature: bpy.types.Object, owners: Sequence[bpy.types.Object]) -> list[str]:
    notes = []
    keyed = [each.name for each in owners if (keys := each.data.shape_keys) and _has_curves(keys.animation_data)]
    if keyed:
        notes.append(f"The shape keys of {', '.join(keyed)} are written at their present values, without animation.")
    children = (each for each in armature.children_recursive if each.type == "MESH" and each.visible_get())
    if loose := [each.name for each in children if each not in owners]:
        notes.append(f"Left out {', '.join(loose)}, which no bone moves.")
    return notes


def _has_curves(data: bpy.types.AnimData | None) -> bool:
    return bool(data and (data.drivers or ((curves := FCurves.used_by(data)) and curves.all())))
