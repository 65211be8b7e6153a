"""`kinetiq edit`, and its flags on `generate`."""

import json

import numpy as np
import pytest
from kinetiq_backend.cli import main
from support.files import slab_gltf, stepping

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.formats.scene import points_among, read_objects
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.rigs.body_parts import joints_named
from kinetiq_blender.rigs.prepare import with_roles


@pytest.fixture
def walk(tmp_path):
    """Its feet slide, which only `refine` may change."""
    write_motion(path := tmp_path / "walk.glb", stepping(frames=40), mannequin())
    return path


def edit(walk, *flags):
    return main(["edit", str(walk), "-o", str(walk.with_name("out.glb")), "--skeleton-only", *flags])


def moves(walk, part):
    """How far the part moves on each frame, and the most that anything else does."""
    before, after = with_roles(read_motion(walk)), read_motion(walk.with_name("out.glb"))
    moved, chosen = (
        np.linalg.norm(world_positions(after) - world_positions(before), axis=-1),
        joints_named(before.skeleton, [part]),
    )
    return moved[:, chosen].max(axis=1), moved[:, ~chosen].max()


def test_an_option_belongs_to_the_edit_before_it_or_to_all(walk):
    flags = "--frame-start", "11", "--arm-space", "20", "--parts", "left arm", "--frame-end", "20"
    assert edit(walk, *flags, "--exaggerate", "0", "--parts", "right arm") == 0
    (left, _), (right, _), (_, others) = (moves(walk, part) for part in ("left arm", "right arm", "arms"))
    assert np.flatnonzero(left > 1e-4).tolist() == list(range(10, 20))
    assert right[:10].max() < 1e-5 < 0.05 < right[30:].max()
    assert others < 1e-5


@pytest.mark.parametrize("part", ["right leg", "legs", "arms"])
def test_regenerating_parts_leaves_all_the_others(walk, part):
    assert edit(walk, "--regenerate-parts", "dances", "--parts", part, "--frame-start", "9", "--frame-end", "34") == 0
    moved, others = moves(walk, part)
    assert moved[8:34].max() > 0.02
    assert max(others, moved[:8].max(), moved[34:].max()) < 1e-5


def test_generate_takes_the_same_edits(tmp_path):
    output = tmp_path / "out.bvh"
    assert (
        main(
            ["generate", "walks", "--seconds", "1", "--skeleton-only", "--retime", "--length", "47", "-o", str(output)]
        )
        == 0
    )
    assert read_motion(output).frames == 47


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "No edit is asked for"),
        (("--lean", "far"), "--lean is 'far'"),
        (("--lean", "nan"), "Forward is nan"),
        (("--lean", "5", "--parts", "arms"), "--parts is no option of --lean"),
        (("--factor", "2", "--lean", "5"), "--factor is an option of an edit"),
        (("--exaggerate", "2", "--parts", ","), "No bones are chosen"),
        (("--regenerate-parts", " "), "prompt is empty"),
        (("--regenerate-parts", "waves", "--frame-end", "5"), "The length is"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(walk, capsys, flags, message):
    assert edit(walk, *flags) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not walk.with_name("out.glb").exists()


def test_an_object_is_a_node_of_a_scene_or_a_place(tmp_path):
    scene = slab_gltf(2.0)
    scene["nodes"][0] |= {"name": "Slab", "scale": [0.1, 1, 1]}
    (path := tmp_path / "scene.gltf").write_text(json.dumps(scene), encoding="utf-8")
    slab = read_objects(path, ["Slab"])["Slab"].during(stepping(frames=3))
    assert slab.positions == pytest.approx(np.tile([0, 2, 0], (3, 1)))
    assert np.ptp(slab.vertices, axis=0) == pytest.approx([10, 0, 90])
    assert {name: each.positions.tolist() for name, each in points_among(["1,2,3", "Slab", "7"]).items()} == {
        "1,2,3": [[1, 2, 3]]
    }
