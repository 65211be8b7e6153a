import re

import numpy as np
import pytest
from support.acclaim import ASF, CMU_M, motion

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.options import AmbiguousError, Origin, ReadOptions, Taken
from kinetiq_blender.formats.registry import Upload, load_motion
from kinetiq_blender.motion.kinematics import world_positions

AMC, JOINTS = motion()
WRONG = ASF.replace("length 7.5", "length 8.5")


def read(amc=AMC, asf=ASF, **options):
    return load_motion(Upload("14_28.amc", amc.encode(), {"14.asf": asf.encode()}), ReadOptions(**options))


def assert_moves(reading, scale=1.0):
    names, positions = [name.lower() for name in reading.clip.skeleton.names], world_positions(reading.clip)
    for name, joint in JOINTS.items():
        np.testing.assert_allclose(positions[:, names.index(name)], np.multiply(joint, scale), atol=1e-6)


@pytest.mark.parametrize(
    "saved",
    [
        str,
        str.upper,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \r\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(".", ","),
    ],
    ids=["plain", "capitals", "bom and crlf", "cr", "tabs", "commas"],
)
def test_joints_are_where_scipy_puts_them(saved):
    reading = read(saved(AMC), saved(ASF))
    assert_moves(reading)
    assert str(reading.conventions) == "unit cmu (stated), Y up (guessed), 120 fps (guessed)"


def test_rate_and_unit_are_stated_given_or_guessed():
    assert read(AMC.replace(":DEG", ":SAMPLES-PER-SECOND 60\n:DEG")).conventions.fps == Taken(60, Origin.STATED)
    given = read(fps=50, unit_m=2 * CMU_M)
    assert (given.clip.fps, given.notes) == (50, ())
    assert_moves(given, 2)
    assert read(asf=ASF.replace("length 0.45", "length 1")).conventions.unit_m == Taken(CMU_M, Origin.GUESSED)


def test_radians():
    def in_radians(line):
        name, *values = line[0].split()
        first = 3 if name == "root" else 0
        return " ".join([name, *values[:first], *(str(np.radians(float(value))) for value in values[first:])])

    assert_moves(read(re.sub(r"(?m)^[a-z].*", in_radians, AMC).replace("DEGREES", "RADIANS")))


def test_skipped_frames_keep_the_speed_and_a_bone_left_out_keeps_its_values():
    reading = read(re.sub(r"(?ms)^3\n.*?^4\n", "4\n", AMC))
    np.testing.assert_allclose(reading.clip.root[:, 0], np.arange(5) * CMU_M)
    assert "skips 1 frames" in reading.notes[-1]
    first, rest = AMC.split("\n2\n")
    clip = read(first + "\n2\n" + re.sub(r"(?m)^larm.*\n", "", rest)).clip
    assert not np.ptp(clip.rotations[:, clip.skeleton.names.index("larm")], axis=0).any()


@pytest.mark.parametrize(
    ("amc", "right", "wrong"),
    [
        ("14_28.amc", "14.ASF", ["1.asf", "142.asf", "performer.asf"]),
        ("01_02.AMC", "1.asf", ["02.asf"]),
        ("HDM_bd_01-01_120.amc", "HDM_bd.asf", ["HDM.asf", "HDM_bk.asf"]),
        ("歩く.amc", "歩く.asf", ["走る.asf"]),
        ("walk.amc", "Performer.asf", ["other.asf"]),
        ("walk.amc", "only.asf", ["._only.asf"]),
    ],
)
def test_the_skeleton_is_found(tmp_path, amc, right, wrong):
    for name, text in {amc: AMC, right: ASF, **dict.fromkeys(wrong, WRONG)}.items():
        (tmp_path / name).write_text(text)
    assert_moves(load_motion(tmp_path / amc))


@pytest.mark.parametrize("names", [("a.asf", "b.asf"), ("135.asf",)])
def test_it_asks_rather_than_take_another_performers_skeleton(names):
    upload = Upload("14_28.amc", AMC.encode(), dict.fromkeys(names, ASF.encode()))
    with pytest.raises(AmbiguousError, match=r"^14_28\.amc") as asked:
        load_motion(upload)
    assert (asked.value.option, asked.value.choices) == ("asf", names)
    assert_moves(load_motion(upload, ReadOptions(asf=f"folder/{names[0]}")))
    with pytest.raises(KinetiqError, match=r"no 'c\.asf' in its folder"):
        load_motion(upload, ReadOptions(asf="c.asf"))
    with pytest.raises(KinetiqError, match="needs its skeleton"):
        load_motion(Upload("14_28.amc", AMC.encode()))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("larm lhand", "larm lhand back", "cycle, or a second parent, at bone 'back'"),
        ("root lhip back", "root lhip\nlhand back", "nothing leads from the root to bone 'back'"),
        ("larm lhand", "larm lpaw", "does not describe, 'lpaw'"),
        (":hierarchy", "", "no :hierarchy"),
        ("length 2.2", "length nan", "bone 'lfoot': 'nan' should be a number"),
        ("length 0.45", "length 0", "units"),
        ("name lhand", "name larm", "two bones are called 'larm'"),
        ("dof ry rz", "dof ry qq", "bone 'larm': its channels"),
    ],
)
def test_a_damaged_skeleton_is_named(old, new, message):
    with pytest.raises(KinetiqError, match=rf"^14_28\.amc: 14\.asf: .*{message}"):
        read(asf=ASF.replace(old, new))


@pytest.mark.parametrize(
    ("amc", "message"),
    [
        (AMC[: AMC.rindex("larm")], "ends in the middle of frame 5"),
        (AMC + "6\n", "ends in the middle of frame 6"),
        (AMC[: AMC.rindex("larm") + 8], "1 values for 'larm'"),
        (AMC.replace("lhand", "tail"), "'tail', which is no bone"),
        (AMC.replace("root 2.0", "root -1.#IND"), "'root' is not a number in frame 3"),
        (AMC.replace("\n5\n", "\n999999999\n"), "the limit"),
        (AMC.replace("\n5\n", "\n2\n"), "frame 2 comes after frame 4"),
        (":DEGREES\n", "no frames"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_damaged_motion_is_named(amc, message):
    with pytest.raises(KinetiqError, match=message):
        read(amc)


@pytest.mark.shared
@pytest.mark.parametrize(("name", "frames"), [("14_28.amc", 2053), ("135_04.amc", 1316)])
def test_cmu_captures_stand_on_the_floor(shared, name, frames):
    heights = world_positions(load_motion(shared / "samples/motions/mocap" / name).clip)[..., 1]
    assert len(heights) == frames
    assert 0 < np.median(heights.min(axis=1)) < 0.1
    assert 1.3 < np.median(heights.max(axis=1)) < 1.7
