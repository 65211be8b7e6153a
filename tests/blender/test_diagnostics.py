"""Copy Diagnostics, which prints where there is no clipboard."""

import tomllib
from pathlib import Path

import bpy
import pytest

from kinetiq_blender.errors import KinetiqError


@pytest.fixture
def copied(extension, capsys):
    def copy():
        capsys.readouterr()
        assert bpy.ops.kinetiq.copy_diagnostics() == {"FINISHED"}
        text = capsys.readouterr().out
        assert "Unknown:" not in text
        return text

    return copy


def test_it_has_the_versions_the_backend_and_the_bone_map(extension, copied, mannequin_rig):
    manifest = tomllib.loads(Path(extension.__file__).with_name("blender_manifest.toml").read_text())
    bpy.ops.kinetiq.test_connection()
    text = copied()
    assert f"Kinetiq {manifest['version']}" in text
    assert f"Blender {bpy.app.version_string}" in text
    assert "Local, running" in text
    assert "Bundled weights" in text
    assert f"hips: {mannequin_rig.pose.bones[0].name}" in text


def test_it_has_the_last_errors_but_no_token_address_prompt_or_folder(
    copied, remote, preferences, mannequin_rig, tmp_path
):
    remote.failure = KinetiqError("Out of order for the hero dies with sesame")
    with pytest.raises(RuntimeError, match="the hero dies"):
        bpy.ops.kinetiq.generate(prompt="the hero dies", seconds=1)
    with pytest.raises(RuntimeError):
        bpy.ops.kinetiq.import_motion(filepath=str(tmp_path / "sequel" / "absent.bvh"))
    url, preferences.token = preferences.url, "sesame"
    text = copied()
    assert all(words in text for words in ("Out of order", "No such file", "Token set", "operators/generate.py"))
    assert not [secret for secret in ("sesame", "hero", "sequel", url.partition("//")[2]) if secret in text]
