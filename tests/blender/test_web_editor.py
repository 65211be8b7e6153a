"""Open in Web Editor."""

import threading
import webbrowser

import bpy
import numpy as np
import psutil
import pytest
from playwright.sync_api import sync_playwright
from support.editing import clip_in, file_of, track
from support.strides import strides

from benchmarks.browsing import SMALL, Editor, launch


@pytest.fixture
def opened(extension, monkeypatch):
    """The addresses that would have gone to the user's browser."""
    urls = []
    monkeypatch.setattr(webbrowser, "open", lambda url: urls.append(url) or True)
    yield urls
    extension.kinetiq_blender.blender.session.processes.web_editor.close()


def servers():
    return [child for child in psutil.Process().children() if "kinetiq_backend.editor.local" in child.cmdline()]


def test_the_active_action_and_character_open_in_the_page(opened, tmp_path):
    walk = strides(1.0)
    (tmp_path / "walk.bvh").write_bytes(file_of(walk))
    bpy.ops.kinetiq.import_motion(filepath=str(tmp_path / "walk.bvh"))
    rig = bpy.context.object
    rig.animation_data.action.name = "Walk & <wave> #1"
    threads = threading.active_count()
    for _ in range(2):
        assert bpy.ops.kinetiq.open_web_editor() == {"FINISHED"}
    assert (threading.active_count(), len(servers()), len(set(opened))) == (threads, 1, 2)

    with sync_playwright() as playwright, launch(playwright) as browser:
        editor = Editor(browser.new_page(viewport=SMALL, reduced_motion="reduce")).visit(opened[-1])
        editor.button("Walk & <wave> #1").wait_for()
        clip = clip_in(editor.settle().download())
        assert editor.button("Generate").is_enabled()
    assert set(clip.skeleton.names) == set(rig.pose.bones.keys())
    assert np.abs(track(clip, "leftHand") - track(walk, "leftHand")).max() < 0.02


def test_it_needs_a_character(opened):
    with pytest.raises(RuntimeError, match="armature"):
        bpy.ops.kinetiq.open_web_editor()
    assert not opened
    assert not servers()
