"""Key poses, targets, waypoints and paths, measured in Blender's world."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from support.scenes import census, heads, watch

from kinetiq_blender.body.mannequin.build import mannequin

BONES = {role: mannequin().skeleton.names[joint] for role, joint in mannequin().skeleton.roles.items()}
THIGHS = [BONES["leftUpperLeg"], BONES["rightUpperLeg"]]


@pytest.fixture
def settings(extension):
    sidebar = bpy.context.scene.kinetiq
    sidebar.prompt, sidebar.seconds, sidebar.use_steps, sidebar.steps = "a person walks forward", 2, True, 2
    return sidebar


@pytest.fixture
def rig(mannequin_rig):
    """Away from the origin, turned and scaled, so that no two spaces agree by chance."""
    mannequin_rig.matrix_world = Matrix.LocRotScale((3, -2, 0.5), Euler((0, 0, 1.0)), (1.2, 1.2, 1.2))
    bpy.context.view_layer.update()
    return mannequin_rig


def add(frame, **arguments):
    bpy.context.scene.frame_set(frame)
    bpy.ops.kinetiq.add_cue(**arguments)
    return bpy.context.scene.kinetiq.cues[-1]


def ahead(rig, metres):
    return rig.matrix_world.to_quaternion() @ Matrix.Translation((0, -metres, 0)).translation


def pelvis(rig, frames):
    return heads(rig, frames, THIGHS).mean(axis=1)[:, :2]


def notes(rig):
    return rig.animation_data.action.kinetiq.origin.notes


def degrees_between(first, second):
    angle = Matrix(first).to_quaternion().rotation_difference(Matrix(second).to_quaternion()).angle
    return np.degrees(min(angle, 2 * np.pi - angle))


def key_poses(rig, arm, frames):
    """The object is moved between the poses, and most bones are never keyed."""
    arm.rotation_mode = "XYZ"
    for frame, radians in zip(frames, (0.9, -0.5), strict=True):
        arm.rotation_euler.x = radians
        arm.keyframe_insert("rotation_euler", frame=frame)
        rig.keyframe_insert("location", frame=frame)
        rig.location += ahead(rig, 1.0)


def test_in_betweening_meets_the_animators_poses_and_can_be_repeated(settings, rig):
    key_poses(rig, rig.pose.bones[BONES["leftUpperArm"]], (5, 50))
    wanted = watch(rig, (5, 50))
    add(20, kind="KEYS")
    settings.prompt = ""
    for _ in range(2):
        bpy.ops.kinetiq.generate()
        assert tuple(rig.animation_data.action.frame_range) == (5, 64)
        made = watch(rig, (5, 50))
        assert np.linalg.norm((made - wanted)[:, 1:, :3, 3], axis=-1).max() < 0.01
        assert max(map(degrees_between, made[1, 1:], wanted[1, 1:])) < 2
        bpy.context.scene.frame_set(30)


def test_key_poses_on_a_control_rig(remote, rigify_rig):
    key_poses(rigify_rig, rigify_rig.pose.bones["chest"], (1, 20))
    ends = ["DEF-hand.L", "DEF-foot.R", "DEF-spine.006"]
    wanted = heads(rigify_rig, (1, 20), ends)
    add(1, kind="KEYS")
    bpy.ops.kinetiq.generate(prompt="a person walks", seconds=0.7, use_cues=True)
    assert np.linalg.norm(heads(rigify_rig, (1, 20), ends) - wanted, axis=-1).max() < 0.01


def test_a_target_and_a_waypoint_are_met_together_and_restored(settings, rig):
    target = add(30, kind="TARGET", role="rightHand")
    target.use_rotation = True
    hand = target.object
    assert np.allclose(hand.matrix_world.translation, heads(rig, [1], [BONES["rightHand"]])[0, 0], atol=1e-5)
    hand.location += ahead(rig, 1.0) + (rig.location - hand.location) * 0.3
    hand.rotation_euler.z += 0.4
    waypoint = add(60, kind="WAYPOINT").object
    waypoint.location += ahead(rig, 2.0)
    bpy.ops.kinetiq.generate()  # with the waypoint still selected
    reached = watch(rig, [30], [BONES["rightHand"]])[0, 0]
    assert np.linalg.norm(reached[:3, 3] - hand.location) < 0.01
    assert degrees_between(reached, hand.matrix_world) < 2
    assert np.linalg.norm(pelvis(rig, [60])[0] - waypoint.location.xy) < 0.05
    assert not [note.text for note in notes(rig) if note.has_frame]

    made = heads(rig, range(1, 61, 5))
    bpy.ops.kinetiq.remove_cue()
    add(10, kind="POSE")
    bpy.ops.kinetiq.restore_settings()
    assert [cue.kind for cue in settings.cues if cue.enabled] == ["TARGET", "WAYPOINT"]
    assert len(settings.cues) == 3
    bpy.context.view_layer.objects.active = rig
    bpy.ops.kinetiq.generate()
    assert np.abs(heads(rig, range(1, 61, 5)) - made).max() < 2e-3


def test_a_thick_curve_is_followed_with_its_heading(settings, rig):
    bpy.ops.curve.primitive_bezier_circle_add(radius=2, location=(1, 1, 0.5))
    circle = bpy.context.object
    circle.data.bevel_depth = 0.2
    bpy.context.view_layer.objects.active = rig
    path = add(1, kind="PATH")
    assert path.object == circle
    path.last = 300  # a fifth of the way round is generated
    bpy.ops.kinetiq.generate()
    outwards = pelvis(rig, range(1, 61)) - (1, 1)
    assert np.abs(np.linalg.norm(outwards, axis=1) - 2).mean() < 0.05
    angles = np.unwrap(np.arctan2(outwards[:, 1], outwards[:, 0]))
    assert abs(angles[-1] - angles[0]) == pytest.approx(2 * np.pi * 59 / 299, abs=0.05)
    left = -np.diff(heads(rig, range(1, 61), THIGHS), axis=1)[:, 0, :2]
    sideways = np.sign(angles[0] - angles[-1]) * (left * outwards).sum(axis=1) / (2 * np.linalg.norm(left, axis=1))
    assert sideways.mean() > 0.9
    assert any("left out on frames 61 to 300" in note.text for note in notes(rig))
    assert circle.data.bevel_depth == pytest.approx(0.2)


def test_a_miss_and_a_cue_outside_the_motion_are_reported(remote, settings, rig):
    add(20, kind="TARGET", role="leftHand").object.location.z += 3
    add(200, kind="WAYPOINT")
    bpy.ops.kinetiq.generate(seconds=1)
    hand = heads(rig, [20], [BONES["leftHand"]])[0, 0]
    distance_cm = 100 * np.linalg.norm(hand - settings.cues[0].object.location)
    (miss,) = [note for note in notes(rig) if note.has_frame]
    assert miss.frame == 20
    assert miss.text.startswith("Joint Target 'Left Hand Target': Frame 20")
    assert float(miss.text.split(" by ")[1].split()[0]) == pytest.approx(distance_cm, abs=0.2)
    assert any("'Waypoint' is left out on frame 200" in note.text for note in notes(rig))


def test_an_animated_empty_is_followed_in_an_extension(remote, settings, rig):
    bpy.ops.kinetiq.generate(seconds=0.5)
    cue = add(15, kind="WAYPOINT")
    cue.first, cue.hold, cue.last = 25, True, 40
    for frame in (25, 40):
        cue.object.location += ahead(rig, 0.4)
        cue.object.keyframe_insert("location", frame=frame)
    bpy.ops.kinetiq.extend(seconds=1)
    bpy.context.scene.frame_set(40)
    assert np.linalg.norm(pelvis(rig, [40])[0] - cue.object.location.xy) < 0.06


@pytest.mark.parametrize(
    ("kind", "spoil", "explanation"),
    [
        ("WAYPOINT", lambda cue: bpy.context.scene.collection.objects.unlink(cue.object), "not in this scene"),
        ("WAYPOINT", lambda cue: bpy.data.objects.remove(cue.object), "has no object"),
        ("TARGET", lambda cue: setattr(cue, "use_position", False), "asks for nothing"),
        ("TARGET", lambda cue: setattr(cue.object, "scale", (0, 0, 0)), "scale of zero"),
        ("PATH", lambda cue: setattr(cue, "last", -5), "runs from frame 1 to -5"),
        ("PATH", lambda cue: cue.object.data.splines.new("POLY"), "one spline"),
        ("PATH", lambda cue: setattr(cue.object, "rotation_euler", (np.pi / 2, 0, 0)), "no length"),
    ],
)
def test_a_bad_cue_is_refused_and_nothing_changes(remote, settings, rig, kind, spoil, explanation):
    spoil(add(10, kind=kind))
    bpy.context.view_layer.objects.active = rig
    before = census()
    with pytest.raises(RuntimeError, match=explanation):
        bpy.ops.kinetiq.generate()
    assert (census(), bpy.context.scene.frame_current, remote.requests) == (before, 10, [])
