import csv
import io
import os
from dataclasses import replace
from functools import partial

import pytest
from support.files import stepping

from kinetiq_blender.batch.ledger import LEDGER_NAME, Ledger, fingerprint
from kinetiq_blender.batch.naming import distinct_stems, file_stem
from kinetiq_blender.batch.report import Row, Status, to_csv
from kinetiq_blender.batch.running import Batch, FileJob, Made, Work
from kinetiq_blender.jobs.child import OWN_PYTHON
from kinetiq_blender.jobs.pool import Workers
from kinetiq_blender.jobs.steps import complete


def prepared(*work):
    yield None
    return Work(*work)


def test_neither_a_crash_nor_a_bug_stops_the_other_jobs(tmp_path):
    works = {"crash": (os._exit, (9,)), "bug": (int, ("x",)), "sound": (Made, (b"data", 1, 30.0))}
    jobs = [
        FileJob(name, tmp_path / name, partial(prepared, name, *work), Ledger(tmp_path)) for name, work in works.items()
    ]
    batch = Batch(jobs, Workers(OWN_PYTHON, 1))
    complete(batch.run("", tmp_path / "report.csv"))
    assert [row.status for row in batch.rows] == ["failed", "failed", "done"]
    assert "stopped" in batch.rows[0].message and "ValueError" in batch.rows[1].message
    assert {path.name for path in tmp_path.iterdir()} == {"sound", LEDGER_NAME, "report.csv"}


def test_a_ledger_that_was_cut_keeps_its_whole_lines(tmp_path):
    ledger = Ledger(tmp_path)
    for name in "ab":
        (tmp_path / name).write_bytes(b"data")
        ledger.record(tmp_path / name, b"data", "key", {"frames": 1})
    path = tmp_path / LEDGER_NAME
    path.write_bytes(b"\xff[1]\n[1]\n" + path.read_bytes()[:-9])
    assert [Ledger(tmp_path).recall(tmp_path / name, "key") for name in "ab"] == [{"frames": 1}, None]


def test_a_fingerprint_sees_every_number():
    clip = stepping(frames=2000)
    root = clip.root.copy()
    root[1000, 1] += 1e-9
    assert fingerprint(clip) == fingerprint(stepping(frames=2000)) != fingerprint(replace(clip, root=root))
    assert fingerprint("ab", "c") != fingerprint("a", "bc")


@pytest.mark.parametrize("name", ["=1+1", " @SUM(A1)", "-walk", "+x", "\tx", "001", "1e5", "12/03", "TRUE"])
def test_a_spreadsheet_takes_a_name_for_text(name):
    plain = '07_01 "歩く",\nand on.bvh'
    text = to_csv([Row(name, plain, Status.DONE, 12)]).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text, newline="")))[1][:4] == [f"'{name}", plain, "done", "12"]


def test_any_names_become_files_of_their_own():
    names = ["Armature|Walk", "Armature/walk", "../up", "CON", "", "歩" * 200]
    stems = distinct_stems(map(file_stem, names))
    assert stems[:5] == ["Armature_Walk", "Armature_walk-2", "_up", "_CON", "Motion"] and len(stems[5].encode()) < 250
