"""A full disk, and servers that answer nonsense. `tests/installed/drive_interface.py` has the faults during a job."""

import errno
import json
import os
from dataclasses import replace
from pathlib import Path

import bpy
import pytest
from fastapi import FastAPI, Response
from kinetiq_backend.server.capabilities import capabilities
from support.scenes import census
from support.servers import running, swaying_clip

from kinetiq_blender.protocol.response import write_response

WALK = "a person walks forward"
MODELS = json.dumps(capabilities())
MOTION = write_response([swaying_clip(30)], "kinetiq")


@pytest.fixture
def rig(extension, mannequin_rig):
    hips = mannequin_rig.pose.bones[0]
    for frame in (1, 10):
        hips.location.z = frame / 100
        hips.keyframe_insert("location", frame=frame)
    return mannequin_rig


def write_half(path, data):
    with path.open("wb") as file:
        file.write(data[: len(data) // 2])
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("name", ["export_motion", "export_all"])
def test_a_full_disk_is_named_and_costs_no_earlier_file(rig, tmp_path, monkeypatch, name):
    place = {"filepath": str(tmp_path / "take.bvh")} if name == "export_motion" else {"directory": str(tmp_path)}
    export = getattr(bpy.ops.kinetiq, name)
    export(preset="bvh", **place)
    rig.pose.bones[0].keyframe_insert("location", frame=20)
    files, before = {path: path.read_bytes() for path in tmp_path.iterdir()}, census()
    with monkeypatch.context() as full, pytest.raises(RuntimeError, match=r"^Error: .*Free some space"):
        full.setattr(Path, "write_bytes", write_half)
        export(preset="bvh", **place)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
    assert census() == before
    export(preset="bvh", **place)
    (written,) = tmp_path.glob("*.bvh")
    assert written.read_bytes() != files[written]


def test_a_full_disk_is_named_where_only_a_temporary_file_is_written(rig, tmp_path, monkeypatch):
    bpy.ops.kinetiq.export_motion(filepath=str(path := tmp_path / "take.fbx"))
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(RuntimeError, match=r"^Error: .*Free some space"):
        bpy.ops.kinetiq.import_motion(filepath=str(path))
    with pytest.raises(RuntimeError, match=r"^Error: .*Free some space"):
        bpy.ops.kinetiq.open_web_editor()


def not_numbers():
    clip = swaying_clip(30)
    object.__setattr__(broken := replace(clip), "root", clip.root * float("nan"))
    return write_response([broken], "kinetiq")


def test_nonsense_from_a_server_changes_nothing_and_its_next_good_answer_is_used(preferences, rig):
    app, answers = FastAPI(), {}
    app.get("/capabilities")(lambda: Response(answers["models"]))
    app.post("/generate")(lambda: Response(answers["motion"]))
    motions = (
        [],
        {"asset": {"version": "2.0"}},
        MOTION | {"animations": []},
        MOTION | {"accessors": MOTION["accessors"][:2]},
        MOTION | {"nodes": [node | {"name": f"n{number}"} for number, node in enumerate(MOTION["nodes"])]},
        write_response([swaying_clip(3)], "kinetiq"),
        not_numbers(),
    )
    nonsense = [("<html>Log in</html>", ""), ('{"models": [7]}', ""), (MODELS, "<html>")]
    before = census()
    with running(app) as url:
        preferences.backend, preferences.url = "REMOTE", url
        for answers["models"], answers["motion"] in nonsense + [(MODELS, json.dumps(each)) for each in motions]:
            with pytest.raises(RuntimeError, match=r"^Error: [^\n]*(server|backend)[^\n]*\s*$"):
                bpy.ops.kinetiq.generate(prompt=WALK, seconds=1, skeleton_only=True)
            assert census() == before
        answers["motion"] = json.dumps(MOTION)
        bpy.ops.kinetiq.generate(prompt=WALK, seconds=1, skeleton_only=True)
    assert rig.animation_data.action.name == WALK
