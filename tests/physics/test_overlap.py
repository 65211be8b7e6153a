from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend.cli import main
from support.jumping import jump, standing
from support.spring_bones import HAIRY, vrm

from benchmarks.weight.cast import depths_inside
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.gltf.spring_bones import with_spring_bones
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, LEFT, length, unit
from kinetiq_blender.motion.kinematics import with_pose, world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.motion.signals import smoothstep
from kinetiq_blender.physics.overlap_settings import OverlapSettings, SpringBoneSettings
from kinetiq_blender.pipeline.run import refine
from kinetiq_blender.pipeline.settings import PipelineSettings, editing
from kinetiq_blender.solve.two_bone_ik import turn

CHARACTER = HAIRY()
HAIR = CHARACTER.skeleton.subtree(CHARACTER.skeleton.names.index("Hair0"))


def edited(clip, edit=None, body=CHARACTER.body):
    return refine(clip, body, editing(PipelineSettings(keep_length=True), [edit or OverlapSettings()], {}))[0]


def swing(clip, result):
    return (world_positions(result) - world_positions(clip))[:, HAIR[-1]]


def nodding(radians, role="head", cycles=None):
    clip, pose, _, times = standing(CHARACTER, seconds=2.0)
    joint = clip.skeleton.roles[role]
    shares = smoothstep(times, 0.2, 0.7) if cycles is None else np.sin(np.pi * cycles * times)
    turn(pose, clip.skeleton.subtree(joint), joint, quat.from_axis_angle(LEFT, radians * shares))
    return with_pose(clip, pose)


def from_vrm(tmp_path, data):
    (tmp_path / "hair.vrm").write_bytes(data)
    return with_spring_bones(SpringBoneSettings(vrm=str(tmp_path / "hair.vrm")))


@pytest.mark.parametrize("body", [CHARACTER.body, None], ids=["mesh", "bare"])
def test_a_chain_lags_and_settles_and_nothing_else_moves(body):
    clip = jump(CHARACTER, forward=1.0, seconds=4.0)
    result = edited(clip, body=body)
    moves = swing(clip, result)
    assert length(moves[:10]).max() < 0.002 and length(moves[-1]) < 0.005 and moves[31:40, 2].min() < -0.03
    assert np.array_equal(np.delete(result.rotations, HAIR, axis=1), np.delete(clip.rotations, HAIR, axis=1))


def test_the_frame_rate_does_not_matter():
    slow, fast = (swing(clip := jump(CHARACTER, fps), edited(clip)) for fps in (24, 120))
    assert length(slow - fast[::5]).max() < 0.15 * length(fast).max()


def test_hair_stays_out_of_the_back():
    clip = nodding(-0.8)
    assert depths_inside(CHARACTER, crop(clip, 50, 52)).max() > 0.04
    assert depths_inside(CHARACTER, edited(clip)).max() < 0.01


def test_a_loop_closes_with_no_jolt():
    clip = nodding(0.3, "chest", cycles=2)
    moves = swing(clip, edited(clip))
    assert (
        length(moves[0]) > 0.02
        and length(moves[0] - moves[-1]) < 1e-6
        and length(moves[:31] - moves[30:]).max() < 0.003
    )


def test_only_the_range_changes():
    clip = jump(CHARACTER)
    moves = length(swing(clip, edited(clip, OverlapSettings(parts="hair*", frame_start=40, frame_end=70))))
    assert not moves[:40].any() and not moves[71:].any() and moves.max() > 0.02


@pytest.mark.parametrize(("parts", "message"), [("hips", "carries the body"), ("wings", "neither a part")])
def test_bones_that_cannot_swing_are_refused(parts, message):
    with pytest.raises(KinetiqError, match=message):
        edited(jump(CHARACTER), OverlapSettings(parts=parts))


def test_a_rig_with_no_chains_is_told_so():
    with pytest.raises(KinetiqError, match="No bone is named as hair"):
        edited(jump(), body=None)


@pytest.mark.parametrize("version", [0, 1])
def test_spring_bones_follow_the_files_parameters_and_colliders(tmp_path, version):
    still, leap = nodding(0.0), jump(CHARACTER)
    soft, stiff, centred = (
        length(swing(leap, edited(leap, from_vrm(tmp_path, vrm(version, **values))))).max()
        for values in ({"stiffness": 0.5}, {"stiffness": 4.0}, {"centre": "Hips"})
    )
    assert soft > 1.5 * stiff > 0.01 and centred < 0.002
    ball = CHARACTER.skeleton.rest[HAIR[-1]] + 0.03 * (LEFT + FORWARD), 0.08
    tip = world_positions(edited(still, from_vrm(tmp_path, vrm(version, ball=ball))))[-1, HAIR[-1]]
    assert length(tip - ball[0]) == pytest.approx(0.1, abs=0.003)


def test_spring_bones_settle_between_their_stiffness_and_gravity(tmp_path):
    clip = nodding(1.0)
    rigid, hung = (
        unit(np.diff(world_positions(each)[-1, HAIR[:2]], axis=0)[0])
        for each in (clip, edited(clip, from_vrm(tmp_path, vrm(1, gravity=0.3))))
    )
    assert hung == pytest.approx(unit(rigid - (0, 0.3, 0)), abs=0.01)


def test_spring_bones_fit_a_rig_that_is_turned_and_scaled(tmp_path):
    clip, edit, flip = jump(CHARACTER), from_vrm(tmp_path, vrm(1)), np.array([-2, 2, -2])
    other = replace(clip.skeleton, rest=flip * clip.skeleton.rest)
    copy = replace(clip, skeleton=other, rotations=clip.rotations * (-1, 1, -1, 1), root=flip * clip.root)
    assert swing(copy, edited(copy, edit, None)) == pytest.approx(
        flip * swing(clip, edited(clip, edit, None)), abs=1e-3
    )


def test_a_file_that_will_not_do_is_named(tmp_path):
    with pytest.raises(KinetiqError, match=r"hair\.vrm.*no spring bones"):
        from_vrm(tmp_path, vrm(1).replace(b"VRMC_springBone", b"VRMC_springless"))
    with pytest.raises(KinetiqError, match=r"hair\.vrm"):
        from_vrm(tmp_path, vrm(1, stiffness="firm"))
    with pytest.raises(KinetiqError, match="lacks the VRM's spring bones"):
        edited(jump(), from_vrm(tmp_path, vrm(0)), None)


def test_on_the_command_line(tmp_path):
    source, out = tmp_path / "jump.glb", tmp_path / "out.glb"
    write_motion(source, jump(CHARACTER), CHARACTER)
    (tmp_path / "hair.vrm").write_bytes(vrm(0))
    for flags in (["--springs", "Hair0", "--frequency", "1"], ["--spring-bones", str(tmp_path / "hair.vrm")]):
        assert main(["edit", str(source), "-o", str(out), *flags]) == 0
        before, after = read_motion(source), read_motion(out)
        moves = length(world_positions(after) - world_positions(before)).max(axis=0)
        assert [name for name, move in zip(after.skeleton.names, moves, strict=True) if move > 0.002] == [
            f"Hair{link}" for link in range(1, 5)
        ]
