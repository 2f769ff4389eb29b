"""Tarone's correction for many exact sign tests."""

from bisect import bisect_right
from collections.abc import Iterable


def tarone_divisor(discordant: Iterable[int], level: float) -> int:
    """Bonferroni's divisor, counting only the tests with enough discordant cases ever to reach their level."""
    smallest_p = sorted(0.5**count for count in discordant)
    divisor = 1
    while bisect_right(smallest_p, level / divisor) > divisor:
        divisor += 1
    return divisor
