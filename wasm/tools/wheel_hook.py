"""Puts the web editor's site into the wheel, and builds it first if need be. pyproject.toml names this command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools.command.build_py import build_py

WASM = Path(__file__).resolve().parents[1]
SITE = WASM / "dist"
SOURCES = (WASM / "src", WASM / "kinetiq_bridge", WASM.parent / "kinetiq_blender")


class BuildWithSite(build_py):
    def run(self) -> None:
        if self.editable_mode:  # the server finds wasm/dist itself
            super().run()
            return
        shutil.rmtree(self.build_lib, ignore_errors=True)  # or files deleted since the last build would be packed
        super().run()
        if not _is_current() and not _build_site():
            self.warn("The web editor is left out. It needs Node.js 20.19 or later; 'make editor' shows what failed.")
            return
        shutil.copytree(SITE, Path(self.build_lib, "kinetiq_backend", "editor", "dist"))


def _is_current() -> bool:
    """The site holds a copy of the engine, so one from before a checkout's last change will not do."""
    if not (page := SITE / "index.html").is_file():
        return False
    if (WASM.parent / "PKG-INFO").is_file():  # a source archive, which was packed with its site
        return True
    sources = (path for folder in SOURCES for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return all(path.stat().st_mtime <= page.stat().st_mtime for path in sources if path.is_file())


def _build_site() -> bool:
    """All else installs without Node.js."""
    if not (npm := shutil.which("npm")):
        return False
    # pip hides itself from a build through PYTHONPATH, and the site's build needs it to download numpy.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PYTHON"] = sys.executable
    commands = ([npm, "ci"], [npm, "run", "build"])
    return all(subprocess.run(command, cwd=WASM, env=environment).returncode == 0 for command in commands)
