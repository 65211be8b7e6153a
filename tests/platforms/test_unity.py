import json
import re
import zlib
from dataclasses import replace

import numpy as np
import pytest
from support.cast import cast
from support.files import arm_document
from support.platforms import unity
from support.platforms.motions import MM, errors, flailing, still, times_of, walk_on
from support.strides import strides

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.platforms import platform
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.exporting import ExportOptions, export
from kinetiq_blender.formats.gltf.nodes import read_transforms
from kinetiq_blender.formats.gltf.reader import read_character
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import rest_clip

AVATAR = platform("unity").bare
ROLES = AVATAR.skeleton.roles
ENDS = [ROLES[role] for role in ("hips", "head", "leftFoot", "rightToes", "leftHand", "rightIndexProximal")]


def humanoid(clip, **options):
    data, notes = export(clip, None, "a", ".anim", ExportOptions("unity", **options))
    asset = unity.read(data)
    return asset, unity.play_humanoid(asset, AVATAR, times_of(clip)), notes


def sample(shared, name):
    """Without the weights of its keys, which are not in use, and are slow to parse."""
    data = (shared / "samples/motions/unity" / f"{name}.anim").read_bytes()
    return unity.read(re.sub(rb" +(inWeight|outWeight|weightedMode|tangentMode):.*\n", b"", data))


def test_muscles_play_back_a_walk():
    clip = walk_on("unity")
    asset, played, notes = humanoid(clip)
    assert len(unity.frame_times(asset)) == clip.frames and not notes
    thumbs = [joint for role, joint in ROLES.items() if "Thumb" in role]
    assert np.delete(errors(played.positions, clip), thumbs).max() < MM
    assert errors(played.positions, clip).max() < 2 * MM
    assert max(np.abs(values).max() for name, values in played.curves.items() if "Leg" in name) <= 1.05


def test_poses_that_muscles_cannot_hold_keep_their_hands_and_feet_and_are_reported():
    joints = [joint for role, joint in ROLES.items() if "Lower" not in role]
    clip = flailing("unity", frames=4, radians=0.4, joints=joints)
    rotations = clip.rotations.copy()
    rotations[:, ROLES["leftLowerLeg"]] = quat.from_rotvec(np.radians([3.0, 0, 10]))  # bent sideways
    rotations[:, ROLES["leftLowerArm"]] = quat.from_rotvec(np.radians([30.0, -70, 50]))
    rotations[:, ROLES["rightLowerArm"]] = quat.from_rotvec(np.radians([0, -12.0, 0]))  # bent backwards
    clip = replace(clip, rotations=rotations)
    _, played, (note,) = humanoid(clip)
    off = errors(played.positions, clip)
    assert off[[*ENDS, ROLES["leftLowerArm"], ROLES["rightLowerArm"]]].max() < MM
    assert f"{AVATAR.skeleton.names[off.argmax()]} is off by up to {100 * off.max():.1f} cm" in note


def test_the_goals_are_where_the_muscles_put_the_hands_and_feet():
    _, played, _ = humanoid(walk_on("unity", seconds=0.2))
    for name, (places, turns) in played.goals.items():
        stored_places, stored_turns = unity.stored_goal(played.curves, name)
        assert length(places - stored_places).max() < MM and (turns.inv() * stored_turns).magnitude().max() < 1e-3


def test_a_t_pose_stands_at_height_one_with_straight_limbs():
    asset, played, _ = humanoid(still("unity", frames=1))
    straight = ("RootT.y", "RootQ.w", "Left Lower Leg Stretch", "Right Forearm Stretch")
    assert [played.curves[name][0] for name in straight] == pytest.approx([1] * 4, abs=1e-4)
    assert played.curves["Left Arm Down-Up"][0] == pytest.approx(0.4, abs=0.02)
    assert asset["m_AnimationClipSettings"]["m_StopTime"] > 0


def test_loop_and_root_settings_follow_the_motion():
    def settings(clip, **options):
        stored = humanoid(clip, **options)[0]["m_AnimationClipSettings"]
        return [stored[f"m_Loop{name}"] for name in ("Time", "BlendPositionXZ", "BlendOrientation")]

    assert settings(walk_on("unity", seconds=0.3)) == [0, 0, 0]
    assert settings(walk_on("unity", seconds=0.3, turn_rate=0.0), loop=True, in_place=True) == [1, 1, 1]


def test_a_generic_clip_plays_on_the_characters_own_nodes():
    for name in ("mannequin", "two roots", "ue4"):
        character = cast(name)
        moving = flailing("ue4" if name == "ue4" else "unity", frames=4)
        clip = replace(moving, skeleton=character.skeleton)
        nodes = unity.read(export(_shifted_by_a_hair(clip), character, "a", ".anim").data)
        offsets = {each["path"]: unity.evaluate(each["curve"], np.zeros(1))[0] for each in nodes["m_PositionCurves"]}
        rest = {path: (offset, (0, 0, 0, 1), (1, 1, 1)) for path, offset in offsets.items()}
        played = unity.play_generic(unity.read(export(clip, character, "a", ".anim").data), times_of(clip), rest)
        by_name = {path.rpartition("/")[2]: places for path, places in played.items()}
        assert errors(np.stack([by_name[bone] for bone in clip.skeleton.names], axis=1), clip).max() < MM


@pytest.mark.parametrize(("extension", "negated"), [("VRM", (1, 1, -1)), ("VRMC_vrm", (-1, 1, 1))])
def test_a_generic_clip_for_a_vrm_negates_the_axis_that_univrm_does(extension, negated):
    document = arm_document()
    document.json["extensions"] = {extension: {}}
    character = read_character(document.to_glb())
    turns = quat.from_rotvec(np.random.default_rng(0).normal(0, 0.5, (3, 2, 3)))
    clip = replace(rest_clip(character.skeleton, frames=3), rotations=turns, root=np.outer(range(3), (0.3, 0.1, 0.7)))
    nodes, tree = document.json["nodes"], character.rig.tree
    paths = {node: "/".join(nodes[each]["name"] for each in tree.lineage(node)[::-1]) for node in character.rig.chain}
    position, rotation, scale = read_transforms(nodes)
    rest = {
        path: (position[n] * negated, rotation[n] * (*np.negative(negated), 1), scale[n]) for n, path in paths.items()
    }
    played = unity.play_generic(unity.read(export(clip, character, "a", ".anim").data), times_of(clip), rest)
    in_unity = np.stack([played[paths[bone]] for bone in character.rig.bones], axis=1) * unity.MIRROR
    assert errors(in_unity * negated, clip).max() < MM


def _shifted_by_a_hair(clip):
    """Starting at rest, but with every bone moved later on, so that the file states all their offsets."""
    moves = np.zeros((clip.frames, len(clip.skeleton), 3))
    moves[1:] = MM
    return replace(rest_clip(clip.skeleton, frames=clip.frames), translations=moves)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["quaternius_knight.glb", "cesium_man.glb"])
def test_a_generic_clip_plays_on_a_file_with_scaled_and_turned_nodes(name):
    character = cast(name)
    skeleton, nodes, tree = character.skeleton, character.rig.document.json["nodes"], character.rig.tree
    turns = quat.from_rotvec(np.random.default_rng(0).normal(0, 0.3, (3, len(skeleton), 3)))
    clip = replace(rest_clip(skeleton, frames=3), rotations=turns)
    paths = {node: "/".join(nodes[each]["name"] for each in tree.lineage(node)[::-1]) for node in character.rig.chain}
    position, rotation, scale = read_transforms(nodes)
    rest = {path: (position[n] * (-1, 1, 1), rotation[n] * (1, -1, -1, 1), scale[n]) for n, path in paths.items()}
    played = unity.play_generic(unity.read(export(clip, character, "a", ".anim").data), times_of(clip), rest)
    assert errors(np.stack([played[paths[bone]] for bone in character.rig.bones], axis=1), clip).max() < MM


def test_curves_have_true_slopes_and_no_sign_flips():
    clip = strides(seconds=1.0, turn_rate=7.0)
    (hips, *_) = unity.read(export(clip, None, "a", ".anim").data)["m_RotationCurves"]
    between = unity.evaluate(hips["curve"], np.linspace(0, 1, 241))
    speeds = length(np.diff(between, axis=0)) * 240
    assert speeds == pytest.approx(3.5, rel=0.02)


@pytest.mark.parametrize("name", ['a: "b" #c\n- d', "歩く 🚶", "no", "1.5", " x ", "a\\b"])
def test_names_stay_text(name):
    skeleton = strides(0.1).skeleton
    skeleton = replace(skeleton, names=(name, *skeleton.names[1:]))
    asset = unity.read(export(rest_clip(skeleton), Character(skeleton), name, ".anim").data)
    assert asset["m_Name"] == asset["m_RotationCurves"][0]["path"] == name


def test_a_file_too_large_to_load_is_refused_before_it_is_written():
    with pytest.raises(KinetiqError, match=r"limit is 200 MB\. Split the motion into parts of at most \d+ s"):
        export(flailing("unity", frames=15_000, smoothness=0), None, "a", ".anim")


@pytest.mark.shared
def test_the_table_of_muscles_is_the_published_one(shared):
    facts = json.loads((shared / "samples/skeletons/unity_humanoid.json").read_bytes())
    bones, muscles = {bone["name"]: bone for bone in facts["bones"]}, facts["muscles"]
    for role, joint in ROLES.items():
        bone, row = bones[AVATAR.skeleton.names[joint]], unity.TABLE[role]
        assert row["mass"] == bone["mass_fraction"]
        for own, name, sign in zip(row.get("muscles", [None] * 3), bone["muscles_xyz"], bone["signs_xyz"], strict=True):
            published = own and muscles[own[0]]
            assert own == (name and [published["index"], name, sign, published["min_deg"], published["max_deg"]])
            assert not own or published["curve_name"] == name


@pytest.mark.shared
def test_the_real_humanoid_clips_stand_and_wave(shared):
    heights = {}
    for name in ("humanoid_standing", "humanoid_waving"):
        asset = sample(shared, name)
        played = unity.play_humanoid(asset, AVATAR, unity.frame_times(asset)[::3])
        at = {role: played.positions[:, joint] for role, joint in ROLES.items()}
        for foot in ("LeftFoot", "RightFoot"):
            # Unity itself stored these goals, for an avatar with narrower hips.
            (places, turns), (stored_places, stored_turns) = played.goals[foot], unity.stored_goal(played.curves, foot)
            assert length(places - stored_places).max() < 0.06
            assert (turns.inv() * stored_turns).magnitude().max() < np.radians(3)
        assert at["leftFoot"][:, 1] == pytest.approx(AVATAR.skeleton.rest[ROLES["leftFoot"], 1], abs=0.015)
        assert (at["head"][:, 1] > 1.55).all()
        heights[name] = np.r_[at["leftHand"][:, 1], at["rightHand"][:, 1]]
    assert heights["humanoid_standing"].max() < 1.0 and heights["humanoid_waving"].min() > 1.35
    sway = at["rightMiddleDistal"][:, 0]
    assert np.ptp(sway) > 0.08 and np.count_nonzero(np.diff(np.sign(sway - sway.mean()))) >= 4


@pytest.mark.shared
def test_a_generic_clip_agrees_with_one_that_unity_made_for_a_like_rig(shared):
    real, character = sample(shared, "generic_rocketbox_conversation"), cast("rocketbox_male04_biped.fbx")
    at = {path.rpartition("/")[2]: places for path, places in unity.play_generic(real, np.array([0.0, 10])).items()}
    t_pose, talking = (at["Bip01 L Hand"] - at["Bip01 Head"])[:, 0]
    assert t_pose > 0.6 > abs(talking)
    assert (at["Bip01 Head"][:, 1] - at["Bip01 L Foot"][:, 1] > 1.2).all()

    ours = unity.read(export(rest_clip(character.skeleton), character, "a", ".anim").data)
    theirs, mine = ({each["path"]: each["curve"] for each in asset["m_RotationCurves"]} for asset in (real, ours))
    trunk = [path for path in mine if path.endswith(("Pelvis", "Spine", "Spine2", "Neck", "Head", "LEye"))]
    turns = (np.concatenate([unity.evaluate(curves[path], np.zeros(1)) for path in trunk]) for curves in (theirs, mine))
    assert len(trunk) == 6 and quat.angle(quat.multiply(quat.inverse(next(turns)), next(turns))).max() < 0.01
    for asset in (real, ours):
        bound = {(each["path"], each["attribute"]) for each in asset["m_ClipBindingConstant"]["genericBindings"]}
        assert {(zlib.crc32(path.encode()), 2) for path in trunk} <= bound


@pytest.mark.shared
def test_humanoid_assets_have_the_fields_and_bindings_of_a_real_one(shared):
    real, ours = sample(shared, "humanoid_waving"), humanoid(still("unity"))[0]
    assert list(ours) == list(real) and list(ours["m_AnimationClipSettings"]) == list(real["m_AnimationClipSettings"])
    bindings = zip(ours["m_FloatCurves"], ours["m_ClipBindingConstant"]["genericBindings"], strict=True)
    by_name = {curve["attribute"]: binding for curve, binding in bindings}
    expected = sorted((by_name[curve["attribute"]] for curve in real["m_FloatCurves"]), key=str)
    assert sorted(real["m_ClipBindingConstant"]["genericBindings"], key=str) == expected
