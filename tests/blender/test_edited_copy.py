"""Reading an action, and writing a changed copy of it."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from support.scenes import glide, heads, keys, watch

from kinetiq_blender.blender.action.assign import play
from kinetiq_blender.blender.action.edited_copy import write_copy
from kinetiq_blender.blender.action.fcurves import FCurves
from kinetiq_blender.blender.action.read import sample_action
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.scene.transforms import apply
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import crop

FRAMES = range(1, 42)


@pytest.fixture(params=["QUATERNION", "YXZ", "AXIS_ANGLE"])
def artist_rig(request, mannequin_rig):
    """A few keys with automatic handles, travel on the object, a scaled bone and a custom property."""
    bones = mannequin_rig.pose.bones
    for bone in bones:
        bone.rotation_mode = request.param
    mannequin_rig["mood"] = 0.0
    for frame, amount in ((1, 0.0), (9, 0.3), (17, 0.9), (30, -0.4), (41, 0.2)):
        for name in ("LeftUpperArm", "LeftLowerArm", "Head"):
            bones[name].rotation_quaternion = (-np.cos(amount / 2), -np.sin(amount / 2), 0, 0)
            bones[name].rotation_euler = (amount + 2 * np.pi, 0, 0)
            bones[name].rotation_axis_angle = (-amount, -1, 0, 0)
            for path in ("rotation_quaternion", "rotation_euler", "rotation_axis_angle"):
                bones[name].keyframe_insert(path, frame=frame)
        bones["LeftIndexDistal"].scale = (1 + amount,) * 3
        bones["LeftIndexDistal"].keyframe_insert("scale", frame=frame)
        mannequin_rig.location.y, mannequin_rig.rotation_euler.z, mannequin_rig["mood"] = -frame / 20, amount, amount
        for path in ("location", "rotation_euler", '["mood"]'):
            mannequin_rig.keyframe_insert(path, frame=frame)
    bpy.context.scene.frame_set(12)
    return mannequin_rig


def bent(clip, role, start, stop):
    rotations = clip.rotations.copy()
    joint = clip.skeleton.roles[role]
    rotations[start:stop, joint] = quat.multiply(
        rotations[start:stop, joint], quat.from_rotvec(np.array([0, 0.1, 0.2]))
    )
    return replace(clip, rotations=rotations)


def assert_plays(armature, sampled, clip, tolerance=1e-4):
    roles = list(clip.skeleton.roles.values())
    names = [clip.skeleton.names[joint] for joint in roles]
    played = heads(armature, sampled.first_frame + np.arange(clip.frames), names)
    assert apply(sampled.to_engine, played) == pytest.approx(world_positions(clip)[:, roles], abs=tolerance)


def test_reading_includes_travel_on_the_object_and_leaves_the_scene(artist_rig):
    artist_rig.location.x = 0.5  # not keyed, so moving the playhead would lose it
    sampled = sample_action(bpy.context, artist_rig)
    assert (bpy.context.scene.frame_current, artist_rig.location.x) == (12, 0.5)
    assert (sampled.first_frame, sampled.clip.frames, sampled.clip.fps) == (1, 41, 30)
    assert_plays(artist_rig, sampled, sampled.clip)


def test_an_unchanged_clip_gives_the_same_keys(artist_rig):
    sampled, original = sample_action(bpy.context, artist_rig), artist_rig.animation_data.action
    copy, _ = write_copy(bpy.context, artist_rig, sampled, sampled.clip, "Copy")
    assert artist_rig.animation_data.action == copy != original
    assert keys(copy) == keys(original) and original.use_fake_user


def test_other_frames_and_other_curves_survive(artist_rig):
    sampled, original = sample_action(bpy.context, artist_rig), artist_rig.animation_data.action
    before, old_keys = watch(artist_rig, FRAMES), keys(original)
    clip = bent(bent(sampled.clip, "leftUpperArm", 18, 24), "rightLowerArm", 20, 22)
    copy, _ = write_copy(bpy.context, artist_rig, sampled, clip, "Bent")

    assert_plays(artist_rig, sampled, clip)
    untouched = np.r_[:18, 24:41]
    assert watch(artist_rig, FRAMES)[untouched] == pytest.approx(before[untouched], abs=1e-5)
    new_keys = keys(copy)
    differing = {
        path.split('"')[1] for (path, index), points in new_keys.items() if points != old_keys.get((path, index))
    }
    assert differing == {"LeftUpperArm", "RightLowerArm"}
    assert keys(original) == old_keys
    patched = [points for (path, _), points in new_keys.items() if "LeftUpperArm" in path and len(points) > 5]
    assert patched and all([frame for frame, _ in points] == [1, 9, *range(17, 31), 41] for points in patched)
    assert max(np.abs(np.diff(np.array(points)[2:-1, 1])).max() for points in patched) < 1.0


@pytest.mark.parametrize("frames", [41, 30])
def test_the_original_plays_as_before_after_a_copy_has_keyed_more_bones(artist_rig, frames):
    artist_rig.pose.bones["Chest"].location.x = 0.05
    sampled, original = sample_action(bpy.context, artist_rig), artist_rig.animation_data.action
    before = watch(artist_rig, FRAMES)
    write_copy(bpy.context, artist_rig, sampled, crop(bent(sampled.clip, "chest", 0, 41), 0, frames), "Bent")
    bpy.context.scene.frame_set(20)
    again = sample_action(bpy.context, artist_rig, original, like=sampled)
    assert world_positions(again.clip) == pytest.approx(world_positions(sampled.clip), abs=1e-5)
    play(artist_rig, FCurves.of(original, artist_rig))
    assert watch(artist_rig, FRAMES) == pytest.approx(before, abs=1e-5)


def test_a_shorter_clip_takes_all_the_curves_along(artist_rig):
    def played(frames):
        curves = FCurves.used_by(artist_rig.animation_data).by_path()
        kept = curves['["mood"]'][0], curves['pose.bones["LeftIndexDistal"].scale'][1]
        return [curve.evaluate(frame) for curve in kept for frame in frames]

    sampled, before = sample_action(bpy.context, artist_rig), played(range(11, 31))
    clip = crop(sampled.clip, 10, 30)
    assert tuple(write_copy(bpy.context, artist_rig, sampled, clip, "Cropped")[0].frame_range) == (1, 20)
    assert_plays(artist_rig, sampled, clip)
    assert played(range(1, 21)) == pytest.approx(before, abs=1e-5)


def test_a_curve_with_noise_is_not_noisy_twice(artist_rig):
    for curve in FCurves.used_by(artist_rig.animation_data).all():
        if "LeftUpperArm" in curve.data_path:
            curve.modifiers.new("NOISE").strength = 0.2
    sampled = sample_action(bpy.context, artist_rig)
    clip = bent(sampled.clip, "leftUpperArm", 18, 24)
    write_copy(bpy.context, artist_rig, sampled, clip, "Bent")
    assert_plays(artist_rig, sampled, clip)


def test_a_key_that_is_not_a_number_is_named(mannequin_rig):
    animate(bpy.context, mannequin_rig, glide(), "Glide", raw=True)
    curve = next(c for c in FCurves.used_by(mannequin_rig.animation_data).all() if len(c.keyframe_points) > 1)
    points = np.array([key.co for key in curve.keyframe_points], np.float32)
    points[6, 1] = np.nan
    curve.keyframe_points.foreach_set("co", points.ravel())
    with pytest.raises(KinetiqError, match=r"Bone 'Hips'.* at frame 7"):
        sample_action(bpy.context, mannequin_rig)


def test_no_action_and_one_frame(mannequin_rig):
    with pytest.raises(KinetiqError, match="no action"):
        sample_action(bpy.context, mannequin_rig)
    animate(bpy.context, mannequin_rig, glide(frames=1), "Pose")
    sampled = sample_action(bpy.context, mannequin_rig)
    clip = bent(sampled.clip, "leftUpperArm", 0, 1)
    write_copy(bpy.context, mannequin_rig, sampled, clip, "Bent")
    assert_plays(mannequin_rig, sampled, clip)


@pytest.mark.parametrize("fk", [0.0, 1.0])
def test_a_change_reaches_rigifys_deform_bones(rigify_rig, fk):
    rigify_rig.pose.bones["thigh_parent.L"]["IK_FK"] = fk
    animate(bpy.context, rigify_rig, glide(frames=9), "Glide", raw=True)
    sampled = sample_action(bpy.context, rigify_rig)
    clip = bent(bent(sampled.clip, "leftUpperLeg", 3, 6), "spine", 4, 7)
    assert not write_copy(bpy.context, rigify_rig, sampled, clip, "Bent")[1]
    assert_plays(rigify_rig, sampled, clip, tolerance=0.005)


def test_selected_controls_stand_for_the_joints_that_they_move(rigify_rig):
    animate(bpy.context, rigify_rig, glide(frames=2), "Glide", raw=True)
    sampled = sample_action(bpy.context, rigify_rig)
    assert set(sampled.joints_of(["hand_fk.L", "head"])) == {"DEF-spine.006", "DEF-hand.L"}
    assert sampled.joints_of(["foot_ik.R"]) == ("DEF-thigh.R", "DEF-shin.R", "DEF-foot.R")
