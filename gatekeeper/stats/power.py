"""How much evidence a suite can give."""

import math
from collections.abc import Sequence

from gatekeeper.stats.interval import Differences
from gatekeeper.stats.rates import quantile
from gatekeeper.stats.stopping import Thresholds, final_outcome

MOST_CASES = 1_000_000


def cases_to_settle(worst: Differences, best: Differences, limits: Thresholds, total: int) -> int | None:
    """How many cases beyond `total` would end a review, if they fell as these did. None if no number would."""
    n = total
    while worst.n and n < MOST_CASES:
        n += max(1, n // 20)
        if final_outcome(worst, best, limits, n / worst.n) != "review":
            return n - total
    return None


def detectable_drop(n: int, discordance: float, limits: Thresholds, power: float = 0.8) -> float | None:
    """The smallest measured drop that blocks with this `power`, when `discordance` of the cases differ anyway."""
    reach = quantile(limits.block_alpha) + quantile(1 - power)
    for step in range(1, 1001):
        drop = step / 1000
        error = math.sqrt((min(1.0, discordance + drop) - drop * drop) / n)
        if drop - 0.5 / n >= reach * error and drop - limits.tolerance >= quantile(1 - power) * error:
            return drop
    return None


def usual_variance(variances: Sequence[float]) -> float | None:
    """Two single runs usually differ by less than this, given each case's variance over its repeats."""
    return 1.96 * math.sqrt(2 * sum(variances)) / len(variances) if variances else None
