"""A character that was bound in an action pose moves as it would have from a T-pose."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from support.files import stepping

from kinetiq_blender.body.character import Character, bone_axes
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.exporting import export
from kinetiq_blender.formats.registry import read_character
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, UP, length
from kinetiq_blender.motion.kinematics import Pose, rest_clip, world_pose
from kinetiq_blender.motion.surface import Body, skin
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.mapping import map_roles
from kinetiq_blender.rigs.placement import placement

SKELETON, BODY = mannequin().skeleton, mannequin().body
# Rotation vectors, in degrees.
POSES = {
    "looking back": {"spine": (0, 15, 0), "chest": (0, 15, 0), "upperChest": (0, 15, 0), "head": (0, 35, 0)},
    "leaning aside": {
        "chest": (0, 0, 25),
        "neck": (0, 0, -25),
        "leftShoulder": (0, 0, 10),
        "rightShoulder": (0, 0, 10),
    },
    "running": {
        **{"spine": (8, 6, 0), "chest": (8, 6, 0), "upperChest": (8, 6, 0), "head": (-24, 0, 0)},
        **{
            "leftUpperLeg": (-50, 0, 0),
            "leftLowerLeg": (70, 0, 0),
            "rightUpperLeg": (20, 0, 0),
            "rightFoot": (20, 0, 0),
        },
    },
    "in a guard": {
        **{"hips": (0, 30, 0), "spine": (0, -10, 0), "chest": (0, -10, 0), "head": (0, -10, 0)},
        **{"leftUpperLeg": (-20, 0, 0), "leftLowerLeg": (25, 0, 0), "leftLowerArm": (0, -90, 0)},
    },
}


def bound_in(pose, body=BODY):
    turns = np.zeros((1, len(SKELETON), 3))
    turns[0, [SKELETON.roles[role] for role in pose]] = np.radians(list(pose.values()))
    posed = world_pose(replace(rest_clip(SKELETON), rotations=quat.from_rotvec(turns)))
    return replace(SKELETON, rest=posed.positions[0]), replace(body, vertices=skin(body, SKELETON, posed)[0]), posed


@pytest.mark.parametrize("name", POSES)
def test_the_pose_is_taken_out(name):
    skeleton, body, bound = bound_in(POSES[name])
    clips = transfer(stepping(), SKELETON, BODY), transfer(stepping(), skeleton, body)
    wanted, got = map(world_pose, clips)
    errors = quat.angle(quat.multiply(quat.multiply(got.rotations, bound.rotations), quat.inverse(wanted.rotations)))
    roles = [SKELETON.roles[role] for role in ("hips", "upperChest", "head", "leftFoot", "rightFoot")]
    assert np.degrees(errors[:, roles]).max() < 6
    moved = (got.positions - wanted.positions)[:, roles]
    assert length(moved - moved[0, 0] * (1, 0, 1)).max() < 0.04
    assert placement(clips[1]).heading == pytest.approx(placement(clips[0]).heading, abs=0.02)


STRIDE = {"leftUpperLeg": (-45, 0, 0), "leftLowerLeg": (60, 0, 0), "rightUpperLeg": (20, 0, 0)}


def tilts_deg(wanted, got, bound, roles):
    errors = quat.multiply(quat.multiply(got.rotations, bound.rotations), quat.inverse(wanted.rotations))
    return np.degrees(quat.angle(errors[:, [SKELETON.roles[role] for role in roles]]))


@pytest.mark.parametrize(("nod", "bend"), [(35, -55), (-30, 25)])
def test_a_nod_and_bent_toes_are_read_from_the_bones_of_a_file(tmp_path, nod, bend):
    skeleton, body, bound = bound_in(STRIDE | {"head": (nod, 0, 0), "rightToes": (bend, 0, 0)})
    tails = mannequin().tails.copy()
    for role, along in (("head", UP), ("leftToes", FORWARD), ("rightToes", FORWARD)):
        tails[SKELETON.roles[role]] = SKELETON.rest[SKELETON.roles[role]] + 0.1 * along
    axes = quat.multiply(bound.rotations[0], bone_axes(Character(SKELETON, tails=tails)))
    path = tmp_path / "posed.glb"
    path.write_bytes(export(rest_clip(skeleton), Character(skeleton, body, axes=axes), "a", ".glb").data)
    read = read_character(path)
    got = world_pose(transfer(stepping(), map_roles(read.skeleton), read.body))
    order = [read.skeleton.names.index(name) for name in SKELETON.names]
    got = Pose(got.rotations[:, order], got.positions[:, order])
    wanted = world_pose(transfer(stepping(), SKELETON, BODY))
    assert tilts_deg(wanted, got, bound, ("head", "rightFoot", "rightToes")).max() < 5


@pytest.mark.parametrize("ankle", [-20, 0, 30])
def test_a_foot_that_is_taller_than_it_is_long_stands_on_its_sole(ankle):
    feet = [SKELETON.roles[role] for role in ("leftFoot", "rightFoot")]
    boot = np.array(list(product((-0.04, 0, 0.04), (-0.08, 0, 0.08), (-0.04, 0, 0.05))))
    joints = np.repeat(feet, len(boot))[:, None]
    boots = Body(np.vstack(SKELETON.rest[feet, None] + boot), np.zeros((0, 3)), joints, np.ones(joints.shape))
    skeleton, body, bound = bound_in(STRIDE | {"leftFoot": (ankle, 0, 0), "rightFoot": (ankle, 0, 0)}, boots)
    wanted, got = (world_pose(transfer(stepping(), *each)) for each in ((SKELETON, boots), (skeleton, body)))
    assert tilts_deg(wanted, got, bound, ("leftFoot", "rightFoot")).max() < 5


def test_a_modelled_stoop_stays_even_with_one_arm_raised():
    skeleton, body, _ = bound_in({"chest": (25, 0, 0), "leftUpperArm": (0, 0, 60)})
    rotations = world_pose(transfer(rest_clip(SKELETON), skeleton, body)).rotations
    assert quat.angle(rotations[0, SKELETON.roles["upperChest"]]) < 1e-6
