"""How often a whole gate would pass an equally good build, at what bill, and what would make that likelier."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from gatekeeper.config.policy import Tier
from gatekeeper.decision.looks import looks_for
from gatekeeper.decision.segments import REVIEW_LEVEL
from gatekeeper.decision.tally import thresholds
from gatekeeper.engine.dry_run_report import ENOUGH, Improvement
from gatekeeper.stats.equal_builds import EqualSegment, LookResult, none_flagged, play
from gatekeeper.stats.schedule import Look
from gatekeeper.stats.stopping import Thresholds
from gatekeeper.stats.variation import MOST_REPEATS, Variation

MOST_GROWTH = 32
"""Of the number of cases."""


@dataclass(frozen=True)
class CriterionPlan:
    cases: int
    units: int
    tier: Tier
    variation: Variation
    decides: bool = True
    factor: float = 1.0
    anchor_calls: int = 0
    first_calls: int = 0
    """The judge's calls for a case in the first round."""
    later_calls: int = 0
    """For each further repeat of a case."""
    pass_k: int = 1

    def scores_in(self, repeats: int) -> int:
        """How many independent scores of a case so many repeats give."""
        return max(1, repeats // self.pass_k)


@dataclass(frozen=True)
class GatePlan:
    cases: int
    criteria: tuple[CriterionPlan, ...]
    repeats: int
    max_repeats: int
    live_sides: int
    exhaustive: bool = False
    segments_hold: float = 1.0
    """The chance that no critical segment is flagged."""

    @cached_property
    def looks(self) -> list[Look]:
        deciding = [(each.units, each.tier) for each in self.criteria if each.decides]
        return looks_for(deciding, self.repeats, self.max_repeats)

    def limits(self, criterion: CriterionPlan, look: Look) -> Thresholds:
        return thresholds(criterion.tier, len(self.criteria), criterion.factor, look.share)

    def results(self, criterion: CriterionPlan) -> list[LookResult]:
        """Of each look. A criterion that only advises gets one."""
        if not criterion.units or criterion.factor <= 0:
            return [LookResult(0.0, 1.0, 1.0)]
        looks = self.looks if criterion.decides else self.looks[:1]
        played = tuple((criterion.scores_in(look.repeats), self.limits(criterion, look)) for look in looks)
        return play(criterion.units, criterion.variation, played)

    def chance_of(self, criterion: CriterionPlan) -> float:
        return math.fsum(result.passed for result in self.results(criterion))

    @property
    def chance(self) -> float:
        """The criteria are taken to be independent, which understates it when they move together."""
        return self.segments_hold * math.prod(self.chance_of(each) for each in self.criteria if each.decides)

    @property
    def likely_repeats(self) -> float:
        """The products are asked until the last criterion is settled."""
        ended = [list(accumulate(result.ended for result in self.results(each))) for each in self.criteria]
        repeats = float(self.repeats)
        for i, (look, following) in enumerate(zip(self.looks, self.looks[1:], strict=False)):
            repeats += (following.repeats - look.repeats) * (1 - math.prod(by[i] for by in ended if i < len(by)))
        return repeats

    def judged(self, criterion: CriterionPlan) -> tuple[float, float]:
        """The likely share of the first round that is judged, and how many further repeats are."""
        first = later = 0.0
        before = 0
        for look, result in zip(self.looks, self.results(criterion), strict=False):
            repeats = before + (look.repeats - before) * (1.0 if self.exhaustive else result.cases_used)
            first += result.ended * min(1.0, repeats / self.repeats)
            later += result.ended * max(0.0, repeats - self.repeats)
            before = look.repeats
        return first, later

    @property
    def likely_calls(self) -> float:
        """The judge's and the products', with no cache. Stored answers count too, since someone has to make them."""
        calls = self.cases * (2 * self.repeats + self.live_sides * (self.likely_repeats - self.repeats))
        for each in self.criteria:
            first, later = self.judged(each)
            calls += each.anchor_calls + each.cases * (first * each.first_calls + later * each.later_calls)
        return calls


def segments_hold(tests: list[tuple[int, CriterionPlan]], repeats: int) -> float:
    """The chance that one look flags no segment. Each test has its segment's size and its criterion."""
    segments = [
        EqualSegment(
            size, criterion.variation.after(criterion.scores_in(repeats)), criterion.tier.tolerance * criterion.factor
        )
        for size, criterion in tests
    ]
    return none_flagged(segments, REVIEW_LEVEL)


def improvements(plan: GatePlan) -> list[Improvement]:
    """The least of each remedy that is enough by itself, cheapest first."""
    found = []
    for remedy, plans in (("cases", _with_more_cases), ("repeats", _with_more_repeats), ("judge", _with_better_judge)):
        if better := next((each for each in plans(plan) if each.chance >= ENOUGH), None):
            repeats = better.looks[-1].repeats
            found.append(Improvement(remedy, better.cases, repeats, better.chance, round(better.likely_calls)))
    return sorted(found, key=lambda each: each.calls)


def _with_more_cases(plan: GatePlan) -> Iterator[GatePlan]:
    def grown(growth: float) -> GatePlan:
        step = 10 ** max(1, int(math.log10(plan.cases * growth)) - 1)
        cases = math.ceil(plan.cases * growth / step) * step
        criteria = (
            replace(each, cases=each.cases * cases // plan.cases, units=each.units * cases // plan.cases)
            for each in plan.criteria
        )
        return replace(plan, cases=cases, criteria=tuple(criteria))

    enough = 2.0
    while enough < MOST_GROWTH and grown(enough).chance < ENOUGH:
        enough *= 2
    too_few = enough / 2
    for _ in range(3):
        middle = math.sqrt(too_few * enough)
        too_few, enough = (too_few, middle) if grown(middle).chance >= ENOUGH else (middle, enough)
    yield grown(enough)


def _with_more_repeats(plan: GatePlan) -> Iterator[GatePlan]:
    repeats = plan.looks[-1].repeats
    while any(each.variation.noise for each in plan.criteria) and (repeats := 2 * repeats) <= MOST_REPEATS:
        if plan.live_sides:
            yield replace(plan, max_repeats=repeats)
        else:
            criteria = (replace(each, first_calls=each.first_calls * repeats // plan.repeats) for each in plan.criteria)
            yield replace(plan, repeats=repeats, max_repeats=repeats, criteria=tuple(criteria))


def _with_better_judge(plan: GatePlan) -> Iterator[GatePlan]:
    """One that errs half as often."""

    def improved(criterion: CriterionPlan) -> CriterionPlan:
        now, then = criterion.factor, (1 + criterion.factor) / 2
        if not 0 < now < 1:
            return criterion
        # Where a side is stored, some of the judge's errors are in the lasting part.
        total, gain = sum(criterion.variation), (then / now) ** 2
        of_judge = min(total, judge_variance(now))
        noise = max(0.0, criterion.variation.noise - of_judge)
        lasting = total - of_judge - noise
        left = of_judge * judge_variance(then) / judge_variance(now)
        in_noise = (criterion.variation.noise - noise) / of_judge if of_judge else 0.0
        variation = Variation(noise * gain + left * in_noise, lasting * gain + left * (1 - in_noise))
        return replace(criterion, factor=then, variation=variation)

    yield replace(plan, criteria=tuple(map(improved, plan.criteria)))


def judge_variance(factor: float) -> float:
    """What a judge's errors add to the variance of a difference, when it errs as often on good answers as on bad."""
    return (1 - factor**2) / 2
