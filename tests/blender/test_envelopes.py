"""A mesh that envelopes deform is read and exported as Blender shows it."""

import bpy
import pytest

from kinetiq_blender.blender.rig.read import read_rig
from kinetiq_blender.blender.scene.transforms import TO_Y_UP, read_array
from kinetiq_blender.formats.registry import read_character, read_motion
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.surface import skin

pytestmark = pytest.mark.usefixtures("extension")


@pytest.mark.parametrize("binding", ["envelopes", "groups switched off", "both", "parent", "multiplied"])
def test_an_export_deforms_as_the_scene_does(mannequin_rig, tmp_path, binding):
    (mesh,) = mannequin_rig.children
    (modifier,) = (each for each in mesh.modifiers if each.type == "ARMATURE")
    for index, bone in enumerate(mannequin_rig.data.bones):
        bone.head_radius, bone.tail_radius, bone.envelope_distance = 0.05, 0.03, 0.13
        bone.use_deform = not any(parent.name.endswith("Hand") for parent in bone.parent_recursive)
        bone.envelope_weight, bone.use_envelope_multiply = 1 + index % 3, binding == "multiplied"
    modifier.use_bone_envelopes = True
    modifier.use_vertex_groups = binding != "groups switched off"
    for group in list(mesh.vertex_groups):
        if binding == "envelopes" or (binding in ("both", "parent") and "Left" in group.name):
            mesh.vertex_groups.remove(group)
    if binding == "parent":
        mesh.modifiers.remove(modifier)
        mesh.parent_type = "ARMATURE"
    for name in ("LeftUpperLeg", "LeftLowerLeg", "LeftLowerArm", "RightUpperArm", "Chest"):
        bone = mannequin_rig.pose.bones[name]
        for frame, turn in ((1, (1, 0, 0, 0)), (2, (0.9, 0.4, 0, 0.2))):
            bone.rotation_quaternion = turn
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    bpy.context.scene.frame_set(2)
    shown = read_array(mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices, "co", 3) @ TO_Y_UP.T

    assert len(read_rig(bpy.context, mannequin_rig).body.vertices) > len(shown) / 2
    path = tmp_path / "out.glb"
    bpy.ops.kinetiq.export_motion(filepath=str(path))
    clip = read_motion(path)
    written = skin(read_character(path).body, clip.skeleton, world_pose(clip))[-1, ::7]
    assert length(written[:, None] - shown).min(axis=1).max() < 0.001
