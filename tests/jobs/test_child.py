"""Child processes, for real."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing

import psutil
import pytest
from support.servers import eventually

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.jobs.child import OWN_PYTHON, Child, ChildStoppedError, wait_for_cancelled
from kinetiq_blender.jobs.pool import Workers
from kinetiq_blender.jobs.server import Server
from kinetiq_blender.jobs.steps import complete

ENDLESS = """
import pathlib, time
from kinetiq_blender.jobs.worker import report
try:
    while True:
        report(0.5, "Halfway")
        time.sleep(0.01)
finally:
    pathlib.Path(mark).touch()
"""


def test_calls_run_side_by_side_and_a_worker_is_used_again():
    with closing(Workers(OWN_PYTHON, module="os")) as workers:
        calls = [workers.run("", os.getpid) for _ in range(2)]
        assert all(next(call).is_waiting for call in calls)
        pids = set(map(complete, calls)) - {os.getpid()}
        assert len(pids) == 2 and complete(workers.run("", "getpid")) in pids


@pytest.mark.parametrize("grace_s", [0, 600])
def test_a_cancelled_call_cleans_up_only_if_it_has_the_time(tmp_path, grace_s):
    before, child = set(psutil.Process().children()), Child([*OWN_PYTHON, "os"], grace_s=grace_s)
    call = child.call("Starting", exec, ENDLESS, {"mark": str(tmp_path / "mark")})
    eventually(lambda: next(call) == ("Halfway", 0.5, True))
    call.close()
    wait_for_cancelled()
    assert (tmp_path / "mark").exists() == bool(grace_s)
    assert set(psutil.Process().children()) <= before


def test_a_call_that_takes_too_long_ends_its_child():
    child = Child([*OWN_PYTHON, "os"])
    with pytest.raises(ChildStoppedError, match="took over"):
        complete(child.call("", time.sleep, 600, timeout_s=0.01))
    assert not child.is_alive


def test_a_busy_child_exits_with_its_parent_and_leaves_no_file(tmp_path):
    script = (
        "import time; from kinetiq_blender.jobs.child import *\n"
        "call = Child([*OWN_PYTHON, 'os']).call('', time.sleep, 600); next(call); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        parent.stdout.readline()
        (child,) = psutil.Process(parent.pid).children()
        assert list(tmp_path.iterdir())
        parent.kill()
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert not list(tmp_path.iterdir())


def test_a_server_outlives_a_cancelled_call_but_not_its_settings(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pid, before = "__import__('os').getpid()", set(psutil.Process().children())
    with closing(Server([*OWN_PYTHON, "builtins"], "calculator")) as server:
        next(call := server.call("eval", pid))
        call.close()
        (child,) = set(psutil.Process().children()) - before
        assert complete(server.call("eval", pid)) == child.pid
        assert complete(server.call("eval", f"{pid} + 0")) != child.pid
        with pytest.raises(KinetiqError, match=r"calculator stopped \(3\)"):
            complete(server.call("exec", "import os; print(3, flush=True); os._exit(1)"))
    assert not list(tmp_path.iterdir())
