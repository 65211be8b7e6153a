"""The characters on which written files are checked."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from kinetiq_backend import fbx

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.body.platforms import SKELETONS, platform_character
from kinetiq_blender.formats import registry
from kinetiq_blender.formats.gltf.reader import read_character

from .files import AWKWARD_ARMS, arm_document

_FOLDER = Path(__file__).resolve().parents[3] / "shared" / "samples" / "characters"

_WITH_BODIES = ("ue4", "r15")  # all wear the mannequin, so one for each up axis will do

SAMPLES = [
    path.relative_to(_FOLDER).as_posix()
    for path in sorted(_FOLDER.rglob("*"))
    if path.suffix in (".fbx", ".glb", ".gltf", ".vrm")
]
WITHOUT_SAMPLES = ["mannequin", "two roots", *SKELETONS, *AWKWARD_ARMS]
CAST = [*WITHOUT_SAMPLES, *(pytest.param(name, marks=pytest.mark.shared) for name in SAMPLES)]


@cache
def cast(name):
    if name in SAMPLES:
        registry.use_fbx_reader(fbx.READER)
        return registry.read_character(_FOLDER / name)
    if name in SKELETONS:
        return platform_character(name) if name in _WITH_BODIES else replace(platform_character(name), body=None)
    if name in AWKWARD_ARMS:
        return read_character(arm_document(**AWKWARD_ARMS[name]).to_glb())
    if name == "two roots":
        skeleton = mannequin().skeleton
        loose = skeleton.roles["leftFoot"]
        return Character(replace(skeleton, parents=(*skeleton.parents[:loose], -1, *skeleton.parents[loose + 1 :])))
    return mannequin()
