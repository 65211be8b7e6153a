from dataclasses import replace

import numpy as np
import pytest
from support.rigs import reparented
from support.strides import strides

from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.spans import Span, with_spans
from kinetiq_blender.constraints.types import KeyPoses
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, length
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.run import process
from kinetiq_blender.pipeline.settings import only, pipeline_settings
from kinetiq_blender.plan.types import Step
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.mapping import map_roles
from kinetiq_blender.styles.styling import Styling

WALKS = Step("walks", "walk")
GAZE = pipeline_settings(only(["gaze", "limits"]))


def staring(step=WALKS, **walk):
    """At the floor, 30 degrees down, with a bob of 3."""
    clip = strides(**walk)
    rotations, pitch = clip.rotations.copy(), np.radians(30 + 3 * np.sin(np.arange(clip.frames) / 2.6))
    rotations[:, clip.skeleton.roles["head"]] = quat.from_rotvec(np.outer(pitch, (1, 0, 0)))
    return with_spans(replace(clip, rotations=rotations), [Span(step, 0, clip.frames)])


def angles(clip, role="head"):
    x, y, z = quat.rotate(world_pose(clip).rotations[:, clip.skeleton.roles[role]], FORWARD).T
    return np.degrees([np.unwrap(np.arctan2(x, z)), np.arcsin(y)])


def finished(clip, text="a person walks", **more):
    request = GenerationRequest(clip.skeleton, clip.fps, (Prompt(text, clip.frames),), **more)
    return process([Actor(clip, request=request)], GAZE)[0][0]


@pytest.mark.parametrize("parents", [{}, {"leftShoulder": "neck", "head": "upperChest"}])
def test_a_walker_looks_up_and_keeps_the_bob_and_all_else(parents):
    clip = staring()
    clip = replace(transfer(clip, map_roles(reparented(clip.skeleton, **parents))), curves=clip.curves)
    after = process([Actor(clip, is_generated=True)], GAZE)[0][0]
    pitch = angles(after)[1, 15:-15]
    assert -12 < pitch.mean() < -5 and np.ptp(pitch) == pytest.approx(6, abs=0.7)
    others = [joint for role, joint in clip.skeleton.roles.items() if role != "head"]
    assert length(world_pose(after).positions - world_pose(clip).positions)[:, others].max() < 1e-6


@pytest.mark.parametrize("fps", [24.0, 60.0])
@pytest.mark.parametrize("rate", [-1.0, 1.0])
def test_the_head_leads_a_turn(fps, rate):
    after = finished(staring(turn_rate=rate, fps=fps))
    lead_s = np.median(np.radians(angles(after)[0] - angles(after, "hips")[0])) / rate
    assert 0.15 < lead_s < 0.3


def test_one_who_walks_backwards_does_not_turn_round():
    assert np.abs(angles(finished(staring(speed=-0.6)))[0]).max() < 2


@pytest.mark.parametrize(
    ("step", "more"),
    [
        (Step("walks looking at his feet", "walk"), {}),
        (Step("picks up a box", "pick_up"), {}),
        (Step("ties a knot"), {}),
        (replace(WALKS, pose="look_down"), {}),
        (WALKS, {"text": "a dejected man walks"}),
        (WALKS, {"styling": Styling((("sad", 1.0),))}),
    ],
)
def test_a_lowered_head_that_is_meant_stays(step, more):
    assert angles(finished(staring(step), **more))[1].mean() == pytest.approx(-30, abs=1)


def test_the_head_stays_low_around_key_poses_that_have_it_so():
    clip = staring()
    after = finished(clip, constraints=(KeyPoses.of(clip, [10, 35]),))
    assert angles(after)[1, 10:35].max() < -25 and angles(after)[1, 80:].min() > -15


def test_other_motion_is_changed_only_by_the_pass_alone():
    clip = replace(staring(), curves={})
    kept, alone = (process([Actor(clip)], each)[0][0] for each in (GAZE, pipeline_settings(only(["gaze"]))))
    assert angles(kept)[1].mean() < -29 and angles(alone)[1].mean() > -12
