from dataclasses import replace

import numpy as np
import pytest
from support.files import stepping
from support.rigs import a_posed, anonymous, figure, fingerless, without
from support.soles import turned
from support.strides import strides

from kinetiq_blender.body.character import Character, bone_tails
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.exporting import export
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, UP, length, unit
from kinetiq_blender.motion.kinematics import Pose, clip_from_world, rest_clip, world_pose, world_positions
from kinetiq_blender.pipeline.run import retarget
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.placement import placement
from kinetiq_blender.rigs.prepare import prepare_source
from kinetiq_blender.rigs.roles import ARM, LEG, SIDES, sided
from kinetiq_blender.rigs.stance import pair

FIGURE = fingerless(figure())
WALK = stepping(FIGURE, frames=31)
RAW = PipelineSettings(raw=True)


def with_bones_along_x(clip, hand_roll=0.0):
    """The same motion from a file in which each bone lies along its own X, so that zero rotations collapse it."""
    skeleton, pose = clip.skeleton, world_pose(clip)
    axes = np.array([skeleton.offsets[children[0]] if children else UP for children in skeleton.children])
    axes[pair(skeleton, "Hand")] = axes[pair(skeleton, "LowerArm")]
    turns, rest = quat.between(axes, LEFT), np.zeros((len(skeleton), 3))
    for hand, x in zip(pair(skeleton, "Hand"), (1, -1), strict=False):
        turns[hand] = quat.multiply(quat.from_axis_angle(LEFT, -x * hand_roll), turns[hand])
    for joint, parent in list(enumerate(skeleton.parents))[1:]:
        rest[joint] = rest[parent] + quat.rotate(turns[parent], skeleton.offsets[joint])
    collapsed = replace(skeleton, rest=rest)
    return clip_from_world(
        collapsed, clip.fps, Pose(quat.multiply(pose.rotations, quat.inverse(turns)), pose.positions)
    )


def bone_errors_deg(clip, source):
    def bones(each):
        positions = world_positions(each)
        limbs = [sided(side, parts) for side in SIDES for parts in (ARM[1:3], LEG[:3:2])]
        return unit(np.diff(positions[:, [[each.skeleton.roles[role] for role in limb] for limb in limbs]], axis=2))

    return np.degrees(length(bones(clip) - bones(source)))


@pytest.mark.parametrize("named", [True, False])
def test_a_collapsed_rest_pose_is_replaced_from_the_motion(named):
    source = with_bones_along_x(WALK)
    if not named:
        source = replace(source, skeleton=replace(source.skeleton, names=anonymous(FIGURE)[0].names, roles={}))
    clip, report = retarget(source, FIGURE, settings=RAW)
    assert "not a standing pose" in report.notes[0]
    assert length(world_positions(clip) - world_positions(WALK)).mean() < 0.03
    assert bone_errors_deg(clip, WALK).max() < 1


@pytest.mark.parametrize(
    ("nod", "left", "right", "hand_roll", "off_hinge"),
    [
        (0.4, 0, 0.5, 0, 0),
        (0.9, -1.3, -0.4, 0, 0),
        (0, 0, 0.3, 0.85, 0),
        (0, 0.4, 0.1, -np.pi / 2, 0),
        (0, 0, 0, 0, 0.5),
    ],
)
def test_a_collapsed_rest_pose_keeps_a_bowed_head_and_bent_wrists(nod, left, right, hand_roll, off_hinge):
    held = turned(turned(WALK, "head", nod * LEFT), "leftHand", 0.5 * UP)
    held = turned(turned(held, "leftLowerArm", left * LEFT / 2), "rightLowerArm", right * LEFT)
    held = turned(held, "leftHand", left * LEFT / 2)
    rotations, elbow = held.rotations.copy(), FIGURE.roles["leftLowerArm"]
    rotations[:, elbow, :3] = quat.rotate(quat.from_axis_angle(LEFT, -off_hinge), rotations[:, elbow, :3])
    held = replace(held, rotations=rotations)
    rest = FIGURE.rest.copy()  # a rig whose arms are exactly level, so that its bones' axes are known
    for side, x in zip(SIDES, (1, -1), strict=True):
        rest[[FIGURE.roles[role] for role in sided(side, ARM[1:])]] = [(x * out, 1.4, 0) for out in (0.2, 0.5, 0.75)]
    held = replace(held, skeleton=replace(FIGURE, rest=rest))
    sources = held, with_bones_along_x(held, hand_roll)
    wanted, got = (world_pose(transfer(prepare_source(each)[0], FIGURE)) for each in sources)
    ends = [FIGURE.roles[role] for role in ("head", "leftHand", "rightHand")]
    assert np.degrees(quat.angle(quat.multiply(quat.inverse(wanted.rotations), got.rotations))[:, ends]).max() < 3


def test_an_end_site_shows_how_an_elbow_with_no_hand_is_bent(tmp_path):
    whole = a_posed(FIGURE)
    handless = without(whole, "Hand")
    tails = bone_tails(Character(handless))
    tails[pair(handless, "LowerArm")] = whole.rest[pair(whole, "Hand")]
    path = tmp_path / "handless.bvh"
    path.write_bytes(export(stepping(handless), Character(handless, tails=tails), "a", ".bvh").data)
    wanted, got = (transfer(prepare_source(each)[0], FIGURE) for each in (stepping(whole), read_motion(path)))
    assert length(world_positions(wanted) - world_positions(got)).max() < 0.002


def test_a_t_pose_on_the_first_frame_is_left_out():
    rest = rest_clip(FIGURE)
    source = replace(
        WALK, rotations=np.vstack([rest.rotations, WALK.rotations]), root=np.vstack([rest.root, WALK.root])
    )
    clip, report = retarget(source, FIGURE, settings=RAW)
    assert clip.frames == WALK.frames and "calibration" in report.notes[0]
    assert length(world_positions(clip) - world_positions(WALK)).max() < 0.03


def test_a_sound_source_is_left_as_it_is():
    clip, notes = prepare_source(WALK)
    assert not notes and np.array_equal(world_positions(clip), world_positions(WALK))


def test_a_clip_recorded_about_its_hips_ends_on_the_floor():
    lowered = replace(
        WALK, skeleton=replace(FIGURE, rest=FIGURE.rest - FIGURE.rest[0]), root=WALK.root - FIGURE.rest[0]
    )
    ankles = [FIGURE.roles["leftFoot"], FIGURE.roles["rightFoot"]]
    heights = [world_positions(clip)[:, ankles, 1].min() for clip in (retarget(lowered, FIGURE, settings=RAW)[0], WALK)]
    assert heights[0] == pytest.approx(heights[1], abs=0.04)


def test_a_source_with_no_legs_is_blamed_rather_than_the_character():
    torso = replace(without(FIGURE, "Leg", "Foot", "Toes"), roles={})
    with pytest.raises(KinetiqError, match=r"source motion.*left upper leg"):
        retarget(rest_clip(torso), FIGURE)


@pytest.mark.shared
def test_the_limbs_of_every_sample_capture_point_the_same_way_on_another_rig(shared):
    for path in sorted(shared.glob("samples/motions/*/*.bvh")):
        source = prepare_source(read_motion(path))[0]
        clip = retarget(source, FIGURE, settings=replace(RAW, start=placement(source)))[0]
        assert np.quantile(bone_errors_deg(clip, source), 0.95) < 2, path.name


def test_a_walk_on_a_high_floor_is_lowered_and_a_flight_is_not():
    walk = strides()
    aloft = replace(walk, root=walk.root + 1.2 * UP)
    assert prepare_source(aloft)[0].root == pytest.approx(walk.root, abs=0.01)
    flight = replace(aloft, rotations=np.zeros_like(walk.rotations) + quat.identity())
    assert prepare_source(flight)[0].root == pytest.approx(flight.root)


def test_a_heel_strike_is_not_taken_for_a_flat_foot():
    walk, foot = strides(), FIGURE.roles["leftFoot"]
    pose = world_pose(walk)
    for frame in np.flatnonzero(pose.positions[:, foot, 1] < FIGURE.rest[foot, 1] + 1e-3)[::4]:
        below, tilt = FIGURE.subtree(foot), quat.from_axis_angle(LEFT, -0.6)
        ankle = pose.positions[frame, foot].copy()
        pose.positions[frame, below] = ankle - 0.02 * UP + quat.rotate(tilt, pose.positions[frame, below] - ankle)
        pose.rotations[frame, below] = quat.multiply(tilt, pose.rotations[frame, below])
    rest = prepare_source(with_bones_along_x(clip_from_world(FIGURE, walk.fps, pose)))[0].skeleton.rest
    toes = FIGURE.roles["leftToes"]
    assert rest[foot, 1] - rest[toes, 1] == pytest.approx(FIGURE.rest[foot, 1] - FIGURE.rest[toes, 1], abs=0.015)


def test_a_motion_that_never_straightens_its_legs_still_shows_how_its_feet_stand():
    turns = np.zeros((5, len(FIGURE), 3))
    for side in SIDES:
        turns[:, [FIGURE.roles[role] for role in sided(side, LEG[:3])], 0] = -0.8, 1.6, -0.8
    crouch = replace(rest_clip(FIGURE, frames=5), rotations=quat.from_rotvec(turns))
    rest = prepare_source(with_bones_along_x(crouch))[0].skeleton.rest
    foot, toes = FIGURE.roles["leftFoot"], FIGURE.roles["leftToes"]
    assert rest[toes] - rest[foot] == pytest.approx(FIGURE.rest[toes] - FIGURE.rest[foot], abs=0.01)


def test_a_twist_that_the_motion_holds_is_not_taken_into_its_standing_pose():
    twisted = turned(strides(2), "spine", 0.8 * UP)
    rest = prepare_source(with_bones_along_x(twisted))[0].skeleton
    for part in ("UpperLeg", "UpperArm"):
        assert unit(rest.rest[rest.roles[f"left{part}"]] - rest.rest[rest.roles[f"right{part}"]]) @ LEFT > 0.99
