"""Generation from the page, through `kinetiq editor --backend` to a server of the tests' own that offers styles."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from kinetiq_backend.editor.app import editor_app
from kinetiq_backend.editor.backends import gateway
from kinetiq_backend.editor.site import BUILT, site_folder
from kinetiq_backend.server.capabilities import capabilities
from kinetiq_backend.server.generation import plans_for
from support.editing import clip_in
from support.servers import HeldSource, running, swaying_clip
from support.styles import write_style

from benchmarks.browsing import Editor, file_host
from kinetiq_blender.protocol.response import write_response

TOKEN = "sesame"
STYLES = {"old": "<b>Slow</b> and stooped", "very_proud": "", "constructor": "", "feminine": "", "masculine": ""}


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    folder = tmp_path_factory.mktemp("styles")
    for name, description in STYLES.items():
        write_style(folder, name, description=description)
    state = SimpleNamespace(requests=[], behaviour="answer")
    app = FastAPI()
    app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"])

    @app.get("/capabilities")
    def offer(request: Request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return JSONResponse({}, 401)
        return capabilities(styles=HeldSource(folder).styles())

    @app.post("/kinetiq_plan")
    async def read(request: Request):
        return plans_for(HeldSource(), (await request.json())["prompts"])

    @app.post("/generate")
    async def accept(request: Request):
        assert request.headers["Authorization"] == f"Bearer {TOKEN}"
        state.requests.append(json.loads(await request.body()))
        return JSONResponse({"job_id": "1"}, 202, {"Location": "/generate/jobs/1", "Retry-After": "0"})

    @app.get("/generate/jobs/1")
    def poll():
        if state.behaviour == "hold":
            return JSONResponse({"progress": 0.5}, 202, {"Retry-After": "0"})
        if state.behaviour == "fail":
            return JSONResponse({"error": {"code": "internal_error", "message": "It is on fire."}}, 500)
        frames = sum(segment["duration_frames"] for segment in state.requests[-1]["segments"])
        return write_response([swaying_clip(frames)], "test")

    @app.delete("/generate/jobs/1", status_code=204)
    def forget():
        state.behaviour = "answer"

    with running(app) as state.url:
        yield state


@pytest.fixture(scope="module")
def open_page(chromium, backend):
    with running(editor_app(site_folder(), gateway(backend.url, TOKEN))) as url:
        editor = Editor(chromium.new_page()).visit(url)
        yield editor
        editor.page.close()


@pytest.fixture
def form(editor, backend):
    backend.behaviour = "answer"
    editor.set("Character that plays the clips", "own")
    editor.set("Prompt", "a person walks")
    editor.set("Length", 1)
    editor.set("Gender", 0)
    while (mixed := editor.page.get_by_role("button", name="Drop ")).count():
        mixed.first.click()
    return editor


def test_the_prompt_length_seed_and_styles_reach_the_backend_and_the_take_opens(form, backend):
    assert form.field("Style").locator("option").all_inner_texts() == ["Add…", "Constructor", "Old", "Very Proud"]
    form.set("Prompt", "a person walks\nshe waves")
    form.set("Length", 2)
    form.set("Seed", 7)
    for name in ("old", "constructor", "very_proud"):
        form.set("Style", name)
    form.click("Drop Constructor")
    form.set("Old slider", 0.5)
    form.set("Gender", -0.25)
    assert form.page.get_by_title(STYLES["old"]).is_visible()
    form.click("Generate")
    request = backend.requests[-1]
    assert [(each["prompt"], each["duration_frames"]) for each in request["segments"]] == [
        ("a person walks", 30),
        ("she waves", 30),
    ]
    assert request["options"]["seed"] == 7
    assert request["options"]["model_options"] == {"style_old": 0.5, "style_very_proud": 1, "gender": -0.25}
    download = form.download()
    assert download[0] == "a person walks, then she waves (old 0.5, very_proud, gender -0.25).glb"
    assert clip_in(download).frames == 60


def test_the_plan_shows_and_a_correction_reaches_the_backend(form, backend):
    plan = form.page.get_by_role("group", name="Plan")
    plan.get_by_role("button", name="a person walks").click()
    plan.get_by_label("Speed").fill("0.9")
    form.click("Generate")
    assert backend.requests[-1]["segments"][0]["kinetiq_plan"]["steps"] == [
        {"text": "a person walks", "speed_m_s": 0.9}
    ]
    assert "0.9 m/s" in plan.inner_text()
    plan.get_by_role("button", name="a person walks").click()
    form.click("Reset the plan")
    form.click("Generate")
    assert "kinetiq_plan" not in backend.requests[-1]["segments"][0]


def test_no_model_options_are_sent_without_a_style(form, backend):
    form.click("Generate")
    assert "model_options" not in backend.requests[-1]["options"]


@pytest.mark.parametrize(("field", "value", "message"), [("Prompt", " ", "prompt is empty"), ("Gender", 3, "from -1")])
def test_bad_input_is_refused_in_the_page(form, backend, field, value, message):
    sent = len(backend.requests)
    form.set(field, value)
    form.click("Generate")
    assert message in form.errors()[0]
    assert len(backend.requests) == sent


def test_a_job_shows_its_progress_and_is_cancelled(form, backend):
    backend.behaviour = "hold"
    form.button("Generate").click()
    form.page.locator("progress[value='0.5']").wait_for()
    with form.page.expect_response(lambda response: response.request.method == "DELETE") as deletion:
        form.click("Cancel")
    assert deletion.value.status == 204
    assert not form.errors()
    assert form.button("Export").is_disabled()


def test_a_backend_that_fails_or_is_gone_gives_a_message_and_keeps_the_open_work(form, backend):
    form.click("Generate")
    before = form.download()
    backend.behaviour = "fail"
    form.click("Generate")
    assert "It is on fire." in form.errors()[0]
    form.page.context.set_offline(True)
    form.click("Generate")
    form.page.context.set_offline(False)
    assert "cannot be reached" in form.errors()[1]
    assert form.download() == before


def test_a_static_build_generates_through_the_backend_that_it_names(chromium, backend, tmp_path):
    backend.behaviour = "answer"
    environment = os.environ | {"KINETIQ_BACKENDS": backend.url, "PYTHON": sys.executable}
    build = ["npm", "run", "--silent", "build", "--", "--outDir", tmp_path / "site", "--emptyOutDir"]
    subprocess.run(build, cwd=BUILT.parent, env=environment, check=True)
    with file_host(tmp_path / "site") as (url, _):
        editor = Editor(chromium.new_page()).visit(url)
        editor.set("Token", TOKEN)
        editor.click("Connect")
        editor.set("Character that plays the clips", "own")
        editor.set("Prompt", "a person walks")
        editor.click("Generate")
        assert clip_in(editor.download()).frames == 120
        editor.page.close()
