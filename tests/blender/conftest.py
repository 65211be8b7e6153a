"""Tests on the `bpy` module. Each starts from an empty scene at 30 fps."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from kinetiq_backend.server.app import build_app
from support.servers import HeldSource, running

ROOT = Path(__file__).resolve().parents[2]
PROFILE = Path(tempfile.mkdtemp(prefix="kinetiq-blender-"))
atexit.register(shutil.rmtree, PROFILE, ignore_errors=True)
os.environ["BLENDER_USER_RESOURCES"] = str(PROFILE)  # read when bpy is imported

import bpy  # noqa: E402

from kinetiq_blender.blender.rig.build import add_mannequin  # noqa: E402


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30


@pytest.fixture(scope="session")
def extension():
    """The repository, enabled as an extension. Its engine is a second copy, with a KinetiqError of its own."""
    folder = PROFILE / "repository"
    folder.mkdir()
    (folder / "kinetiq").symlink_to(ROOT, target_is_directory=True)
    bpy.context.preferences.extensions.repos.new(name="Tests", module="kinetiq_tests", custom_directory=str(folder))
    module = "bl_ext.kinetiq_tests.kinetiq"
    bpy.ops.preferences.addon_enable(module=module)
    yield sys.modules[module]
    bpy.ops.preferences.addon_disable(module=module)


@pytest.fixture
def preferences(extension):
    settings = bpy.context.preferences.addons[extension.__name__].preferences
    yield settings
    settings.backend, settings.url, settings.token, settings.model = "LOCAL", "", "", ""


@pytest.fixture
def remote(preferences):
    """The source behind a server that the preferences name."""
    source = HeldSource()
    with running(build_app(source, "sesame")) as url:
        preferences.backend, preferences.url, preferences.token = "REMOTE", url, "sesame"
        yield source


@pytest.fixture
def mannequin_rig():
    """The mannequin's armature, active and at the origin."""
    return add_mannequin(bpy.context)


def leave_at_once(session):
    shutil.rmtree(PROFILE, ignore_errors=True)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(session.exitstatus)


@pytest.fixture(scope="session", autouse=True)
def prompt_exit(request):
    """The `bpy` module hangs while Python shuts down if anything still holds it, as a generated Rigify rig does."""
    atexit.register(leave_at_once, request.session)


@pytest.fixture(scope="session")
def rigify_file():
    """A generated Rigify human named "rig", beside its "metarig"."""
    path = PROFILE / "rigify.blend"
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.context.scene.render.fps = 30
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


@pytest.fixture
def rigify_rig(rigify_file):
    bpy.ops.wm.open_mainfile(filepath=str(rigify_file), use_scripts=False)
    bpy.context.view_layer.objects.active = bpy.data.objects["rig"]
    return bpy.data.objects["rig"]
