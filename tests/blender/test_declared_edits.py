"""The operators of the edits that the pipeline declares. The edits themselves are tested with the engine."""

import bpy
import numpy as np
import pytest
from support.files import stepping
from support.scenes import heads, keys

from kinetiq_blender.blender.action.read import sample_action
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.rig.build import add_mannequin
from kinetiq_blender.blender.scene.objects import read_object
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.jobs.steps import complete

FIRST, FRAMES = 11, 40
PLAYED = range(FIRST, FIRST + FRAMES)
SKELETON = mannequin().skeleton
HEAD, FOOT = (SKELETON.names[SKELETON.roles[role]] for role in ("head", "leftFoot"))


@pytest.fixture
def walker(extension, mannequin_rig):
    """It plays "Walk", which no edit may change."""
    bpy.context.scene.frame_set(FIRST)
    animate(bpy.context, mannequin_rig, stepping(frames=FRAMES), "Walk", raw=True)
    before = keys(bpy.data.actions["Walk"])
    yield mannequin_rig
    assert keys(bpy.data.actions["Walk"]) == before


def test_an_edit_keeps_to_its_range(walker):
    before = heads(walker, PLAYED, [HEAD])
    bpy.ops.kinetiq.lean(forward=20, frame_start=21, frame_end=40, skeleton_only=True)
    moves = np.linalg.norm(heads(walker, PLAYED, [HEAD]) - before, axis=-1)[:, 0]
    assert walker.animation_data.action.name == "Walk (leaning)"
    assert moves[20] > 0.08
    assert max(moves[:10].max(), moves[30:].max()) < 1e-5


def test_objects_are_read_as_they_move_and_a_character_is_its_eyes(walker):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(1, -2, 3))
    cube = bpy.context.object
    cube.scale = 0.1, 0.2, 0.4
    cube.keyframe_insert("location", frame=FIRST)
    cube.location.x = 2
    cube.keyframe_insert("location", frame=PLAYED[-1])
    other, sampled = add_mannequin(bpy.context), sample_action(bpy.context, walker)
    box, partner = (
        complete(read_object(bpy.context, walker, each.name, sampled.frames, sampled.to_engine))
        for each in (cube, other)
    )
    assert box.positions[[0, -1]] == pytest.approx(np.array([(1, 3, 2), (2, 3, 2)]), abs=1e-4)
    assert np.ptp(box.vertices, axis=0) == pytest.approx((0.1, 0.2, 0.4), abs=1e-5)
    assert partner.is_character
    assert partner.positions[0, 1] == pytest.approx(1.638, abs=0.02)


@pytest.mark.parametrize("length", [6, 50])
def test_a_retime_takes_markers_properties_and_the_objects_travel_along(extension, mannequin_rig, length):
    rig = mannequin_rig
    bpy.context.scene.frame_set(FIRST)
    animate(bpy.context, rig, stepping(frames=FRAMES), "Walk", raw=True)
    for name, frame in (("before", 15), ("inside", 30), ("after", 45)):
        rig.animation_data.action.pose_markers.new(name).frame = frame
    for frame, value in ((FIRST, 0.0), (45, 1.0), (PLAYED[-1], 1.5)):
        rig["glow"] = rig.location.x = value
        for path in ('["glow"]', "location"):
            rig.keyframe_insert(path, frame=frame)
    before, added = heads(rig, [15, 45], [HEAD, FOOT]), length - 20
    bpy.ops.kinetiq.retime(length=length, frame_start=21, frame_end=40)
    action = rig.animation_data.action
    assert tuple(action.frame_range) == (FIRST, PLAYED[-1] + added)
    markers = {each.name: each.frame for each in action.pose_markers}
    assert markers == {"before": 15, "inside": pytest.approx(20.5 + length / 2, abs=2), "after": 45 + added}
    assert heads(rig, [15, 45 + added], [HEAD, FOOT]) == pytest.approx(before, abs=1e-4)
    bpy.context.scene.frame_set(45 + added)
    assert (rig["glow"], rig.location.x) == pytest.approx((1, 1), abs=1e-4)


def test_a_retime_takes_shape_keys_along(walker):
    mesh = next(each for each in walker.children if each.type == "MESH")
    _, smile = (mesh.shape_key_add(name=name) for name in ("Basis", "Smile"))
    for frame, smile.value in ((FIRST, 0.0), (21, 1.0), (31, 0.0)):
        smile.keyframe_insert("value", frame=frame)
    bpy.ops.kinetiq.retime(factor=2)
    for as_layer in (None, True, False):  # later edits keep that timing
        if as_layer is not None:
            bpy.ops.kinetiq.arm_space(as_layer=as_layer, skeleton_only=True)
        bpy.context.scene.frame_set(31)
        assert smile.value == pytest.approx(1, abs=1e-3)


def test_a_control_of_rigify_names_its_limb(extension, rigify_rig):
    animate(bpy.context, rigify_rig, stepping(frames=12), "Walk", raw=True)
    frames, bones = range(1, 12, 5), ["DEF-hand.L", "DEF-hand.R", "DEF-foot.L", "DEF-spine.006"]
    before = heads(rigify_rig, frames, bones)
    bpy.ops.kinetiq.arm_space(angle=25, parts="upper_arm_fk.L")
    moves = np.linalg.norm(heads(rigify_rig, frames, bones) - before, axis=-1)
    assert moves[:, 0].min() > 0.05
    assert moves[:, 1:].max() < 1e-4


def test_only_the_selected_bones_are_regenerated(walker):
    arm = [SKELETON.names[SKELETON.roles[f"right{part}"]] for part in ("UpperArm", "LowerArm", "Hand")]
    for bone in walker.data.bones:
        bone.select = bone.name in arm
    before = heads(walker, PLAYED, [arm[-1], HEAD, FOOT])
    bpy.ops.kinetiq.regenerate_parts(prompt="raises the right hand", only_selected=True, skeleton_only=True)
    moves = np.linalg.norm(heads(walker, PLAYED, [arm[-1], HEAD, FOOT]) - before, axis=-1)
    assert moves[:, 0].max() > 0.1
    assert moves[:, 1:].max() < 1e-5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parts": "wings"}, "'wings' is neither a part"),
        ({"parts": ""}, "No bones are chosen"),
        ({"only_selected": True}, "No bone of the body is selected"),
        ({"frame_start": 200, "frame_end": 210}, "within 11 to 50"),
    ],
)
def test_a_mask_or_a_range_with_nothing_in_it_changes_nothing(walker, options, message):
    for bone in walker.data.bones:
        bone.select = False
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.kinetiq.exaggerate(**options)
    assert list(bpy.data.actions.keys()) == ["Walk"]


def test_an_edit_gives_the_same_in_a_worker_process(extension, walker, monkeypatch):
    """There it runs when it is started from the interface."""
    options = {"prompt": "waves", "parts": "right arm", "skeleton_only": True}
    bpy.ops.kinetiq.regenerate_parts(**options)
    here, walker.animation_data.action = heads(walker, PLAYED), bpy.data.actions["Walk"]
    workers = extension.kinetiq_blender.blender.session.processes.workers
    monkeypatch.setattr(extension.operators.base.JobOperator, "runner", workers.run)
    bpy.ops.kinetiq.regenerate_parts(**options)
    assert heads(walker, PLAYED) == pytest.approx(here, abs=1e-5)
