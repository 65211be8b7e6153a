import numpy as np
import pytest
from support.jumping import moved, sitting, standing, tilted

from benchmarks.weight.ragdoll import Ragdoll
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.errors import find_misses
from kinetiq_blender.constraints.exact import meet_targets
from kinetiq_blender.constraints.types import JointTarget
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, unit
from kinetiq_blender.motion.kinematics import with_pose, world_positions
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.run import process
from kinetiq_blender.pipeline.settings import only, pipeline_settings
from kinetiq_blender.solve.two_bone_ik import turn

FIGURE = mannequin()
RAGDOLL, ROLES = Ragdoll(FIGURE), FIGURE.skeleton.roles


def weighted(clip, **more):
    return process([Actor(clip, FIGURE.body, **more)], pipeline_settings(only(["physics"]), keep_length=True))[0]


@pytest.mark.parametrize("degrees", [20, -12])
def test_a_held_pose_is_brought_over_its_feet(degrees):
    result, report = weighted(clip := tilted(degrees))
    assert max(RAGDOLL.play(clip).imbalances()) > 6 and max(RAGDOLL.play(result).imbalances()) == 0
    assert report.before["balance"].shows and report.after["balance"].value == 0
    assert moved(clip, result)[:, [ROLES["leftToes"], ROLES["rightFoot"]]].max() < 0.002


@pytest.mark.parametrize("clip", [tilted(3), sitting()], ids=["balanced", "on an unseen seat"])
def test_what_needs_no_balancing_is_left(clip):
    result, report = weighted(clip, is_generated=True)
    assert moved(clip, result).max() < 1e-9 and not report.after["balance"].value


def test_a_given_support_bears_weight():
    clip = tilted(20)
    assert moved(clip, weighted(clip, supports={"head": np.arange(clip.frames) > 20})[0]).max() < 1e-9


def test_a_punch_straightens_the_arm_before_it_tilts_the_body():
    clip, pose, figure, _ = standing()
    arm = figure.hands[1].limb
    turn(pose, np.r_[arm.middle_joints, arm.end_joints], arm.middle, quat.from_axis_angle(LEFT, np.full(91, -2.3)))
    target = JointTarget("RightHand", np.array([45]), np.array([[-0.15, 1.4, 0.6]]))
    result = meet_targets(with_pose(clip, pose), FIGURE.body, [target])
    places = world_positions(result)[45]
    upper, lower = unit(np.diff(places[[arm.upper, arm.middle, arm.end]], axis=0))
    assert not find_misses(result, [target]) and upper @ lower > 0.75
    assert unit(places[ROLES["neck"]] - places[0])[1] > np.cos(np.radians(12))


def test_a_far_reach_puts_the_hips_back():
    clip, pose, *_ = standing()
    target = JointTarget("RightHand", np.arange(35, 65), np.tile([-0.15, 1.05, 0.88], (30, 1)))
    result = meet_targets(with_pose(clip, pose), FIGURE.body, [target])
    assert not find_misses(result, [target]) and RAGDOLL.play(result).beyond_the_feet(50) == 0
