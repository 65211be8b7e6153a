import numpy as np
import pytest
from fastapi.testclient import TestClient
from kinetiq_backend.server.app import build_app
from support.rigs import figure, fingerless, rooted, turned
from support.servers import HeldSource, request_body

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.protocol.response import read_response

RIG = rooted(turned(fingerless(figure()), (0, 0, 0), 1.3))
NOD = quat.from_rotvec(np.array([0.5, 0.0, 0.0])).tolist()
PATH = {"type": "root_path", "frames": [0, 59], "positions_xz": [[5, 5], [7, 5.5]], "heading_radians": [1.5, 1.5]}
HAND = {
    "type": "effector_target",
    "joint": "leftHand",
    "frames": [30],
    "positions": [[6.4, 1.6, 5]],
    "rotations": [NOD],
}
POSE = {"type": "pose_keyframe", "frame": 10, "joint_rotations": {"head": NOD}}


def post(**fields):
    body = request_body(60, RIG, options={"seed": 1}) | fields
    with TestClient(build_app(HeldSource())) as http:
        return http.post("/generate", json=body)


def notes(answer):
    return answer.json()["extensions"]["MMCP_motion"].get("notes", [])


def test_constraints_are_met_in_the_clients_world_on_the_skeleton_sent():
    answer = post(constraints=[PATH, HAND, POSE])
    (clip,) = read_response(answer.content)
    positions, joint = world_positions(clip), RIG.names.index
    assert np.allclose(positions[[0, 59], joint("hips"), ::2], PATH["positions_xz"], atol=0.05)
    assert np.allclose(positions[30, joint("leftHand")], HAND["positions"][0], atol=0.01)
    assert np.allclose(np.abs(clip.rotations[[30, 10], [joint("leftHand"), joint("head")]] @ NOD), 1, atol=1e-4)
    assert not notes(answer)


def test_a_pose_filled_from_rest_needs_no_prompt():
    pose = POSE | {"frame": 39, "fill_mode": "rest", "root_position": [0.2, 0, 1]}
    (clip,) = read_response(post(segments=[], duration_frames=40, constraints=[pose]).content)
    assert np.allclose(world_positions(clip)[39], RIG.rest + np.array([0.2, 0, 1]), atol=1e-3)


def test_a_miss_is_named_in_the_notes():
    (note,) = notes(post(constraints=[HAND | {"positions": [[0, 9, 1]], "rotations": None}]))
    assert (note["code"], note["sample"], note["frame"]) == ("constraint_missed", 0, 30)
    assert 6 < note["distance_m"] < 8


def test_a_loop_has_the_frames_asked_for_and_ends_as_it_begins():
    (clip,) = read_response(post(options={"loop": True, "post_processing": False}).content)
    assert clip.frames == 60
    assert np.allclose(np.abs((clip.rotations[0] * clip.rotations[-1]).sum(axis=1)), 1, atol=1e-6)


@pytest.mark.parametrize(
    ("constraints", "code"),
    [
        ([HAND | {"joint": "tail"}], "unknown_joint"),
        ([POSE | {"joint_rotations": {"tail": NOD}}], "unknown_joint"),
        ([HAND | {"frames": [60]}], "frame_out_of_range"),
        ([POSE | {"frame": -(10**30)}], "frame_out_of_range"),
        ([PATH | {"frames": [5, 5]}], "invalid_request"),
        ([PATH | {"positions_xz": []}], "invalid_request"),
        ([PATH | {"heading_radians": [0]}], "invalid_request"),
        ([HAND | {"joint": "base"}], "invalid_request"),
        ([POSE | {"joint_rotations": {"head": [0, 0, 0, 0]}}], "invalid_request"),
        ([POSE, POSE], "invalid_request"),
        ([{"type": "root_path", "frames": [0]}], "schema_validation"),
        ([PATH] * 513, "invalid_options"),
    ],
)
def test_bad_constraints_get_their_codes(constraints, code):
    assert post(constraints=constraints).json()["error"]["code"] == code
