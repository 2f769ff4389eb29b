"""Exact permutation tests of fresh verdicts on the anchors against the stored ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb

from gatekeeper.stats.rates import SLACK

STORED = 5
LEVELS = {1: 0.05, 2: 0.0005}
"""By rounds. An alarm in the first round only asks for a second."""


@dataclass(frozen=True)
class Drift:
    direction_p: float
    direction_effect: float
    flip_p: float
    flip_effect: float
    alarm: bool


def measure_drift(anchors: Sequence[tuple[int, int]], rounds: int) -> Drift:
    """Each anchor is its passes among the stored verdicts, and its passes in `rounds` fresh ones."""
    passes, flips = _Sum(), _Sum()
    for stored, fresh in anchors:
        total = stored + fresh
        chances = [
            comb(total, x) * comb(STORED + rounds - total, rounds - x) / comb(STORED + rounds, rounds)
            for x in range(rounds + 1)
        ]
        differing = [rounds - x if total - x > STORED / 2 else x for x in range(rounds + 1)]
        passes.add(fresh, enumerate(chances))
        flips.add(differing[fresh], zip(differing, chances, strict=True))

    scale = (STORED + rounds) / (STORED * rounds * len(anchors))
    direction_p, direction_effect = min(1.0, 2 * min(passes.tails())), passes.excess * scale
    flip_p, flip_effect = flips.tails()[1], flips.excess * scale
    level, floor = LEVELS[rounds], max(0.04, 3 / len(anchors)) - SLACK
    alarm = (direction_p <= level and abs(direction_effect) >= floor) or (flip_p <= level and flip_effect >= floor)
    return Drift(direction_p, direction_effect, flip_p, flip_effect, alarm)


class _Sum:
    """A sum of independent small counts, with the value that was observed. Certain counts are left out."""

    def __init__(self) -> None:
        self.observed, self.excess = 0, 0.0
        self.terms: list[list[float]] = []

    def add(self, observed: int, outcomes: Iterable[tuple[int, float]]) -> None:
        chances = [0.0] * (max(LEVELS) + 1)
        for value, chance in outcomes:
            chances[value] += chance
        if chances[observed] < 1 - SLACK:
            self.terms.append(chances)
            self.observed += observed
            self.excess += observed - sum(value * chance for value, chance in enumerate(chances))

    def tails(self) -> tuple[float, float]:
        if not self.terms:
            return 1.0, 1.0
        import numpy as np

        chances = np.ones(1)
        for term in self.terms:
            chances = np.convolve(chances, term)
        return min(1.0, float(chances[: self.observed + 1].sum())), min(1.0, float(chances[self.observed :].sum()))
