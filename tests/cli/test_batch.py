import base64
import csv
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from pathlib import Path

import numpy as np
import psutil
import pytest
from kinetiq_backend.cli import main
from support.files import stepping

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.registry import load_motion, read_motion
from kinetiq_blender.jobs.pool import Here
from kinetiq_blender.motion.kinematics import rest_clip, world_positions


@pytest.fixture
def in_process(monkeypatch):
    """Starting a worker for each run would take most of a test's time."""
    monkeypatch.setattr("kinetiq_backend.cli.batch.Workers", lambda *_: Here())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_motion("takes/a.bvh", stepping(frames=5))
    write_motion("takes/día 2/b.BVH", stepping(frames=9))


def write_character(path, size):
    skeleton = replace(mannequin().skeleton, rest=mannequin().skeleton.rest * size)
    write_motion(path, rest_clip(skeleton), Character(skeleton))


def report(folder="out"):
    with Path(folder, "kinetiq-report.csv").open(encoding="utf-8-sig", newline="") as stream:
        return {Path(row["input"]).name: row for row in csv.DictReader(stream)}


def statuses(*arguments):
    main([*arguments, "-o", "out", *([] if "--scheduler" in arguments else ["--jobs", "1"])])
    return {name: row["status"] for name, row in report().items()}


def test_a_folder_keeps_its_shape_and_a_bad_file_stops_nothing(capsys):
    Path("takes/0 cut.bvh").write_bytes(Path("takes/a.bvh").read_bytes()[:300])
    for stray in ("takes/notes.txt", "takes/._a.bvh"):
        Path(stray).write_text("not motion")
    assert main(["convert", "takes", "gone.bvh", "-o", "out"]) == 2
    printed = capsys.readouterr()
    assert {Path(line): read_motion(line).frames for line in printed.out.splitlines()} == {
        Path("out/a.glb"): 5,
        Path("out/día 2/b.glb"): 9,
    }
    assert "2 done, 2 failed" in printed.err and "1 .txt" in printed.err and "gone.bvh: No such file" in printed.err
    rows = report()
    assert (rows["0 cut.bvh"]["status"], rows["0 cut.bvh"]["output"]) == ("failed", "")
    assert (rows["b.BVH"]["frames"], rows["b.BVH"]["fps"]) == ("9", "30.0") and "Y up" in rows["b.BVH"]["detected"]


def test_linked_folders_are_read_once_even_in_a_circle(in_process):
    write_motion("library/c.bvh", stepping(frames=5))
    Path("takes/linked").symlink_to("../library", target_is_directory=True)
    Path("library/back").symlink_to("../takes", target_is_directory=True)
    assert statuses("convert", "takes") == dict.fromkeys(("a.bvh", "b.BVH", "c.bvh"), "done")
    assert Path("out/linked/c.glb").is_file()


def test_a_second_run_does_only_what_has_changed(in_process):
    write_character("hero.glb", 2)
    command = ["retarget", "takes", "--character", "hero.glb", "--raw"]
    assert set(statuses(*command).values()) == {"done"}
    written = Path("out/a.glb").stat().st_mtime_ns
    os.utime("takes/a.bvh")
    assert set(statuses(*command).values()) == {"skipped"}
    assert Path("out/a.glb").stat().st_mtime_ns == written and report()["a.bvh"]["frames"] == "5"

    write_motion("takes/a.bvh", stepping(frames=6))
    assert statuses(*command) == {"a.bvh": "done", "b.BVH": "skipped"}
    Path("out/día 2/b.glb").unlink()
    assert statuses(*command) == {"a.bvh": "skipped", "b.BVH": "done"}
    write_character("hero.glb", 3)
    assert set(statuses(*command).values()) == {"done"}
    assert read_motion("out/a.glb").root[0, 1] > 2.5
    assert set(statuses(*command, "--fps", "60").values()) == {"done"}
    assert set(statuses(*command, "--fps", "60", "--force").values()) == {"done"}


def test_an_output_that_was_edited_is_replaced_only_by_force(in_process, capsys):
    statuses("convert", "takes")
    write_motion("out/a.glb", stepping(frames=3))
    for frames in (5, 6):  # whether or not its input has changed
        write_motion("takes/a.bvh", stepping(frames=frames))
        assert statuses("convert", "takes")["a.bvh"] == "skipped"
        assert "a.glb was changed after" in report()["a.bvh"]["message"] and read_motion("out/a.glb").frames == 3
        assert "warning: takes/a.bvh: Not replaced" in capsys.readouterr().err
    assert statuses("convert", "takes", "--force")["a.bvh"] == "done" and read_motion("out/a.glb").frames == 6


def test_an_original_in_an_output_folder_inside_the_input_is_kept(in_process):
    write_motion("takes/clean/a.glb", stepping(frames=3))
    assert main(["convert", "takes", "-o", "takes/clean"]) == 0
    assert read_motion("takes/clean/a.glb").frames == 3
    assert "not made by a batch" in report("takes/clean")["a.bvh"]["message"]


def test_the_result_of_another_input_is_kept_but_inputs_may_move(in_process):
    statuses("convert", "takes")
    write_motion("more/a.bvh", stepping(frames=3))
    assert statuses("convert", "more") == {"a.bvh": "skipped"} and read_motion("out/a.glb").frames == 5
    assert "made from ../takes/a.bvh" in report()["a.bvh"]["message"]
    Path("takes/a.bvh").unlink()
    assert statuses("convert", "more") == {"a.bvh": "done"}


def test_results_are_known_again_after_their_record_is_deleted(in_process):
    statuses("convert", "takes")
    Path("out/.kinetiq-done.jsonl").unlink()
    assert set(statuses("convert", "takes").values()) == {"done"}


def test_a_record_of_release_0_1_0_still_says_which_files_are_the_batchs(in_process):
    Path("out").mkdir()
    Path("out/a.glb").write_bytes(b"old")
    entry = {"version": 1, "output": "a.glb", "key": "0" * 32, "content": blake2b(b"old", digest_size=16).hexdigest()}
    Path("out/.kinetiq-done.jsonl").write_text(json.dumps(entry | {"facts": {"frames": 5}}) + "\n")
    assert statuses("convert", "takes")["a.bvh"] == "done" and read_motion("out/a.glb").frames == 5


def test_a_report_with_notes_added_is_not_replaced(in_process, capsys):
    statuses("convert", "takes")
    path = Path("out/kinetiq-report.csv")
    path.write_bytes(noted := path.read_bytes().replace(b"message", b"message,approved"))
    assert main(["convert", "takes", "-o", "out"]) == 2
    assert "Move or rename it" in capsys.readouterr().err and path.read_bytes() == noted


def split_gltf(path, frames):
    """A .gltf whose keys are in a .bin beside it."""
    write_motion(path, stepping(frames=frames))
    document = json.loads(path.read_bytes())
    path.with_suffix(".bin").write_bytes(base64.b64decode(document["buffers"][0]["uri"].partition(",")[2]))
    document["buffers"][0]["uri"] = path.with_suffix(".bin").name
    path.write_text(json.dumps(document))


def test_a_change_in_a_file_that_the_input_needs_counts(in_process):
    split_gltf(Path("split/c.gltf"), 5)
    assert statuses("convert", "split") == {"c.gltf": "done"}
    Path("split/c.bin").write_bytes(Path("split/c.bin").read_bytes() + bytes(4))
    assert statuses("convert", "split") == {"c.gltf": "done"}


def test_results_beside_their_inputs_are_not_taken_for_inputs(in_process):
    for output in ("takes", "takes/clean"):
        for _ in range(2):
            assert main(["convert", "takes", "-o", output, "--jobs", "1"]) == 0
        assert {name: row["status"] for name, row in report(output).items()} == {"a.bvh": "skipped", "b.BVH": "skipped"}
        for made in Path("takes").rglob("*.glb"):
            made.unlink()


def test_one_take_in_two_formats_gives_two_files(in_process, capsys):
    write_motion("takes/A.glb", stepping(frames=7))
    assert main(["convert", "takes", "takes/a.bvh", "-o", "out", "--jobs", "1"]) == 0
    frames = {Path(line).name: read_motion(line).frames for line in capsys.readouterr().out.splitlines()}
    assert frames == {"a-bvh.glb": 5, "A-glb.glb": 7, "b.glb": 9}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_whole_files_a_report_and_no_worker(stop):
    for number in range(60):
        write_motion(f"takes/long{number}.glb", stepping(frames=3))
    command = [
        sys.executable,
        "-m",
        "kinetiq_backend",
        "refine",
        "takes",
        "-o",
        "out",
        "--skeleton-only",
        "--jobs",
        "1",
    ]
    # A shell starts its background jobs with SIGINT ignored, and their children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, start_new_session=True, preexec_fn=heed) as run:
        run.stdout.readline()
        workers = psutil.Process(run.pid).children()
        (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        errors = run.stderr.read().decode()
    assert run.returncode == 130 and "Traceback" not in errors
    assert workers and not any(worker.is_running() for worker in workers)
    assert {row["status"] for row in report().values()} == {"done", "cancelled"}
    assert all(load_motion(path) for path in Path("out").rglob("*.glb")) and not list(Path("out").rglob("*.tmp"))


def test_a_cluster_needs_none_of_our_files(tmp_path_factory, monkeypatch, capsys):
    distributed = pytest.importorskip("distributed")
    split_gltf(Path("takes/c.gltf"), 7)
    Path("takes/cut.bvh").write_text("HIERARCHY")
    write_character("hero.glb", 2)
    command = ["retarget", "takes", "--character", "hero.glb", "--raw"]
    with monkeypatch.context() as elsewhere:  # where the worker finds none of these relative paths
        elsewhere.chdir(tmp_path_factory.mktemp("worker"))
        cluster = distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        )
    with cluster:
        address = ["--scheduler", cluster.scheduler_address]
        assert statuses(*command, *address) == {"a.bvh": "done", "b.BVH": "done", "c.gltf": "done", "cut.bvh": "failed"}
        assert main(["convert", "takes/a.bvh", "-o", "one.glb", *address]) == 0
    assert "cut.bvh" in report()["cut.bvh"]["message"] and read_motion("one.glb").frames == 5
    assert statuses(*command)["c.gltf"] == "skipped"
    assert main(["retarget", "takes/c.gltf", *command[2:], "-o", "here.glb"]) == 0
    np.testing.assert_allclose(world_positions(read_motion("out/c.glb")), world_positions(read_motion("here.glb")))


def test_a_scheduler_without_dask_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["convert", "takes", "-o", "out", "--scheduler", "tcp://127.0.0.1:8786"]) == 2
    assert "kinetiq[cluster]" in capsys.readouterr().err and not Path("out").exists()
