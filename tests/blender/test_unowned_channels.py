"""Scale keys, a weapon, a custom property, a marker and a shape key, through each operator and into files."""

import bpy
import numpy as np
import pytest
from support.files import stepping
from support.scenes import census, editing, heads, import_character, keys, skin_points, watch

from kinetiq_blender.blender.action.nla import push_down
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.rig.build import add_mannequin
from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.motion.curves import Kind, of_kind

pytestmark = pytest.mark.usefixtures("extension")
kinetiq = bpy.ops.kinetiq
FRAMES, PEAK = 64, 25
QUICK = {"prompt": "a person walks forward", "steps": 2, "skeleton_only": True}


def equipped(rig):
    """With a weapon, a jaw and a shape key."""
    with editing(rig) as bones:
        for name, parent, offset in (("weapon", "RightHand", (0, -0.5, 0)), ("jaw", "Head", (0, -0.1, 0))):
            bone = bones.new(name)
            bone.parent, bone.head = bones[parent], bones[parent].tail
            bone.tail = np.add(bone.head, offset)
    rig.pose.bones["weapon"].rotation_mode = "XYZ"
    rig.children[0].shape_key_add(name="Basis")
    for point in (smile := rig.children[0].shape_key_add(name="Smile")).data:
        point.co.y *= 1.2
    smile.value = 0
    return rig


def smile_of(rig):
    return rig.children[0].data.shape_keys.key_blocks["Smile"]


def key_pulse(owner, path, values):
    """Straight lines from the first value to the second on frame PEAK, and back."""
    for frame, value in zip((1, PEAK - 5, PEAK, PEAK + 5, FRAMES), (0, 0, 1, 0, 0), strict=True):
        if path.startswith("["):
            owner[path[2:-2]] = values[value]
        else:
            setattr(owner, path, values[value])
        owner.keyframe_insert(path, frame=frame)


@pytest.fixture
def actor(mannequin_rig):
    rig = equipped(mannequin_rig)
    animate(bpy.context, rig, stepping(frames=FRAMES), "Walk", raw=True)
    for frame in range(1, FRAMES + 1):
        rig.pose.bones["weapon"].rotation_euler.x = 0.6 * np.sin(2 * np.pi * 8 * frame / 30)
        rig.pose.bones["weapon"].keyframe_insert("rotation_euler", frame=frame)
    key_pulse(rig.pose.bones["Head"], "scale", [(1, 1, 1), (1.8, 1.8, 1.8)])
    key_pulse(rig, '["glow"]', (0.0, 1.0))
    key_pulse(smile_of(rig), "value", (0.0, 1.0))
    rig.animation_data.action.pose_markers.new("impact").frame = PEAK
    return rig


def channels(rig):
    """Each channel's value on every frame of the action."""
    first, last = map(round, rig.animation_data.action.frame_range)
    bones, rows = rig.pose.bones, []
    for frame in range(first, last + 1):
        bpy.context.scene.frame_set(frame)
        turn = bones["weapon"].matrix_basis.to_euler().x
        rows.append(
            (bones["Head"].scale.x, rig.get("glow", 0), smile_of(rig).value, turn, bones["jaw"].location.length)
        )
    return dict(zip(("scale", "glow", "smile", "weapon", "jaw"), np.array(rows).T, strict=True))


def markers(rig):
    return [marker.frame for marker in rig.animation_data.action.pose_markers]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("refine", {"skeleton_only": True}),
        ("mirror", {}),
        ("in_place", {}),
        ("restyle", {"styles": "combat", "skeleton_only": True}),
        ("regenerate", QUICK | {"frame_start": 18, "frame_end": 40}),
        ("extend", QUICK | {"seconds": 0.5}),
    ],
)
def test_operators_that_move_no_frame_keep_their_keys(actor, name, arguments):
    actor.pose.bones["RightIndexProximal"].rotation_quaternion = grip = (0.8, 0.6, 0, 0)
    for frame in range(1, FRAMES + 1):
        actor.pose.bones["RightIndexProximal"].keyframe_insert("rotation_quaternion", frame=frame)
    before, face = keys(actor.animation_data.action), smile_of(actor).id_data.animation_data.action
    getattr(kinetiq, name)(**arguments)
    after = keys(actor.animation_data.action)
    for key in (key for key in before if any(word in key[0] for word in ("weapon", "jaw", "scale", "glow"))):
        assert after[key] == before[key], key
    assert (markers(actor), smile_of(actor).id_data.animation_data.action) == ([PEAK], face)
    if name in ("regenerate", "extend"):
        bpy.context.scene.frame_set(30 if name == "regenerate" else FRAMES + 12)
        assert actor.pose.bones["RightIndexProximal"].rotation_quaternion[:] == pytest.approx(grip, abs=1e-4)


@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_loop_moves_them_with_their_frames(actor, is_pushed):
    before, walk = channels(actor), actor.animation_data.action
    if is_pushed:
        push_down(actor)
    for first, last in ((12, 43), (22, 55)):
        kinetiq.make_loop(frame_start=first, frame_end=last)
        after = channels(actor)
        for name in ("scale", "glow", "smile"):
            assert after[name] == pytest.approx(before[name][first - 1 : last], abs=1e-4), name
        assert after["weapon"][:-10] == pytest.approx(before["weapon"][first - 1 : last - 10], abs=1e-4)
        assert np.abs(after["weapon"]).max() <= 0.6
        assert (after["jaw"].max(), markers(actor)) == (pytest.approx(0, abs=1e-4), [PEAK - first + 1])
        actor.animation_data.action = None if is_pushed else walk


def test_a_loop_keeps_sparse_keys_sparse(actor):
    kinetiq.make_loop(frame_start=20, frame_end=FRAMES)
    assert [frame for frame, _ in keys(actor.animation_data.action)['["glow"]', 0]] == [1, 6, 11, FRAMES - 19]


def test_a_blend_has_those_of_both_actions(actor):
    before, data = channels(actor), actor.animation_data
    actor["gear"], second = 1, data.action.copy()
    first, data.action = data.action, second
    for frame, gear in ((1, 4), (FRAMES, 4)):
        actor["gear"] = gear
        actor.keyframe_insert('["gear"]', frame=frame)
    data.action, actor["gear"] = first, 1
    kinetiq.blend(action=second.name, seconds=0.3, frame_start=41, match_steps=False)
    after = channels(actor)
    for name in ("scale", "glow", "weapon"):
        assert after[name][:40] == pytest.approx(before[name][:40], abs=1e-4), name
        assert after[name][50:] == pytest.approx(before[name][10:], abs=1e-4), name
    assert (markers(actor), after["jaw"].max()) == ([PEAK, 40 + PEAK], pytest.approx(0, abs=1e-4))
    assert {value for _, value in keys(data.action)['["gear"]', 0]} == {1, 4}


def test_an_action_that_leaves_scale_unkeyed_blends_in_unscaled(actor):
    walk = actor.animation_data.action
    actor.animation_data.action = None
    for frame in (1, 30):
        actor.pose.bones["Hips"].keyframe_insert("location", frame=frame)
    idle, actor.animation_data.action = actor.animation_data.action, walk
    bpy.context.scene.frame_set(PEAK)
    kinetiq.blend(action=idle.name, seconds=0.3, plant_feet=False)
    scale = channels(actor)["scale"]
    assert (scale.argmax() + 1, scale.max(), scale[-1]) == pytest.approx((PEAK, 1.8, 1))


def test_a_hand_that_is_hidden_for_a_while_is_no_pop(actor):
    hand = actor.pose.bones["LeftHand"]
    for frame, size in ((20, 1), (21, 0), (40, 0), (41, 1)):
        hand.scale = (size,) * 3
        hand.keyframe_insert("scale", frame=frame)
    before = keys(actor.animation_data.action)
    kinetiq.refine(skeleton_only=True)
    after = keys(actor.animation_data.action)
    assert all(after[key] == before[key] for key in before if "LeftIndex" in key[0] and "location" in key[0])
    for frame in range(17, 45):
        bpy.context.scene.frame_set(frame)
        assert abs(hand.rotation_quaternion.w) > 0.98


def squashed(rig):
    key_pulse(rig.pose.bones["Chest"], "scale", [(1, 1, 1), (1.3, 0.7, 1.1)])
    key_pulse(rig.pose.bones["LeftHand"], "scale", [(1, 1, 1), (2, 2, 2)])


def test_mirror_gives_a_bones_scale_to_its_twin(actor):
    squashed(actor)
    before = heads(actor, range(18, 32), ["LeftIndexDistal", "RightIndexDistal", "Head"])
    kinetiq.mirror()
    after = heads(actor, range(18, 32), ["RightIndexDistal", "LeftIndexDistal", "Head"])
    assert after == pytest.approx(before * (-1, 1, 1), abs=1e-3)
    bpy.context.scene.frame_set(PEAK)
    assert [actor.pose.bones[name].scale.x for name in ("LeftHand", "RightHand")] == pytest.approx([1, 2])
    assert max(bone.location.length for bone in actor.pose.bones[1:]) < 1e-3


def test_retargeting_to_a_like_rig(actor):
    squashed(actor)
    for side in ("Left", "Right"):  # or the target's fingers would be given a relaxed pose
        key_pulse(actor.pose.bones[f"{side}IndexDistal"], "rotation_quaternion", [(1, 0, 0, 0), (0.8, 0.6, 0, 0)])
    target = equipped(add_mannequin(bpy.context))
    with editing(target) as bones:
        for name in ("Chest", "weapon"):
            bones[name].roll += np.pi / 2
    kinetiq.retarget(source=actor.name, raw=True)
    for frame in (3, PEAK - 2, PEAK):
        bpy.context.scene.frame_set(frame)
        assert skin_points(target.children[0]) == pytest.approx(skin_points(actor.children[0]), abs=0.01)
        assert target.pose.bones["weapon"].tail[:] == pytest.approx(actor.pose.bones["weapon"].tail[:], abs=0.01)


def bounds(rig, frames):
    """Importers split and reorder vertices."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        points = np.concatenate([skin_points(each) for each in rig.children if each.type == "MESH"])
        along = points @ np.random.default_rng(0).normal(size=(3, 40))
        found.append([along.min(axis=0), along.max(axis=0)])
    return np.array(found)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_blenders_importers_play_an_exported_file_the_same(actor, suffix, tmp_path, capfd):
    squashed(actor)
    frames, before = np.array([3, PEAK - 2, PEAK]), census()
    expected = bounds(actor, frames)
    kinetiq.export_motion(filepath=str(path := tmp_path / f"out{suffix}"))
    assert (census(), "Warning" in capfd.readouterr().out) == (before, False)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    assert bounds(import_character(path), frames - (suffix == ".glb")) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("is_new", [False, True])
def test_import_brings_them_back(actor, is_new, tmp_path):
    squashed(actor)
    expected, smile = watch(actor, [3, PEAK], ["jaw", "LeftIndexDistal"]), channels(actor)["smile"]
    kinetiq.export_motion(filepath=str(tmp_path / "out.glb"))
    bpy.context.scene.frame_set(101)
    kinetiq.import_motion(filepath=str(tmp_path / "out.glb"), new_armature=is_new)
    rig = bpy.context.object
    assert heads(rig, [103, 100 + PEAK], ["jaw", "LeftIndexDistal"]) == pytest.approx(expected[..., :3, 3], abs=1e-3)
    bpy.context.scene.frame_set(100 + PEAK)
    assert rig.pose.bones["Head"].scale[:] == pytest.approx((1.8,) * 3, abs=1e-3)
    assert is_new or channels(rig)["smile"] == pytest.approx(smile, abs=1e-4)


def test_a_driven_shape_key_follows_each_exported_action(actor, tmp_path):
    smile_of(actor).id_data.animation_data_clear()
    driver = smile_of(actor).driver_add("value").driver
    driver.type, (target,) = "SUM", driver.variables.new().targets
    target.id, target.data_path = actor, '["glow"]'
    glow = channels(actor)["glow"]
    kinetiq.make_loop(frame_start=12, frame_end=43)
    kinetiq.export_all(directory=str(tmp_path), format="glb")
    written = {len(each.values): each.values for path in tmp_path.glob("*.glb") for each in morphs(path)}
    assert written == {FRAMES: pytest.approx(glow, abs=1e-5), 32: pytest.approx(glow[11:43], abs=1e-5)}


def morphs(path):
    return of_kind(load_motion(path).clip.curves, Kind.MORPH).values()


def test_on_a_control_rig(rigify_rig):
    animate(bpy.context, rigify_rig, stepping(frames=45), "Walk", raw=True)
    bones = rigify_rig.pose.bones
    key_pulse(bones["head"], "scale", [(1, 1, 1), (1.5, 1.5, 1.5)])
    key_pulse(bones["jaw_master"], "rotation_quaternion", [(1, 0, 0, 0), (0.98, 0.2, 0, 0)])
    key_pulse(bones["breast.L"], "location", [(0, 0, 0), (0, 0.03, 0)])
    key_pulse(bones["upper_arm_parent.L"], '["IK_FK"]', (0.0, 1.0))

    def played(frames):
        rows = []
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            switch = bones["upper_arm_parent.L"]["IK_FK"]
            rows.append(
                (bones["head"].scale.x, bones["jaw_master"].rotation_quaternion.x, bones["breast.L"].location.y, switch)
            )
        return np.array(rows)

    before, hand = played(range(11, 42, 2)), ["DEF-hand.L", "DEF-upper_arm.L"]
    reach = np.linalg.norm(np.diff(heads(rigify_rig, range(11, 42, 2), hand), axis=1), axis=-1)
    kinetiq.make_loop(frame_start=11, frame_end=41)
    assert played(range(1, 32, 2)) == pytest.approx(before, abs=1e-4)
    assert np.linalg.norm(np.diff(heads(rigify_rig, range(1, 32, 2), hand), axis=1), axis=-1) == pytest.approx(
        reach, abs=0.005
    )
    kinetiq.extend(**QUICK, seconds=0.5)
    assert played(range(1, 32, 2)) == pytest.approx(before, abs=1e-4)
