import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from kinetiq_backend.cli import main
from kinetiq_backend.generator.features import CONTACTS, FEATURES, FOOT_VELOCITIES, PATH, POSITIONS, ROOT, encode
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.prompt.text_encoder import TextEncoder
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.generator.weights import read_weights, to_bytes
from kinetiq_backend.ingest.provenance import provenance_of
from kinetiq_backend.training.captions.labels import Label, label_of
from kinetiq_backend.training.captions.vocabulary import phrasebook_of
from kinetiq_backend.training.data import prepared
from kinetiq_backend.training.data.corpus import HELD_OUT_SUBJECT, Entry, read_clips, read_index, select
from kinetiq_backend.training.data.dataset import Dataset
from kinetiq_backend.training.data.examples import Example
from kinetiq_backend.training.data.masks import draw_known
from kinetiq_backend.training.data.posture import corrected
from kinetiq_backend.training.export import to_weights
from kinetiq_backend.training.network import Architecture, Network
from kinetiq_backend.training.trainer import Trainer, TrainingConfig, TrainingSchedule
from support.corpora import deliver, write_corpus
from support.files import stepping

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.refine.run import plant_feet

TINY = Architecture(width=32, layers=1, heads=2, hidden=64, patch=4, window_frames=48)
OWN_CAPTION = "a person glimbers past the guards"
WALK = stepping(SKELETON, 100)
# Clips that training must not see fly two metres up, where they would show in its data.
ALOFT = replace(WALK, root=WALK.root + np.array([0, 2, 0]))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    clips = [(WALK, {}), (WALK, {"split": "val"}), (WALK, {"description": "never paraphrased"})]
    unseen = [{"split": "test"}, {"subject": HELD_OUT_SUBJECT}, {"flags": ["bad_conversion"]}]
    return write_corpus(tmp_path_factory.mktemp("corpus"), clips + [(ALOFT, fields) for fields in unseen])


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = deliver(tmp_path_factory.mktemp("studio"), {"a.glb": 0, "a.csv": f"file,caption\na,{OWN_CAPTION}"})
    assert main(["ingest", str(folder), "-o", str(folder / "corpus"), "--source", "anna"]) == 0
    return folder / "corpus"


@pytest.fixture(scope="module")
def run(corpus, studio, tmp_path_factory):
    """The arguments of a finished five-step run, and its output."""
    folder, weights = tmp_path_factory.mktemp("run"), read_weights()
    torch.manual_seed(0)
    (folder / "tiny.safetensors").write_bytes(to_bytes(to_weights(Network(TINY), weights.mean, weights.spread, {})))
    output = folder / "out.safetensors"
    arguments = ["train", str(corpus), str(studio), "-o", str(output), "--batch", "4"]
    arguments += ["--model", str(folder / "tiny.safetensors")]
    assert main([*arguments, "--steps", "5"]) == 0
    return arguments, output


@pytest.fixture
def dataset(run):
    return Dataset.read(run[1].with_suffix(".run") / "dataset.safetensors")


def test_a_studios_caption_reaches_the_model_and_generates(run, dataset):
    generator, words = Generator(run[1]), TextEncoder().encode(OWN_CAPTION)
    assert {"glimbers", "walks"} <= set(read_weights(run[1]).words)
    assert generator.generate(Request((Segment(OWN_CAPTION, 70),), steps=2))[0].frames == 70
    learnt = {first for first, tokens in dataset.train[:, 4:] if tokens == len(words)}
    # Encoding in batches moves the vectors by about 0.04, and changing one word by 0.12 or more.
    assert min(np.abs(dataset.words[first : first + len(words)] - words).mean() for first in learnt) < 0.08


def test_prepared_data_trains_without_its_corpus_in_runs_that_stop_and_resume(run, studio, tmp_path, capsys):
    copy, data, output = shutil.copytree(studio, tmp_path / "copy"), tmp_path / "data.zip", tmp_path / "a.safetensors"
    assert main(["train", str(copy), "--prepare", "--examples", "50", "-o", str(data)]) == 0
    shutil.rmtree(copy)
    arguments = ["train", str(data), "-o", str(output), "--steps", "3", *run[0][-4:]]
    assert main([*arguments, "--stop-after", "0.0001"]) == 0
    assert "Stopped at 33%" in capsys.readouterr().out
    assert read_weights(output).record["steps"] == 1
    assert main(arguments) == 0
    assert "from step 1" in capsys.readouterr().out
    record = read_weights(output).record
    assert (record["steps"], record["examples"], record["corpora"]) == (3, 50, [provenance_of(studio)])
    assert main([*arguments, "--key-poses"]) == 2
    assert "prepared already" in capsys.readouterr().err
    data.write_bytes(data.read_bytes()[:-40])
    assert main(arguments) == 2
    assert "damaged" in capsys.readouterr().err


def test_prepared_motion_is_small_and_comes_back_with_its_feet_planted(tmp_path):
    (take,) = Generator().generate(Request((Segment("a person walks in a circle", 180),), steps=4))
    before, examples = encode(plant_feet(take)), [Example(1, np.int64(5), 60, "é"), Example(0, 0, 90, "")]
    path = tmp_path / "data.zip"
    path.write_bytes(
        prepared.to_bytes(prepared.Prepared(prepared.Split([before], examples), prepared.Split([], [])), {})
    )
    back = prepared.read_prepared(path).train
    (after,) = back.recordings
    assert path.stat().st_size < before.nbytes / 15
    assert set(back.examples) == set(examples)
    assert np.abs(after - before)[:, POSITIONS].mean() < 0.004
    planted = before[:-1, CONTACTS] * before[1:, CONTACTS] > 0.5
    slides = [np.abs(each[:-1, FOOT_VELOCITIES].reshape(-1, 4, 3)[planted][:, ::2]).mean() for each in (before, after)]
    assert slides[1] < slides[0] + 0.005


def test_weights_record_their_corpora_and_a_withdrawal_shows(run, corpus, studio, tmp_path, capsys):
    arguments, output = run
    assert read_weights(output).record["corpora"] == [provenance_of(corpus), provenance_of(studio)]
    copy = str(shutil.copytree(studio, tmp_path / "copy"))
    assert main(["corpus", "verify", copy, str(output)]) == main(["corpus", "withdraw", copy, "anna"]) == 0
    assert main(["corpus", "verify", copy, str(output)]) == 2
    assert "version 1, with motion since withdrawn: anna" in capsys.readouterr().err
    assert main([*arguments[:3], copy, *arguments[3:]]) == 2
    assert "named twice" in capsys.readouterr().err


def test_two_processes_resume_one_run_stay_identical_and_stop_together(run, dataset, tmp_path):
    arguments, output = run
    folder = shutil.copytree(output.with_suffix(".run"), tmp_path / "two.run")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", Path(__file__).with_name("rank.py")]
    subprocess.run([*torchrun, *arguments, "-o", "two.safetensors"], cwd=tmp_path, check=True, timeout=900)
    first, second = (torch.load(tmp_path / f"rank-{rank}.pt") for rank in (0, 1))
    assert (first["first_step"], first["stopped_at"]) == (second["first_step"], second["stopped_at"]) == (5, 8)
    assert first["last_step"] == second["last_step"] > 8
    assert len(first["batches"][0]) == 2
    assert not any(torch.equal(*pair) for pair in zip(first["batches"], second["batches"], strict=True))
    torch.testing.assert_close(first["network"], second["network"], rtol=0, atol=0)
    assert not (tmp_path / "absent").exists()

    record = read_weights(tmp_path / "two.safetensors").record
    assert (record["processes"], record["steps"], record["windows"]) == (2, first["last_step"], 4 * first["last_step"])
    alone = Trainer(Network(TINY), dataset, torch.device("cpu"), folder / "checkpoint.pt")
    torch.testing.assert_close(alone.network.state_dict(), first["network"])


def test_only_cmus_subject_is_held_out(tmp_path):
    theirs = write_corpus(tmp_path / "theirs", [(WALK, {"subject": HELD_OUT_SUBJECT})])
    fields = {"subject": HELD_OUT_SUBJECT, "source": "ours", "captions": [{"text": "Struts Left"}]}
    (entry,) = select(read_index(write_corpus(tmp_path / "ours", [(WALK, fields)])), "train")
    assert not select(read_index(theirs), "train")
    assert label_of(entry).mirrored() == Label(names=("struts right",))


@pytest.mark.parametrize("captions", [(), ("Walk",), ("A person walks forward.",), ("jumping", "walk cycle")])
def test_a_caption_for_a_known_action_makes_no_rival_to_it(captions):
    assert phrasebook_of([label_of(Entry("", "", "", captions))]) == phrasebook_of([])


def test_held_out_motion_never_reaches_the_dataset(dataset):
    assert len(dataset.train)
    assert dataset.features[:, POSITIONS][:, 1].max() < 1.5
    assert dataset.train[:, 3].max() < dataset.validation[:, 2].min()


def test_training_lowers_the_loss(dataset, tmp_path):
    torch.manual_seed(0)
    trainer = Trainer(Network(TINY), dataset, torch.device("cpu"), tmp_path / "checkpoint.pt")
    before = trainer.validation_loss(8)
    trainer.run(TrainingSchedule(steps=120, minutes=None, batch=8, config=TrainingConfig(rate_scale=10)), print)
    assert trainer.validation_loss(8) < 0.6 * before


def test_an_interrupted_run_keeps_its_progress(dataset, tmp_path, monkeypatch):
    def interrupt(line):
        raise KeyboardInterrupt

    monkeypatch.setattr("kinetiq_backend.training.trainer.REPORT_EVERY_S", 0)
    first = Trainer(Network(TINY), dataset, torch.device("cpu"), tmp_path / "checkpoint.pt")
    with pytest.raises(KeyboardInterrupt):
        first.run(TrainingSchedule(steps=9, minutes=None, batch=2), interrupt)
    second = Trainer(Network(TINY), dataset, torch.device("cpu"), tmp_path / "checkpoint.pt")
    assert second.progress.steps == 1
    torch.testing.assert_close(second.network.state_dict(), first.network.state_dict())


@pytest.mark.parametrize(
    ("change", "message"),
    [(["--seed", "9"], "another corpus, seed"), (["--steps", "0"], "above zero"), (["-o", "model.pt"], "safetensors")],
)
def test_a_bad_request_leaves_the_run_alone(run, capsys, change, message):
    arguments, output = run
    before = output.read_bytes()
    assert main([*arguments, *change]) == 2
    assert message in capsys.readouterr().err
    assert output.read_bytes() == before


@pytest.mark.parametrize(
    ("index", "message"), [(None, "cannot be read"), ('\n{"id": 1', "Line 2"), ('{"id": "a"}', "has no 'captions'")]
)
def test_a_bad_corpus_is_refused_before_anything_is_written(tmp_path, capsys, index, message):
    if index:
        (tmp_path / "index.jsonl").write_text(index)
    assert main(["train", str(tmp_path), "-o", str(tmp_path / "new" / "out.safetensors")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_a_short_pop_is_bridged_and_a_long_fault_is_cut_out(tmp_path):
    rotations = WALK.rotations.copy()
    rotations[[20, *range(50, 62)], SKELETON.roles["leftUpperLeg"]] = quat.from_heading(2.0)
    write_corpus(tmp_path, [(replace(WALK, rotations=rotations), {"pop_frames": [20, *range(50, 62)]})])
    (_, before), (_, after) = read_clips(tmp_path, select(read_index(tmp_path), "train"))
    sound = world_positions(corrected([WALK])[0])
    np.testing.assert_allclose(world_positions(before), sound[:49], atol=0.03)
    np.testing.assert_allclose(world_positions(after), sound[63:], atol=0.01)


def test_knees_that_never_straighten_are_eased_and_the_feet_keep_their_height():
    (eased,) = corrected([WALK])
    knee, toes = SKELETON.roles["leftLowerLeg"], [SKELETON.roles["leftToes"], SKELETON.roles["rightToes"]]
    assert (quat.angle(eased.rotations[:, knee]) < quat.angle(WALK.rotations[:, knee]) - 0.2).all()
    lowest = [world_positions(clip)[:, toes, 1].min(axis=1) for clip in (eased, WALK)]
    np.testing.assert_allclose(*lowest, atol=0.01)


def test_hints_come_in_every_pattern_and_never_on_padding():
    torch.manual_seed(0)
    known = draw_known(torch.full((400,), 60.0), 96)
    assert not known[:, 60:].any()
    assert 0.3 < known.flatten(1).any(dim=1).float().mean() < 0.6
    assert known[:, 0, :FEATURES].all(dim=-1).any()
    assert known[:, :60, ROOT].flatten(1).all(dim=1).any()
    assert (known[..., PATH].all(dim=-1).sum(dim=1) == 1).any()
    assert (known[..., POSITIONS].sum(dim=-1) == 3).any()
