import json
from dataclasses import replace

import numpy as np
import pytest
from support.platforms import roblox
from support.platforms.motions import MM, flailing, still, times_of, walk_on
from support.soles import sloppy
from support.strides import strides

from kinetiq_blender.body.platforms import platform
from kinetiq_blender.formats.exporting import ExportOptions, export
from kinetiq_blender.formats.registry import Upload, read_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, length
from kinetiq_blender.motion.kinematics import world_pose

either_rig = pytest.mark.parametrize("name", roblox.RIGS)


def written(clip, skeleton, title="a", **options):
    return roblox.read(export(clip, None, title, ".rbxmx", ExportOptions(skeleton, **options)).data)


def worst_corner(name, sequence, clip):
    rig, skeleton, pose = roblox.RIGS[name], clip.skeleton, world_pose(clip)
    played, gaps = roblox.corners(rig, sequence), []
    for part, rest in roblox.corners(rig).items():
        joint = [skeleton.names.index(part)]
        meant = pose.positions[:, joint] + quat.rotate(pose.rotations[:, joint], rest - skeleton.rest[joint])
        gaps.append(length(played[part] - meant).max())
    return max(gaps)


@either_rig
def test_poses_on_the_rigs_own_parts_are_played_as_they_are(name):
    clip = flailing(name, joints=list(platform(name).motors), radians=0.7)
    sequence = written(clip, name)
    assert sequence.times == pytest.approx(times_of(clip)) and worst_corner(name, sequence, clip) < MM
    assert set(sequence.poses) == {"HumanoidRootPart", *roblox.RIGS[name]}
    assert (sequence.poses["HumanoidRootPart"] == np.eye(4)).all()


@either_rig
def test_the_sequence_and_the_glb_agree_and_the_glb_converts_back(name):
    clip = walk_on(name)
    glb = read_motion(Upload("a.glb", export(clip, None, "a", ".glb", ExportOptions(name)).data))
    assert set(glb.skeleton.names) - {"Root"} == {"HumanoidRootPart", *roblox.RIGS[name]}
    assert worst_corner(name, written(clip, name), glb) < MM
    assert worst_corner(name, written(glb, None), glb) < MM


@either_rig
def test_feet_end_planted_on_the_blocks(name):
    sequence = written(sloppy(strides(seconds=2.0, turn_rate=0.8)), name, plant_feet=True)
    parts = roblox.corners(roblox.RIGS[name], sequence)
    corners = np.concatenate([each for part, each in parts.items() if part.endswith(("Foot", " Leg"))], axis=1)
    near = (corners[1:, :, 1] < 0.025) & (corners[:-1, :, 1] < 0.025)
    assert 30 * np.where(near, length(np.diff(corners[..., ::2], axis=0)), np.inf).min(axis=1).mean() < 0.02
    assert corners[..., 1].min() > -0.01 and abs(np.median(corners[..., 1].min(axis=1))) < 0.005


def test_r6_squats_by_sliding_its_legs_and_bows_with_its_whole_torso():
    clip = still("r6")
    roles, rotations = clip.skeleton.roles, clip.rotations.copy()
    bends = {"chest": 0.6} | {side + part: angle for side in ("left", "right") for part, angle in _SQUAT.items()}
    for role, angle in bends.items():
        rotations[:, roles[role]] = quat.from_axis_angle(LEFT, angle)
    drop = 1.8 * roblox.STUD_M * (1 - np.cos(1.0))
    clip = replace(clip, rotations=rotations, root=clip.root - (0, drop, 0))
    played, rest = roblox.corners(roblox.R6, written(clip, "r6")), roblox.corners(roblox.R6)
    assert np.abs(played["Left Leg"] - rest["Left Leg"]).max() < MM
    top = played["Torso"][0, rest["Torso"][0, :, 1] > 1].mean(axis=0)
    assert top[2] > 0.2 and top[1] < 4 * roblox.STUD_M - drop


_SQUAT = {"UpperLeg": -1.0, "LowerLeg": 2.0, "Foot": -1.0}


def test_name_loop_and_priority_are_stored():
    plain = written(still("r15", frames=1), None)
    assert (plain.properties["Loop"], plain.properties["Priority"]) == ("false", "2") and plain.times[-1] > 0
    sequence = written(still("r15"), "r15", "<Wave> & 歩く]]>\x01", loop=True, priority="Movement")
    assert sequence.properties == {"Name": "<Wave> & 歩く]]> ", "Loop": "true", "Priority": "1"}


def test_travel_is_noted_and_can_be_taken_out():
    clip = walk_on("r15", turn_rate=0.0, seconds=2.0)
    assert "export it in place" in export(clip, None, "a", ".rbxmx").notes[0]
    assert np.abs(written(clip, "r15", in_place=True).poses["LowerTorso"][:, :3, 3]).max() < 0.5


@pytest.mark.shared
@either_rig
def test_the_players_motors_are_the_published_ones(shared, name):
    for part in json.loads((shared / f"samples/skeletons/roblox_{name}.json").read_bytes())["parts"][1:]:
        motor = roblox.RIGS[name][part["part"]]
        assert (motor.parent, list(motor.size)) == (part["parent"], part["size"])
        assert np.allclose([motor.c0, motor.c1], [roblox.cframe(*part["c0"]), roblox.cframe(*part["c1"])])
