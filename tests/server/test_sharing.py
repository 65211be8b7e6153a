"""What a backend needs to be shared: who is let in, limits, metrics, and a clean stop."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from urllib.parse import urlsplit

import httpx
import pytest
from fastapi.testclient import TestClient
from kinetiq_backend.cli import main
from kinetiq_backend.server import app as routes
from kinetiq_backend.server.app import build_app
from kinetiq_backend.server.capabilities import KINETIQ
from kinetiq_backend.server.middleware import check_origin
from kinetiq_backend.server.settings import QueueSettings
from prometheus_client.parser import text_string_to_metric_families
from support.servers import HeldSource, eventually, finished, request_body, running, submit
from support.styles import write_style

from kinetiq_blender.protocol.messages import first_model
from kinetiq_blender.protocol.response import read_response

PAGE = "https://tools.example.test"
SECRET = "the heroine limps towards the dragon"


@pytest.fixture
def held():
    source = HeldSource()
    source.go.clear()
    return source


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def metrics(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def posting(url, body, length):
    """A connection that has sent a request's headers and this much of its body."""
    connection = socket.create_connection((urlsplit(url).hostname, urlsplit(url).port))
    connection.sendall(f"POST /generate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n{body}".encode())
    return connection


@pytest.mark.parametrize("origin", ["null", "http://tools.example.test", f"{PAGE}:8443", f"{PAGE}.other.test"])
def test_other_pages_are_refused_even_with_the_token(held, origin):
    with TestClient(build_app(held, "sesame", origins=[PAGE]), headers={"Origin": origin} | bearer("sesame")) as http:
        for answer in (http.options("/generate"), http.post("/generate", json=request_body()), http.get("/health")):
            assert answer.status_code == 403
            assert "Access-Control-Allow-Origin" not in answer.headers


def test_an_allowed_page_passes_its_preflight_and_can_read_every_answer(held):
    app = build_app(held, "sesame", origins=[check_origin("HTTPS://Tools.example.test:443/")])
    with TestClient(app, headers={"Origin": PAGE}) as http:
        preflight, refused = http.options("/generate"), http.get("/capabilities")
        accepted = http.post("/generate", json=request_body(), headers=bearer("sesame") | {"Prefer": "respond-async"})
    assert [each.status_code for each in (preflight, refused, accepted)] == [204, 401, 202]
    assert {each.headers["Access-Control-Allow-Origin"] for each in (preflight, refused, accepted)} == {PAGE}
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    assert "Location" in accepted.headers["Access-Control-Expose-Headers"]


def test_a_proxy_is_answered_only_by_a_server_with_tokens(held):
    passed_on = {"Host": "127.0.0.1:8000", "X-Forwarded-For": "192.0.2.1"} | bearer("sesame")
    for token, status in (("", 403), ("sesame", 200)):
        with TestClient(build_app(held, token)) as http:
            assert http.get("/capabilities", headers=passed_on).status_code == status


def test_with_no_token_a_name_that_was_pointed_at_loopback_is_refused(held):
    hosts = {"localhost:8000": 200, "[::1]:8000": 200, "127.0.0.1": 200, "rebound.test:8000": 403, "[": 403, "": 403}
    with TestClient(build_app(held)) as http:
        assert {host: http.get("/capabilities", headers={"Host": host}).status_code for host in hosts} == hosts
    with TestClient(build_app(held, "sesame"), headers=bearer("sesame")) as http:
        assert http.get("/capabilities", headers={"Host": "motion.example.test"}).status_code == 200


def test_a_job_is_only_for_the_token_that_sent_it(held):
    with TestClient(build_app(held, ["ann", "bob"])) as http:
        job = submit(http, **bearer("ann"))
        assert [http.request(each, job, headers=bearer("bob")).status_code for each in ("GET", "DELETE")] == [404] * 2
        assert job.rpartition("/")[2] not in http.get("/metrics", headers=bearer("bob")).text
        assert http.get(job, headers=bearer("ann")).status_code == 202


def test_a_job_that_nobody_asks_about_gives_way_only_when_another_waits(held):
    with TestClient(build_app(held, settings=QueueSettings(max_silence_s=0.3))) as http:
        forsaken = submit(http)
        time.sleep(0.4)
        assert http.get(forsaken).status_code == 202
        waiting = submit(http)
        eventually(lambda: http.get(waiting).json()["progress"])
        assert (http.get(forsaken).status_code, held.cancelled) == (404, 1)
        assert metrics(http)["kinetiq_jobs_total", "abandoned"] == 1


def test_such_jobs_do_not_keep_the_queue_full(held):
    with TestClient(build_app(held, settings=QueueSettings(max_unfinished=1, max_silence_s=0))) as http:
        assert submit(http) != submit(http)


def test_a_client_that_hangs_up_loses_its_job_at_once(held, monkeypatch):
    monkeypatch.setattr(routes, "DIRECT_ANSWER_S", 3600)
    body = json.dumps(request_body())
    with running(build_app(held)) as url:
        with posting(url, body, len(body)):
            eventually(lambda: held.requests)
        eventually(lambda: held.cancelled)


def test_a_stalled_upload_takes_no_place_in_the_queue_and_is_ended(monkeypatch):
    monkeypatch.setattr(routes, "UPLOAD_S", 1)
    with (
        running(build_app(HeldSource(), settings=QueueSettings(max_unfinished=1))) as url,
        posting(url, "{", 99) as slow,
    ):
        assert httpx.post(f"{url}/generate", json=request_body(), trust_env=False).status_code == 200
        assert slow.recv(12) == b"HTTP/1.1 408"


def test_a_job_that_runs_too_long_is_stopped(held):
    with TestClient(build_app(held, settings=QueueSettings(max_run_s=0.05))) as http:
        assert finished(http, submit(http)).json()["error"]["code"] == "timeout"


def test_a_shorter_limit_on_length_is_advertised_and_held(held):
    with TestClient(build_app(held, model=replace(KINETIQ, max_seconds=2))) as http:
        assert first_model(http.get("/capabilities").json()).max_seconds == 2
        assert "at most 2 s" in http.post("/generate", json=request_body(61)).json()["error"]["message"]


def test_metrics_count_what_happened(held):
    with TestClient(build_app(held, settings=QueueSettings(max_unfinished=2))) as http:
        done, cancelled = submit(http), submit(http)
        http.post("/generate", json=request_body())
        assert metrics(http)["kinetiq_queue_jobs",] == 2
        http.delete(cancelled)
        held.go.set()
        size, counted = len(finished(http, done).content), metrics(http)
    assert [counted["kinetiq_jobs_total", each] for each in ("done", "cancelled", "failed")] == [1, 1, 0]
    assert (counted["kinetiq_http_responses_total", "429"], counted["kinetiq_results_bytes",]) == (1, size)
    assert counted["kinetiq_job_run_seconds_bucket", "+Inf"] == counted["kinetiq_job_run_seconds_count",] == 1


@pytest.mark.parametrize("place", ["generate", "styles"])
def test_a_fault_is_logged_with_its_place_but_not_its_message(caplog, place):
    def failing(*_):
        try:
            raise KeyError(SECRET)
        except KeyError as error:
            raise ValueError(SECRET) from error

    source = HeldSource()
    setattr(source, place, failing)
    with TestClient(build_app(source)) as http:
        message = http.post("/generate", json=request_body()).json()["error"]["message"]
    assert message.split("fault ")[1].split()[0] in caplog.text
    assert "ValueError" in caplog.text
    assert "in failing" in caplog.text
    assert SECRET not in caplog.text + message


def test_the_command_finishes_its_jobs_after_sigterm_and_leaves_no_trace(tmp_path):
    write_style(tmp_path / "styles", "old")
    (tmp_path / "tokens").write_text("# Ann\r\n sesame \r\n\r\nbarley", encoding="utf-16")
    (work := tmp_path / "work").mkdir()
    flags = ["--port", "0", "--name", "one", "--token-file", tmp_path / "tokens", "--styles", tmp_path / "styles"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command, places = [sys.executable, "-m", "kinetiq_backend", "serve", *flags], {"TMPDIR": str(work)}
    options = {"diffusion_steps": 30, "post_processing": False, "model_options": {"style_old": 1}}
    body = request_body(segments=[{"type": "text", "prompt": SECRET, "duration_frames": 30}], options=options)
    with subprocess.Popen(command, cwd=work, env=os.environ | places, **pipes) as server:
        try:
            url = next(word for line in server.stdout for word in line.split() if word.startswith("http")).rstrip(".")
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
                assert [http.get(route).status_code for route in ("/health", "/metrics")] == [200, 401]
                http.headers.update(bearer("sesame") | {"Prefer": "respond-async"})
                job = http.post("/generate", json=body).headers["Location"]
                assert job.startswith("/generate/jobs/one-")
                server.send_signal(signal.SIGTERM)
                eventually(lambda: http.get("/health").status_code == 503)
                assert http.post("/generate", json=body).json()["error"]["code"] == "model_unavailable"
                while (answer := http.get(job)).status_code == 202:
                    pass
            assert read_response(answer.content)[0].frames == 30
            assert (server.stdout.read(), server.wait(), list(work.iterdir())) == ("", 0, [])
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--token-file", "absent"], "No such file"),
        (["--token-file", "empty"], "holds no token"),
        (["--token-file", "remarks"], "holds no token"),
        (["--allow-origin", "*"], "not a web origin"),
        (["--allow-origin", f"{PAGE}/editor"], "not a web origin"),
        (["--styles", "absent"], "not a folder"),
        (["--name", "a/b"], "letters, digits"),
        (["--max-jobs", "0"], "whole number from 1"),
        (["--max-seconds", "nan"], "from 1 to 45"),
    ],
)
def test_bad_flags_are_refused(flags, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").touch()
    (tmp_path / "remarks").write_text("# none yet\n")
    assert main(["serve", "--port", "0", *flags]) == 2
    assert words in capsys.readouterr().err
