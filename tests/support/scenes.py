"""Building Blender scenes, and watching them the way a user does: by moving the playhead."""

from contextlib import contextmanager

import bpy
import numpy as np

from kinetiq_blender.blender.action.fcurves import FCurves
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.clip import Clip


def wobble(skeleton, frames=12, radians=0.35, seed=0, fps=30.0):
    """Every joint with a role swings about an axis of its own, while the character travels and bobs."""
    random = np.random.default_rng(seed)
    turns = np.zeros((frames, len(skeleton), 3))
    phases = np.linspace(0, 2, frames)[:, None]
    for joint in skeleton.roles.values():
        turns[:, joint] = radians * np.sin(phases + random.uniform(0, 6, 3))
    travel = phases * (0.2, -0.02, 0.5)
    return Clip(skeleton, fps, quat.from_rotvec(turns), skeleton.rest[0] + travel)


def glide(metres=1.0, turn=0.0, frames=31):
    """The mannequin, upright with its knees and elbows a little bent, moving straight ahead while it turns."""
    skeleton = mannequin().skeleton
    share = np.linspace(0, 1, frames)
    turns = np.zeros((frames, len(skeleton), 3))
    turns[:, 0, 1] = turn * share
    for side, outwards in (("left", 1), ("right", -1)):
        for part, radians in (("UpperLeg", -0.15), ("LowerLeg", 0.3), ("Foot", -0.15)):
            turns[:, skeleton.roles[side + part], 0] = radians
        turns[:, skeleton.roles[f"{side}UpperArm"], 2] = -outwards * share
        turns[:, skeleton.roles[f"{side}LowerArm"], 1] = -outwards * (0.2 + share)
    return Clip(skeleton, 30.0, quat.from_rotvec(turns), skeleton.rest[0] + share[:, None] * (0, 0, metres))


def watch(armature, frames, names=None):
    """World matrices (frames, bones, 4, 4) of the named bones, or of all."""
    scene, playhead = bpy.context.scene, bpy.context.scene.frame_current
    bones = [armature.pose.bones[name] for name in names] if names else armature.pose.bones
    matrices = []
    for frame in frames:
        scene.frame_set(int(frame))
        matrices.append([armature.matrix_world @ bone.matrix for bone in bones])
    scene.frame_set(playhead)
    return np.array(matrices)


def heads(armature, frames, names=None):
    return watch(armature, frames, names)[..., :3, 3]


def skin_points(mesh_object):
    evaluated = mesh_object.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])


def keys(action):
    """Every key of an action's first slot, by property and component."""
    slots = getattr(action, "slots", [])
    return {
        (curve.data_path, curve.array_index): [tuple(key.co) for key in curve.keyframe_points]
        for curve in FCurves(action, slots[0].handle if len(slots) else 0).all()
    }


def census():
    """The names of all data in the file."""
    collections = (getattr(bpy.data, p.identifier) for p in bpy.data.bl_rna.properties if p.type == "COLLECTION")
    return sorted({(type(block).__name__, block.name) for blocks in collections for block in blocks})


@contextmanager
def editing(armature):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    yield armature.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")


def import_character(path):
    """As a user imports it. Returns the armature, made active."""
    if path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    else:
        bpy.ops.import_scene.gltf(filepath=str(path))
    armature = max((o for o in bpy.context.scene.objects if o.type == "ARMATURE"), key=lambda o: len(o.data.bones))
    bpy.context.view_layer.objects.active = armature
    return armature
