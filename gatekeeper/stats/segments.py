"""Tarone's correction for many exact sign tests."""

import math
from bisect import bisect_right
from collections.abc import Iterable


def tarone_divisor(discordant: Iterable[int], level: float) -> int:
    """Bonferroni's divisor, counting only the tests with enough discordant cases ever to reach their level."""
    smallest_p = sorted(0.5**count for count in discordant)
    divisor = 1
    while bisect_right(smallest_p, level / divisor) > divisor:
        divisor += 1
    return divisor


def count_is_foreseen(discordant: int, n: int, total: int, strictest_level: float) -> bool:
    """Whether the first `n` of a test's cases tell if Tarone's divisor will count it: it is plainly large, or tiny."""
    needed, expected = -math.log2(strictest_level), discordant * total / max(1, n)
    return discordant >= needed or not 2 < expected < 2 * needed
