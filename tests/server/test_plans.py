from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from kinetiq_backend.editor.backends import gateway
from kinetiq_backend.server.app import build_app
from kinetiq_backend.server.capabilities import KINETIQ
from support.servers import HeldSource, request_body, running, walking

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.plan.serialize import to_json
from kinetiq_blender.plan.types import Plan, Step
from kinetiq_blender.protocol.client import Client

CORRECTED = Plan("a person walks", (Step("walks", "walk", speed_m_s=0.9),))
WITHOUT_PLANS = replace(KINETIQ, plans=False)


def planned():
    request = walking()
    return replace(request, prompts=(replace(request.prompts[0], plan=CORRECTED),))


def with_plan(plan):
    return request_body(segments=[{"type": "text", "prompt": "walks", "duration_frames": 30, "kinetiq_plan": plan}])


def test_prompts_are_read_and_a_corrected_plan_is_followed_and_comes_back():
    source = HeldSource()
    with running(build_app(source, "sesame")) as url:
        client = Client(url, "sesame")
        assert client.plans([" hops ", "bows"]) == (source.read("hops"), source.read("bows"))
        assert client.generate(planned()).plans == (CORRECTED,)
        with pytest.raises(KinetiqError, match="refused the token"):
            Client(url, "other").plans(["hops"])
    assert source.requests[0].segments[0].plan == CORRECTED


def test_a_server_without_plans_takes_prompts_and_is_never_sent_a_plan():
    source = HeldSource()
    with running(build_app(source, model=WITHOUT_PLANS)) as url:
        assert Client(url).plans(["hops"]) == ()
        assert len(Client(url).generate(walking())) == 1
        with pytest.raises(KinetiqError, match="follows no plan"):
            Client(url).generate(planned())
    assert len(source.requests) == 1


@pytest.mark.parametrize(
    ("model", "route", "body", "message"),
    [
        (KINETIQ, "/kinetiq_plan", {"prompts": []}, "Correct prompts"),
        (KINETIQ, "/kinetiq_plan", {"prompts": [" "]}, "prompt is empty"),
        (KINETIQ, "/generate", with_plan({"version": 1, "steps": [{"text": "x", "count": 0}]}), "'count' must be"),
        (WITHOUT_PLANS, "/kinetiq_plan", {"prompts": ["hops"]}, "has no plans"),
        (WITHOUT_PLANS, "/generate", with_plan(to_json(CORRECTED)), "does not support kinetiq_plan"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(model, route, body, message):
    with TestClient(build_app(HeldSource(), model=model)) as http:
        answer = http.post(route, json=body)
    assert 400 <= answer.status_code < 500
    assert message in answer.json()["error"]["message"]


def test_the_editor_passes_the_route_on():
    with running(build_app(HeldSource(), "sesame")) as url, TestClient(gateway(url, "sesame")) as http:
        answer = http.post("/kinetiq_plan", json={"prompts": ["hops"]}).json()
    assert answer["plans"][0]["steps"] == [{"text": "hops"}]
    assert answer["seconds"][0] > 1
