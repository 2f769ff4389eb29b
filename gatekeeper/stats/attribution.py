"""Sums of weighted means over overlapping samples of cases, with intervals. A change is split into such sums."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from gatekeeper.stats.interval import Differences
from gatekeeper.stats.rates import SLACK

MOST_UNKNOWN = 0.2
"""A sum of which more than this has no values is not estimated."""
AT_WORST = 5
"""A bound with every unknown value at its worst may be this many times as lax: for 0.005, the level of a block."""


@dataclass(frozen=True)
class Mean:
    weight: float
    values: Mapping[str, float | None]
    """A random sample, by case. None is a value that was sought and not found."""
    least: float = -1.0
    """Values lie between this and 1."""
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Narrower ends for unknown values, such as a difference of which one side is known."""

    @cached_property
    def known(self) -> dict[str, float]:
        return {case: value for case, value in self.values.items() if value is not None}

    @cached_property
    def mean(self) -> float:
        return math.fsum(self.known.values()) / len(self.known)

    @property
    def unknown(self) -> float:
        return 1 - len(self.known) / len(self.values)

    def at_end(self, upper: bool) -> "Mean":
        """With each unknown value where it makes the sum largest, or smallest."""
        end, unknown = upper == (self.weight > 0), self.values.keys() - self.known.keys()
        return replace(
            self, values=self.known | {case: self.limits.get(case, (self.least, 1))[end] for case in unknown}
        )


class Contrast:
    def __init__(self, *means: Mean) -> None:
        self.means = [each for each in means if each.weight]

    def __add__(self, other: "Contrast") -> "Contrast":
        return Contrast(*self.means, *other.means)

    def __sub__(self, other: "Contrast") -> "Contrast":
        return self + Contrast(*(replace(each, weight=-each.weight) for each in other.means))

    @cached_property
    def measured(self) -> bool:
        return all(each.known for each in self.means) and (
            max((abs(each.weight) * each.unknown for each in self.means), default=0) <= MOST_UNKNOWN
        )

    @cached_property
    def flat(self) -> bool:
        """Every value was found, and is zero."""
        return self.measured and all(
            value is not None and abs(value) < SLACK for each in self.means for value in each.values.values()
        )

    @cached_property
    def estimate(self) -> float:
        total = math.fsum(each.weight * each.mean for each in self.means)
        return total if abs(total) > SLACK else 0.0

    def interval(self, alpha: float, cautious: bool = True) -> tuple[float, float]:
        """Each bound is one-sided at `alpha`. `cautious` also allows for unknown values that all lean one way."""
        lower, upper = self._interval(alpha)
        if cautious and any(each.unknown for each in self.means):
            low, high = (Contrast(*(each.at_end(end) for each in self.means)) for end in (False, True))
            lower = min(lower, low._interval(AT_WORST * alpha)[0])
            upper = max(upper, high._interval(AT_WORST * alpha)[1])
        return lower, upper

    def _interval(self, alpha: float) -> tuple[float, float]:
        """A case's influence on all the means is added up first, so cases that two samples share cancel as they should.
        For one mean this is exactly the gate's own interval, and it keeps that interval's width when few cases differ.
        """
        influence: defaultdict[str, float] = defaultdict(float)
        for each in self.means:
            share, mean = each.weight / len(each.known), each.mean
            for case, value in each.known.items():
                influence[case] += share * (value - mean)
        if not influence:
            return 0.0, 0.0
        n, estimate = len(influence), self.estimate
        values = [estimate + n * value for value in influence.values()]
        scale = max(*(abs(each.weight) * n / len(each.known) for each in self.means), max(map(abs, values)))
        differences = Differences(round(value / scale, 4) for value in values)
        shift = estimate - differences.mean * scale
        lower, upper = differences.lower(alpha) * scale + shift, differences.upper(alpha) * scale + shift
        return max(lower, min(estimate, -1.0)), min(upper, max(estimate, 1.0))
