"""The physics pass, the centre of mass and overlap, through their operators."""

import bpy
import numpy as np
import pytest
from support.jumping import jump
from support.scenes import heads, keys
from support.spring_bones import HAIRY, vrm

from kinetiq_blender.blender.action.read import sample_action
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.metadata.weight import centre_now, centre_path
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.physics.overlap_settings import OverlapSettings
from kinetiq_blender.pipeline.report import assess
from kinetiq_blender.pipeline.run import refine
from kinetiq_blender.pipeline.settings import PipelineSettings, editing

pytestmark = pytest.mark.usefixtures("extension")
ops = bpy.ops.kinetiq


@pytest.mark.parametrize("rig", ["mannequin_rig", "rigify_rig"])
def test_physics_makes_a_keyed_jump_ballistic(request, rig):
    armature = request.getfixturevalue(rig)
    animate(bpy.context, armature, jump(up_s=1.0, seconds=2.6), "Jump", raw=True)
    ops.physics()
    row, played = armature.animation_data.action.kinetiq.artefacts["gravity"], sample_action(bpy.context, armature)
    assert row.before > 50 and row.after < 2
    quality = assess(played.clip, played.rig.body, skeleton_only=True)
    assert quality["gravity"].value < 2 and quality["slide"].value < 2
    assert not [path for path, _ in keys(armature.animation_data.action) if "DEF-" in path]


def test_the_centre_of_mass_follows_the_pose_along_its_path(mannequin_rig):
    mannequin_rig.location, mannequin_rig.rotation_euler.z = (2, 1, 0), 1.0
    bpy.context.view_layer.update()
    for raw in (False, True):
        action = animate(bpy.context, mannequin_rig, jump(), "Jump", raw=raw, skeleton_only=True).action
        if raw:
            ops.measure()
        bpy.context.scene.frame_set(round(action.frame_range[0]) + 42)
        centre = centre_now(mannequin_rig, action.kinetiq)[0]
        assert centre == pytest.approx(centre_path(action.kinetiq)[42], abs=0.002) and centre[2] > 1.15


def test_overlap_and_spring_bones_key_only_the_chain(tmp_path):
    write_motion(tmp_path / "jump.glb", jump(HAIRY()), HAIRY())
    (tmp_path / "hair.vrm").write_bytes(vrm(1))
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "jump.glb"), disable_bone_shape=True)
    armature = bpy.context.view_layer.objects.active = next(o for o in bpy.data.objects if o.type == "ARMATURE")
    original, before = armature.animation_data.action, heads(armature, range(25, 70), ["Head", "Hair4"])
    for run in (ops.springs, lambda: ops.spring_bones(vrm=str(tmp_path / "hair.vrm"), as_layer=True)):
        armature.animation_data.action = original
        run()
        head, hair = np.linalg.norm(heads(armature, range(25, 70), ["Head", "Hair4"]) - before, axis=-1).max(axis=0)
        assert head < 1e-5 and hair > 0.02
    with pytest.raises(RuntimeError, match="No VRM file is chosen"):
        ops.spring_bones(vrm="")


def test_overlap_swings_a_bone_that_was_added_to_rigify(rigify_rig):
    bpy.ops.object.mode_set(mode="EDIT")
    parent = rigify_rig.data.edit_bones["DEF-spine"]
    for link in range(3):
        bone = rigify_rig.data.edit_bones.new(f"tail.{link}")
        bone.head, bone.tail = ((0, 0.2 + 0.15 * at, 1.0) for at in (link, link + 1))
        bone.parent, parent = parent, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    animate(bpy.context, rigify_rig, jump(seconds=2.2), "Jump", raw=True)
    before = heads(rigify_rig, range(30, 40), ["DEF-hand.L", "tail.2"])
    ops.springs()
    hand, tail = np.linalg.norm(heads(rigify_rig, range(30, 40), ["DEF-hand.L", "tail.2"]) - before, axis=-1).max(
        axis=0
    )
    assert hand < 1e-4 and tail > 0.02


def test_overlap_keys_the_controls_of_a_rigify_tail(rigify_rig):
    metarig = bpy.context.view_layer.objects.active = bpy.data.objects["metarig"]
    for bone in metarig.pose.bones:
        bone.rigify_type = "" if bone.name.startswith(("face", "f_", "thumb", "palm")) else bone.rigify_type
    bpy.ops.object.mode_set(mode="EDIT")
    parent = metarig.data.edit_bones["spine"]
    for link in range(3):
        bone = metarig.data.edit_bones.new(f"tail.00{link + 1}")
        bone.head, bone.tail = ((0, 0.2 + 0.15 * at, 1.0) for at in (link, link + 1))
        bone.parent, bone.use_connect, parent = parent, link > 0, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    metarig.pose.bones["tail.001"].rigify_type = "spines.basic_tail"
    bpy.ops.pose.rigify_generate()
    animate(bpy.context, rigify_rig, jump(seconds=2.2), "Jump", raw=True)
    clip = sample_action(bpy.context, rigify_rig).clip
    wanted = refine(clip, None, editing(PipelineSettings(keep_length=True), [OverlapSettings()], {}))[0]
    ops.springs()
    tip, played = clip.skeleton.names.index("DEF-tail.003"), sample_action(bpy.context, rigify_rig).clip
    rigid, swung, found = (world_positions(each)[:, tip] for each in (clip, wanted, played))
    assert np.abs(found - swung).max() < 0.005 and np.abs(found - rigid).max() > 0.03
