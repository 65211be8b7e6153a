import pytest

from kinetiq_blender.plan.suggestions import Suggestion, suggestions_in, without
from kinetiq_blender.plan.types import Unread


@pytest.mark.parametrize("reason", ["unread", "untaught", "unsure"])
def test_words_that_were_not_understood_can_be_left_out(reason):
    assert suggestions_in(Unread("rock 'n' rolls", reason).message) == [Suggestion("without", "rock 'n' rolls")]


def test_a_warning_that_0_1_0_saved_offers_its_nearest_prompts():
    found = suggestions_in("'juggles' is unknown. Nearest: 'a person throws', 'a person claps'.")
    assert [each.words for each in found] == ["a person throws", "a person claps"]


@pytest.mark.parametrize(
    ("prompt", "rest"),
    [
        ("a person walks and flurbs", "a person walks"),
        ("a person walks, then Flurbs and waves.", "a person walks and waves."),
        ("a person flurbs, then waves", "a person waves"),
        ("flurbs and waves", "waves"),
        ("a person flurbs.", ""),
        ("a person outflurbs", "a person outflurbs"),
    ],
)
def test_leaving_words_out_leaves_a_sentence(prompt, rest):
    assert without(prompt, "flurbs") == rest
