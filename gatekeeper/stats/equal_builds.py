"""Equally good builds, drawn at random and played through the rules for one criterion and for segments."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatekeeper.stats.interval import Differences
from gatekeeper.stats.rates import binomial_cdf
from gatekeeper.stats.segments import tarone_divisor
from gatekeeper.stats.stopping import FIRST_LOOK, LOOK_EVERY, Thresholds, final_outcome, likely_stop
from gatekeeper.stats.variation import Variation

TRIALS = 1000
SEGMENT_TRIALS = 200_000
"""Of all segments together."""


class EqualSegment(NamedTuple):
    cases: int
    differing: float
    """The share of its cases that differ, as often up as down."""
    tolerance: float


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
        outcomes = np.array(_outcomes(list(map(tuple, by_sum.tolist())), noise, limits), dtype=str)
        ends = (outcomes != "review") | (number == len(looks))
        used = _cases_used(by_sum[ends], noise, limits, units)
        results.append(LookResult(float((outcomes == "pass").sum() / TRIALS), float(ends.sum() / TRIALS), used))
        counts = counts[~ends]
    return results


def none_flagged(segments: Sequence[EqualSegment], level: float) -> float:
    """The share of builds in which no segment both falls by its tolerance and fails the sign test."""
    if not segments:
        return 1.0
    sizes, shares, tolerances = np.array(segments).T
    draws, trials = np.random.default_rng(0), max(50, min(TRIALS, SEGMENT_TRIALS // len(segments)))
    differing = draws.binomial(sizes.astype(int), np.minimum(shares, 1.0), (trials, len(segments)))
    wins = draws.binomial(differing, 0.5)
    fell = (2 * wins - differing) / sizes <= -tolerances
    flagged = 0
    for its_differing, its_wins, its_fell in zip(differing, wins, fell, strict=True):
        fallen = set(zip(its_wins[its_fell].tolist(), its_differing[its_fell].tolist(), strict=True))
        least_p = min((binomial_cdf(won, n) for won, n in fallen), default=1.0)
        flagged += least_p <= level and least_p <= level / tarone_divisor(its_differing.tolist(), level)
    return 1 - flagged / trials


def _outcomes(builds: list[tuple[int, ...]], noise: float, limits: Thresholds) -> list[str]:
    """In a small suite many builds have the same counts."""
    samples = {build: _differences(build, noise) for build in set(builds)}
    by_counts = {build: final_outcome(sample, sample, limits) for build, sample in samples.items()}
    return [by_counts[build] for build in builds]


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
