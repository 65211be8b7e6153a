from dataclasses import replace

import numpy as np
import pytest
from support.rigs import SHAPES, added, at, bent, figure

from kinetiq_blender.edit.mirror import mirror
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.rigs.roles import mirrored
from kinetiq_blender.rigs.stance import leg_length


def flailing(rig, frames=5):
    """Every channel of every joint at random."""
    random, size = np.random.default_rng(0), leg_length(rig)
    turns, shifts = random.normal(size=(2, frames, len(rig), 3))
    contacts = {"leftFoot": np.arange(frames) < 2}
    return Clip(rig, 30, quat.from_rotvec(0.4 * turns), size * shifts[:, 0], 0.01 * size * shifts, contacts, (0, 4))


@pytest.mark.parametrize("shape", SHAPES)
def test_mirroring_twice_gives_the_clip_back(shape):
    rig = bent(SHAPES[shape](figure()), "leftLowerArm", (0.1, -0.3, 0))
    clip = flailing(added(rig, "sword", "rightHand", at(rig, "rightHand") * 1.1))
    twice = mirror(mirror(clip))
    assert world_positions(twice) == pytest.approx(world_positions(clip), abs=1e-6 * leg_length(rig))
    assert quat.angle(quat.multiply(quat.inverse(twice.rotations), clip.rotations)).max() < 1e-6


@pytest.mark.parametrize(
    "shape", ["T-pose", "loose feet", "biped", "limbs in two links", "facing away, in centimetres"]
)
def test_each_joint_goes_to_the_reflection_of_its_twin(shape):
    rig = SHAPES[shape](figure())
    clip = flailing(rig)
    twins = [rig.names.index(mirrored(name)) for name in rig.names]
    reflected = mirror(clip)
    assert world_positions(reflected) == pytest.approx(world_positions(clip)[:, twins] * (-1, 1, 1), abs=1e-6)
    assert list(reflected.contacts) == ["rightFoot"] and reflected.loop == clip.loop


def test_limbs_are_mirrored_even_if_the_rest_pose_is_not():
    rig = bent(figure(), "leftUpperArm", (0, 0, -0.7))
    clip = replace(flailing(rig), translations=None)

    def forearm(each, side):
        positions = world_positions(each)
        return unit(positions[:, rig.roles[f"{side}Hand"]] - positions[:, rig.roles[f"{side}LowerArm"]])

    assert forearm(mirror(clip), "right") == pytest.approx(forearm(clip, "left") * (-1, 1, 1), abs=0.01)
