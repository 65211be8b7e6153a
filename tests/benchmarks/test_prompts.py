from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend.generator.skeleton import FPS, SKELETON

from benchmarks.prompts import actions
from benchmarks.prompts.motion import OTHER_SIDE, REFLECTION, Motion, swings
from benchmarks.prompts.sets.short import CASES
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, LEFT, UP
from kinetiq_blender.motion.clip import Clip

TIME = np.arange(4 * FPS) / FPS
RAMP = TIME / TIME[-1]
PULSE = np.exp(-(((TIME - 2) / 0.2) ** 2))
CYCLE = np.sin(2 * np.pi * TIME)


def figure(velocity=(0, 0, 0), **turns):
    """A figure with hanging arms, and joints turned by (axis, degrees)."""
    rotations = quat.identity(len(TIME), len(SKELETON))
    for role, (axis, degrees) in ({"leftUpperArm": (FORWARD, -80), "rightUpperArm": (FORWARD, 80)} | turns).items():
        rotations[:, SKELETON.roles[role]] = quat.from_axis_angle(axis, np.radians(degrees))
    return Clip(SKELETON, FPS, rotations, SKELETON.rest[0] + TIME[:, None] * velocity)


def walking(speed):
    return figure((0, 0, speed), leftUpperLeg=(LEFT, 20 * CYCLE), rightUpperLeg=(LEFT, -20 * CYCLE))


def mirror(clip):
    return replace(clip, rotations=clip.rotations[:, OTHER_SIDE] * (1, -1, -1, 1), root=clip.root * REFLECTION)


def passes(case, clip):
    return not case.faults(Motion.of(clip))


def kinds_passed(clip):
    return {case.name for case in CASES if passes(case, clip)}


def test_the_set_is_wide_and_has_no_repeats():
    assert len({case.prompt for case in CASES}) == len(CASES) >= 60
    assert len({case.name for case in CASES}) >= 30
    assert all(2 <= case.seconds <= 6 for case in CASES)


def test_standing_still_passes_only_as_idle():
    assert kinds_passed(figure()) == {"idle"}


def test_gliding_without_steps_passes_nothing():
    assert not kinds_passed(figure((0, 0, 1.2)))


def test_a_walk_is_told_by_its_direction():
    assert kinds_passed(walking(1.2)) == {"walk"}
    assert kinds_passed(walking(-1.2)) == {"walk backwards"}


@pytest.mark.parametrize(
    ("kind", "on_the_left"),
    [
        ("turn", figure(hips=(UP, 90 * RAMP))),
        ("kick", figure(leftUpperLeg=(LEFT, -80 * PULSE))),
        ("raise arms", figure(leftUpperArm=(FORWARD, -80 + 160 * RAMP))),
        ("wave", figure(leftUpperArm=(FORWARD, 0), leftLowerArm=(FORWARD, 90 + 25 * CYCLE))),
        ("sidestep", figure((0.5, 0, 0), leftUpperLeg=(FORWARD, 10 + 10 * CYCLE))),
    ],
)
def test_a_mirror_image_swaps_left_and_right(kind, on_the_left):
    left, right = (next(c for c in CASES if c.name == kind and side in c.prompt) for side in ("left", "right"))
    assert passes(left, on_the_left) and not passes(right, on_the_left)
    assert passes(right, mirror(on_the_left)) and not passes(left, mirror(on_the_left))


def test_order_in_time_matters():
    knees = {f"{side}LowerLeg": (LEFT, 90 * RAMP) for side in ("left", "right")}
    thighs = {f"{side}UpperLeg": (LEFT, -90 * RAMP) for side in ("left", "right")}
    clip = figure((0, -0.1, -0.1), **knees, **thighs)
    assert kinds_passed(clip) == {"sit down"}
    assert kinds_passed(replace(clip, rotations=clip.rotations[::-1], root=clip.root[::-1])) == {"stand up"}


def test_a_fault_names_its_measure():
    assert actions.FAST_WALK(Motion.of(walking(1.0))) == ["cruise_mps is 1.00, under 1.35"]


def test_swings_ignore_jitter():
    assert swings(np.array([0, 0.1, 0, 1, 0.9, 1, 0, 0.1]), 0.5) == 2


def test_another_frame_rate_is_refused():
    with pytest.raises(ValueError, match="30 fps"):
        passes(CASES[0], replace(figure(), fps=24))
