"""Every metric for every case of one set of answers. Today's gate scores all sets alike, and no model is called."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from gatekeeper.analysis.compare.judged import first_known, scores_in_check
from gatekeeper.analysis.compare.sources import AnswerSet, CheckedSide
from gatekeeper.analysis.contracts_held import ContractsHeld
from gatekeeper.config.gate import Gate
from gatekeeper.config.kinds import Criterion, Measure
from gatekeeper.criteria.fields.criterion import NO_ROWS, Fields
from gatekeeper.criteria.fields.marks import Marks, Metric, Mode
from gatekeeper.domain.rows import Missing, Role
from gatekeeper.domain.scores import BASELINE_FAILED, Score, mean_score
from gatekeeper.engine.scorer import Scorer, meaning
from gatekeeper.project import Project

_FIELD_METRICS: dict[str, tuple[Metric, Mode]] = {
    "strict accuracy": ("accuracy", "strict"),
    "soft accuracy": ("accuracy", "soft"),
    "every field right": ("all_right", "soft"),
    "row F1 by name": ("name_f1", "soft"),
    "row F1 by whole row": ("row_f1", "soft"),
}


@dataclass(frozen=True)
class Metrics:
    criteria: dict[str, Criterion]
    """What is measured, by the name that the report shows."""
    fields: Fields | None
    """The criterion behind the breakdown by field."""

    @classmethod
    def of(cls, gate: Gate) -> "Metrics":
        widest = min((c for c in gate.criteria if isinstance(c, Fields)), key=lambda c: bool(c.only), default=None)
        usual = {
            name: widest.model_copy(update={"name": name, "metric": metric, "mode": mode})
            for name, (metric, mode) in _FIELD_METRICS.items()
            if widest
        }
        criteria: dict[str, Criterion] = {}
        for criterion in gate.criteria:
            same = next((name for name, other in usual.items() if meaning(other) == meaning(criterion)), None)
            if same:
                del usual[same]
            criteria[f"{criterion.name} ({same})" if same else criterion.name] = criterion
        for criterion in (*usual.values(), *_of_contracts(gate)):
            criteria.setdefault(criterion.name, criterion)
        return cls(criteria, widest)


def _of_contracts(gate: Gate) -> list[ContractsHeld]:
    groups = {
        "contracts held": [] if gate.criteria else gate.contracts,
        "schema-valid": [contract for contract in gate.contracts if contract.type == "json_schema"],
    }
    return [ContractsHeld(name=name, contracts=contracts) for name, contracts in groups.items() if contracts]


@dataclass(eq=False)
class Scored:
    source: AnswerSet
    role: Role
    scores: dict[str, dict[str, Score]] = field(default_factory=dict)
    """By metric and case, averaged over repeats."""
    short: dict[str, dict[str, float]] = field(default_factory=dict)
    """By metric, for cases with repeats: the share of the answers without full marks."""
    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By field and outcome."""
    in_checks: dict[str, dict[CheckedSide, dict[str, list[Score]]]] = field(default_factory=dict)
    """By judged metric, check and case."""

    def add(self, metric: str, case_id: str, scores: list[Score]) -> None:
        """`scores` has one for each repeat."""
        if len(scores) > 1:
            short = [score for score in scores if not isinstance(score, Missing) and score < 1]
            self.short.setdefault(metric, {})[case_id] = len(short) / len(scores)
        if scores:
            self.scores[metric][case_id] = mean_score(scores)


def score_answers(project: Project, metrics: Metrics, source: AnswerSet, role: Role) -> Scored:
    scored, widest = Scored(source, role, {name: {} for name in metrics.criteria}), metrics.fields
    # Marking is the slow part, so one marking of a case's answers serves every metric that looks at the same fields.
    marks: dict[int, Marks | Missing] = {}

    def from_marks(criterion: Criterion) -> Measure | None:
        if isinstance(criterion, Fields) and criterion.marks_like(widest):
            return lambda case, answer: criterion.score(marks[id(answer)])
        return None

    scorers = {name: Scorer(project, each, source.run, from_marks(each)) for name, each in metrics.criteria.items()}
    judged = {}
    for name, criterion in metrics.criteria.items():
        if criterion.needs_judge:
            scored.in_checks[name] = {
                check: scores_in_check(project, criterion, source, role, check) for check in source.checks
            }
            # Shares of wins over different opponents must not be mixed.
            judged[name] = list(scored.in_checks[name].values())[: 1 if criterion.compares_sides else None]
    masked = next((scorer.masked for scorer in scorers.values() if scorer.criterion is widest), set())
    for case_id, case in source.cases.items():
        answers = source.answers[case_id]
        if widest and case_id not in masked:
            marks = {id(answer): widest.mark(case, answer, project.gate.locale) for answer in answers}
            for marked in marks.values():
                if isinstance(marked, Marks):
                    scored.outcomes.update([mark[:2] for mark in marked.fields])
        for name, scorer in scorers.items():
            found = [scores[case_id] for scores in judged[name] if case_id in scores] if name in judged else None
            scores = first_known(found) if found else scorer.score_side(case, answers, role, stored_as=source.side)
            scored.add(name, case_id, scores)
    return scored


def drop_idle_metrics(sides: Sequence[Scored], gate: Gate, metrics: Metrics, keep: str) -> None:
    """Where no case has rows, an F1 that nobody asked for would only be noise."""
    for name, criterion in metrics.criteria.items():
        asked = name == keep or criterion in gate.criteria
        scores = {score for side in sides for score in side.scores[name].values() if not asked}
        if not asked and scores - {BASELINE_FAILED, 0.0} <= {NO_ROWS} and NO_ROWS in scores:
            for side in sides:
                del side.scores[name]
