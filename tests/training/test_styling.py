from dataclasses import replace

import numpy as np
import pytest
import torch
from kinetiq_backend.cli import main
from kinetiq_backend.generator.denoiser import Denoiser
from kinetiq_backend.generator.features import FEATURES, HINTS, encode, joint_positions, pose_of
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.lora import merged
from kinetiq_backend.generator.prompt.text_encoder import WORD_WIDTH
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.generator.weights import read_weights
from kinetiq_backend.training.export import to_network
from kinetiq_backend.training.lora.layers import Adapted
from kinetiq_backend.training.lora.run import StyleRun, train_style
from kinetiq_backend.training.lora.shipped import shipped_styles, usable_entries
from kinetiq_backend.training.lora.style_augment import Stance, StyleAugmenter
from support.corpora import write_corpus

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD
from kinetiq_blender.styles.header import read_header
from kinetiq_blender.styles.styling import Styling

AT = SKELETON.roles


@pytest.fixture(scope="module")
def generator():
    return Generator()


def take(generator, prompt, frames=80, **styling):
    segment = Segment(f"a person {prompt}", frames, styling=Styling(tuple(styling.items())))
    return generator.generate(Request((segment,), steps=4))[0]


def with_arms_out(clip):
    rotations = clip.rotations.copy()
    rotations[:, [AT[side + part] for side in ("left", "right") for part in ("UpperArm", "LowerArm")]] = quat.identity()
    return replace(clip, rotations=rotations)


@pytest.fixture(scope="module")
def clips(generator, tmp_path_factory):
    walk = with_arms_out(take(generator, "walks forward", 330))
    return write_corpus(tmp_path_factory.mktemp("clips"), [(walk, {})])


def spread_of_hands(features):
    return np.ptp(joint_positions(features)[:, [AT["leftHand"], AT["rightHand"]], 0], axis=1).mean()


def test_augmenting_lends_idle_arms_and_leaves_busy_ones_and_the_feet(generator):
    walk, raising = (take(generator, prompt) for prompt in ("walks forward", "raises their right hand"))
    raising, augmenter = encode(raising), StyleAugmenter([encode(walk)])
    augmented = augmenter.augmented(raising, encode(with_arms_out(walk)), True, np.ones(80))
    before, after = joint_positions(raising), joint_positions(augmented)
    moved = np.linalg.norm(after - before, axis=-1).mean(axis=0)
    assert moved[AT["leftHand"]] > 0.5 and moved[AT["rightHand"]] < 0.2 and moved[AT["leftFoot"]] < 0.02


def turned(clip, angles):
    """Each named joint, about the forward axis."""
    rotations = clip.rotations.copy()
    for role, angle in angles.items():
        rotations[:, AT[role]] = quat.multiply(quat.from_axis_angle(FORWARD, angle), rotations[:, AT[role]])
    return replace(clip, rotations=rotations)


def test_augmenting_lends_a_wide_stance_and_keeps_the_feet_on_the_floor(generator):
    standing = take(generator, "stands")
    plain, wide = encode(standing), encode(turned(standing, {"leftUpperLeg": 0.17, "rightUpperLeg": -0.17}))
    augmented = StyleAugmenter([plain]).augmented(plain, wide, False, np.ones(80))
    before, lent, after = (Stance.of(pose_of(each)).width_m for each in (plain, wide, augmented))
    assert lent > before + 0.2 and after == pytest.approx(lent, abs=0.03)
    assert np.abs(joint_positions(augmented - plain)[:, [AT["leftFoot"], AT["rightFoot"]], 1]).max() < 0.01


def test_augmenting_lends_a_sway_that_is_not_in_step(generator):
    walk, sway = take(generator, "walks forward"), 0.3 * np.sin(np.linspace(0, 2 * np.pi, 80))
    plain, swaying = encode(walk), encode(turned(walk, {"spine": sway}))
    augmented = StyleAugmenter([plain]).augmented(plain, swaying, True, np.ones(80))
    lent, gained = (joint_positions(each - plain)[:, AT["head"], 0] for each in (swaying, augmented))
    assert gained @ lent > 0.6 * lent @ lent


def test_a_merged_adapter_gives_what_torch_trained():
    torch.manual_seed(0)
    weights = read_weights()
    adapted = Adapted(to_network(weights))
    for parameter in adapted.parameters():
        parameter.detach().normal_(0, 0.03)
    inputs = {
        "noisy": torch.randn(1, 16, FEATURES),
        "level": torch.tensor([0.7]),
        "frames": torch.tensor([16.0]),
        "hints": torch.zeros(1, 16, HINTS),
        "known": torch.zeros(1, 16, HINTS),
        "words": torch.randn(1, 3, WORD_WIDTH),
        "real_words": torch.ones(1, 3, dtype=torch.bool),
    }
    trained = adapted.network(**inputs).detach().numpy()
    with adapted.switched_off():
        assert np.abs(adapted.network(**inputs).numpy() - trained).max() > 0.1
    denoiser = Denoiser(replace(weights, parameters=merged(weights.parameters, [(adapted.adapter(), 1.0)])))
    np.testing.assert_allclose(denoiser(**{name: each.numpy() for name, each in inputs.items()}), trained, atol=2e-3)


def test_an_interrupted_run_keeps_the_old_style_and_resumes_to_one_that_shows(generator, clips, tmp_path):
    run = StyleRun(clips, "Wings", tmp_path / "wings.safetensors", steps=1)
    train_style(run, lambda *_: None)
    old = run.output.read_bytes()

    def interrupt(share, _):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_style(replace(run, steps=20), interrupt)
    assert run.output.read_bytes() == old
    assert train_style(replace(run, steps=20), lambda *_: None) == ["Resumed from step 6."]
    assert list(tmp_path.iterdir()) == [run.output] and read_header(run.output).record["steps"] == 20
    plain, styled = (
        take(generator, "walks forward"),
        take(Generator(style_folders=[tmp_path]), "walks forward", wings=1),
    )
    assert spread_of_hands(encode(styled)) > spread_of_hands(encode(plain)) + 0.3


def test_too_little_motion_is_refused_with_how_much_is_needed(generator, tmp_path, capsys):
    folder = write_corpus(tmp_path / "clips", [(take(generator, "walks forward"), {})])
    assert main(["style", "train", str(folder), "--name", "brief", "-o", str(tmp_path / "brief.safetensors")]) == 2
    assert "2.7 s of usable motion, and a style needs 10 s" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [folder]


def test_a_file_that_is_no_style_is_not_written_over(clips, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"someone's weights")
    with pytest.raises(KinetiqError, match="exists, and is no sound style"):
        train_style(StyleRun(clips, "mine", tmp_path / "model.safetensors"), lambda *_: None)


def test_the_bundled_styles_cannot_be_rebuilt_from_another_corpus(clips, tmp_path, capsys):
    assert main(["style", "rebuild", str(clips), "-o", str(tmp_path)]) == 2
    assert "lacks the clips for 'casual'" in capsys.readouterr().err


@pytest.mark.shared
def test_every_bundled_style_finds_its_clips_and_none_is_of_the_held_out_performer(shared):
    entries = usable_entries(shared / "corpus")
    for style in shipped_styles().values():
        assert all(group and not any(entry.is_held_out for entry in group) for group in style.groups(entries))
