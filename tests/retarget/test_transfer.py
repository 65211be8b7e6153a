from dataclasses import replace

import numpy as np
import pytest
from support.files import stepping
from support.rigs import (
    SHAPES,
    a_posed,
    added,
    at,
    bent,
    biped,
    figure,
    fingerless,
    reparented,
    rooted,
    segmented,
    without,
)
from support.soles import turned

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import UP, length, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import rest_clip, world_pose, world_positions
from kinetiq_blender.pipeline.actor import Actor, Target
from kinetiq_blender.pipeline.run import process, retarget
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.placement import placement
from kinetiq_blender.rigs.roles import ARM, LEG, SIDES, sided
from kinetiq_blender.rigs.stance import leg_length, rest_heading

FIGURE = figure()
WALK = stepping(FIGURE)
LEGS = [role for side in SIDES for role in sided(side, LEG[:3])]


def raw(clip, rig, adjustments=None, **settings):
    return process([Actor(clip, target=Target(rig, None, adjustments))], PipelineSettings(raw=True, **settings))[0][0]


def places(clip, *roles):
    return world_positions(clip)[:, [clip.skeleton.roles[role] for role in roles]]


def direction(clip, start, end):
    return unit(np.diff(places(clip, start, end), axis=1)[:, 0])


def turn_of(clip, name):
    return world_pose(clip).rotations[:, clip.skeleton.names.index(name)]


def posed(rig, **rotvecs):
    rotations = quat.identity(1, len(rig))
    for name, rotvec in rotvecs.items():
        rotations[0, rig.names.index(name)] = quat.from_rotvec(np.array(rotvec, float))
    return replace(rest_clip(rig), rotations=rotations)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_clip_is_unchanged_on_its_own_rig(shape):
    rig = SHAPES[shape](FIGURE)
    clip = transfer(WALK, rig)
    assert length(world_positions(transfer(clip, rig)) - world_positions(clip)).max() < 1e-6 * leg_length(rig)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_rig_moves_alike_and_stands_on_the_floor(shape):
    rig = SHAPES[shape](FIGURE)
    clip = raw(WALK, rig, start=placement(WALK))
    size = leg_length(rig) / leg_length(FIGURE)

    assert clip.skeleton.names == rig.names
    moves, expected = places(clip, *LEGS) / size, places(WALK, *LEGS)
    assert np.abs((moves - moves[:1, :1]) - (expected - expected[:1, :1])).max() < 2e-3
    assert np.abs(moves[..., 1] - expected[..., 1]).max() < 0.02
    for side in SIDES:
        upper, lower, hand = sided(side, ARM[1:])
        for bone in ((upper, lower), (lower, hand)):
            assert length(direction(clip, *bone) - direction(WALK, *bone)).max() < 0.01


@pytest.mark.parametrize("shape", SHAPES)
def test_it_travels_the_way_the_character_faces(shape):
    rig = SHAPES[shape](FIGURE)
    travel = np.diff(places(raw(WALK, rig), "hips")[[0, -1], 0], axis=0)[0]
    facing = 0.0 if "facing" not in shape else np.pi if "away" in shape else 1.1
    assert unit(travel) == pytest.approx((np.sin(facing), 0, np.cos(facing)), abs=0.02)
    assert np.cos(rest_heading(rig) - facing) == pytest.approx(1)


def test_it_starts_where_it_is_told_and_keeps_contacts_at_the_new_rate():
    flags = np.arange(WALK.frames) < 12
    clip = raw(replace(WALK, contacts={"leftFoot": flags}), rooted(FIGURE), start=(2.0, -1.0, 2.5), fps=60)
    assert placement(clip) == pytest.approx((2.0, -1.0, 2.5))
    assert (clip.fps, clip.frames, clip.contacts["leftFoot"].sum()) == (60, 47, 23)


def test_the_ankles_follow_whatever_the_ratio_of_thigh_to_shin_and_the_place_of_the_hips():
    rest = FIGURE.rest.copy()
    for side in SIDES:
        hip, ankle = at(FIGURE, f"{side}UpperLeg"), at(FIGURE, f"{side}Foot")
        rest[FIGURE.roles[f"{side}LowerLeg"]] = hip + 0.65 * (ankle - hip)
    rest[FIGURE.roles["hips"]] += (0, 0.1, 0.3)
    ankles = [places(clip, "leftFoot", "rightFoot") for clip in (raw(WALK, replace(FIGURE, rest=rest)), WALK)]
    assert length(ankles[0] - ankles[1]).max() < 3e-3


def test_a_limb_points_where_position_channels_put_its_joints():
    shifts = np.zeros((1, len(FIGURE), 3))
    shifts[0, FIGURE.roles["leftHand"]] = (0, 0.1, 0.05)
    source, bone = replace(rest_clip(FIGURE), translations=shifts), ("leftLowerArm", "leftHand")
    assert direction(raw(source, a_posed(FIGURE)), *bone) == pytest.approx(direction(source, *bone), abs=1e-3)


def test_clavicles_do_not_droop_for_a_source_that_shrugs_at_rest():
    shrugging = bent(bent(FIGURE, "leftShoulder", (0, 0, 0.4)), "leftUpperArm", (0, 0, -0.4))
    at_ease = raw(posed(shrugging, leftShoulder=(0, 0, -0.4)), FIGURE)
    assert quat.angle(turn_of(at_ease, "leftShoulder"))[0] < 0.15
    assert quat.angle(turn_of(raw(rest_clip(shrugging), FIGURE), "leftShoulder"))[0] == pytest.approx(0, abs=1e-6)


def test_matching_leaves_flat_feet_flat_and_the_trunk_as_modelled():
    rig = a_posed(FIGURE)
    for side, sign in zip(SIDES, (1, -1), strict=True):
        rig = bent(bent(rig, f"{side}UpperLeg", (0, 0, 0.15 * sign)), f"{side}Foot", (0, 0, -0.15 * sign))
        rig = bent(rig, f"{side}Shoulder", (0, 0.3 * sign, 0))
    clip = raw(rest_clip(FIGURE), bent(rig, "chest", (0.1, 0, 0)))
    for name in ("leftFoot", "rightToes", "leftShoulder", "spine", "chest", "head"):
        assert quat.rotate(turn_of(clip, name)[0], UP) == pytest.approx(UP, abs=1e-6)


def test_a_bend_is_shared_among_more_spine_joints_and_summed_on_fewer():
    short = without(FIGURE, "chest", "Chest", "neck")
    spread = raw(posed(short, spine=(0.6, 0, 0)), FIGURE)
    angles = [quat.angle(turn_of(spread, name))[0] for name in ("hips", "spine", "chest", "upperChest", "head")]
    assert (
        pytest.approx(angles[0]) == 0
        and 0 < angles[1] < angles[2] < angles[3]
        and angles[3:] == pytest.approx([0.6] * 2)
    )
    assert quat.angle(turn_of(raw(spread, short), "spine"))[0] == pytest.approx(0.6)


def test_a_biped_keeps_its_thighs_on_the_hips_and_its_clavicles_on_the_chest():
    source = posed(FIGURE, spine=(0.5, 0, 0), neck=(0, 1.0, 0))
    roles = ("leftUpperLeg", "leftFoot", "leftShoulder", "leftHand")
    assert places(raw(source, biped(FIGURE)), *roles) == pytest.approx(places(raw(source, FIGURE), *roles))


def test_the_root_bone_takes_the_travel_and_the_hips_the_bounce():
    bouncing = replace(WALK, root=WALK.root + np.outer(np.sin(np.arange(WALK.frames)), 0.03 * UP))
    clip = raw(bouncing, rooted(FIGURE))
    assert np.abs(clip.root[:, 1]).max() == 0 and clip.root[-1, 2] > 0.55
    assert np.ptp(clip.translations[:, clip.skeleton.roles["hips"]], axis=0) == pytest.approx((0, 0.06, 0), abs=0.005)


def test_a_loose_goal_goes_with_the_foot_that_it_sits_on():
    clip = raw(WALK, added(rooted(FIGURE), "ik_foot_l", "base", at(FIGURE, "leftFoot")))
    assert world_positions(clip)[:, -1] == pytest.approx(places(clip, "leftFoot")[:, 0])


def test_fingers_carry_over_and_otherwise_relax():
    fist = posed(FIGURE, leftIndexProximal=(0, 0, -1.4))
    bone = ("leftIndexProximal", "leftIndexIntermediate")
    assert direction(raw(fist, a_posed(FIGURE)), *bone) == pytest.approx(direction(fist, *bone), abs=0.02)

    relaxed = raw(rest_clip(fingerless(FIGURE)), FIGURE)
    for side in SIDES:
        drops = [
            -direction(relaxed, f"{side}{name}Intermediate", f"{side}{name}Distal")[0, 1]
            for name in ("Index", "Little")
        ]
        assert 0.3 < drops[0] < drops[1] < 0.95


def test_twist_is_spread_along_links_and_moves_no_joint():
    source, rig = posed(FIGURE, leftUpperArm=(0.8, 0, 0), leftHand=(1.2, 0, 0)), segmented(FIGURE)
    clip = raw(source, rig)
    names = ("leftUpperArm", "leftUpperArm2", "leftLowerArm", "leftLowerArm2", "leftHand")
    assert [quat.angle(turn_of(clip, name))[0] for name in names] == pytest.approx([0.2, 0.8, 0.8, 1.7, 2.0], abs=0.02)
    assert world_positions(clip) == pytest.approx(world_positions(raw(source, rig, twist=False)), abs=1e-6)
    assert quat.angle(turn_of(raw(clip, FIGURE), "leftUpperArm"))[0] == pytest.approx(0.8, abs=0.02)


def test_twist_bones_beside_a_limb_turn_by_their_place():
    elbow, wrist = at(FIGURE, "leftLowerArm"), at(FIGURE, "leftHand")
    rig = added(FIGURE, "lowerarm_twist_01_l", "leftLowerArm", elbow + 0.6 * (wrist - elbow))
    clip = raw(posed(FIGURE, leftHand=(1.0, 0, 0)), rig)
    assert quat.angle(turn_of(clip, "lowerarm_twist_01_l"))[0] == pytest.approx(0.6, abs=0.02)


def test_an_adjustment_turns_a_role_and_all_it_carries():
    clip = raw(rest_clip(FIGURE), FIGURE, adjustments={"leftUpperArm": (0, 0, 30)})
    rise = direction(clip, "leftLowerArm", "leftHand") - direction(rest_clip(FIGURE), "leftLowerArm", "leftHand")
    assert rise[0, 1] == pytest.approx(0.5, abs=0.01)


def test_a_rig_with_no_arms_walks_and_is_told_so():
    clip, report = retarget(WALK, replace(without(fingerless(FIGURE), "Arm", "Hand", "Shoulder"), roles={}))
    assert isinstance(clip, Clip) and clip.root[-1, 2] > 0.1
    assert sum("arm was found" in note for note in report.notes) == 2


@pytest.mark.parametrize("root", ["base", None])
def test_a_rig_baked_without_its_hierarchy_moves_as_the_whole_one_does(root):
    whole = added(
        added(rooted(FIGURE), "chin", "head", at(FIGURE, "head") + np.array([0, -0.02, 0.09])),
        "belt",
        "hips",
        (0, 0.97, 0.1),
    )
    flat = reparented(whole, **{name: root for name in whole.names if name != "base"})
    nodding = turned(WALK, "head", (0.5, 0.4, 0))
    expected, clip = raw(nodding, whole), raw(nodding, replace(flat, roles={}))
    order = [flat.names.index(name) for name in whole.names]
    assert length(world_positions(clip)[:, order] - world_positions(expected)).max() < 1e-6
