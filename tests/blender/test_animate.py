"""Putting a motion on a character, in the states in which animators leave their scenes."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from support.scenes import census, editing, glide, heads, keys, skin_points, watch

from kinetiq_blender.blender.action import fcurves
from kinetiq_blender.blender.action.nla import push_down
from kinetiq_blender.blender.commands.retarget import animate, check
from kinetiq_blender.blender.rig.armature import active_armature
from kinetiq_blender.errors import KinetiqError

FRAMES = range(1, 32, 5)


def go(armature, name="Glide", **motion):
    return animate(bpy.context, armature, glide(**motion), name, raw=True)


def hips(armature, *frames):
    return heads(armature, frames, ["Hips"])[:, 0]


def lowest(armature):
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    return skin_points(armature.children[0])[:, 2].min()


@pytest.fixture
def clean_take(mannequin_rig):
    """What a fresh mannequin plays. It is then put back as it was."""
    go(mannequin_rig)
    take = watch(mannequin_rig, FRAMES)
    mannequin_rig.animation_data_clear()
    for bone in mannequin_rig.pose.bones:
        bone.matrix_basis.identity()
    return take


def test_starts_at_the_playhead_where_the_character_stands_and_faces(mannequin_rig):
    parent = bpy.data.objects.new("Parent", None)
    bpy.context.collection.objects.link(parent)
    parent.location, parent.rotation_euler.z, parent.scale = (2, 3, 0), np.pi / 2, (2, 2, 2)
    mannequin_rig.parent = parent
    bpy.context.scene.frame_set(40)
    result = go(mannequin_rig, "a person\nglides")
    assert result.action.name == "a person glides"
    assert tuple(result.action.frame_range) == (40, 70)
    assert hips(mannequin_rig, 40, 70)[:, :2] == pytest.approx(np.array([(2, 3), (4, 3)]), abs=0.02)


@pytest.mark.parametrize(("fps", "base", "last"), [(24, 1, 25), (60, 1, 61), (30, 1.001, 30), (50, 2, 26)])
def test_plays_at_the_scenes_rate(mannequin_rig, fps, base, last):
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = fps, base
    assert tuple(go(mannequin_rig).action.frame_range) == (1, last)


def test_a_second_take_plays_at_once_from_where_the_first_ends(mannequin_rig):
    first = go(mannequin_rig, turn=np.pi / 2).action
    bpy.context.scene.frame_set(31)
    before = keys(first)
    second = go(mannequin_rig).action
    assert mannequin_rig.animation_data.action == second != first
    assert hips(mannequin_rig, 31, 61)[:, :2] == pytest.approx(np.array([(0, -1), (1, -1)]), abs=0.02)
    assert keys(first) == before


def test_the_replaced_action_survives_saving(mannequin_rig, tmp_path):
    mannequin_rig.pose.bones["Head"].keyframe_insert("location", frame=1)
    mannequin_rig.animation_data.action.name = "Mine"
    go(mannequin_rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert {action.name for action in bpy.data.actions} == {"Mine", "Glide"}


def test_the_object_stays_where_its_old_action_had_taken_it(mannequin_rig):
    for frame, x in ((1, 0), (11, 5), (21, 10)):
        mannequin_rig.location.x = x
        mannequin_rig.keyframe_insert("location", frame=frame)
    old = mannequin_rig.animation_data.action
    bpy.context.scene.frame_set(11)
    new = go(mannequin_rig).action
    mannequin_rig.animation_data.action = old
    bpy.context.scene.frame_set(21)
    mannequin_rig.animation_data.action = new
    assert hips(mannequin_rig, 11, 41)[:, :2] == pytest.approx(np.array([(5, 0), (5, -1)]), abs=0.02)


def test_the_pose_changes_without_moving_the_playhead(mannequin_rig):
    go(mannequin_rig, "跳" * 200)
    bpy.context.view_layer.update()
    assert mannequin_rig.pose.bones["LeftLowerLeg"].matrix_basis.to_quaternion().angle > 0.2
    assert set(mannequin_rig.animation_data.action.name) == {"跳"}


def test_a_moving_parent_is_pointed_out(mannequin_rig):
    mannequin_rig.parent = bpy.data.objects.new("Train", None)
    bpy.context.collection.objects.link(mannequin_rig.parent)
    assert not go(mannequin_rig).warnings
    for frame in (1, 31):
        mannequin_rig.parent.location.x = frame
        mannequin_rig.parent.keyframe_insert("location", frame=frame)
    assert "parent" in go(mannequin_rig).warnings[0]


def test_bones_of_next_to_no_length_work_unless_they_are_the_leg(mannequin_rig):
    with editing(mannequin_rig) as bones:
        bones["Chest"].head = bones["Spine"].head
        for name in ("Spine", "LeftToes", "LeftHand"):
            bones[name].length = 1e-5
    animate(bpy.context, mannequin_rig, glide(), "Glide")
    assert np.isfinite(watch(mannequin_rig, FRAMES)).all()
    with editing(mannequin_rig) as bones:
        bones["LeftLowerLeg"].head = bones["LeftUpperLeg"].head
    with pytest.raises(KinetiqError, match="'LeftUpperLeg' has no length"):
        go(mannequin_rig)


def test_a_leftover_pose_changes_nothing(mannequin_rig, clean_take):
    bones = mannequin_rig.pose.bones
    bones["LeftUpperLeg"].rotation_quaternion = bones["RightUpperLeg"].rotation_quaternion = (0.8, 0.6, 0, 0)
    bones["LeftIndexDistal"].location, bones["Chest"].scale = (0.1, 0.2, 0), (2, 1, 1)
    bones["Head"].location = (np.nan, 0, 0)
    go(mannequin_rig)
    assert watch(mannequin_rig, FRAMES) == pytest.approx(clean_take, abs=1e-4)


@pytest.mark.parametrize("state", ["plain", "tweak", "solo", "additive"])
def test_plays_in_full_over_nla_tracks_and_leaves_them(mannequin_rig, clean_take, state):
    arm = mannequin_rig.pose.bones["LeftHand"]
    arm.location, arm.scale = (0.2, 0, 0), (2, 2, 2)
    for path in ("location", "scale"):
        arm.keyframe_insert(path, frame=1)
    data = mannequin_rig.animation_data
    strip, old = push_down(mannequin_rig), data.nla_tracks[0].strips[0].action
    if state == "tweak":
        data.nla_tracks.active, strip.select = data.nla_tracks[0], True
        data.use_tweak_mode = True
        assert data.action == old
    data.nla_tracks[0].is_solo = state == "solo"
    if state == "additive":
        data.action_blend_type, data.action_influence = "ADD", 0.5
    result = go(mannequin_rig)
    assert watch(mannequin_rig, FRAMES) == pytest.approx(clean_take, abs=1e-4)
    assert [(s.action, s.frame_start, t.mute) for t in data.nla_tracks for s in t.strips] == [(old, 1, False)]
    assert bool(result.warnings) == (state in ("solo", "additive"))


def test_pushed_takes_play_one_after_another(extension, mannequin_rig):
    for start in (1, 31):
        bpy.context.scene.frame_set(start)
        go(mannequin_rig)
        assert bpy.ops.kinetiq.push_to_nla() == {"FINISHED"}
    assert mannequin_rig.animation_data.action is None
    assert hips(mannequin_rig, 1, 16, 31, 46, 61)[:, 1] == pytest.approx([0, -0.5, -1, -1.5, -2], abs=0.02)
    assert not bpy.ops.kinetiq.push_to_nla.poll()


def test_the_floor_is_where_the_character_stands(mannequin_rig):
    mannequin_rig.location.z = 2.0
    animate(bpy.context, mannequin_rig, glide(metres=0), "On a roof")
    assert lowest(mannequin_rig) == pytest.approx(2.0, abs=0.01)
    mannequin_rig.animation_data_clear()
    bone = mannequin_rig.pose.bones["Hips"]
    bone.location = bone.bone.matrix_local.to_3x3().inverted() @ type(bone.location)((0, 0, 0.5))
    bpy.context.view_layer.update()
    posed = lowest(mannequin_rig)
    animate(bpy.context, mannequin_rig, glide(metres=0), "On a box")
    assert lowest(mannequin_rig) == pytest.approx(posed, abs=0.01)


def test_a_take_begun_in_mid_jump_comes_back_to_the_floor(mannequin_rig):
    for frame, z in ((1, 0), (10, 0.5), (19, 0)):
        mannequin_rig.location.z = z
        mannequin_rig.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(10)
    animate(bpy.context, mannequin_rig, glide(metres=0), "Landed")
    assert lowest(mannequin_rig) == pytest.approx(0, abs=0.01)


def test_works_in_pose_mode_and_from_the_mesh(mannequin_rig):
    bpy.context.view_layer.objects.active = mannequin_rig.children[0]
    assert active_armature(bpy.context) == mannequin_rig
    bpy.context.view_layer.objects.active = mannequin_rig
    bpy.ops.object.mode_set(mode="POSE")
    before = census()
    go(mannequin_rig)
    go(mannequin_rig)
    assert bpy.context.mode == "POSE"
    assert set(census()) - set(before) == {("Action", "Glide"), ("Action", "Glide.001")}


def _enter_edit_mode(armature):
    bpy.ops.object.mode_set(mode="EDIT")


def _remove_legs(armature):
    with editing(armature) as bones:
        for bone in [bone for bone in bones if any(part in bone.name for part in ("Leg", "Foot", "Toes"))]:
            bones.remove(bone)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_enter_edit_mode, "Press Tab"),
        (_remove_legs, "(?i)leg"),
        (lambda armature: setattr(armature.data, "pose_position", "REST"), "Pose Position"),
        (lambda armature: setattr(armature, "scale", (1, 0, 1)), "scale of zero"),
    ],
)
def test_what_cannot_work_is_refused_before_and_after_the_backend(mannequin_rig, spoil, message):
    spoil(mannequin_rig)
    before = census()
    for attempt in (lambda: check(bpy.context, mannequin_rig), lambda: go(mannequin_rig)):
        with pytest.raises(KinetiqError, match=message):
            attempt()
    assert census() == before
    assert mannequin_rig.animation_data is None


def test_no_armature_points_to_the_mannequin():
    bpy.ops.mesh.primitive_cube_add()
    with pytest.raises(KinetiqError, match="Add Mannequin"):
        active_armature(bpy.context)


def test_a_failure_while_keying_leaves_the_scene_as_it_was(mannequin_rig, monkeypatch):
    first, before = go(mannequin_rig).action, census()

    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(fcurves, "append_keys", fail)
    with pytest.raises(MemoryError):
        go(mannequin_rig)
    assert (census(), mannequin_rig.animation_data.action) == (before, first)


def test_add_mannequin_stands_at_the_cursor_from_any_mode(extension):
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.context.scene.cursor.location = (1, 2, 3)
    assert bpy.ops.kinetiq.add_mannequin() == {"FINISHED"}
    armature = bpy.context.object
    assert (armature.type, bpy.context.selected_objects) == ("ARMATURE", [armature])
    assert lowest(armature) == pytest.approx(3, abs=0.005)
    toes, ankle = heads(armature, [1], ["LeftToes", "LeftFoot"])[0]
    assert toes[1] < ankle[1] and ankle[0] > 1


@pytest.mark.parametrize(("soles", "floor"), [(0.06, 0), (-0.04, 0), (-0.04, 2)])
def test_soles_that_are_off_the_origin_stay_on_the_floor_where_they_were_put(mannequin_rig, soles, floor):
    with editing(mannequin_rig) as bones:
        ends = [(bone, bone.head.z, bone.tail.z) for bone in bones]
        for bone, head, tail in ends:
            bone.head.z, bone.tail.z = head + soles, tail + soles
    mannequin_rig.children[0].location.z, mannequin_rig.location.z = soles, floor - soles
    animate(bpy.context, mannequin_rig, glide(metres=0), "Stand")
    assert lowest(mannequin_rig) == pytest.approx(floor, abs=0.005)


def test_a_cycle_that_starts_with_its_pelvis_turned_goes_straight_ahead_every_time(mannequin_rig):
    clip = glide(turn=0.5)
    clip = replace(clip, rotations=clip.rotations[::-1])
    for _ in range(2):
        animate(bpy.context, mannequin_rig, clip, "Run", raw=True)
        assert np.diff(hips(mannequin_rig, 1, 31)[:, :2], axis=0)[0] == pytest.approx((0, -1), abs=0.02)


@pytest.mark.parametrize(
    ("playhead", "end", "said"), [(220, 250, ""), (240, 250, "past the scene's end"), (300, 330, "now ends")]
)
def test_the_scene_is_lengthened_only_if_it_would_play_none_of_the_action(mannequin_rig, playhead, end, said):
    bpy.context.scene.frame_set(playhead)
    warnings = go(mannequin_rig).warnings
    assert [said in warning for warning in warnings] == [True] * bool(said)
    assert bpy.context.scene.frame_end == end


def test_a_preview_range_that_hides_the_action_is_pointed_out(mannequin_rig):
    scene = bpy.context.scene
    scene.use_preview_range = True
    scene.frame_preview_start, scene.frame_preview_end = 10, 20
    assert "preview range" in go(mannequin_rig).warnings[0]


def test_a_rig_that_is_selected_but_not_active_is_named(mannequin_rig):
    bpy.ops.object.camera_add()
    mannequin_rig.select_set(True)
    with pytest.raises(KinetiqError, match="'Mannequin' is selected, but is not the active object"):
        active_armature(bpy.context)
