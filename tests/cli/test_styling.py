"""Styles on the command line: generating with them, and applying them to a motion."""

from pathlib import Path

import numpy as np
import pytest
from kinetiq_backend.cli import main
from kinetiq_backend.server.app import build_app
from support.servers import HeldSource, running
from support.soles import apart, joint
from support.strides import strides
from support.styles import write_style

from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.rigs.prepare import with_roles
from kinetiq_blender.styles.styling import Styling

QUICK = ["--seconds", "1", "--raw", "--steps", "2"]


@pytest.fixture(scope="module")
def styles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("styles")
    for seed, name in enumerate(("proud", "weary", "feminine", "masculine")):
        write_style(folder, name, seed)
    write_style(folder, "antique", base="0" * 64)
    (folder / "torn.safetensors").write_bytes((folder / "proud.safetensors").read_bytes()[:-9])
    return folder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, styles):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KINETIQ_TOKEN", raising=False)
    monkeypatch.setenv("KINETIQ_STYLES", str(styles))


@pytest.fixture(scope="module")
def server(styles):
    source = HeldSource(styles)
    with running(build_app(source, "")) as url:
        yield source, url


def test_a_style_changes_the_take_and_at_weight_zero_does_not():
    for name, options in {"plain": [], "zero": ["--style", "proud=0"], "styled": ["--style", "Proud"]}.items():
        assert main(["generate", "a person walks", "-o", f"{name}.bvh", *QUICK, *options]) == 0
    assert Path("zero.bvh").read_bytes() == Path("plain.bvh").read_bytes()
    assert apart(read_motion("styled.bvh"), read_motion("plain.bvh")).max() > 0.01


def test_a_numbered_style_or_gender_replaces_the_others_for_its_prompt(server):
    source, url = server
    options = "--style proud=0.5 --style weary --gender -0.5 --style 2:weary=1.5 --style 3:proud=0 --gender 3:1"
    command = ["generate", "walk", "run", "jump", "-o", "out.bvh", "--seconds", "3", "--raw", "--backend", url]
    assert main([*command, *options.split()]) == 0
    asked = {each.prompt: each.styling for request in source.requests for each in request.segments if each.prompt}
    assert asked == {
        "walk": Styling((("proud", 0.5), ("weary", 1.0)), -0.5),
        "run": Styling((("weary", 1.5),), -0.5),
        "jump": Styling(gender=1.0),
    }


def refusal(capsys, *arguments):
    assert main([*arguments, "-o", "out.bvh"]) == 2
    assert not Path("out.bvh").exists()
    (message,) = capsys.readouterr().err.splitlines()
    return message


@pytest.mark.parametrize(
    ("options", "explanation"),
    [
        (["--style", "proud=lots"], "is no number"),
        (["--style", "proud="], "is no number"),
        (["--style", "proud=nan"], "from 0 to 1.5"),
        (["--style", "proud", "--style", "PROUD=0.5"], "named twice"),
        (["--style", ""], "has no value"),
        (["--style", "2:proud"], "Leave out '2:'"),
        (["--style", "styles/proud.safetensors"], "cannot name a style"),
        (["--gender", "female"], "Give a number from -1"),
        (["--gender", "-2"], "Choose from -1"),
        (["--gender", "1", "--gender", "0"], "given twice"),
    ],
)
def test_options_that_make_no_sense_are_refused(capsys, options, explanation):
    assert explanation in refusal(capsys, "generate", "a person walks", *options)


@pytest.mark.parametrize(
    ("name", "explanation"), [("prowd", "proud, "), ("antique", "for another model"), ("torn", "is damaged")]
)
def test_a_style_that_cannot_be_used_is_explained_here_and_by_a_server(capsys, server, name, explanation):
    for where in ([], ["--backend", server[1]]):
        assert explanation in refusal(capsys, "generate", "a person walks", "--style", name, *where)


def test_apply_changes_the_style_and_keeps_the_frames_and_the_path(capsys):
    write_motion("walk.bvh", strides(2.0, turn_rate=0.4, fps=24.0))
    assert "No style is chosen" in refusal(capsys, "style", "apply", "walk.bvh")
    assert main(["style", "apply", "walk.bvh", "-o", "proud.bvh", "--style", "proud"]) == 0
    walk, proud = (with_roles(read_motion(f"{name}.bvh")) for name in ("walk", "proud"))
    assert (proud.frames, proud.fps) == (walk.frames, walk.fps)
    assert apart(proud, walk).max() > 0.02
    assert np.abs(joint(proud, "hips") - joint(walk, "hips"))[:, ::2].max() < 0.05
