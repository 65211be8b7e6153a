"""The child processes, for real."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest
import requests
from kinetiq_backend import bootstrap
from kinetiq_backend.server.app import build_app
from support.servers import HeldSource, closed_address, eventually, running, swaying_clip, walking
from support.styles import write_style

from kinetiq_blender.constraints.request import Prompt
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.jobs.child import wait_for_cancelled
from kinetiq_blender.jobs.steps import complete
from kinetiq_blender.protocol.local_backend import BACKEND_MODULE, CLIENT_MODULE, Link, Local, Remote
from kinetiq_blender.styles.catalogue import FOLDER_VARIABLE
from kinetiq_blender.styles.styling import Styling

COMMAND = [sys.executable, "-I", bootstrap.__file__, "--"]


@pytest.fixture
def link():
    before = set(psutil.Process().children())
    link = Link(COMMAND)
    yield link
    link.close()
    wait_for_cancelled()
    assert set(psutil.Process().children()) <= before


def newest_child(module):
    children = (child for child in psutil.Process().children() if not is_gone(child) and module in child.cmdline())
    return max(children, key=lambda child: child.create_time())


def is_gone(process):
    try:
        # It shows as a zombie when its main thread ends, but its parent learns of that only after the last one.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


def test_the_local_backend_is_private_and_restarts_after_dying(link):
    first = complete(link.generate(Local(), walking(1, 5)))
    backend = newest_child(BACKEND_MODULE)
    (listener,) = [each.laddr for each in backend.net_connections() if each.status == psutil.CONN_LISTEN]
    assert listener.ip == "127.0.0.1"
    assert requests.get(f"http://127.0.0.1:{listener.port}/capabilities", proxies={"http": ""}).status_code == 401
    assert backend.cmdline()[1:] == [*COMMAND[1:], BACKEND_MODULE]

    call = link.generate(Local(), walking(45, 5))
    eventually(lambda: next(call).share > 0)
    backend.kill()
    with pytest.raises(KinetiqError, match="local backend stopped"):
        complete(call)
    assert np.array_equal(complete(link.generate(Local(), walking(1, 5)))[0].rotations, first[0].rotations)


def test_the_local_backend_offers_the_users_styles_and_new_ones_at_once(link, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(write_style(tmp_path / "user", "mine").parent))
    local = Local(styles=(str(tmp_path / "studio"),))
    assert {"mine", "ours"} & complete(link.model(local)).styles.keys() == {"mine"}
    write_style(tmp_path / "studio", "ours")
    prompts = tuple(Prompt("a person waves", 15, styling=Styling(((name, 1),))) for name in ("mine", "ours"))
    assert complete(link.generate(local, replace(walking(), prompts=prompts, steps=2)))[0].frames == 30


def test_the_children_exit_when_their_parent_is_killed():
    script = (
        "from kinetiq_blender.protocol.local_backend import Link, Local\n"
        "from kinetiq_blender.jobs.steps import complete\n"
        f"link = Link({COMMAND!r}); complete(link.model(Local())); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(children) == 2
    eventually(lambda: all(map(is_gone, children)))


def test_missing_weights_are_explained(link, tmp_path):
    with pytest.raises(KinetiqError, match=r"no model at .*absent"):
        complete(link.model(Local(str(tmp_path / "absent"))))


def test_a_backend_that_cannot_start_is_quoted():
    link = Link([sys.executable, "-c", "import a_missing_wheel"])
    with pytest.raises(KinetiqError, match="a_missing_wheel"):
        complete(link.model(Local()))
    link.close()


def test_after_cancelling_only_the_second_result_arrives(link):
    source = HeldSource()
    source.go.clear()
    with running(build_app(source)) as url:
        first = link.generate(Remote(url), walking(1, 1))
        eventually(lambda: next(first).share > 0)
        first.close()
        second = link.generate(Remote(url), walking(1, 2))
        next(second)
        eventually(lambda: source.cancelled)
        source.go.set()
        assert np.allclose(complete(second)[0].rotations, swaying_clip(30, 2).rotations, atol=1e-6)


def test_a_dead_client_is_replaced_and_an_absent_server_explained(link):
    for _ in range(2):
        with pytest.raises(KinetiqError, match="cannot be reached"):
            complete(link.model(Remote(closed_address())))
        client = newest_child(CLIENT_MODULE)
        client.kill()
        eventually(lambda client=client: is_gone(client))
