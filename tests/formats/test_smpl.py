import io
import json
import pickle
from collections import defaultdict

import joblib
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.files import stepping
from support.smpl import PELVIS, WORLDS, features, joints_of, matrices, npy, npz, walk

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.arrays.known import MODELS, known_skeleton
from kinetiq_blender.formats.arrays.writer import write_smpl
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.options import AmbiguousError, Origin, ReadOptions, Taken
from kinetiq_blender.formats.registry import Upload, list_actions, load_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions

FRAMES = 30
WALK = walk()


def read(data, others=None, **options):
    suffix = {b"PK": "npz", b"\x93N": "npy"}.get(data[:2], "pkl")
    return load_motion(Upload(f"motion.{suffix}", data, others or {}), ReadOptions(**options))


def body(reading):
    return world_positions(reading.clip)[:, :22]


def dumped(content, **options):
    file = io.BytesIO()
    joblib.dump(content, file, **options)
    return file.getvalue()


def assert_same_but_for_the_start(reading, wanted):
    np.testing.assert_allclose(body(reading), wanted - wanted[0, 0] * (1, 0, 1), atol=1e-5)


def amass(w, joints=52, **more):
    return npz(poses=w.flat(joints), trans=w.trans, betas=np.zeros(16), gender=b"male", dmpls=np.zeros((30, 8)), **more)


def stage_two(w):
    flat = w.flat(55)
    parts = dict(
        zip(
            ("root_orient", "pose_body", "pose_jaw", "pose_eye", "pose_hand"),
            np.split(flat, [3, 66, 69, 75], 1),
            strict=True,
        )
    )
    return npz(trans=w.trans, surface_model_type="smplx", markers_latent_vids={"C7": 3832}, **parts)


def smplx_package(w):
    hands = dict.fromkeys(("left_hand_pose", "right_hand_pose"), np.zeros((FRAMES, 45)))
    parts = {"global_orient": w.poses[:, 0], "body_pose": w.flat(22)[:, 3:], "jaw_pose": np.zeros((FRAMES, 3))}
    return parts | hands | {"transl": w.trans}


def as_matrices(w):
    turns = matrices(w.wide(24))
    return npz(global_orient=turns[:, :1], body_pose=turns[:, 1:], transl=w.trans)


def motion_x(w):
    return npy(np.hstack([w.flat(103), w.trans, np.zeros((FRAMES, 10))]))


LAYOUTS = {
    "amass": ("smpl22", 52, amass),
    "smpl": ("smpl22", 24, lambda w: amass(w, 24)),
    "body alone": ("smpl22", 22, lambda w: amass(w, 22)),
    "smpl-x": ("smplx22", 55, lambda w: amass(w, 55)),
    "amass stage two": ("smplx22", 55, stage_two),
    "by joint": ("smpl22", 24, lambda w: npz(poses=w.wide(24).astype("f4"), trans=w.trans)),
    "smplx package": ("smplx22", 55, lambda w: npz(**smplx_package(w))),
    "dictionary in npy": ("smplx22", 55, lambda w: npy(smplx_package(w))),
    "dictionary in npz": ("smplx22", 55, lambda w: npz(results=smplx_package(w))),
    "one dictionary a frame": (
        "smplx22",
        55,
        lambda w: pickle.dumps(
            [{key: value[at : at + 1] for key, value in smplx_package(w).items()} for at in range(30)]
        ),
    ),
    "lists": ("smpl22", 24, lambda w: pickle.dumps({"poses": w.flat(24).tolist(), "trans": w.trans.tolist()}, 0)),
    "matrices": ("smpl22", 24, as_matrices),
    "batch of one": ("smpl22", 24, lambda w: npz(poses=w.flat(24)[None], trans=w.trans[None])),
    "aist": (
        "smpl22",
        24,
        lambda w: pickle.dumps(
            {"smpl_poses": w.flat(24), "smpl_trans": 93 * w.trans, "smpl_scaling": np.array([93.0])}, 2
        ),
    ),
    "motion-x": ("smplx22", 55, motion_x),
    "translation first": ("smpl22", 24, lambda w: npy(np.hstack([w.trans, w.flat(24)]))),
    "translation last": ("smpl22", 52, lambda w: npy(np.hstack([w.flat(52), w.trans]))),
}


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize(("skeleton", "joints", "save"), LAYOUTS.values(), ids=LAYOUTS)
def test_joints_are_where_the_model_puts_them(skeleton, joints, save, up):
    made = walk(up, skeleton)
    reading = read(save(made))
    assert (len(reading.clip.skeleton), reading.conventions.up) == (joints, Taken(up, Origin.GUESSED))
    np.testing.assert_allclose(body(reading), made.joints, atol=1e-5)
    assert not any("floor" in note for note in reading.notes)


@pytest.mark.parametrize("key", ["mocap_framerate", "mocap_frame_rate", "fps"])
def test_rate_is_stated_given_guessed_or_asked_for(key):
    assert read(amass(WALK, **{key: 59.94})).conventions.fps == Taken(59.94, Origin.STATED)
    assert read(amass(WALK, **{key: [120]}), fps=25).clip.fps == 25
    unstated = read(amass(WALK))
    assert (unstated.conventions.fps, unstated.notes[1]) == (
        Taken(30, Origin.GUESSED),
        "It states no frame rate; took 30 fps.",
    )
    with pytest.raises(AmbiguousError, match="frame rate as 0") as asked:
        read(amass(WALK, **{key: 0}))
    assert asked.value.option == "fps"


@pytest.mark.parametrize(
    ("joints", "index", "role"),
    [
        (52, 22, "leftIndexProximal"),
        (55, 25, "leftIndexProximal"),
        (52, 51, "rightThumbDistal"),
        (55, 46, "rightLittleProximal"),
    ],
)
def test_fingers_reach_their_roles(joints, index, role):
    poses = WALK.wide(joints)
    poses[:, index, 2] = 0.7
    clip = read(npz(poses=poses, trans=WALK.trans)).clip
    assert np.flatnonzero(quat.angle(clip.rotations[0, 22:]) > 0.1).tolist() == [clip.skeleton.roles[role] - 22]


def test_hands_given_apart_or_as_components():
    parts = smplx_package(walk(body="smplx22")) | {
        "right_hand_pose": np.full((FRAMES, 45), 0.1),
        "left_hand_pose": np.ones((FRAMES, 12)),
    }
    reading = read(npz(**parts))
    assert np.flatnonzero(quat.angle(reading.clip.rotations[0, 22:]) > 0.1).tolist() == list(range(18, 33))
    assert "Left out its left_hand_pose" in reading.notes[1]


@pytest.mark.parametrize("compress", [0, 3, ("gzip", 3)])
def test_wham_is_read_in_its_world(compress):
    in_camera, people = walk("-y"), defaultdict(dict)
    for person in (0, np.int64(3)):
        people[person] |= {
            "pose": in_camera.flat(24),
            "trans": in_camera.trans,
            "verts": np.zeros((FRAMES, 9, 3), "f4"),
        }
        people[person] |= {
            "pose_world": np.asfortranarray(WALK.flat(24)),
            "trans_world": WALK.trans + np.array([person, -1.1, 0]),
        }
        people[person] |= {"frame_ids": np.arange(FRAMES), "text": np.array(["a", None]), "labels": np.array(["ab"])}
    data = dumped(people, compress=compress)
    assert list_actions(Upload("wham_output.pkl", data)) == ("0", "3")
    reading = read(data, action="3")
    np.testing.assert_allclose(body(reading), WALK.joints + np.array([3, 0, 0]), atol=1e-6)
    assert reading.notes[-1] == "Raised it by 110 cm, to stand on the floor."


def test_gvhmr_is_read_from_tensors():
    torch = pytest.importorskip("torch")

    def parameters(w):
        flat = torch.tensor(w.flat(22), dtype=torch.float32)
        return {"body_pose": flat[:, 3:], "global_orient": flat[:, :3], "transl": torch.tensor(w.trans.T.copy()).T}

    made, file = walk(body="smplx22"), io.BytesIO()
    content = {"smpl_params_incam": parameters(walk("-y", "smplx22")), "smpl_params_global": parameters(made)}
    torch.save(content | {"K_fullimg": torch.eye(3).expand(FRAMES, 3, 3), "net_outputs": {"copy": content}}, file)
    upload = Upload("hmr4d_results.pt", file.getvalue())
    assert list_actions(upload) == ("smpl_params_global", "smpl_params_incam")
    np.testing.assert_allclose(body(load_motion(upload)), made.joints, atol=1e-5)
    assert_same_but_for_the_start(load_motion(upload, ReadOptions("incam")), made.joints)


def test_vibe_keeps_its_travel_across_the_picture():
    made = walk("-y")
    camera = np.c_[np.full((FRAMES, 2), 0.6), made.trans[:, :2]]
    reading = read(
        dumped({1: {"pose": made.flat(24), "orig_cam": camera, "joints2d": None, "joints3d": np.ones((FRAMES, 49, 3))}})
    )
    assert reading.conventions.up.value == "-y"
    assert_same_but_for_the_start(reading, made.joints - made.joints[:, :1] * (0, 0, 1))


def test_a_head_level_with_the_camera_is_not_on_a_floor():
    made = walk("-y")
    level = made.trans + np.array([0, made.joints[:, 15, 1].mean(), 4])
    assert_same_but_for_the_start(read(npz(poses=made.flat(24), trans=level)), made.joints)


@pytest.mark.parametrize("degrees", [(20, 0), (-12, 8)])
def test_a_cameras_tilt_is_taken_out(degrees):
    made, tilt = walk("-y"), Rotation.from_euler("xz", degrees, degrees=True)
    made.poses[:, 0] = (tilt * Rotation.from_rotvec(made.poses[:, 0])).as_rotvec()
    trans = tilt.apply(made.trans + PELVIS["smpl22"]) - PELVIS["smpl22"] + (0, 1, 4)
    reading = read(npz(poses=made.flat(24), trans=trans))
    got, wanted = (joints[:, 15] - joints[:, 0] for joints in (body(reading), made.joints))
    assert np.degrees(np.abs(np.arccos(got[:, 1] / length(got)) - np.arccos(wanted[:, 1] / length(wanted)))).max() < 4
    assert any("camera's tilt" in note for note in reading.notes)


def test_4d_humans_gives_each_track_with_its_gaps_filled():
    made, frames = walk("-y"), {}
    turns = matrices(made.wide(24))
    for at in range(FRAMES):
        seen = [] if at == 7 else [np.int64(1), 2] if at > 20 else [1]
        frames[f"img/{at:06}.jpg"] = {
            "time": at,
            "tid": seen,
            "smpl": [{"global_orient": turns[at, :1], "body_pose": turns[at, 1:], "betas": np.zeros(10)}] * len(seen),
            "camera": [made.trans[at] + (0, 0, 40)] * len(seen),
            "pose": [np.zeros(229)] * len(seen),
        }
    data = dumped(frames, compress=3)
    reading = read(data)
    assert (reading.clip.frames, read(data, action="2").clip.frames) == (FRAMES, 9)
    wanted = made.joints - made.joints[:, :1] * (0, 0, 1) - made.joints[0, 0] * (1, 0, 0)
    assert length(body(reading) - wanted).max() < 0.02


def test_mdm_parameters_hold_the_pelvis_and_rows():
    rows = np.concatenate(
        [
            matrices(WALK.wide(24))[..., :2, :].reshape(FRAMES, 24, 6),
            np.pad(WALK.joints[:, :1], ((0, 0), (0, 0), (0, 3))),
        ],
        axis=1,
    )
    reading = read(npy({"motion": rows.transpose(1, 2, 0), "thetas": rows[:, :24].transpose(1, 2, 0)}))
    assert reading.clip.fps == 20
    np.testing.assert_allclose(body(reading), WALK.joints, atol=1e-6)


@pytest.mark.parametrize(
    "poses", [WALK.flat(24), WALK.wide(24), matrices(WALK.wide(24))], ids=["flat", "by joint", "matrices"]
)
def test_poses_alone_stand_on_the_spot(poses):
    reading = read(npy(poses))
    np.testing.assert_allclose(body(reading), WALK.joints - WALK.joints[:, :1] * (1, 0, 1), atol=1e-6)
    assert "no translation" in reading.notes[-1]


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("pitch", [50, 90, -90, 180])
@pytest.mark.parametrize("heading", [0, 0.7, 3.1])
def test_a_crawl_or_a_handstand_is_read_rightly_or_asked_about(up, pitch, heading):
    made = walk(up, pitch=pitch, heading=heading, speed=0.3)
    data = amass(made, mocap_framerate=30)
    try:
        reading = read(data)
    except AmbiguousError as asked:
        assert (asked.option, up in asked.choices) == ("up", True)
        reading = read(data, up=up)
    np.testing.assert_allclose(body(reading), made.joints, atol=1e-6)


def test_it_asks_whether_a_figure_lies_or_stands_against_a_wall():
    with pytest.raises(AmbiguousError, match="which way is up") as asked:
        read(amass(walk("z", pitch=90, heading=0, speed=0)))
    assert set(asked.value.choices) == {"z", "-y"}


def test_translations_that_cannot_be_metres_are_asked_about():
    data = npz(poses=WALK.flat(24), trans=100 * WALK.trans)
    with pytest.raises(AmbiguousError) as asked:
        read(data)
    assert (asked.value.option, asked.value.choices[0]) == ("unit_m", "cm")
    np.testing.assert_allclose(body(read(data, unit_m=0.01)), WALK.joints, atol=1e-6)


@pytest.mark.parametrize(("lift", "left"), [(0.12, 0), (-0.2, 0), (0.03, 0.03), (0.8, 0.8)])
def test_another_leg_length_is_made_up_for_but_a_platform_is_kept(lift, left):
    reading = read(npz(poses=WALK.flat(24), trans=WALK.trans + np.array([0, lift, 0])))
    assert body(reading)[..., 1].min() == pytest.approx(left, abs=1e-6)


def spoiled(values, place):
    values = values.copy()
    values[place] = np.nan
    return values


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (
            {"poses": spoiled(WALK.wide(52), (8, 23, 0)), "trans": WALK.trans},
            "'left_index2' is not a number in frame 9",
        ),
        ({"poses": WALK.flat(24), "trans": spoiled(WALK.trans, (2, 1))}, "'pelvis' is not a number in frame 3"),
        ({"poses": WALK.flat(24), "trans": WALK.trans[:10]}, r"trans is \(10, 3\), but its poses have 30 frames"),
        ({"poses": WALK.flat(30), "trans": WALK.trans}, r"poses is \(30, 90\)"),
        ({"poses": np.degrees(WALK.flat(24))}, "degrees"),
        ({"poses": np.ones((FRAMES, 24, 3, 3))}, "not rotations"),
        ({"poses": np.zeros((0, 72))}, "empty"),
        ({"poses": np.array(["a"])}, "not an array of numbers"),
        ({"body_pose": WALK.poses[:, 1:]}, "no global_orient"),
        ({"betas": np.zeros(16), "gender": "male"}, "It holds betas, gender, in which there is no motion"),
    ],
)
def test_bad_parameters_are_refused_with_the_cause(arrays, message):
    with pytest.raises(KinetiqError, match=message):
        read(npz(**arrays))


FEATURES = features(WALK.joints - WALK.joints[0, 0] * (1, 0, 1), np.linspace(0, 0.4, FRAMES))
FEATURED = (WALK.joints - WALK.joints[0, 0] * (1, 0, 1))[:-1]


@pytest.mark.parametrize("values", [FEATURES, FEATURES[None], FEATURES.T[None, :, None]], ids=["plain", "batch", "mdm"])
def test_humanml3d_features(values):
    reading = read(npy(values))
    assert reading.clip.fps == 20
    assert length(body(reading) - FEATURED).max() < 0.01


def test_normalised_features_need_the_right_statistics():
    mean, std = FEATURES.mean(axis=0), FEATURES.std(axis=0) + 0.05
    data = npy((FEATURES - mean) / std)
    wrong = {"a_mean.npy": npy(mean), "a_std.npy": npy(np.r_[std[:259], std[259:] / 25])}
    with pytest.raises(KinetiqError, match=r"still normalised\. Put the Mean\.npy"):
        read(data)
    reading = read(data, wrong | {"Mean.npy": npy(mean), "Std.npy": npy(std)})
    assert "Mean.npy and Std.npy" in reading.notes[-1]
    assert length(body(reading) - FEATURED).max() < 0.01


def test_any_humanoid_is_written_as_amass_would(tmp_path):
    write_motion(tmp_path / "out.npz", stepping(fps=30000 / 1001))
    written = np.load(tmp_path / "out.npz")
    assert written["poses"].shape == (24, 72)
    assert written["mocap_framerate"] == written["mocap_frame_rate"] == 30000 / 1001
    joints = joints_of(written["poses"].reshape(24, 24, 3), written["trans"]) @ WORLDS["z"].as_matrix()
    assert length(joints - world_positions(stepping(known_skeleton("smpl22"), fps=30000 / 1001))).mean() < 0.06
    back = load_motion(tmp_path / "out.npz")
    assert str(back.conventions) == "unit m (stated), Z up (stated), 29.97 fps (stated)"
    np.testing.assert_allclose(body(back), joints, atol=1e-9)


@pytest.mark.parametrize(("skeleton", "joints"), [("smpl22", 24), ("smpl22", 52), ("smplx22", 55)])
def test_parameters_come_back_as_they_were(skeleton, joints):
    made = walk("z", skeleton)
    poses = made.wide(joints)
    poses[:, 22:] = np.random.default_rng(0).normal(0, 0.3, poses[:, 22:].shape)
    written = np.load(io.BytesIO(write_smpl(read(npz(poses=poses, trans=made.trans)).clip)))
    np.testing.assert_allclose(written["poses"], poses.reshape(FRAMES, -1), atol=1e-9)
    np.testing.assert_allclose(written["trans"], made.trans, atol=1e-9)


@pytest.mark.shared
@pytest.mark.parametrize(("model", "file"), [("SMPL", "smpl.json"), ("SMPL-X", "smplx.json")])
def test_skeletons_agree_with_the_published_facts(shared, model, file):
    facts = json.loads((shared / "samples/skeletons" / file).read_text())
    skeleton = known_skeleton(MODELS[model].body, MODELS[model].parts)
    assert PELVIS[MODELS[model].body].tolist() == facts["pelvis_in_model_space"]
    for at, (name, joint) in enumerate(zip(skeleton.names, facts["joints"], strict=True)):
        assert (name, skeleton.names[skeleton.parents[at]] if at else None) == (joint["name"], joint["parent"])
        if "position" in joint:
            np.testing.assert_allclose(skeleton.rest[at] - skeleton.rest[0], joint["position"], atol=1e-9)
