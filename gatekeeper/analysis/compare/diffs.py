"""Two sets of answers, case by case."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

from gatekeeper.analysis.compare.levels import ALPHA, level
from gatekeeper.analysis.compare.report import CEILING, SMALLEST_CELL, Change, Diff, Regression
from gatekeeper.analysis.compare.scores import Metrics, Scored
from gatekeeper.analysis.compare.sources import CheckedSide
from gatekeeper.config.kinds import ComputedCriterion, Criterion
from gatekeeper.criteria.fields import Fields
from gatekeeper.criteria.fields.faults import summarise
from gatekeeper.criteria.judged import JudgedCriterion
from gatekeeper.decision.groups import find_groups
from gatekeeper.decision.sample import Sample
from gatekeeper.domain.rows import Missing
from gatekeeper.domain.scores import CaseScore, Score, case_score, mean_score
from gatekeeper.engine.scorer import NOT_REACHED, NOT_SCORED
from gatekeeper.stats.interval import Differences
from gatekeeper.stats.rates import SLACK
from gatekeeper.text.excerpts import excerpts
from gatekeeper.text.strings import shorten

LONGEST_QUOTE = 600
EXPLAINED = 100


class Pairing:
    """The cases that two sets can be compared on."""

    def __init__(self, before: Scored, after: Scored, metrics: Metrics) -> None:
        self.before, self.after, self.metrics = before, after, metrics
        old, new = before.source, after.source
        self.shared = [
            case_id
            for case_id, case in old.cases.items()
            if (other := new.cases.get(case_id)) and (case.input, case.reference) == (other.input, other.reference)
        ]
        self._groups = find_groups(new.cases.values())
        self.baseline_errors = sum(any(answer.error is not None for answer in old.answers[key]) for key in self.shared)

    def scores(self, metric: str) -> Iterator[CaseScore]:
        """Of the cases that were scored on both sides, and have a score on at least one."""
        before, after = self._paired_scores(metric)
        for key in self.shared:
            old, new = before.get(key, NOT_REACHED), after.get(key, NOT_REACHED)
            if isinstance(old, Missing) and (isinstance(new, Missing) or old in NOT_SCORED):
                continue
            if not (isinstance(new, Missing) and new in NOT_SCORED):
                yield case_score(key, [old], [new])

    def _paired_scores(self, metric: str) -> tuple[dict[str, Score], dict[str, Score]]:
        if not self.metrics.criteria[metric].compares_sides:
            return self.before.scores[metric], self.after.scores[metric]
        # A preference says something only of the two sides that the judge saw together.
        for old, new in self._seen_together():
            before, after = self.before.in_checks[metric][old], self.after.in_checks[metric][new]
            return _means(before), _means(after)
        return {}, {}

    def _seen_together(self) -> list[tuple[CheckedSide, CheckedSide]]:
        both = product(self.before.source.checks, self.after.source.checks)
        return [(old, new) for old, new in both if old.run is new.run and old.side != new.side]

    def change(self, metric: str, scores: list[CaseScore]) -> Change | None:
        """As in a check, a missing score counts at its worst for what is claimed."""
        sample = Sample.of(scores, self._groups)
        if not sample.n:
            return None
        lower, upper = sample.worst.lower(ALPHA), sample.best.upper(ALPHA)
        view = sample.best if upper < 0 else sample.worst
        by_case = Differences(score.high if upper < 0 else score.low for score in scores) if self._groups else view
        return Change(metric, len(scores), by_case.losses, by_case.wins, view.mean, lower, upper)

    def diff(self, metric: str, locale: str | None, quote: Callable[[str], str] | None) -> Diff:
        """`quote` makes users' text fit to show. Without it, none is shown."""
        changes, lower = [], []
        for name in self.before.scores:
            scores = list(self.scores(name))
            if change := self.change(name, scores):
                changes.append(change)
            if name == metric:
                lower = [score for score in scores if score.low < -SLACK]
        lower.sort(key=lambda score: (round(min(score.high, 0), 9), round(score.low, 9)))
        worse = [Regression(score.case_id, score.known("baseline"), score.known("candidate")) for score in lower]
        if quote:
            self._explain(worse[:EXPLAINED], self.metrics.criteria.get(metric), locale, quote)
        return Diff(self.before.source.label, self.after.source.label, changes, worse)

    def _explain(
        self, worse: list[Regression], criterion: Criterion | None, locale: str | None, quote: Callable[[str], str]
    ) -> None:
        old, new = self.before.source, self.after.source
        checks = [each for _, each in self._seen_together()] if criterion and criterion.compares_sides else new.checks
        judged = _judges_reasons(checks, criterion)
        for each in worse:
            case, before, after = new.cases[each.case_id], old.answers[each.case_id], new.answers[each.case_id]
            reason = judged.get(each.case_id)
            if isinstance(criterion, Fields):
                known = {fault for answer in before for fault in criterion.faults(case, answer, locale)}
                now = list(dict.fromkeys(fault for answer in after for fault in criterion.faults(case, answer, locale)))
                reason = summarise([fault for fault in now if fault not in known] or now)
            elif isinstance(criterion, ComputedCriterion):
                for answer in after:
                    if answer.error is None and (reason := criterion.explain(case, answer, locale)):
                        after = [answer]
                        break
            changed = next((answer for answer in after if answer.quoted != before[0].quoted), after[0])
            # Masked first, because half of an address would no longer match its pattern.
            each.reason = shorten(quote(reason), LONGEST_QUOTE) if reason else None
            each.output_before, each.output_after = excerpts(
                quote(before[0].quoted), quote(changed.quoted), LONGEST_QUOTE
            )


def at_ceiling(sides: Sequence[Scored], metrics: Metrics, metric: str) -> list[str]:
    """The best set and those that cannot be told from it, when all of them are near full marks."""
    levels = {side: level(side.scores[metric].values()) for side in sides}
    high = [side for side, found in levels.items() if found.n >= SMALLEST_CELL and (found.mean or 0) >= CEILING - SLACK]
    if not high:
        return []
    best = max(high, key=lambda side: levels[side].mean or 0)

    def tied(side: Scored) -> bool:
        pairing = Pairing(best, side, metrics)
        change = pairing.change(metric, list(pairing.scores(metric)))
        return change is not None and change.lower <= 0 <= change.upper

    top = [side.source.label for side in high if side is best or tied(side)]
    return top if len(top) > 1 or len(sides) == 1 else []


def _means(scores: dict[str, list[Score]]) -> dict[str, Score]:
    return {case_id: mean_score(each) for case_id, each in scores.items() if each}


def _judges_reasons(checks: Sequence[CheckedSide], criterion: Criterion | None) -> dict[str, str]:
    if not isinstance(criterion, JudgedCriterion):
        return {}
    return {
        each.key: each.judgement.reason
        for check in reversed(checks)
        for each in check.run.judgements
        if each.criterion == criterion.name
        and not (each.is_anchor or each.comparison)
        and criterion.scale.goes_against(each, check.side)
    }
