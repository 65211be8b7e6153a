"""Hand Pose, and the hands of generated takes."""

from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend.generator.prompt.hand_shapes import ShapeReader
from kinetiq_backend.generator.prompt.text_encoder import TextEncoder
from support.files import stepping
from support.hands import BODY, SKELETON, reach_of
from support.rigs import a_posed, bent, figure, fingerless, reparented, turned, without

from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.spans import Event, Span, with_spans
from kinetiq_blender.constraints.types import KeyPoses
from kinetiq_blender.hands.posing import with_shape
from kinetiq_blender.hands.settings import HandPoseSettings
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import cross, length, unit
from kinetiq_blender.motion.kinematics import rest_clip, world_pose, world_positions
from kinetiq_blender.pipeline.actor import Actor, Target
from kinetiq_blender.pipeline.run import finish, process
from kinetiq_blender.pipeline.settings import PipelineSettings, editing
from kinetiq_blender.plan.hand_shapes import shapes_of
from kinetiq_blender.plan.terms import HAND_SHAPES
from kinetiq_blender.plan.types import Plan, Step

FRAMES, RAW = 120, PipelineSettings(raw=True)
CLOSED, STRAIGHT = 0.7, 0.985


def shaped(skeleton, shape, body=None):
    return with_shape(rest_clip(skeleton), body, shape, ("left", "right"), np.ones(1))


def edited(clip, edit):
    return process([Actor(clip, BODY)], editing(PipelineSettings(), [edit], {}))[0]


def taken(*spans, raised=slice(0), source=None):
    """A take with no fingers whose right arm is raised on some frames, on the mannequin."""
    take = stepping(source or fingerless(SKELETON), FRAMES)
    rotations = take.rotations.copy()
    rotations[:, [take.skeleton.roles[f"{side}LowerArm"] for side in ("left", "right")]] = quat.identity()
    for side, sign in (("left", -1), ("right", 1)):
        rotations[:, take.skeleton.roles[f"{side}UpperArm"]] = quat.from_rotvec(np.array([0, 0, sign * 1.4]))
    rotations[raised, take.skeleton.roles["rightUpperArm"]] = quat.from_rotvec(np.array([0, 0, -1.0]))
    take = with_spans(replace(take, rotations=rotations), spans)
    return process([Actor(take, target=Target(SKELETON, BODY), is_generated=True)], RAW)[0][0]


def test_each_shape_has_the_fingers_that_its_name_says():
    clips = {name: shaped(SKELETON, name, BODY)[0] for name in HAND_SHAPES}
    for side in ("left", "right"):
        index, ring = ({name: reach_of(clip, f, side)[0] for name, clip in clips.items()} for f in ("Index", "Ring"))
        assert {name for name in clips if index[name] > STRAIGHT} == {"point", "flat", "open"}
        assert {name for name in clips if ring[name] < CLOSED} == {"fist", "point", "thumbs_up"}
    thumb = [SKELETON.roles[f"leftThumb{part}"] for part in ("Proximal", "Distal")]
    assert unit(np.diff(world_positions(clips["thumbs_up"])[0, thumb], axis=0))[0, 2] > 0.9


@pytest.mark.parametrize("shape", ["fist", "open", "thumbs_up"])
def test_a_shape_is_the_same_whatever_the_rest_pose_and_the_parents(shape):
    def distances(rig):
        joints = [rig.roles[role] for role in sorted(rig.roles) if role.startswith("left") and "Distal" in role]
        places = world_positions(shaped(rig, shape)[0])[0, joints]
        return length(places[:, None] - places)

    curled = bent(bent(figure(), "leftIndexProximal", (0, 0, -0.9)), "leftIndexIntermediate", (0, 0, -1.2))
    odd = [
        a_posed(curled),
        turned(figure(), (0, 2.5, 0)),
        bent(figure(), "leftHand", (1.5, 0, 0.4)),
        bent(figure(), "leftThumbMetacarpal", (0.5, -0.4, 0)),
        reparented(figure(), leftThumbMetacarpal="leftLowerArm"),
    ]
    for rig in odd:
        assert np.abs(distances(rig) - distances(figure())).max() < 0.008


@pytest.mark.parametrize(
    "lacking",
    [("Little",), ("Ring", "Little"), ("Distal",), ("Index", "Ring", "Little"), ("Index", "Ring", "Li", "Th")],
)
def test_a_hand_with_fewer_bones_closes_towards_its_palm(lacking):
    clip, notes = shaped(without(figure(), *lacking), "fist")
    knuckle, middle = (clip.skeleton.roles[f"rightMiddle{part}"] for part in ("Proximal", "Intermediate"))
    assert unit(np.diff(world_positions(clip)[0, [knuckle, middle]], axis=0))[0, 1] < -0.9
    assert not notes


def test_what_a_hand_cannot_show_is_said():
    clip, notes = shaped(fingerless(figure()), "fist")
    assert "left hand has no finger bones" in notes[0]
    assert not quat.angle(clip.rotations).any()
    assert "no index finger of its own" in shaped(without(figure(), "Index", "Ring", "Little"), "point")[1][0]


def test_hand_pose_changes_one_hands_fingers_in_its_range_and_nothing_else():
    before = shaped(SKELETON, "open")[0].rotations
    before = replace(clip := stepping(frames=60), rotations=quat.multiply(clip.rotations, before))
    after, _ = edited(before, HandPoseSettings(frame_start=15, frame_end=45, shape="fist", hand="left"))
    frames, joints = np.nonzero((after.rotations != before.rotations).any(axis=-1))
    assert (frames.min(), frames.max()) == (15, 45)
    assert set(joints) == set(SKELETON.subtree(SKELETON.roles["leftHand"])[1:])
    assert reach_of(after, "Middle", "left")[25:36].max() < CLOSED


def test_with_no_plan_the_hands_are_relaxed_and_alive():
    clip = taken()
    left, right = (reach_of(clip, "Middle", side) for side in ("left", "right"))
    assert 0.8 < left.min() < left.max() - 0.01 < 1
    assert np.abs(left - right).max() > 0.005
    assert np.abs(np.diff(left)).max() < 0.01


def test_the_hand_that_waves_is_open_and_faces_forward_while_it_is_up():
    clip = taken(Span(Step("waves", "wave"), 0, FRAMES), raised=slice(40, 80))
    assert reach_of(clip, "Ring")[45:75].min() > STRAIGHT
    assert max(reach_of(clip, "Ring")[:25].mean(), reach_of(clip, "Ring", "left").mean()) < 0.95
    pose = world_pose(clip).at(np.array([60]))
    wrist, index, little = (pose.positions[0, SKELETON.roles[f"right{part}"]] for part in _PALM)
    forward = quat.rotate(pose.rotations[0, 0], np.array([0, 0, 1.0]))
    assert unit(cross(index - wrist, little - wrist)) @ forward > 0.85


_PALM = ("Hand", "IndexProximal", "LittleProximal")


def test_a_fist_closes_from_the_little_finger_and_a_correction_overrules_it():
    punch = Step("punches", "punch")
    clip = taken(Span(punch, 40, 80))
    index, little = (reach_of(clip, finger) for finger in ("Index", "Little"))
    assert max(index[50:70].max(), reach_of(clip, "Index", "left")[50:70].max()) < CLOSED
    assert (little < 0.8).argmax() < (index < 0.8).argmax()
    assert np.abs(np.diff(index)).max() < 0.12
    chop = taken(Span(replace(punch, side="right", hand_shape="flat"), 40, 80))
    assert reach_of(chop, "Index")[60] > STRAIGHT > CLOSED > reach_of(chop, "Index", "left")[60]


def test_a_thing_stays_in_the_hand_until_it_is_thrown():
    swing, throw = Step("swings", "swing", side="right"), Step("throws", "throw", side="right")
    spans = Span(swing, 0, 30), Span(Step("walks", "walk"), 30, 70), Span(throw, 70, FRAMES, (Event(90, "right"),))
    ring = reach_of(taken(*spans), "Ring")
    assert ring[:84].max() < 0.8
    assert ring[97] > STRAIGHT


def test_fingers_that_a_take_animates_are_kept():
    take = stepping(frames=FRAMES)
    take = with_spans(
        with_shape(take, None, "point", ["right"], np.ones(FRAMES))[0], [Span(Step("a", "punch"), 0, 120)]
    )
    clip = process([Actor(take, target=Target(SKELETON, BODY), is_generated=True)], RAW)[0][0]
    assert reach_of(clip, "Index").min() > STRAIGHT > CLOSED > reach_of(clip, "Index", "left").max()


def test_words_give_shapes_by_their_meaning():
    wanted = {
        Step("gives two thumbs up", "gesture"): ("thumbs_up", "thumbs_up"),
        Step("pushes the elevator button", "push"): ("point", "relaxed"),
        Step("signs a document", "handle"): ("pinch", ""),
        Step("mops the kitchen", "wipe"): ("grip", "grip"),
        Step("kicks a door", "kick"): ("fist", "fist"),
        Step("walks", "walk", prop="lantern"): ("grip", ""),
        Step("scratches his head", "touch"): ("", ""),
    }
    plan = ShapeReader(TextEncoder(threads=1)).with_shapes(Plan("", tuple(wanted)))
    assert [shapes_of(step) for step in plan.steps] == list(wanted.values())


@pytest.mark.parametrize("kept", ["key poses", "before"])
def test_fingers_that_key_poses_leave_at_rest_or_that_follow_kept_motion_take_their_shape(kept):
    posed = with_shape(stepping(frames=12), None, "point", ["right"], np.ones(12))[0]
    asked = {"before": posed} if kept == "before" else {"constraints": (KeyPoses(np.arange(12) + 20, posed),)}
    request = GenerationRequest(SKELETON, 30, (Prompt("punches", 48),), **asked)
    take = with_spans(stepping(fingerless(SKELETON), 48 + request.lead), [Span(Step("punches", "punch"), 0, 60)])
    clip = finish(request, take, PipelineSettings(skeleton_only=True))[0]
    left = reach_of(clip, "Index", "left")
    assert left[-5:].max() < CLOSED < STRAIGHT < left[slice(12) if kept == "before" else slice(20, 32)].min()
    assert (reach_of(clip, "Index") > STRAIGHT).sum() in (range(12, 17) if kept == "before" else [48])
