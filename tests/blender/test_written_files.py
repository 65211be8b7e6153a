"""Our readers and writers against Blender's own importers."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree
from support.files import AWKWARD_ARMS, arm_document, stepping
from support.scenes import heads, skin_points

from kinetiq_blender.body.mannequin import mannequin
from kinetiq_blender.body.surface import skin
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.registry import load_motion, read_character
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.kinematics import rest_clip, world_pose
from kinetiq_blender.motion.resample import crop

CHARACTERS = [
    "cesium_man.glb",
    "crimsom.vrm",
    "gdquest_mannequiny.glb",
    "godot_robot.glb",
    "kaykit_barbarian.glb",
    "quaternius_knight.glb",
    "quaternius_mech_mike.glb",
]


def z_up(points):
    return points[..., [0, 2, 1]] * (1, -1, 1)


def assert_plays(path, clip, body, frame):
    """Blender puts every bone and vertex where the engine does."""
    if path.suffix == ".bvh":
        bpy.ops.import_anim.bvh(filepath=str(path))
        first = 1
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
        first = 0
    bpy.context.scene.frame_set(first + frame)
    (armature,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    pose = world_pose(crop(clip, frame, frame + 1))
    tolerance = 2e-4 * np.ptp(pose.positions, axis=1).max()
    np.testing.assert_allclose(
        heads(armature, [first + frame], clip.skeleton.names), z_up(pose.positions), atol=tolerance
    )
    if body is not None:
        theirs = np.vstack([skin_points(each) for each in bpy.data.objects if each.type == "MESH"])
        tree = KDTree(len(theirs))
        for index, point in enumerate(theirs):
            tree.insert(point, index)
        tree.balance()
        assert len(theirs) == len(body.vertices)
        assert max(tree.find(point)[2] for point in z_up(skin(body, clip.skeleton, pose)[0])) < tolerance


@pytest.mark.parametrize(("name", "character"), [("a.glb", mannequin()), ("a.gltf", None), ("a.bvh", None)])
def test_blender_plays_what_we_write(tmp_path, name, character):
    write_motion(tmp_path / name, stepping(), character)
    assert_plays(tmp_path / name, stepping(), character and character.body, 17)


@pytest.mark.parametrize("arm", AWKWARD_ARMS.values(), ids=AWKWARD_ARMS)
def test_we_read_what_blender_plays(tmp_path, arm):
    document = arm_document(**arm)
    del document.json["animations"][0]
    if arm is AWKWARD_ARMS["scaled and turned"]:  # Blender misplaces a bone's prop under an enlarged armature
        del document.json["nodes"][3]["mesh"]
    (tmp_path / "arm.glb").write_bytes(document.to_glb())
    reading = load_motion(tmp_path / "arm.glb")
    assert_plays(tmp_path / "arm.glb", reading.clip, reading.character.body, 30)


@pytest.mark.shared
@pytest.mark.parametrize("name", CHARACTERS)
def test_sample_characters_skin_as_in_blender(tmp_path, shared, name):
    character = read_character(shared / "samples/characters" / name)
    clip = rest_clip(character.skeleton, frames=3)
    turns = np.random.default_rng(0).normal(0, 0.3, (3, len(character.skeleton), 3))
    clip = replace(clip, rotations=quat.from_rotvec(turns), root=clip.root + turns[:, 0])
    write_motion(tmp_path / "out.glb", clip, character)
    assert_plays(tmp_path / "out.glb", clip, character.body, 1)
