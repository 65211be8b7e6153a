"""Twist bones, ornaments and duplicated limbs never take a joint's role."""

from dataclasses import replace

import numpy as np
import pytest
from support.files import stepping
from support.rigs import a_posed, added, anonymous, at, doubled_legs, figure, fingerless, reparented, without

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import UP, length
from kinetiq_blender.motion.kinematics import rest_clip, world_pose, world_positions
from kinetiq_blender.motion.surface import Body
from kinetiq_blender.pipeline.run import refine, retarget
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.mapping import map_roles
from kinetiq_blender.rigs.prepare import prepare_source, with_roles
from kinetiq_blender.rigs.roles import ARM, FINGERS, LEG, SIDES, sided

MMD_TRUNK = {
    "hips": "下半身",
    "spine": "上半身",
    "chest": "上半身2",
    "upperChest": "上半身3",
    "neck": "首",
    "head": "頭",
}
MMD_LIMBS = dict(zip(ARM + LEG, ("肩", "腕", "ひじ", "手首", "足", "ひざ", "足首", "つま先"), strict=True))
for parts, word in zip(FINGERS, ("親指", "人指", "中指", "薬指", "小指"), strict=True):
    # Numbered in full-width digits, the thumb from 0.
    MMD_LIMBS |= {part: word + chr(0xFF10 + number) for number, part in enumerate(parts, start=parts != FINGERS[0])}
MMD_LIMBS |= {"UpperArmTwist": "腕捩", "LowerArmTwist": "手捩", "ShoulderTwist": "肩C", "ShoulderParent": "肩P"}
MMD_LIMBS |= {part + "Copy": MMD_LIMBS[part] + "D" for part in LEG}


def split(rig, start, end, share):
    for side in SIDES:
        a, b = at(rig, side + start), at(rig, side + end)
        rig = added(rig, f"{side}{start}Twist", side + start, a + share * (b - a))
        rig = reparented(rig, **{side + end: f"{side}{start}Twist"})
    return rig


def with_chain(rig, name, parent, start, step, links):
    start = at(rig, parent) + start
    for link in range(links):
        rig = added(rig, f"{name}.{link}", f"{name}.{link - 1}" if link else parent, start + link * np.array(step))
    return rig


def mmd_layout(rig):
    """The upper and lower body side by side under a centre bone, with twist bones and a second pair of legs."""
    rig = reparented(added(rig, "centre", None, (0, 0.6, 0)), hips="centre", spine="centre")
    rig = split(split(doubled_legs(rig), "UpperArm", "LowerArm", 0.35), "LowerArm", "Hand", 0.25)
    rig = split(rig, "Shoulder", "UpperArm", 1.0)
    for side in SIDES:
        rig = added(rig, f"{side}ShoulderParent", "upperChest", at(rig, f"{side}Shoulder"))
        rig = reparented(rig, **{f"{side}Shoulder": f"{side}ShoulderParent"})
    return rig


def in_japanese(rig, pattern="{side}{name}"):
    names = MMD_TRUNK | {"centre": "センター", "pendant.0": "首飾り"}
    for side, letter in zip(SIDES, "左右", strict=True):
        names |= {
            side + part: pattern.format(side=letter, name=name, L=side[0].upper()) for part, name in MMD_LIMBS.items()
        }
    return replace(rig, names=[names[name] for name in rig.names], roles={})


def found_blind(rig):
    blind, names = anonymous(rig)
    return {role: names[joint] for role, joint in map_roles(blind).roles.items()}


@pytest.mark.parametrize("pattern", ["{side}{name}", "{name}.{L}"])
def test_mmd_names_give_every_role(pattern):
    rig = with_chain(mmd_layout(figure()), "pendant", "neck", (0, -0.03, 0.08), (0, 0, 0), 1)
    found = map_roles(in_japanese(rig, pattern))
    assert found.roles == rig.roles and not found.unsure


@pytest.mark.parametrize("shape", [figure, lambda: a_posed(fingerless(figure()))])
def test_twist_bones_anywhere_along_unnamed_limbs_take_no_role(shape):
    for shares in np.random.default_rng(0).uniform(0.2, 0.7, (12, 4)):
        rig = shape()
        for (start, end), share in zip((ARM[1:3], ARM[2:], LEG[:2], LEG[1:3]), shares, strict=True):
            rig = split(rig, start, end, share)
        assert found_blind(rig) == {role: role for role in rig.roles}, shares


@pytest.mark.parametrize("links", [1, 3])
def test_a_neck_with_a_pendant_is_not_the_head(links):
    found = found_blind(with_chain(figure(), "pendant", "neck", (0, -0.02, 0.08), (0, -0.05, 0.01), links))
    assert (found["neck"], found["head"]) == ("neck", "head")


def boxes(rig, **widths):
    corners = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (0, 0.5) for z in (-0.5, 0.5)])
    vertices = np.vstack([at(rig, name) + width * corners for name, width in widths.items()])
    joints = np.repeat([rig.names.index(name) for name in widths], len(corners))[:, None]
    return Body(vertices, np.zeros((0, 3)), joints, np.ones(joints.shape))


def test_the_skin_tells_a_collar_from_a_face_and_an_antenna_from_a_head():
    collared = added(figure(), "collar", "neck", at(figure(), "neck") + np.array([0, 0.06, -0.1]))
    neckless = without(figure(), "neck")
    neckless = added(neckless, "antenna", "head", at(neckless, "head") + 0.2 * UP)
    for rig, widths in ((collared, {"neck": 0.1}), (neckless, {"antenna": 0.02})):
        blind = replace(rig, names=[f"b{joint}" for joint in range(len(rig))], roles={})
        assert map_roles(blind, boxes(rig, upperChest=0.3, head=0.2, **widths)).roles == rig.roles


def test_sleeves_and_pigtails_are_not_arms():
    rig = plain = fingerless(figure())
    for side, x in zip(SIDES, (1, -1), strict=True):
        rig = with_chain(rig, f"{side}Sleeve", f"{side}LowerArm", (0.08 * x, -0.04, 0), (0, -0.12, 0), 4)
        rig = with_chain(rig, f"{side}Pigtail", "head", (0.1 * x, 0.12, 0), (0.03 * x, -0.2, 0), 5)
    assert found_blind(rig) == {role: role for role in plain.roles}


@pytest.mark.parametrize("share", [0.25, 0.5, 0.7])
def test_a_twist_bone_is_no_shoulder_on_an_arm_with_no_clavicle(share):
    plain = a_posed(without(fingerless(figure()), "Shoulder"))
    assert found_blind(split(plain, "UpperArm", "LowerArm", share)) == {role: role for role in plain.roles}


def test_pigtails_beside_an_antenna_are_not_the_arms_of_a_robot_with_no_hands():
    rig = with_chain(a_posed(without(fingerless(figure()), "Hand", "Shoulder")), "antenna", "head", 0.3 * UP, 0, 1)
    for side, x in zip(SIDES, (1, -1), strict=True):
        rig = with_chain(rig, f"{side}Pigtail", "head", (0.1 * x, 0.12, 0), (0.02 * x, -0.15, 0), 4)
    assert found_blind(rig)["leftUpperArm"] == "leftUpperArm"


def test_a_skirt_is_not_the_leg_of_a_foot_that_hangs_from_the_root():
    rig = reparented(
        added(without(figure(), "Toes"), "root", None, (0, 0, 0)), hips="root", leftFoot="root", rightFoot="root"
    )
    for side, x in zip(SIDES, (1, -1), strict=True):
        rig = with_chain(rig, f"{side}Skirt", "hips", (0.13 * x, 0.08, 0), (0.01 * x, -0.16, 0), 4)
    assert found_blind(rig)["leftUpperLeg"] == "leftUpperLeg"


def test_a_map_says_when_it_is_unsure_and_motion_settles_it():
    rig = without(fingerless(figure()), "Shoulder")
    rest = rig.rest.copy()
    for side, x in zip(SIDES, (1, -1), strict=True):
        rest[[rig.roles[role] for role in sided(side, ARM[1:])]] = [(x * out, 1.4, 0) for out in (0.2, 0.5, 0.7)]
    rig = split(replace(rig, rest=rest), "UpperArm", "LowerArm", 0.77)
    blind = replace(rig, names=[f"b{joint}" for joint in range(len(rig))], roles={})
    doubt = "as the left lower arm"
    walk = replace(stepping(rig), skeleton=map_roles(blind))
    reports = [retarget(stepping(), blind)[1], retarget(walk, figure())[1], refine(walk)[1]]
    assert [sum(doubt in note for note in report.notes) for report in reports] == [1, 1, 1]
    assert not retarget(stepping(), anonymous(figure())[0], settings=PipelineSettings(raw=True))[1].notes
    moving = with_roles(replace(stepping(rig), skeleton=blind)).skeleton
    assert moving.roles["leftLowerArm"] == rig.roles["leftLowerArm"]


@pytest.mark.parametrize("named", [True, False])
def test_a_pelvis_beside_the_spine_turns_the_targets(named):
    rig = mmd_layout(figure())
    turns = quat.identity(2, len(rig))
    turns[1, rig.roles["hips"]] = quat.from_heading(0.7)
    unmapped = in_japanese(rig) if named else replace(rig, names=[f"b{joint}" for joint in range(len(rig))], roles={})
    source = prepare_source(replace(rest_clip(unmapped, frames=2), rotations=turns))[0]
    turned = world_pose(transfer(source, figure())).rotations[1, [figure().roles[role] for role in ("hips", "head")]]
    assert quat.heading(turned) == pytest.approx([0.7, 0], abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_both_pairs_of_legs_step_and_a_skirt_at_the_hip_does_not(seed):
    rig = doubled_legs(figure())
    rig = added(rig, "skirt", "hips", at(rig, "leftUpperLeg"))
    blind, names = anonymous(rig, seed)
    pose = world_pose(transfer(stepping(), map_roles(blind)))
    for role in (role for side in SIDES for role in sided(side, LEG)):
        assert length(pose.positions[:, names.index(role)] - pose.positions[:, names.index(role + "Copy")]).max() < 1e-6
    assert pose.rotations[:, names.index("skirt")] == pytest.approx(pose.rotations[:, names.index("hips")])


def test_a_source_that_animates_only_its_second_legs_still_walks():
    rig = doubled_legs(figure())
    copies = {role: rig.names.index(role + "Copy") for side in SIDES for role in sided(side, LEG)}
    walk = replace(stepping(replace(rig, roles=rig.roles | copies)), skeleton=rig)
    wanted = transfer(stepping(figure()), figure())
    assert world_positions(transfer(prepare_source(walk)[0], figure())) == pytest.approx(
        world_positions(wanted), abs=1e-6
    )
