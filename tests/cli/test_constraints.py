import json
from pathlib import Path

import numpy as np
import pytest
from kinetiq_backend.cli import main
from kinetiq_backend.cli.constraints import read_constraint_file
from kinetiq_backend.server.app import build_app
from support.directing import other_take
from support.servers import HeldSource, running
from support.soles import points

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.types import GroundPath, JointTarget, KeyPoses
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.arrays.known import known_skeleton
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.pipeline.run import finish
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.rigs.roles import SIDES

PATH = {"type": "root_path", "frames": [59], "positions_xz": [[0.5, 2]]}
HAND = {"type": "effector_target", "joint": "rightHand", "frames": [30], "positions": [[0, 1.4, 1.3]]}
KIMODO_POSE = {"frame_indices": [20], "local_joints_rot": [[[0, 0, 0]] * 30], "root_positions": [[0.1, 0.99, 0.6]]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KINETIQ_TOKEN", raising=False)


def generate(content, *options, encoding="utf-8"):
    Path("c.json").write_text(content if isinstance(content, str) else json.dumps(content), encoding)
    return main(["generate", "a person walks", "--seconds", "2", "--constraints", "c.json", "-o", "out.glb", *options])


def place_of(role, frame):
    clip, rig = read_motion("out.glb"), mannequin().skeleton
    return world_positions(clip)[frame, clip.skeleton.names.index(rig.names[rig.roles[role]])]


def test_constraints_name_joints_by_role(capsys):
    assert generate([PATH, HAND], encoding="utf-8-sig") == 0
    assert np.allclose(place_of("rightHand", 30), HAND["positions"][0], atol=0.01)
    assert np.allclose(place_of("hips", 59)[::2], PATH["positions_xz"][0], atol=0.05)
    assert "misses" not in capsys.readouterr().err


def test_a_server_gets_the_constraints_and_settings_and_a_miss_is_printed(capsys):
    source, high = HeldSource(), HAND | {"positions": [[0, 5, 1]]}
    with running(build_app(source, "")) as url:
        assert generate([PATH, high], "--backend", url, "--steps", "3", "--guidance", "4") == 0
    (request,) = source.requests
    assert (request.steps, request.guidance, len(request.constraints)) == (3, 4, 2)
    assert "Frame 30 misses the target" in capsys.readouterr().err


def test_kimodos_kinds_become_ours():
    path = {"type": "root2d", "frame_indices": [9, 3], "smooth_root_2d": [[1, 2], [0, 1]]}
    entries = [path | {"global_root_heading": [[0, 1], [1, 0]]}, KIMODO_POSE | {"type": "fullbody"}]
    entries += [KIMODO_POSE | {"type": "end-effector", "joint_names": ["LeftHand"]}]
    Path("c.json").write_text(json.dumps(entries))
    constraints = read_constraint_file(Path("c.json"), mannequin(), 60)[0]
    assert [type(each) for each in constraints] == [GroundPath, KeyPoses, GroundPath, JointTarget]
    assert (constraints[0].points.tolist(), constraints[0].headings.tolist()) == ([[0, 1], [1, 2]], [0, np.pi / 2])
    assert np.allclose(constraints[1].poses.root[0, ::2], (0.1, 0.6), atol=0.05)
    assert constraints[3].positions[0, 0] > 0.6


@pytest.mark.shared
def test_kimodos_poses_lie_on_its_own_recorded_motion(shared):
    example, soma = shared / "samples/motions/kimodo/03_full_body_keyframes", known_skeleton("soma30")
    (keys,), _ = read_constraint_file(example / "constraints.json", Character(soma), 150)
    recorded = np.load(example / "motion.npz")["posed_joints"][keys.frames]
    assert length(world_positions(keys.poses) - recorded).mean() < 0.06


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[{", "not JSON"),
        ({"constraints": []}, "not a list"),
        ([{"type": "dance"}], "constraint 1"),
        ([{"type": ["root2d"]}], "constraint 1"),
        ([PATH, HAND | {"rotation": []}], "no field 'rotation'"),
        ([HAND | {"joint": "wrist"}], "'wrist' is no humanoid role"),
        ([HAND | {"frames": [60]}], "frames 0 to 59"),
        ([{"type": "ground_height", "points": []}], "no 'ground_height'"),
        ([{"type": "fullbody", "frame_indices": [1]}], "local_joints_rot"),
        ([KIMODO_POSE | {"type": "fullbody", "frame_indices": [99]}], "Frame 99"),
        ([KIMODO_POSE | {"type": "end-effector", "joint_names": ["Nose"]}], "no joint 'Nose'"),
    ],
)
def test_a_bad_file_gives_one_message_and_no_output(capsys, content, words):
    assert generate(content) == 2
    message = capsys.readouterr().err
    assert (words in message, "c.json" in message, message.count("\n")) == (True, True, 1), message
    assert not Path("out.glb").exists()


def test_whole_numbers_may_be_written_with_a_point():
    def frames(entries):
        Path("c.json").write_text(json.dumps(entries))
        return [each.frames.tolist() for each in read_constraint_file(Path("c.json"), mannequin(), 60)[0]]

    pose = {"type": "pose_keyframe", "frame": 3.0, "joint_rotations": {"head": [0, 0, 0, 1]}}
    assert frames([KIMODO_POSE | {"type": "fullbody", "frame_indices": [0.0]}, PATH | {"frames": [9.0]}, pose]) == [
        [0],
        [9],
        [3],
    ]
    for entry in (PATH | {"frames": [0.5]}, KIMODO_POSE | {"type": "fullbody", "frame_indices": [0.5]}):
        with pytest.raises(KinetiqError, match=r"whole numbers|valid integer"):
            frames([entry])


def crouch(**fields):
    angles = {"UpperLeg": -1.2, "LowerLeg": 1.8, "Foot": -0.6}
    turns = {side + part: [np.sin(a / 2), 0, 0, np.cos(a / 2)] for side in SIDES for part, a in angles.items()}
    return {"type": "pose_keyframe", "frame": 30, "joint_rotations": turns} | fields


def test_a_pose_under_the_floor_is_lifted_out_with_a_note():
    Path("c.json").write_text(json.dumps([crouch(fill_mode="rest", root_position=[0, 0.3, 0])]))
    (keys,), (note,) = read_constraint_file(Path("c.json"), mannequin(), 60)
    assert points(keys.poses)[..., 1].min() == pytest.approx(0, abs=0.005)
    assert "frame 30" in note and "under the floor" in note


def test_a_crouch_with_no_height_given_stands_on_the_floor():
    Path("c.json").write_text(json.dumps([crouch()]))
    figure = mannequin()
    constraints = read_constraint_file(Path("c.json"), figure, 60)[0]
    generation = GenerationRequest(figure.skeleton, 30, (Prompt("", 60),), constraints, body=figure.body)
    clip, report = finish(generation, other_take(generation), PipelineSettings(skeleton_only=True))
    assert points(clip)[30, :, 1].min() == pytest.approx(0, abs=0.005)
    assert not report.misses
