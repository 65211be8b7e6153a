"""The Retarget operator."""

import bpy
import numpy as np
import pytest
from support.scenes import census, editing, glide, heads, keys

from kinetiq_blender.blender.action.nla import push_down
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.rig.build import add_mannequin
from kinetiq_blender.formats.exporting import write_motion

pytestmark = pytest.mark.usefixtures("extension")
ENDS = ["Hips", "LeftHand", "RightFoot", "Head"]
FRAMES = (1, 16, 31)


@pytest.fixture
def performer():
    armature = add_mannequin(bpy.context)
    armature.name = "Performer"
    animate(bpy.context, armature, glide(turn=1.0), "Glide", raw=True)
    return armature


@pytest.fixture
def target(performer):
    return add_mannequin(bpy.context)


def test_from_a_hidden_armature_of_another_size_and_place(performer, target):
    wanted, source_keys = heads(performer, FRAMES, ENDS), keys(performer.animation_data.action)
    performer.location, performer.rotation_euler.z, performer.scale = (5, 1, 3), 2.0, (0.1, 0.1, 0.1)
    bpy.context.view_layer.update()
    performer.hide_viewport = True
    assert bpy.ops.kinetiq.retarget(source="Performer", raw=True) == {"FINISHED"}
    assert heads(target, FRAMES, ENDS) == pytest.approx(wanted, abs=0.01)
    assert keys(performer.animation_data.action) == source_keys


def test_travel_keyed_on_the_object_carries_over(performer, target):
    animate(bpy.context, performer, glide(metres=0), "In place", raw=True)
    for frame, y, turn in ((1, 0, 0), (31, -2, 1.5)):
        performer.location.y, performer.rotation_euler.z = y, turn
        performer.keyframe_insert("location", frame=frame)
        performer.keyframe_insert("rotation_euler", frame=frame)
    performer.select_set(True)
    bpy.ops.kinetiq.retarget(raw=True)
    assert heads(target, FRAMES, ENDS) == pytest.approx(heads(performer, FRAMES, ENDS), abs=0.01)
    assert tuple(target.location) == (0, 0, 0)


def test_from_nla_strips_and_from_a_named_action(performer, target):
    push_down(performer)
    bpy.context.scene.kinetiq_source = performer
    bpy.ops.kinetiq.retarget(raw=True)
    assert heads(target, FRAMES, ENDS) == pytest.approx(heads(performer, FRAMES, ENDS), abs=0.01)
    performer.animation_data.nla_tracks[0].mute = True
    with pytest.raises(RuntimeError, match="not animated"):
        bpy.ops.kinetiq.retarget()
    bpy.ops.kinetiq.retarget(action="Glide", raw=True)
    assert heads(target, [31], ["Hips"])[0, 0, 1] == pytest.approx(-1, abs=0.02)


@pytest.mark.parametrize("suffix", [".bvh", ".glb"])
def test_from_a_file(performer, target, tmp_path, suffix):
    write_motion(tmp_path / f"glide{suffix}", glide(turn=1.0))
    bpy.ops.kinetiq.retarget(filepath=str(tmp_path / f"glide{suffix}"), raw=True)
    assert heads(target, FRAMES, ENDS) == pytest.approx(heads(performer, FRAMES, ENDS), abs=0.01)


def test_from_fbx_leaves_nothing_but_the_action(performer, tmp_path):
    path, wanted = str(tmp_path / "glide.fbx"), heads(performer, FRAMES, ENDS)
    performer.children[0].shape_key_add()
    performer.children[0].shape_key_add()
    bpy.ops.export_scene.fbx(filepath=path)
    target = add_mannequin(bpy.context)
    bpy.context.scene.render.fps = 60
    bpy.ops.object.mode_set(mode="POSE")
    before = census()
    bpy.ops.kinetiq.retarget(filepath=path, raw=True)
    assert set(census()) ^ set(before) == {("Action", target.animation_data.action.name)}
    assert (bpy.context.mode, bpy.context.object, bpy.context.selected_objects) == ("POSE", target, [target])
    assert bpy.context.scene.render.fps == 60
    assert heads(target, (1, 31, 61), ENDS) == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.fbx", b"Kaydara FBX Binary  \x00\x1a\x00\xe8\x1c\x00\x00" + b"\xff" * 40, "damaged"),
        ("words.fbx", b"hello", "is not FBX"),
        ("empty.fbx", b"", "empty"),
        ("scene.blend", b"BLENDER", "Append"),
        ("notes.txt", b"hello", "does not read"),
    ],
)
def test_a_bad_file_changes_nothing(mannequin_rig, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    before = census()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.kinetiq.retarget(filepath=str(tmp_path / name))
    assert (census(), bpy.context.object, mannequin_rig.animation_data) == (before, mannequin_rig, None)


def test_a_bad_source_is_explained(performer, target):
    for options, message in (({}, "nothing to retarget"), ({"source": "Nobody"}, "no armature named")):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.kinetiq.retarget(**options)
    with pytest.raises(RuntimeError, match="both source and target"):
        bpy.ops.kinetiq.retarget(source=target.name)
    with editing(performer) as bones:
        for bone in [bone for bone in bones if bone.name not in ("Hips", "Spine", "Chest")]:
            bones.remove(bone)
    bpy.context.view_layer.objects.active = target
    with pytest.raises(RuntimeError, match="source motion cannot be used"):
        bpy.ops.kinetiq.retarget(source="Performer")


@pytest.mark.shared
@pytest.mark.parametrize("name", ["binary_pab_run.fbx", "binary_cmu_91_50.fbx"])
def test_real_fbx_files_stand_upright_on_the_floor(shared, mannequin_rig, name):
    before = census()
    bpy.ops.kinetiq.retarget(filepath=str(shared / "samples/motions/fbx" / name))
    assert len(set(census()) - set(before)) == 1
    frames = np.linspace(*mannequin_rig.animation_data.action.frame_range, 9)
    head, left, right = heads(mannequin_rig, frames, ["Head", "LeftToes", "RightToes"])[..., 2].T
    assert np.median(head) > 1.2 and 0 < np.minimum(left, right).min() < 0.06
