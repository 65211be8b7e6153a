"""Contacts through retargeting: a character's own, and those between two."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from support.builds import CLAPPING, ROLES, SLIM, between_hands, broad, gap, gesture, stout, surface_of
from support.rigs import biped, figure, loose_feet, rooted, segmented, turned

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.fitting import fitted_mannequin
from kinetiq_blender.mesh_aware import run
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.actor import Actor, Target
from kinetiq_blender.pipeline.report import assess
from kinetiq_blender.pipeline.run import process, retarget
from kinetiq_blender.pipeline.settings import PipelineSettings, pipeline_settings
from kinetiq_blender.rigs.mapping import map_roles
from kinetiq_blender.rigs.placement import place
from kinetiq_blender.rigs.tree import regrown

CLAP, MIDDLE = gesture(CLAPPING), 22


def on_broad(source_body=SLIM.body, **settings):
    return retarget(CLAP, broad().skeleton, broad().body, pipeline_settings(settings), source_body)


@pytest.mark.parametrize("source_body", [SLIM.body, None], ids=["its own mesh", "no mesh"])
def test_a_clap_meets_on_a_broad_character(source_body):
    clip, report = on_broad(source_body)
    assert between_hands(CLAP, SLIM, MIDDLE) < 0.02
    assert between_hands(clip, broad(), MIDDLE) < 0.02 and between_hands(clip, broad(), 0) > 0.1
    refinement = pickle.loads(pickle.dumps(report))
    assert refinement.before["lost_contacts"].shows and not refinement.after["lost_contacts"].shows


def test_skeleton_only_neither_prepares_nor_reports_the_surface(monkeypatch):
    monkeypatch.setattr(run, "prepare", lambda *_: pytest.fail("the surface was prepared"))
    names = [each.name for each in on_broad(skeleton_only=True)[1].after.artefacts]
    assert "slide" in names and "penetration" not in names


def test_skeleton_only_leaves_the_hands_apart_and_measuring_says_where():
    clip, _ = on_broad(skeleton_only=True)
    (mark,) = assess(clip, broad().body, source=run.Source(CLAP, SLIM.body))["lost_contacts"].marks
    assert set(mark.parts) == {"leftHand", "rightHand"} and mark.first < MIDDLE < mark.last
    assert abs(mark.size_cm - 100 * between_hands(clip, broad(), mark.frame)) < 1.5 < 8 < mark.size_cm
    assert abs(mark.position[0]) < 0.03 and mark.position[2] > 0.3


def test_the_slider_goes_from_the_pose_to_the_contacts():
    plain = between_hands(on_broad(skeleton_only=True)[0], broad(), MIDDLE)
    none, little, full = (between_hands(on_broad(keep_contacts=each)[0], broad(), MIDDLE) for each in (0, 0.17, 1))
    assert none == pytest.approx(plain, abs=0.002) and full + 0.01 < little < none - 0.01


def test_a_character_like_the_source_needs_next_to_no_change():
    settings = PipelineSettings(), PipelineSettings(skeleton_only=True)
    aware, plain = (world_positions(retarget(CLAP, SLIM.skeleton, SLIM.body, each, SLIM.body)[0]) for each in settings)
    # The hands overlap in the source, so each gives way a little.
    assert length(aware - plain).mean() < 0.015


def test_a_source_mesh_that_will_not_do_gives_way_to_the_mannequin():
    clip, report = on_broad(replace(SLIM.body, joints=np.zeros_like(SLIM.body.joints)))
    assert between_hands(clip, broad(), MIDDLE) < 0.02
    assert any("read from the mannequin" in note for note in report.notes)


def test_hands_that_meet_a_partners_go_on_meeting():
    reaching = gesture((0.2, 1.3, 0.36), (0.3, 1.1, 0.15))
    fingertips = surface_of(reaching, SLIM, "leftHand")[MIDDLE, :, 2].max()
    sources, couple = (reaching, crop(place(reaching, (0, 2 * fingertips, np.pi)), 0, 40)), (broad(), stout())

    def apart(clips, characters):
        hands = zip(clips, characters, ("leftHand", "rightHand"), strict=True)
        return gap(*(surface_of(clip, character, hand)[MIDDLE] for clip, character, hand in hands))

    def together(settings):
        shot = [Actor(clip, SLIM.body, Target(on.skeleton, on.body)) for clip, on in zip(sources, couple, strict=True)]
        return zip(*process(shot, settings), strict=True)

    clips, reports = together(PipelineSettings())
    assert apart(sources, (SLIM, SLIM)) < 0.02 < apart(next(together(PipelineSettings(skeleton_only=True))), couple)
    assert apart(clips, couple) < 0.02
    assert clips[0].frames == 40 and any("was cut" in note for note in reports[0].notes)


@pytest.mark.parametrize(
    "shape",
    [lambda rig: segmented(loose_feet(rooted(rig))), lambda rig: turned(biped(rig), (0, 2.0, 0), 30)],
    ids=["twist bones and loose feet", "a giant biped, facing away"],
)
def test_a_clap_meets_on_any_rig(shape):
    wide = figure()
    wide = replace(wide, rest=wide.rest + (np.abs(wide.rest[:, :1]) > 0.15) * np.sign(wide.rest) * (0.07, 0, 0))
    skeleton = map_roles(shape(wide))
    character = Character(skeleton, fitted_mannequin(skeleton))
    size = np.ptp(character.body.vertices[:, 1]) / 1.7
    plain, aware = (
        retarget(CLAP, skeleton, character.body, PipelineSettings(skeleton_only=each), SLIM.body)[0]
        for each in (True, False)
    )
    assert between_hands(aware, character, MIDDLE) < 0.02 * size < between_hands(plain, character, MIDDLE)
    feet = [skeleton.roles["leftFoot"], skeleton.roles["rightFoot"]]
    assert length(world_positions(aware) - world_positions(plain))[:, feet].max() < 1e-4 * size


def test_a_character_with_one_arm_is_fitted_all_the_same():
    whole, gone = SLIM.skeleton, SLIM.skeleton.subtree(ROLES["rightShoulder"])
    skeleton, _ = regrown(whole, {joint: parent for joint, parent in enumerate(whole.parents) if joint not in gone})
    _, report = retarget(gesture((0.05, 1.1, 0.05)), skeleton, fitted_mannequin(skeleton), source_body=SLIM.body)
    assert report.before["penetration"].shows and not report.after["penetration"].shows
