from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from kinetiq_backend.cli import main
from support.files import stepping
from support.hands import SKELETON, reach_of

from benchmarks.hands.measures import cylinder
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.fbx.parts import Part
from kinetiq_blender.formats.fbx.scene import Surface
from kinetiq_blender.formats.fbx.to_gltf import add_parts
from kinetiq_blender.formats.gltf.building import with_new_nodes
from kinetiq_blender.formats.gltf.document import Document
from kinetiq_blender.formats.gltf.meshes import add_indices
from kinetiq_blender.formats.gltf.reader import GltfCharacter
from kinetiq_blender.formats.gltf.writer import rig_of
from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.formats.scene import read_objects
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.rigs.prepare import with_roles

PLACE = (-0.25, 1.1, 0.9)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rod, document = cylinder(1.5, 30), Document()
    attributes = {"POSITION": document.add_accessor(rod.vertices, bounds=True)}
    document.add(
        "meshes", {"primitives": [{"attributes": attributes, "indices": add_indices(document, rod.triangles)}]}
    )
    document.add("nodes", {"name": "Rod", "mesh": 0, "translation": PLACE, "scale": [0.01] * 3})
    Path("rod.glb").write_bytes(document.to_glb())
    for suffix in (".glb", ".fbx"):
        write_motion(f"walk{suffix}", stepping(frames=60), mannequin())


def test_hand_pose(capsys):
    assert main(["edit", "walk.glb", "--hand-pose", "thumbs-up", "--hand", "left", "-o", "out.bvh"]) == 0
    clip = with_roles(load_motion("out.bvh").clip)
    assert reach_of(clip, "Ring", "left").max() < 0.7 < 0.99 < reach_of(clip, "Ring").min()
    assert main(["edit", "walk.glb", "--hand-pose", "claw", "-o", "no.glb"]) == 2
    assert "Choose one of: relaxed, fist" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "output"), [("walk.glb", "out.glb"), ("walk.fbx", "out.fbx"), ("walk.glb", "out.fbx")]
)
def test_a_held_object_is_in_the_file_and_goes_with_the_hand(source, output):
    assert main(["edit", source, "--hold", "Rod", "--scene", "rod.glb", "--frame-start", "21", "-o", output]) == 0
    reading = load_motion(output)
    if output.endswith(".glb"):
        rod = read_objects(output, ["Rod"])["Rod"].during(reading.clip).positions
    else:
        rod = world_positions(reading.clip)[:, reading.clip.skeleton.names.index("Rod Bone")]
    body = reading.character.body
    assert np.ptp(body.vertices[-dict(body.meshes)["Rod"] :], axis=0).max() == pytest.approx(0.3, abs=0.02)
    assert np.abs(rod[:21] - PLACE).max() < 1e-3
    wrist = world_positions(reading.clip)[:, reading.clip.skeleton.names.index("RightHand")]
    assert np.ptp(length(rod - wrist)[20:]) < 1e-3


def test_a_file_can_be_the_object_and_a_format_with_no_meshes_says_so(capsys):
    assert main(["edit", "walk.glb", "--hold", "rod.glb", "--hand", "both", "-o", "out.bvh"]) == 0
    assert "Left out 'rod', for which BVH has no place" in capsys.readouterr().err
    assert main(["edit", "walk.glb", "--hold", "rod.glb", "-o", "rod.glb"]) == 2
    assert main(["edit", "walk.glb", "--hold", "lost.fbx", "-o", "no.glb"]) == 2
    assert "lost.fbx" in capsys.readouterr().err


def test_an_object_comes_from_an_fbx_file_with_its_material():
    rod = cylinder(0.015, 0.3, PLACE)
    part = Part(
        "Rod",
        rod.vertices + PLACE,
        rod.triangles.ravel(),
        np.full(len(rod.triangles), 3),
        np.zeros(len(rod.triangles), int),
    )
    rig = rig_of(replace(mannequin(), body=None))
    add_parts(rig.document, [part], [Surface("Red", (1.0, 0.0, 0.0))])
    write_motion("set.fbx", stepping(frames=2), GltfCharacter(SKELETON, rig=with_new_nodes(rig)))
    assert main(["edit", "walk.glb", "--hold", "Rod", "--scene", "set.fbx", "-o", "out.glb"]) == 0
    found = read_objects("out.glb", ["Rod Bone"])["Rod Bone"]
    assert np.ptp(found.vertices, axis=0) == pytest.approx((0.03, 0.3, 0.03), abs=1e-3)
    assert [each.name for each in found.materials] == ["Red"]
