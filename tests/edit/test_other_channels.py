"""A channel that a stage does not own goes through unchanged, and moves in time with its frames."""

from dataclasses import replace

import numpy as np
import pytest
from support.files import SMILE, armed, pulse, stepping, with_other_channels
from support.rigs import a_posed, figure, turned

from kinetiq_blender.edit.blend import BlendSettings, blend
from kinetiq_blender.edit.loop import make_loop, measure_loop
from kinetiq_blender.edit.mirror import mirror
from kinetiq_blender.edit.root_motion import in_place
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.curves import source_frames, time_curve
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import resample
from kinetiq_blender.motion.scale import joint_scales, without_scale_offsets
from kinetiq_blender.refine.run import run_passes
from kinetiq_blender.retarget.transfer import transfer

RIG = armed(figure())
WEAPON, JAW, HEAD = RIG.names.index("weapon"), RIG.names.index("jaw"), RIG.roles["head"]
CLIP = with_other_channels(stepping(RIG, 90))


def swing(clip):
    return np.degrees(quat.angle(clip.rotations[:, WEAPON]))


def assert_peaks_on(clip, frame):
    peak = pulse(clip.frames, frame)
    assert clip.curves[SMILE].values == pytest.approx(peak)
    assert joint_scales(clip)[HEAD][:, 0, 0] == pytest.approx(1 + 0.8 * peak)
    moves = without_scale_offsets(clip).translations
    assert moves is None or np.abs(moves[:, JAW]).max() < 1e-6, "only the head's scale moves the jaw"


@pytest.mark.parametrize(
    "stage", [lambda clip: run_passes(clip)[0], in_place, mirror, lambda clip: transfer(clip, RIG)]
)
def test_stages_that_keep_the_timing(stage):
    result = stage(CLIP)
    assert_peaks_on(result, 24)
    assert swing(result) == pytest.approx(swing(CLIP), abs=1e-4)


@pytest.mark.parametrize(("first", "last"), [(10, 70), (3, 34), (17, 49)])
def test_a_loop_moves_them_and_closes_the_weapon_within_its_range(first, last):
    cycle = make_loop(CLIP, loop=measure_loop(CLIP, first, last))
    assert_peaks_on(cycle, 24 - first)
    assert swing(cycle).max() <= 34
    assert swing(cycle)[:-10] == pytest.approx(swing(CLIP)[first : last - 9], abs=1e-4)
    assert abs(cycle.rotations[0, WEAPON] @ cycle.rotations[-1, WEAPON]) == pytest.approx(1)


def test_a_blend_takes_each_clips_own_and_says_where_its_frames_came_from():
    plain = replace(stepping(RIG, 60), curves=time_curve("first", np.arange(60)))
    second = replace(CLIP, curves={**CLIP.curves, **time_curve("second", np.arange(90))})
    result, _ = blend(plain, second, settings=BlendSettings(0.3, start=40, match_steps=False))
    assert_peaks_on(result, 40 + 24)
    frames, weights = source_frames(result.curves)["second"]
    assert frames == pytest.approx(np.arange(result.frames) - 40)
    assert (weights[:41].max(), weights[49:].min()) == (0, 1)


def test_another_rate_keeps_a_weight_within_its_range():
    weights = resample(CLIP, 48).curves[SMILE].values
    assert (weights.min(), weights.argmax()) == (0, 38)
    assert 0.9 < weights.max() <= 1


def test_mirror_gives_a_hands_scale_to_the_other():
    image, left, right = mirror(CLIP), RIG.roles["leftHand"], RIG.roles["rightHand"]
    assert joint_scales(image).keys() == {HEAD, right}
    assert joint_scales(image)[right] == pytest.approx(joint_scales(CLIP)[left], abs=1e-6)
    tips = RIG.roles["leftIndexDistal"], RIG.roles["rightIndexDistal"]
    assert world_positions(image)[:, tips[1]] == pytest.approx(world_positions(CLIP)[:, tips[0]] * (-1, 1, 1))


def test_a_like_rig_in_another_rest_pose_is_stretched_the_same_way():
    target, tip, hand = turned(a_posed(RIG), (0, 1, 0), 2), RIG.roles["leftIndexDistal"], RIG.roles["leftHand"]
    ours, theirs = (world_positions(clip) for clip in (transfer(CLIP, target), transfer(CLIP, RIG)))
    reach = [np.linalg.norm(each[:, tip] - each[:, hand], axis=1) for each in (ours, theirs)]
    assert reach[0] == pytest.approx(2 * reach[1], rel=1e-3)
    assert np.ptp(reach[1]) > 0.05


def test_an_unlike_rig_takes_the_weapon_and_the_smile_but_no_squash():
    names = [name if joint >= WEAPON else f"other {name}" for joint, name in enumerate(RIG.names)]
    result = transfer(CLIP, replace(RIG, names=names))
    assert list(result.curves) == [SMILE]
    assert swing(result) == pytest.approx(swing(CLIP), abs=1e-4)
