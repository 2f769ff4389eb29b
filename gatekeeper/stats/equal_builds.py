"""Equally good builds, drawn at random and played through the rule for one criterion."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatekeeper.stats.interval import Differences
from gatekeeper.stats.stopping import FIRST_LOOK, LOOK_EVERY, Thresholds, final_outcome, likely_stop
from gatekeeper.stats.variation import Variation

TRIALS = 1000


class LookResult(NamedTuple):
    """Shares of all the builds."""

    passed: float
    ended: float
    """Passed, blocked, or left in review by the last look."""
    cases_used: float
    """The share of the cases that those which end here need, with early stopping."""


@lru_cache
def play(units: int, variation: Variation, looks: tuple[tuple[int, Thresholds], ...]) -> list[LookResult]:
    """Each look has its repeats and its thresholds."""
    draws, results = np.random.default_rng(0), []
    shares, moves = _kinds_of_case(variation)
    # By build, kind of case, and sum of the case's differences so far, how many such cases there are.
    counts = draws.multinomial(units, shares, TRIALS)[:, :, None]
    for number, (repeats, limits) in enumerate(looks, 1):
        while counts.shape[2] < 2 * repeats + 1:
            moved = draws.multinomial(counts, moves[None, :, None, :])
            counts = np.sum([np.pad(moved[..., i], ((0, 0), (0, 0), (i, 2 - i))) for i in range(3)], axis=0)
        by_sum, noise = counts.sum(axis=1), variation.noise / repeats if repeats > 1 else 0.0
        samples = [_differences(row, noise) for row in by_sum.tolist()]
        outcomes = np.array([final_outcome(each, each, limits) for each in samples], dtype=str)
        ends = (outcomes != "review") | (number == len(looks))
        used = _cases_used(by_sum[ends], noise, limits, units)
        results.append(LookResult(float((outcomes == "pass").sum() / TRIALS), float(ends.sum() / TRIALS), used))
        counts = counts[~ends]
    return results


def _kinds_of_case(variation: Variation) -> tuple[list[float], NDArray[np.float64]]:
    """The shares that got worse, stayed and got better, and each one's chances of a loss, a tie and a win in a repeat.

    In a product that samples, a case that moves for good mostly goes half of the way.
    """
    noise, lasting = variation
    step = 0.5 if noise >= lasting else 1.0
    moved = min(0.98, lasting / step**2)
    flips = min(1.0, max(0.0, noise - moved * step * (1 - step)) / (1 - moved))
    chances = [[step, 1 - step, 0], [flips / 2, 1 - flips, flips / 2], [0, 1 - step, step]]
    return [moved / 2, 1 - moved, moved / 2], np.array(chances)


def _differences(by_sum: Sequence[int], noise: float) -> Differences:
    repeats = len(by_sum) // 2
    return Differences({i / repeats - 1: count for i, count in enumerate(by_sum) if count}, noise * sum(by_sum))


def _cases_used(builds: NDArray[np.int64], noise: float, limits: Thresholds, units: int) -> float:
    if not len(builds):
        return 1.0
    pooled = _differences(builds.sum(axis=0).tolist(), noise)
    return likely_stop(pooled, pooled, limits, units, after=FIRST_LOOK - LOOK_EVERY) / units
