"""Scoring the criteria that need no judge, and picking the cases that a report shows."""

import heapq
from collections.abc import Mapping

from gatekeeper.contracts import check_contracts
from gatekeeper.criteria.scoring import score_pair
from gatekeeper.decision.evidence import CriterionEvidence, Evidence
from gatekeeper.decision.tally import Tally, thresholds
from gatekeeper.domain.gate import ComputedCriterion
from gatekeeper.domain.judgement import Judged, Question
from gatekeeper.domain.privacy import HIDDEN, Mask
from gatekeeper.domain.record import CaseScore, CaseView
from gatekeeper.domain.rows import Answer, Pair
from gatekeeper.domain.text import as_text, shorten
from gatekeeper.stats.rates import SLACK
from gatekeeper.workflows.gather import CheckRequest, Setup
from gatekeeper.workflows.project import Project
from gatekeeper.workflows.suite import Suite

SHOWN, SHOWN_CHARACTERS = 10, 1500
EXPLAINED = 3
"""A judge that reads logits spends seconds on a reason, so only the first cases get one."""


def free_evidence(setup: Setup, suite: Suite, request: CheckRequest) -> Evidence:
    """All that can be known with no call to the judge."""
    project, gate = setup.project, setup.project.gate
    evidence = Evidence(project.tier(), suite.pairs, approval=request.approval, first=setup.first)
    criteria = gate.judged if request.anchors_only else gate.criteria
    evidence.criteria = [CriterionEvidence(each, project.tier_name(each), project.tier(each)) for each in criteria]
    evidence.anchors_only = request.anchors_only
    if request.anchors_only:
        return evidence
    # Before any contract's own Python runs, which could change the files.
    evidence.changes = setup.trust.changes(suite.cases) if setup.trust else []
    if gate.judged and (project.folder / "reviews").is_dir():
        from gatekeeper.workflows.audit import attach_labels

        attach_labels(project, suite.pairs, evidence.criteria)
    rows = [(pair.case, pair.candidate) for pair in suite.pairs]
    evidence.contracts = check_contracts(gate.contracts, project.folder, rows)
    mask = Mask(gate.privacy)
    for failure in (failure for contract in evidence.contracts for failure in contract.failures):
        failure.reason = HIDDEN if gate.privacy.hide_answers else mask(failure.reason)
    for item in evidence.criteria:
        score_computed(project, suite, item)
    return evidence


def new_tally(
    project: Project, item: CriterionEvidence, pairs: list[Pair], exhaustive: bool, factor: float = 1.0
) -> Tally:
    limits = thresholds(item.tier, len(project.gate.criteria), factor)
    return Tally([pair.case for pair in pairs], item.tier, limits, exhaustive)


def score_computed(
    project: Project, suite: Suite, item: CriterionEvidence, given: Mapping[str, CaseScore] = {}
) -> None:
    """These scores are free, so there is no early stop. The cases in `given` have their scores already."""
    if not isinstance(item.criterion, ComputedCriterion):
        return
    scorer, named = item.criterion.prepare(project.gate.locale), set(item.tier.must_pass)
    item.tally = tally = new_tally(project, item, suite.paired, exhaustive=True)

    def score(pair: Pair) -> CaseScore:
        return given.get(pair.case.case_id) or score_pair(scorer, pair)

    for pair in suite.paired:
        tally.offer(pair.case, score(pair))
    item.required = {pair.case.case_id: score(pair) for pair in suite.pairs if pair.case.case_id in named}


def worst_first(scores: list[CaseScore]) -> list[CaseScore]:
    """Certain losses, then cases with no score, then those where a pairwise judge contradicted itself."""
    troubled = (score for score in scores if score.low < -SLACK or score.missing or score.contradiction)
    return heapq.nsmallest(SHOWN, troubled, key=lambda score: (min(score.high, 0), score.low, score.case_id))


def case_views(
    project: Project, suite: Suite, item: CriterionEvidence, hurt: set[str], judgements: list[Judged]
) -> list[CaseView]:
    """Cases that had to pass come first, then those of the `hurt` segments."""
    scores, pairs = item.tally.scores if item.tally else [], suite.by_id
    required = [score for score in item.required.values() if score.candidate_low < item.full_marks - SLACK]
    in_hurt = [s for s in scores if hurt and any(f"{a}={v}" in hurt for a, v in pairs[s.case_id].case.segments.items())]
    chosen = {score.case_id: score for score in required + worst_first(in_hurt) + worst_first(scores)}
    # The last word on a case is about the candidate, and a verdict against it outranks one for it.
    about = [judged for judged in judgements if judged.criterion == item.criterion.name and judged.key in chosen]
    about.sort(key=lambda judged: (judged.subject != "baseline", judged.judgement.verdict == "fail"))
    last_word = {judged.key: judged for judged in about}
    mask = Mask(project.gate.privacy)

    def show(text: str) -> str:
        # Masking comes first, because a pattern cannot find what the cut has halved.
        return HIDDEN if project.gate.privacy.hide_answers else shorten(mask(text), SHOWN_CHARACTERS)

    def show_answer(answer: Answer) -> str:
        return show(answer.shown if answer.error is None else f"(error) {answer.error}")

    views = []
    for score in list(chosen.values())[:SHOWN]:
        pair, judged = pairs[score.case_id], last_word.get(score.case_id)
        case, answer = pair.case, pair.candidate[judged.repeat % len(pair.candidate) if judged else 0]
        reason = score.missing or (judged and judged.judgement.reason)
        if isinstance(item.criterion, ComputedCriterion) and not reason and answer.error is None:
            reason = item.criterion.explain(case, answer, project.gate.locale)
        view = CaseView(
            case.case_id,
            "missing" if score.missing else "contradiction" if score.contradiction else "regressed",
            show(as_text(case.input)),
            None if case.reference is None else show("\n".join(Question.about(case).references)),
            show_answer(pair.baseline[0]) if pair.baseline else None,
            show_answer(answer),
            score.baseline_low if score.baseline_low == score.baseline_high else None,
            score.candidate_low if score.candidate_low == score.candidate_high else None,
            show(reason) if reason else None,
            case.line,
        )
        view.why = "must_pass" if any(score.case_id == each.case_id for each in required) else view.why
        views.append(view)
    return views
