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


def test_objects_are_read_as_they_move_and_a_character_is_its_head(walker):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(1, -2, 3))
    cube = bpy.context.object
    cube.scale = 0.1, 0.2, 0.4
    cube.keyframe_insert("location", frame=FIRST)
    cube.location.x = 2
    cube.keyframe_insert("location", frame=PLAYED[-1])
    other, sampled = add_mannequin(bpy.context), sample_action(bpy.context, walker)
    box, partner = (complete(read_object(bpy.context, walker, sampled, each.name)) for each in (cube, other))
    assert box.positions[[0, -1]] == pytest.approx(np.array([(1, 3, 2), (2, 3, 2)]), abs=1e-4)
    assert np.ptp(box.vertices, axis=0) == pytest.approx((0.1, 0.2, 0.4), abs=1e-5)
    assert partner.is_character
    assert partner.positions[0, 1] == pytest.approx(SKELETON.rest[SKELETON.roles["head"], 1], abs=1e-3)
