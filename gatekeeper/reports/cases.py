"""The report of `gatekeeper cases`, and the words for a case's outcome."""

from collections.abc import Collection, Sequence

from gatekeeper.analysis.cases import CaseDetail, Finding, Outcome
from gatekeeper.domain.record import Record
from gatekeeper.reports import document as doc
from gatekeeper.reports.check_criteria import case_card, score_in_words
from gatekeeper.text.strings import count, shorten

STATUSES: dict[Outcome, doc.Status] = {
    "failed": doc.Status("failed", "bad"),
    "worse": doc.Status("worse", "bad"),
    "missing": doc.Status("score missing", "doubt"),
    "better": doc.Status("better", "good"),
    "same": doc.Status("same score", "quiet"),
    "unscored": doc.Status("not scored", "quiet"),
}


def cases_document(record: Record, cases: Sequence[CaseDetail], outcomes: Collection[str]) -> doc.Document:
    some = f"{len(cases):,} of {count(record.n, 'case')}"
    blocks: list[doc.Block] = [doc.Paragraph(f"{some}, with the outcome {' or '.join(outcomes)}.")]
    for case in cases:
        found = "; ".join(change(record, each) for each in case.findings if each.outcome != "same")
        title = (doc.Literally(shorten(case.case_id, 100)), " ", STATUSES[case.outcome], f" {found}".rstrip())
        blocks.append(case_card(title, case.view(), ("Baseline", "Candidate"), "Why"))
    return doc.Document(f"Cases of the check {record.id}", blocks)


def change(record: Record, finding: Finding) -> str:
    """Such as `correct: pass → fail`."""
    if finding.kind == "contract":
        return finding.name
    result = next(each for each in record.criteria if each.name == finding.name)
    return f"{finding.name}: {score_in_words(result, finding.baseline)} → {score_in_words(result, finding.candidate)}"
