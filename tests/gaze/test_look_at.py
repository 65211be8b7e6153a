from dataclasses import replace

import numpy as np
import pytest
from support.rigs import added, at, bent, figure, fingerless, reparented, without
from support.strides import strides

from kinetiq_blender.gaze.face import eye_path
from kinetiq_blender.gaze.look_at import look_at
from kinetiq_blender.gaze.settings import LookAtSettings
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, UP, dot, length, unit
from kinetiq_blender.motion.kinematics import with_pose, world_pose, world_positions
from kinetiq_blender.motion.scene_object import SceneObject
from kinetiq_blender.motion.signals import inside
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.run import process
from kinetiq_blender.pipeline.settings import PipelineSettings, editing
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.eyes import eye_joints
from kinetiq_blender.rigs.mapping import map_roles
from kinetiq_blender.solve.two_bone_ik import Limb, reach

PLAIN = fingerless(figure())
WALK, STAND = strides(), strides(speed=0, arms=0, lift=0)
RANGE = inside((np.arange(WALK.frames) >= 20) & (np.arange(WALK.frames) <= 100), 12)


def with_eyes(left="eye.L", right="eye.R", rig=PLAIN):
    for name, x in ((left, 0.03), (right, -0.03)):
        rig = added(rig, name, "head", at(rig, "head") + np.array([x, 0.07, 0.08]))
    return rig


def sight(clip, name="head", forward=FORWARD):
    return quat.rotate(world_pose(clip).rotations[:, clip.skeleton.names.index(name)], forward)


def degrees(a, b):
    return np.degrees(np.arccos(np.clip(dot(unit(a), unit(b)), -1, 1)))


def around(clip, yaw_deg, pitch_deg=0.0, metres=3.0):
    yaw, pitch = np.radians(np.broadcast_arrays(yaw_deg, pitch_deg))
    way = np.stack([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)], axis=-1)
    return eye_path(clip) + metres * way


RIGS = {
    "plain": PLAIN,
    "no neck": without(PLAIN, "neck", "upperChest"),
    "loose": reparented(PLAIN, leftUpperLeg="spine", rightUpperLeg="spine", leftShoulder="neck", leftHand=None),
    "turned": replace(PLAIN, rest=PLAIN.rest * (-1, 1, -1)),
}


@pytest.mark.parametrize("name", RIGS)
def test_reachable_targets_are_met_and_nothing_below_the_waist_moves(name):
    walk, random = transfer(WALK, map_roles(RIGS[name])), np.random.default_rng(0)
    turned = 180 * (name == "turned")
    legs = [joint for role, joint in walk.skeleton.roles.items() if role.endswith(("hips", "Leg", "Foot", "Toes"))]
    for yaw, pitch in random.uniform((-95, -55), (95, 45), (6, 2)):
        points = around(walk, turned + yaw + np.linspace(-5, 5, walk.frames), pitch, random.uniform(0.8, 5))
        looked = look_at(walk, None, points, RANGE)
        errors = degrees(sight(looked.clip, forward=FORWARD * (-1 if turned else 1)), points - eye_path(looked.clip))
        assert errors[RANGE == 1].max() < 5 and not looked.notes("It")
        moves = length(world_positions(looked.clip) - world_positions(walk))
        assert max(moves[:, legs].max(), moves[RANGE == 0].max()) < 1e-6


def test_the_look_is_shared_and_the_eyes_lead_there_and_back():
    stand = transfer(STAND, map_roles(with_eyes()))
    looked = look_at(stand, None, around(stand, 80), RANGE).clip
    names = ("eye.L", "head", "neck", "upperChest", "spine", "hips")
    yaws = np.array([degrees(sight(looked, name), FORWARD) for name in names])
    assert (np.diff(yaws[:, 60]) < -1).all() and yaws[0, 60] == pytest.approx(80, abs=3)
    assert yaws[0, 24] > yaws[1, 24] + 15 and yaws[0, 94] < yaws[1, 94] - 15
    assert degrees(sight(looked, "eye.L"), sight(looked)).max() < 36
    assert np.abs(np.diff(yaws[1], 2)).max() < 4


def test_a_target_that_circles_is_not_followed_round_the_back():
    bearings = np.linspace(0, 360, STAND.frames)
    looked = look_at(STAND, None, around(STAND, bearings))
    x, _, z = sight(looked.clip).T
    yaw = np.degrees(np.arctan2(x, z))
    assert 105 < yaw.max() < 115 and np.abs(np.diff(yaw)).max() < 14
    assert yaw[bearings == 150] > 100
    assert np.abs(yaw - bearings + 360)[bearings > 265].max() < 5
    assert "'Bee' is behind the character" in looked.notes("Bee")[0]


@pytest.mark.parametrize("path", ["wavering behind", "overhead", "through the head", "jumping"])
def test_no_target_makes_the_head_flip(path):
    share = np.linspace(-1, 1, STAND.frames)
    points = {
        "wavering behind": around(STAND, 180 + 20 * np.sin(9 * share)),
        "overhead": eye_path(STAND) + UP - np.outer(3 * share, FORWARD),
        "through the head": eye_path(STAND) - np.outer(share, FORWARD),
        "jumping": around(STAND, np.where(share < 0, 80, -80)),
    }[path]
    sights = sight(look_at(STAND, None, points).clip)
    assert degrees(sights[1:], sights[:-1]).max() < (4 if path == "wavering behind" else 20)


def with_hand_at(clip, side, place):
    pose, joints = world_pose(clip), [clip.skeleton.roles[side + part] for part in ("UpperArm", "LowerArm", "Hand")]
    hinge = UP * (-1 if side == "left" else 1)
    reach(
        pose, Limb(*joints, hinge, *(np.array([joint]) for joint in joints)), np.broadcast_to(place, (clip.frames, 3))
    )
    return with_pose(clip, pose)


@pytest.mark.parametrize("yaw", [-90, 90])
@pytest.mark.parametrize("ahead_m", [0.25, 0.42])
def test_a_hand_on_a_table_stays_and_one_on_the_head_goes_with_it(yaw, ahead_m):
    head = world_pose(STAND).positions[:, PLAIN.roles["head"]]
    clip = with_hand_at(
        with_hand_at(STAND, "right", (-0.25, 1.05, ahead_m)), "left", head + np.array([0.12, 0.0, 0.03])
    )
    before, after = world_pose(clip), world_pose(look_at(clip, None, around(clip, yaw), RANGE).clip)
    left, right, head = (PLAIN.roles[role] for role in ("leftHand", "rightHand", "head"))
    assert length(after.positions[:, right] - before.positions[:, right]).max() < 0.002
    assert np.allclose(np.abs(dot(after.rotations[:, right], before.rotations[:, right])), 1)
    on_head = [
        quat.rotate(quat.inverse(each.rotations[:, head]), each.positions[:, left] - each.positions[:, head])
        for each in (before, after)
    ]
    assert length(on_head[1] - on_head[0]).max() < 0.01


def test_the_head_keeps_as_much_of_its_own_nodding_as_is_asked():
    rotations = STAND.rotations.copy()
    rotations[:, PLAIN.roles["head"]] = quat.from_rotvec(np.outer(np.sin(np.arange(STAND.frames) / 3), (0.15, 0, 0)))
    nodding = replace(STAND, rotations=rotations)
    sizes = [
        np.degrees(np.ptp(sight(look_at(nodding, None, around(STAND, 30), 1.0, settings).clip)[:, 1]))
        for settings in (LookAtSettings(head_motion=0), LookAtSettings(), LookAtSettings(head_motion=45))
    ]
    assert sizes[0] < 0.5 and 3 < sizes[1] < 6 and sizes[2] > 14


def test_a_loop_stays_closed():
    cycle = strides(seconds=1.1, speed=0)
    ends = world_positions(look_at(cycle, None, np.array([3.0, 1.0, 1.0])).clip)[[0, -1]]
    assert length(ends[1] - ends[0]).max() < 1e-4


def test_a_loop_that_passes_its_target_says_so_unless_the_look_ends_sooner():
    cycle = replace(strides(seconds=2.2), loop=(0, 66))
    tree = {"Tree": SceneObject("Tree", 30, np.array([[2.0, 1.5, 2.0]]), quat.identity(1))}
    for last, is_open in ((None, True), (40, False)):
        settings = editing(PipelineSettings(), [LookAtSettings(target="Tree", frame_end=last)], tree)
        ((clip, report),) = process([Actor(cycle)], settings)
        assert any("no longer closes" in note for note in report.notes) == is_open
        assert (degrees(*sight(clip)[[0, -1]]) > 1) == is_open


def test_a_head_that_is_tilted_at_rest_is_corrected_by_the_bone_maps_adjustment():
    stand = replace(STAND, skeleton=bent(STAND.skeleton, "head", (0.3, 0, 0)))
    looked = look_at(stand, None, around(STAND, 0, 0, 30), adjustments={"head": (-np.degrees(0.3), 0, 0)}).clip
    assert degrees(sight(looked, forward=np.array([0, -np.sin(0.3), np.cos(0.3)])), FORWARD).max() < 3


def test_a_rig_with_no_head_says_so_and_one_frame_will_do():
    headless = transfer(STAND, map_roles(without(PLAIN, "head", "neck")))
    looked = look_at(headless, None, np.ones(3))
    assert looked.clip is headless and "no head or neck" in looked.notes("It")[0]
    still = strides(seconds=0)
    assert degrees(sight(look_at(still, None, around(still, 40)).clip), around(still, 40) - eye_path(still)) < 5


@pytest.mark.parametrize(
    ("names", "is_found"),
    [
        *((pair, True) for pair in [("Bip01 LEye", "Bip01 REye"), ("mEyeLeft", "mEyeRight"), ("左目", "右目")]),
        *(
            (pair, True)
            for pair in [("mixamorig:LeftEye", "mixamorig:RightEye"), ("J_Adj_L_FaceEye", "J_Adj_R_FaceEye")]
        ),
        *((pair, False) for pair in [("EyeLid.L", "EyeLid.R"), ("eyebrow_l", "eyebrow_r"), ("eye.L", "ear.R")]),
    ],
)
def test_eyeballs_are_found_by_name(names, is_found):
    rig = map_roles(with_eyes(*names))
    assert [rig.names[joint] for joint in eye_joints(rig)] == [*names] * is_found
