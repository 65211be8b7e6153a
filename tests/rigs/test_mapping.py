import json
from dataclasses import replace

import numpy as np
import pytest
from support.rigs import SHAPES, added, anonymous, at, bent, figure, fingerless, reparented, segmented, without

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.registry import read_character, read_motion
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.rigs.by_name import arm_by_name, leg_by_name
from kinetiq_blender.rigs.by_structure import limbs_by_structure
from kinetiq_blender.rigs.evidence import Evidence
from kinetiq_blender.rigs.mapping import map_roles
from kinetiq_blender.rigs.prepare import with_roles
from kinetiq_blender.rigs.roles import ARM, LEG, ROLES, SIDES, SPINE, sided

# Clavicle, upper arm, forearm, hand, thigh, shin, foot and toes. The side is {S} Left, {s} left, {L} L or {l} l.
CONVENTIONS = {
    "Mixamo": "x:{S}Shoulder x:{S}Arm x:{S}ForeArm x:{S}Hand x:{S}UpLeg x:{S}Leg x:{S}Foot x:{S}ToeBase",
    "Unreal": "clavicle_{l} upperarm_{l} lowerarm_{l} hand_{l} thigh_{l} calf_{l} foot_{l} ball_{l}",
    "VRoid": "J_Bip_{L}_Shoulder J_Bip_{L}_UpperArm J_Bip_{L}_LowerArm J_Bip_{L}_Hand J_Bip_{L}_UpperLeg "
    "J_Bip_{L}_LowerLeg J_Bip_{L}_Foot J_Bip_{L}_ToeBase",
    "Biped": "Bip01_{L}_Clavicle Bip01_{L}_UpperArm Bip01_{L}_Forearm Bip01_{L}_Hand Bip01_{L}_Thigh Bip01_{L}_Calf "
    "Bip01_{L}_Foot Bip01_{L}_Toe0",
    "Rigify": "DEF-shoulder.{L} DEF-upper_arm.{L} DEF-forearm.{L} DEF-hand.{L} DEF-thigh.{L} DEF-shin.{L} "
    "DEF-foot.{L} DEF-toe.{L}",
    "Auto-Rig Pro": "shoulder.{l} arm_stretch.{l} forearm_stretch.{l} hand.{l} thigh_stretch.{l} leg_stretch.{l} "
    "foot.{l} toes_01.{l}",
    "Daz": "{l}Collar {l}ShldrBend {l}ForearmBend {l}Hand {l}ThighBend {l}Shin {l}Foot {l}Toe",
    "Character Creator": "CC_Base_{L}_Clavicle CC_Base_{L}_Upperarm CC_Base_{L}_Forearm CC_Base_{L}_Hand "
    "CC_Base_{L}_Thigh CC_Base_{L}_Calf CC_Base_{L}_Foot CC_Base_{L}_ToeBase",
    "SMPL": "{s}_collar {s}_shoulder {s}_elbow {s}_wrist {s}_hip {s}_knee {s}_ankle {s}_foot",
    "SOMA": "{S}Shoulder {S}Arm {S}ForeArm {S}Hand {S}Leg {S}Shin {S}Foot {S}ToeBase",
    "Acclaim": "{l}clavicle {l}humerus {l}radius {l}hand {l}femur {l}tibia {l}foot {l}toes",
    "Second Life": "mCollar{S} mShoulder{S} mElbow{S} mWrist{S} mHip{S} mKnee{S} mAnkle{S} mFoot{S}",
    "Roblox": "{S}Collar {S}UpperArm {S}LowerArm {S}Hand {S}UpperLeg {S}LowerLeg {S}Foot {S}Toes",
}


def named_roles(skeleton, names=None):
    return {role: (names or skeleton.names)[joint] for role, joint in map_roles(skeleton).roles.items()}


def unmapped(skeleton):
    return replace(skeleton, roles={})


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_names_alone_give_the_limbs(convention):
    rig, names = fingerless(figure()), {}
    for side in SIDES:
        text = CONVENTIONS[convention].format(s=side, S=side.title(), l=side[0], L=side[0].upper())
        names |= dict(zip(sided(side, ARM + LEG), text.split(), strict=True))
    renamed = replace(rig, names=[names.get(name, name) for name in rig.names], roles={})

    for side in SIDES:
        found = leg_by_name(renamed, side) | arm_by_name(renamed, side)
        assert found == {role: rig.roles[role] for role in sided(side, ARM + LEG)}
    assert map_roles(renamed).roles == rig.roles


@pytest.mark.parametrize("prefix", ["TopGun_", "R2_", "Ctrl_", "BigHead "])
def test_a_word_that_every_bone_has_is_passed_over(prefix):
    rig = figure()
    names = [prefix + name.replace("left", "L_").replace("right", "R_") for name in rig.names]
    assert map_roles(replace(rig, names=names, roles={})).roles == rig.roles


def test_top_and_middle_name_places_on_the_body_as_well_as_tips_and_fingers():
    rig, names = figure(), {"spine": "Spine_Low", "chest": "Spine_Mid", "upperChest": "Spine_Top"}
    for side in SIDES:
        for limb in ("Arm", "Leg"):
            names |= {f"{side}Upper{limb}": f"{limb}_Top_{side}", f"{side}Lower{limb}": f"{limb}_Bottom_{side}"}
    assert map_roles(replace(rig, names=[names.get(name, name) for name in rig.names], roles={})).roles == rig.roles


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_mapped_with_names_and_without(shape):
    rig = SHAPES[shape](figure())
    assert map_roles(unmapped(rig)).roles == rig.roles
    for seed in range(3):
        assert named_roles(*anonymous(rig, seed)) == {role: role for role in rig.roles}


def test_hair_a_tail_a_skirt_and_controls_are_not_taken_for_the_body():
    rig = plain = figure()
    for name, parent, start, step in (
        ("tail", "hips", (0, 0.9, -0.1), (0, -0.1, -0.2)),
        *((f"skirt{x}", "hips", (x * 0.15, 0.9, 0.1), (x * 0.03, -0.15, 0)) for x in (1, -1)),
        *((f"hair{x}", "head", (x * 0.1, 1.7, -0.05), (x * 0.05, -0.22, 0)) for x in (1, -1)),
        *((f"goal{x}", None, (x * 0.1, 0.08, 0), (0, 0.2, 0.2)) for x in (1, -1)),
    ):
        for link in range(4):
            rig = added(rig, f"{name}.{link}", f"{name}.{link - 1}" if link else parent, start + link * np.array(step))
    assert named_roles(*anonymous(rig)) == {role: role for role in plain.roles}


def test_controls_named_like_the_body_are_passed_over():
    rig = figure()
    for name, parent, like in (("foot_ik.L", None, "leftFoot"), ("Head", None, "head"), ("hand.L", None, "leftHand")):
        rig = added(rig, name, parent, at(rig, like))
    assert named_roles(unmapped(rig)) == {role: role for role in rig.roles}


def test_corrective_bones_named_after_a_joint_are_passed_over():
    rig = figure()
    for name, parent in (("ankle_bck_l", "leftFoot"), ("wrist_inner_l", "leftHand"), ("calf_knee_l", "leftLowerLeg")):
        rig = added(rig, name, parent, at(rig, parent) + np.array([0.02, 0.01, 0]))
    assert named_roles(unmapped(rig)) == {role: role for role in rig.roles}


@pytest.mark.shared
@pytest.mark.parametrize("platform", ["unreal_ue4_mannequin", "unreal_ue5_manny", "second_life_bento"])
def test_platform_skeletons_get_every_role(shared, platform):
    facts = json.loads((shared / f"samples/skeletons/{platform}.json").read_text())
    joints = facts.get("joints") or facts["bones"]
    names = [joint["name"] for joint in joints]
    parents = [names.index(joint["parent"]) if joint["parent"] else -1 for joint in joints]
    roles = named_roles(Skeleton(names, parents, [joint["position"] for joint in joints]))
    assert roles.keys() == set(ROLES)
    assert roles["leftFoot"] in ("foot_l", "mAnkleLeft") and roles["leftHand"] in ("hand_l", "mWristLeft")


def test_a_neck_made_of_twist_bones_is_still_the_neck():
    rig = figure()
    names = ["CC_Base_NeckTwist01" if name == "neck" else name for name in rig.names]
    assert map_roles(replace(rig, names=names, roles={})).roles == rig.roles


def test_fingers_are_never_taken_for_limbs():
    lopsided = without(figure(), "leftLowerLeg", "leftFoot", "leftToes", "leftLowerArm", "leftUpperArm")
    rig = anonymous(lopsided)[0]
    assert not limbs_by_structure(rig, Evidence.of(rig)).roles


def test_sides_follow_the_body_where_the_names_are_swapped():
    rig = figure()
    mirrored = named_roles(replace(rig, rest=rig.rest * (-1, 1, 1), roles={}))
    assert (mirrored["leftFoot"], mirrored["rightIndexDistal"]) == ("rightFoot", "leftIndexDistal")


def test_arms_are_found_by_shape_where_only_the_legs_are_named():
    rig = figure()
    names = [name if "Leg" in name or "Foot" in name else f"b{joint}" for joint, name in enumerate(rig.names)]
    assert map_roles(replace(rig, names=names, roles={})).roles == rig.roles


@pytest.mark.parametrize("scramble", [False, True])
def test_a_rig_with_no_legs_is_refused_with_what_is_missing(scramble):
    rig = unmapped(without(figure(), "Leg", "Foot", "Toes"))
    with pytest.raises(KinetiqError, match=r"left upper leg.*right foot.*Bone Map"):
        map_roles(anonymous(rig)[0] if scramble else rig)


def test_a_quadruped_and_a_chain_are_refused():
    animal = bent(fingerless(figure()), "spine", (np.pi / 2, 0, 0))
    animal = bent(bent(animal, "leftUpperArm", (0, 0, -np.pi / 2)), "rightUpperArm", (0, 0, np.pi / 2))
    chain = Skeleton("abcd", (-1, 0, 1, 2), np.outer(range(4), (0, 1, 0)))
    for rig in (anonymous(animal)[0], chain, Skeleton("a", (-1,), np.zeros((1, 3)))):
        with pytest.raises(KinetiqError, match="humanoids"):
            map_roles(rig)


def test_a_leg_bone_of_no_length_is_named():
    rig = segmented(figure())
    rest = rig.rest.copy()
    rest[rig.roles["leftLowerLeg"]] = at(rig, "leftUpperLeg")
    with pytest.raises(KinetiqError, match="'leftUpperLeg' has no length"):
        map_roles(replace(rig, rest=rest, roles={}))


def test_legs_and_trunk_may_hang_side_by_side_from_a_root():
    rig = reparented(added(figure(), "base", None, (0, 0, 0)), hips="base", spine="base")
    assert named_roles(*anonymous(rig)) == {role: role for role in rig.roles}


@pytest.mark.shared
def test_the_anonymous_sample_matches_its_key(shared):
    path = shared / "samples/characters/makehuman_longarms_anonymous.glb"
    skeleton, key = read_character(path).skeleton, json.loads(path.with_suffix(".key.json").read_text())
    true = map_roles(replace(skeleton, names=[key[name] for name in skeleton.names]))
    assert map_roles(skeleton).roles == true.roles and len(true.roles) == 52


@pytest.mark.shared
def test_sample_characters_and_captures_have_the_same_limbs_without_their_names(shared):
    samples = shared / "samples"
    characters = [path for path in samples.glob("characters/**/*") if path.suffix in (".glb", ".gltf", ".vrm")]
    skeletons = {path.name: map_roles(unmapped(read_character(path).skeleton)) for path in characters}
    limbs = [role for side in SIDES for role in sided(side, ARM[1:3] + LEG[1:3])]
    for name, named in skeletons.items():
        blind = map_roles(replace(named, names=[f"b{joint}" for joint in range(len(named))], roles={}))
        assert [blind.roles[role] for role in limbs] == [named.roles[role] for role in limbs], name
    for path in samples.glob("motions/*/*.bvh"):
        clip = read_motion(path)
        blind = replace(clip.skeleton, names=[f"b{joint}" for joint in range(len(clip.skeleton))])
        found, named = (with_roles(each).skeleton.roles for each in (replace(clip, skeleton=blind), clip))
        assert [found[role] for role in limbs] == [named[role] for role in limbs], path.name


def test_rigifys_deform_bones_are_mapped_without_the_controls_that_held_them_together():
    rig = fingerless(figure())
    names = dict(zip(SPINE, ["DEF-spine", *(f"DEF-spine.00{n}" for n in range(1, 6))], strict=True))
    for side in SIDES:
        names |= zip(sided(side, ARM + LEG), CONVENTIONS["Rigify"].format(L=side[0].upper()).split(), strict=True)
    loose = reparented(rig, **{side + part: None for side in SIDES for part in ("Shoulder", "UpperArm", "UpperLeg")})
    found = map_roles(replace(loose, names=[names[name] for name in loose.names], roles={}))
    assert found.roles == loose.roles
