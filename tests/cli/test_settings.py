"""The pipeline's settings as flags."""

import json

import numpy as np
import pytest
from kinetiq_backend.cli import _parser, main
from kinetiq_backend.cli.settings import flag, settings_from
from support.files import slab_gltf
from support.soles import MANNEQUIN, sloppy, walk

from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.pipeline.settings import PASSES, TUNING, PipelineSettings


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "walk.glb"
    write_motion(path, sloppy(walk(seconds=2)), MANNEQUIN)
    return path


def refined(source, folder, *flags):
    assert main(["refine", str(source), "-o", str(folder / "out.glb"), "--skeleton-only", *flags]) == 0
    return world_positions(read_motion(folder / "out.glb"))


@pytest.mark.parametrize("command", [["generate"], ["retarget"], ["refine"], ["style", "apply"]], ids=" ".join)
def test_each_flag_reaches_its_setting(command):
    usual = repr(settings_from(_parser().parse_args([*command, "x", "-o", "y"])))
    assert usual == repr(PipelineSettings())
    for name, each in TUNING.items():
        value = True if each.kind is bool else each.default * 0.9 + 0.001
        args = _parser().parse_args([*command, "x", "-o", "y", flag(name), *[repr(value)] * (value is not True)])
        assert f"{each.attribute}={value!r}" in repr(settings_from(args))


def test_passes_can_be_chosen_or_skipped(source, tmp_path):
    raw = world_positions(read_motion(source))
    assert refined(source, tmp_path, "--skip", ",".join(PASSES)) == pytest.approx(raw, abs=1e-5)
    smoothed = refined(source, tmp_path, "--passes", "smooth")
    assert smoothed == pytest.approx(refined(source, tmp_path, "--skip", "limits,floor,drift,lock"))
    assert np.abs(smoothed - refined(source, tmp_path)).max() > 0.01


def test_the_floor_is_a_height_or_a_mesh(source, tmp_path):
    level = refined(source, tmp_path)
    (tmp_path / "slab.gltf").write_text(json.dumps(slab_gltf(0.3)))
    for flags in (("--floor-height", "0.3"), ("--ground", str(tmp_path / "slab.gltf"))):
        assert (refined(source, tmp_path, *flags) - level)[..., 1].mean() == pytest.approx(0.3, abs=0.01)


def test_only_the_range_changes(source, tmp_path):
    moves = np.abs(
        refined(source, tmp_path, "--frame-start", "21", "--frame-end", "50") - world_positions(read_motion(source))
    )
    assert max(moves[:20].max(), moves[50:].max()) < 1e-5 < 0.005 < moves[20:50].max()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--passes", "polish"), "no pass called 'polish'"),
        (("--skip", "lock", "--fade", "0.2"), "--fade would do nothing"),
        (("--floor-ease", "11"), "Height Smoothing is 11. Set a number from 0.01 to 10."),
        (("--floor-height", "nan"), "Floor Height is nan"),
        (("--footing", "ice"), "in_place"),
        (("--shortest", "1"), "Add --loop"),
        (("--bones", "tail"), "'tail'"),
        (("--ground", "missing.glb"), "missing.glb"),
    ],
)
def test_a_bad_setting_gets_one_message(source, tmp_path, capsys, flags, message):
    assert main(["refine", str(source), "-o", str(tmp_path / "out.glb"), *flags]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out.glb").exists()


@pytest.mark.parametrize("flags", [("--floor-height", "1"), ("--passes", "lock"), ("--contact-speed", "1")])
def test_raw_refuses_the_settings_that_it_would_ignore(source, tmp_path, capsys, flags):
    assert main(["retarget", str(source), "--skeleton", "ue5", "-o", str(tmp_path / "out.glb"), "--raw", *flags]) == 2
    assert f"{flags[0]} would do nothing" in capsys.readouterr().err
