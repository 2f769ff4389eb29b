"""The six steps of a check."""

import os
from contextlib import ExitStack
from time import monotonic

from gatekeeper.contracts import check_contracts
from gatekeeper.decision.evidence import CriterionEvidence, Evidence
from gatekeeper.decision.verdict import blocked_by_contracts, decide
from gatekeeper.domain.privacy import HIDDEN, Mask
from gatekeeper.domain.progress import Progress
from gatekeeper.domain.record import Run
from gatekeeper.errors import CannotCheck
from gatekeeper.store.runs import save_run
from gatekeeper.workflows.gather import CheckRequest, Setup, gather, set_up
from gatekeeper.workflows.recording import complete_run
from gatekeeper.workflows.scoring import score_computed
from gatekeeper.workflows.suite import Suite

__all__ = ["CheckRequest", "free_evidence", "run_check"]


def run_check(request: CheckRequest, progress: Progress) -> Run:
    """Gives the run as it was stored."""
    started, setup = monotonic(), set_up(request)
    project = setup.project
    if request.anchors_only and not project.gate.judged:
        raise CannotCheck("--anchors-only checks the judge, but no criterion of this gate uses one.")
    with ExitStack() as until_stored:
        suite = Suite([]) if request.anchors_only else gather(setup, request, progress, until_stored)

        # Step 1, and the scores that cost nothing.
        evidence = free_evidence(setup, suite, request)

        # Steps 2 and 3 examine the judge, and then it scores the cases.
        judging = None
        if project.gate.judged and not blocked_by_contracts(evidence):
            from gatekeeper.workflows.judging import judge_criteria

            judging = judge_criteria(project, suite, evidence.criteria, request, progress)

        # Steps 4 to 6 compare the sides, look at the segments, and ask whether that is enough.
        record = decide(evidence)

        if judging:
            record.judge, record.notes = judging.use, record.notes + judging.notes
        run = complete_run(record, setup, suite, evidence, judging.judgements if judging else [])
        record.gate_file, record.seconds = os.path.relpath(request.gate_file), round(monotonic() - started, 3)
        run = save_run(project.home, run, project.gate.privacy)
    if judging:
        from gatekeeper.store.history import append_history

        append_history(project.home, run.record)
    return run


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
