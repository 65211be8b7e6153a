"""Look At as an edit and as a cue, measured in Blender's world."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from support.files import stepping
from support.scenes import editing, heads, watch

from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.rig.build import add_mannequin
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.registry import read_character

BONES = {role: mannequin().skeleton.names[joint] for role, joint in mannequin().skeleton.roles.items()}


def empty(*places):
    """It moves between the places, from frame 1 to frame 30."""
    made = bpy.data.objects.new("Bird", None)
    bpy.context.scene.collection.objects.link(made)
    for frame, made.location in zip((1, 30), places, strict=False):
        made.keyframe_insert("location", frame=frame)
    return made


def path_of(target, frames):
    return np.array([(bpy.context.scene.frame_set(at), target.matrix_world.translation.copy())[1] for at in frames])


def misses(rig, bone, frames, points, eyes=(0, 0, 0)):
    """Degrees. The bone looks along -Y at rest, from `eyes` beside its head."""
    rest = np.array(rig.data.bones[bone].matrix_local)
    moves = watch(rig, frames, [bone])[:, 0] @ np.linalg.inv(rest)
    sight, wanted = -moves[:, :3, 1], points - (moves @ (rest[:, 3] + (*eyes, 0)))[:, :3]
    return np.degrees(
        np.arccos((sight * wanted).sum(1) / np.linalg.norm(sight, axis=1) / np.linalg.norm(wanted, axis=1))
    )


@pytest.mark.parametrize("as_layer", [False, True])
def test_rigifys_controls_follow_a_moving_target_with_the_eyes(extension, rigify_rig, tmp_path, as_layer):
    animate(bpy.context, rigify_rig, stepping(frames=30), "Walk", raw=True)
    frames, target = range(1, 31, 3), empty((2, -1, 2.5), (-2, -2, 0.8))
    feet = heads(rigify_rig, frames, ["DEF-foot.L", "DEF-foot.R"])
    bpy.ops.kinetiq.look_at(target=target.name, as_layer=as_layer)
    points = path_of(target, frames)
    assert max(misses(rigify_rig, eye, frames, points).max() for eye in ("ORG-eye.L", "ORG-eye.R")) < 1
    assert misses(rigify_rig, "DEF-spine.006", frames, points, (0, -0.1, 0.1)).max() < 5
    assert np.abs(heads(rigify_rig, frames, ["DEF-foot.L", "DEF-foot.R"]) - feet).max() < 1e-3
    bpy.ops.kinetiq.export_motion(filepath=str(tmp_path / "look.glb"))
    assert not [name for name in read_character(tmp_path / "look.glb").skeleton.names if name.startswith("ORG-")]


def test_eyes_that_track_a_control_are_turned_through_it(extension, mannequin_rig):
    with editing(mannequin_rig) as bones:
        head = bones[BONES["head"]]
        for name, x, y in (("eye.L", 0.03, -0.08), ("eye.R", -0.03, -0.08), ("aim", 0, -2)):
            bone = bones.new(name)
            bone.head, bone.tail, bone.parent, bone.use_deform = (x, y, 1.64), (x, y - 0.02, 1.64), head, bool(x)
    for name in ("eye.L", "eye.R"):
        tracking = mannequin_rig.pose.bones[name].constraints.new("DAMPED_TRACK")
        tracking.target, tracking.subtarget = mannequin_rig, "aim"
    animate(bpy.context, mannequin_rig, stepping(frames=10), "Walk", raw=True)
    bpy.ops.kinetiq.look_at(target="3,0.5,1.6", turn_spine=False)
    assert (
        misses(mannequin_rig, "eye.L", [5], (3, 0.5, 1.6))
        < 3
        < misses(mannequin_rig, BONES["head"], [5], (3, 0.5, 1.6))
    )


def test_a_cue_looks_a_partner_in_the_eyes_while_a_hand_meets_its_target(remote, mannequin_rig):
    partner = add_mannequin(bpy.context)
    partner.location, partner.scale = (4, -0.5, 0), (1.3, 1.3, 1.3)
    mannequin_rig.matrix_world = Matrix.LocRotScale((3, -2, 0), Euler((0, 0, 1.5)), None)
    bpy.context.view_layer.objects.active = mannequin_rig
    bpy.context.scene.frame_set(20)
    bpy.ops.kinetiq.add_cue(kind="LOOK", source=partner.name)
    bpy.ops.kinetiq.add_cue(kind="TARGET", role="leftHand")
    look, hand = bpy.context.scene.kinetiq.cues
    look.last, hand.object.location = 25, (3.35, -1.75, 1.1)
    bpy.ops.kinetiq.generate(prompt="a person stands", seconds=1.5, use_cues=True, first_frame=1, skeleton_only=True)
    errors = misses(mannequin_rig, BONES["head"], [1, 20, 25], (4, -0.6, 1.3 * 1.638), (0, -0.09, 0.06))
    assert errors[0] > 20 and errors[1:].max() < 5
    assert np.linalg.norm(heads(mannequin_rig, [20], [BONES["leftHand"]]) - hand.object.location) < 0.01


def test_a_cue_behind_the_character_is_noted_and_kept_frames_stay(remote, mannequin_rig):
    bpy.ops.kinetiq.generate(prompt="a person stands", seconds=1, skeleton_only=True)
    kept = watch(mannequin_rig, range(1, 31, 29))
    bpy.context.scene.frame_set(35)
    bpy.ops.kinetiq.add_cue(kind="LOOK")
    bpy.context.scene.kinetiq.cues[0].object.location = 0.3, 5, 1.6
    bpy.ops.kinetiq.extend(prompt="a person stands", seconds=1, use_cues=True, skeleton_only=True)
    notes = " ".join(note.text for note in mannequin_rig.animation_data.action.kinetiq.origin.notes)
    assert "'Look Target' is behind the character on frames 43 to 60" in notes
    assert watch(mannequin_rig, range(1, 31, 29)) == pytest.approx(kept, abs=1e-4)
