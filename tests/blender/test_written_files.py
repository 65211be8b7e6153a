"""Our readers and writers against Blender's own importers."""

import bpy
import numpy as np
import pytest
from support.cast import CAST, cast
from support.files import AWKWARD_ARMS, arm_document, stepping
from support.painted import PNG, painted_scene, read_scene
from support.scenes import heads
from support.validators import MILLIMETRE, farthest, flailing

from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.motion.surface import skin

MISPLACED_BY_BLENDER = ("scaled and turned", ".glb")  # a bone's prop under an enlarged armature


def z_up(points):
    return points[..., [0, 2, 1]] * (1, -1, 1)


def vertices_of(mesh_object):
    evaluated = mesh_object.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points, world = np.empty(3 * len(evaluated.data.vertices), np.float32), np.array(evaluated.matrix_world)
    evaluated.data.vertices.foreach_get("co", points)
    return points.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3]


def imported(path):
    """The armature, and the frame on which its action starts."""
    if path.suffix == ".bvh":
        bpy.ops.import_anim.bvh(filepath=str(path))
    elif path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    (armature,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    return armature, int(path.suffix in (".bvh", ".fbx"))


def assert_plays(path, clip, body, frame):
    """Blender puts every bone and vertex where the engine does."""
    armature, first = imported(path)
    assert tuple(armature.animation_data.action.frame_range) == pytest.approx(
        (first, first + clip.frames - 1), abs=0.01
    )
    bpy.context.scene.frame_set(first + frame)
    pose = world_pose(crop(clip, frame, frame + 1))
    np.testing.assert_allclose(
        heads(armature, [first + frame], clip.skeleton.names), z_up(pose.positions), atol=MILLIMETRE / 2
    )
    if body is not None:
        theirs = np.vstack([vertices_of(each) for each in bpy.data.objects if each.type == "MESH"])
        assert farthest(theirs, z_up(skin(body, clip.skeleton, pose)[0])) < MILLIMETRE


@pytest.mark.parametrize("name", ["a.gltf", "a.bvh", "a.fbx"])
def test_blender_plays_a_bare_skeleton(tmp_path, name):
    write_motion(tmp_path / name, stepping())
    assert_plays(tmp_path / name, stepping(), None, 17)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize("name", CAST)
def test_blender_plays_every_character(tmp_path, name, suffix):
    character = cast(name)
    clip = flailing(character.skeleton)
    write_motion(tmp_path / f"out{suffix}", clip, character)
    assert_plays(tmp_path / f"out{suffix}", clip, None if (name, suffix) == MISPLACED_BY_BLENDER else character.body, 2)


@pytest.mark.parametrize("fps", [30000 / 1001, 20])
def test_a_long_fbx_keeps_its_rate_and_length(tmp_path, fps):
    write_motion(tmp_path / "out.fbx", flailing(cast("plain").skeleton, 400, fps))
    armature, first = imported(tmp_path / "out.fbx")
    # Blender 4.5 places the keys by the rounded rate, which stretches a clip at 29.97 by a thousandth.
    assert tuple(armature.animation_data.action.frame_range) == pytest.approx((first, first + 399), abs=0.5)
    assert bpy.context.scene.render.fps / bpy.context.scene.render.fps_base == pytest.approx(fps)


@pytest.mark.parametrize("arm", AWKWARD_ARMS.values(), ids=AWKWARD_ARMS)
def test_we_read_what_blender_plays(tmp_path, arm):
    document = arm_document(**arm)
    del document.json["animations"][0]
    if arm is AWKWARD_ARMS["scaled and turned"]:  # Blender misplaces a bone's prop under an enlarged armature
        del document.json["nodes"][3]["mesh"]
    (tmp_path / "arm.glb").write_bytes(document.to_glb())
    reading = load_motion(tmp_path / "arm.glb")
    assert_plays(tmp_path / "arm.glb", reading.clip, reading.character.body, 30)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_blender_finds_the_uvs_texture_and_shape_keys(tmp_path, suffix):
    reading = read_scene(painted_scene())
    write_motion(tmp_path / f"out{suffix}", reading.clip, reading.character)
    assert_plays(tmp_path / f"out{suffix}", reading.clip, reading.character.body, 20)
    mesh = bpy.data.objects["Flag"].data
    assert [(key.name, key.value) for key in mesh.shape_keys.key_blocks[1:]] == [("Wave", 0.5), ("Nothing", 0)]
    assert {tuple(corner.uv) for corner in mesh.uv_layers[0].data} == {(0, 0), (1, 0), (1, 0.5), (0, 0.5)}
    nodes = mesh.materials["Cloth"].node_tree.nodes
    assert {node.image.packed_file.data for node in nodes if node.type == "TEX_IMAGE"} == {PNG}


@pytest.mark.shared
@pytest.mark.parametrize("name", ["kenney_bighead_controls.fbx", "rocketbox_male04_biped.fbx"])
def test_fbx_characters_rest_as_in_blender(shared, name):
    character, (armature, _) = cast(name), imported(shared / "samples/characters" / name)
    armature.animation_data_clear()
    armature.data.pose_position = "REST"
    np.testing.assert_allclose(
        heads(armature, [1], character.skeleton.names)[0], z_up(character.skeleton.rest), atol=MILLIMETRE
    )
    (mesh,) = (each for each in bpy.data.objects if each.type == "MESH")
    assert farthest(vertices_of(mesh), z_up(character.body.vertices)) < MILLIMETRE
