"""From the scores of a case's answers to the case's score."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import cast

from gatekeeper.domain.rows import Missing, Role

Score = float | Missing

BASELINE_FAILED = Missing("the baseline gave an error")
ERROR_SCORES: dict[Role, Score] = {"baseline": BASELINE_FAILED, "candidate": 0.0}
"""What an answer with an `error` scores. The baseline's is no zero, so that a broken baseline flatters nobody."""

NO_BASELINE = Missing("the baseline lacks the case")
TOO_FEW_REPEATS = Missing("it has fewer repeats than `pass_k`")
FULL_MARKS = 1 - 1e-9


@dataclass(slots=True)
class CaseScore:
    """One case under one criterion, averaged over repeats. A missing score makes the two ends differ."""

    case_id: str
    baseline_low: float
    baseline_high: float
    candidate_low: float
    candidate_high: float
    low: float
    """The difference in the pessimistic view."""
    high: float
    """The difference in the optimistic view."""
    missing: str | None = None
    contradiction: bool = False
    baseline_variance: float | None = None
    """Over the baseline's repeats."""
    noise: float = 0.0
    """The variance of the difference that comes from chance. It is 0 without repeats, or with a missing score."""
    worst_repeat: int | None = None
    """Of a computed criterion, the place of the candidate's answer with the lowest score, where its repeats differ."""

    def known(self, side: Role) -> float | None:
        """That side's score, unless any of it is missing."""
        if side == "baseline":
            return self.baseline_low if self.baseline_low == self.baseline_high else None
        return self.candidate_low if self.candidate_low == self.candidate_high else None


def case_score(
    case_id: str,
    baseline: Sequence[Score],
    candidate: Sequence[Score],
    keys: tuple[Sequence[Hashable], Sequence[Hashable]] | None = None,
) -> CaseScore:
    """Answers with equal `keys` have one score, so they cancel in the difference even when that score is missing."""
    if len(baseline) == len(candidate) == 1:
        before, after = baseline[0], candidate[0]
        if isinstance(before, float) and isinstance(after, float):
            return CaseScore(case_id, before, before, after, after, after - before, after - before)
    baseline = baseline or [NO_BASELINE]
    (before_low, before_high), (after_low, after_high) = _bounds(baseline), _bounds(candidate)
    score = CaseScore(
        case_id, before_low, before_high, after_low, after_high, after_low - before_high, after_high - before_low
    )
    if before_low != before_high or after_low != after_high:
        score.missing = _first_missing([*candidate, *baseline]).cause
        if keys and keys[0]:
            weights: defaultdict[Hashable, float] = defaultdict(float)
            for sign, side, names in ((-1, baseline, keys[0]), (1, candidate, keys[1])):
                for each, name in zip(side, names, strict=True):
                    weights[name] += sign / len(side) if isinstance(each, Missing) else 0
            known = after_low - before_low
            score.low = known + sum(weight for weight in weights.values() if weight < 0)
            score.high = known + sum(weight for weight in weights.values() if weight > 0)
    elif len(baseline) > 1 or len(candidate) > 1:
        score.noise = variance_of_mean(_by_repeat(cast(Sequence[float], baseline), cast(Sequence[float], candidate)))
    if len(baseline) > 1 and len(values := [each for each in baseline if not isinstance(each, Missing)]) > 1:
        mean = sum(values) / len(values)
        score.baseline_variance = sum((value - mean) ** 2 for value in values) / (len(values) - 1)
    return score


def pass_k_score(case_id: str, baseline: Sequence[Score], candidate: Sequence[Score], k: int) -> CaseScore:
    """Each side's score is the chance that `k` of its repeats all get full marks."""
    baseline = baseline or [NO_BASELINE]
    (before_low, before_high), (after_low, after_high) = _pass_k_bounds(baseline, k), _pass_k_bounds(candidate, k)
    score = CaseScore(
        case_id, before_low, before_high, after_low, after_high, after_low - before_high, after_high - before_low
    )
    if before_low != before_high or after_low != after_high:
        score.missing = _first_missing([*candidate, *baseline]).cause
    if before_low == before_high and not isinstance(twice := pass_k(baseline, 2 * k), Missing):
        # The variance of one set of k answers is p^k - p^2k. Fewer than 2k repeats would understate it.
        score.baseline_variance = before_low - twice
    return score


def pass_k(scores: Sequence[Score], k: int) -> Score:
    low, high = _pass_k_bounds(scores, k)
    return low if low == high else _first_missing(scores)


def _pass_k_bounds(scores: Sequence[Score], k: int) -> tuple[float, float]:
    """With every missing score as a failure, and as full marks."""
    if len(scores) < k:
        return 0.0, 1.0
    known = [score for score in scores if not isinstance(score, Missing)]
    passed, draws = sum(score >= FULL_MARKS for score in known), math.comb(len(scores), k)
    return math.comb(passed, k) / draws, math.comb(passed + len(scores) - len(known), k) / draws


def _first_missing(scores: Sequence[Score]) -> Missing:
    return next((score for score in scores if isinstance(score, Missing)), TOO_FEW_REPEATS)


def _by_repeat(baseline: Sequence[float], candidate: Sequence[float]) -> list[float]:
    """The differences. The side with fewer repeats starts again from its first."""
    repeats = range(max(len(baseline), len(candidate)))
    return [candidate[i % len(candidate)] - baseline[i % len(baseline)] for i in repeats]


def variance_of_mean(differences: Sequence[float]) -> float:
    """From the differences of single repeats, in which chance that both sides share has cancelled."""
    n, mean = len(differences), sum(differences) / len(differences)
    return sum((each - mean) ** 2 for each in differences) / (n * (n - 1)) if len(set(differences)) > 1 else 0.0


def _bounds(scores: Sequence[Score]) -> tuple[float, float]:
    total, missing = 0.0, 0
    for score in scores:
        if isinstance(score, Missing):
            missing += 1
        else:
            total += score
    return total / len(scores), (total + missing) / len(scores)


def mean_score(scores: Sequence[Score]) -> Score:
    """Missing when any of them is."""
    total = 0.0
    for score in scores:
        if isinstance(score, Missing):
            return score
        total += score
    return total / len(scores)
