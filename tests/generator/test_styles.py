import json
import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from kinetiq_backend.generator import lora
from kinetiq_backend.generator.features import encode, joint_positions
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.generator.weights import BUNDLED, read_weights, to_bytes
from support.styles import CHANGED, write_style

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.rigs.placement import place
from kinetiq_blender.styles.catalogue import Catalogue
from kinetiq_blender.styles.header import fingerprint, lineage, read_header
from kinetiq_blender.styles.styling import NEUTRAL, Styling

WALK = "a person walks forward"
HANDS = [SKELETON.roles["leftHand"], SKELETON.roles["rightHand"]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("styles")


@pytest.fixture(scope="module")
def generator(folder):
    return Generator(style_folders=[folder])


def style(gender=0.0, **weights):
    return Styling(tuple(weights.items()), gender)


def take(generator, styling=NEUTRAL, prompt=WALK, frames=90, **settings):
    return generator.generate(Request((Segment(prompt, frames, styling=styling),), **settings))[0]


def hand_heights(clip):
    return world_positions(clip)[:, HANDS, 1]


def test_the_bundled_styles_fit_the_bundled_model_and_are_small():
    catalogue = Catalogue([lora.BUNDLED], lineage(BUNDLED))
    assert not catalogue.unusable, "Run `make styles`"
    assert {"casual", "combat", "dance", "injured", "romance"} <= {header.name for header in catalogue.styles}
    assert catalogue.offers_gender
    assert all(path.stat().st_size < 1e6 for path in lora.BUNDLED.iterdir())


def test_weight_zero_is_the_base_model_exactly_even_after_a_style(generator):
    plain = take(generator, steps=3)
    assert not np.allclose(take(generator, style(combat=1), steps=3).rotations, plain.rotations, atol=0.05)
    np.testing.assert_array_equal(take(generator, style(0, combat=0), steps=3).rotations, plain.rotations)


def test_the_guard_comes_up_with_the_weight_and_the_walk_goes_on(generator):
    takes = [take(generator, style(combat=weight)) for weight in (0, 0.5, 1)]
    heights = [hand_heights(each).mean() - each.root[:, 1].mean() for each in takes]  # since the hips sink
    assert heights[0] < heights[1] < heights[2] > heights[0] + 0.2
    assert all(each.root[-1, 2] > 2 for each in takes)


def test_a_mix_is_the_sum_of_its_styles():
    random = np.random.default_rng(0)
    one, two = (lora.Factors(random.normal(size=(4, 2)), random.normal(size=(2, 3))) for _ in range(2))
    base = {"changed": np.ones((4, 3), np.float16), "kept": np.ones(2)}
    mixed = lora.merged(base, [({"changed": one}, 0.5), ({"changed": two}, 1.5)])
    np.testing.assert_allclose(mixed["changed"], 1 + 0.5 * one.up @ one.down + 1.5 * two.up @ two.down)
    assert (base["changed"] == 1).all() and mixed["kept"] is base["kept"]


def test_each_prompt_of_a_sequence_has_its_own_style(generator):
    clip = generator.generate(Request((Segment(WALK, 60), Segment(WALK, 90, styling=style(combat=1)))))[0]
    heights = hand_heights(clip).mean(axis=1)
    assert heights[100:].mean() > heights[:45].mean() + 0.2
    assert np.abs(np.diff(heights)).max() < 0.06


def test_restyling_changes_the_manner_and_keeps_path_and_timing(generator):
    original = place(take(generator, prompt="a person walks in a circle", frames=200), (3.0, -2.0, 1.0))
    restyled = take(generator, style(combat=1), "", 200, original=original)
    feet = [SKELETON.roles["leftFoot"], SKELETON.roles["rightFoot"]]
    moved = length((world_positions(restyled) - world_positions(original))[..., ::2])
    assert hand_heights(restyled).mean() > hand_heights(original).mean() + 0.2
    strides = joint_positions(encode(restyled) - encode(original))[:, feet, 2]  # sideways, the stance widens
    assert moved[:, 0].max() < 0.06 and np.abs(strides).mean() < 0.1
    assert take(generator, NEUTRAL, "", 200, original=original) is original


def test_a_new_file_is_found_at_once_and_wins_over_a_bundled_one(generator, folder):
    bundled = take(generator, style(dance=1), steps=2)
    path = write_style(folder, "dance")
    assert not np.allclose(take(generator, style(dance=1), steps=2).rotations, bundled.rotations, atol=0.01)
    path.unlink()


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


def one_bit_flipped(path):
    content = bytearray(path.read_bytes())
    content[-10] ^= 1
    path.write_bytes(content)


def of_another_shape(path):
    factors = lora.Factors(np.ones((3, 2)), np.ones((2, 3)))
    path.write_bytes(lora.to_bytes({CHANGED: factors}, "mine", "", fingerprint(BUNDLED), {}))


def from_the_future(path):
    path.write_bytes(path.read_bytes().replace(json.dumps('"version": 1')[1:-1].encode(), rb"\"version\": 2"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (cut_short, "mine.safetensors is damaged"),
        (one_bit_flipped, "mine.safetensors is damaged"),
        (of_another_shape, "mine.safetensors is damaged"),
        (lambda path: path.write_bytes(b""), "mine.safetensors is damaged"),
        (lambda path: shutil.copy(BUNDLED, path), "too large for a style"),
        (from_the_future, "newer Kinetiq"),
        (lambda path: write_style(path.parent, "mine", base="0" * 64), "trained for another model"),
        (lambda path: path.unlink(), "no style 'mine'. Choose from .*casual, combat, dance"),
    ],
)
def test_a_style_that_cannot_be_used_says_why(generator, folder, spoil, message):
    path = write_style(folder, "mine", seed=7)
    spoil(path)
    with pytest.raises(KinetiqError, match=message):
        take(generator, style(mine=1), steps=1)
    path.unlink(missing_ok=True)


def test_a_style_fits_the_models_that_were_fine_tuned_from_its_own_and_not_the_other_way(tmp_path):
    models = [BUNDLED, tmp_path / "child.safetensors", tmp_path / "grandchild.safetensors"]
    for start, path in pairwise(models):
        weights = read_weights(start)
        record = {"start_sha256": fingerprint(start), "earlier_training": weights.record}
        path.write_bytes(to_bytes(replace(weights, record=record)))
    folder = write_style(tmp_path / "styles", "old").parent
    write_style(folder, "new", model=models[2])
    assert [each.name for each in Catalogue([folder], lineage(models[2])).styles] == ["new", "old"]
    assert list(Catalogue([folder], lineage(models[1])).unusable) == ["new"]


def test_a_style_keeps_its_name_when_its_file_is_renamed(tmp_path):
    path = write_style(tmp_path, "mine").rename(tmp_path / "mine (1).SAFETENSORS")
    (tmp_path / "._mine.safetensors").write_bytes(b"what macOS leaves")
    catalogue = Catalogue([tmp_path, tmp_path / "absent"], lineage(BUNDLED))
    assert catalogue.find("mine") == read_header(path) and not catalogue.unusable


@pytest.mark.parametrize(
    ("styling", "message"),
    [
        ({"styles": (("combat", 2),)}, "0 to 1.5"),
        ({"styles": (("combat", float("nan")),)}, "0 to 1.5"),
        ({"styles": (("combat", 1), ("Combat", 0.5))}, "named twice"),
        ({"styles": (("../combat", 1),)}, "cannot name a style"),
        ({"styles": (("feminine", 1),)}, "Set the gender"),
        ({"gender": 1.1}, "from -1"),
    ],
)
def test_a_styling_out_of_range_is_refused(styling, message):
    with pytest.raises(KinetiqError, match=message):
        replace(NEUTRAL, **styling)
