"""Key reduction, measured on what Blender plays."""

import bpy
import numpy as np
import pytest
from support.files import stepping
from support.scenes import census, heads, keys

from kinetiq_blender.blender.action.decimate import reduce_action
from kinetiq_blender.blender.action.fcurves import FCurves
from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.errors import KinetiqError

FRAMES = range(1, 62)


def check_reduction(rig, error_m, names=None):
    original = animate(bpy.context, rig, stepping(frames=len(FRAMES)), "Walk", raw=True).action
    before, original_keys, actions = heads(rig, FRAMES, names), keys(original), len(bpy.data.actions)

    reduced = reduce_action(bpy.context, rig, error_m, "Fewer")

    strayed = np.linalg.norm(heads(rig, FRAMES, names) - before, axis=-1).max()
    assert 0 < strayed <= reduced.error_m + 1e-5 <= error_m + 1e-5
    assert reduced.keys_after < reduced.keys_before / 2
    assert rig.animation_data.action == reduced.action and len(bpy.data.actions) == actions + 1
    assert keys(original) == original_keys
    return reduced


@pytest.mark.parametrize(("mode", "scale"), [("QUATERNION", 1.0), ("ZXY", 3.0)])
def test_the_body_stays_within_the_stated_error(mannequin_rig, mode, scale):
    mannequin_rig.scale = (scale,) * 3
    for bone in mannequin_rig.pose.bones:
        bone.rotation_mode = mode
    bpy.context.view_layer.update()
    reduced = check_reduction(mannequin_rig, 0.01)

    played = heads(mannequin_rig, FRAMES)
    for curve in FCurves.of(reduced.action, mannequin_rig).all():
        curve.update()  # as Blender does after any edit by hand
    assert np.abs(heads(mannequin_rig, FRAMES) - played).max() < 1e-4


def test_the_error_holds_through_the_constraints_of_a_control_rig(rigify_rig):
    check_reduction(rigify_rig, 0.01, [bone.name for bone in rigify_rig.data.bones if bone.use_deform])


def test_a_curve_with_a_modifier_keeps_its_keys_and_is_reported(mannequin_rig):
    action = animate(bpy.context, mannequin_rig, stepping(), "Walk", raw=True).action
    dense = max(FCurves.of(action, mannequin_rig).all(), key=lambda curve: len(curve.keyframe_points))
    dense.modifiers.new("CYCLES")

    reduced = reduce_action(bpy.context, mannequin_rig, 0.02, "Fewer")

    kept = [c for c in FCurves.of(reduced.action, mannequin_rig).all() if c.data_path == dense.data_path]
    assert {len(curve.keyframe_points) for curve in kept} == {len(dense.keyframe_points)}
    assert "keep their keys" in reduced.warnings[-1]


def test_an_error_of_zero_is_refused_and_changes_nothing(mannequin_rig):
    animate(bpy.context, mannequin_rig, stepping(), "Walk", raw=True)
    before = census()
    with pytest.raises(KinetiqError, match="above zero"):
        reduce_action(bpy.context, mannequin_rig, 0.0, "Fewer")
    assert census() == before
