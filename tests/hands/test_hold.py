from dataclasses import replace

import numpy as np
import pytest
from support.hands import BODY, SKELETON, box, joined
from support.strides import strides

from benchmarks.hands.measures import cylinder, digit_triangles, gaps
from kinetiq_blender.body.prepared import prepare
from kinetiq_blender.edit.loop import find_loop, make_loop
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.hands.held import held_in
from kinetiq_blender.hands.hold import Hold, hold
from kinetiq_blender.hands.settings import HoldSettings
from kinetiq_blender.mesh_aware.descriptors import PosedSurface
from kinetiq_blender.mesh_aware.metrics import penetration
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import UP, length, unit
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.motion.resample import sample
from kinetiq_blender.motion.surface import skin
from kinetiq_blender.pipeline.run import refine
from kinetiq_blender.pipeline.settings import PipelineSettings, editing
from kinetiq_blender.retarget.transfer import transfer

BOTH = ("right", "left")
WALK = transfer(strides(3.0), SKELETON, BODY)
STILL = replace(sample(WALK, np.zeros(90)), contacts={})
AHEAD = STILL.root[0] * (1, 0, 1) + (-0.2, 0, 0.4)
FEET = [SKELETON.roles[f"{side}Foot"] for side in BOTH]


def holding(clip, thing, *details, body=BODY, **more):
    clip, notes = hold(clip, body, Hold(thing, *details, **more))
    return clip, held_in(clip)[thing.name].path(clip), notes


def about_object(clip, path, role):
    return path.inverse().carry(world_positions(clip)[:, SKELETON.roles[role]])


def skin_about(clip, path, frame):
    return path.at(frame).inverse().carry(skin(BODY, SKELETON, world_pose(clip).at(np.array([frame])))[0])


@pytest.mark.parametrize(("radius", "height", "inside_out"), [(0.016, 0.3, False), (0.03, 1.5, True)])
def test_the_fingers_of_both_hands_close_on_a_cylinder_and_stay_there(radius, height, inside_out):
    thing = cylinder(radius, height)
    thing = replace(thing, triangles=thing.triangles[:, ::-1]) if inside_out else thing
    clip, path, notes = holding(WALK, thing, BOTH)
    for side in BOTH:
        found = gaps(skin_about(clip, path, 50), digit_triangles(SKELETON, BODY, side), radius, height)
        assert max(map(abs, found.values())) < 0.003
        assert np.ptp(about_object(clip, path, f"{side}Hand"), axis=0).max() < 0.001
    assert length(about_object(clip, path, "leftHand") - about_object(clip, path, "rightHand")).min() > 0.08
    assert not notes


def test_a_sword_is_held_by_its_hilt_with_the_blade_beyond_the_thumb_and_the_arm_as_it_was():
    sword = joined(box((0.05, 0.8, 0.006), (0, 0, 0)), cylinder(0.015, 0.18, (0, -0.49, 0)))
    clip, path, _ = holding(WALK, sword)
    index, little = (about_object(clip, path, f"right{name}Proximal")[0, 1] for name in ("Index", "Little"))
    assert -0.58 < little < index < -0.4
    wrist = SKELETON.roles["rightHand"]
    assert np.abs(world_positions(clip) - world_positions(WALK))[:, wrist].max() < 0.02


def test_a_marked_grip_is_used():
    clip, path, _ = holding(WALK, replace(cylinder(0.015, 1.0), grip=(np.array([0, 0.3, 0]), -UP)))
    index, little = (about_object(clip, path, f"right{name}Proximal")[0, 1] for name in ("Index", "Little"))
    assert index < 0.3 < little


def test_it_is_picked_up_and_put_down_upright_on_a_table_with_no_pop():
    cup, table = cylinder(0.03, 0.16, AHEAD + 1.0 * UP), box((0.6, 0.8, 0.3), AHEAD + 0.4 * UP)
    clip, path, notes = holding(STILL, cup, pick_up=25, put_down=65, support=table)
    assert np.abs(path.position[:26] - cup.positions).max() < 1e-6
    assert np.ptp(path.position[65:], axis=0).max() < 1e-6
    assert path.position[-1, 1] == pytest.approx(0.88, abs=0.002)
    assert (np.abs(path.position[-1] - table.positions[0])[::2] < (0.27, 0.13)).all()
    assert quat.rotate(path.rotation[-1], UP)[1] > 0.9999
    assert length(np.diff(path.position, 2, axis=0)).max() < 0.01
    assert length(np.diff(world_positions(clip), 2, axis=0)).max() < 0.03
    assert not notes


def test_the_body_bends_for_what_is_low_and_says_what_is_out_of_reach():
    clip, _, notes = holding(STILL, cylinder(0.03, 0.16, AHEAD + 0.55 * UP), pick_up=60)
    moves = np.abs(world_positions(clip) - world_positions(STILL))
    assert not notes
    assert moves[:, FEET].max() < 0.01
    assert moves[:10].max() < 1e-6
    _, path, notes = holding(STILL, cylinder(0.03, 0.16, np.add(AHEAD, (0, 1, 2))), pick_up=45)
    assert "out of reach" in notes[0]
    assert length(np.diff(path.position, axis=0)).max() < 0.3


@pytest.mark.parametrize("height", [0.1, 0.55])
def test_what_stands_low_is_taken_without_a_broken_wrist_or_a_snapping_elbow(height):
    clip, _, notes = holding(STILL, cylinder(0.03, 0.16, AHEAD + height * UP), pick_up=45)
    places = world_positions(clip)
    elbow, wrist, knuckle = (places[:, SKELETON.roles[f"right{at}"]] for at in ("LowerArm", "Hand", "MiddleProximal"))
    assert (unit(wrist - elbow) * unit(knuckle - wrist)).sum(axis=1).min() > np.cos(np.radians(80))
    assert length(np.diff(elbow, 2, axis=0)).max() < 0.04
    assert not notes


def test_an_arm_that_reaches_across_is_brought_out_of_the_body_and_still_meets_the_object():
    cup, depths = cylinder(0.03, 0.16, np.add(AHEAD, (0.4, 0.8, -0.2))), []
    for skeleton_only in (True, False):
        edit = HoldSettings(object="Cup", frame_start=45)
        clip, _ = refine(STILL, BODY, editing(PipelineSettings(skeleton_only=skeleton_only), [edit], {"Cup": cup}))
        assert np.abs(held_in(clip)[cup.name].path(clip).position[45] - cup.positions).max() < 0.001
        depths.append(
            penetration(PosedSurface(prepare(SKELETON, BODY), world_pose(clip)), 30, 1).on_every_frame().sum()
        )
    assert depths[1] < 0.6 * depths[0]


def test_a_loop_that_is_held_with_both_hands_stays_closed():
    cycle, rod = make_loop(WALK, BODY, find_loop(WALK, 0.8)), cylinder(0.015, 0.4)
    settings = editing(PipelineSettings(skeleton_only=True), [HoldSettings(object="Rod", hand="both")], {"Rod": rod})
    clip, _ = refine(cycle, BODY, settings)
    assert quat.angle(quat.multiply(clip.rotations[0], quat.inverse(clip.rotations[-1]))).max() < 1e-3
    assert np.ptp(about_object(clip, held_in(clip)[rod.name].path(clip), "leftHand"), axis=0).max() < 0.002


def test_a_box_is_held_between_the_palms_and_a_crate_not_at_all():
    clip, path, notes = holding(WALK, box((0.4, 0.3, 0.3)), BOTH)
    depths = (np.abs(skin_about(clip, path, 30)) - (0.2, 0.15, 0.15)).max(axis=1)
    for side in BOTH:
        assert abs(depths[np.isin(BODY.joints[:, 0], SKELETON.subtree(SKELETON.roles[f"{side}Hand"]))].min()) < 0.003
    arms = [joint for side in BOTH for joint in SKELETON.subtree(SKELETON.roles[f"{side}LowerArm"])]
    assert depths[~np.isin(BODY.joints[:, 0], arms)].min() > 0
    assert not notes
    assert "Use both hands" in holding(WALK, box((0.4, 0.3, 0.3)))[2][0]
    clip, notes = hold(WALK, BODY, Hold(box((2, 2, 2)), BOTH))
    assert clip is WALK
    assert "too large for this character" in notes[0]


def test_one_hand_takes_it_from_the_other_even_with_no_mesh():
    staff = cylinder(0.015, 0.6)
    first, before, _ = holding(STILL, staff, body=None)
    clip, path, _ = holding(first, staff, ("left",), 45, body=None)
    assert np.abs(path.position[:45] - before.position[:45]).max() < 1e-6
    assert np.ptp(about_object(clip, path, "leftHand")[60:], axis=0).max() < 1e-6
    assert length(np.diff(path.position, 2, axis=0)).max() < 0.03


def test_a_hand_follows_an_object_that_leads():
    lever = cylinder(0.015, 0.2)
    places = AHEAD + np.outer(np.linspace(0, 0.15, 90), (1, 0, -1)) + 1.15 * UP
    clip, notes = hold(STILL, BODY, Hold(replace(lever, positions=places, rotations=quat.identity(90)), leads=True))
    assert np.ptp(world_positions(clip)[:, SKELETON.roles["rightHand"]] - places, axis=0).max() < 0.001
    assert not (notes or held_in(clip))


def test_an_object_with_no_faces_is_refused():
    with pytest.raises(KinetiqError, match="'Box' has no faces"):
        hold(WALK, BODY, Hold(box((0, 0, 0))))
