"""The refinement operators and what they record, on a walk whose feet slide."""

import bpy
import numpy as np
import pytest
from support.files import stepping
from support.scenes import census, heads, keys, skin_points
from support.strides import strides

from kinetiq_blender.blender.action.fcurves import FCurves
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.body.mannequin.build import mannequin

FIRST, FRAMES = 11, 60
PLAYED = range(FIRST, FIRST + FRAMES)
SKELETON = mannequin().skeleton


def bone(role):
    return SKELETON.names[SKELETON.roles[role]]


@pytest.fixture
def walker(extension, mannequin_rig):
    bpy.context.scene.frame_set(FIRST)
    animate(bpy.context, mannequin_rig, stepping(frames=FRAMES), "Walk", raw=True)
    return mannequin_rig


def playing(armature):
    return armature.animation_data.action


def lowest_point(armature, frame):
    bpy.context.scene.frame_set(frame)
    return min(skin_points(mesh)[:, 2].min() for mesh in armature.children)


def slip(armature, role, first, last):
    return np.ptp(heads(armature, range(first, last + 1), [bone(role)])[:, 0, :2], axis=0).max()


def add_jitter(armature, role):
    part = armature.pose.bones[bone(role)]
    for frame in PLAYED:
        part.rotation_quaternion = (1, 0.05 * (-1) ** frame, 0, 0)
        part.keyframe_insert("rotation_quaternion", frame=frame)


def shaking(armature, role, frames=PLAYED):
    return np.abs(np.diff(heads(armature, frames, [bone(role)]), 2, axis=0)).mean()


def list_contacts(armature, *spans):
    contacts = playing(armature).kinetiq.contacts
    contacts.clear()
    for part, first, last in spans:
        span = contacts.add()
        span.part, span.first, span.last = part, first, last


def select_only(armature, *names):
    for each in armature.pose.bones:
        (each if hasattr(each, "select") else each.bone).select = each.name in names  # it moved in Blender 5


def test_refine_keeps_the_original_and_reports_the_gain(walker):
    original, before = playing(walker), keys(playing(walker))
    bpy.ops.kinetiq.refine()
    refined = playing(walker)
    assert (refined.name, refined.kinetiq.original, keys(original)) == ("Walk (refined)", original, before)
    slide = refined.kinetiq.artefacts["slide"]
    assert slide.after < slide.before / 4
    assert all(span.first in PLAYED and span.last in PLAYED for span in refined.kinetiq.contacts)


def test_one_button_flips_between_the_original_and_the_latest_refinement(walker, tmp_path):
    bpy.ops.kinetiq.lock_feet()
    first_slide = playing(walker).kinetiq.artefacts["slide"].before
    bpy.ops.kinetiq.smooth()
    latest, name = playing(walker).name, walker.name
    assert playing(walker).kinetiq.artefacts["slide"].before == first_slide
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"))
    for expected in ("Walk", latest, "Walk"):
        bpy.ops.kinetiq.flip()
        assert playing(bpy.data.objects[name]).name == expected


def test_a_long_name_still_shows_that_the_action_is_refined(walker):
    playing(walker).name = "é" * 31
    bpy.ops.kinetiq.smooth()
    assert playing(walker).name.endswith("é (refined)")


@pytest.mark.parametrize("name", ["smooth", "limit_joints", "fit_to_floor", "remove_drift", "lock_feet"])
def test_each_pass_makes_a_refinement(walker, name):
    assert getattr(bpy.ops.kinetiq, name)() == {"FINISHED"}
    assert playing(walker).kinetiq.original.name == "Walk"


def test_a_frame_range_leaves_other_frames_alone(walker):
    add_jitter(walker, "leftUpperArm")
    before, shake = heads(walker, PLAYED), shaking(walker, "leftHand", range(36, 45))
    bpy.ops.kinetiq.smooth(frame_start=30, frame_end=50)
    moved = np.abs(heads(walker, PLAYED) - before).max(axis=(1, 2)) > 1e-4
    assert set(np.array(PLAYED)[moved]) <= set(range(30, 51))
    assert shaking(walker, "leftHand", range(36, 45)) < shake / 4


def test_only_the_selected_bones_change_when_the_sidebar_says_so(walker):
    for side in ("left", "right"):
        add_jitter(walker, f"{side}UpperArm")
    left, right = shaking(walker, "leftHand"), shaking(walker, "rightHand")
    select_only(walker, bone("leftUpperArm"))
    bpy.context.scene.kinetiq.only_selected = True
    bpy.ops.kinetiq.smooth()
    assert shaking(walker, "leftHand") < left / 4
    assert shaking(walker, "rightHand") == pytest.approx(right, rel=1e-3)


def test_the_floor_is_a_height_in_the_world(walker):
    walker.location.z = 2.0
    bpy.ops.kinetiq.refine(floor_height=2.5)
    assert [lowest_point(walker, frame) for frame in (20, 45)] == pytest.approx([2.5, 2.5], abs=0.015)


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_character_climbs_a_ground_mesh(walker, mirror):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, -0.5), rotation=(-0.15, 0, 0))
    bpy.context.object.name, bpy.context.object.scale = "Ramp", (10 * mirror, 10, 1)
    bpy.context.view_layer.objects.active = walker
    bpy.ops.kinetiq.refine(ground="Ramp")
    toes = heads(walker, PLAYED, [bone("leftToes"), bone("rightToes")])
    above_ramp = (toes[..., 2] + np.tan(0.15) * toes[..., 1]).min(axis=1)
    assert np.ptp(toes[..., 2]) > 0.15
    assert np.abs(above_ramp).max() < 0.08


def test_corrected_contacts_are_locked_and_a_removed_one_is_set_free(walker):
    free = slip(walker, "leftToes", 40, 46)
    bpy.ops.kinetiq.detect_contacts()
    list_contacts(walker, ("leftFoot", 38, 48))
    bpy.ops.kinetiq.lock_again()
    assert slip(walker, "leftToes", 40, 46) < free / 5
    assert [(span.part, span.first, span.last) for span in playing(walker).kinetiq.contacts] == [("leftFoot", 38, 48)]
    bpy.ops.kinetiq.remove_contact()
    bpy.ops.kinetiq.lock_again()
    assert slip(walker, "leftToes", 40, 46) == pytest.approx(free, rel=0.2)


def test_listed_contacts_are_locked_with_the_sidebars_settings(walker):
    original, paths = playing(walker), []
    bpy.ops.kinetiq.detect_contacts()
    list_contacts(walker, ("leftFoot", 38, 48))
    for fade_s in (0.05, 0.5):
        walker.animation_data.action, bpy.context.scene.kinetiq.fade = original, fade_s
        bpy.ops.kinetiq.lock_again()
        paths.append(heads(walker, PLAYED, [bone("leftToes")]))
    assert np.abs(paths[0] - paths[1]).max() > 0.01


def test_locking_again_keeps_keys_that_were_edited_by_hand(walker):
    bpy.ops.kinetiq.refine()
    add_jitter(walker, "leftUpperArm")
    shake = shaking(walker, "leftHand")
    bpy.ops.kinetiq.lock_again()
    assert shaking(walker, "leftHand") == pytest.approx(shake, rel=0.1)


def test_corrected_contacts_survive_a_pass_that_finds_none(walker):
    bpy.ops.kinetiq.detect_contacts()
    list_contacts(walker, ("leftFoot", 38, 48))
    bpy.ops.kinetiq.smooth()
    assert [(span.part, span.first, span.last) for span in playing(walker).kinetiq.contacts] == [("leftFoot", 38, 48)]


def test_a_contact_is_added_at_the_playhead_and_in_order(walker):
    bpy.ops.kinetiq.detect_contacts()
    list_contacts(walker, ("leftFoot", 12, 20), ("rightFoot", 50, 60))
    bpy.context.scene.frame_set(30)
    bpy.ops.kinetiq.add_contact()
    kept = playing(walker).kinetiq
    assert ([span.first for span in kept.contacts], kept.active_contact) == ([12, 30, 50], 1)


def test_the_report_leads_to_the_worst_frame(walker):
    walker.pose.bones[bone("hips")].location = (
        walker.data.bones[bone("hips")].matrix_local.to_3x3().transposed().col[2] * -0.5
    )
    walker.pose.bones[bone("hips")].keyframe_insert("location", frame=33)
    bpy.ops.kinetiq.measure()
    sinking = playing(walker).kinetiq.artefacts["sinking"]
    assert sinking.shows
    bpy.ops.kinetiq.go_to_frame(frame=sinking.worst[0].frame)
    assert bpy.context.scene.frame_current == 33


@pytest.mark.parametrize(
    ("name", "arguments", "explanation"),
    [
        ("refine", {"frame_start": 500, "frame_end": 600}, "frame range holds none"),
        ("refine", {"ground": "Nowhere"}, "no mesh named 'Nowhere'"),
        ("refine", {"floor": "MESH"}, "No ground mesh is chosen"),
        ("smooth", {"cutoff": -1}, "Cutoff is -1"),
        ("smooth", {"only_selected": True}, "No bone of the body is selected"),
        ("lock_again", {}, "Press Detect Contacts"),
        ("flip", {}, "Refine it first"),
    ],
)
def test_bad_choices_change_nothing(walker, name, arguments, explanation):
    select_only(walker)
    before = census()
    with pytest.raises(RuntimeError, match=explanation):
        getattr(bpy.ops.kinetiq, name)(**arguments)
    assert (census(), playing(walker).name) == (before, "Walk")


def test_a_contact_that_covers_no_frame_is_named(walker):
    bpy.ops.kinetiq.detect_contacts()
    list_contacts(walker, ("rightFoot", 30, 20))
    with pytest.raises(RuntimeError, match="right foot from frame 30 to 20"):
        bpy.ops.kinetiq.lock_again()


def test_a_rig_without_an_action_is_told_to_get_one(extension, mannequin_rig):
    with pytest.raises(RuntimeError, match="Generate a motion"):
        bpy.ops.kinetiq.refine()


@pytest.mark.parametrize(("rise", "has_step"), [(0.15, False), (-0.15, False), (0.15, True)])
def test_an_action_off_the_floor_is_brought_to_it_unless_it_stands_on_something(walker, rise, has_step):
    for curve in FCurves.used_by(walker.animation_data).all():
        if (curve.data_path, curve.array_index) == (f'pose.bones["{bone("hips")}"].location', 1):
            for key in curve.keyframe_points:
                key.co_ui.y += rise
    assert lowest_point(walker, 20) == pytest.approx(rise, abs=0.04)
    if has_step:
        bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, rise))
        bpy.context.view_layer.objects.active = walker
    bpy.ops.kinetiq.refine()
    assert lowest_point(walker, 20) == pytest.approx(rise * has_step, abs=0.03)


def test_a_cycle_goes_on_repeating_with_every_limb(walker):
    for curve in FCurves.used_by(walker.animation_data).all():
        curve.modifiers.new("CYCLES")
    bpy.ops.kinetiq.refine()
    assert heads(walker, [20 + FRAMES - 1]) == pytest.approx(heads(walker, [20]), abs=0.02)


def test_a_calibration_frame_is_not_smeared_into_the_motion(extension, mannequin_rig):
    animate(bpy.context, mannequin_rig, strides(seconds=2), "Capture", raw=True)
    before = heads(mannequin_rig, (2, 2, 3, 4))
    for part in mannequin_rig.pose.bones:
        part.rotation_quaternion = (1, 0, 0, 0)
        part.keyframe_insert("rotation_quaternion", frame=1)
    bpy.ops.kinetiq.refine()
    assert heads(mannequin_rig, (1, 2, 3, 4)) == pytest.approx(before, abs=0.05)


def test_the_sidebars_passes_apply_to_refine_and_retarget_unless_a_script_says_otherwise(walker):
    sidebar, source = bpy.context.scene.kinetiq, playing(walker)
    add_jitter(walker, "leftUpperArm")
    rough = shaking(walker, "leftHand")
    sidebar.use_smooth, sidebar.skeleton_only = False, True
    bpy.ops.kinetiq.refine()
    assert shaking(walker, "leftHand") > 0.8 * rough
    walker.animation_data.action = source
    bpy.ops.kinetiq.add_mannequin()
    other = bpy.context.object
    for arguments, is_smoothed in (({}, False), ({"use_smooth": True}, True)):
        bpy.context.scene.frame_set(FIRST)
        bpy.ops.kinetiq.retarget(source=walker.name, **arguments)
        assert (shaking(other, "leftHand") < 0.3 * rough) == is_smoothed
