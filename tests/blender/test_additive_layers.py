"""An edit as a Combine layer: influence 1 plays what the edit's own action would, and 0 the original."""

import bpy
import numpy as np
import pytest
from support.files import stepping
from support.scenes import census, heads, watch

from kinetiq_blender.blender.action.nla import playback
from kinetiq_blender.blender.action.of_rig import actions_of
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion.kinematics import world_positions

FRAMES = 24
PLAYED = range(1, FRAMES + 1, 3)
SKELETON = mannequin().skeleton
HEAD, SPINE = (SKELETON.names[SKELETON.roles[role]] for role in ("head", "spine"))
kinetiq = bpy.ops.kinetiq


def walk(armature):
    bpy.context.scene.frame_set(1)
    animate(bpy.context, armature, stepping(frames=FRAMES), "Walk", raw=True)
    return armature


def top_strip(armature):
    return armature.animation_data.nla_tracks[-1].strips[0]


def seen(armature, frames=PLAYED):
    return watch(armature, frames, [bone.name for bone in armature.data.bones if bone.use_deform])


def check_layer(armature, edit, frames=PLAYED):
    """Returns what influence 0 and 1 play."""
    data = armature.animation_data
    original, action = seen(armature, frames), data.action
    edit()
    wanted = seen(armature, frames)
    data.action = action
    assert np.abs(wanted - original).max() > 0.01
    edit(as_layer=True)
    assert (data.action, top_strip(armature).blend_type) == (None, "COMBINE")
    for influence, expected in ((0, original), (1, wanted)):
        top_strip(armature).influence = influence
        assert np.abs(seen(armature, frames) - expected).max() < 1e-3
    return original, wanted


def lean(**options):
    kinetiq.lean(forward=20, left=8, skeleton_only=True, **options)


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
def test_the_slider_goes_from_the_original_to_the_edit(extension, mannequin_rig, mode):
    for bone in mannequin_rig.pose.bones:
        bone.rotation_mode = mode
    original, wanted = check_layer(walk(mannequin_rig), lean)
    top_strip(mannequin_rig).influence = 0.5
    assert np.abs(seen(mannequin_rig) - (original + wanted) / 2)[..., :3, 3].max() < 0.02


def test_a_layer_moves_rigifys_controls(extension, rigify_rig):
    check_layer(walk(rigify_rig), lean, range(1, FRAMES, 8))


def test_layers_stack_and_an_export_plays_them(extension, mannequin_rig, tmp_path):
    rig = walk(mannequin_rig)
    lean(as_layer=True)
    top_strip(rig).influence = 0.6
    check_layer(rig, lambda **options: kinetiq.exaggerate(amount=1.8, parts="arms", skeleton_only=True, **options))
    check_layer(rig, lambda **options: kinetiq.refine(skeleton_only=True, **options))
    assert [track.name for track in rig.animation_data.nla_tracks] == ["Walk", "Lean", "Exaggerate", "Refine"]
    assert not [each for each in actions_of(rig) if "layer" in each.action.name]
    kinetiq.export_motion(filepath=str(tmp_path / "out.glb"))
    clip = read_motion(tmp_path / "out.glb")
    x, y, z = world_positions(clip)[::3, clip.skeleton.names.index(HEAD)].T
    assert np.abs(np.c_[x, -z, y] - heads(rig, PLAYED, [HEAD])[:, 0]).max() < 1e-3


def test_a_bone_that_is_posed_but_not_keyed_keeps_its_pose(extension, mannequin_rig):
    rig, action = walk(mannequin_rig), bpy.data.actions["Walk"]
    for curve in [each for each in action.fcurves if f'"{SPINE}"' in each.data_path]:
        action.fcurves.remove(curve)
    rig.pose.bones[SPINE].rotation_quaternion = (0.98, 0.2, 0, 0)
    original = seen(rig)
    lean(as_layer=True)
    assert np.abs(seen(rig) - original).max() > 0.05
    rig.animation_data.nla_tracks[-1].mute = True
    assert np.abs(seen(rig) - original).max() < 1e-4


@pytest.mark.parametrize("length", [15, 40])
def test_a_retime_as_a_layer_has_its_own_length_at_full_influence(extension, mannequin_rig, length):
    rig = walk(mannequin_rig)
    rig["glow"] = 0.0
    rig.id_properties_ui("glow").update(default=0.25)
    for frame, rig["glow"] in ((1, 0.0), (FRAMES, 1.0)):
        rig.keyframe_insert('["glow"]', frame=frame)
    check_layer(rig, lambda **options: kinetiq.retime(length=length, **options), range(1, 44, 4))
    bpy.context.scene.frame_set(length)
    assert rig["glow"] == pytest.approx(1.0, abs=1e-4)
    assert playback(rig).last == length
    top_strip(rig).influence = 0
    assert playback(rig).last == FRAMES


def test_cycles_modifiers_go_on_repeating_under_layers_and_the_motion_keeps_its_length(extension, mannequin_rig):
    rig = walk(mannequin_rig)
    kinetiq.make_loop()
    action = rig.animation_data.action
    for curve in (each for each in action.fcurves if not each.modifiers):
        curve.modifiers.new("CYCLES").mode_after = "REPEAT_OFFSET"
    bpy.context.scene.frame_end, last = 100, playback(rig).last
    check_layer(rig, lean, range(1, 100, 9))
    check_layer(rig, lambda **options: kinetiq.hand_pose(**options), range(1, round(last), 9))
    top_strip(rig).influence = 0.5
    assert playback(rig).last == last
    assert top_strip(rig).frame_end == 100


def test_a_layer_that_could_not_play_is_refused_and_nothing_is_left(extension, mannequin_rig):
    rig = walk(mannequin_rig)
    before = census()
    with pytest.raises(RuntimeError, match="Nothing changes"):
        kinetiq.exaggerate(amount=1, as_layer=True)
    assert (census(), rig.animation_data.action.name) == (before, "Walk")
    kinetiq.push_to_nla()
    rig.animation_data.nla_tracks[0].is_solo = True
    with pytest.raises(RuntimeError, match="solo"):
        lean(as_layer=True)
