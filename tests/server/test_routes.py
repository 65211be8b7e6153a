import json

import numpy as np
import pytest
from fastapi.testclient import TestClient
from kinetiq_backend.generator.request import Segment
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.server.app import build_app
from kinetiq_backend.server.capabilities import MAX_REQUEST_BYTES
from kinetiq_backend.server.serving import listen
from kinetiq_backend.server.settings import QueueSettings
from support.servers import HeldSource, eventually, finished, request_body, submit, swaying_clip

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.protocol.messages import skeleton_to_json
from kinetiq_blender.protocol.response import read_response
from kinetiq_blender.protocol.url import LOOPBACK


@pytest.fixture
def source():
    return HeldSource()


@pytest.fixture
def http(source):
    with TestClient(build_app(source)) as client:
        yield client


def text(prompt="a person walks", frames=30, **fields):
    return {"type": "text", "prompt": prompt, "duration_frames": frames} | fields


def joints(*pairs):
    rest = {"rest_translation": [0, 1, 0], "rest_rotation": [0, 0, 0, 1]}
    return {"joints": [{"name": name, "parent": parent} | rest for name, parent in pairs]}


def test_a_quick_job_is_answered_directly_with_the_motion(http):
    answer = http.post("/generate", json=request_body())
    assert (answer.status_code, answer.headers["Content-Type"]) == (200, "model/gltf+json")
    (clip,) = read_response(answer.content)
    assert np.allclose(world_positions(clip), world_positions(swaying_clip(30, 1)), atol=1e-5)
    assert (clip.contacts["leftFoot"] == swaying_clip(30).contacts["leftFoot"]).all()


def test_segments_and_options_reach_the_generator(http, source):
    segments = [text("  a person\nwalks "), {"type": "unconditioned", "duration_frames": 20}]
    options = {"seed": 7, "num_samples": 2, "diffusion_steps": 5, "guidance": {"type": "regular", "weight": [3]}}
    answer = http.post("/generate", json=request_body(segments=segments, options=options))
    assert [clip.frames for clip in read_response(answer.content)] == [50, 50]
    (request,) = source.requests
    assert request.segments == (Segment("a person walks", 30), Segment("", 20))
    assert (request.seed, request.takes, request.steps, request.guidance) == (7, 2, 5, 3)


@pytest.mark.parametrize("fps", [12, 24, 29.97, 60, 120])
def test_the_answer_has_exactly_the_frames_asked_for_at_any_rate(http, fps):
    body = request_body(segments=[text(frames=61), text(frames=72)], timing={"fps": fps})
    (clip,) = read_response(http.post("/generate", json=body).content)
    assert (clip.frames, clip.fps) == (133, fps)
    assert np.allclose(clip.root[:, 2], np.arange(133) / fps, atol=1e-4)


def test_the_answer_is_on_the_skeleton_sent(http):
    small = mannequin().skeleton
    skeleton = Skeleton([f"rig:{name}" for name in small.names], small.parents, 2 * small.rest)
    answer = http.post("/generate", json=request_body(skeleton=skeleton))
    (clip,) = read_response(answer.content)
    assert clip.skeleton.names == skeleton.names
    assert np.allclose(clip.skeleton.rest, skeleton.rest)
    assert clip.root[-1, 2] - clip.root[0, 2] == pytest.approx(2, rel=0.15)
    extension, foot = answer.json()["extensions"]["MMCP_motion"], skeleton.names[small.roles["leftFoot"]]
    assert extension["canonical_to_request"]["leftFoot"] == foot
    assert foot in extension["samples"][0]["foot_contacts"]


def test_the_models_joint_names_on_other_proportions_are_retargeted_too(http):
    giant = Skeleton(SKELETON.names, SKELETON.parents, 3 * SKELETON.rest)
    (clip,) = read_response(http.post("/generate", json=request_body(skeleton=giant)).content)
    assert clip.root[0, 1] == pytest.approx(giant.rest[0, 1], rel=0.05)


@pytest.mark.parametrize(
    ("fields", "status", "code"),
    [
        ({"protocol_version": "2.0"}, 400, "version_unsupported"),
        ({"model": "other"}, 400, "unknown_model"),
        ({"segments": []}, 422, "schema_validation"),
        ({"duration_frames": 30}, 422, "schema_validation"),
        ({"segments": [{"type": "dance"}]}, 422, "schema_validation"),
        ({"segments": [text(frames=0)]}, 422, "schema_validation"),
        ({"segments": [{"type": "pose", "prompt": "kneel"}]}, 400, "unsupported_segment"),
        ({"constraints": [{"type": "ground_height", "points": []}]}, 400, "unsupported_constraint"),
        ({"segments": [text(" ")]}, 400, "invalid_options"),
        ({"segments": [text("a" * 1001)]}, 400, "invalid_options"),
        ({"segments": [text(frames=14)]}, 400, "invalid_options"),
        ({"segments": [text(frames=1351)]}, 400, "invalid_options"),
        ({"segments": [text(seed=-1)]}, 400, "invalid_options"),
        ({"timing": {"fps": 0}}, 400, "invalid_options"),
        ({"options": {"seed": -1}}, 400, "invalid_options"),
        ({"options": {"num_samples": 17}}, 400, "invalid_options"),
        ({"options": {"diffusion_steps": 9999}}, 400, "invalid_options"),
        ({"options": {"keyframe_budget": 0.01}}, 400, "invalid_options"),
        ({"options": {"model_options": {"style": 1}}}, 400, "invalid_options"),
        ({"options": {"guidance": {"type": "regular", "weight": []}}}, 422, "schema_validation"),
        ({"skeleton": joints(("a", None), ("a", "a"))}, 400, "invalid_skeleton"),
        ({"skeleton": joints(("a", None), ("b", None))}, 400, "invalid_skeleton"),
        ({"skeleton": joints(("a", "b"), ("b", None))}, 400, "invalid_skeleton"),
        ({"skeleton": joints(("a", None), ("b", "a"))}, 400, "invalid_skeleton"),
        ({"skeleton": joints(("hips", None), ("spine", "hips"))}, 400, "invalid_skeleton"),
        (
            {
                "skeleton": skeleton_to_json(mannequin().skeleton),
                "segments": [text(frames=1350)],
                "options": {"num_samples": 16},
            },
            400,
            "invalid_options",
        ),
    ],
)
def test_bad_requests_are_refused_before_any_work(http, source, fields, status, code):
    answer = http.post("/generate", json=request_body() | fields)
    assert (answer.status_code, answer.json()["error"]["code"]) == (status, code)
    assert not source.requests


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 422), (b"[]", 422), (b"\xff{", 422), (b"[" * 5000, 422), (b" " * (MAX_REQUEST_BYTES + 1), 413)],
    ids=range(5),
)
def test_bodies_that_are_no_request_get_mmcps_errors(http, body, status):
    answer = http.post("/generate", content=body)
    assert answer.status_code == status
    assert answer.json()["error"]["message"]


def test_a_request_saved_with_a_byte_order_mark_is_read(http):
    assert http.post("/generate", content=json.dumps(request_body()).encode("utf-8-sig")).status_code == 200


def test_fields_without_effect_are_named_in_the_answer(http):
    answer = http.post("/generate", json=request_body(options={"sede": 1, "post_processing": False}))
    (note,) = answer.json()["extensions"]["MMCP_motion"]["notes"]
    assert "options.sede" in note["message"]


def test_a_job_reports_progress_and_keeps_its_result(http, source):
    source.go.clear()
    job = submit(http)
    eventually(lambda: http.get(job).json()["progress"] > 0)
    source.go.set()
    assert finished(http, job).content == http.get(job).content
    assert read_response(http.get(job).content)[0].frames == 30


def test_delete_stops_a_running_job_and_skips_a_waiting_one(http, source):
    source.go.clear()
    first, second = submit(http), submit(http)
    eventually(lambda: source.requests)
    assert http.get(second).json()["jobs_ahead"] == 1
    assert [http.delete(job).status_code for job in (second, first, first)] == [204, 204, 404]
    eventually(lambda: source.cancelled)
    source.go.set()
    assert finished(http, submit(http)).status_code == 200
    assert len(source.requests) == 2


def test_a_full_queue_turns_requests_away_until_there_is_room(source):
    source.go.clear()
    with TestClient(build_app(source, settings=QueueSettings(max_unfinished=2))) as http:
        jobs = [submit(http), submit(http)]
        response = http.post("/generate", json=request_body())
        assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
        http.delete(jobs[1])
        assert submit(http)


def test_results_expire_with_no_request_to_prompt_it(source):
    app = build_app(source, settings=QueueSettings(keep_s=0.5))
    with TestClient(app) as http:
        job = submit(http)
        eventually(lambda: app.state.jobs.kept_bytes)
        eventually(lambda: not app.state.jobs.kept_bytes)
        assert http.get(job).status_code == 404


def test_old_results_make_room_for_new_ones(source):
    with TestClient(build_app(source, settings=QueueSettings(max_kept_bytes=1))) as http:
        old, new = submit(http), submit(http)
        assert (finished(http, new).status_code, http.get(old).status_code) == (200, 404)


@pytest.mark.parametrize(("failure", "status"), [(RuntimeError("/secret/path"), 500), (MemoryError(), 503)])
def test_a_failed_job_leaves_the_server_working(http, source, failure, status):
    source.failure = failure
    answer = http.post("/generate", json=request_body())
    assert answer.status_code == status
    assert "secret" not in answer.text
    source.failure = None
    assert http.post("/generate", json=request_body()).status_code == 200


def test_every_route_needs_the_token(source):
    with TestClient(build_app(source, "sesame")) as http:
        for method, route in [
            ("GET", "/capabilities"),
            ("POST", "/generate"),
            ("GET", "/metrics"),
            ("DELETE", "/generate/jobs/1"),
        ]:
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "sesame"}):
                assert http.request(method, route, headers=headers).status_code == 401
        assert http.get("/capabilities", headers={"Authorization": "Bearer sesame"}).status_code == 200


def test_unknown_routes_and_methods_get_mmcps_errors(http):
    assert http.get("/").json()["error"]["code"] == "not_found"
    assert http.get("/generate").json()["error"]["code"] == "method_not_allowed"


def test_any_address_but_loopback_needs_a_token(monkeypatch):
    monkeypatch.delattr("socket.create_server")  # so that nothing is opened, should the check ever fail
    with pytest.raises(KinetiqError, match="KINETIQ_TOKEN"):
        listen("0.0.0.0", 0, "")


def test_a_port_in_use_is_explained():
    with listen(LOOPBACK, 0, "") as first, pytest.raises(KinetiqError, match="another host or port"):
        listen(LOOPBACK, first.getsockname()[1], "")
