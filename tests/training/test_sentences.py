import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from kinetiq_backend.generator.features import encode
from kinetiq_backend.generator.key_poses.inbetween import take_of
from kinetiq_backend.generator.key_poses.library import Action
from kinetiq_backend.training.captions.body import Body
from kinetiq_backend.training.captions.labels import Label
from kinetiq_backend.training.captions.parts import Detail, Parts
from kinetiq_backend.training.captions.sentences import Sentence, read_sentences
from kinetiq_backend.training.data.augment import mirror
from kinetiq_backend.training.data.recordings import Recording
from kinetiq_backend.training.data.windows import windows_of

from kinetiq_blender.errors import KinetiqError


def acted(*keys):
    return encode(take_of(Action("", (), ()), [{"pose": "stand"}, *keys], np.random.default_rng(0))[0])


RAISES_RIGHT = ({"t": 2.0}, {"t": 0.6, "rh": [-0.2, 0.52, 0.1]}, {"t": 0.5}, {"t": 0.6, "pose": "stand"})


def written(folder, *rows, ending="\n", encoding="utf-8"):
    lines = (json.dumps({"id": "a", "start_s": 1, "end_s": 3} | row, ensure_ascii=False) + ending for row in rows)
    (folder / "captions.jsonl").write_bytes("".join(lines).encode(encoding))
    return folder


def test_a_contradicted_side_is_swapped_unless_both_are_named(tmp_path):
    wrong = {"check": "side_contradicted"}
    rows = {"text": "Steps LEFT."}, {"text": "steps left"} | wrong, {"text": "steps left, then right"} | wrong
    sentences = read_sentences(written(tmp_path, *rows, ending="\r\n\r\n", encoding="utf-8-sig"))
    assert sentences == {"a": [Sentence("steps left", 30, 90), Sentence("steps right", 30, 90)]}


@pytest.mark.parametrize("row", [{}, {"text": 3}, {"text": "a", "end_s": "soon"}, {"text": "a", "end_s": float("nan")}])
def test_a_bad_line_names_the_file(tmp_path, row):
    with pytest.raises(KinetiqError, match=r"Line 1 of .*captions\.jsonl"):
        read_sentences(written(tmp_path, row))


def test_a_sentence_is_dropped_from_a_piece_that_lacks_much_of_its_span():
    assert Sentence("a", 30, 130).within(35, 200) == Sentence("a", 0, 95)
    assert Sentence("a", 30, 130).within(60, 200) is None
    assert Sentence("a", 30, 30).within(0, 200) is None


def test_a_sentence_is_cut_to_its_action_and_names_the_hand_that_moves():
    recording = Recording(acted(*RAISES_RIGHT), Label(), "", sentences=(Sentence("lifts the left arm", 0, 200),))
    for each, side in ((recording, "right"), (mirror(recording), "left")):
        (window,) = {window for window in windows_of(each, 192, Random(0)) if window.sentence}
        assert window.sentence == f"lifts the {side} arm"
        raised = np.flatnonzero(Body(each.features, "").heights("Hand").max(axis=0) > 1.1)
        assert raised[0] - 30 < window.start < raised[0] < raised[-1] < window.start + window.frames < raised[-1] + 30


def test_what_a_part_does_is_found_with_its_side_and_whether_it_lasts():
    raising = Recording(acted(*RAISES_RIGHT), Label(), "")
    whole, late = slice(0, 200), slice(100, 200)
    assert Detail("overhead", "right", lasts=False) in Parts(Body(raising.features, "")).details(whole)
    assert Detail("overhead", "left", lasts=False) in Parts(Body(mirror(raising).features, "")).details(whole)
    assert not Parts(Body(raising.features, "")).details(slice(0, 50))
    held = replace(raising, features=acted({"t": 0.5, "lh": [0.65, 0, 0.05], "rh": [-0.65, 0, 0.05], "head": [-50]}))
    assert set(Parts(Body(held.features, "")).details(late)) == {Detail("out_both"), Detail("look_up")}
