"""Tango's score interval for a paired difference, extended to differences anywhere in [-1, 1]."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from gatekeeper.stats.rates import SLACK, quantile

CONTINUITY = 0.5
BISECTIONS = 40
FEW_VALUES = 200
"""Up to here plain Python takes a check less time than loading numpy would. Pass/fail scores give only three values."""


class Differences:
    """The differences of some cases, candidate minus baseline, kept as counts so that a growing sample is cheap."""

    def __init__(self, values: Iterable[float] | Mapping[float, int] = (), noise: float = 0.0) -> None:
        self.counts: Counter[float] = Counter(values)
        self.n = self.counts.total()
        self.noise = noise
        """The variance of their sum that comes from chance, as far as repeats have shown it."""

    def add(self, value: float, noise: float = 0.0) -> None:
        self.counts[value] += 1
        self.n += 1
        self.noise += noise

    @property
    def mean(self) -> float:
        return math.fsum(value * count for value, count in self.counts.items()) / self.n if self.n else 0.0

    @property
    def wins(self) -> int:
        return sum(count for value, count in self.counts.items() if value > SLACK)

    @property
    def losses(self) -> int:
        return sum(count for value, count in self.counts.items() if value < -SLACK)

    def z(self, m: float, scale: float = 1.0) -> float:
        """Evidence that the true mean is above `m`, had every count been `scale` times as large."""
        total, correction, slope = (self.mean - m) * self.n * scale, self._correction(scale), self._slope()
        if abs(total) <= correction + SLACK:
            return 0.0
        multiplier = _bisect(lambda candidate: slope(m, candidate) * total > 0, 0.0, _furthest(m, total))
        return math.sqrt(multiplier * total) * (abs(total) - correction) / total

    def is_above(self, m: float, alpha: float, scale: float = 1.0) -> bool:
        """Whether `lower(alpha)` is above `m`."""
        return self.mean > m and self._test(alpha, scale)(m)

    def is_below(self, m: float, alpha: float, scale: float = 1.0) -> bool:
        return self.mean < m and self._test(alpha, scale)(m)

    def lower(self, alpha: float) -> float:
        return self._bound(alpha, -1)

    def upper(self, alpha: float) -> float:
        return self._bound(alpha, 1)

    def _bound(self, alpha: float, side: int) -> float:
        rules_out, inside, outside = self._test(alpha), self.mean, side * (1 - SLACK)
        if side * inside >= side * outside or not rules_out(outside):
            return float(side)
        return _bisect(rules_out, outside, inside)

    def _test(self, alpha: float, scale: float = 1.0) -> Callable[[float], bool]:
        """Whether `z` is beyond the quantile. With no search, the slope tells if the multiplier is large enough."""
        mean, correction, slope = self.mean, self._correction(scale), self._slope()

        def rules_out(m: float) -> bool:
            total = (mean - m) * self.n * scale
            if abs(total) <= correction + SLACK:
                return False
            needed = total * (quantile(alpha) / (abs(total) - correction)) ** 2
            return abs(needed) < abs(_furthest(m, total)) and slope(m, needed) * total > 0

        return rules_out

    def _correction(self, scale: float) -> float:
        """It allows for a sum that moves in whole steps. Noise between the repeats smooths those steps away."""
        return max(0.0, CONTINUITY - self.noise * scale)

    def _slope(self) -> Callable[[float, float], float]:
        """The derivative of the log likelihood in its multiplier, under the mean `m`."""
        if len(self.counts) <= FEW_VALUES:
            pairs = list(self.counts.items())
            return lambda m, at: sum([count * (d - m) / (1 + at * (d - m)) for d, count in pairs])
        import numpy as np

        values, counts = np.array(list(self.counts.items())).T.copy()

        def slope(m: float, at: float) -> float:
            x = values - m
            return float((counts * x / (1 + at * x)).sum())

        return slope


def _furthest(m: float, total: float) -> float:
    """The multiplier's limit, which a difference of -1 or of 1 sets, whether or not one was seen."""
    return 1 / (1 + m) if total > 0 else -1 / (1 - m)


def _bisect(holds: Callable[[float], bool], start: float, end: float) -> float:
    """Where `holds` stops holding on the way from `start` to `end`. It is never evaluated at either."""
    for _ in range(BISECTIONS):
        middle = (start + end) / 2
        if holds(middle):
            start = middle
        else:
            end = middle
    return (start + end) / 2
