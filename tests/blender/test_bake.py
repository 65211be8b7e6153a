"""What Blender plays is what the engine computed."""

import bpy
import numpy as np
import pytest
from support.scenes import editing, import_character, keys, skin_points, watch, wobble

from kinetiq_blender.blender.action.assign import play
from kinetiq_blender.blender.action.bake import key_clip
from kinetiq_blender.blender.action.channels import rotation_values
from kinetiq_blender.blender.rig.read import read_rig
from kinetiq_blender.blender.scene.floor import present_pose
from kinetiq_blender.blender.scene.transforms import apply
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.surface import skin

ROTATION_MODES = ("QUATERNION", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "AXIS_ANGLE")


def put_on(armature, **motion):
    bpy.context.view_layer.update()
    rig = read_rig(bpy.context, armature)
    clip = wobble(rig.skeleton, **motion)
    _, placement = present_pose(bpy.context, armature, rig)
    play(armature, key_clip(bpy.context, armature, rig, clip, placement, "Wobble")[0])
    return rig, clip, placement


def assert_plays(armature, rig, clip, placement, joints=slice(None)):
    first = bpy.context.scene.frame_current
    played = np.linalg.inv(armature.matrix_world) @ watch(armature, range(first, first + clip.frames))
    expected, actual = world_pose(clip), world_pose(rig.to_clip(played, placement, clip.fps))
    assert np.abs(actual.positions - expected.positions)[:, joints].max() < 1e-4 * rig.height
    assert quat.angle(quat.multiply(quat.inverse(actual.rotations), expected.rotations))[:, joints].max() < 1e-3


def assert_skin_agrees(armature, rig, clip, placement, meshes):
    bpy.context.scene.frame_set(bpy.context.scene.frame_current + clip.frames - 1)
    to_engine = placement @ np.linalg.inv(armature.matrix_world)
    actual = apply(to_engine, np.concatenate([skin_points(mesh) for mesh in meshes]))
    assert np.abs(actual - skin(rig.body, rig.skeleton, world_pose(clip))[-1]).max() < 1e-3 * rig.height


def test_bones_and_skin_follow_whatever_the_roll(mannequin_rig):
    random = np.random.default_rng(1)
    with editing(mannequin_rig) as bones:
        for bone in bones:
            bone.roll = random.uniform(-3, 3)
    keyed = put_on(mannequin_rig)
    assert_plays(mannequin_rig, *keyed)
    assert_skin_agrees(mannequin_rig, *keyed, mannequin_rig.children)


@pytest.mark.parametrize(
    ("location", "rotation", "scale"),
    [
        ((3, -2, 1), (0, 0, 2), (1, 1, 1)),
        ((0, 0, 0), (0.3, -0.2, 1), (0.01, 0.01, 0.01)),
        ((0, 0, 0), (np.pi / 2, 0, 0), (100, 100, 100)),
        ((0, 0, 0), (np.pi, 0, 0), (1, 1, 1)),
        ((1, 0, 0), (0, 0, 1), (1.3, 0.8, 2)),
        ((1, 0, 0), (0, 0, 1), (-1, 1, 1)),
    ],
)
def test_any_object_transform_keeps_the_floor_level(mannequin_rig, location, rotation, scale):
    mannequin_rig.location, mannequin_rig.rotation_euler, mannequin_rig.scale = location, rotation, scale
    rig, clip, placement = put_on(mannequin_rig)
    assert_plays(mannequin_rig, rig, clip, placement)
    heights = watch(mannequin_rig, range(1, 1 + clip.frames))[..., 2, 3]
    assert heights == pytest.approx(world_pose(clip).positions[..., 1] + location[2], abs=1e-4 * rig.height)
    head, foot = (rig.skeleton.rest[rig.skeleton.roles[role]] for role in ("head", "leftFoot"))
    assert head[1] - foot[1] > 0.95 * np.linalg.norm(head - foot)


def test_unusual_inheritance_and_connected_bones(mannequin_rig):
    random = np.random.default_rng(2)
    with editing(mannequin_rig) as bones:
        for bone in bones:
            bone.use_inherit_rotation, bone.use_local_location = (bool(flag) for flag in random.integers(2, size=2))
            bone.inherit_scale = random.choice(["FULL", "NONE", "AVERAGE", "ALIGNED", "FIX_SHEAR"])
            bone.use_connect = bool(bone.parent and (bone.parent.tail - bone.head).length < 1e-6)
        bones["Hips"].use_local_location = False
    assert_plays(mannequin_rig, *put_on(mannequin_rig))


def test_hips_connected_to_a_root_still_move(mannequin_rig):
    with editing(mannequin_rig) as bones:
        root = bones.new("Root")
        root.tail = bones["Hips"].head
        bones["Hips"].parent, bones["Hips"].use_connect = root, True
    rig = read_rig(bpy.context, mannequin_rig)
    _, placement = present_pose(bpy.context, mannequin_rig, rig)
    clip = wobble(rig.skeleton)
    bounce = np.zeros((clip.frames, len(rig.skeleton), 3))
    bounce[:, rig.skeleton.roles["hips"], 1] = np.linspace(0, -0.3, clip.frames)
    clip = type(clip)(clip.skeleton, clip.fps, clip.rotations, clip.root, bounce)
    play(mannequin_rig, key_clip(bpy.context, mannequin_rig, rig, clip, placement, "Bounce")[0])
    assert_plays(mannequin_rig, rig, clip, placement, joints=slice(1, None))


def test_each_bone_keeps_its_rotation_mode(mannequin_rig):
    modes = {bone.name: ROTATION_MODES[number % 8] for number, bone in enumerate(mannequin_rig.pose.bones)}
    for name, mode in modes.items():
        mannequin_rig.pose.bones[name].rotation_mode = mode
    assert_plays(mannequin_rig, *put_on(mannequin_rig, radians=1.7))
    assert {bone.name: bone.rotation_mode for bone in mannequin_rig.pose.bones} == modes


@pytest.mark.parametrize("mode", ROTATION_MODES)
def test_curves_are_continuous_through_whole_turns(mode):
    axes = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.6, 0.64, 0.48)])
    turns = quat.from_axis_angle(axes, np.linspace(-1, 14, 600)[:, None])
    flipped = turns * np.random.default_rng(0).choice([-1, 1], size=(600, 4, 1))
    assert np.abs(np.diff(rotation_values(flipped, mode), axis=0)).max() < 0.5


def test_names_with_quotes_and_backslashes(mannequin_rig):
    with editing(mannequin_rig) as bones:
        extra = bones.new('a "b"]\\ é')
        extra.head, extra.tail, extra.parent = (0, 0, 2), (0, 0, 2.1), bones["Head"]
    mannequin_rig.pose.bones['a "b"]\\ é'].location = (1, 1, 1)
    assert_plays(mannequin_rig, *put_on(mannequin_rig))


def test_a_property_that_does_not_move_has_one_key(mannequin_rig):
    _, clip, _ = put_on(mannequin_rig)
    written = keys(mannequin_rig.animation_data.action)
    assert written['pose.bones["Head"].location', 0] == [(1, 0)]
    assert len(written['pose.bones["Head"].rotation_quaternion', 0]) == clip.frames


def test_shape_keys_and_mirror_modifiers_shape_the_body(mannequin_rig):
    (body,) = mannequin_rig.children
    body.shape_key_add(name="Basis")
    fat = body.shape_key_add(name="Fat")
    for point in fat.data:
        point.co.y *= 1.5
    fat.value = 0.7
    body.modifiers.new("Mirror", "MIRROR").use_mirror_merge = False
    body.modifiers.move(1, 0)
    assert_skin_agrees(mannequin_rig, *put_on(mannequin_rig), [body])


def test_parts_parented_to_bones_count_and_hidden_ones_do_not(mannequin_rig):
    (body,) = mannequin_rig.children
    mannequin_rig.pose.bones["LeftUpperArm"].rotation_quaternion = (0.8, 0.6, 0, 0)
    props = []
    for _ in range(2):
        bpy.ops.mesh.primitive_cube_add(size=0.2, location=(0.1, 0.2, 0))
        props.append(bpy.context.object)
        props[-1].parent, props[-1].parent_type, props[-1].parent_bone = mannequin_rig, "BONE", "LeftHand"
    props[1].hide_set(True)
    assert_skin_agrees(mannequin_rig, *put_on(mannequin_rig), [body, props[0]])


@pytest.mark.shared
@pytest.mark.parametrize(
    "name", ["sintel_slim.glb", "rocketbox_male04_biped.fbx", "kenney_bighead_controls.fbx", "quaternius_knight.glb"]
)
def test_real_characters(shared, name):
    armature = import_character(shared / "samples/characters" / name)
    assert_plays(armature, *put_on(armature))
