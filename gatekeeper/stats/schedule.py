"""After how many repeats a check looks at its scores, and what each look may spend of the error rates."""

import math
from typing import NamedTuple

EARLY_SHARE, SMALL_SUITE_SHARE = 0.2, 0.1
"""Of a look before the last. A small suite can seldom pass that soon, so it keeps more for the end."""
USUAL_EARLY_LOOKS = 3
"""Any more divide the shares of so many."""
COST_TO_THE_LAST = 0.55
"""Each look holds the answers of those before it, so only this part of their shares is lost to the last."""


class Look(NamedTuple):
    repeats: int
    share: float


def block_share(share: float) -> float:
    """A look's share of the false blocks is less than that of the false passes, unless it is the only look.

    A drop that a look fails to block is asked about again or goes to review, which costs less than a false block.
    """
    return math.pow(share, 1.5)


def schedule(first: int, most: int, *, small_suite: bool) -> list[Look]:
    """The repeats double."""
    repeats = [first]
    while repeats[-1] < most:
        repeats.append(min(2 * repeats[-1], most))
    *earlier, last = repeats
    share = SMALL_SUITE_SHARE if small_suite else EARLY_SHARE
    if len(earlier) > USUAL_EARLY_LOOKS:
        share = round(share * USUAL_EARLY_LOOKS / len(earlier), 3)
    return [*(Look(each, share) for each in earlier), Look(last, round(1 - COST_TO_THE_LAST * share * len(earlier), 3))]
