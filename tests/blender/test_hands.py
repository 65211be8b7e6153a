"""Hand Pose and Hold, as edits and as cues, measured in Blender's world."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from support.files import stepping
from support.scenes import heads, skin_points, watch

from benchmarks.hands.measures import from_cylinder
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion.kinematics import world_positions

FRAMES = range(1, 61)
RADIUS, HEIGHT = 0.02, 0.4


@pytest.fixture
def rig(extension, mannequin_rig):
    """Turned and scaled, so that no two spaces agree by chance."""
    mannequin_rig.matrix_world = Matrix.LocRotScale((3, -2, 0), Euler((0, 0, 1.0)), (1.2, 1.2, 1.2))
    bpy.context.view_layer.update()
    sidebar = bpy.context.scene.kinetiq
    sidebar.prompt, sidebar.seconds, sidebar.skeleton_only = "sways", 2, True
    return mannequin_rig


def walking(rig):
    bpy.context.scene.frame_set(1)
    animate(bpy.context, rig, stepping(frames=len(FRAMES)), "Walk", raw=True)


def add_rod(rig, place=(-0.3, -0.9, 1.1)):
    bpy.ops.mesh.primitive_cylinder_add(
        radius=1, depth=2, location=(rig.matrix_world @ Matrix.Translation(place)).translation
    )
    rod = bpy.context.object
    rod.name, rod.scale = "Rod", (RADIUS, RADIUS, HEIGHT / 2)
    bpy.context.view_layer.objects.active = rig
    bpy.context.view_layer.update()
    return rod


def played(thing):
    matrices = []
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        matrices.append(np.array(thing.matrix_world))
    return np.array(matrices)


def gap(rig, rod, frame):
    """From the rod to the nearest skin."""
    bpy.context.scene.frame_set(frame)
    own = np.linalg.inv(np.array(rod.matrix_world.normalized()))
    points = skin_points(next(each for each in rig.children if each.type == "MESH")) @ own[:3, :3].T + own[:3, 3]
    return from_cylinder(points[:, [0, 2, 1]], RADIUS, HEIGHT).min()


def reach(rig, wrist="RightHand", tip="RightMiddleDistal"):
    places, bones = heads(rig, FRAMES, [wrist, tip]), rig.data.bones
    at_rest = (bones[wrist].head_local - bones[tip].head_local).length * rig.scale.x
    return np.linalg.norm(places[:, 0] - places[:, 1], axis=1) / at_rest


def test_an_object_is_picked_up_carried_and_put_down_and_the_export_plays_the_same(rig, tmp_path):
    walking(rig)
    rod = add_rod(rig)
    resting = np.array(rod.matrix_world)
    bpy.ops.kinetiq.hold(object="Rod", hand="LEFT", frame_start=30)
    bpy.ops.kinetiq.hold(object="Rod", frame_start=20, frame_end=45)
    path = played(rod)
    assert [each.name for each in rod.constraints] == ["Hold", "Put Down"]
    assert len(bpy.data.objects) == 5
    assert np.abs(path[:20] - resting).max() < 1e-4
    assert np.ptp(path[44:], axis=0).max() < 1e-4
    assert np.ptp(np.linalg.inv(watch(rig, FRAMES, ["RightHand"])[20:45, 0]) @ path[20:45], axis=0).max() < 1e-4
    assert abs(gap(rig, rod, 32)) < 0.003

    bpy.ops.kinetiq.export_motion(filepath=str(tmp_path / "out.glb"), plant_feet=False)
    clip = read_motion(tmp_path / "out.glb")
    written = world_positions(clip)[:, [clip.skeleton.names.index(name) for name in ("Rod Bone", "RightHand")]]
    seen = np.linalg.norm(path[:, :3, 3] - heads(rig, FRAMES, ["RightHand"])[:, 0], axis=1)
    assert np.linalg.norm(written[:, 0] - written[:, 1], axis=1) == pytest.approx(seen, abs=1e-3)


@pytest.mark.parametrize("as_layer", [False, True])
def test_a_hold_is_retimed_with_its_action_and_keeps_the_animators_grip(rig, as_layer):
    walking(rig)
    rod = add_rod(rig)
    bpy.ops.kinetiq.hold(object="Rod", frame_start=21, frame_end=45, as_layer=as_layer, skeleton_only=True)
    bpy.data.objects["Rod in Hand"].location.x += 0.01
    slow = played(rod)
    assert abs(gap(rig, rod, 32)) < 0.02
    bpy.ops.kinetiq.retime(curve="21:11, 45:23", as_layer=as_layer)
    assert np.abs(played(rod)[[9, 10, 22, 30]] - slow[[19, 20, 44, 52]]).max() < 0.01
    assert len(rod.constraints) == 2


def test_holds_change_over_with_the_action(rig):
    walking(rig)
    rod = add_rod(rig)
    resting = np.array(rod.matrix_world)
    bpy.ops.kinetiq.hold(object="Rod", frame_start=20, frame_end=45, skeleton_only=True)
    bpy.data.objects["Rod Put Down"].location.z += 0.1
    holding, path = rig.animation_data.action, played(rod)
    walking(rig)
    assert np.abs(played(rod) - resting).max() < 1e-4
    rig.animation_data.action = holding
    bpy.ops.kinetiq.update_holds()
    assert np.abs(played(rod) - path).max() < 1e-4
    bpy.ops.kinetiq.mirror()
    assert not rod.constraints
    rig.animation_data.action = holding
    bpy.ops.kinetiq.update_holds()
    bpy.ops.kinetiq.push_to_nla()
    bpy.context.scene.frame_set(70)
    animate(bpy.context, rig, stepping(frames=10), "Later", raw=True)
    assert np.abs(played(rod) - path).max() < 1e-4


@pytest.mark.parametrize(("plays", "frames"), [("holding", {"frame_start": 20, "frame_end": 45}), ("plain", {})])
def test_an_export_of_all_actions_gives_each_its_own_holds(rig, tmp_path, plays, frames):
    walking(rig)
    rod = add_rod(rig)
    bpy.ops.kinetiq.hold(object="Rod", skeleton_only=True, **frames)
    seen = np.linalg.norm(played(rod)[:, :3, 3] - heads(rig, FRAMES, ["RightHand"])[:, 0], axis=1)
    if plays == "plain":
        walking(rig)
    before, objects = played(rod), set(bpy.data.objects.keys())
    bpy.ops.kinetiq.export_all(directory=str(tmp_path), plant_feet=False)
    (holding,) = tmp_path.glob("*holding*.glb")
    clip = read_motion(holding)
    written = world_positions(clip)[:, [clip.skeleton.names.index(name) for name in ("Rod Bone", "RightHand")]]
    assert np.linalg.norm(written[:, 0] - written[:, 1], axis=1) == pytest.approx(seen, abs=1e-3)
    assert "Rod Bone" not in read_motion(tmp_path / "Walk.glb").skeleton.names
    assert set(bpy.data.objects.keys()) == objects
    assert np.abs(played(rod) - before).max() < 1e-6


def test_an_export_of_all_actions_names_a_pick_up_that_is_not_playing(rig, tmp_path):
    walking(rig)
    add_rod(rig)
    bpy.ops.kinetiq.hold(object="Rod", frame_start=20, skeleton_only=True)
    walking(rig)
    bpy.ops.kinetiq.export_all(directory=str(tmp_path), plant_feet=False)
    assert (tmp_path / "Walk.glb").exists() and not list(tmp_path.glob("*holding*.glb"))
    assert "picks up or puts down 'Rod'" in next(tmp_path.glob("*.csv")).read_text(encoding="utf-8")


def test_a_hand_pose_as_a_layer_closes_the_fingers_by_its_influence(rig):
    walking(rig)
    bpy.ops.kinetiq.hand_pose(shape="FIST", as_layer=True)
    assert reach(rig).max() < 0.7
    rig.animation_data.nla_tracks[-1].strips[0].influence = 0
    assert reach(rig).min() > 0.85


def test_an_edit_of_the_start_of_a_cyclic_action_leaves_it_closed(rig):
    walking(rig)
    rig.animation_data.action.use_cyclic = True
    before = reach(rig)
    bpy.ops.kinetiq.hand_pose(shape="FIST", frame_start=1, frame_end=30)
    assert reach(rig)[[0, -1]] == pytest.approx(before[[0, -1]], abs=1e-4)
    assert reach(rig)[15] < 0.7


def test_a_child_called_grip_marks_the_place(rig):
    walking(rig)
    rod, grip = add_rod(rig), bpy.data.objects.new("Grip", None)
    bpy.context.scene.collection.objects.link(grip)
    grip.parent, grip.location.z = rod, 0.6
    bpy.context.view_layer.update()
    bpy.ops.kinetiq.hold(object="Rod")
    knuckles = heads(rig, [1], ["RightLittleProximal", "RightIndexProximal"])[0]
    below, above = (np.c_[knuckles, (1, 1)] @ np.linalg.inv(played(rod)[0]).T)[:, 2]
    assert below < 0.6 < above


def test_a_refused_hold_changes_nothing(rig):
    walking(rig)
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Nothing", None))
    with pytest.raises(RuntimeError, match="'Nothing' has no faces"):
        bpy.ops.kinetiq.hold(object="Nothing")
    assert (len(bpy.data.objects), len(bpy.data.actions)) == (3, 1)


def test_rigifys_fingers_take_a_shape_and_both_hands_hold(extension, rigify_rig):
    walking(rigify_rig)
    bpy.ops.kinetiq.hand_pose(shape="POINT", hand="RIGHT", frame_start=10, frame_end=40)
    index, middle = (reach(rigify_rig, "DEF-hand.R", f"DEF-f_{name}.03.R") for name in ("index", "middle"))
    assert index[25] > index[0]
    assert middle[25] < 0.75 * middle[0]
    rod = add_rod(rigify_rig)
    bpy.ops.kinetiq.hold(object="Rod", hand="BOTH")
    on_rod = np.linalg.inv(played(rod))[:, None] @ watch(rigify_rig, FRAMES, ["DEF-hand.L", "DEF-f_index.03.R"])
    assert (np.ptp(on_rod[..., :3, 3], axis=0) * rod.scale).max() < 0.005
    assert 0 < from_cylinder((on_rod[0, 1, :3, 3] * rod.scale)[[0, 2, 1]], RADIUS, HEIGHT) < 0.015


def add_cue(first, last, **arguments):
    bpy.ops.kinetiq.add_cue(**arguments)
    cue = bpy.context.scene.kinetiq.cues[-1]
    cue.first, cue.last = first, last
    return cue


def test_cues_shape_a_hand_and_give_each_take_its_own_hold(rig, remote):
    rod = add_rod(rig, (-0.5, -0.9, 1.3))
    resting = np.array(rod.matrix_world)
    add_cue(20, 40, kind="HAND", shape="FIST", hand="LEFT")
    add_cue(20, 45, kind="HOLD", source="Rod")
    bpy.context.scene.kinetiq.takes = 2
    bpy.ops.kinetiq.generate()
    left = reach(rig, "LeftHand", "LeftMiddleDistal")
    assert left[19:40].max() < 0.7 < 0.85 < left[:10].min()
    for _ in range(2):
        path = played(rod)
        assert np.abs(path[:20] - resting).max() < 1e-4
        assert np.abs(path[44] - path[45]).max() < 1e-4
        assert len(rod.constraints) == 2
        bpy.ops.kinetiq.next_take()


def test_regenerating_replaces_generated_fingers_and_keeps_keyed_ones_but_for_a_cue(rig, remote):
    add_cue(1, 60, kind="HAND", shape="FIST")
    bpy.ops.kinetiq.generate()
    fists, cues = rig.animation_data.action, bpy.context.scene.kinetiq.cues
    cues.clear()
    bpy.ops.kinetiq.regenerate(prompt="sways", frame_start=15, frame_end=50, skeleton_only=True)
    assert reach(rig)[30] > 0.85 > 0.7 > reach(rig)[:14].max()

    rig.animation_data.action = fists
    bpy.ops.kinetiq.hand_pose(shape="GRIP")
    keyed = reach(rig)
    bpy.ops.kinetiq.regenerate(prompt="sways", frame_start=15, frame_end=50, skeleton_only=True)
    assert reach(rig) == pytest.approx(keyed, abs=1e-3)
    add_cue(30, 35, kind="HAND", shape="OPEN")
    bpy.context.scene.kinetiq.regenerate_start, bpy.context.scene.kinetiq.regenerate_end = 15, 50
    bpy.ops.kinetiq.regenerate()
    assert reach(rig)[29:35].min() > 0.98
    assert reach(rig)[np.r_[:20, 44:60]] == pytest.approx(keyed[np.r_[:20, 44:60]], abs=1e-3)
