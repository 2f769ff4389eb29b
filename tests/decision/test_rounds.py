"""A round that may spend a share of the error rates, what stays open after it, and the released answers."""

import pytest
from support.evidence import Criterion, cases, decide_on, findings, judge

from gatekeeper.decision.verdict import still_open

HALF = {"share": 0.5}
DOUBTED = cases(13, wins=8, ties=79)


@pytest.mark.parametrize(
    "scores",
    [cases(7, wins=5, ties=88), cases(15, wins=5, ties=80), cases(6, language="de") + cases(ties=400)],
    ids=["pass", "block", "segment"],
)
def test_what_is_only_just_settled_stays_open_at_half_the_error_rates(scores):
    whole, half = decide_on(scores), decide_on(Criterion(scores, more=HALF))
    assert whole.verdict != "review" and still_open(whole) == set()
    assert half.verdict == "review" and still_open(half) == {"quality"}


def test_a_segment_s_review_level_is_not_shared():
    scores = cases(4, ties=5, language="de") + cases(ties=400)
    assert [decide_on(each).verdict for each in (scores, Criterion(scores, more=HALF))] == ["review", "review"]


def test_labels_keep_their_level_in_any_round():
    assert decide_on(Criterion(DOUBTED, judge=judge(), labels=[-1] * 8 + [0] * 92, more=HALF)).verdict == "block"


def test_nothing_is_open_that_more_answers_could_not_settle():
    assert still_open(decide_on(DOUBTED, Criterion(cases(30, ties=70), "worse"))) == set()
    assert still_open(decide_on(Criterion(DOUBTED, more={"over_budget": True}))) == set()


@pytest.mark.parametrize(("losses", "found"), [(9, []), (10, [("below_release", "review")])])
def test_only_a_confirmed_drop_of_the_margin_from_the_released_answers_gives_a_review(losses, found):
    assert findings(decide_on(Criterion(cases(ties=100), released=cases(losses, ties=100 - losses)))) == found


def test_an_early_look_needs_more_for_a_block_than_its_share_alone_would_ask():
    def verdict(losses):
        return decide_on(Criterion(cases(losses, wins=5, ties=95 - losses), more={"share": 0.2})).verdict

    # At a fifth of the level, 18 losses would be enough.
    assert (verdict(19), verdict(20)) == ("review", "block")
