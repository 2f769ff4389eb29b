"""What `check --dry-run` foretells, and the repeats that would settle a review."""

import pytest
from support.products import product_gate
from support.workspace import answers

from benchmarks.round_errors import POLICY, Setting, outcomes
from gatekeeper.engine.forecast import CriterionPlan, GatePlan, improvements, judge_variance
from gatekeeper.stats.variation import Variation


def dry_run(workspace):
    return workspace.check("--dry-run").json


def test_the_forecast_agrees_with_builds_that_are_played_case_by_case():
    variation = Variation(0.125 * 0.81 + judge_variance(0.9), 0.0195 * 0.81)
    plan = GatePlan(45, (CriterionPlan(45, 45, POLICY.tier("standard"), variation, factor=0.9),), 1, 8, 2)
    played = list(outcomes(Setting("", 45, error=0.05), 0, 300))
    assert plan.chance == pytest.approx(played.count("pass") / 300, abs=0.07)


def test_the_whole_gate_passes_less_often_than_a_criterion_and_the_advice_is_enough(workspace):
    def gate(cases, **keys):
        product_gate(workspace, {"command": "false"}, n=cases)
        workspace.gate(criteria=[{"name": name, "type": "match"} for name in "abcd"], **keys)
        return dry_run(workspace)

    small = gate(50)
    assert small["unchanged_passes"] == pytest.approx(small["criteria"][0]["unchanged_passes"] ** 4)
    assert 100 < small["likely_product_calls"] < small["product_calls"] == 800
    cheapest = small["improvements"][0]
    assert cheapest["remedy"] == "cases"
    enough = gate(cheapest["cases"])
    assert enough["unchanged_passes"] == cheapest["unchanged_passes"] >= 0.9 and not enough["improvements"]
    assert "`budget.calls` is below" in gate(cheapest["cases"], budget={"calls": 200})["notes"][-1]


def test_repeats_that_make_one_score_of_pass_k_are_not_taken_to_average_out(workspace):
    def chance(repeats, **keys):
        product_gate(workspace, {"command": "false"}, n=50, repeats=repeats, max_repeats=repeats)
        workspace.gate(criteria=[{"name": "right", "type": "match", **keys}])
        return dry_run(workspace)["unchanged_passes"]

    assert chance(4, pass_k=4) == chance(1) < chance(4) - 0.2


def test_repeats_are_no_remedy_for_a_product_that_was_seen_to_repeat_itself(workspace):
    workspace.write("app.py", "old = lambda text: text[-1] < '9'\nnew = lambda text: text[-1] > '0'\n")
    workspace.write("cases.jsonl", [{"case_id": i, "input": f"{i}", "reference": "true"} for i in range(60)])
    sides = {"baseline": {"python": "app:old"}, "candidate": {"python": "app:new"}}
    workspace.gate(cases="cases.jsonl", criteria=[{"name": "exact", "type": "match"}], **sides)
    assert workspace.check().verdict == "review"
    estimate = dry_run(workspace)
    assert estimate["criteria"][0]["lasting"] == estimate["criteria"][0]["discordance"] == pytest.approx(0.2)
    assert estimate["product_calls"] == 120 and [each["remedy"] for each in estimate["improvements"]] == ["cases"]


def test_a_poor_judge_is_named_when_a_better_one_is_enough():
    criterion = CriterionPlan(90, 90, POLICY.tier("standard"), Variation(0.4, 0.01), factor=0.6, later_calls=2)
    plan = GatePlan(90, (criterion,), 1, 8, 2)
    assert plan.chance < 0.9 and improvements(plan)[0].remedy == "judge"


def test_a_review_of_stored_answers_names_the_repeats_that_would_settle_it(workspace):
    def stored(wrong_by_repeat):
        return [
            row | {"repeat": repeat, "scores": {"quality": int(i not in wrong)}}
            for repeat, wrong in enumerate(wrong_by_repeat)
            for i, row in enumerate(answers("any", [True] * 80))
        ]

    workspace.gate(criteria=[{"name": "quality", "type": "score"}])
    workspace.sides(stored([range(12)]), stored([range(12, 24)]))
    assert workspace.check().criterion["repeats_needed"] == 2
    assert "2 repeats of each side would probably settle it" in " ".join(workspace.run("check").out.split())
    workspace.sides(stored([range(12), range(24, 36)]), stored([range(12, 24), range(36, 48)]))
    assert workspace.check().verdict == "pass"
    workspace.sides(stored([range(12)] * 2), stored([range(12, 24)] * 2))
    assert (workspace.check().verdict, workspace.check().criterion["repeats_needed"]) == ("review", None)
