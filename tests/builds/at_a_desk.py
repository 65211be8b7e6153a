"""Run in a real Blender by test_repository.py:  at_a_desk.py -- DAY FOLDER"""

import importlib
import json
import sys
import urllib.request
from pathlib import Path

import bpy

EXTENSION = "bl_ext.studio.kinetiq"
DAY, FOLDER = sys.argv[-2], Path(sys.argv[-1])


def engine(name):
    return importlib.import_module(f"{EXTENSION}.kinetiq_blender.{name}")


def preferences():
    return bpy.context.preferences.addons[EXTENSION].preferences


def refusal(operator, **arguments):
    try:
        operator(**arguments)
    except RuntimeError as error:
        return str(error)
    return ""


def adjustments(name):
    return dict(engine("blender.rig.bone_map").saved_map(bpy.data.objects[name]).adjustments)


def add_rig(name):
    """With no map of its own, as a studio's character has."""
    bpy.ops.kinetiq.add_mannequin()
    bpy.ops.kinetiq.clear_bone_map()
    bpy.context.object.name = name


def first():
    bpy.ops.wm.read_homefile(use_empty=True)
    add_rig("Corrected")
    bpy.context.scene.kinetiq_bone_map_view.adjustments_neck = (0, 0, 7)
    add_rig("Plain")
    assert adjustments("Plain") == {"head": (5, 0, 0)}

    assert "token" in refusal(bpy.ops.kinetiq.generate, prompt="a person walks", seconds=1)
    preferences().token, preferences().backend, preferences().model = "sesame", "LOCAL", "mine.safetensors"
    assert bpy.ops.kinetiq.generate(prompt="a person walks", seconds=1) == {"FINISHED"}

    sidebar = bpy.context.scene.kinetiq_export
    assert sidebar.preset == "game"
    sidebar.preset = "game"  # a default is not saved
    bpy.ops.kinetiq.export_motion(filepath=str(FOLDER / "scripted"), preset="game")
    bpy.ops.kinetiq.export_motion(filepath=str(FOLDER / "travelling.bvh"))
    assert "sets in_place" in refusal(
        bpy.ops.kinetiq.export_motion, filepath=str(FOLDER / "no.bvh"), preset="game", in_place=False
    )

    bpy.context.preferences.filepaths.use_file_compression = False
    bpy.ops.wm.save_userpref()
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "shot.blend"), compress=False)


def second():
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "shot.blend"))
    bpy.ops.kinetiq.test_connection()  # so that Kinetiq is in use when it is replaced
    bpy.ops.extensions.repo_sync_all()
    assert bpy.ops.extensions.package_upgrade_all() == {"FINISHED"}

    kept = preferences()
    assert (kept.token, kept.backend, kept.model, kept.url) == ("sesame", "LOCAL", "mine.safetensors", "")
    assert adjustments("Plain") == {"head": (9, 0, 0)}
    assert adjustments("Corrected") == {"head": (5, 0, 0), "neck": (0, 0, 7)}
    assert bpy.context.scene.kinetiq_export.preset == "", "another preset took the place of the one that is gone"
    assert bpy.ops.kinetiq.generate(prompt="a person runs", seconds=1) == {"FINISHED"}

    backend = engine("blender.session.backend").chosen_backend(bpy.context)
    page = engine("jobs.steps").complete(
        engine("blender.session.processes").web_editor.call("hand_over", backend, b"", "empty")
    )
    with urllib.request.urlopen(f"{page.partition('#')[0]}mmcp/capabilities") as answer:
        assert json.load(answer)["models"]


{"first": first, "second": second}[DAY]()
