import base64
import json
import threading

import numpy as np
import pytest
from fastapi import FastAPI, Response
from kinetiq_backend.server.app import build_app
from kinetiq_backend.server.capabilities import capabilities
from kinetiq_backend.server.serving import listen, url_of
from support.servers import HeldSource, closed_address, eventually, running, swaying_clip, walking

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.protocol.client import Client, Timeouts
from kinetiq_blender.protocol.response import write_response
from kinetiq_blender.protocol.url import LOOPBACK

MOTION = write_response([swaying_clip(30)], "kinetiq")


def scripted(*answers, models=None):
    """A server that gives these answers to generate requests and polls, in turn."""
    app, remaining = FastAPI(), list(answers)
    app.get("/capabilities")(lambda: models or capabilities())
    app.post("/generate")(lambda: remaining.pop(0))
    app.get("/generate/jobs/1")(lambda: remaining.pop(0))
    return running(app)


def accepted(location="/generate/jobs/1"):
    return Response(status_code=202, headers={"Location": location, "Retry-After": "0"})


def walk(client, takes=1, **options):
    return client.generate(walking(1, 3, takes), **options)


def test_takes_arrive_with_progress_on_the_way():
    source, shares = HeldSource(), []
    source.go.clear()

    def on_progress(share):
        shares.append(share)
        if share:
            source.go.set()

    with running(build_app(source, "sesame")) as url:
        takes = walk(Client(url.removeprefix("http://") + "/", " sesame\n"), takes=2, on_progress=on_progress)
    assert np.allclose(takes[1].rotations, swaying_clip(30, 4).rotations, atol=1e-6)
    assert takes[0].skeleton.roles == swaying_clip(1).skeleton.roles
    assert shares == sorted(shares)
    assert 0 < shares[-1] < 1


def test_an_exception_in_the_callback_cancels_the_job():
    source = HeldSource()
    source.go.clear()

    def on_progress(share):
        if share:
            raise KeyboardInterrupt

    with running(build_app(source)) as url:
        with pytest.raises(KeyboardInterrupt):
            walk(Client(url), on_progress=on_progress)
        eventually(lambda: source.cancelled)


def test_a_job_that_never_ends_is_given_up_and_cancelled():
    source = HeldSource()
    source.go.clear()
    with running(build_app(source)) as url:
        with pytest.raises(KinetiqError, match="cannot finish"):
            walk(Client(url, timeouts=Timeouts(job_s=1)))
        eventually(lambda: source.cancelled)


def test_loopback_bypasses_proxy_settings(monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, closed_address())
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with running(build_app(HeldSource())) as url:
        assert Client(url).model().id == "kinetiq"


def test_a_missing_or_wrong_token_is_explained():
    with running(build_app(HeldSource(), "sesame")) as url:
        for token, cause in ((None, "needs a token"), ("barley", "refused the token")):
            with pytest.raises(KinetiqError, match=cause):
                Client(url, token).model()


def test_an_absent_or_silent_server_is_explained():
    with pytest.raises(KinetiqError, match="cannot be reached"):
        Client(closed_address()).model()
    with listen(LOOPBACK, 0, "") as silent, pytest.raises(KinetiqError, match="did not answer in time"):
        Client(url_of(silent), timeouts=Timeouts(answer_s=0.1)).model()


def test_https_to_a_plain_server_is_explained():
    with scripted() as url, pytest.raises(KinetiqError, match="No secure connection"):
        Client(url.replace("http", "https")).model()


def test_a_request_that_was_turned_away_is_sent_again():
    busy = [Response(status_code=status, headers={"Retry-After": "0"}) for status in (429, 503)]
    with scripted(*busy, MOTION) as url:
        assert walk(Client(url))[0].frames == 30


def test_a_backend_that_restarts_in_mid_job_is_explained_and_the_next_call_works():
    with scripted(accepted(), Response(status_code=502), Response(status_code=404), MOTION) as url:
        client = Client(url, timeouts=Timeouts(outage_s=0.05))
        with pytest.raises(KinetiqError, match="lost the job"):
            walk(client)
        assert walk(client)[0].frames == 30


def test_a_secret_in_the_address_is_not_quoted():
    for url in ("http://ann:sesame@localhost", "http://localhost/?token=sesame"):
        with pytest.raises(KinetiqError, match="as the token") as caught:
            Client(url)
        assert "sesame" not in str(caught.value)


def test_a_job_is_polled_on_the_server_that_was_asked():
    with scripted(accepted(closed_address() + "/generate/jobs/1"), MOTION) as url:
        assert walk(Client(url, "sesame"))[0].frames == 30


def changed(path, value):
    document = json.loads(json.dumps(MOTION))
    holder = document
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return document


def filled_with(byte):
    """Every value is zero, huge, or not a number."""
    data = base64.b64encode(byte * MOTION["buffers"][0]["byteLength"]).decode()
    return changed(("buffers", 0, "uri"), f"data:application/octet-stream;base64,{data}")


def with_model(**members):
    return capabilities() | {"models": [capabilities()["models"][0] | members]}


@pytest.mark.parametrize(
    ("answers", "explanation"),
    [
        ([Response("<html>", 502)], "its proxy .HTTP 502"),
        ([Response(status_code=429, headers={"Retry-After": "3600"})], "busy"),
        ([Response(status_code=308, headers={"Location": "/moved"})], "redirects to /moved"),
        ([Response(json.dumps({"error": {"message": "No such dance."}}), 400)], "refused the request: No such dance"),
        ([Response(json.dumps({"error": ["odd"]}), 500)], "HTTP 500"),
        ([Response(status_code=202)], "cannot be read"),
        ([accepted(), Response(status_code=404)], "lost the job"),
        ([Response("<html>")], "cannot be read"),
        ([{"asset": {"version": "2.0"}}], "cannot be read"),
        ([changed(("nodes",), [])], "cannot be read"),
        ([changed(("buffers", 0, "uri"), "motion.bin")], "cannot be read"),
        ([changed(("extensions", "MMCP_motion", "fps"), 0)], "cannot be read"),
        ([changed(("extensions", "MMCP_motion", "samples", 0, "num_frames"), 10**9)], "cannot be read"),
        ([changed(("extensions", "MMCP_motion", "samples"), [])], "no takes"),
        ([Response("<html>", 413)], "too large"),
        ([write_response([swaying_clip(30)] * 2, "")], "sent 2 takes"),
        ([write_response([swaying_clip(29)], "")], "sent 29 frames"),
        ([changed(("extensions", "MMCP_motion", "fps"), 24)], "at 24 fps"),
        ([changed(("nodes", 3, "name"), "tail")], "another skeleton"),
        ([changed(("nodes", 3, "children"), [0])], "cannot be read"),
        ([changed(("animations", 0, "channels", 1, "target", "node"), 99)], "cannot be read"),
        *(([filled_with(byte)], "cannot be read") for byte in (b"\x00", b"\x7e", b"\xff")),
    ],
)
def test_every_kind_of_bad_answer_is_explained(answers, explanation):
    with scripted(*answers) as url, pytest.raises(KinetiqError, match=explanation):
        walk(Client(url))


@pytest.mark.parametrize(
    ("models", "explanation"),
    [
        (["hello"], "cannot be read"),
        (capabilities() | {"models": []}, "it is empty"),
        (capabilities() | {"protocol_version": "2.0"}, "speaks MMCP 2.0"),
        (with_model(fps="30"), "cannot be read"),
        (with_model(canonical_skeleton={"joints": []}), "cannot be read"),
        (with_model(limits={"max_duration_seconds": "nan"}), "longest motion"),
        (with_model(model_options=[{"name": 1, "type": "number"}]), "cannot be read"),
        (capabilities() | {"kinetiq_unusable_styles": ["old"]}, "cannot be read"),
    ],
)
def test_useless_capabilities_are_explained(models, explanation):
    with scripted(models=models) as url, pytest.raises(KinetiqError, match=explanation):
        Client(url).model()


def test_clients_at_the_same_time_each_get_their_own_motion():
    results = {}

    def ask(url, seed):
        results[seed] = Client(url).generate(walking(1, seed))[0]

    with running(build_app(HeldSource())) as url:
        threads = [threading.Thread(target=ask, args=(url, seed)) for seed in range(8)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert all(np.allclose(results[seed].rotations, swaying_clip(30, seed).rotations, atol=1e-6) for seed in range(8))
