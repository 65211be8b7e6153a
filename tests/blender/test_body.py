"""The mesh-aware stage in Blender: key vertices, excluded meshes, Fix Penetration, marks and pairs."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from support.scenes import census, glide, heads, keys

from kinetiq_blender.blender.commands import tasks
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.metadata.marks import mark_position
from kinetiq_blender.blender.rig import key_vertices
from kinetiq_blender.blender.rig.build import add_mannequin
from kinetiq_blender.blender.rig.read import read_rig
from kinetiq_blender.blender.session import processes
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.jobs.steps import complete
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.kinematics import rest_clip
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.settings import PipelineSettings

pytestmark = pytest.mark.usefixtures("extension")
ops = bpy.ops.kinetiq


def arm_in_the_flank(frames=8):
    """The mannequin standing, with its left arm lowered past the vertical."""
    clip = rest_clip(mannequin().skeleton, frames=frames)
    turns = clip.rotations.copy()
    turns[:, clip.skeleton.roles["leftUpperArm"]] = quat.from_rotvec(np.array([0, 0, -1.72]))
    return replace(clip, rotations=turns)


def place(armature, name):
    bpy.context.view_layer.update()
    return key_vertices.posed_keys(armature, key_vertices.saved_keys(armature))[name][0]


def body_of(armature):
    return read_rig(bpy.context, armature).body


def penetration(armature):
    return armature.animation_data.action.kinetiq.artefacts["penetration"]


def test_keys_are_moved_on_the_posed_skin_and_saved_with_the_file(mannequin_rig, tmp_path):
    mannequin_rig.location, mannequin_rig.scale = (3, 0, 0), (2, 2, 2)
    mannequin_rig.pose.bones["Hips"].location.z = 0.3
    ops.find_key_vertices()
    was, twin = place(mannequin_rig, "leftHip"), place(mannequin_rig, "rightHip")
    ops.move_key_vertex(name="leftHip", location=np.add(was, (-0.06, 0, 0.2)), mirror=True)
    now = place(mannequin_rig, "leftHip")
    assert now[2] - was[2] == pytest.approx(0.2, abs=0.07)
    assert now[0] < was[0], "it keeps to the skin of the waist"
    assert place(mannequin_rig, "rightHip") == pytest.approx((6 - now[0], *now[1:]), abs=1e-3)
    assert place(mannequin_rig, "rightHip")[2] > twin[2]

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "hero.blend"))
    armature = bpy.context.object
    assert len(body_of(armature).keys) >= 41
    assert not body_of(armature).notes
    assert place(armature, "leftHip") == pytest.approx(now)
    ops.clear_key_vertices()
    assert not body_of(armature).keys


@pytest.mark.parametrize("change", ["shape", "faces"])
def test_a_changed_mesh_keeps_only_the_keys_that_were_moved(mannequin_rig, change):
    ops.move_key_vertex(name="belly", location=(0, -0.2, 1.1))
    was, (mesh,) = place(mannequin_rig, "belly"), mannequin_rig.children
    if change == "shape":
        mesh.data.vertices[0].co.y += 0.5
    else:
        mesh.modifiers.new("Thicker", "SOLIDIFY").thickness = 0.002
    body = body_of(mannequin_rig)
    assert list(body.keys) == ["belly"]
    assert body.notes == (key_vertices.OUT_OF_DATE,)
    ops.find_key_vertices()
    assert not body_of(mannequin_rig).notes
    assert place(mannequin_rig, "belly") == pytest.approx(was, abs=0.005)


@pytest.mark.parametrize(("stored", "message"), [("{", "damaged"), (json.dumps({"version": 99}), "newer Kinetiq")])
def test_unreadable_keys_are_refused_until_they_are_cleared(mannequin_rig, stored, message):
    mannequin_rig.kinetiq_key_vertices = stored
    with pytest.raises(RuntimeError, match=message):
        ops.find_key_vertices()
    ops.clear_key_vertices()
    assert body_of(mannequin_rig)


def test_a_key_needs_a_known_name_and_a_place(mannequin_rig):
    with pytest.raises(RuntimeError, match="no key vertex named 'tail'"):
        ops.move_key_vertex(name="tail", location=(0, 0, 1))
    with pytest.raises(RuntimeError, match="No place was given"):
        ops.move_key_vertex(name="belly")
    assert not mannequin_rig.kinetiq_key_vertices


def test_fix_penetration_frees_an_arm_that_the_report_marks(mannequin_rig):
    mannequin_rig.location = 2, 1, 0
    original = animate(bpy.context, mannequin_rig, arm_in_the_flank(), "Stand", raw=True).action
    before, (hand, foot) = keys(original), heads(mannequin_rig, [4], ["LeftHand", "LeftFoot"])[0]
    ops.measure()
    assert penetration(mannequin_rig).shows
    marks = [mark_position(mannequin_rig, mark) for mark in penetration(mannequin_rig).marks]
    assert min(np.linalg.norm(mark - hand) for mark in marks) < 0.2

    ops.fix_penetration()
    assert penetration(mannequin_rig).after < penetration(mannequin_rig).before / 3
    new_hand, new_foot = heads(mannequin_rig, [4], ["LeftHand", "LeftFoot"])[0]
    assert 0.02 < np.linalg.norm(new_hand - hand) < 0.2
    assert new_foot == pytest.approx(foot, abs=1e-3)
    assert keys(original) == before
    assert original.kinetiq.artefacts["penetration"].marks


def test_measuring_again_keeps_the_contacts_lost_against_the_source(mannequin_rig):
    action = animate(bpy.context, mannequin_rig, arm_in_the_flank(), "Stand").action
    rows = action.kinetiq.artefacts
    names, rows["lost_contacts"].after = rows.keys(), 40.0
    ops.measure()
    assert rows.keys() == names
    assert rows["lost_contacts"].after == 40


def test_reading_a_mesh_with_shape_keys_leaves_none_behind(mannequin_rig):
    (skin,) = mannequin_rig.children
    plain = body_of(mannequin_rig)
    skin.shape_key_add()
    skin.shape_key_add()
    before = census()
    assert np.array_equal(body_of(mannequin_rig).weights, plain.weights)
    assert census() == before


def test_skeleton_only_in_the_sidebar_leaves_the_arm_where_it_is(mannequin_rig):
    animate(bpy.context, mannequin_rig, arm_in_the_flank(), "Stand", raw=True)
    bpy.context.scene.kinetiq.skeleton_only = True
    ops.refine()
    depth = penetration(mannequin_rig).after
    assert depth > 4
    ops.refine(skeleton_only=False)
    assert penetration(mannequin_rig).after < depth / 3


def test_limbs_pass_through_an_excluded_prop(mannequin_rig):
    clip = arm_in_the_flank()
    turns = quat.slerp(rest_clip(clip.skeleton).rotations, clip.rotations, 0.6)
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.13, location=(0.48, 0.05, 0.93))
    pouch = bpy.context.object
    pouch.vertex_groups.new(name="Hips").add(range(len(pouch.data.vertices)), 1.0, "REPLACE")
    pouch.modifiers.new("Armature", "ARMATURE").object = mannequin_rig
    animate(bpy.context, mannequin_rig, replace(clip, rotations=turns), "Stand", raw=True)
    ops.measure()
    assert penetration(mannequin_rig).shows
    pouch.kinetiq_exclude = True
    ops.measure()
    assert not penetration(mannequin_rig).shows


def test_missing_weights_are_named(mannequin_rig):
    animate(bpy.context, mannequin_rig, arm_in_the_flank(), "Stand", raw=True)
    (mesh,) = mannequin_rig.children
    mesh.vertex_groups.remove(mesh.vertex_groups["Head"])
    assert f"vertices of '{mesh.name}' follow no bone" in body_of(mannequin_rig).notes[0]
    mesh.vertex_groups.clear()
    with pytest.raises(RuntimeError, match="No mesh is weighted"):
        ops.fix_penetration()
    assert "only its skeleton was used" in animate(bpy.context, mannequin_rig, glide(frames=5), "Glide").warnings[0]


def test_a_pair_keeps_its_places_wherever_the_objects_are():
    rigs = {}
    for name, where, turn in (
        ("A", (5, 0, 0), 0),
        ("B", (5, -2, 0), np.pi),
        ("Two", (-3, 4, 0), 1),
        ("One", (0, 0, 0), 0),
    ):
        rig = rigs[name] = add_mannequin(bpy.context)
        rig.name, rig.location, rig.rotation_euler.z = name, where, turn
        if name in "AB":
            animate(bpy.context, rig, glide(metres=0.3, frames=8), "Approach", raw=True)
    before = census()
    with pytest.raises(RuntimeError, match="must be different armatures"):
        ops.retarget_pair(source="A", partner="B", partner_source="B")
    assert census() == before
    ops.retarget_pair(source="A", partner="Two", partner_source="B", raw=True)
    for source, target in (("A", "One"), ("B", "Two")):
        wanted = heads(rigs[source], (1, 8), ["Hips", "LeftHand"]) - (5, 0, 0)
        assert heads(rigs[target], (1, 8), ["Hips", "LeftHand"]) == pytest.approx(wanted, abs=0.02)


def test_a_child_process_gives_the_same_result():
    arguments = [[Actor(arm_in_the_flank(), mannequin().body)]], PipelineSettings()
    try:
        ((clip, report),) = complete(processes.workers.run("Refining", tasks.processed, *arguments))
    finally:
        processes.workers.close()
    np.testing.assert_allclose(clip.rotations, tasks.processed(*arguments)[0][0].rotations, atol=1e-4)
    assert report.before["penetration"].value > report.after["penetration"].value
