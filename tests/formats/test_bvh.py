import re
from dataclasses import replace

import numpy as np
import pytest
from support.files import stepping, turned

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin import mannequin
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.bvh.reader import read_motion
from kinetiq_blender.formats.bvh.writer import write_motion
from kinetiq_blender.formats.conventions import in_other_space
from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import rest_clip, world_positions
from kinetiq_blender.motion.skeleton import Skeleton

SMALL = """HIERARCHY
ROOT Hip Bone
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Yrotation Xrotation Zrotation
  JOINT Tête
  {
    OFFSET 0.0 0.5 0.0
    CHANNELS 1 Zrotation
    End Site
    {
      OFFSET 0 0.5 0
    }
  }
}
MOTION
Frames: 3
Frame Time: .03333
0 1.5 0 0 0 0 0
0 1.5 0 90 90 0 0
2.5e-1 1.5 0 0 0 90 45
"""
HEAD = [[0, 2, 0], [0.5, 1.5, 0], [-0.25, 1.5, 0]]


@pytest.mark.parametrize(
    "data",
    [
        SMALL.encode(),
        SMALL.encode("utf-8-sig"),
        SMALL.encode("utf-16"),
        SMALL.encode("cp1252"),
        SMALL.replace("\n", "\r\n").encode(),
        SMALL.replace("\n", "\r").encode(),
        SMALL.replace("\n", " \n\n").encode(),
        SMALL.replace(".", ",").encode(),
        SMALL.replace("Frame Time", "frame time").replace("OFFSET", "Offset").replace("rotation", "ROTATION").encode(),
        ("# exported\n" + re.sub(r"\s+{", "{", SMALL)).encode(),
        " ".join(SMALL.split()).encode(),
    ],
    ids=["plain", "bom", "utf-16", "cp1252", "crlf", "cr", "blank lines", "commas", "case", "braces", "one line"],
)
def test_ways_of_saving_read_alike(data):
    reading = read_motion(data)
    assert (reading.clip.skeleton.names, reading.clip.fps, reading.notes) == (("Hip Bone", "Tête"), 30, ())
    np.testing.assert_allclose(world_positions(reading.clip)[:, 1], HEAD, atol=1e-9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("HIERARCHY", "", "not BVH"),
        ("MOTION", "", "no MOTION"),
        ("  }\n}", "  }", "never closed"),
        ("1 Zrotation", "1 Wrotation", "at joint 'Tête'"),
        ("Frames: 3", "Frames: 9", "ends after 3 of its 9 frames"),
        ("Frames: 3", "Frames: 0", "at least one frame"),
        ("Frames: 3", "Frames: 999999999", "the limit"),
        (".03333", "0", "frame time"),
        (" 90 45\n", "", "Line 21 has 5 values"),
        ("90 45", "90 x", "Line 21 is damaged"),
        ("90 45", "90 nan", "'Tête' is not a number in frame 3"),
    ],
)
def test_damage_is_named(old, new, message):
    with pytest.raises(KinetiqError, match=message):
        read_motion(SMALL.replace(old, new).encode())


def test_a_miscount_is_reported():
    reading = read_motion(SMALL.replace("Frames: 3", "Frames: 2").encode())
    assert (reading.clip.frames, reading.notes) == (3, ("It says 2 frames but holds 3; read them all.",))


@pytest.mark.parametrize("fps", [24, 30000 / 1001, 30, 120000 / 1001, 120])
def test_written_clip_comes_back(fps):
    clip = stepping(fps=fps)
    back = read_motion(write_motion(clip, mannequin()))
    assert back.notes == ()
    assert back.clip.fps == pytest.approx(fps)
    np.testing.assert_allclose(back.clip.skeleton.rest, clip.skeleton.rest, atol=1e-5)
    np.testing.assert_allclose(world_positions(back.clip), world_positions(clip), atol=1e-5)


@pytest.mark.parametrize(
    ("metres", "name"),
    [(0.001, "millimetres"), (0.01, "centimetres"), (0.0254, "inches"), (0.0254 / 0.45, "CMU"), (0.1, "decimetres")],
)
@pytest.mark.parametrize(("motion_tilt", "rest_tilt"), [(0, 0), (90, 90), (90, 0), (0, 90)])
def test_unit_and_up_axis_are_found_and_reported(metres, name, motion_tilt, rest_tilt):
    clip = stepping()
    reading = read_motion(
        write_motion(in_other_space(clip, turned("x", motion_tilt), turned("x", rest_tilt), 1 / metres))
    )
    assert name in reading.notes[0]
    assert ("Took Z for its up axis." in reading.notes) == bool(motion_tilt)
    np.testing.assert_allclose(world_positions(reading.clip), world_positions(clip), atol=1e-5)
    np.testing.assert_allclose(reading.clip.skeleton.offsets[1:], clip.skeleton.offsets[1:], atol=1e-5)


@pytest.mark.parametrize(("tilt", "root"), [(90, (0, 0.12, 0)), (-90, (0, 0.12, 2)), (0, (0, 0, 0)), (0, (0, 0, 0.15))])
def test_lying_or_floorless_motion_stays_y_up(tilt, root):
    clip = rest_clip(mannequin().skeleton)
    rotations = clip.rotations.copy()
    rotations[:, 0] = turned("x", tilt)
    assert (
        "Took Z for its up axis."
        not in read_motion(write_motion(replace(clip, rotations=rotations, root=[root]))).notes
    )


def test_root_position_counted_from_its_offset():
    clip = stepping()
    reading = read_motion(write_motion(replace(clip, root=clip.root - clip.skeleton.rest[0])))
    assert "added to its offset" in reading.notes[0]
    np.testing.assert_allclose(reading.clip.root, clip.root, atol=1e-5)


def test_several_roots_moving_joints_and_awkward_names():
    rest = [[0, 1, 0], [0.1, 0.1, 0], [0, 1.7, 0]]
    skeleton = Skeleton(("Root", "Foot }\nL", "Foot___L"), (-1, -1, 0), rest)
    random = np.random.default_rng(0)
    clip = Clip(
        skeleton, 30, quat.from_rotvec(random.normal(0, 0.2, (5, 3, 3))), [rest[0]] * 5, random.random((5, 3, 3)) / 9
    )
    back = read_motion(write_motion(clip, Character(skeleton))).clip
    assert back.skeleton.names == ("Root.001", "Root", "Foot___L.001", "Foot___L")
    np.testing.assert_allclose(world_positions(back)[:, [1, 3, 2]], world_positions(clip), atol=1e-5)


def test_angles_do_not_jump_in_a_tumble():
    clip = rest_clip(mannequin().skeleton, frames=73)
    rotations = clip.rotations.copy()
    rotations[:, 0] = turned("x", np.arange(73) * 10 + 3)
    rows = write_motion(replace(clip, rotations=rotations)).decode().splitlines()[-73:]
    assert np.abs(np.diff(np.loadtxt(rows), axis=0)).max() < 11


@pytest.mark.shared
def test_every_sample_is_of_human_size_and_stands_on_the_floor(shared):
    paths = sorted((shared / "samples/motions").glob("*/*.bvh"))
    assert len(paths) > 20
    for path in paths:
        reading = load_motion(path)
        assert ("Took Z for its up axis." in reading.notes) == path.name.startswith(("zup", "makehuman")), path.name
        heights = world_positions(reading.clip)[..., 1]
        if not re.search("airborne|Crawl|makehuman", path.name):
            assert -0.05 < np.median(heights.min(axis=1)) < 0.2, path.name
            assert 1.25 < np.median(heights.max(axis=1)) < 1.9, path.name
