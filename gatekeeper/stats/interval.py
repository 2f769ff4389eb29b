"""Tango's score interval for a paired difference, extended to differences anywhere in [-1, 1]."""

import math
from collections import Counter
from collections.abc import Callable, Iterable

from gatekeeper.stats.rates import SLACK, quantile

CONTINUITY = 0.5
BISECTIONS = 40
FEW_VALUES = 48
"""Up to here plain Python is faster than numpy, and pass/fail scores give only three values."""


class Differences:
    """The differences of some cases, candidate minus baseline, kept as counts so that a growing sample is cheap."""

    def __init__(self, values: Iterable[float] = ()) -> None:
        self.counts = Counter(values)
        self.n = self.counts.total()

    def add(self, value: float) -> None:
        self.counts[value] += 1
        self.n += 1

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
        return self._statistic(scale)(m)

    def lower(self, alpha: float) -> float:
        return self._bound(alpha, -1)

    def upper(self, alpha: float) -> float:
        return self._bound(alpha, 1)

    def _bound(self, alpha: float, side: int) -> float:
        z, level = self._statistic(), quantile(alpha)
        inside, outside = self.mean, side * (1 - SLACK)
        if side * inside >= side * outside or abs(z(outside)) <= level:
            return float(side)
        return _bisect(lambda m: abs(z(m)) < level, inside, outside)

    def _statistic(self, scale: float = 1.0) -> Callable[[float], float]:
        mean, slope = self.mean, self._slope()

        def z(m: float) -> float:
            total = (mean - m) * self.n * scale
            if abs(total) <= CONTINUITY:
                return 0.0
            end = 1 / (1 + m) if total > 0 else -1 / (1 - m)
            multiplier = _bisect(lambda candidate: slope(m, candidate) * total > 0, 0.0, end)
            return math.sqrt(multiplier * total) * (abs(total) - CONTINUITY) / total

        return z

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


def _bisect(holds: Callable[[float], bool], start: float, end: float) -> float:
    """Where `holds` stops holding on the way from `start` to `end`. It is never evaluated at either."""
    for _ in range(BISECTIONS):
        middle = (start + end) / 2
        if holds(middle):
            start = middle
        else:
            end = middle
    return (start + end) / 2
