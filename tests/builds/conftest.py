"""Tests of what is built, each in a real Blender or a virtual environment of its own."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_S = 1800


def _run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=TIMEOUT_S, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="session")
def run():
    """Runs a command, checks its exit status, and gives all that it printed."""
    return _run


@pytest.fixture
def profile(tmp_path):
    (tmp_path / "profile").mkdir()
    return tmp_path / "profile"


@pytest.fixture
def blender(profile):
    """Runs a real Blender with that profile."""
    program = _run(ROOT / ".ci" / "find-blender").strip()
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(profile), "KINETIQ_STYLES": str(profile / "styles")}

    def call(*arguments):
        output = _run(program, *arguments, env=environment)
        assert "Traceback" not in output, output
        return output

    return call
