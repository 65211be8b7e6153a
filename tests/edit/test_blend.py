from dataclasses import replace

import pytest
from support.rigs import figure, loose_feet
from support.strides import CLEAN_SLIDE_CM_S, slide_cm_s, strides

from benchmarks.editing import peak_ratio
from kinetiq_blender.edit.blend import blend
from kinetiq_blender.edit.settings import BlendSettings
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.placement import place, placement

SLOW = strides(3, cycle_s=1.2, speed=0.5, arms=0.2)
QUICK = place(strides(3, cycle_s=0.9, speed=0.95, arms=0.6), (5, -3, 2.0))


def speed(clip, start, stop):
    return length(clip.root[stop] - clip.root[start]) * clip.fps / (stop - start)


@pytest.mark.parametrize("shape", [lambda rig: rig, loose_feet], ids=["plain", "loose feet"])
def test_the_second_clip_carries_on_from_the_first_gently_and_planted(shape):
    first, second = (transfer(clip, shape(figure())) for clip in (SLOW, QUICK))
    clip, report = blend(first, second)

    untouched = report.overlap[0] - 15
    assert world_positions(clip)[:untouched] == pytest.approx(world_positions(first)[:untouched], abs=1e-5)
    assert placement(clip, -1).heading == pytest.approx(0, abs=0.02) and abs(placement(clip, -1).x) < 0.05
    assert report.acceleration_ratio <= 1.001 and peak_ratio(clip, *report.overlap, first, second) <= 1.001
    assert slide_cm_s(crop(clip, *report.overlap)) < CLEAN_SLIDE_CM_S


def test_planting_takes_out_the_slide_of_clips_out_of_step():
    settings = BlendSettings(seconds=0.8, start=40, match_steps=False)
    loose, planted = (blend(SLOW, QUICK, None, replace(settings, plant_feet=plant))[0] for plant in (False, True))
    assert slide_cm_s(crop(planted, 40, 65)) < slide_cm_s(crop(loose, 40, 65)) / 4


def test_a_level_curve_mixes_the_two_paces():
    clip, report = blend(SLOW, QUICK, None, BlendSettings(seconds=2, curve=(0.5,)))
    assert report.overlap == (0, 60) and clip.frames == 61
    assert 0.6 < speed(clip, 0, 60) < 0.85 and slide_cm_s(clip) < CLEAN_SLIDE_CM_S


def test_a_curve_that_returns_to_zero_goes_back_to_the_first_clip():
    clip, report = blend(SLOW, QUICK, None, BlendSettings(seconds=1, curve=(0, 1, 0), start=15, match_steps=False))
    assert clip.frames == SLOW.frames and report.overlap == (15, 45)
    assert clip.rotations[65:] == pytest.approx(SLOW.rotations[65:], abs=1e-6)
    assert speed(clip, 25, 35) > 0.75


def test_the_second_clip_may_have_another_rate():
    clip = blend(SLOW, strides(3, cycle_s=0.9, speed=0.95, fps=60))[0]
    assert clip.fps == 30 and speed(clip, clip.frames - 28, clip.frames - 1) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seconds": 9}, "only 3.00 s to overlap"),
        ({"seconds": 0}, "above zero"),
        ({"curve": (0, float("nan"))}, "weights from 0 to 1"),
        ({"start": 500}, "outside the first"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(KinetiqError, match=message):
        blend(SLOW, QUICK, None, BlendSettings(**settings))


def test_one_frame_and_another_rig_are_refused():
    with pytest.raises(KinetiqError, match="too little"):
        blend(SLOW, crop(QUICK, 0, 1))
    with pytest.raises(KinetiqError, match="different rigs"):
        blend(SLOW, transfer(QUICK, figure()))
