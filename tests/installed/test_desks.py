"""The installed extension on desks that are not a developer's. The profile's own path is not ASCII."""

import importlib
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import bpy
import pytest

EXTENSION = "bl_ext.user_default.kinetiq"
FOLDER = Path(sys.modules[EXTENSION].__file__).parent
TIMEOUT_S = 600
NEIGHBOUR = """
schema_version = "1.0.0"
id = "neighbour"
version = "1.0.0"
name = "Neighbour"
tagline = "Bundles other versions of the same libraries"
maintainer = "Tests"
type = "add-on"
blender_version_min = "4.2.0"
license = ["SPDX:GPL-3.0-or-later"]
"""
# Blender keeps the newest of each, so the first three would break Kinetiq, and Kinetiq's would replace the last.
NEIGHBOURS_WHEELS = {"onnxruntime": "99.0", "pydantic_core": "99.0", "ufbx": "99.0", "tokenizers": "0.1"}
AS_A_USER = """
import bpy, os, sys
bpy.ops.preferences.addon_enable(module="bl_ext.system.kinetiq")
folder = os.path.dirname(sys.modules["bl_ext.system.kinetiq"].__file__)
assert os.geteuid() != 0 and not os.access(folder, os.W_OK)
bpy.context.preferences.addons["bl_ext.system.kinetiq"].preferences.token = "sesame"
assert bpy.context.preferences.addons["bl_ext.system.kinetiq"].preferences.token == "sesame"
bpy.ops.kinetiq.add_mannequin()
bpy.ops.kinetiq.generate(prompt="a person walks forward", seconds=1)
bpy.ops.kinetiq.export_motion(filepath=os.path.expanduser("~/歩く.glb"))
"""


def engine(name):
    return importlib.import_module(f"{EXTENSION}.kinetiq_blender.blender.{name}")


def write_neighbour(path):
    wheels = {name: f"wheels/{name}-{version}-py3-none-any.whl" for name, version in NEIGHBOURS_WHEELS.items()}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("blender_manifest.toml", f"{NEIGHBOUR}wheels = {[f'./{each}' for each in wheels.values()]}")
        archive.writestr("__init__.py", "import tokenizers\ndef register(): pass\ndef unregister(): pass\n")
        for name, version in NEIGHBOURS_WHEELS.items():
            with archive.open(wheels[name], "w") as file, zipfile.ZipFile(file, "w") as wheel:
                wheel.writestr(f"{name}/__init__.py", f"__version__ = '{version}'")
                wheel.writestr(f"{name}-{version}.dist-info/RECORD", f"{name}/__init__.py,,\n")


def test_kinetiq_and_an_extension_with_the_same_wheels_leave_each_other_alone(tmp_path):
    write_neighbour(tmp_path / "neighbour.zip")
    repository = {"repo_directory": str(FOLDER.parent)}
    bpy.ops.extensions.package_install_files(
        filepath=str(tmp_path / "neighbour.zip"), repo="user_default", enable_on_install=True
    )
    try:
        assert sys.modules["bl_ext.user_default.neighbour"].tokenizers.__version__ == "0.1"
        engine("session.processes").close()  # so that the backend starts anew
        assert bpy.ops.kinetiq.test_connection() == {"FINISHED"}
    finally:
        bpy.ops.extensions.package_uninstall(pkg_id="neighbour", **repository)


def test_an_ordinary_user_generates_from_a_read_only_folder(tmp_path):
    # Root may write anywhere, so it takes another identity, in which it has no such privilege.
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    if as_user and not (shutil.which("unshare") and subprocess.run([*as_user, "true"]).returncode == 0):
        pytest.skip("needs an ordinary user, or unshare to become one")
    share, home = tmp_path / "Übergabe", tmp_path / "Zoë"
    shutil.copytree(FOLDER, share / "system" / "kinetiq", ignore=shutil.ignore_patterns("__pycache__"))
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("BLENDER_", "XDG_"))}
    environment |= {"HOME": str(home), "BLENDER_SYSTEM_EXTENSIONS": str(share), "LC_ALL": "C"}
    command = [*as_user, bpy.app.binary_path, "--background", "--python-exit-code", "1", "--python"]
    (tmp_path / "work.py").write_text(AS_A_USER, encoding="utf-8")
    subprocess.run(["chmod", "-R", "a-w", share], check=True)
    try:
        run = subprocess.run([*command, tmp_path / "work.py"], env=environment, capture_output=True, timeout=TIMEOUT_S)
    finally:
        subprocess.run(["chmod", "-R", "u+w", share], check=True)
        shutil.rmtree(share)
    assert run.returncode == 0, (run.stdout + run.stderr).decode(errors="replace")
    assert (home / "歩く.glb").is_file()
    assert not list(home.rglob("*onnxruntime*")), "ONNX Runtime's telemetry has started"


def test_a_server_elsewhere_is_chosen_only_while_blender_may_go_online():
    backend, system = engine("session.backend"), bpy.context.preferences.system
    preferences = backend.preferences(bpy.context)
    preferences.backend, preferences.url = "REMOTE", "https://studio.invalid"
    try:
        system.use_online_access = True
        assert backend.chosen_backend(bpy.context).url == preferences.url  # only decides, and calls nobody
        system.use_online_access = False
        with pytest.raises(backend.KinetiqError, match="Allow Online Access"):
            backend.chosen_backend(bpy.context)
    finally:
        system.use_online_access, preferences.backend, preferences.url = False, "LOCAL", ""
