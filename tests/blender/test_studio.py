"""A studio's settings at a desk. tests/builds/test_repository.py goes through a real build of them."""

import importlib
from dataclasses import replace

import bpy
import pytest
from support.studios import write_bone_map

from kinetiq_blender.blender.rig import bone_map
from kinetiq_blender.blender.rig.read import read_rig
from kinetiq_blender.blender.session import libraries, studio
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.rigs.bone_map import BoneMap


@pytest.fixture
def studio_maps(tmp_path, monkeypatch):
    bones = BoneMap.of(mannequin().skeleton).bones
    fewer = {role: name for role, name in bones.items() if role != "neck"}
    paths = [
        write_bone_map(tmp_path / "fewer.json", bones=fewer, adjustments={"head": (1, 0, 0)}),
        write_bone_map(tmp_path / "other.json", fk={"head": "Head Control"}, adjustments={"head": (2, 0, 0)}),
        write_bone_map(tmp_path / "whole.json", adjustments={"head": (3, 0, 0)}),
    ]
    monkeypatch.setattr(studio, "installed", lambda: studio.Studio(bone_maps=list(map(str, paths))))
    yield
    bone_map._studio_map.cache_clear()
    bone_map._studio_maps.cache_clear()


@pytest.mark.usefixtures("extension")
def test_a_rig_takes_the_fullest_studio_map_that_fits_unless_it_has_its_own(mannequin_rig, studio_maps):
    def nod():
        return read_rig(bpy.context, mannequin_rig, with_body=False).adjustments.get("head", [0])[0]

    bone_map.save_map(mannequin_rig, None)
    whole, bones = bone_map.saved_map(mannequin_rig), mannequin_rig.data.bones
    assert nod() == 3
    bone_map.save_map(mannequin_rig, replace(whole, adjustments={"head": (4, 0, 0)}))
    assert nod() == 4
    bone_map.save_map(mannequin_rig, None)
    bones[whole.bones["neck"]].name = "Throat"
    assert nod() == 1
    for bone in bones[:]:
        bone.name = f"hero:{bone.name}"
    assert nod() == 1
    bones[f"hero:{whole.bones['hips']}"].name = "Pelvis"
    assert nod() == 0


@pytest.mark.parametrize("address", ["https://me:sesame@studio.invalid", "studio.invalid/?token=sesame"])
def test_an_address_with_a_secret_is_not_kept_for_the_preferences_file(extension, preferences, address):
    preferences.url = address
    assert preferences.url == ""
    assert "as the token" in importlib.import_module(f"{extension.__name__}.operators.connection").LastTest.message


def test_a_python_that_the_zip_has_no_libraries_for_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(libraries, "ROOT", tmp_path)
    (tmp_path / "3.9").mkdir()
    with pytest.raises(KinetiqError, match=r"needs 3\.9"):
        libraries.check_python()
