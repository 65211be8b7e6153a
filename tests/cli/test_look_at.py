import numpy as np
from kinetiq_backend.cli import main

from kinetiq_blender.formats.gltf.document import parse
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, dot, unit
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.rigs.mapping import map_roles


def head_of(path):
    clip = read_motion(path)
    pose, head = world_pose(clip), map_roles(clip.skeleton).roles["head"]
    return pose.positions[:, head], quat.rotate(pose.rotations[:, head], FORWARD)


def test_a_character_of_the_scene_is_followed_and_a_place_behind_is_noted(tmp_path, capsys):
    partner, out, quick = tmp_path / "partner.glb", tmp_path / "out.glb", ["--seconds", "1", "--steps", "2", "--raw"]
    assert not main(["generate", "a person stands", *quick, "-o", str(partner)])
    assert not main(["edit", str(partner), "--look-at=-0.5,1.6,-4", "-o", str(out)])
    assert "is behind the character on frames 1 to 30" in capsys.readouterr().err

    document = parse(partner.read_bytes(), None)
    nodes = document.json["nodes"]
    tops = [node for node in document.json["scenes"][0]["nodes"] if "skin" not in nodes[node]]
    nodes.append({"name": "Ada", "children": tops, "translation": [2, 0, 3]})
    document.json["scenes"][0]["nodes"] = [*(set(document.json["scenes"][0]["nodes"]) - set(tops)), len(nodes) - 1]
    (scene := tmp_path / "scene.glb").write_bytes(document.to_glb())
    assert not main(["edit", str(partner), "--scene", str(scene), "--look-at", "Ada", "-o", str(out)])
    (own, sight), (other, _) = head_of(out), head_of(scene)
    assert np.degrees(np.arccos(dot(sight, unit(other - own)))).max() < 5
