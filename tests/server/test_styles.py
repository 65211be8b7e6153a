"""The model's options, and the clip to restyle."""

import json
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from kinetiq_backend.editor.backends import own_backend
from kinetiq_backend.server.app import build_app
from kinetiq_backend.server.capabilities import KINETIQ, MAX_REQUEST_BYTES, capabilities
from support.servers import HeldSource, request_body, swaying_clip, walking
from support.styles import write_style

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.protocol.chunking import ChunkedRequest
from kinetiq_blender.protocol.messages import ORIGINAL, first_model, packed
from kinetiq_blender.styles.catalogue import FOLDER_VARIABLE

CLIP = swaying_clip(30)
SOUND = {"rotations": packed(CLIP.rotations), "root_positions": packed(CLIP.root)}


@pytest.fixture(scope="module")
def styles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("styles")
    write_style(folder, "old")
    write_style(folder, "foreign", base="0" * 64)
    (folder / "torn.safetensors").write_bytes(b"half a file")
    return folder


def error_of(app, **fields):
    with TestClient(app) as http:
        answer = http.post("/generate", json=request_body(**fields))
    assert answer.status_code == 400
    return answer.json()["error"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"style_odd": 0}, "no option 'style_odd'. Choose from style_old"),
        ({"style_OLD": 1}, "Choose from style_old"),
        ({"gender": 1}, "no option 'gender'"),
        ({"style_foreign": 1}, "another model"),
        ({"style_torn": 1}, "damaged"),
        *(({"style_old": value}, "a number from 0 to 1.5") for value in (1.6, -0.1, True, "1", None, [1], 10**400)),
    ],
    ids=range(12),
)
def test_options_are_refused_and_never_clamped(styles, options, words):
    error = error_of(build_app(HeldSource(styles)), options={"model_options": options})
    assert error["code"] == "invalid_options"
    assert words in error["message"]


def test_a_client_learns_why_a_style_is_not_offered(styles):
    model = first_model(capabilities(styles=HeldSource(styles).styles()))
    assert (list(model.styles), sorted(model.unusable_styles)) == (["old"], ["foreign", "torn"])


def test_the_editors_backend_offers_a_new_style_without_a_restart(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with TestClient(own_backend()) as http:
        assert "mine" not in first_model(http.get("/capabilities").json()).styles
        write_style(tmp_path, "mine")
        assert "mine" in first_model(http.get("/capabilities").json()).styles


def test_the_longest_original_fits_and_reaches_the_model():
    source, clip = HeldSource(), swaying_clip(1350)
    body = json.dumps(ChunkedRequest(first_model(capabilities()), replace(walking(45), original=clip)).request)
    assert len(body) < MAX_REQUEST_BYTES / 3
    with TestClient(build_app(source)) as http:
        http.post("/generate", content=body)
    (request,) = source.requests
    assert np.allclose(world_positions(request.original)[..., 1], world_positions(clip)[..., 1], atol=1e-3)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({ORIGINAL: SOUND | {"rotations": "not base64!"}}, "cannot be read"),
        ({ORIGINAL: SOUND | {"root_positions": packed(CLIP.root[1:])}}, "30 frames"),
        ({ORIGINAL: SOUND | {"root_positions": packed(CLIP.root * np.nan)}}, "not a number"),
        ({ORIGINAL: SOUND | {"rotations": packed(CLIP.rotations * 0)}}, "all zeros"),
        ({ORIGINAL: SOUND, "options": {"loop": True}}, "keeps its own path"),
    ],
    ids=range(5),
)
def test_a_bad_original_is_refused(fields, words):
    assert words in error_of(build_app(HeldSource()), **fields)["message"]


def test_a_model_that_cannot_restyle_refuses_an_original():
    app = build_app(HeldSource(), model=replace(KINETIQ, restyles=False))
    assert ORIGINAL in error_of(app, **{ORIGINAL: SOUND})["message"]


def test_an_original_is_as_long_as_the_prompts():
    with pytest.raises(KinetiqError, match="has 30 frames, and the prompts 60"):
        replace(walking(2), original=CLIP)
