"""Export All Actions and Refine All Actions."""

import csv

import bpy
import numpy as np
import pytest
from support.files import stepping
from support.scenes import census, keys

from kinetiq_blender.blender.action.fcurves import FCurves
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion import quat

kinetiq = bpy.ops.kinetiq


@pytest.fixture
def rig(extension, mannequin_rig, tmp_path):
    """With three actions, of which one is broken, beside another rig's."""
    for name, frames in (("=Run/Fast", 6), ("Broken", 5), ("Walk", 9)):
        write_motion(tmp_path / "in.glb", stepping(frames=frames), name=name)
        kinetiq.import_motion(filepath=str(tmp_path / "in.glb"))
    curves("Broken", mannequin_rig)[0].keyframe_points[0].co.y = np.nan
    curves("Broken", mannequin_rig)[0].modifiers.new("GENERATOR").coefficients[0] = np.nan
    other = FCurves.new("Wag", mannequin_rig)
    list(other.add([('pose.bones["Tail"].location', "Tail", np.arange(2), np.zeros((2, 3)))]))
    return mannequin_rig


def curves(name, rig):
    return FCurves.of(bpy.data.actions[name], rig).all()


def statuses(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return {row["input"]: row["status"] for row in csv.DictReader(stream)}


def test_export_skips_what_is_done_but_not_what_has_changed(rig, tmp_path):
    def export(**arguments):
        assert kinetiq.export_all(directory=str(tmp_path / "out"), **arguments) == {"FINISHED"}
        found = statuses(tmp_path / "out" / "kinetiq-report.csv")
        assert found.pop("Broken") == "failed"
        return found

    before = census()
    assert export() == {"'=Run/Fast": "done", "Walk": "done"}
    assert {path.name: read_motion(path).frames for path in (tmp_path / "out").glob("*.glb")} == {
        "=Run_Fast.glb": 6,
        "Walk.glb": 9,
    }
    assert census() == before and rig.animation_data.action.name == "Walk"
    bpy.context.scene.frame_set(7)
    assert set(export().values()) == {"skipped"}
    curves("Walk", rig)[0].keyframe_points[0].co.y += 0.1
    assert export() == {"'=Run/Fast": "skipped", "Walk": "done"}
    bpy.data.materials[0].node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.123
    assert set(export().values()) == {"done"}
    assert set(export(preset="r15", plant_feet=False).values()) == {"done"}  # in child processes
    assert b"KeyframeSequence" in (tmp_path / "out" / "Walk.rbxmx").read_bytes()


def test_export_replaces_the_files_of_others_only_by_force(rig, tmp_path):
    def export(**arguments):
        kinetiq.export_all(directory=str(tmp_path), format="bvh", **arguments)
        return {path.name: path.read_bytes() for path in tmp_path.glob("*.bvh")}

    (tmp_path / "Walk.bvh").write_bytes(b"an original")
    assert export()["Walk.bvh"] == b"an original"
    (tmp_path / "=Run_Fast.bvh").write_bytes(b"an edit")
    assert export() == {"Walk.bvh": b"an original", "=Run_Fast.bvh": b"an edit"}
    assert (tmp_path / "kinetiq-report.csv").read_text("utf-8").count("Not replaced") == 2
    assert all(data.startswith(b"HIERARCHY") for data in export(force=True).values())


def test_refine_replaces_neither_an_edited_copy_nor_a_file_that_is_no_report(rig, tmp_path):
    bpy.data.objects.remove(rig.children[0])
    (path := tmp_path / "shots.csv").write_text("shot,notes")
    with pytest.raises(RuntimeError, match="would replace"):
        kinetiq.refine_all(filepath=str(path))
    assert path.read_text() == "shot,notes" and "Walk (refined)" not in bpy.data.actions
    kinetiq.refine_all(filepath=str(tmp_path / "report.csv"))
    curves("Walk (refined)", rig)[0].keyframe_points[0].co.y += 0.1
    edited = keys(bpy.data.actions["Walk (refined)"])
    curves("Walk", rig)[0].keyframe_points[0].co.y += 0.2
    kinetiq.refine_all(filepath=str(tmp_path / "report.csv"))
    assert statuses(tmp_path / "report.csv")["Walk"] == "done" and keys(bpy.data.actions["Walk (refined)"]) == edited


def test_an_action_does_not_inherit_the_pose_of_the_one_that_plays(rig, tmp_path):
    elbow = mannequin().skeleton.names[mannequin().skeleton.roles["leftLowerArm"]]
    sparse = FCurves.of(bpy.data.actions["=Run/Fast"], rig)
    for curve in [each for each in sparse.all() if elbow in each.data_path]:
        sparse.remove(curve)
    bpy.context.scene.frame_set(3)
    kinetiq.export_all(directory=str(tmp_path), format="bvh")
    clip = read_motion(tmp_path / "=Run_Fast.bvh")
    assert quat.angle(clip.rotations[:, clip.skeleton.names.index(elbow)]).max() < 1e-3


def test_refine_makes_one_copy_of_each_and_leaves_the_rig_playing(rig, tmp_path):
    def refine():
        kinetiq.refine_all(filepath=str(tmp_path / "report.csv"), skeleton_only=True)
        return statuses(tmp_path / "report.csv")

    bpy.data.objects.remove(rig.children[0])  # measuring its surface would take most of the time
    original = keys(bpy.data.actions["Walk"])
    assert refine() == {"'=Run/Fast": "done", "Broken": "failed", "Walk": "done"}
    refined = bpy.data.actions["Walk (refined)"]
    assert refined.kinetiq.original == rig.animation_data.action == bpy.data.actions["Walk"] and refined.use_fake_user
    assert keys(bpy.data.actions["Walk"]) == original != keys(refined)
    bpy.context.scene.frame_set(7)
    curves("=Run/Fast", rig)[0].keyframe_points[0].co.y += 0.1
    assert refine() == {"'=Run/Fast": "done", "Broken": "failed", "Walk": "skipped"}


def test_a_rig_with_no_action_is_refused(extension, mannequin_rig, tmp_path):
    with pytest.raises(RuntimeError, match="No action moves"):
        kinetiq.export_all(directory=str(tmp_path / "out"))
    assert not (tmp_path / "out").exists()
