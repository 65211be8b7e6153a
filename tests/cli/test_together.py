import json
from pathlib import Path

import numpy as np
import pytest
from kinetiq_backend.cli import main

from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.rigs.prepare import with_roles


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    step = {"text": "high-five", "action": "gesture", "interaction": "high_five", "actor": "both"}
    Path("five.json").write_text(json.dumps({"version": 1, "prompt": "they high-five", "steps": [step]}))


def wrist(path):
    clip = with_roles(load_motion(Path(path)).clip)
    return world_positions(clip)[:, clip.skeleton.roles["rightHand"]]


def test_each_character_gets_a_file_and_one_of_them_can_be_kept(capsys):
    assert (
        main(["generate", "--plan", "five.json", "--together", "--start", "0,0,90", "--start", "2,1,0", "-o", "a"]) == 0
    )
    files = capsys.readouterr().out.split()
    assert [Path(each).name for each in files] == ["mannequin-first.glb", "mannequin-second.glb"]
    first, second = map(wrist, files)
    meets = length(first - second).argmin()
    assert length(first - second)[meets] < 0.12 and first[meets, 1] > 1.45 and length(second[0, ::2] - (2, 1)) < 0.4

    characters = [word for each in files for word in ("--character", each)]
    assert main(["generate", "--plan", "five.json", "--together", *characters, "--keep", "second", "-o", "b"]) == 0
    again, kept = wrist("b/mannequin-first.glb"), wrist("b/mannequin-second.glb")
    assert np.allclose(kept, second, atol=1e-3) and length(again[: len(kept)] - kept).min() < 0.12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--together -o out.glb", "OUT is a folder"),
        ("--together --loop -o out", "--loop treats a character by itself"),
        ("--together --start 0,0,0 -o out", "--start twice"),
        ("--together --keep first -o out", "no animation to keep"),
        ("--keep first -o out.glb", "Add --together"),
        ("--character a.glb --character b.glb -o out.glb", "Add --together"),
        ("--together --start 0,0,0 --start 30,0,0 --seconds 3 -o out", "30.00 m apart"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(capsys, options, message):
    assert main(["generate", "--plan", "five.json", *options.split()]) == 2
    assert message in capsys.readouterr().err and not list(Path().glob("out*"))
