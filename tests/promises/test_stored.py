"""Files as a release wrote them. They are never made again. The corpus is opened by the tests of ingesting."""

from pathlib import Path

import numpy as np
import pytest
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment

from benchmarks.styles import learning
from kinetiq_blender.rigs.bone_map import BoneMap
from kinetiq_blender.styles.styling import NEUTRAL, Styling

VERSION_1 = Path(__file__).parent / "version_1"


def test_a_model_generates_and_its_style_applies():
    generator = Generator(VERSION_1 / "model.safetensors", style_folders=[VERSION_1 / "styles"])
    plain, styled = (
        generator.generate(Request((Segment("a person walks", 60, styling=styling),), steps=2))[0]
        for styling in (NEUTRAL, Styling((("mine", 1.0),)))
    )
    assert [header.name for header in generator.styles().styles] == ["mine"]
    assert plain.frames == 60 and not np.allclose(plain.rotations, styled.rotations, atol=1e-3)


def test_a_style_for_that_releases_weights_fits_the_bundled_ones():
    catalogue = Generator(style_folders=[learning.STORED]).styles()
    assert learning.NAME in [header.name for header in catalogue.styles] and not catalogue.unusable


@pytest.mark.shared
def test_that_style_is_still_recognised_as_its_performer(shared):
    assert learning.recognised_from(learning.STORED, weight=0) <= 20
    assert learning.recognised_from(learning.STORED) >= 80


def test_a_bone_map_opens_whole():
    assert BoneMap.read(VERSION_1 / "bone_map.json") == BoneMap(
        bones={"hips": "DEF-pelvis", "leftHand": "DEF-hand.L"},
        fk={"leftHand": "hand_fk.L"},
        ik={"leftHand": "hand_ik.L"},
        adjustments={"leftHand": (0.0, 15.0, -30.0)},
    )
