"""Scale keys, morph weights, props and clothes, from file to file. Blender plays such files in tests/blender."""

from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend.cli import main
from support.files import AWKWARD_ARMS, arm_document, pulse, smiling_glb, stepping, turned
from support.painted import painted_scene, read_scene

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.exporting import export
from kinetiq_blender.formats.fbx.scene import Mesh, Node, Track
from kinetiq_blender.formats.gltf import reader
from kinetiq_blender.formats.gltf.animation import Channel, add_animation, channels_of, read_channels
from kinetiq_blender.formats.gltf.building import built_rig, with_clothes_on_body
from kinetiq_blender.formats.gltf.document import parse
from kinetiq_blender.formats.options import ReadOptions
from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.motion.curves import Kind, of_kind
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.motion.scale import joint_scales
from kinetiq_blender.motion.surface import skin

TIMES, PEAK = np.arange(31) / 30, pulse(31, 12)
BEND = Channel(2, "rotation", TIMES, turned("z", 90 * TIMES))
OTHERS = [
    Channel(1, "scale", TIMES, 1 + np.outer(PEAK, (0.5, -0.3, 0.1))),
    Channel(2, "scale", TIMES, 1 - np.outer(pulse(31, 22), (1, 1, 1))),
    Channel(3, "rotation", TIMES, turned("y", 50 * PEAK)),
    Channel(4, "weights", TIMES, PEAK[:, None]),
]


def arm_with(*animations, **awkward):
    document = arm_document(**awkward)
    del document.json["animations"]
    for number, channels in enumerate(animations):
        add_animation(document, f"Action{number}", channels)
    return document.to_glb()


def converted(data, suffix=".glb"):
    reading = reader.read_motion(data)
    return export(reading.clip, reading.character, "New", suffix)


def keys_in(data):
    return {(each.node, each.path): each.values for each in read_channels(parse(data), 0)}


@pytest.mark.parametrize("arm", AWKWARD_ARMS.values(), ids=AWKWARD_ARMS)
@pytest.mark.parametrize("is_apart", [False, True], ids=["one animation", "one for each object"])
def test_glb_gives_back_the_keys_that_it_was_given(arm, is_apart):
    animations = ([BEND, *OTHERS[:2]], OTHERS[2:3], OTHERS[3:]) if is_apart else ([BEND, *OTHERS],)
    data, notes = converted(arm_with(*animations, **arm))
    written = keys_in(data)
    for channel in OTHERS:
        assert written[channel.node, channel.path] == pytest.approx(channel.values, abs=1e-5)
    assert (2, "translation") not in written, "the shoulder's scale moves the elbow, and nothing else may"
    assert not notes


def test_a_face_that_outlasts_the_pose_is_whole():
    clip = reader.read_motion(arm_with([BEND._replace(times=TIMES[5:6], values=BEND.values[:1]), OTHERS[3]])).clip
    assert [each.values for each in clip.curves.values()] == [pytest.approx(PEAK)]


def test_what_is_left_out_is_named():
    assert "Action1, Action2" in reader.read_motion(arm_with([BEND], OTHERS[3:], OTHERS[3:])).notes[0]
    notes = " ".join(converted(arm_with([BEND, *OTHERS]), ".bvh").notes)
    assert all(name in notes for name in ("Shoulder, Elbow", "Target_0", "Prop"))


def test_fbx_keeps_scale_and_morph_weights(tmp_path):
    (tmp_path / "in.glb").write_bytes(arm_with([BEND, OTHERS[0], OTHERS[3]]))
    for source, output in (("in.glb", "mid.fbx"), ("mid.fbx", "out.glb")):
        assert main(["convert", str(tmp_path / source), "-o", str(tmp_path / output)]) == 0
    before, after = (load_motion(tmp_path / name).clip for name in ("in.glb", "out.glb"))
    assert after.curves.keys() == before.curves.keys()
    for key, curve in before.curves.items():
        assert after.curves[key].values == pytest.approx(curve.values, abs=1e-5)
    assert world_positions(after) == pytest.approx(world_positions(before), abs=1e-4)


def test_refine_keeps_morph_weights(tmp_path):
    (tmp_path / "in.glb").write_bytes(smiling_glb(clip := stepping(frames=31), PEAK))
    assert main(["refine", str(tmp_path / "in.glb"), "--skeleton-only", "-o", str(tmp_path / "out.glb")]) == 0
    result = load_motion(tmp_path / "out.glb").clip
    assert [each.values for each in of_kind(result.curves, Kind.MORPH).values()] == [pytest.approx(PEAK)]
    assert np.abs(result.rotations - clip.rotations).max() > 0.01


def two_armatures(rename=str, shift=0.0, hem=0):
    """The mannequin, and a copy on an armature of its own, with `hem` more bones. Also gives the copy's first node."""
    document = built_rig(mannequin()).document
    nodes, own = document.json["nodes"], document.json["skins"][0]
    count, mesh = len(nodes), next(node for node in nodes if "mesh" in node)
    for node in nodes[:count]:
        children = {"children": [child + count for child in node["children"]]} if "children" in node else {}
        nodes.append(node | children | {"name": rename(node["name"])} | ({"skin": 1} if node is mesh else {}))
    tops = document.json["scenes"][0]["nodes"]
    nodes[tops[0] + count]["translation"] = [shift, 0, 0]
    tops += [top + count for top in tops]
    hems = [document.add("nodes", {"name": f"hem{at}", "translation": [0.01 * at, -0.3, 0.2]}) for at in range(hem)]
    nodes[count]["children"] += hems
    binds = np.vstack([document.accessor(own["inverseBindMatrices"]), np.zeros((hem, 16))])
    joints = [*(joint + count for joint in own["joints"]), *hems]
    document.add("skins", {"joints": joints, "inverseBindMatrices": document.add_accessor(binds)})
    return document, count


@pytest.mark.parametrize(("rename", "hem"), [(str, 0), ("{}.001".format, 3), ("coat_{}".format, 0)])
def test_clothes_on_a_second_armature_go_with_the_body(rename, hem):
    document, count = two_armatures(rename, hem=hem)
    character = reader.read_character(document.to_glb())
    assert (len(character.body.triangles), character.notes) == (2 * len(mannequin().body.triangles), ())
    roles = {role: character.skeleton.names.index(name) for role, name in role_names(character.skeleton).items()}
    written = keys_in(export(stepping(replace(character.skeleton, roles=roles)), character, "Walk", ".glb").data)
    body = {key: values for key, values in written.items() if key[0] < count}
    assert len(body) > len(roles)
    for (node, path), values in body.items():
        assert written[node + count, path] == pytest.approx(values, abs=1e-5)


def role_names(skeleton):
    plain = mannequin().skeleton
    return {role: next(n for n in skeleton.names if plain.names[at] in n) for role, at in plain.roles.items()}


def test_a_second_character_is_not_taken_for_clothes():
    beside = reader.read_character(two_armatures(shift=0.8)[0].to_glb())
    assert "several armatures" in beside.notes[0]
    document, count = two_armatures()
    rig, clip = built_rig(mannequin()), stepping()
    own = [each._replace(node=each.node + count) for each in channels_of(rig, replace(clip, root=clip.root + 1))]
    add_animation(document, "Duet", channels_of(rig, clip) + own)
    written = keys_in(converted(document.to_glb()).data)
    assert written[count, "translation"] == pytest.approx(written[0, "translation"] + 1, abs=1e-5)


def test_a_viewer_gets_the_clothes_on_the_bodys_own_bones():
    character = reader.read_character(two_armatures(hem=2)[0].to_glb())
    document = with_clothes_on_body(character.rig)
    assert {joint for each in document.json["skins"] for joint in each["joints"]} == set(character.rig.bones)
    assert reader.read_character(document.to_glb()).body.vertices == pytest.approx(character.body.vertices, abs=1e-5)


def test_scale_channels_of_a_z_up_bvh(tmp_path):
    (tmp_path / "in.bvh").write_text(
        "HIERARCHY ROOT a { OFFSET 0 0 0 CHANNELS 3 Xscale Yscale Zscale JOINT b { OFFSET 0 0 1 CHANNELS 0 } }\n"
        "MOTION\nFrames: 2\nFrame Time: 0.04\n1 1 1\n1 1 2\n"
    )
    clip = load_motion(tmp_path / "in.bvh", ReadOptions(unit_m=1, up="z")).clip
    assert joint_scales(clip)[0][1] == pytest.approx(np.diag([1, 2, 1]))
    assert world_positions(clip)[:, 1, 1] == pytest.approx([1, 2])


@pytest.mark.parametrize("parent", [-1, 1], ids=["in the world", "on a bone"])
def test_an_animated_prop_of_an_fbx_moves_in_a_glb(parent):
    scene, slide = painted_scene(), Track(3, "translation", [0, 1], [[0, 0, 0], [50, 0, 0]])
    scene = replace(
        scene,
        nodes=[*scene.nodes, Node("Sword", parent, (0, 0, 0), (0, 0, 0, 1), (1, 1, 1))],
        meshes=[*scene.meshes, Mesh(3, 10 * np.eye(3))],
        takes=[replace(scene.takes[0], nodes=[1, 3], tracks=lambda: [*painted_scene().takes[0].tracks(), slide])],
    )
    reading = read_scene(scene)
    back = reader.read_motion(export(reading.clip, reading.character, "Slide", ".glb").data)
    across = skin(back.character.body, back.clip.skeleton, world_pose(back.clip))[..., 0]
    assert np.sort(across[-1] - across[0]) == pytest.approx([0] * 4 + [0.5] * 3, abs=1e-5)
