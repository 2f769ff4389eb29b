"""The one scorer of a criterion, for a check and for every command that reads a stored run."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from typing import Any

from gatekeeper.config.kinds import ComputedCriterion, Criterion, Measure
from gatekeeper.domain.record import Record, Run
from gatekeeper.domain.rows import Answer, Case, Missing, Pair, Role
from gatekeeper.domain.scores import ERROR_SCORES, CaseScore, Score, case_score, mean_score, pass_k, pass_k_score
from gatekeeper.engine.rounds import OWN_LEVEL
from gatekeeper.project import Project

MASKED = Missing("the stored text is masked, so it cannot be scored again")
NOT_JUDGED = Missing("no stored check judged it under this rubric")
NOT_REACHED = Missing("the check ended before it was scored")
NOT_SCORED = (MASKED, NOT_JUDGED, NOT_REACHED)
"""These say nothing of the answer, only that nobody scored it."""
DOES_NOT_APPLY = Missing("the criterion applies to some of the case's answers, and not to this one")
"""Never left out, or a candidate could escape a criterion by answering so that it does not apply."""


class Scorer:
    """A computed criterion is applied here. `JudgedScoring` gets a judged one its replies."""

    def __init__(
        self, project: Project, criterion: Criterion, stored: Run | None = None, measure: Measure | None = None
    ) -> None:
        """`stored` is the run that the answers come from. `measure` stands in for the criterion's own."""
        self.criterion, self._project, self._stored = criterion, project, stored
        if measure is None and isinstance(criterion, ComputedCriterion):
            measure = criterion.prepare(project.folder, project.gate.locale)
        self._measure = measure
        self.masked = masked_cases(stored, criterion.reads) if stored else set()
        """The cases that keep the score that the stored check gave, or have none."""

    def score_pair(self, pair: Pair, comparison: str | None = None) -> CaseScore | None:
        """Of a computed criterion, or of a masked case. None when the criterion does not apply to the case."""
        case = pair.case
        if not self.criterion.applies_to(case):
            return None
        if case.case_id in self.masked:
            kept = self._stored_scores.get(case.case_id) if comparison in (None, OWN_LEVEL) else None
            return kept or case_score(case.case_id, [MASKED], [MASKED])
        baseline, candidate = (
            self._measured(case, pair.baseline, "baseline"),
            self._measured(case, pair.candidate, "candidate"),
        )
        if candidate[0] is DOES_NOT_APPLY and set(baseline + candidate) == {DOES_NOT_APPLY}:
            return None
        if self.criterion.pass_k:
            score = pass_k_score(case.case_id, baseline, candidate, self.criterion.pass_k)
        else:
            score = case_score(case.case_id, baseline, candidate)
        if len(candidate) > 1 and len(set(candidate)) > 1:
            score.worst_repeat = candidate.index(min(candidate, key=lambda s: -1 if isinstance(s, Missing) else s))
        return score

    def score_side(self, case: Case, answers: list[Answer], role: Role, stored_as: Role = "candidate") -> list[Score]:
        """One for each repeat, or one for them all: `pass_k`, or the stored check's. None where it does not apply.

        `role` is the part that the answers have now, and `stored_as` the one that they had in the stored check.
        """
        if not self.criterion.applies_to(case):
            return []
        if self._measure and case.case_id not in self.masked:
            scores = self._measured(case, answers, role)
            if scores[0] is DOES_NOT_APPLY and set(scores) == {DOES_NOT_APPLY}:
                return []
            return [pass_k(scores, self.criterion.pass_k)] if self.criterion.pass_k else scores
        if not self.criterion.compares_sides and all(answer.error is not None for answer in answers):
            return [ERROR_SCORES[role]]
        if stored := self._stored_scores.get(case.case_id):
            score = stored.known(stored_as)
            return [Missing(stored.missing or "there is no score") if score is None else score]
        if self._measure:
            return [MASKED]
        return [NOT_REACHED if self._stored_alike else NOT_JUDGED]

    def candidate_scores(self, pairs: Iterable[Pair]) -> dict[str, float | None]:
        """By case, averaged over repeats. None is a missing score."""
        found: dict[str, float | None] = {}
        for pair in pairs:
            if scores := self.score_side(pair.case, pair.candidate, "candidate"):
                mean = mean_score(scores)
                found[pair.case.case_id] = None if isinstance(mean, Missing) else mean
        return found

    def _measured(self, case: Case, answers: list[Answer], role: Role) -> list[Score]:
        assert self._measure
        scores = []
        for answer in answers:
            is_measured = answer.error is None or self.criterion.measures_errors
            score = self._measure(case, answer) if is_measured else ERROR_SCORES[role]
            scores.append(DOES_NOT_APPLY if score is None else score)
        return scores

    @cached_property
    def _stored_alike(self) -> bool:
        # A record does not say what a metric's code was then.
        has_code = self._measure is not None and bool(self.criterion.files(self._project.folder))
        return (
            self._stored is not None
            and not has_code
            and same_criterion(self._project, self.criterion, self._stored.record)
        )

    @cached_property
    def _stored_scores(self) -> dict[str, CaseScore]:
        scores = self._stored.scores.get(self.criterion.name, []) if self._stored and self._stored_alike else []
        return {score.case_id: score for score in scores}


def masked_cases(run: Run, reads: Callable[[Case, Answer], object]) -> set[str]:
    if not run.may_be_masked:
        return set()
    cases = {case.case_id: case for case in run.cases}
    answers = chain(run.baseline, run.candidate, run.released)
    return {answer.case_id for answer in answers if run.is_masked(reads(cases[answer.case_id], answer))}


def same_criterion(project: Project, criterion: Criterion, record: Record) -> bool:
    """Whether a stored check meant the same by this criterion's name."""
    if not criterion.needs_judge and record.gate.get("locale") != project.gate.locale:
        return False
    entry = next((each for each in record.gate.get("criteria", []) if each.get("name") == criterion.name), None)
    try:
        then = type(criterion).model_validate(entry)
    except ValueError:
        return False
    return meaning(then) in (meaning(criterion), project.mask.deep(meaning(criterion)))


def meaning(criterion: Criterion) -> dict[str, Any]:
    return criterion.model_dump(exclude={"name", "tier", "anchors", "judge", "min", "advisory"})
