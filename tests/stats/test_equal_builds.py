"""The dry run's chance that no segment is flagged, beside the exact one."""

import pytest
from scipy.stats import binom

from gatekeeper.stats.equal_builds import EqualSegment, none_flagged


def flagged(segment, level):
    return sum(
        binom.pmf(differing, segment.cases, segment.differing) * binom.pmf(wins, differing, 0.5)
        for differing in range(segment.cases + 1)
        for wins in range(differing + 1)
        if 2 * wins - differing <= -segment.tolerance * segment.cases and binom.cdf(wins, differing, 0.5) <= level
    )


@pytest.mark.parametrize(("tolerance", "copies"), [(0.03, 1), (0.03, 4), (0.33, 1)])
def test_segments_that_are_large_enough_share_the_level(tolerance, copies):
    segment = EqualSegment(40, 0.6, tolerance)
    exact = (1 - flagged(segment, 0.3 / copies)) ** copies
    assert none_flagged([segment] * copies, 0.3) == pytest.approx(exact, abs=0.035)


def test_segments_that_are_too_small_to_be_flagged_take_none_of_the_level():
    large, tiny = EqualSegment(40, 0.6, 0.03), EqualSegment(1, 0.6, 0.03)
    assert none_flagged([large] + [tiny] * 20, 0.3) == pytest.approx(1 - flagged(large, 0.3), abs=0.035)
    assert none_flagged([tiny] * 20, 0.3) == none_flagged([], 0.3) == 1
