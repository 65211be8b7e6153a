import json
from dataclasses import replace

import numpy as np
import pytest
from support.servers import swaying_clip

from kinetiq_blender.constraints import limits
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.gltf.document import from_json
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.protocol.response import read_response, write_response
from kinetiq_blender.protocol.url import check_token, check_url, is_local


@pytest.mark.parametrize("prompt", ["", " \n\t", "\u200b\ufeff", "...", "42", "walk " * 201])
def test_prompts_that_say_nothing_or_too_much_are_refused(prompt):
    with pytest.raises(KinetiqError, match="The prompt"):
        limits.check_prompt(prompt)


def test_pasted_text_gives_the_same_prompt_as_typed_text():
    assert limits.check_prompt("\ufeff a\u00a0cafe\u0301  wal\u00adtz\r\n") == "a caf\u00e9 waltz"


@pytest.mark.parametrize("seconds", [0.49, 45.01, -1, float("nan"), float("inf")])
def test_lengths_out_of_range_are_refused_with_the_range(seconds):
    with pytest.raises(KinetiqError, match=r"from 0\.5 to 45 s"):
        limits.check_seconds(seconds)


def test_prompts_share_the_whole_length():
    assert limits.timed_prompts(["a", "b", "c"], 4.1, 10) == [("a", 14), ("b", 14), ("c", 13)]
    with pytest.raises(KinetiqError, match="3 prompts do not fit"):
        limits.timed_prompts(["a", "b", "c"], 1, 30)


@pytest.mark.parametrize(
    "url", ["", "ftp://host", "http://", "http://host:port", "http://[::1", "http://a b", "host/?a=1", "me:pw@host"]
)
def test_bad_addresses_are_refused(url):
    with pytest.raises(KinetiqError, match="address") as caught:
        check_url(url)
    assert "pw" not in str(caught.value)


def test_only_loopback_counts_as_local():
    assert all(map(is_local, ["localhost:8000", "http://127.0.0.1", "http://[::1]:1", "HTTP://LOCALHOST/"]))
    assert not any(map(is_local, ["localhost.example", "http://127.0.0.1.example", "https://192.0.2.1"]))


def test_a_token_that_http_cannot_carry_is_refused():
    with pytest.raises(KinetiqError, match="ASCII"):
        check_token("a\nb")


def test_a_response_keeps_translations_as_json_and_as_glb_and_is_plain_gltf(tmp_path):
    translations = np.zeros((20, 21, 3))
    translations[:, 5] = np.linspace(0, 0.1, 20)[:, None]
    clip = replace(swaying_clip(20), translations=translations)
    document = write_response([clip], "model")
    (tmp_path / "answer.gltf").write_text(json.dumps(document))
    for data in (json.dumps(document).encode(), from_json(document).to_glb()):
        assert np.allclose(world_positions(read_response(data)[0]), world_positions(clip), atol=1e-5)
    played = read_motion(tmp_path / "answer.gltf")
    order = [played.skeleton.names.index(name) for name in clip.skeleton.names]
    assert np.allclose(world_positions(played)[:, order], world_positions(clip), atol=1e-5)
