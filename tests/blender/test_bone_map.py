"""Correcting, saving and sharing a bone map."""

import json

import bpy
import numpy as np
import pytest
from support.scenes import editing, glide, heads

from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.rig.bone_map import saved_map
from kinetiq_blender.blender.rig.build import add_mannequin
from kinetiq_blender.blender.rig.read import read_rig
from kinetiq_blender.blender.rig.stick_figure import matching_figure
from kinetiq_blender.errors import KinetiqError

pytestmark = pytest.mark.usefixtures("extension")


@pytest.fixture
def panel(mannequin_rig):
    """The fields of the panel, after Detect Bones."""
    assert bpy.ops.kinetiq.detect_bone_map() == {"FINISHED"}
    return bpy.context.scene.kinetiq_bone_map_view


def hand_after_glide(armature, frame):
    animate(bpy.context, armature, glide(metres=0), "Glide", raw=True)
    return heads(armature, [frame], ["LeftHand"])[0, 0]


def test_a_correction_is_used_and_saved_with_the_armature(mannequin_rig, panel, tmp_path):
    assert panel.bones_chest == "Chest"
    panel.bones_upperChest, panel.bones_chest = "", "UpperChest"
    name = mannequin_rig.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    skeleton = read_rig(bpy.context, bpy.data.objects[name]).skeleton
    assert skeleton.names[skeleton.roles["chest"]] == "UpperChest" and "upperChest" not in skeleton.roles
    bpy.ops.kinetiq.clear_bone_map()
    assert "upperChest" in read_rig(bpy.context, bpy.data.objects[name]).skeleton.roles


def test_an_adjusted_rest_pose_moves_the_figure_and_the_motion(mannequin_rig, panel):
    def highest_fingertip():
        points = matching_figure(read_rig(bpy.context, mannequin_rig))[0].reshape(-1, 3)
        return points[points[:, 0] > 0.4, 2].max()

    hand, fingertip = hand_after_glide(mannequin_rig, 1), highest_fingertip()
    panel.adjustments_leftUpperArm = (0, 0, 30)
    assert saved_map(mannequin_rig).adjustments == {"leftUpperArm": (0, 0, 30)}
    assert hand_after_glide(mannequin_rig, 1)[2] - hand[2] > 0.2
    assert highest_fingertip() - fingertip > 0.2


def test_roles_can_point_at_controls_that_work_through_local_space(mannequin_rig, panel):
    wanted = hand_after_glide(mannequin_rig, 31)
    with editing(mannequin_rig) as bones:
        arm, control = bones["LeftUpperArm"], bones.new("lever")
        control.head, control.tail, control.roll, control.parent = arm.head, arm.tail, arm.roll, arm.parent
        control.head.z, control.tail.z = arm.head.z + 0.1, arm.tail.z + 0.1  # one in the same place is found unaided
    copy = mannequin_rig.pose.bones["LeftUpperArm"].constraints.new("COPY_ROTATION")
    copy.target, copy.subtarget, copy.target_space, copy.owner_space = mannequin_rig, "lever", "LOCAL", "LOCAL"
    assert np.linalg.norm(hand_after_glide(mannequin_rig, 31) - wanted) > 0.2
    panel.fk_leftUpperArm = "lever"
    assert hand_after_glide(mannequin_rig, 31) == pytest.approx(wanted, abs=1e-3)


def test_roles_can_point_at_an_ik_control_above_the_constraints_target(mannequin_rig, panel):
    with editing(mannequin_rig) as bones:
        handle, goal = bones.new("handle"), bones.new("goal")
        for bone in (handle, goal):
            bone.head, bone.tail, bone.use_deform = bones["LeftHand"].head, bones["LeftHand"].tail, False
    wanted = hand_after_glide(mannequin_rig, 31)
    ik = mannequin_rig.pose.bones["LeftLowerArm"].constraints.new("IK")
    ik.target, ik.subtarget, ik.chain_count = mannequin_rig, "goal", 2
    follow = mannequin_rig.pose.bones["goal"].constraints.new("DAMPED_TRACK")
    follow.target, follow.subtarget = mannequin_rig, "Hips"
    follow = mannequin_rig.pose.bones["goal"].constraints.new("LIMIT_DISTANCE")
    follow.target, follow.subtarget, follow.distance = mannequin_rig, "handle", 1e-4
    assert np.linalg.norm(hand_after_glide(mannequin_rig, 31) - wanted) > 0.2
    panel.ik_leftHand = "handle"
    assert hand_after_glide(mannequin_rig, 31) == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("bones_leftFoot", "", "left foot"),
        ("bones_head", "Skull", "'Skull'"),
        ("bones_head", "Neck", "'Neck' is both"),
        ("fk_leftHand", "wrist control", "'wrist control'.*FK control"),
    ],
)
def test_a_faulty_map_names_the_fault(mannequin_rig, panel, field, value, message):
    setattr(panel, field, value)
    with pytest.raises(KinetiqError, match=message):
        animate(bpy.context, mannequin_rig, glide(), "Glide")


def test_a_preset_carries_over_to_a_rig_in_another_namespace(panel, tmp_path):
    path = tmp_path / "preset.json"
    panel.adjustments_head = (10, 0, 0)
    bpy.ops.kinetiq.export_bone_map(filepath=str(path))
    assert json.loads(path.read_text())["version"] == 1
    other = add_mannequin(bpy.context)
    for bone in other.data.bones:
        bone.name = f"hero:{bone.name}"
    bpy.ops.kinetiq.import_bone_map(filepath=str(path))
    assert (saved_map(other).bones["head"], saved_map(other).adjustments) == ("hero:Head", {"head": (10, 0, 0)})

    before = saved_map(other)
    path.write_text(json.dumps({"format": "kinetiq-bone-map", "version": 1, "bones": {"hips": "Pelvis"}}))
    with pytest.raises(RuntimeError, match="none of the preset's bones"):
        bpy.ops.kinetiq.import_bone_map(filepath=str(path))
    assert saved_map(other) == before


def test_a_linked_rig_works_through_an_override_and_stays_linked(mannequin_rig, tmp_path):
    library, shot = str(tmp_path / "library.blend"), str(tmp_path / "shot.blend")
    cast = bpy.data.collections.new("Cast")
    for member in (mannequin_rig, *mannequin_rig.children):
        cast.objects.link(member)
    bpy.data.libraries.write(library, {cast})
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.render.fps = 30
    with bpy.data.libraries.load(library, link=True) as (_, taken):
        taken.collections = ["Cast"]
    (linked,) = taken.collections
    scene.collection.children.link(linked)
    with pytest.raises(KinetiqError, match="Library Override"):
        animate(bpy.context, next(each for each in linked.objects if each.type == "ARMATURE"), glide(), "Glide")

    override = linked.override_hierarchy_create(scene, layer, do_fully_editable=True)
    layer.objects.active = armature = next(each for each in override.objects if each.type == "ARMATURE")
    bpy.ops.kinetiq.detect_bone_map()
    for start in (1, 31):
        scene.frame_set(start)
        animate(bpy.context, armature, glide(), "Glide", raw=True)
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    (armature,) = (each for each in bpy.data.objects if each.type == "ARMATURE" and not each.library)
    assert armature.override_library.reference.library and saved_map(armature)
    assert heads(armature, [31, 61], ["Hips"])[:, 0, 1] == pytest.approx([-1, -2], abs=0.02)
