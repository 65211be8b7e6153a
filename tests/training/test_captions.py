from dataclasses import replace
from random import Random

import numpy as np
import pytest
from kinetiq_backend.generator.features import decode, encode
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.training.captions.body import Body
from kinetiq_backend.training.captions.describe import Clause, describe
from kinetiq_backend.training.captions.events import find_events
from kinetiq_backend.training.captions.labels import Label, all_phrases, label_of
from kinetiq_backend.training.captions.wording import Writer, gerund, mirror_text, stem, wordings
from kinetiq_backend.training.data.augment import mirror, variations
from kinetiq_backend.training.data.corpus import read_index
from kinetiq_backend.training.data.recordings import Recording, read_recordings
from kinetiq_backend.training.data.windows import windows_of
from support.files import stepping

from kinetiq_blender.edit.mirror import mirror as mirror_clip
from kinetiq_blender.motion.kinematics import world_positions


def told(recording):
    body = Body(recording.features, recording.keywords)
    return describe(body, find_events(body), 0, len(recording.features))


@pytest.fixture
def recorded(shared):
    entries = {entry.id: entry for entry in read_index(shared / "corpus")}
    return lambda name: read_recordings(shared / "corpus", [entries[name]])[0]


@pytest.mark.parametrize(
    ("velocity", "kind", "side"),
    [
        ((0, 1.2), "walk_forward", ""),
        ((0, -0.9), "walk_backward", ""),
        ((0.7, 0), "walk_side", "left"),
        ((0, 3), "run_forward", ""),
    ],
)
def test_a_gait_is_named_by_its_speed_and_direction(velocity, kind, side):
    features = encode(stepping(SKELETON, 90))
    features[:, :3] = (*velocity, 0)
    recording = Recording(features, Label(), "")
    assert told(recording) == (Clause(kind, side),)
    assert told(mirror(recording)) == (Clause(kind, mirror_text(side)),)


def test_mirrored_features_are_those_of_the_mirrored_clip():
    clip = stepping(SKELETON, 60)
    mirrored = mirror(Recording(encode(clip), Label(says=("turns left",)), ""))
    np.testing.assert_allclose(
        world_positions(decode(mirrored.features)), world_positions(mirror_clip(clip)), atol=1e-4
    )
    assert mirrored.label.says == ("turns right",)


def test_mirroring_swaps_only_sides():
    assert mirror_text("steps leftward, bright, clockwise, at right angles") == (
        "steps rightward, bright, counterclockwise, at right angles"
    )


@pytest.mark.parametrize(
    "forms",
    [
        "runs run running",
        "crouches crouch crouching",
        "lies lie lying",
        "waves wave waving",
        "squats squat squatting",
        "carries carry carrying",
        "opens open opening",
        "is be being",
    ],
)
def test_verbs_are_inflected(forms):
    third_person, *others = forms.split()
    assert [stem(third_person), gerund(third_person)] == others


def test_every_wording_fills_its_blanks_and_names_no_wrong_side():
    writer = Writer(all_phrases(), Random(0))
    for kind in wordings()["kinds"]:
        for times in (1, 2, 3) * 20:
            text = writer.from_clauses([Clause(kind, "left", times)], ())
            assert not set(text) & set("{}|")
            assert "right" not in text.split(), text


@pytest.mark.shared
def test_every_corpus_label_has_paraphrases_or_is_known_to_be_empty(shared):
    fallbacks = [
        entry.id
        for entry in read_index(shared / "corpus")
        if entry.captions and label_of(entry) == Label(names=entry.captions)
    ]
    assert not fallbacks


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "kind"),
    [("rocketbox_m_sit_down_chair_01", "sit_down"), ("cmu_16_01", "jump_up"), ("cmu_111_10", "stand_up")],
)
def test_events_are_found_in_real_capture(recorded, name, kind):
    assert told(recorded(name))[0].kind == kind


@pytest.mark.shared
def test_a_window_without_the_action_does_not_get_its_label(recorded):
    recording = recorded("rocketbox_f_sit_down_chair_01")
    windows = windows_of(
        replace(recording, features=np.pad(recording.features, [(0, 200), (0, 0)], "edge")), 90, Random(0)
    )
    labelled = [window for window in windows if window.label.says]
    assert 0 < len(labelled) < len(windows)
    assert all(decode(recording.features).root[window.start, 1] > 0.75 for window in labelled)


@pytest.mark.shared
def test_a_short_run_is_extended_by_its_cycle(recorded):
    short, extended = variations(recorded("cmu_09_01"))
    assert len(short.features) < 50
    assert len(extended.features) >= 192
    assert told(extended)[0].kind.startswith("run_forward")
