"""Clothes on a second armature, and props, are neither left out nor left behind."""

import bpy
import numpy as np
import pytest
from kinetiq_backend.cli import main
from support.files import stepping
from support.scenes import editing, heads, skin_points

from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.rig.build import add_mannequin
from kinetiq_blender.formats.exporting import write_motion

pytestmark = pytest.mark.usefixtures("extension")
LAST = 20


@pytest.fixture
def coat(mannequin_rig):
    """A larger skin on its own copy of the armature, which has a hem bone more."""
    coat = add_mannequin(bpy.context)
    coat.name, coat.children[0].name = "Coat", "Cloth"
    for vertex in coat.children[0].data.vertices:
        vertex.co.y *= 1.2
    with editing(coat) as bones:
        hem = bones.new("hem")
        hem.head, hem.tail, hem.parent = (0, 0.1, 0.9), (0, 0.1, 0.6), bones["Hips"]
    coat.children[0].vertex_groups.new(name="hem").add([0, 1, 2], 1, "REPLACE")
    bpy.context.view_layer.objects.active = mannequin_rig
    return coat


def constrain(coat, body, kinds=("COPY_TRANSFORMS",)):
    for bone in (bone for bone in coat.pose.bones if bone.name in body.pose.bones):
        for kind in kinds:
            constraint = bone.constraints.new(kind)
            constraint.target, constraint.subtarget = body, bone.name


def renamed_and_brought_over(coat, body):
    constrain(coat, body, ("COPY_LOCATION", "COPY_ROTATION"))
    coat.location.x = 2
    for bone in coat.data.bones:
        bone.name = f"coat {bone.name}"


def parent(coat, body):
    coat.parent = body


def share_an_action(coat, body):
    animate(bpy.context, body, stepping(frames=5), "Old", raw=True)
    coat.animation_data_create().action = body.animation_data.action
    if hasattr(coat.animation_data, "action_slot"):
        coat.animation_data.action_slot = body.animation_data.action_slot


def extents(frame):
    """Of each skinned mesh in the scene. Importers split and reorder vertices."""
    bpy.context.scene.frame_set(frame)
    skins = (each for each in bpy.data.objects if each.type == "MESH" and each.vertex_groups)
    found = [skin_points(each) @ np.random.default_rng(0).normal(size=(3, 20)) for each in skins]
    return np.array(
        sorted(([each.min(axis=0), each.max(axis=0)] for each in found), key=lambda each: np.ptp(each, axis=0).sum())
    )


def reopened(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    (bpy.ops.import_scene.gltf if path.suffix == ".glb" else bpy.ops.import_scene.fbx)(filepath=str(path))
    return extents(LAST - (path.suffix == ".glb"))


@pytest.mark.parametrize("tie", [constrain, renamed_and_brought_over, parent, share_an_action])
def test_they_follow_in_the_scene_and_in_an_export(mannequin_rig, coat, tie, tmp_path):
    tie(coat, mannequin_rig)
    assert not animate(bpy.context, mannequin_rig, stepping(frames=LAST), "Walk", raw=True).warnings
    bpy.ops.kinetiq.mirror()
    assert heads(coat, [LAST])[0, 0] == pytest.approx(heads(mannequin_rig, [LAST])[0, 0], abs=1e-5)
    expected = extents(LAST)
    bpy.context.scene.frame_set(7)
    bpy.ops.kinetiq.export_motion(filepath=str(tmp_path / "dressed.glb"))
    assert reopened(tmp_path / "dressed.glb") == pytest.approx(expected, abs=2e-3)


def test_an_armature_that_nothing_ties_to_the_body_is_named(mannequin_rig, coat):
    (warning,) = animate(bpy.context, mannequin_rig, stepping(frames=5), "Walk", raw=True).warnings
    assert "'Coat'" in warning
    assert not coat.animation_data


def test_a_character_that_copies_the_motion_from_afar_is_no_coat(mannequin_rig, coat, tmp_path):
    constrain(coat, mannequin_rig, ("COPY_ROTATION",))
    coat.location.x = 2
    animate(bpy.context, mannequin_rig, stepping(frames=LAST), "Walk", raw=True)
    bpy.ops.kinetiq.export_motion(filepath=str(tmp_path / "alone.glb"))
    assert len(reopened(tmp_path / "alone.glb")) == 1


@pytest.mark.parametrize(("given", "written"), [(".glb", ".glb"), (".glb", ".fbx"), (".fbx", ".glb")])
def test_on_the_command_line(mannequin_rig, coat, given, written, tmp_path):
    character, walk, output = (tmp_path / name for name in (f"in{given}", "walk.bvh", f"out{written}"))
    (bpy.ops.export_scene.gltf if given == ".glb" else bpy.ops.export_scene.fbx)(filepath=str(character))
    write_motion(walk, stepping(frames=LAST))
    assert main(["retarget", str(walk), "--character", str(character), "--raw", "-o", str(output)]) == 0
    parent(coat, mannequin_rig)
    animate(bpy.context, mannequin_rig, stepping(frames=LAST), "Walk", raw=True)
    expected = extents(LAST)
    assert reopened(output) == pytest.approx(expected, abs=0.05)


def swing(owner):
    owner.rotation_mode = "XYZ"
    for frame, angle in ((1, 0), (LAST, 1.2)):
        owner.rotation_euler.x = angle
        owner.keyframe_insert("rotation_euler", frame=frame)


def sword():
    bpy.ops.mesh.primitive_cube_add(location=(0.1, 0.3, 0))
    bpy.context.object.scale = (0.02, 0.5, 0.05)
    bpy.context.object.vertex_groups.new()
    return bpy.context.object


def hold(child, body, bone="RightHand"):
    child.parent, child.parent_type, child.parent_bone = body, "BONE", bone


def swinging_hem(coat, body):
    constrain(coat, body)
    swing(coat.pose.bones["hem"])
    hold(sword(), coat, "hem")


def twirled_prop(coat, body):
    constrain(coat, body)
    hold(prop := sword(), body)
    swing(prop)


def picked_up_prop(coat, body):
    constrain(coat, body)
    grip = sword().constraints.new("CHILD_OF")
    grip.target, grip.subtarget = body, "RightHand"
    for frame, grip.influence in ((8, 0), (12, 1)):
        grip.keyframe_insert("influence", frame=frame)


def puppet_on_a_bone(coat, body):
    hold(coat, body)
    coat.scale = (0.3, 0.3, 0.3)
    swing(coat.pose.bones["LeftUpperLeg"])


@pytest.mark.parametrize("build", [swinging_hem, twirled_prop, picked_up_prop, puppet_on_a_bone])
def test_what_moves_against_its_bone_does_so_in_an_export(mannequin_rig, coat, build, tmp_path):
    build(coat, mannequin_rig)
    bpy.context.view_layer.objects.active = mannequin_rig
    animate(bpy.context, mannequin_rig, stepping(frames=LAST), "Walk", raw=True)
    expected = extents(LAST)
    bpy.context.scene.frame_set(5)
    bpy.ops.kinetiq.export_motion(filepath=str(tmp_path / "armed.glb"))
    assert reopened(tmp_path / "armed.glb") == pytest.approx(expected, abs=2e-3)
