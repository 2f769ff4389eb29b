"""The metrics that need no judge, scored again with today's contracts and scorers."""

from dataclasses import replace

from gatekeeper.analysis.contracts_held import ContractsHeld
from gatekeeper.analysis.diagnose.diagnosis import Diagnosis
from gatekeeper.analysis.diagnose.overlap import CaseOverlap, overlap_of
from gatekeeper.analysis.diagnose.report import ContractCount
from gatekeeper.analysis.diagnose.runs import ReportedScores, StoredRun
from gatekeeper.analysis.diagnose.split import Samples, Scores, Split, Values, amount
from gatekeeper.config.kinds import ComputedCriterion, Criterion
from gatekeeper.domain.rows import Case
from gatekeeper.engine.scorer import Scorer
from gatekeeper.project import Project


def diagnose_computed(
    project: Project, criterion: ComputedCriterion, old: StoredRun, new: StoredRun, alpha: float
) -> Diagnosis:
    overlap = overlap_of(old, new, criterion)
    scores = _score(project, criterion, overlap, old, new)
    if (len(scores.old), len(scores.new)) != (len(overlap.old), len(overlap.new)):
        # The criterion does not apply to the other cases.
        applied = [
            {key: pairs[key] for key in values}
            for pairs, values in ((overlap.old, scores.old), (overlap.new, scores.new))
        ]
        overlap = CaseOverlap(applied[0], applied[1], overlap.masked)
        scores.between = {key: scores.between.get(key) for key in overlap.common}
    reported = old.reported(criterion.name), new.reported(criterion.name)
    if criterion.type == "score":
        reported = reported[0] or _as_reported(scores.old), reported[1] or _as_reported(scores.new)
        # These scores come from outside. A new score for the same text is the scorer's doing, not the product's.
        for key in overlap.common - overlap.changed:
            if any(answer.output for answer in overlap.old[key].candidate):
                scores.between[key] = scores.new[key]
                scores.old[key] = scores.old[key] if key in overlap.edited else scores.new[key]
    diagnosis = _diagnosis(criterion, overlap, reported, scores, alpha)
    judge = diagnosis.split.parts["judge"]
    if criterion.type == "score" and overlap.changed and judge.measured and amount(judge, alpha).confirmed:
        diagnosis.distrust = "Have one scorer score both runs' answers, since the same answers got other scores."
    return diagnosis


def diagnose_contracts(
    project: Project, old: StoredRun, new: StoredRun, overlap: CaseOverlap, alpha: float
) -> tuple[Diagnosis | None, list[ContractCount], set[str]]:
    """Also gives the cases where either run's answer is an error or breaks a contract."""
    errors = [{k for k, p in s.pairs.items() if any(a.error is not None for a in p.candidate)} for s in (old, new)]
    counts = [ContractCount("(an error in place of an answer)", *map(len, errors))] if any(errors) else []
    broken = errors[0] | errors[1]
    if not project.gate.contracts:
        return None, counts, broken
    overlap = replace(overlap)
    held = Scores(dict.fromkeys(overlap.old, 1.0), dict.fromkeys(overlap.common, 1.0), dict.fromkeys(overlap.new, 1.0))
    for contract in project.gate.contracts:
        scores = _score(project, ContractsHeld(name=contract.name, contracts=[contract]), overlap, old, new)
        failed = []
        for into, values in ((held.old, scores.old), (held.new, scores.new), (held.between, scores.between)):
            into |= {key: None for key, value in values.items() if value is None}
            failed.append({key for key, value in values.items() if value is not None and value < 1})
            into |= dict.fromkeys(failed[-1], 0.0)
        counts.append(ContractCount(contract.name, len(failed[0]), len(failed[1])))
        broken |= failed[0] | failed[1]
    return _diagnosis(None, overlap, (_held(old), _held(new)), held, alpha), counts, broken


def _diagnosis(
    criterion: ComputedCriterion | None,
    overlap: CaseOverlap,
    reported: tuple[ReportedScores | None, ReportedScores | None],
    scores: Scores,
    alpha: float,
) -> Diagnosis:
    # A scorer can read more than the text and the reference: a locale, a segment, a latency.
    overlap.edited |= {key for key in overlap.common if scores.old[key] != scores.between[key]} - overlap.masked
    overlap.changed |= {key for key in overlap.common if scores.between[key] != scores.new[key]}
    diagnosis = Diagnosis(criterion, Split(overlap, reported, scores, Samples.of(overlap, reported, None)), alpha)
    moved = any(move for moves in diagnosis.split.rejudged for move in moves.values())
    diagnosis.judge_changes = ["other scores for the same answers"] if moved else []
    return diagnosis


def _score(project: Project, criterion: Criterion, overlap: CaseOverlap, old: StoredRun, new: StoredRun) -> Scores:
    def differs(before: Case, after: Case) -> bool:
        return (before.expected, before.segments, before.metadata) != (after.expected, after.segments, after.metadata)

    moved = {key for key, then, now in overlap.common_pairs if differs(then.case, now.case)}
    of_old = Scorer(project, criterion, old.run)
    before = of_old.candidate_scores(overlap.old.values())
    between = {key: score for key, score in before.items() if key in overlap.common and key not in moved}
    between |= of_old.candidate_scores(map(overlap.between, moved - overlap.masked - of_old.masked))
    between |= {
        key: None if key in overlap.edited else before.get(key) for key in moved & (overlap.masked | of_old.masked)
    }
    return Scores(before, between, Scorer(project, criterion, new.run).candidate_scores(overlap.new.values()))


def _held(stored: StoredRun) -> ReportedScores | None:
    if not stored.record.contracts:
        return None
    failed = {failure.case_id for contract in stored.record.failed_checks for failure in contract.failures}
    return ReportedScores({key: float(key not in failed) for key in stored.pairs})


def _as_reported(values: Values) -> ReportedScores | None:
    known = {key: value for key, value in values.items() if value is not None}
    return ReportedScores(known) if known else None
