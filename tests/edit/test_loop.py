from dataclasses import replace

import numpy as np
import pytest
from support.rigs import SHAPES, figure
from support.strides import CLEAN_SLIDE_CM_S, slide_cm_s, strides

from benchmarks.editing import peak_ratio, repeat
from kinetiq_blender.edit.loop import find_loop, make_loop, measure_loop
from kinetiq_blender.edit.root_motion import in_place
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import crop, sample
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.placement import placement

# A slight veer, and arms that swing ever wider, so that no two frames are alike.
UNEVEN = strides(turn_rate=0.08, arms=np.linspace(0.2, 0.7, 121))


def seam_gap(cycle):
    first, last = world_positions(cycle)[[0, -1]]
    return np.ptp(last - first, axis=0).max()


@pytest.mark.parametrize("fps", [24, 60, 480])
def test_the_best_loop_is_a_whole_number_of_strides(fps):
    loop = find_loop(strides(fps=fps))
    cycles = (loop.last - loop.first) / fps / 1.1
    assert cycles == pytest.approx(round(cycles), abs=0.02) and loop.seam_m < 0.01


def test_half_a_stride_has_a_large_seam():
    assert measure_loop(strides(), 0, 16).seam_m > 0.1


def test_a_pause_does_not_beat_a_stride():
    waiting = sample(UNEVEN, np.maximum(np.arange(-60.0, UNEVEN.frames), 0))
    assert find_loop(waiting).first >= 59


@pytest.mark.parametrize("shape", ["T-pose", "loose feet", "facing away, in centimetres"])
def test_a_loop_is_seamless_straight_and_planted(shape):
    rig = SHAPES[shape](figure())
    clip, unit = transfer(UNEVEN, rig), 100 if "centimetres" in shape else 1
    cycle = make_loop(clip)
    steps, repeated = cycle.frames - 1, repeat(cycle, 3)

    assert cycle.loop == (0, steps) and seam_gap(cycle) < 1e-4 * unit
    assert placement(cycle)[:2] == pytest.approx(placement(clip)[:2])
    assert peak_ratio(repeated, steps - 1, steps + 1, clip) <= 1
    assert slide_cm_s(repeated) < CLEAN_SLIDE_CM_S * unit


def test_planting_takes_out_the_slide_of_a_bad_seam():
    loop = measure_loop(UNEVEN, 10, 46)
    loose, planted = (repeat(make_loop(UNEVEN, None, loop, plant), 3) for plant in (False, True))
    assert slide_cm_s(planted) < CLEAN_SLIDE_CM_S < slide_cm_s(loose)


def test_a_walk_in_a_circle_keeps_its_turn():
    circling = strides(turn_rate=0.9)
    cycle = make_loop(circling, loop=measure_loop(circling, 5, 71))
    assert placement(cycle, -1).heading - placement(cycle).heading == pytest.approx(0.9 * 2.2, abs=0.02)
    assert slide_cm_s(repeat(cycle, 2)) < CLEAN_SLIDE_CM_S


def test_a_walk_made_in_place_stays_in_place():
    cycle = make_loop(in_place(strides()))
    assert np.abs(cycle.root[-1] - cycle.root[0]).max() < 0.01 and seam_gap(cycle) < 1e-4


def test_a_held_pose_loops():
    held = replace(sample(UNEVEN, np.zeros(30)), contacts={})
    assert np.ptp(world_positions(make_loop(held)), axis=0).max() < 1e-6


def test_too_few_frames_are_refused():
    with pytest.raises(KinetiqError, match="too few for a loop"):
        find_loop(crop(UNEVEN, 0, 1))
    with pytest.raises(KinetiqError, match="Choose another range"):
        measure_loop(UNEVEN, 100, 500)
