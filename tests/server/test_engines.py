import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from kinetiq_backend.cli import main
from kinetiq_backend.cli.constraints import read_constraint_file
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.runtime import CPU, CUDA
from kinetiq_backend.kimodo import loading
from kinetiq_backend.kimodo.entries import MOST_KEYS, entries_for
from kinetiq_backend.kimodo.source import KIMODO, SOMA
from kinetiq_backend.server.app import build_app
from support import kimodo
from support.directing import target_on, wanted_walk
from support.servers import running

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.types import GroundPath, JointTarget, KeyPoses
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import local_rotations, rest_clip, world_positions
from kinetiq_blender.pipeline.run import finish
from kinetiq_blender.protocol.client import Client

WALK = Request((Segment("a person walks", 60),), steps=3)


@pytest.fixture
def source(monkeypatch):
    kimodo.install(monkeypatch, kimodo.Model())
    return loading.load_kimodo(None, "cpu")


def of_type(entries, kind):
    return [entry for entry in entries if entry["type"] == kind]


def positions_in(entry):
    return world_positions(
        Clip(SOMA, 30, quat.from_rotvec(np.array(entry["local_joints_rot"])), entry["root_positions"])
    )


def error_of(capsys, *options):
    assert main(["serve", "--port", "0", *options]) == 2
    return capsys.readouterr().err


def test_a_client_directs_its_own_character_through_kimodo(source):
    figure = mannequin()
    walk, generation = wanted_walk(figure.skeleton, figure.body)
    constraints = (KeyPoses.of(walk, [30]), target_on(walk, "leftHand", [60]))
    generation = replace(generation, constraints=constraints)
    with running(build_app(source, model=KIMODO)) as url:
        assert Client(url).model().id == "kimodo"
        (take,) = Client(url).generate(generation)
    assert take.skeleton.names == SOMA.names
    assert not finish(generation, take)[1].misses
    last = source.model.calls[-1]
    assert (last.steps, last.weights) == (100, [2.0, 2.0])
    assert {entry["type"] for entry in last.entries} == {"fullbody", "end-effector"}


def test_prompts_play_in_turn_and_each_window_is_shown_the_end_of_the_last_at_its_origin(source):
    (take,) = source.generate(replace(WALK, segments=(Segment("walk", 400), Segment("stroll", 60))))
    assert take.frames == 460
    assert [call.prompt for call in source.model.calls] == ["walk", "walk", "stroll"]
    for call in source.model.calls[1:]:
        (shown,) = of_type(call.entries, "fullbody")
        assert shown["frame_indices"] == [0, 1, 2, 3, 4]
        assert np.allclose(shown["root_positions"][0][::2], 0)
    steps = length(np.diff(take.root, axis=0))
    assert steps.max() < 2 * np.median(steps)
    assert take.root[-1, 2] > 1.3 * source.model.recorded[1][-1, 2]


def test_seeds_repeat_differ_by_take_and_can_be_a_prompts_own(source):
    request = replace(WALK, segments=(Segment("walk", 30), Segment("wave", 30, seed=7)), takes=2)
    for seed in (1, 1, 2):
        source.generate(replace(request, seed=seed))
    first, again, other = np.reshape(source.model.seeds, (3, 4))
    assert len(set(first)) == 4
    assert (first == again).all()
    assert (first == other).tolist() == [False, True, False, True]


@pytest.mark.parametrize(("joint", "kind"), [("RightHand", "end-effector"), ("Head", "fullbody")])
def test_a_joints_target_reaches_kimodo_as_a_pose_that_meets_it(source, joint, kind):
    number = SOMA.names.index(joint)
    wanted = world_positions(source.generate(WALK)[0])[[40], number] + (0.1, -0.05, 0.3)
    source.generate(replace(WALK, constraints=(JointTarget(joint, [40], wanted),)))
    entry = of_type(source.model.calls[-1].entries, kind)[0]
    assert entry["frame_indices"] == [40]
    assert length(positions_in(entry)[:, number] - wanted).max() < 0.01


def test_a_loop_is_told_to_end_in_its_first_pose(source):
    source.generate(replace(WALK, loop=True))
    (entry,) = of_type(source.model.calls[-1].entries, "fullbody")
    assert entry["frame_indices"] == [0, 59]
    assert np.allclose(entry["local_joints_rot"][0][1:], entry["local_joints_rot"][1][1:])


def test_each_frame_has_one_source_and_lone_keys_outlast_runs():
    keys = KeyPoses.of(rest_clip(SOMA, frames=100), [*range(30), 60, 90])
    path = GroundPath(np.arange(100), np.zeros((100, 2)), np.full(100, np.pi / 2))
    entries = entries_for([path, keys], 100)
    (bodies,), (root,) = of_type(entries, "fullbody"), of_type(entries, "root2d")
    assert len(bodies["frame_indices"]) == MOST_KEYS
    assert {0, 29, 60, 90} <= set(bodies["frame_indices"])
    assert sorted(bodies["frame_indices"] + root["frame_indices"]) == list(range(100))
    assert np.allclose(root["global_root_heading"], (0, 1))


def test_progress_runs_to_one_and_an_exception_in_it_cancels(source):
    request, shares = replace(WALK, segments=WALK.segments * 2, takes=2, loop=True), []
    source.generate(request, shares.append)
    assert np.allclose(shares, np.arange(1, 19) / 18)
    source.model.calls.clear()
    with pytest.raises(ZeroDivisionError):
        source.generate(request, lambda _: 1 / 0)
    assert len(source.model.calls) == 1


@pytest.mark.shared
@pytest.mark.parametrize(("number", "joints"), [("01", 30), ("03", 77), ("05", 77), ("06", 30), ("07", 77)])
def test_recorded_examples_come_back_as_recorded_and_their_constraints_go_in_as_written(
    shared, monkeypatch, number, joints
):
    example = next((shared / "samples/motions/kimodo").glob(f"{number}_*"))
    arrays = np.load(example / "motion.npz")
    posed, local = arrays["posed_joints"], local_rotations(SOMA, quat.from_matrix(arrays["global_rot_mats"]))
    model = kimodo.Model((quat.to_matrix(local), posed[:, 0], arrays["foot_contacts"]), joints)
    kimodo.install(monkeypatch, model)
    file = example / "constraints.json"
    constraints = read_constraint_file(file, Character(SOMA), len(posed))[0] if file.exists() else ()
    request = replace(WALK, segments=(Segment("recorded", len(posed)),), constraints=constraints)
    (take,) = loading.load_kimodo(None, "cpu").generate(request)
    assert length(world_positions(take) - posed).max() < 1e-4
    assert (take.contacts["rightToes"] == (arrays["foot_contacts"][:, 3] > 0.5)).all()

    sent = model.calls[-1].entries
    written = json.loads(file.read_text()) if file.exists() else []
    assert {frame for entry in sent for frame in entry["frame_indices"]} == {
        frame for entry in written for frame in entry["frame_indices"]
    }
    for entry in sent:
        frames = entry["frame_indices"]
        if entry["type"] == "root2d":
            (path,) = of_type(written, "root2d")
            points = dict(zip(path["frame_indices"], path["smooth_root_2d"], strict=True))
            assert np.allclose(entry["smooth_root_2d"], [points[frame] for frame in frames])
        else:
            assert length(positions_in(entry) - posed[frames]).mean() < 0.08


def test_serving_kimodo_says_when_it_is_not_installed_and_needs_neither_runtime_nor_tokenizer():
    """Kimodo's environment has an older `tokenizers` than ours."""
    program = (
        "import sys; sys.modules.update(kimodo=None, tokenizers=None, onnxruntime=None);"
        "from kinetiq_backend.cli import main; sys.exit(main(['serve', '--engine', 'kimodo', '--port', '0']))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "Kimodo is not installed" in done.stderr


def test_kimodo_is_refused_without_a_gpu_a_checkpoint_or_the_soma_body(source, monkeypatch, capsys):
    monkeypatch.setattr(loading, "_has_cuda", lambda: False)
    assert "no CUDA GPU" in error_of(capsys, "--engine", "kimodo")
    source.model.skeleton = SimpleNamespace(bone_order_names=["pelvis_skel"])
    assert "SOMA body" in error_of(capsys, "--engine", "kimodo", "--device", "cpu")
    sys.modules["kimodo"].load_model = lambda name, device: {}[name]
    assert "KeyError: 'other'" in error_of(capsys, "--engine", "kimodo", "--device", "cpu", "--model", "other")


@pytest.mark.skipif(CUDA in onnxruntime.get_available_providers(), reason="needs a runtime without CUDA")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_is_refused_rather_than_replaced_by_the_cpu(monkeypatch, capsys):
    assert "onnxruntime-gpu" in error_of(capsys, "--device", "cuda")
    # A GPU build lists CUDA even where it cannot start it.
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    assert "CUDA did not start" in error_of(capsys, "--device", "cuda")
