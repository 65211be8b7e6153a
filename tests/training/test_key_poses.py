from random import Random

import numpy as np
import pytest
from kinetiq_backend.generator.features import CONTACT_JOINTS, CONTACT_ROLES, decode, encode, joint_positions
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.key_poses.inbetween import take_of
from kinetiq_backend.generator.key_poses.library import actions
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.skeleton import FPS, SKELETON
from kinetiq_backend.training.captions.labels import Label
from kinetiq_backend.training.captions.vocabulary import phrasebook_of
from kinetiq_backend.training.data.augment import mirror
from kinetiq_backend.training.data.examples import draw_examples
from kinetiq_backend.training.data.recordings import Recording
from kinetiq_backend.training.data.windows import windows_of
from kinetiq_backend.training.key_poses import takes

from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions

AT = SKELETON.roles
ACTIONS = {action.name: action for action in actions()}


def take(name, seed=0, way=0):
    return take_of(ACTIONS[name], ACTIONS[name].ways[way], np.random.default_rng(seed))


@pytest.mark.parametrize("name", [name for name, action in ACTIONS.items() if action.ways])
def test_every_action_stays_above_the_floor_fits_a_window_and_keeps_planted_feet_still(name):
    for way in range(len(ACTIONS[name].ways)):
        clip, frames = take(name, way=way)
        joints = world_positions(clip)
        assert joints[..., 1].min() > -0.05
        assert frames.stop < clip.frames
        planted = np.column_stack([clip.contacts[role] for role in CONTACT_ROLES])
        speeds = FPS * length(np.diff(joints[:, CONTACT_JOINTS], axis=0))
        assert (speeds * (planted[1:] & planted[:-1])).mean() < 0.02


def test_a_hand_that_leans_on_a_table_stays_there_while_the_body_sways():
    clip, frames = take("lean_table")
    joints = world_positions(clip)[frames.stop + 10 :]
    np.testing.assert_allclose(joints[-1, AT["rightHand"]], (-0.32, 0.82, 0.3), atol=0.08)
    assert np.ptp(joints[:, AT["rightHand"]], axis=0).max() < np.ptp(joints[:, AT["head"]], axis=0).max()


def test_the_dead_lie_still_and_no_two_deaths_are_alike():
    deaths = [world_positions(take("die", seed, seed % 2)[0]) for seed in range(4)]
    assert all(np.ptp(each[-40:], axis=0).max() < 0.002 and each[-1, AT["head"], 1] < 0.25 for each in deaths)
    assert min(length(deaths[a] - deaths[b]).mean() for a in range(4) for b in range(a)) > 0.03


def test_a_ladder_is_climbed_from_the_floor_and_a_landing_ends_on_it():
    climbing, landing = (world_positions(take(name)[0])[..., 1].min(axis=1) for name in ("ladder", "land"))
    assert climbing[0] < 0.01 < 1.5 < climbing[-1]
    assert landing[0] > 0.25 > 0.01 > landing[-1]


def test_a_left_handed_take_says_so_and_each_window_holds_its_action():
    (clip, frames), random = take("salute"), Random(0)
    recording = Recording(encode(clip), takes.label_of(ACTIONS["salute"]), "salute", action=frames)
    both = [recording, mirror(recording)]
    examples = draw_examples(both, [windows_of(each, 192, random) for each in both], 200, phrasebook_of([]), random)
    assert {each.recording for each in examples} == {0, 1}
    for each in examples:
        assert ("left" in each.caption) == (each.recording == 1)
        assert each.start <= frames.start < frames.stop <= each.start + each.frames


def test_an_upper_body_is_laid_over_a_captured_gait_whose_legs_stay(monkeypatch):
    (generated,) = Generator().generate(Request((Segment("a person walks forward", 160),), steps=4))
    walk = Recording(encode(generated), Label(plain=True), "walk")
    monkeypatch.setattr(takes, "actions", lambda: [ACTIONS["hands_on_head"]])
    laid = next(each for each in takes.posed_recordings([], [walk], 0) if each.label.says[0].startswith("{walks"))
    joints = joint_positions(laid.features)
    assert joints[:, [AT["leftHand"], AT["rightHand"]], 1].min() > 1.5
    feet = [np.sort(each[:, CONTACT_JOINTS, 1], axis=1) for each in (joints, joint_positions(walk.features))]
    np.testing.assert_allclose(*feet, atol=0.002)


def test_a_gesture_is_also_made_over_captured_standing_whose_legs_stay(monkeypatch):
    standing = Recording(encode(take("arms_still")[0]), Label(plain=True), "idle")
    monkeypatch.setattr(takes, "actions", lambda: [ACTIONS["right arm up"]])
    monkeypatch.setattr(takes, "IDLE_SHARE", 1)
    feet = np.abs(joint_positions(standing.features)[:, CONTACT_JOINTS, 0]).sum(axis=1)
    for each in takes.posed_recordings([], [standing], 0):
        joints = world_positions(decode(each.features))
        assert joints[-1, AT["rightHand"], 1] > 1.8 > 1.1 > joints[-1, AT["leftHand"], 1]
        np.testing.assert_allclose(np.abs(joints[:, CONTACT_JOINTS, 0]).sum(axis=1), feet, atol=0.03)


@pytest.mark.parametrize("name", ["arms_folded", "draw_sword", "formal_bow", "both arms across"])
def test_an_arm_that_reaches_across_stays_out_of_the_trunk(name):
    joints = world_positions(take(name)[0])
    spine = np.linspace(joints[:, AT["hips"]], joints[:, AT["neck"]], 12)
    for role in ("leftLowerArm", "rightLowerArm", "leftHand", "rightHand"):
        assert length(spine - joints[:, AT[role]]).min() > 0.1
