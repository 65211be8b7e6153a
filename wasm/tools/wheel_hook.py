"""Puts the web editor's site into the wheel, and builds it first if need be. pyproject.toml names this command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools.command.build_py import build_py

WASM = Path(__file__).resolve().parents[1]
SITE = WASM / "dist"


class BuildWithSite(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:  # the server finds wasm/dist itself
            return
        if not (SITE / "index.html").is_file() and not _build_site():
            self.warn("The web editor could not be built, and is left out. Run 'make editor' to see why.")
            return
        packed = Path(self.build_lib, "kinetiq_backend", "editor", "dist")
        shutil.rmtree(packed, ignore_errors=True)
        shutil.copytree(SITE, packed)


def _build_site() -> bool:
    """All else installs without Node.js."""
    if not (npm := shutil.which("npm")):
        return False
    # pip hides itself from a build through PYTHONPATH, and the site's build needs it to download numpy.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PYTHON"] = sys.executable
    commands = ([npm, "ci"], [npm, "run", "build"])
    return all(subprocess.run(command, cwd=WASM, env=environment).returncode == 0 for command in commands)
