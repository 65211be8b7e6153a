"""Operators work on the animation as it plays, NLA included, and leave the stack whole."""

import bpy
import numpy as np
import pytest
from support.files import stepping
from support.scenes import census, heads, keys

from kinetiq_blender.blender.action.edited_copy import write_copy
from kinetiq_blender.blender.action.nla import push_down
from kinetiq_blender.blender.action.read import sample_action
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.rig.build import add_mannequin
from kinetiq_blender.blender.scene.transforms import TO_Y_UP
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.motion.kinematics import world_positions

pytestmark = pytest.mark.usefixtures("extension")
kinetiq = bpy.ops.kinetiq
ENDS = ["Hips", "Head", "LeftHand", "RightHand", "LeftFoot", "RightFoot"]
MIRRORED = ["Hips", "Head", "RightHand", "LeftHand", "RightFoot", "LeftFoot"]
QUICK = {"prompt": "a person walks forward", "steps": 2, "skeleton_only": True}


def add_layer(rig, blend_type="COMBINE", influence=1.0, bone="LeftUpperArm"):
    """Three keys that raise an arm, as the active action."""
    data, arm = rig.animation_data, rig.pose.bones[bone]
    for frame, amount in ((10, 0.0), (15, 0.5), (20, 0.1)):
        arm.rotation_quaternion = (np.cos(amount), np.sin(amount), 0, 0)
        arm.keyframe_insert("rotation_quaternion", frame=frame)
    data.action.name, data.action_blend_type, data.action_influence = "Raise", blend_type, influence


def combined(rig, strip):
    add_layer(rig)


def half_added(rig, strip):
    add_layer(rig, "ADD", 0.5)


def replaced_in_part(rig, strip):
    add_layer(rig, "REPLACE")


def pushed(rig, strip):
    pass


def moved_and_slowed(rig, strip):
    strip.scale, strip.frame_start_ui = 1.5, 6
    add_layer(rig)
    return 6, 6 + 58


def repeated_backwards(rig, strip):
    strip.action_frame_end, strip.repeat, strip.use_reverse = 31, 2, True
    return 1, 61


def faded_in_above(rig, strip):
    add_layer(rig)
    upper = push_down(rig)
    upper.frame_start_ui, upper.blend_in = 36, 4
    return 1, 46


def muted_above(rig, strip):
    add_layer(rig)
    push_down(rig).frame_start_ui = 80
    rig.animation_data.nla_tracks[1].mute = True


def solo(rig, strip):
    add_layer(rig)
    push_down(rig).frame_start_ui = 80
    add_layer(rig, bone="RightUpperArm")
    rig.animation_data.nla_tracks[0].is_solo = True


def tweaked(rig, strip):
    data, strip.frame_start_ui = rig.animation_data, 5
    add_layer(rig)
    data.nla_tracks.active, strip.select = data.nla_tracks[0], True
    data.use_tweak_mode = True
    assert data.action == strip.action
    return 5, 44


def end_to_end(rig, strip):
    bpy.context.scene.frame_set(41)
    animate(bpy.context, rig, stepping(frames=20), "Next", raw=True)
    return 1, 60


STACKS = [combined, half_added, replaced_in_part, pushed, moved_and_slowed, repeated_backwards, faded_in_above]
STACKS += [muted_above, solo, tweaked, end_to_end]


def stacked(rig, build):
    """A walk of 40 frames in a strip, with more on top. Gives the frames on which it all plays."""
    animate(bpy.context, rig, stepping(frames=40), "Walk", raw=True)
    rig.animation_data.action.pose_markers.new("step").frame = 9
    first, last = build(rig, push_down(rig)) or (1, 40)
    return range(first, last + 1)


def markers(rig):
    return [marker.frame for marker in rig.animation_data.action.pose_markers]


def bake_by_hand(rig, frames):
    """Replaces the stack by one action with the same poses."""
    poses = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        poses.append([(bone.location[:], bone.rotation_quaternion[:]) for bone in rig.pose.bones])
    rig.animation_data_clear()
    for frame, pose in zip(frames, poses, strict=True):
        for bone, (bone.location, bone.rotation_quaternion) in zip(rig.pose.bones, pose, strict=True):
            bone.keyframe_insert("location", frame=frame)
            bone.keyframe_insert("rotation_quaternion", frame=frame)


@pytest.mark.parametrize("build", STACKS)
def test_export_writes_what_plays(mannequin_rig, build, tmp_path):
    frames = stacked(mannequin_rig, build)
    kinetiq.export_motion(filepath=str(tmp_path / "out.bvh"))
    clip = load_motion(tmp_path / "out.bvh").clip
    written = world_positions(clip)[:, [clip.skeleton.names.index(name) for name in ENDS]]
    assert written @ TO_Y_UP == pytest.approx(heads(mannequin_rig, frames, ENDS), abs=1e-3)


@pytest.mark.parametrize("build", STACKS)
def test_an_edit_applies_each_layer_once_and_leaves_the_stack(mannequin_rig, build):
    frames, data = stacked(mannequin_rig, build), mannequin_rig.animation_data
    before, actions = heads(mannequin_rig, frames, MIRRORED), {each: keys(each) for each in bpy.data.actions}
    was_solo = [track for track in data.nla_tracks if track.is_solo]
    data.use_tweak_mode, was_tweaking = False, data.use_tweak_mode
    stack = heads(mannequin_rig, frames, ENDS)
    data.use_tweak_mode = was_tweaking
    kinetiq.mirror()
    assert heads(mannequin_rig, frames, ENDS) == pytest.approx(before * (-1, 1, 1), abs=1e-3)
    assert (data.action.name, tuple(data.action.frame_range)) == ("Walk (mirrored)", (frames[0], frames[-1]))
    assert {each: keys(each) for each in bpy.data.actions if each != data.action} == actions
    data.action = None
    for track in was_solo:
        track.is_solo = True
    assert heads(mannequin_rig, frames, ENDS) == pytest.approx(stack, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("refine", {"skeleton_only": True}),
        ("lock_feet", {}),
        ("in_place", {}),
        ("reduce_keys", {"error": 1e-4}),
        ("make_loop", {"frame_start": 12, "frame_end": 56}),
        ("blend", {"action": "Walk", "seconds": 0.3}),
        ("extend", QUICK | {"seconds": 0.5}),
        ("regenerate", QUICK | {"frame_start": 30, "frame_end": 50}),
        ("restyle", {"styles": "combat", "skeleton_only": True}),
    ],
)
def test_a_stack_gives_what_one_action_with_the_same_poses_does(mannequin_rig, name, arguments):
    frames, data = stacked(mannequin_rig, moved_and_slowed), mannequin_rig.animation_data
    getattr(kinetiq, name)(**arguments)
    first, last = map(round, data.action.frame_range)
    played = heads(mannequin_rig, range(first, last + 1), ENDS)
    assert [strip.blend_type for track in data.nla_tracks for strip in track.strips] == ["REPLACE", "COMBINE"]
    data.action = None
    bake_by_hand(mannequin_rig, frames)
    getattr(kinetiq, name)(**arguments)
    assert tuple(mannequin_rig.animation_data.action.frame_range) == (first, last)
    assert heads(mannequin_rig, range(first, last + 1), ENDS) == pytest.approx(played, abs=2e-3)


def test_flip_shows_the_stack_and_a_second_edit_adds_no_track(mannequin_rig):
    frames, data = stacked(mannequin_rig, combined), mannequin_rig.animation_data
    before = heads(mannequin_rig, frames)
    kinetiq.refine(skeleton_only=True)
    kinetiq.lock_again()
    kinetiq.flip()
    assert heads(mannequin_rig, frames) == pytest.approx(before, abs=1e-5)
    kinetiq.flip()
    assert ([track.name for track in data.nla_tracks], data.action.kinetiq.original.name) == (
        ["Walk", "Raise"],
        "Walk (baked)",
    )


def test_a_loop_over_a_longer_stack_is_exported_as_the_loop(mannequin_rig, tmp_path):
    stacked(mannequin_rig, combined)
    kinetiq.make_loop(frame_start=4, frame_end=34)
    kinetiq.export_motion(filepath=str(tmp_path / "loop.glb"))
    clip = load_motion(tmp_path / "loop.glb").clip
    assert (clip.frames, clip.loop, markers(mannequin_rig)) == (31, (0, 30), [6])


@pytest.mark.parametrize(("build", "expected"), [(moved_and_slowed, [18]), (repeated_backwards, [23, 53])])
def test_markers_are_where_their_strips_play_them(mannequin_rig, build, expected):
    stacked(mannequin_rig, build)
    kinetiq.in_place()
    assert markers(mannequin_rig) == expected


def test_retarget_reads_the_whole_stack(mannequin_rig):
    frames, target = stacked(mannequin_rig, combined), add_mannequin(bpy.context)
    kinetiq.retarget(source=mannequin_rig.name, raw=True)
    assert heads(target, frames, ENDS) == pytest.approx(heads(mannequin_rig, frames, ENDS), abs=0.01)


def test_contacts_are_found_and_locked_on_the_stack(mannequin_rig):
    frames = stacked(mannequin_rig, combined)
    arm = heads(mannequin_rig, frames, ["LeftHand", "LeftUpperArm"])
    kinetiq.measure()
    kinetiq.detect_contacts()
    assert max(span.last for span in mannequin_rig.animation_data.action.kinetiq.contacts) > 30
    kinetiq.lock_again()
    after = heads(mannequin_rig, frames, ["LeftHand", "LeftUpperArm"])
    assert np.diff(after, axis=1) == pytest.approx(np.diff(arm, axis=1), abs=0.01)


def test_another_try_at_a_take_after_the_strips_replaces_the_last(mannequin_rig):
    stacked(mannequin_rig, end_to_end)
    end_to_end(mannequin_rig, None)
    assert len(mannequin_rig.animation_data.nla_tracks) == 1


def test_a_layer_that_is_edited_meanwhile_stops_the_edit(mannequin_rig):
    stacked(mannequin_rig, combined)
    sampled, before = sample_action(bpy.context, mannequin_rig), census()
    mannequin_rig.animation_data.nla_tracks[0].strips[0].scale = 2
    with pytest.raises(KinetiqError, match="NLA layers"):
        write_copy(bpy.context, mannequin_rig, sampled, sampled.clip, "Copy")
    assert census() == before


def test_layers_on_a_control_rig(rigify_rig):
    animate(bpy.context, rigify_rig, stepping(frames=20), "Walk", raw=True)
    push_down(rigify_rig)
    rigify_rig.animation_data.action_blend_type = "COMBINE"
    for frame, height in ((5, 0), (10, 0.2), (15, 0)):
        rigify_rig.pose.bones["hand_ik.L"].location = (0, 0, height)
        rigify_rig.pose.bones["hand_ik.L"].keyframe_insert("location", frame=frame)
    before = heads(rigify_rig, range(1, 21, 3), ["DEF-hand.L", "DEF-foot.R"])
    kinetiq.mirror()
    assert heads(rigify_rig, range(1, 21, 3), ["DEF-hand.R", "DEF-foot.L"]) == pytest.approx(
        before * (-1, 1, 1), abs=0.01
    )
