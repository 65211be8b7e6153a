"""What restyling keeps and what it carries over, with a model whose change is known: it bows the spine."""

from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend.generator.skeleton import FPS, SKELETON
from support.rigs import a_posed, added, figure, loose_feet, rooted, turned
from support.soles import apart, joint, ramp, shifted
from support.soles import turned as twisted
from support.strides import CLEAN_SLIDE_CM_S, slide_cm_s, strides

from kinetiq_blender.constraints.model_space import ModelSpace
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import LEFT, length
from kinetiq_blender.motion.kinematics import rest_clip, world_pose
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.restyle import prepare_restyling, restyled, shown_to_model
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.styles.styling import NEUTRAL, Styling

RAW = PipelineSettings(raw=True)
STYLING = Styling((("stooped", 1.0),))
BOW = 0.4


def bowing(original, _part):
    return twisted(original, "spine", BOW * LEFT)


def wandering(original, part):
    """Never the same twice, and off the path."""
    angles = 0.2 * (-1) ** part + 0.1 * np.linspace(0, 1, original.frames)
    return shifted(twisted(original, "spine", angles[:, None] * LEFT), ramp(original, (0.5, 0, 0)))


def prepared(clip, styling=STYLING):
    return prepare_restyling(Actor(clip), styling, 0, RAW)


def restyle(clip, change=bowing, settings=RAW):
    restyling = prepared(clip)
    originals = [ModelSpace(part, SKELETON).for_model(FPS).original for part in restyling.parts]
    return restyled(restyling, [change(each, part) for part, each in enumerate(originals)], settings=settings)[0]


def bow_of(result, clip):
    before, after = (world_pose(each).rotations[:, clip.skeleton.roles["head"]] for each in (clip, result))
    return quat.angle(quat.multiply(quat.inverse(before), after))


RIGS = {
    "plain": figure,
    "a-posed giant that faces backwards": lambda: turned(a_posed(figure()), (0, np.pi, 0), scale=3.0),
    "feet under the root": lambda: loose_feet(figure()),
}


@pytest.mark.parametrize(("rig", "fps"), list(zip(RIGS, (30, 24, 60), strict=True)))
def test_only_what_the_model_changes_is_changed(rig, fps):
    clip = transfer(strides(2.5, turn_rate=0.5, fps=fps), RIGS[rig]())
    assert apart(restyle(clip, lambda original, _: original), clip).max() < 1e-6
    result = restyle(clip)
    assert (result.frames, result.fps) == (clip.frames, fps)
    assert bow_of(result, clip) == pytest.approx(BOW, abs=0.03)
    assert length(joint(result, "leftFoot") - joint(clip, "leftFoot")).max() < 0.01


def test_fingers_tails_and_the_root_bone_keep_their_motion():
    rig = added(rooted(figure()), "Tail", "hips", (0, 0.9, -0.3))
    clip = transfer(strides(2.0), rig)
    own = [rig.names.index("Tail"), rig.roles["leftIndexProximal"]]
    rotations = clip.rotations.copy()
    rotations[:, own] = quat.from_axis_angle(LEFT, np.sin(np.arange(clip.frames) / 5))[:, None]
    clip = replace(clip, rotations=rotations)
    result = restyle(clip, wandering)
    assert quat.angle(quat.multiply(quat.inverse(clip.rotations), result.rotations))[:, [0, *own]].max() < 1e-5
    assert np.allclose(result.root, clip.root)


def test_a_long_motion_keeps_its_path_and_has_no_jump_between_its_parts():
    clip = strides(26.0, turn_rate=0.1)
    assert len(prepared(clip).parts) == 3
    result = restyle(clip, wandering)
    assert length(joint(result, "hips") - joint(clip, "hips")).max() < 0.01
    assert np.median(bow_of(result, clip)) > 0.1
    assert length(np.diff(joint(result, "head") - joint(clip, "head"), axis=0)).max() < 0.02


@pytest.mark.parametrize("cycle_s", [0.4, 1.1])
def test_a_cycle_made_in_place_is_shown_walking_and_stays_a_cycle_in_place(cycle_s):
    walk = strides(cycle_s, cycle_s)
    cycle = shifted(walk, -ramp(walk, (0, 0, 0.7 * cycle_s)))
    shown, _ = shown_to_model(cycle)
    assert (shown.root[-1, 2] - shown.root[0, 2]) / shown.seconds == pytest.approx(0.7, abs=0.05)
    result = restyle(cycle, wandering)
    positions = world_pose(result).positions
    assert length(positions[-1] - positions[0]).max() < 1e-3
    assert bow_of(result, cycle).min() > 0.1
    assert length(result.root - cycle.root).max() < 0.01


def test_a_cycle_that_stops_a_frame_short_runs_on_into_its_start():
    cycle = crop(strides(1.1, 1.1), 0, 33)
    bows = bow_of(restyle(cycle, wandering), cycle)
    assert bows[-1] == pytest.approx(bows[0], abs=0.005)


def test_a_climb_is_shown_on_level_ground_and_keeps_its_height():
    walk = strides(6.0)
    climb = shifted(walk, ramp(walk, (0, 2.0, 0)))
    assert np.ptp(shown_to_model(climb)[0].root[:, 1]) < 0.35
    assert np.abs(restyle(climb).root - climb.root).max() < 0.01


def test_a_single_pose_is_restyled():
    pose = crop(strides(1.0), 0, 1)
    assert bow_of(restyle(pose, settings=PipelineSettings()), pose) == pytest.approx([BOW], abs=0.03)


def test_feet_that_the_style_loosens_are_planted_again_on_the_same_path():
    def shuffling(original, _part):
        swing = 0.05 * np.sin(np.arange(original.frames) / 4)[:, None] * LEFT
        return twisted(twisted(original, "leftUpperLeg", swing), "rightUpperLeg", swing)

    clip = strides(3.0)
    assert slide_cm_s(restyle(clip, shuffling)) > 2 * CLEAN_SLIDE_CM_S
    result = restyle(clip, shuffling, PipelineSettings())
    assert slide_cm_s(result) < CLEAN_SLIDE_CM_S
    assert length((result.root - clip.root)[:, ::2]).max() < 0.02


def test_no_style_and_too_long_a_motion_are_refused():
    with pytest.raises(KinetiqError, match="No style is chosen"):
        prepared(strides(1.0), NEUTRAL)
    with pytest.raises(KinetiqError, match="at most 600 s"):
        prepared(rest_clip(figure(), fps=1.0, frames=700), STYLING)
