import io
import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
from support.files import stepping, turned
from support.smpl import npy, npz

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.arrays.known import known_skeleton
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.options import ReadOptions
from kinetiq_blender.formats.registry import Upload, load_motion, read_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_pose, world_positions

CLIP = stepping(known_skeleton("smpl22"), fps=20)
POSITIONS = world_positions(CLIP)


def read(data, action=None):
    return load_motion(Upload("a.npz" if data.startswith(b"PK") else "a.npy", data), ReadOptions(action))


def with_header(descr, shape, payload):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": shape})
    return file.getvalue() + payload


def degrees_apart(a, b):
    return np.degrees(quat.angle(quat.multiply(quat.inverse(a), b)))


@pytest.mark.parametrize(
    "values",
    [
        POSITIONS,
        POSITIONS.astype(">f4"),
        np.asfortranarray(POSITIONS),
        POSITIONS[None],
        POSITIONS.transpose(1, 2, 0)[None],
        POSITIONS * 100,
        quat.rotate(turned("x", 90), POSITIONS),
        np.concatenate([POSITIONS, POSITIONS[:, -2:]], axis=1),
    ],
    ids=["plain", "big-endian", "fortran", "batch", "frames last", "centimetres", "z up", "24 joints"],
)
def test_positions_are_reproduced(values):
    clip = read(npy(values)).clip
    assert (clip.fps, clip.translations) == (20, None)
    np.testing.assert_allclose(world_positions(clip), POSITIONS, atol=1e-4)


def test_twist_of_a_bent_limb_is_recovered():
    roles, rotations = CLIP.skeleton.roles, CLIP.rotations.copy()
    for role, axis in (("leftUpperArm", "x"), ("rightUpperLeg", "y")):
        rotations[:, roles[role]] = quat.multiply(rotations[:, roles[role]], turned(axis, np.linspace(-60, 60, 24)))
    pose = world_pose(replace(CLIP, rotations=rotations))
    fitted = world_pose(read(npy(pose.positions)).clip)
    joints = [roles[role] for role in ("hips", "leftUpperArm", "leftLowerArm", "rightUpperLeg")]
    assert degrees_apart(fitted.rotations[:, joints], pose.rotations[:, joints]).max() < 15


def test_noise_does_not_spin_a_straight_limb_or_stretch_a_bone():
    noisy = CLIP.skeleton.rest + np.random.default_rng(0).normal(0, 0.003, (60, 22, 3))
    clip = read(npy(noisy)).clip
    assert clip.translations is None
    assert np.degrees(quat.angle(world_pose(clip).rotations)).max() < 25
    assert length(world_positions(clip) - noisy).mean() < 0.01


@pytest.mark.parametrize("layout", ["two columns", "two rows", "two interleaved columns"])
def test_six_number_layouts(layout):
    matrices = quat.to_matrix(CLIP.rotations)
    six = {"two columns": matrices[..., :2].swapaxes(2, 3), "two rows": matrices[..., :2, :]}.get(
        layout, matrices[..., :2]
    )
    reading = read(npy(np.hstack([CLIP.root + np.array([0, 0.22, -0.03]), six.reshape(CLIP.frames, -1)])))
    assert f"({layout} each)" in reading.notes[0]
    np.testing.assert_allclose(world_positions(reading.clip), POSITIONS, atol=1e-6)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_pickled_takes(protocol):
    takes = np.stack([POSITIONS, POSITIONS + np.array([1, 0, 0])]).transpose(0, 2, 3, 1).copy()
    content = {"motion": takes, "lengths": np.array([24, 10]), "text": ["a", "b"], "count": np.int64(2), "hint": None}
    data = with_header("|O", (), pickle.dumps(np.array(content), protocol))
    assert "took the first" in read(data).notes[0]
    np.testing.assert_allclose(world_positions(read(data, "2").clip), POSITIONS[:10] + np.array([1, 0, 0]), atol=1e-4)


def test_a_pickle_cannot_run_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(KinetiqError, match="only arrays and plain values"):
        read(npy({"motion": POSITIONS, "extra": MakesFolder()}))
    with pytest.raises(KinetiqError, match="only arrays and plain values"):
        read(npz(posed_joints=np.array([MakesFolder()]), global_rot_mats=POSITIONS))
    assert not (tmp_path / "ran").exists()


def with_nan():
    values = POSITIONS.copy()
    values[6, 4, 1] = np.nan
    return values


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"text", "not a NumPy"),
        (npy(POSITIONS)[:-9], "damaged"),
        (npy({"motion": POSITIONS})[:-9], "damaged"),
        (npy({"text": "a", "seed": 1}), "holds text, seed, in which there is no motion"),
        (npy(np.zeros((9, 251))), r"shape is \(9, 251\), as for KIT-ML"),
        (npy(np.roll(POSITIONS, 3, axis=1)), "SMPL's order"),
        (npy(np.zeros((0, 22, 3))), "empty"),
        (npy(np.zeros((9, 22, 3))), "lies on its parent"),
        (npy(np.full((9, 135), 3.0)), "not six-number"),
        (npy(with_nan()), "'left_knee' is not a number in frame 7"),
        (with_header("<f8", (10**9, 22, 3), b""), "the limit is"),
        (with_header("|O", (), b"\x80\x03B\xff\xff\xff\x7f."), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays_are_refused_with_the_cause(data, message):
    with pytest.raises(KinetiqError, match=message):
        read(data)


@pytest.mark.parametrize(("name", "columns", "right_heel"), [("soma30", 4, 2), ("soma77", 6, 3)])
def test_kimodo(name, columns, right_heel):
    pose = world_pose(stepping(known_skeleton(name)))
    flags = np.tile(np.arange(columns) == right_heel, (24, 1))
    clip = read(
        npz(posed_joints=pose.positions, global_rot_mats=quat.to_matrix(pose.rotations), foot_contacts=flags)
    ).clip
    np.testing.assert_allclose(world_positions(clip), pose.positions, atol=1e-9)
    np.testing.assert_allclose(clip.skeleton.rest, known_skeleton(name).rest, atol=1e-9)
    assert [role for role, planted in clip.contacts.items() if planted.any()] == ["rightFoot"]


@pytest.mark.parametrize("kind", ["positions", "kimodo"])
def test_unit_axis_and_rate_can_be_given(kind):
    pose = world_pose(CLIP)
    arrays = {"posed_joints": pose.positions, "global_rot_mats": quat.to_matrix(pose.rotations)}
    upload = Upload("a.npz", npz(**arrays) if kind == "kimodo" else npz(joints=POSITIONS))
    reading = load_motion(upload, ReadOptions(unit_m=2, up="z", fps=50))
    assert str(reading.conventions) == "unit 2 m (given), Z up (given), 50 fps (given)"
    np.testing.assert_allclose(world_positions(reading.clip), POSITIONS[..., [0, 2, 1]] * (2, 2, -2), atol=1e-3)


def test_other_archives_are_refused():
    with pytest.raises(KinetiqError, match="human skeleton"):
        read(npz(posed_joints=np.ones((5, 34, 3)), global_rot_mats=np.ones((5, 34, 3, 3))))
    with pytest.raises(KinetiqError, match="damaged"):
        read(npz(posed_joints=POSITIONS)[:-30])


def test_any_humanoid_is_written_as_humanml3d(tmp_path):
    write_motion(tmp_path / "out.npy", stepping(frames=31))
    written = np.load(tmp_path / "out.npy")
    assert (written.shape, written.dtype) == ((21, 22, 3), np.float32)
    assert length(written - POSITIONS[:21]).mean() < 0.06


@pytest.mark.shared
def test_generated_samples_are_fitted_within_a_centimetre(shared):
    paths = sorted((shared / "samples/motions/generated").glob("t2mgpt*.npy"))
    assert paths
    for path in paths:
        assert length(world_positions(read_motion(path)) - np.load(path)).mean() < 0.01


@pytest.mark.shared
def test_mdm_and_kimodo_samples(shared):
    motions = shared / "samples/motions"
    assert read_motion(motions / "generated/mdm_toolbox_results.npy", "3").frames == 60
    path = motions / "kimodo/02_multi_text_prompt/motion.npz"
    np.testing.assert_allclose(world_positions(read_motion(path)), np.load(path)["posed_joints"], atol=1e-4)
