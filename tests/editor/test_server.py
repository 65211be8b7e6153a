"""`kinetiq editor`: whom it answers, and what it passes on."""

import subprocess
import sys

import pytest
import requests
from fastapi import FastAPI, Response
from kinetiq_backend.cli import main
from kinetiq_backend.editor import site
from kinetiq_backend.editor.app import editor_app
from kinetiq_backend.editor.backends import gateway
from kinetiq_backend.server.app import build_app
from support.servers import HeldSource, closed_address, request_body, running, walking

from kinetiq_blender.protocol.client import Client


@pytest.fixture
def page(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text("page")
    return tmp_path / "site"


@pytest.fixture
def url(page):
    with running(editor_app(page, build_app(HeldSource()), {"secret": b"glb"})) as address:
        yield address


def test_the_command_serves_the_site_and_generates():
    command = [sys.executable, "-m", "kinetiq_backend", "editor", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(word for word in server.stdout.readline().split() if word.startswith("http://127.0.0.1:"))
            assert "Content-Security-Policy" in requests.get(url).text
            (backend,) = requests.get(url + "host.json").json()["backends"]
            assert Client(url + backend).generate(walking(seconds=1))[0].frames == 30
        finally:
            server.terminate()


def test_its_own_page_may_generate(url):
    headers = {"Origin": url, "Sec-Fetch-Site": "same-origin"}
    assert requests.post(f"{url}/mmcp/generate", json=request_body(), headers=headers).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "example.test:8730"},
        {"Host": "example.test:8730", "Origin": "http://example.test:8730"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_other_pages_are_refused(url, headers):
    assert requests.post(f"{url}/mmcp/generate", json=request_body(), headers=headers).status_code == 403
    assert requests.get(f"{url}/handover/secret", headers=headers).status_code == 403


def test_a_link_from_elsewhere_opens_the_page_but_not_in_a_frame(url):
    answer = requests.get(url, headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert answer.text == "page"
    assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]


def test_a_handover_needs_its_secret_and_is_not_cached(url):
    answer = requests.get(f"{url}/handover/secret")
    assert (answer.content, answer.headers["Cache-Control"]) == (b"glb", "no-store")
    assert requests.get(f"{url}/handover/guess").status_code == 404


def test_the_gateway_adds_the_token_and_follows_a_job(page):
    with running(build_app(HeldSource(), "sesame")) as upstream:
        with running(editor_app(page, gateway(upstream, "sesame"))) as url:
            assert Client(f"{url}/mmcp").generate(walking())[0].frames == 30
        with running(editor_app(page, gateway(upstream))) as url:
            assert "needs a token" in requests.get(f"{url}/mmcp/capabilities").json()["error"]["message"]


def test_the_gateway_passes_on_only_mmcp_and_never_a_page_or_a_redirect(page):
    other, asked = FastAPI(), []

    @other.get("/{path:path}")
    def anything(path: str):
        asked.append(path)
        if path == "capabilities":
            return Response("<script></script>", media_type="text/html", headers={"Set-Cookie": "a=b"})
        return Response(status_code=307, headers={"Location": "/private"})

    with running(other) as upstream, running(editor_app(page, gateway(upstream))) as url:
        answer = requests.get(f"{url}/mmcp/capabilities")
        assert (answer.headers["Content-Type"], dict(answer.cookies)) == ("application/octet-stream", {})
        assert requests.get(f"{url}/mmcp/generate/jobs/1").status_code == 502
        for route in ("private", "generate/jobs/..%2F..%2Fprivate", "generate/jobs/1%3Fa=b"):
            assert requests.get(f"{url}/mmcp/{route}").status_code == 404
        assert requests.post(f"{url}/mmcp/generate", data="{").status_code == 422
    assert asked == ["capabilities", "generate/jobs/1"]


def test_a_dead_backend_gives_a_message(page):
    with running(editor_app(page, gateway(closed_address()))) as url:
        assert "cannot be reached" in requests.get(f"{url}/mmcp/capabilities").json()["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--backend", "ftp://nowhere"], "not the address of a backend"),
        (["--backend", "localhost:1", "--model", "x"], "uses its own model"),
        (["--port", "70000"], "no port 70000"),
    ],
)
def test_bad_arguments_are_refused(arguments, words, capsys):
    assert main(["editor", "--no-browser", *arguments]) == 2
    assert words in capsys.readouterr().err


def test_without_a_built_site_the_command_says_how_to_build_it(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(site, "BUILT", tmp_path)
    assert main(["editor", "--no-browser"]) == 2
    assert "make editor" in capsys.readouterr().err
