"""Every case of a check, with its answers, its scores and the reasons for them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

from gatekeeper.config.kinds import ComputedCriterion
from gatekeeper.criteria import CRITERIA
from gatekeeper.domain.judgement import Judged
from gatekeeper.domain.record import CaseView, Run
from gatekeeper.domain.rows import Answer, Case, Pair, Role
from gatekeeper.domain.scores import CaseScore
from gatekeeper.engine.case_views import other_differences, telling_answers
from gatekeeper.judge.pieces import each_item
from gatekeeper.judge.scales import SCALES
from gatekeeper.stats.rates import SLACK
from gatekeeper.text.masking import HIDDEN, Mask
from gatekeeper.text.secrets import scrub
from gatekeeper.text.strings import as_text

Outcome = Literal["failed", "worse", "missing", "better", "same", "unscored"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
"""Worst first. A case has `failed` when it broke a contract, gave an error, or had to pass and did not."""


@dataclass(slots=True)
class Finding:
    """What one criterion or contract found on one case."""

    name: str
    kind: Literal["criterion", "contract"]
    outcome: Outcome
    baseline: float | None = None
    candidate: float | None = None
    reason: str | None = None


@dataclass(slots=True)
class Remark:
    """What a judge said of one answer, or why a computed criterion took marks off it."""

    criterion: str
    side: Role
    repeat: int
    grade: str | None
    text: str


@dataclass(slots=True)
class CaseDetail:
    """All of its text is masked, or hidden."""

    case_id: str
    outcome: Outcome
    findings: list[Finding]
    case: Case
    baseline: list[Answer]
    candidate: list[Answer]
    released: list[Answer]
    remarks: list[Remark]

    def view(self) -> CaseView:
        """One answer of each side, and the reasons that go against the candidate's."""
        against = {each.name for each in self.findings if each.outcome in ("failed", "worse")}
        explained = (r.repeat for r in self.remarks if r.side == "candidate" and r.criterion in against and not r.grade)
        pair = Pair(self.case, self.baseline, self.candidate)
        case, (old, new) = self.case, telling_answers(pair, next(explained, None))
        repeat = self.candidate.index(new)
        reasons = [f"{each.name}: {each.reason}" for each in self.findings if each.reason]
        reasons += [
            f"{each.criterion}: {each.text}"
            for each in self.remarks
            if each.criterion in against and (each.side, each.repeat) == ("candidate", repeat) and each.text
        ]
        reference = None if case.reference is None else "\n".join(each_item(case.shown_reference))
        texts = as_text(case.input), reference, old.quoted if old else None, new.quoted
        view = CaseView(self.case_id, "regressed", *texts, None, None, "\n".join(dict.fromkeys(reasons)))
        if old:
            view.differences = {name: list(both) for name, both in other_differences(case, old, new).items()}
        return view


class CaseList:
    """Worse cases come first. Each is made when it is asked for, since a page may have room for only some."""

    def __init__(self, run: Run, mask: Mask) -> None:
        self.record, self._run, self._mask = run.record, run, mask
        self._hidden = mask.hides_answers

    def __len__(self) -> int:
        return len(self._run.cases)

    def __iter__(self) -> Iterator[CaseDetail]:
        return self.having(OUTCOMES)

    def having(self, outcomes: Collection[str]) -> Iterator[CaseDetail]:
        """A case can be worse on one criterion and better on another. It is the `same` only if it is on all."""
        released = defaultdict(list)
        for answer in self._run.released:
            released[answer.case_id].append(answer)
        for pair in sorted(self._run.pairs(), key=self._rank):
            findings = self._findings.get(pair.case.case_id, [])
            if _worst(findings) in outcomes or ({each.outcome for each in findings} - {"same"}) & set(outcomes):
                yield self._detail(pair, findings, released[pair.case.case_id])

    def _rank(self, pair: Pair) -> tuple[int, float, bool]:
        findings, change = self._findings.get(pair.case.case_id, []), 0.0
        for each in findings:
            change += (each.candidate or 0) - (each.baseline or 0)
        unchanged = bool(pair.baseline and pair.candidate) and pair.baseline[0].output == pair.candidate[0].output
        return OUTCOMES.index(_worst(findings)), change, unchanged

    @cached_property
    def _findings(self) -> dict[str, list[Finding]]:
        found = defaultdict(list)
        for contract in self.record.failed_checks:
            for failure in contract.failures:
                found[failure.case_id].append(Finding(contract.name, "contract", "failed", reason=failure.reason))
        for result in self.record.criteria:
            by_case = {score.case_id: _finding(result.name, score) for score in self._run.scores.get(result.name, [])}
            for view in result.cases:
                if view.why == "must_pass":
                    scores = view.baseline, view.candidate
                    by_case[view.case_id] = Finding(result.name, "criterion", "failed", *scores, "it must pass")
            for case_id, finding in by_case.items():
                found[case_id].append(finding)
        return found

    def _detail(self, pair: Pair, findings: list[Finding], released: list[Answer]) -> CaseDetail:
        def shown(text: str) -> str:
            return HIDDEN if self._hidden else self._mask(text)

        def answers(side: list[Answer]) -> list[Answer]:
            return [Answer(name, HIDDEN, each.repeat) for each in side] if self._hidden else self._mask.deep(side)

        case, name = pair.case, scrub(pair.case.case_id)
        remarks = [*self._judges_remarks.get(case.case_id, []), *self._explanations(pair, findings)]
        case = Case(name, HIDDEN, segments=case.segments, line=case.line) if self._hidden else self._mask.deep(case)
        return CaseDetail(
            name,
            _worst(findings),
            [replace(each, reason=shown(each.reason)) if each.reason else each for each in findings],
            replace(case, segments=self._mask.json(case.segments)),
            answers(pair.baseline),
            answers(pair.candidate),
            answers(released),
            [replace(each, text=shown(each.text)) for each in remarks],
        )

    @cached_property
    def _judges_remarks(self) -> dict[str, list[Remark]]:
        types, found = {result.name: result.type for result in self.record.criteria}, defaultdict(list)
        for judged in self._run.judgements:
            if not judged.is_anchor and judged.comparison is None:
                found[judged.key].append(_judges_remark(judged, types[judged.criterion]))
        return found

    def _explanations(self, pair: Pair, findings: list[Finding]) -> Iterator[Remark]:
        for finding in findings:
            if finding.kind == "contract" or not (criterion := self._computed.get(finding.name)):
                continue
            for (side, answers), score in zip(pair.sides.items(), (finding.baseline, finding.candidate), strict=True):
                for repeat, answer in enumerate(answers if score is not None and score < 1 - SLACK else ()):
                    if answer.error is not None:
                        continue
                    text = criterion.explain(pair.case, answer, self.record.gate.get("locale"))
                    if text and not self._run.is_masked(criterion.reads(pair.case, answer)):
                        yield Remark(finding.name, side, repeat, None, text)

    @cached_property
    def _computed(self) -> dict[str, ComputedCriterion]:
        """As the check had them, whatever the gate file says today."""
        found = {}
        for entry in self.record.gate.get("criteria", []):
            with suppress(ValueError, KeyError):  # A callable, or masked settings. Its scores are still shown.
                if isinstance(criterion := CRITERIA[entry["type"]].model_validate(entry), ComputedCriterion):
                    found[criterion.name] = criterion
        return found


def _worst(findings: list[Finding]) -> Outcome:
    worst: Outcome = "unscored"
    for each in findings:
        if OUTCOMES.index(each.outcome) < OUTCOMES.index(worst):
            worst = each.outcome
    return worst


def _finding(name: str, score: CaseScore) -> Finding:
    outcome: Outcome = "missing" if score.missing else "same"
    if score.high < -SLACK or score.low > SLACK:
        outcome = "worse" if score.high < 0 else "better"
    reason = score.missing or ("the judge's two orders disagreed" if score.contradiction else None)
    return Finding(name, "criterion", outcome, score.known("baseline"), score.known("candidate"), reason)


def _judges_remark(judged: Judged, criterion_type: str) -> Remark:
    scale, said = SCALES[criterion_type], judged.judgement
    grade = scale.label(said, judged.is_swapped) or "no verdict"
    if scale.compares_sides:
        if said.verdict is not None:
            won, lost = scale.goes_against(judged, "baseline"), scale.goes_against(judged, "candidate")
            grade = "candidate wins" if won else "baseline wins" if lost else "tie"
        grade += f", with the candidate as {'A' if judged.is_swapped else 'B'}"
    side: Role = "baseline" if judged.subject == "baseline" else "candidate"
    return Remark(judged.criterion, side, judged.repeat, grade, said.missing or said.reason)
